"""The world: bodies, their handles, contacts, snapshots, saves and recordings."""
