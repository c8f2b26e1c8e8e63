"""The racing pilot: its car's limits, its lines, and its racecraft."""
