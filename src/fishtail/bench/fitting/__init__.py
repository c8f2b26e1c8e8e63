"""Tuning by target figures."""
