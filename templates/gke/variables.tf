variable "project" {
  description = "The id of a Google Cloud project that has the Kubernetes Engine API enabled."
  type        = string
}

variable "allowed_ranges" {
  description = "The CIDR ranges that may reach the API. Include this machine's public address."
  type        = list(string)
}
