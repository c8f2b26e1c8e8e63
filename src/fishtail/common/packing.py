"""MessagePack with NumPy arrays in it. Reading builds only plain data and declared types: no pickle."""

import functools
import io
import tokenize
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from fishtail.common.errors import FileError, FishtailError

_ARRAY = 1  # MessagePack's extension type for an array in NumPy's own format


def _encode_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"a {type(value).__name__} cannot be stored")
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, value, allow_pickle=False)
    return msgspec.msgpack.Ext(_ARRAY, buffer.getvalue())


def _decode_array(code: int, content: memoryview) -> NDArray[Any]:
    if code != _ARRAY:
        raise ValueError(f"unknown extension type {code}")
    try:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (tokenize.TokenError, SyntaxError, TypeError, OverflowError):
        raise ValueError("an array's header is damaged") from None


def _keep_array(kind: Any, value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        raise TypeError(f"expected {getattr(kind, '__name__', kind)}")
    return value


@functools.lru_cache(maxsize=128)
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, ext_hook=_decode_array, dec_hook=_keep_array)


encode = msgspec.msgpack.Encoder(enc_hook=_encode_numpy).encode


def decode(content: bytes, kind: Any, source: str) -> Any:
    try:
        return _decoder(kind).decode(content)
    except (msgspec.MsgspecError, FishtailError, ValueError, MemoryError, RecursionError) as error:
        raise FileError(f"{source}: its content is not valid: {error}") from None
