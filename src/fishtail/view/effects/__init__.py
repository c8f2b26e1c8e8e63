"""Shadows, marks and smoke. Each is a capped pool in one draw call, and none touches the simulation."""
