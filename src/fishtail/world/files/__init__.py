"""Snapshots, saves and recordings."""
