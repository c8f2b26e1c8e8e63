"""Marks, smoke and dust, by driving."""

import numpy as np
import pytest

import fishtail as ft


def tyre_marks(viewed):
    marks = viewed.scene.emitters.marks
    return marks.corners[marks.born > -np.inf], marks.colours[marks.born > -np.inf]


def particles(viewed):
    table = viewed.scene.emitters.smoke.table
    return table[table["born"] > -np.inf]


def test_gentle_driving_leaves_nothing(viewed_world):
    viewed = viewed_world("compact")
    viewed.run(3, throttle=0.3, steer=0.1)
    assert len(tyre_marks(viewed)[0]) == len(particles(viewed)) == 0


@pytest.mark.parametrize(
    ("name", "width", "trails"), [("sedan", 0.22, 2), ("motorbike", 0.12, 1), ("box-truck", 0.32, 4)]
)
def test_the_handbrake_lays_unbroken_trails(viewed_world, name, width, trails):
    viewed = viewed_world(name, speed=25)
    viewed.run(1, handbrake=True)
    quads = tyre_marks(viewed)[0]
    assert np.linalg.norm(quads[:, 0] - quads[:, 1], axis=1) == pytest.approx(width, abs=1e-3)
    assert np.linalg.norm(quads[:, :2].mean(axis=1) - quads[:, 2:].mean(axis=1), axis=1).min() > 0.399
    assert quads[..., 2] == pytest.approx(0.05, abs=0.01)
    ends = {quad[2:].tobytes() for quad in quads}
    assert sum(quad[:2].tobytes() not in ends for quad in quads) == trails
    assert len(particles(viewed)) == pytest.approx(12 * trails, abs=trails)
    assert particles(viewed)["velocity"][:, 0].mean() == pytest.approx((25 + viewed.car.speed) / 8, abs=0.5)


def test_marks_stay_whole_for_ten_seconds_and_fade_over_ten_more(viewed_world):
    viewed = viewed_world("sedan", speed=25)
    viewed.run(0.3, handbrake=True)
    viewed.car.place((0, 50))
    viewed.car.park()
    pool, strengths = viewed.scene.emitters.marks.pool, []
    for ticks in (0, 560, 330, 330):
        viewed.world.step(ticks)
        viewed.frame()
        strengths.append(
            pool._vertices["colour"][: pool.count].copy().view(np.uint8).reshape(-1, 4)[:, 3].sum()
        )
    assert np.divide(strengths, strengths[0]) == pytest.approx([1, 1, 0.5, 0], abs=0.03)
    assert viewed.scene.emitters.smoke.pool.count == 0


def test_a_crowd_of_slides_stays_within_the_caps(viewed_world):
    viewed = viewed_world()
    for i in range(30):
        viewed.world.spawn("sedan", (0, 9 + 4 * i), speed=40).drive(handbrake=True)
    viewed.run(1.5)
    emitters = viewed.scene.emitters
    assert (emitters.marks.pool.count, emitters.smoke.pool.count) == (1200, 256)
    assert emitters.marks.born.min() > 0.5


def test_dirt_takes_brown_ruts_and_dust_and_tarmac_black_marks_and_smoke(viewed_world):
    for place, is_loose in (("dirt", True), ("circle", False)):
        viewed = viewed_world("sedan", "drift-pad", at=ft.load_level("drift-pad").markers[place].at, speed=20)
        viewed.run(0.6, handbrake=True)
        marks, smoke = tyre_marks(viewed)[1][:, 0], particles(viewed)["colour"]
        assert set(marks[:, 0] > 1.5 * marks[:, 2]) == set(smoke[:, 0] > 1.2 * smoke[:, 2]) == {is_loose}


@pytest.mark.parametrize(("drop", "raises_dust"), [(0.3, False), (2.0, True)])
def test_only_a_real_fall_throws_up_a_ring_of_dust(viewed_world, drop, raises_dust):
    viewed = viewed_world("sedan", at=(0, 0, 0.61 + drop))
    viewed.run(1)
    places = particles(viewed)["at"]
    assert len({(x > 0, y > 0) for x, y, _ in places}) == 4 * raises_dust


def test_a_crash_throws_sparks_from_the_wall(viewed_world):
    viewed = viewed_world("sedan", ft.Level([ft.Plane(), ft.Box((11, 0), (2, 20, 3))]), speed=20)
    viewed.run(0.6)
    sparks = viewed.scene.emitters.sparks
    assert sparks.pool.count > 5
    assert sparks.table["at"][0, 0] == pytest.approx(10, abs=0.2)
