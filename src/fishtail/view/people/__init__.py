"""People: a pose is a few points, which a skeleton turns into boxes, for everybody at once."""
