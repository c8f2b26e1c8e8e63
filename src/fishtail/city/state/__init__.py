"""A city's tables, and how they are stored, recorded and replicated."""
