"""Getting in and out, and who works a vehicle's controls."""
