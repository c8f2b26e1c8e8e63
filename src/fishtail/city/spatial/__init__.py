"""Geometry for kernels: vector helpers, the spatial hash and the lane graph."""
