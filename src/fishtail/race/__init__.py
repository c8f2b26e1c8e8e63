"""Races: gates along a route, laps, cones and standings."""
