# Each step here has a fault on purpose. All of them pass `validate` and `plan`.

module "cluster" {
  source   = "./modules/cluster"
  endpoint = "https://cluster.example"
}

# The script is there, yet on an image without bash the shell says "not found". With bash, it lacks gcloud.
resource "terraform_data" "reconciled" {
  provisioner "local-exec" {
    command = "${path.module}/scripts/wait-for-cluster.sh shop"
  }
}
