"""Seeded damage to data, made beneath any checksum so that it reaches the readers."""

import io
import math
import re

import msgspec
import numpy as np

from fishtail.common import container

INTEGERS = (0, 1, -1, -2, 2, 3, 7, 64, 1000, 10**6, 2**31, -(2**31), 2**53, 2**63 - 1, -(2**63))
FLOATS = (0.0, -1.0, 0.5, 2.0, 1e-300, 1e3, -1e3, 1e6, 1e9, -1e11, 1e30, 1e300, math.inf, -math.inf, math.nan)
STRANGERS = (None, True, 0, -1.5, "", "x", [], {}, [[]], [0, 0, 0], {"x": 1})
WORDS = ("", "0", "-1", "1e-320", "1e300", "-1e300", "1e999", "nan", "1e6", "9" * 400, "x", "'", "=", "[")


def mutated(value, chance):
    """Plain data with one change somewhere in it, which may be inside bytes that hold more."""
    if isinstance(value, dict | list) and value and chance.random() < 0.93:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = chance.choices(keys, [_weight(value[key]) for key in keys])[0]
        changed = value.copy()
        changed[key] = mutated(value[key], chance)
        return changed
    if chance.random() < 0.05:
        return chance.choice(STRANGERS)
    if isinstance(value, dict) and value:
        dropped = chance.choice(list(value))
        return {key: item for key, item in value.items() if key != dropped}
    if isinstance(value, list) and value:
        return chance.choice((value[1:], value[:-1], value[::-1], value + value[-1:], []))
    if isinstance(value, msgspec.msgpack.Ext):
        return msgspec.msgpack.Ext(value.code, _mutated_array(bytes(value.data), chance))
    if isinstance(value, bytes):
        return mutated_bytes(value, chance)
    if isinstance(value, str):
        return chance.choice((*WORDS, value[:-1], value * 2))
    return _mutated_number(value, chance) if isinstance(value, int | float) else chance.choice(STRANGERS)


def mutated_bytes(content, chance):
    try:
        inner = msgspec.msgpack.decode(content)
    except (msgspec.DecodeError, ValueError, TypeError):
        inner = None
    if isinstance(inner, dict | list) and chance.random() < 0.97:
        return msgspec.msgpack.encode(mutated(inner, chance))
    if len(content) < 8 or chance.random() < 0.1:
        return chance.choice((b"", content[:-1], content[: len(content) // 2], content * 2))
    start = chance.randrange(len(content) // 8) * 8
    word = np.frombuffer(content, np.int64, 1, start)
    if chance.random() < 0.2:
        word = word ^ np.uint64(1 << chance.randrange(64)).astype(np.int64)
    elif abs(int(word[0])) < 2**40 and chance.random() < 0.7:
        word = np.int64(chance.choice(INTEGERS))
    else:
        word = np.float64(chance.choice(FLOATS))
    return content[:start] + word.tobytes() + content[start + 8 :]


def mutated_file(content, kind, chance):
    """One of Fishtail's binary files with a block changed, and its checksums made good."""
    version = container._HEADER.unpack_from(content)[2]
    blocks = list(container.read_blocks(io.BytesIO(content), kind, version, "the sample"))
    place = max(chance.randrange(-1, len(blocks)), 0) if chance.random() < 0.3 else len(blocks) - 1
    blocks[place] = mutated_bytes(blocks[place], chance)
    file = io.BytesIO()
    writer = container.BlockWriter(file, kind, version)
    for block in blocks:
        writer.write(block)
    writer.close()
    return file.getvalue()


def mutated_text(text, chance):
    for _ in range(chance.randint(1, 3)):
        pattern = chance.choice((r"-?\d[\d.e+-]*", r"-?\d[\d.e+-]*", r"\w+", r".*\n"))
        start, end = chance.choice([found.span() for found in re.finditer(pattern, text)])
        text = text[:start] + chance.choice((*WORDS, text[start:end] * 2)) + text[end:]
    return text


def _weight(value):
    """Larger parts are chosen more often, but not in proportion, or bulk would hide all else."""
    return len(msgspec.msgpack.encode(value)) ** 0.4


def _mutated_number(value, chance):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return chance.choice((*INTEGERS, min(value + 1, 2**63 - 1), max(value - 1, -(2**63))))
    return chance.choice((*FLOATS, -value, value * 100))


def _mutated_array(content, chance):
    array = np.lib.format.read_array(io.BytesIO(content)).copy()
    if chance.random() < 0.03:
        return mutated_bytes(content[:128], chance) + content[128:]
    if not array.size or not array.ndim or chance.random() < 0.1:
        flat = array.ravel()
        array = chance.choice((flat[1:], flat[:0], np.tile(flat, 2), array[None], np.zeros(3), np.array("x")))
    else:
        column = array[chance.choice(array.dtype.names)] if array.dtype.names else array
        place = tuple(chance.randrange(size) for size in column.shape)
        with np.errstate(all="ignore"):
            column[place] = np.array(_mutated_number(column[place].item(), chance)).astype(column.dtype)
    file = io.BytesIO()
    np.lib.format.write_array(file, array)
    return file.getvalue()
