"""Asks a model over HTTP. The key goes into one header and nowhere else."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from fishtail.common.errors import InputError
from fishtail.pilot.directing.api_keys import is_loopback, key_for, key_name
from fishtail.pilot.directing.observation import Observation
from fishtail.pilot.directing.protocols import Protocol
from fishtail.pilot.directing.replies import MALFORMED_REPLY, NoAnswerError

MAX_REPLY_BYTES = 256 * 1024

_UNREADABLE = (msgspec.MsgspecError, UnicodeError, RecursionError)
_DEFAULT_RETRY = 1.0  # s, after a rate limit that names no time
_NO_CREDIT = "the account has no credit"
_MEANINGS = {
    401: "check {key}",
    402: _NO_CREDIT,
    403: "moderation refused the request, or {key} may not use this model",
    404: "check the URL and the model",
    429: "rate limited",
    502: "the model is down",
    503: "the model is not available",
}


class _Error(msgspec.Struct):
    """Its message is left unread, since that could repeat the key."""

    code: int | str | None = None


class _ReplyStatus(msgspec.Struct):
    """Of a reply, or of one of its choices. An error after the model has begun comes with status 200."""

    error: _Error | str | None = None
    choices: list["_ReplyStatus"] | None = None


class RemoteModel:
    def __init__(self, protocol: Protocol, url: httpx.URL, model: str) -> None:
        self._protocol, self._url, self._model = protocol, url, model
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if key := key_for(url):
            headers["Authorization"] = f"Bearer {key}"
        # The caller's deadline covers the whole exchange. httpx's own would start again with each byte.
        self._client = httpx.AsyncClient(headers=headers, timeout=None, trust_env=not is_loopback(url))

    async def __call__(self, observation: Observation) -> str:
        body = msgspec.json.encode(self._protocol.request(self._model, observation))
        try:
            async with self._client.stream("POST", self._url, content=body) as response:
                content = await _read(response)
        except httpx.ConnectError:
            raise NoAnswerError("cannot connect") from None
        except httpx.HTTPError:
            raise NoAnswerError("the connection broke") from None
        self._check(response, _parse_error(content))
        try:
            return self._protocol.parse_choice(content)
        except _UNREADABLE:
            raise NoAnswerError(MALFORMED_REPLY) from None

    async def aclose(self) -> None:
        await self._client.aclose()

    def _check(self, response: httpx.Response, error: _Error | None) -> None:
        if not response.is_success:
            code, reason = response.status_code, f"HTTP {response.status_code}"
        elif error is None:
            return
        elif isinstance(error.code, int) and 400 <= error.code < 600:
            code, reason = error.code, f"error {error.code}"
        else:
            code, reason = 0, "the server reported an error"
        # OpenAI gives an empty account the status of a rate limit.
        meaning = _NO_CREDIT if error and error.code == "insufficient_quota" else _MEANINGS.get(code)
        reason += f", {meaning.format(key=key_name(self._url))}" if meaning else ""
        raise NoAnswerError(reason, _retry_after(response.headers, _DEFAULT_RETRY if code == 429 else 0.0))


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


def _parse_error(content: bytes) -> _Error | None:
    try:
        outcome = msgspec.json.decode(content, type=_ReplyStatus)
    except _UNREADABLE:
        return None
    error = next((each.error for each in (outcome, *(outcome.choices or ())[:1]) if each.error), None)
    return _Error() if isinstance(error, str) else error


async def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise NoAnswerError(f"the reply is over {MAX_REPLY_BYTES // 1024} KiB")
    return bytes(content)


def _retry_after(headers: httpx.Headers, default: float) -> float:
    """Seconds, from milliseconds, seconds or a date."""
    unreadable = (KeyError, ValueError, OverflowError)
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(*unreadable):
            return max(0.0, float(headers[name]) * unit)
    with suppress(*unreadable):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return default
