"""A model chooses a pilot's intent, while the simulation keeps control and safety."""
