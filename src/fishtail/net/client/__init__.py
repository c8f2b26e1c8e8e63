"""The predicting client."""
