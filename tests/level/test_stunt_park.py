import numpy as np
import pytest
from proving_ground import run, time_until, watch

import fishtail as ft


@pytest.mark.parametrize("name", ["compact", "pickup", "rally"])
def test_a_car_goes_through_the_gates_and_the_fence_and_tips_the_seesaw(name):
    world = ft.World("stunt-park")
    assert not [event for event in run(world, 2) if isinstance(event, ft.JointBroke)]
    car, events = world.spawn(name), []
    seesaw = next(joint for joint in world.joints if joint.a.spec.size[0] == 14)
    tips = []
    while car.position[0] < 100 and world.time < 30:
        car.drive(np.clip(8 - car.speed, 0, 0.6), -2 * car.heading - 0.2 * car.position[1])
        events += world.step()
        tips.append(seesaw.angle)
    assert car.position[0] >= 100
    assert any(isinstance(event, ft.JointBroke) for event in events)
    assert max(tips) > 0.12


def test_the_ball_swings_the_sweeper_turns_and_the_lake_floats_a_car():
    world = ft.World("stunt-park")
    ball, raft = (next(prop for prop in world.props if prop.spec.mass == mass) for mass in (2000, 2500))
    car = world.spawn("sedan", world.level.markers["lake"].at)
    car.drive(0.6)
    assert np.ptp(watch(world, 4, lambda: ball.position[1])) > 10
    assert time_until(world, lambda: car.submerged > 0 and not any(w.contact for w in car.wheels), 15) < 15
    assert raft.submerged == pytest.approx(2500 / 14_400, abs=0.03)
    assert max(joint.angle for joint in world.joints) > 3
