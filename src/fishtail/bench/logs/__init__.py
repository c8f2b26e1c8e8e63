"""Finds the car that drove a log."""
