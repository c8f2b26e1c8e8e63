"""The head-up display and the overlays."""
