"""Runs the missions that a level holds as data."""
