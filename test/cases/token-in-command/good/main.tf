variable "token" {
  type      = string
  sensitive = true
}

resource "terraform_data" "announce" {
  provisioner "local-exec" {
    command     = "echo \"Authorization: Bearer $TOKEN\" | curl -fsS -m 10 -H @- https://deploys.example/done"
    environment = { TOKEN = var.token }
  }
}
