"""Ragdolls, which have a small solver of their own."""
