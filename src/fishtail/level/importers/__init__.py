"""Readers of users' tracks, terrain and meshes, one module a format."""
