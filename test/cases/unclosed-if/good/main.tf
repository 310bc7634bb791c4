resource "terraform_data" "tidy" {
  provisioner "local-exec" {
    command = "if [ -d build ]; then rm -r build; fi"
  }
}
