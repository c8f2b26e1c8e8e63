"""The tick: broad phase, contacts, solver, integration and events."""
