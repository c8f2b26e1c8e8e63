"""Join codes, and the certificate and the secret behind them."""

import datetime
import hashlib
import re
import secrets
from typing import Any, NamedTuple

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from fishtail.common.errors import InputError

_HEX = 32  # digits of a fingerprint, and of a secret: 128 bits
_CODE = re.compile(
    rf"(?:\[([0-9a-z:.%]{{2,80}})\]|([\w.-]{{1,253}})):(\d{{1,5}})/([0-9a-f]{{{_HEX}}})/([0-9a-z]{{1,64}})",
    re.ASCII,
)


class JoinCode(NamedTuple):
    host: str
    port: int
    fingerprint: str
    secret: str

    @property
    def address(self) -> str:
        return address_of(self.host, self.port)

    @property
    def text(self) -> str:
        return f"{self.address}/{self.fingerprint}/{self.secret}"


def address_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def read_code(text: Any) -> JoinCode:
    """Parse a join code, allowing quotes, capitals and line breaks. Errors never include the code."""
    cleaned = "".join(text[:1000].split()).strip("\"'`<>.").lower() if isinstance(text, str) else ""
    match = _CODE.fullmatch(cleaned)
    if not match or not 0 < int(match[3]) < 2**16:
        raise InputError("that is no join code; copy all of the server's HOST:PORT/FINGERPRINT/SECRET")
    return JoinCode(match[1] or match[2], int(match[3]), match[4], match[5])


def fingerprint_of(certificate: x509.Certificate) -> str:
    return hashlib.sha256(certificate.public_bytes(serialization.Encoding.DER)).hexdigest()[:_HEX]


class Identity(msgspec.Struct, frozen=True):
    """All that a server must keep for its join code to stay good."""

    seed: str
    certificate: str
    secret: str
    port: int = 0
    version: int = 1

    @classmethod
    def new(cls) -> "Identity":
        seed = secrets.token_bytes(32)
        key, name = (
            ed25519.Ed25519PrivateKey.from_private_bytes(seed),
            x509.Name.from_rfc4514_string("CN=fishtail"),
        )
        # Clients trust the fingerprint alone, so the dates mean nothing.
        dates = datetime.datetime(2020, 1, 1), datetime.datetime(9999, 1, 1)
        certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *dates).sign(key, None)
        pem = certificate.public_bytes(serialization.Encoding.PEM).decode()
        return cls(seed.hex(), pem, secrets.token_hex(_HEX // 2))

    def credentials(self) -> tuple[x509.Certificate, ed25519.Ed25519PrivateKey]:
        key = ed25519.Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self.seed))
        return x509.load_pem_x509_certificate(self.certificate.encode()), key
