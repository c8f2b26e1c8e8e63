"""Bench figures over a grid of specs."""
