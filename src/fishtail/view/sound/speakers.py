"""Plays through the sound device. With none, it plays nothing and says nothing."""

import io
import wave
from typing import Any

from panda3d import core as p3d

from fishtail.view.sound.soundscape import AudioFrame
from fishtail.view.sound.synthesis import LOOPS, RATE, SHOTS, samples
from fishtail.view.stage import quietly

_FOLDER = "/fishtail-sounds"


class Speakers:
    def __init__(self, enabled: bool = True) -> None:
        self._sounds: dict[str, Any] = {}
        with quietly():
            self._manager: Any = p3d.AudioManager.create_AudioManager() if enabled else None
        if not (self._manager and self._manager.is_valid()):
            return
        files = p3d.VirtualFileSystem.get_global_ptr()
        files.mount(p3d.VirtualFileMountRamdisk(), _FOLDER, 0)
        for name in (*LOOPS, *SHOTS):
            path = p3d.Filename(f"{_FOLDER}/{name}.wav")
            files.write_file(path, _wav(name), False)
            self._sounds[name] = sound = self._manager.get_sound(path, False, p3d.AudioManager.SM_sample)
            if name in LOOPS:
                sound.set_loop(True)
                sound.set_volume(0.0)
                sound.play()

    @property
    def has_device(self) -> bool:
        return bool(self._sounds)

    def play(self, audio: AudioFrame, gain: float = 1.0) -> None:
        if not self._sounds:
            return
        for name in LOOPS:
            volume, pitch = audio.loops.get(name, (0.0, 1.0))
            self._sounds[name].set_volume(volume * gain)
            if volume:
                self._sounds[name].set_play_rate(pitch)
        for name, volume in audio.shots:
            self._sounds[name].set_volume(volume * gain)
            self._sounds[name].play()
        self._manager.update()

    def stop(self) -> None:
        """Unlike `close`, it leaves the device to the rest of the program."""
        if self._sounds:
            self._manager.stop_all_sounds()
            self._sounds.clear()

    def close(self) -> None:
        if self._sounds:
            self.stop()
            self._manager.shutdown()


def _wav(name: str) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples(name) * 32_767).astype("<i2").tobytes())
    return content.getvalue()
