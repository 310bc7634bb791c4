# The id of your Google Cloud project. Put it in, and remove the #.
# project = "shop-4711"

# Who may reach the API. Put this machine's public address in, and remove the #.
# allowed_ranges = ["203.0.113.7/32"]
