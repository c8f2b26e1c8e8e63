"""The compiled vehicle step, one module for each part of a car."""
