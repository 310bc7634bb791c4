variable "host_key" {
  type = string
}

resource "slipway_run" "setup" {
  ssh      = { host = "203.0.113.7", user = "root", host_key = var.host_key }
  files    = { "/etc/motd" = { content = "hello\n", mode = "0644" } }
  commands = ["cat /etc/motd"]
}
