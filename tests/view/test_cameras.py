import math
import random

import numpy as np
import pytest

import fishtail as ft
from fishtail.view.cameras import CAMERAS


@pytest.mark.parametrize("mode", CAMERAS)
def test_the_car_holds_still_in_the_picture_however_uneven_the_frames(watched, mode):
    seen, chance = watched("sedan", speed=25), random.Random(0)
    seen.view.follow(seen.car, mode)
    seen.run(9, throttle=0.6)
    places, errors = [], []
    for _ in range(200):
        seconds, before = chance.uniform(0.003, 0.04), seen.eye
        seen.frame(seconds)
        places.append(tuple(seen.view.node_of(seen.car).get_pos(seen.camera)))
        errors.append((seen.eye - before)[0] - seen.car.speed * seconds)
    # Drawing whole ticks would be up to 0.6 m out.
    assert np.abs(errors).max() < 0.01
    assert np.abs(np.diff(places, axis=0)).max() < 0.01


@pytest.mark.parametrize("mode", CAMERAS)
@pytest.mark.parametrize("vehicle", ["muscle", "motorbike", "van"])
def test_it_never_enters_a_wall_or_loses_sight_of_the_car(watched, mode, vehicle):
    seen, chance = watched(vehicle, "town"), random.Random(3)
    seen.view.follow(seen.car, mode)
    tight_spots = [
        ((60, 0), 0.2),
        ((60, 50), math.pi / 2),
        ((-60, 60), 0),
        ((33, 48), math.pi),
        ((-85, 0), 3),
        ((33, 48), 0),
    ]
    for at, heading in tight_spots:
        seen.car.place((*at, 0.3), heading)
        for throttle in (-1, 1, 1, -1):
            seen.car.drive(throttle=throttle, steer=chance.uniform(-1, 1))
            for _ in range(14):
                seen.frame(1 / 20)
                near = seen.camera.node().get_lens().near
                assert ft.LEVEL_ID not in seen.world.overlap(seen.eye, near, against="level")
                way = seen.car.render_pose.position - seen.eye
                first = seen.world.raycast(seen.eye, way, np.linalg.norm(way), against="level")
                assert not first.hit


def test_it_cuts_to_a_car_that_was_moved(watched):
    seen = watched()
    seen.view.follow(seen.car)
    seen.run(0.2)
    behind = seen.car.position - seen.eye
    seen.car.place((500, 0), math.pi)
    seen.frame()
    assert seen.car.position - seen.eye == pytest.approx(behind * (-1, 1, 1), abs=0.05)


def test_a_wrong_mode_or_door_is_refused(watched):
    seen = watched()
    with pytest.raises(ft.InputError, match="bonnet"):
        seen.view.follow(seen.car, "bonet")
    with pytest.raises(ft.InputError, match="front-left"):
        seen.view.set_door(seen.car, "front left")
