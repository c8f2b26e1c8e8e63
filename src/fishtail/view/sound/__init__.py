"""Synthesised sound: what is heard, and the speakers or the video that it goes to."""
