"""A level as it is drawn: sky, ground, buildings and paint, with sunlight and shadows baked in."""
