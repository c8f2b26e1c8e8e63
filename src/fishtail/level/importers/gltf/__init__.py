"""glTF and GLB: a file's data, its scene at rest, and that scene as a level."""
