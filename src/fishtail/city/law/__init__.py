"""The rule `wanted`: crimes, heat and stars, and the police who answer them."""
