# The engines, an API server, the real providers, kubectl, and moto to apply the EKS module against.
bash -euo pipefail test/system/setup/engines.sh
bash -euo pipefail test/system/setup/kubernetes.sh
conda_packages clouds moto=5.1.22 flask flask-cors terraform-provider-aws=6.46.0 terraform-provider-google=7.33.0
conda_packages cluster-clients kubernetes-client=1.34.3 terraform-provider-kubernetes=3.1.0 terraform-provider-helm=3.1.2
