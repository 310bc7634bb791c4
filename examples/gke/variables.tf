variable "name" {
  description = "The cluster's name."
  type        = string
  default     = "example"
}

variable "project" {
  description = "The project's id."
  type        = string
}

variable "location" {
  description = "A zone, or a region for a cluster in three zones."
  type        = string
  default     = "europe-west4-a"
}

variable "allowed_api_ranges" {
  description = "Who may reach the API, this machine included, such as [\"203.0.113.7/32\"]."
  type        = list(string)
}

variable "charts" {
  description = "Helm charts to install, by the name of the release."
  type        = map(object({ chart = string, repository = optional(string), version = optional(string) }))
  default     = {}
}
