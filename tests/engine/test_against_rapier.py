"""Simple crashes of boxes, beside Rapier, and beside mechanics where that has an answer."""

import math

import numpy as np
import pytest
from proving_ground import G, run
from pytest import approx

import fishtail as ft
from fishtail.world.storage.entries import _PROP_DRAG as DRAG
from fishtail.world.storage.entries import _PROP_SPIN_DAMPING as SPIN_DAMPING

rapier = pytest.importorskip("rapier3d")

RAPIER_HZ = 60
each_rate = pytest.mark.parametrize("hz", [30, 60, 240])


def in_fishtail(boxes, friction, gravity, seconds, hz):
    """The position, velocity and angular velocity of each cube of 1 m, from its place, mass and velocity."""
    world, props = ft.World(hz=hz, gravity=gravity), []
    for at, mass, velocity in boxes:
        props.append(world.add_prop(at, mass=mass, friction=friction))
        props[-1].set_velocity(velocity)
    run(world, seconds)
    return np.array([[prop.position, prop.velocity, prop.angular_velocity] for prop in props]).swapaxes(0, 1)


def in_rapier(boxes, friction, gravity, seconds):
    world, handles = rapier.PhysicsWorld(gravity=(0.0, 0.0, -gravity)), []
    world.set_num_threads(1)
    # With a warm start its boxes bounce, though they have no restitution.
    settings = world.integration_parameters
    settings.dt, settings.num_internal_pgs_iterations = 1 / RAPIER_HZ, 30
    settings.warmstart_coefficient = 0.0
    world.add_collider(rapier.Collider.halfspace((0.0, 0.0, 1.0)).friction(friction))
    for at, mass, velocity in boxes:
        cube = rapier.Collider.cuboid(0.5, 0.5, 0.5).mass(mass).friction(friction)
        builder = rapier.RigidBody.dynamic().angular_damping(SPIN_DAMPING)
        handles.append(world.add_body(builder.translation(at).linvel(velocity), [cube]))
    for _ in range(round(seconds * RAPIER_HZ)):
        for body in (world.rigid_bodies[handle] for handle in handles):
            body.linear_damping = DRAG * math.hypot(*body.linvel.to_tuple())
        world.step()
    bodies = [world.rigid_bodies[handle] for handle in handles]
    rows = [[vector.to_tuple() for vector in (b.translation, b.linvel, b.angvel)] for b in bodies]
    return np.array(rows).swapaxes(0, 1)


@each_rate
@pytest.mark.parametrize("mass", [20, 200])
@pytest.mark.parametrize("speed", [2, 15])
def test_boxes_that_meet_head_on_go_on_together(speed, mass, hz):
    scene = [((-1, 0, 9), mass, (speed, 0, 0)), ((1, 0, 9), 20, (-speed / 2, 0, 0))], 0.5, 0, 0.5
    (_, velocities, spins), (_, theirs, _) = in_fishtail(*scene, hz), in_rapier(*scene)
    shared = (mass - 20 / 2) * speed / (mass + 20) * math.exp(-DRAG * speed * 0.5)
    assert velocities == approx(np.array([[shared, 0, 0]] * 2), abs=0.02 * speed)
    assert velocities[0] == approx(theirs[0], abs=0.03 * speed)  # Rapier's light box still bounces a little.
    assert np.abs(spins).max() < 0.01 * speed


@each_rate
@pytest.mark.parametrize("offset", [0.3, 0.6, 0.85])
def test_an_offset_blow_spins_both_boxes(offset, hz):
    scene = [((-1, 0, 9), 20, (5, 0, 0)), ((1, offset, 9), 20, (0, 0, 0))], 0.5, 0, 0.3
    ours, theirs = in_fishtail(*scene, hz), in_rapier(*scene)
    assert ours[0] == approx(theirs[0], abs=0.05)
    assert ours[1] == approx(theirs[1], abs=0.25)
    assert ours[2] == approx(theirs[2], rel=0.1, abs=0.05)


@each_rate
@pytest.mark.parametrize("offset", [0.3, 0.6, 0.8])
def test_an_offset_blow_gives_the_impulse_that_mechanics_does(offset, hz):
    """The faces stick, so both spin alike, and for each kg, J (2 + 1.2 offset^2) is the closing speed."""
    scene = [((-1, 0, 9), 20, (5, 0, 0)), ((1, offset, 9), 20, (0, 0, 0))], 0.7, 0, 0.3
    _, velocities, spins = in_fishtail(*scene, hz)
    impulse = 5 * math.exp(-DRAG * 5 * 0.3) / (2 + 1.2 * offset**2)
    assert velocities[1, 0] == approx(impulse, rel=0.02)
    assert spins[:, 2] == approx([1.2 * offset * impulse * math.exp(-SPIN_DAMPING * 0.1)] * 2, rel=0.04)


@each_rate
@pytest.mark.parametrize("friction", [0.2, 0.6])
@pytest.mark.parametrize("heading", [0, 0.6])
def test_a_sliding_box_stops_where_friction_says(heading, friction, hz):
    way = np.array([math.cos(heading), math.sin(heading), 0])
    scene = [((0, 0, 0.5), 20, tuple(8 * way))], friction, G, 5
    ours, theirs, slowing = in_fishtail(*scene, hz), in_rapier(*scene), friction * G
    distance = math.log1p(8**2 * DRAG / slowing) / (2 * DRAG)  # from v' = -mu g - k v^2
    allowed = 8 / hz + 0.01 * distance  # a tick's travel, and a hundredth
    assert math.dist(ours[0, 0], distance * way + (0, 0, 0.5)) < allowed
    assert math.dist(ours[0, 0], theirs[0, 0]) < allowed
    assert np.abs(ours[1:]).max() < 1e-3


@each_rate
def test_a_box_that_slides_into_another_shoves_it_as_far(hz):
    scene = [((-2, 0, 0.5), 40, (7, 0, 0)), ((1, 0, 0.5), 20, (0, 0, 0))], 0.3, G, 3
    assert in_fishtail(*scene, hz)[0] == approx(in_rapier(*scene)[0], abs=7 / min(hz, RAPIER_HZ) + 0.03)
