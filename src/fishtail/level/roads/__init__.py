"""Roads made from centre lines."""
