"""The rows of a world's bodies: adding, placing, changing and removing them."""
