# The engines, an API server, the real aws and google providers, and moto to apply the EKS module against.
bash -euo pipefail test/system/setup/engines.sh
conda_packages clouds moto=5.1.22 flask flask-cors terraform-provider-aws=6.46.0 terraform-provider-google=7.33.0
