variable "token" {
  type      = string
  sensitive = true
}

resource "terraform_data" "announce" {
  provisioner "local-exec" {
    command = "curl -fsS -m 10 -H 'Authorization: Bearer ${var.token}' https://deploys.example/done"
  }
}
