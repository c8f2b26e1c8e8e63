"""Many copies of one world, stepped on all cores."""
