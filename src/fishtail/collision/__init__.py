"""Geometry: shapes, distances, manifolds, rays and the spatial indexes."""
