# A real API server and its store, a real proxy, and the tools that make certificates.
conda_packages kubernetes kubernetes-server=1.34.3
debian_packages etcd-server tinyproxy-bin openssl
