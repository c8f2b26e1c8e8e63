"""The manoeuvres, and the compiled drivers that perform them."""
