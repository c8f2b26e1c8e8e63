"""Weapons, their missiles, and cover from them."""
