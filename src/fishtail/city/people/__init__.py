"""People on foot, and what carries them."""
