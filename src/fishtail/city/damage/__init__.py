"""Sources of damage other than weapons: crashes, blasts, fire, falls and nail strips."""
