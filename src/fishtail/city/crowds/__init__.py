"""Non-player characters (NPCs): pedestrians, traffic and pursuers."""
