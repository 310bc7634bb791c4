# Flatcar or Fedora CoreOS on a Hetzner server, with a volume, in one apply. Set HCLOUD_TOKEN first.
terraform {
  required_version = ">= 1.11"

  required_providers {
    hcloud  = { source = "hetznercloud/hcloud" }
    slipway = { source = "terraform.local/slipway/slipway" }
  }
}

module "node" {
  source = "../../modules/hetzner-node"

  name        = "coreos-1"
  server_type = "cx23"
  location    = "fsn1"
  generation  = var.generation

  os       = var.os
  ignition = file("${path.module}/config.ign")
  volumes  = { data = { size = 10, path = "/var/lib/data" } }

  ssh_key_names = var.ssh_key_names
  ssh_port      = var.ssh_port
}

output "ssh" {
  description = "Where to log in, and the host key to expect."
  value       = module.node.ssh
}

output "authorized_keys" {
  description = "Who can log in."
  value       = module.node.authorized_keys
}
