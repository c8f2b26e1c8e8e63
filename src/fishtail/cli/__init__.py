"""The `fishtail` command. One module a subcommand; each only parses and prints."""
