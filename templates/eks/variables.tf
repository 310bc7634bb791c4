variable "allowed_ranges" {
  description = "The CIDR ranges that may reach the API. Include this machine's public address."
  type        = list(string)
}
