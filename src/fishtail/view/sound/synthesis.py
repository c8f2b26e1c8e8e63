"""Every sound, made from sines and shaped noise. A loop holds whole cycles only, so it has no seam."""

import functools
from collections.abc import Callable

import numpy as np

from fishtail.view.geometry.arrays import Array

RATE = 44_100
ENGINE_HZ = 60.0  # how often the engine's loop fires, when played as it is


def _times(seconds: float) -> Array:
    return np.arange(round(seconds * RATE)) / RATE


def _noise(seconds: float, centre: float, octaves: float, seed: int) -> Array:
    """A band round `centre`, of unit loudness."""
    count = round(seconds * RATE)
    frequencies = np.maximum(np.fft.rfftfreq(count, 1 / RATE), 1e-3)
    band = np.exp(-0.5 * (np.log2(frequencies / centre) / octaves) ** 2)
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, len(band))
    wave = np.fft.irfft(band * np.exp(1j * phases), count)
    scaled: Array = wave / wave.std()
    return scaled


def _harmonics(cycles: Array, strengths: dict[float, float]) -> Array:
    return sum(
        (size * np.sin(2 * np.pi * order * cycles + order**2) for order, size in strengths.items()),
        0 * cycles,
    )


def _engine() -> Array:
    """Firing orders, with the half and quarter orders that make an engine burble."""
    cycles = _times(2.0) * ENGINE_HZ + 0.04 * _noise(2.0, 9, 0.8, 1)
    orders = {float(n): 1 / n**0.95 for n in range(1, 15)} | {n + 0.5: 0.5 / (n + 1) for n in range(7)}
    pulses = (0.5 + 0.5 * np.cos(2 * np.pi * cycles)) ** 3
    wave = _harmonics(cycles, orders | {0.75: 0.2, 1.25: 0.2}) + 0.5 * pulses * _noise(2.0, 420, 0.9, 2)
    return np.tanh(wave * 0.8)


def _squeal() -> Array:
    cycles = _times(2.0) * 880 + 0.35 * _noise(2.0, 18, 0.9, 3)
    voice = _harmonics(cycles, {1: 1.0, 2: 0.35, 3: 0.12}) * (1 + 0.25 * _noise(2.0, 30, 1, 4))
    return voice + 0.5 * _noise(2.0, 1250, 0.12, 5) + 0.3 * _noise(2.0, 900, 1.0, 6)


def _horn() -> Array:
    reed = {1.0: 1.0, 2.0: 0.7, 3.0: 0.6, 4.0: 0.35, 5.0: 0.25, 6.0: 0.15}
    return _harmonics(_times(1.0) * 400, reed) + _harmonics(_times(1.0) * 500, reed)


def _siren() -> Array:
    """A wail from 650 to 1,350 Hz and back, every three seconds."""
    times = _times(3.0)
    return _harmonics(
        1000 * times - 350 * 3 / (2 * np.pi) * np.sin(2 * np.pi * times / 3), {1: 1.0, 3: 0.22, 5: 0.06}
    )


def _thud() -> Array:
    times = _times(0.5)
    drop = np.sin(2 * np.pi * (48 * times + 3 * -np.expm1(-times * 25)))
    wave: Array = (
        (drop * 2 + 0.6 * _noise(0.5, 160, 1.0, 7)) * np.exp(-times * 14) * np.minimum(times * 600, 1)
    )
    return wave


def _impact() -> Array:
    times = _times(0.7)
    ring = sum(np.sin(2 * np.pi * hz * times) for hz in (317, 541, 863, 1409)) * 0.25 * np.exp(-times * 11)
    crunch = _noise(0.7, 900, 1.4, 8) * np.exp(-times * 13) * (1 + 0.6 * _noise(0.7, 45, 0.6, 9))
    wave: Array = np.pad(_thud(), (0, len(times) - len(_thud()))) * 1.3 + (ring + crunch) * np.minimum(
        times * 900, 1
    )
    return np.tanh(wave * 0.6)


def _bang(seconds: float, centre: float, decay: float, boom: float, seed: int) -> Array:
    """A crack of noise round `centre`, over a thump that falls to `boom` Hz, with an echo."""
    times = _times(seconds)
    thump = np.sin(2 * np.pi * (boom * times + 4 * -np.expm1(-times * 30))) * np.exp(-times * decay * 0.7)
    crack = _noise(seconds, centre, 1.6, seed) * np.exp(-times * decay)
    echo = 0.22 * _noise(seconds, centre / 3, 1.2, seed + 1) * np.exp(-times * decay / 5)
    wave: Array = np.tanh(crack + 1.5 * thump + echo) * np.minimum(times * 3000, 1) * (1 - times / seconds)
    return wave


def _whoosh(seconds: float, centre: float, peak: float, seed: int) -> Array:
    """It is loudest at the share `peak` of its length."""
    swell = np.interp(_times(seconds) / seconds, (0, peak, 1), (0, 1, 0)) ** 2
    wave: Array = _noise(seconds, centre, 1.0, seed) * swell
    return wave


def _notes(*pitches: float) -> Array:
    times = _times(0.14)
    return np.concatenate(
        [_harmonics(times * hz, {1: 1.0, 2: 0.3}) * np.sin(np.pi * (times / 0.14) ** 0.4) for hz in pitches]
    )


def _fire() -> Array:
    snaps = np.maximum(_noise(3.0, 60, 1.2, 15) - 1.3, 0) ** 2
    wave: Array = _noise(3.0, 130, 1.1, 16) * (1 + 0.3 * _noise(3.0, 5, 1, 17)) + snaps * _noise(
        3.0, 2600, 1, 18
    )
    return np.tanh(wave * 0.4)


LOOPS: dict[str, Callable[[], Array]] = {
    "engine": _engine,
    "squeal": _squeal,
    "gravel": lambda: _noise(2.0, 700, 1.3, 10) * (1 + 0.5 * _noise(2.0, 28, 0.8, 11)),
    "wind": lambda: _noise(2.0, 260, 1.3, 12),
    "boost": lambda: _noise(2.0, 1100, 0.9, 13) + _noise(2.0, 110, 0.7, 14),
    "horn": _horn,
    "siren": _siren,
    "fire": _fire,
}
SHOTS: dict[str, Callable[[], Array]] = {
    "impact": _impact,
    "thud": _thud,
    "chime": lambda: _notes(880, 1320),
    "knell": lambda: _notes(330, 294, 220),
    "blast": lambda: _bang(2.4, 220, 3.5, 34, 20),
    "pistol": lambda: _bang(0.45, 1700, 38, 120, 22),
    "rifle": lambda: _bang(0.4, 2400, 42, 95, 24),
    "shotgun": lambda: _bang(0.8, 900, 19, 62, 26),
    "burst": lambda: _bang(0.9, 2800, 60, 140, 28) + 0.12 * _whoosh(0.9, 5000, 0.05, 30),
    "punch": lambda: _bang(0.16, 420, 55, 85, 31),
    "door": lambda: _bang(0.22, 300, 42, 70, 33),
    "step": lambda: _bang(0.09, 700, 90, 100, 35),
    "dart": lambda: _whoosh(0.16, 3200, 0.06, 37),
    "swing": lambda: _whoosh(0.22, 800, 0.45, 38),
    "launch": lambda: _whoosh(1.2, 900, 0.06, 39) + 1.5 * _bang(1.2, 400, 18, 55, 40),
}


@functools.cache
def samples(name: str) -> Array:
    """With its peak at 1."""
    wave = (LOOPS | SHOTS)[name]()
    scaled: Array = (wave / np.abs(wave).max()).astype(np.float32)
    return scaled
