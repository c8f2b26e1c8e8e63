"""What every layer shares: errors, and reading and writing users' files."""
