"""Asks a model over HTTP. The key goes into one header and nowhere else."""

import ipaddress
import os
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from fishtail.common.errors import InputError
from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.protocols import Protocol
from fishtail.pilot.directing.replies import NONSENSE, NoAnswerError

MAX_REPLY_BYTES = 256 * 1024

_USUAL_RETRY = 1.0  # s, after a rate limit that names no time


class RemoteModel:
    def __init__(self, protocol: Protocol, url: httpx.URL, model: str, key_name: str) -> None:
        self._protocol, self._url, self._model, self._key_name = protocol, url, model, key_name
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key := _key(key_name, url):
            headers["Authorization"] = f"Bearer {key}"
        # The caller's deadline covers the whole exchange. httpx's own would start again with each byte.
        self._client = httpx.AsyncClient(headers=headers, timeout=None, trust_env=not _is_loopback(url))

    async def __call__(self, observation: Observation) -> str:
        body = msgspec.json.encode(self._protocol.request(self._model, observation))
        try:
            async with self._client.stream("POST", self._url, content=body) as response:
                self._check_status(response)
                content = await _read(response)
        except httpx.ConnectError:
            raise NoAnswerError("cannot connect") from None
        except httpx.HTTPError:
            raise NoAnswerError("the connection broke") from None
        try:
            return self._protocol.choice_in(content)
        except (msgspec.MsgspecError, UnicodeError, RecursionError):
            raise NoAnswerError(NONSENSE) from None

    async def aclose(self) -> None:
        await self._client.aclose()

    def _check_status(self, response: httpx.Response) -> None:
        status = response.status_code
        if status == 429:
            raise NoAnswerError("HTTP 429, rate limited", _retry_after(response.headers, _USUAL_RETRY))
        if not response.is_success:
            remedy = {401: self._key_name, 403: self._key_name, 404: "the URL and the model"}.get(status)
            reason = f"HTTP {status}, check {remedy}" if remedy else f"HTTP {status}"
            raise NoAnswerError(reason, _retry_after(response.headers, 0.0))


def endpoint(url: str, protocol: Protocol, base_path: str) -> httpx.URL:
    """From a server's address, its API's base or the whole endpoint. No refusal repeats `url`."""
    try:
        parsed = httpx.URL(url.strip())
        is_usable = parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) in range(65536)
    except (httpx.InvalidURL, UnicodeError):
        is_usable = False
    if not is_usable:
        raise InputError("the director's URL must be like http://127.0.0.1:8080 or https://host/v1")
    if parsed.userinfo:
        raise InputError("the director's URL must hold no user or password; keys come from the environment")
    path = parsed.path.rstrip("/") or base_path
    return parsed.copy_with(path=path.removesuffix(protocol.path) + protocol.path)


def _key(name: str, url: httpx.URL) -> str:
    key = os.environ.get(name, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{name} holds characters that no key has; set it again")
    if key and url.scheme == "http" and not _is_loopback(url):
        raise InputError(f"{name} would cross the network unencrypted; use an https URL, or unset it")
    return key


def _is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise NoAnswerError(f"the reply is over {MAX_REPLY_BYTES // 1024} KiB")
    return bytes(content)


def _retry_after(headers: httpx.Headers, usual: float) -> float:
    """Seconds, from milliseconds, seconds or a date."""
    unreadable = (KeyError, ValueError, OverflowError)
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(*unreadable):
            return max(0.0, float(headers[name]) * unit)
    with suppress(*unreadable):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return usual
