# For ignition-validate, which only reads a config.
debian_packages ignition
