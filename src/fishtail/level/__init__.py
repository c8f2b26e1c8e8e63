"""The fixed ground: its parts, its spatial index and the queries on it."""
