"""The character controller, and people's life cycle."""
