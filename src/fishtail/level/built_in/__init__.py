"""The levels that come with Fishtail."""
