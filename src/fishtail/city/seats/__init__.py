"""Entering and leaving vehicles, and routing a driver's controls."""
