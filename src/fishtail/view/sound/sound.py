"""The sound that users put in their own program."""

from collections.abc import Iterable

from fishtail.city.person import Person
from fishtail.common import checks
from fishtail.view.arguments import check_world, render_state_of, subject_id
from fishtail.view.sound.soundscape import Soundscape
from fishtail.view.sound.speakers import Speakers
from fishtail.world.drawing import WorldReader
from fishtail.world.events import AnyEvent
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


class Sound:
    """Plays what `subject`, a vehicle or a person, hears: its engine and tyres, crashes, sirens and shots.

    The sounds are synthesised, and need no window. Without a sound device it is silent. It needs the `view`
    extra.
    """

    def __init__(self, world: World, subject: Vehicle | Person | None = None, *, volume: float = 1.0) -> None:
        check_world(world)
        self._world, self._reader, self._soundscape = world, WorldReader(world), Soundscape(world.level)
        self.volume = volume
        self.follow(subject)
        self._speakers = Speakers()

    @property
    def volume(self) -> float:
        """From 0 to 1. It can be assigned."""
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._volume = checks.number("volume", volume, 0, 1)

    @property
    def audible(self) -> bool:
        """False without a sound device, and once it is closed."""
        return self._speakers.has_device

    def follow(self, subject: Vehicle | Person | None) -> None:
        """Listen from another vehicle or person. None is silence."""
        self._followed = subject_id(self._world, subject)

    def update(self, seconds: float, events: Iterable[AnyEvent] = ()) -> None:
        """Call it on each frame, with the frame's duration and the events that `world.advance` returned."""
        elapsed, drawing = checks.number("seconds", seconds, 0), self._reader.read()
        audio = self._soundscape.hear(drawing, self._followed, events, elapsed, render_state_of(self._world))
        self._speakers.play(audio, self._volume)

    def close(self) -> None:
        """Stop all of its sounds, for good."""
        self._speakers.stop()
