"""The pilot: a compiled driver that follows a route by writing ordinary controls."""
