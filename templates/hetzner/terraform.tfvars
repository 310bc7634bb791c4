# Who may reach SSH and the API. Put this machine's public address in, and remove the #.
# allowed_ranges = ["203.0.113.7/32"]
