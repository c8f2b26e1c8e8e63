"""Chooses the API key for a server, from the environment."""

import ipaddress
import os

import httpx

from fishtail.common.errors import InputError

ANY_SERVER = "FISHTAIL_DIRECTOR_KEY"

_PROVIDERS = {
    "api.openai.com": "OPENAI_API_KEY",
    "api.typesafe.ai": "TYPESAFE_API_KEY",
    "openrouter.ai": "OPENROUTER_API_KEY",
}


def key_name(url: httpx.URL) -> str:
    """The variable that holds the key for `url`. A provider's own variable goes only to its own host."""
    return _PROVIDERS.get(url.host, ANY_SERVER)


def key_for(url: httpx.URL) -> str:
    """The key for `url`, or "" if it has none. Raises `InputError` if one is missing or would be exposed."""
    name = key_name(url)
    key = os.environ.get(name, "").strip()
    if not key and name != ANY_SERVER:
        raise InputError(f"the director at {url.host} needs a key in the environment variable {name}")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds characters that no key has; set it again")
    if key and url.scheme == "http" and not is_loopback(url):
        raise InputError(f"{name} would cross the network unencrypted; use an https URL, or unset it")
    return key


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
