"""Descriptions of vehicles: the frozen specs, their TOML files and the catalogue."""
