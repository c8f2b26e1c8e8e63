"""Vehicle physics for Python games and driving agents."""
