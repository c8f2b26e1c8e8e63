"""What server and client send each other, and its encoding."""
