"""Sensors on the vehicles of a `World`, a `Batch` or `Worlds`."""
