# The engines, the guests that stand behind the modules' servers, and the real rancher2 provider for its example.
bash -euo pipefail test/system/setup/engines.sh
bash -euo pipefail test/system/setup/install-os.sh
conda_packages rancher2 terraform-provider-rancher2=13.1.4
