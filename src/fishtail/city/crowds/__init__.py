"""Everybody who is not a player: pedestrians, traffic and pursuers."""
