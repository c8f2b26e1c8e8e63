"""Weapons, projectiles and cover."""
