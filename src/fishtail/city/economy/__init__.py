"""What players collect and keep: pickups, trunks, money and garages."""
