"""QUIC connections: listening, connecting and join codes."""
