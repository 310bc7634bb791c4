# This file is saved with CRLF line ends, as Git on Windows checks it out.
resource "terraform_data" "identity" {
  provisioner "local-exec" {
    command = <<-EOT
      echo "$KEY" > /tmp/identity
    EOT
  }
}
