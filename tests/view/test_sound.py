import numpy as np
import pytest

import fishtail as ft
from fishtail.view.sound.mixer import Mixer
from fishtail.view.sound.soundscape import Soundscape
from fishtail.view.sound.synthesis import LOOPS, RATE, samples
from fishtail.world.drawing import WorldReader


def listen(world, seconds):
    """The sound from the first vehicle's seat, and what was heard on each frame."""
    soundscape, reader, mixer = Soundscape(world.level), WorldReader(world), Mixer()
    frames = []
    for _ in range(round(seconds * 30)):
        events = world.advance(1 / 30)
        frames.append(soundscape.listen(reader.read(), 0, events, 1 / 30))
    return np.hstack([mixer.mix(audio, RATE // 30) for audio in frames]), frames


def loudest_hz(sound):
    return np.fft.rfftfreq(len(sound), 1 / RATE)[np.abs(np.fft.rfft(sound)).argmax()]


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_has_no_click_at_its_seam(name):
    wave = samples(name)
    assert abs(wave[0] - wave[-1]) <= np.abs(np.diff(wave)).max()


def test_an_engine_rises_with_the_throttle_and_a_small_one_sings_higher():
    notes = {}
    for name, throttle in (("compact", 0), ("compact", 1), ("bus", 0), ("scooter", 0)):
        world = ft.World()
        world.spawn(name).drive(throttle=throttle)
        notes[name, throttle] = loudest_hz(listen(world, 0.8)[0][-RATE // 4 :])
    assert notes["bus", 0] < notes["compact", 0] < notes["scooter", 0]
    assert notes["compact", 1] > 1.5 * notes["compact", 0]


def test_a_sim_engine_sings_its_own_revs():
    notes = []
    for gear in (2, 4):
        world = ft.World()
        car = world.spawn("gt", speed=22)
        car.drive(throttle=0.2, gear=gear)
        notes.append((loudest_hz(listen(world, 1.5)[0][-RATE // 2 :]), car.rpm))
    assert notes[0][1] > 1.6 * notes[1][1]
    assert notes[0][0] / notes[1][0] == pytest.approx(notes[0][1] / notes[1][1], rel=0.05)


def test_a_siren_fades_to_nothing_at_150_metres():
    loudness = []
    for distance in (10, 100, 151):
        world = ft.World()
        world.spawn("bicycle")
        world.spawn("ambulance", (distance, 0)).drive(siren=True)
        loudness.append(listen(world, 0.3)[0].std())
    assert loudness[0] > 2 * loudness[1] > 1e-3 > loudness[2]


def test_a_slide_squeals_and_a_crash_bangs_once():
    world = ft.World(ft.Level([ft.Plane(), ft.Box((20, 0), (2, 20, 3))]))
    world.spawn("sedan", speed=22).drive(handbrake=True)
    sound, frames = listen(world, 1.5)
    assert 700 < loudest_hz(np.diff(sound[RATE // 10 : RATE // 2])) < 1400
    assert [name for audio in frames for name, volume in audio.shots if volume > 0.4] == ["impact"]
    assert np.abs(sound).max() < 1
