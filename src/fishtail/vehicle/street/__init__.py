"""The `street` handling model."""
