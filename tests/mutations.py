"""Seeded damage to data, made beneath any checksum so that it reaches the readers."""

import io
import math
import re

import msgspec
import numpy as np

from fishtail.common import container

INTEGERS = (0, 1, -1, -2, 2, 3, 7, 64, 1000, 10**6, 2**31, -(2**31), 2**53, 2**63 - 1, -(2**63))
FLOATS = (0.0, -1.0, 0.5, 2.0, 1e-300, 1e3, -1e3, 1e6, 1e9, -1e11, 1e30, 1e300, math.inf, -math.inf, math.nan)
WRONG_TYPES = (None, True, 0, -1.5, "", "x", [], {}, [[]], [0, 0, 0], {"x": 1})
WORDS = ("", "0", "-1", "1e-320", "1e300", "-1e300", "1e999", "nan", "1e6", "9" * 400, "x", "'", "=", "[")


def mutated(value, rng):
    """Plain data with one change somewhere in it, which may be inside bytes that hold more."""
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = rng.choices(keys, [_weight(value[key]) for key in keys])[0]
        changed = value.copy()
        changed[key] = mutated(value[key], rng)
        return changed
    if rng.random() < 0.05:
        return rng.choice(WRONG_TYPES)
    if isinstance(value, dict) and value:
        dropped = rng.choice(list(value))
        return {key: item for key, item in value.items() if key != dropped}
    if isinstance(value, list) and value:
        return rng.choice((value[1:], value[:-1], value[::-1], value + value[-1:], []))
    if isinstance(value, msgspec.msgpack.Ext):
        return msgspec.msgpack.Ext(value.code, _mutated_array(bytes(value.data), rng))
    if isinstance(value, bytes):
        return mutated_bytes(value, rng)
    if isinstance(value, str):
        return rng.choice((*WORDS, value[:-1], value * 2))
    return _mutated_number(value, rng) if isinstance(value, int | float) else rng.choice(WRONG_TYPES)


def mutated_bytes(content, rng):
    try:
        inner = msgspec.msgpack.decode(content)
    except (msgspec.DecodeError, ValueError, TypeError):
        inner = None
    if isinstance(inner, dict | list) and rng.random() < 0.97:
        return msgspec.msgpack.encode(mutated(inner, rng))
    if len(content) < 8 or rng.random() < 0.1:
        return rng.choice((b"", content[:-1], content[: len(content) // 2], content * 2))
    start = rng.randrange(len(content) // 8) * 8
    word = np.frombuffer(content, np.int64, 1, start)
    if rng.random() < 0.2:
        word = word ^ np.uint64(1 << rng.randrange(64)).astype(np.int64)
    elif abs(int(word[0])) < 2**40 and rng.random() < 0.7:
        word = np.int64(rng.choice(INTEGERS))
    else:
        word = np.float64(rng.choice(FLOATS))
    return content[:start] + word.tobytes() + content[start + 8 :]


def mutated_file(content, kind, rng):
    """One of Fishtail's binary files with a block changed, and its checksums made good."""
    version = container._HEADER.unpack_from(content)[2]
    blocks = list(container.read_blocks(io.BytesIO(content), kind, version, "the sample"))
    place = max(rng.randrange(-1, len(blocks)), 0) if rng.random() < 0.3 else len(blocks) - 1
    blocks[place] = mutated_bytes(blocks[place], rng)
    file = io.BytesIO()
    writer = container.BlockWriter(file, kind, version)
    for block in blocks:
        writer.write(block)
    writer.close()
    return file.getvalue()


def mutated_text(text, rng):
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice((r"-?\d[\d.e+-]*", r"-?\d[\d.e+-]*", r"\w+", r".*\n"))
        start, end = rng.choice([found.span() for found in re.finditer(pattern, text)])
        text = text[:start] + rng.choice((*WORDS, text[start:end] * 2)) + text[end:]
    return text


def _weight(value):
    """Larger parts are chosen more often, but not in proportion, or bulk would hide all else."""
    return len(msgspec.msgpack.encode(value)) ** 0.4


def _mutated_number(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return rng.choice((*INTEGERS, min(value + 1, 2**63 - 1), max(value - 1, -(2**63))))
    return rng.choice((*FLOATS, -value, value * 100))


def _mutated_array(content, rng):
    array = np.lib.format.read_array(io.BytesIO(content)).copy()
    if rng.random() < 0.03:
        return mutated_bytes(content[:128], rng) + content[128:]
    if not array.size or not array.ndim or rng.random() < 0.1:
        flat = array.ravel()
        array = rng.choice((flat[1:], flat[:0], np.tile(flat, 2), array[None], np.zeros(3), np.array("x")))
    else:
        column = array[rng.choice(array.dtype.names)] if array.dtype.names else array
        place = tuple(rng.randrange(size) for size in column.shape)
        with np.errstate(all="ignore"):
            column[place] = np.array(_mutated_number(column[place].item(), rng)).astype(column.dtype)
    file = io.BytesIO()
    np.lib.format.write_array(file, array)
    return file.getvalue()
