# Real kubeadm, to validate configs. Real etcd, an API server, kubectl and helm, for the calls that slipway makes to them.
conda_packages kubernetes kubernetes-server=1.34.3
conda_packages kubectl kubernetes-client=1.34.3 kubernetes-helm=3.19
debian_packages etcd-server etcd-client openssl curl
