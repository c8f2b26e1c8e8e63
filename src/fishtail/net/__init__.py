"""Multiplayer: an authoritative server, and clients with prediction."""

from fishtail.common.extras import require_extra

require_extra("net", "aioquic")
