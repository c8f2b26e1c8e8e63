"""Low-poly models, built in code from the dimensions in a spec."""
