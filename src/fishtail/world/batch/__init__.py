"""Many independent vehicles on one level, stepped on all cores."""
