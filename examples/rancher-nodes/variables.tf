variable "name" {
  description = "The cluster's name, which each server's starts with."
  type        = string
  default     = "demo"
}

variable "kubernetes_version" {
  description = "An RKE2 release that your Rancher offers, such as v1.34.3+rke2r1."
  type        = string
}

variable "nodes" {
  description = "The nodes, by name. Their roles are among etcd, controlplane and worker."
  type = map(object({
    roles       = set(string)
    server_type = optional(string, "cx33")
    generation  = optional(number, 1)
  }))
  default = {
    control-1 = { roles = ["etcd", "controlplane"] }
    worker-1  = { roles = ["worker"] }
    worker-2  = { roles = ["worker"] }
  }

  validation {
    condition     = alltrue([for node in var.nodes : length(setsubtract(node.roles, ["etcd", "controlplane", "worker"])) == 0])
    error_message = "Write each role as etcd, controlplane or worker."
  }
}

variable "ssh_sources" {
  description = "The ranges from which SSH is open, such as [\"203.0.113.7/32\"]. This machine must be in one."
  type        = list(string)
}

variable "ssh_key_names" {
  description = "Keys of the Hetzner project that may log in, by name."
  type        = list(string)
  default     = []
}

variable "ssh_key_selector" {
  description = "The same by label, such as team=ops."
  type        = string
  default     = null
}

variable "ssh_public_keys" {
  description = "More keys, as public key lines."
  type        = list(string)
  default     = []
}
