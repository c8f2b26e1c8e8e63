"""The authoritative server."""
