import math
import random

import numpy as np
import pytest

import fishtail as ft
from fishtail.view.cameras import CAMERAS


@pytest.mark.parametrize("mode", CAMERAS)
def test_the_car_holds_still_in_the_picture_however_uneven_the_frames(viewed_world, mode):
    viewed, rng = viewed_world("sedan", speed=25), random.Random(0)
    viewed.view.follow(viewed.car, mode)
    viewed.run(9, throttle=0.6)
    places, errors = [], []
    for _ in range(200):
        seconds, before = rng.uniform(0.003, 0.04), viewed.eye
        viewed.frame(seconds)
        places.append(tuple(viewed.view.node_of(viewed.car).get_pos(viewed.camera)))
        errors.append((viewed.eye - before)[0] - viewed.car.speed * seconds)
    # Drawing whole ticks would be up to 0.6 m out.
    assert np.abs(errors).max() < 0.01
    assert np.abs(np.diff(places, axis=0)).max() < 0.01


@pytest.mark.parametrize("mode", CAMERAS)
@pytest.mark.parametrize("vehicle", ["muscle", "motorbike", "van"])
def test_it_never_enters_a_wall_or_loses_sight_of_the_car(viewed_world, mode, vehicle):
    viewed, rng = viewed_world(vehicle, "town"), random.Random(3)
    viewed.view.follow(viewed.car, mode)
    tight_spots = [
        ((60, 0), 0.2),
        ((60, 50), math.pi / 2),
        ((-60, 60), 0),
        ((33, 48), math.pi),
        ((-85, 0), 3),
        ((33, 48), 0),
    ]
    for at, heading in tight_spots:
        viewed.car.place((*at, 0.3), heading)
        for throttle in (-1, 1, 1, -1):
            viewed.car.drive(throttle=throttle, steer=rng.uniform(-1, 1))
            for _ in range(14):
                viewed.frame(1 / 20)
                near = viewed.camera.node().get_lens().near
                assert ft.LEVEL_ID not in viewed.world.overlap(viewed.eye, near, against="level")
                way = viewed.car.render_pose.position - viewed.eye
                first = viewed.world.raycast(viewed.eye, way, np.linalg.norm(way), against="level")
                assert not first.hit


def test_it_cuts_to_a_car_that_was_moved(viewed_world):
    viewed = viewed_world()
    viewed.view.follow(viewed.car)
    viewed.run(0.2)
    behind = viewed.car.position - viewed.eye
    viewed.car.place((500, 0), math.pi)
    viewed.frame()
    assert viewed.car.position - viewed.eye == pytest.approx(behind * (-1, 1, 1), abs=0.05)


def test_a_wrong_mode_or_door_is_refused(viewed_world):
    viewed = viewed_world()
    with pytest.raises(ft.InputError, match="bonnet"):
        viewed.view.follow(viewed.car, "bonet")
    with pytest.raises(ft.InputError, match="front-left"):
        viewed.view.set_door(viewed.car, "front left")
