"""The game: input devices, the loop, rewinding, replays and the gallery."""
