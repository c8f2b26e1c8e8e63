"""Building meshes, and turning them into Panda3D's nodes."""
