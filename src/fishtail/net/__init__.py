"""Playing together: an authoritative server, and clients that predict."""

from fishtail.common.extras import require_extra

require_extra("net", "aioquic")
