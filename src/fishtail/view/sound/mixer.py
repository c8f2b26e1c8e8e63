"""Mixes what is heard into samples, for a video's sound track."""

import numpy as np

from fishtail.view.geometry.arrays import Array
from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.sound.synthesis import LOOPS, samples


class Mixer:
    def __init__(self) -> None:
        self._loops = dict.fromkeys(LOOPS, (0.0, 1.0, 0.0))  # volume, pitch and place
        self._ringing: Array = np.zeros(0)

    def mix(self, audio: AudioFrame, count: int) -> Array:
        """The next `count` samples. Volume and pitch glide from the last call's, so that nothing clicks."""
        for name, volume in audio.shots:
            shot = samples(name)
            self._ringing = np.pad(self._ringing, (0, max(len(shot) - len(self._ringing), 0)))
            self._ringing[: len(shot)] += shot * volume
        mixed = np.pad(self._ringing[:count], (0, max(count - len(self._ringing), 0)))
        self._ringing = self._ringing[count:]
        for name, (was_volume, was_pitch, place) in self._loops.items():
            volume, pitch = audio.loops.get(name, (0.0, was_pitch))
            if volume or was_volume:
                wave = samples(name)
                places = place + np.cumsum(np.linspace(was_pitch, pitch, count))
                whole, part = places.astype(int), places % 1
                played = wave.take(whole, mode="wrap") * (1 - part) + wave.take(whole + 1, mode="wrap") * part
                mixed += played * np.linspace(was_volume, volume, count)
                place = places[-1] % len(wave)
            self._loops[name] = (volume, pitch, place)
        limited: Array = np.tanh(mixed).astype(np.float32)
        return limited
