variable "os" {
  description = "The module's os. For Fedora CoreOS, write { name = \"fedora-coreos\" }."
  type        = any
  default     = { name = "flatcar", channel = "stable" }
}

variable "generation" {
  description = "Raise it to reinstall on a new server. The volume is kept."
  type        = number
  default     = 1
}

variable "ssh_key_names" {
  description = "Keys of the Hetzner project that may log in as core. Your own always may."
  type        = list(string)
  default     = []
}

variable "ssh_port" {
  description = "Leave it at 22, unless a port is forwarded to the server."
  type        = number
  default     = 22
}
