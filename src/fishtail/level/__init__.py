"""Levels: their parts, routes and fixtures, the importers and the built-in levels."""
