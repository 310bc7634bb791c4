variable "hcloud_token" {
  description = "A read and write token of the Hetzner project. Set TF_VAR_hcloud_token."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "allowed_ranges" {
  description = "The CIDR ranges that may reach SSH and the API. Include this machine's address."
  type        = list(string)
}
