"""A city's tables, and their storage format."""
