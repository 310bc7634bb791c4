# Hetzner nodes in a Rancher custom cluster, with no node driver.
# Set HCLOUD_TOKEN, RANCHER_URL and RANCHER_TOKEN_KEY first.
terraform {
  required_version = ">= 1.11"

  required_providers {
    hcloud   = { source = "hetznercloud/hcloud" }
    rancher2 = { source = "rancher/rancher2", version = ">= 13.1" }
    slipway  = { source = "terraform.local/slipway/slipway" }
  }
}

resource "rancher2_cluster_v2" "this" {
  name               = var.name
  kubernetes_version = var.kubernetes_version

  rke_config {
    # Without this, pods' traffic takes the public interface, where the firewall drops it.
    chart_values          = yamlencode({ rke2-canal = { flannel = { regexIface = "^10\\.0\\.1\\." }, calico = { vethuMTU = 1400 } } })
    machine_global_config = yamlencode({ cni = "canal" })
  }
}

resource "hcloud_network" "this" {
  name     = var.name
  ip_range = "10.0.0.0/16"
}

resource "hcloud_network_subnet" "nodes" {
  network_id   = hcloud_network.this.id
  type         = "cloud"
  network_zone = "eu-central"
  ip_range     = "10.0.1.0/24"
}

resource "hcloud_firewall" "nodes" {
  name = var.name

  rule {
    direction  = "in"
    protocol   = "tcp"
    port       = "22"
    source_ips = var.ssh_sources
  }
}

resource "hcloud_placement_group" "nodes" {
  name = var.name
  type = "spread"
}

module "node" {
  source   = "../../modules/hetzner-node"
  for_each = var.nodes

  name        = "${var.name}-${each.key}"
  server_type = each.value.server_type
  location    = "fsn1"
  generation  = each.value.generation
  labels      = { cluster = var.name }

  networks        = [{ subnet_id = hcloud_network_subnet.nodes.id }]
  firewalls       = [{ id = hcloud_firewall.nodes.id }]
  placement_group = { id = hcloud_placement_group.nodes.id }

  ssh_key_names    = var.ssh_key_names
  ssh_key_selector = var.ssh_key_selector
  ssh_public_keys  = var.ssh_public_keys
}

resource "slipway_run" "register" {
  for_each = var.nodes

  ssh = module.node[each.key].ssh

  # Rancher's command is a pipe that starts with curl. Without pipefail, a failed download would count as a success.
  commands = ["bash -o pipefail -c 'eval \"$REGISTER $FLAGS\"'"]
  environment = {
    FLAGS = join(" ", concat(
      [for role in each.value.roles : "--${role}"],
      ["--internal-address", module.node[each.key].private_ips[0]],
    ))
  }
  environment_wo         = { REGISTER = rancher2_cluster_v2.this.cluster_registration_token[0].node_command }
  environment_wo_version = 1
}

output "authorized_keys" {
  description = "Who can log in to each node."
  value       = { for name, node in module.node : name => node.authorized_keys }
}
