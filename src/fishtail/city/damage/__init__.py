"""Hit points, and all that takes them but weapons."""
