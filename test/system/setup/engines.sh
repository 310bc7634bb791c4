# Both engines, the HCL oracle and the shells that the preflight models.
conda_packages engines opentofu=1.11.5 terraform=1.15.5 hcl2json=0.6.8
debian_packages busybox-static dash
