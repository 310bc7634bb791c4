terraform {
  required_version = ">= 1.11"
  required_providers {
    slipway = { source = "terraform.local/slipway/slipway" }
  }
}
