"""Laws that every crash keeps, on seeded random scenes."""

import math

import numpy as np
import pytest
from proving_ground import G, collisions, run
from scipy.spatial.transform import Rotation

import fishtail as ft

SHAPES = ("box", "barrel", "cone", "ball")
BOWL = ft.Level.from_heights(0.02 * np.add.outer(*[np.arange(-20.0, 21) ** 2] * 2), 1.0)


def throw_together(world, seed, count=8, middle=(0, 0, 30), flip=1):
    """Props and cars on a ring, all thrown at its middle. With `flip=-1`, their mirror image in y."""
    random, bodies, mirror = np.random.default_rng(seed), [], np.array([1, flip, 1])
    # Wheels would stand on a box, and they push a light one with less than their whole force.
    kinds = SHAPES if seed % 2 else (*SHAPES[1:], "car", "car")
    for number in range(count):
        angle, heading = math.tau * number / count, flip * random.uniform(-3, 3)
        offset = np.array([7 * math.cos(angle), 7 * math.sin(angle), random.uniform(-0.4, 0.4)])
        at, shape = middle + offset * mirror, random.choice(kinds)
        if shape == "car":
            spec = ft.load_vehicle(random.choice(["compact", "sedan", "sports"]))
            spec = spec.replace(linear_damping=0, angular_damping=0, roll_steadier_frequency=0, ram_lift=0)
            bodies.append(world.spawn(spec, at, heading))
        else:
            x, y, z = random.uniform(0.6, 2, 3)
            size = (x, y if shape == "box" else x, x if shape == "ball" else z)
            bodies.append(world.add_prop(at, size, random.uniform(20, 900), shape=shape, heading=heading))
        bodies[-1].set_velocity(
            -offset * random.uniform(1.5, 2) * mirror, random.normal(0, 1, 3) * mirror * flip
        )
    return bodies


def tables(world):
    store = world._simulation.body_store
    return store.bodies.rows, store.body_params.rows


def energy(world):
    bodies, params = tables(world)
    spins = Rotation.from_quat(bodies["orientation"]).apply(bodies["angular_velocity"].copy(), inverse=True)
    moving = (params["mass"] * np.square(bodies["velocity"]).sum(axis=1)).sum()
    turning = (params["inertia"] * np.square(spins)).sum()
    return (moving + turning) / 2 + world.gravity * (params["mass"] * bodies["position"][:, 2]).sum()


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("seed", range(10))
def test_momentum_is_kept_and_energy_never_grows(seed, hz):
    world = ft.World(hz=hz, gravity=0)
    throw_together(world, seed)
    bodies, params = tables(world)
    events, scale = [], (params["mass"] * 10).sum()
    for _ in range(2 * hz):
        before = energy(world)
        drag = params["air_drag"] * np.linalg.norm(bodies["velocity"], axis=1)
        momentum = (params["mass"] / (1 + drag / hz)) @ bodies["velocity"]
        events += world.step()
        assert params["mass"] @ bodies["velocity"] == pytest.approx(momentum, abs=1e-9 * scale)
        assert energy(world) <= before * (1 + 1e-6)
    assert len(collisions(events)) > 3


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("seed", range(6))
def test_props_that_tumble_into_a_bowl_gain_no_energy(seed, hz):
    world, random = ft.World(BOWL, hz), np.random.default_rng(seed)
    for number in range(24):
        at, side = (
            (3 * (number % 4) - 4.5, 3 * (number // 4 % 3) - 3, 3 + 2 * (number // 12)),
            random.uniform(0.4, 1.4),
        )
        prop = world.add_prop(
            at, (side,) * 3, random.uniform(5, 200), shape=SHAPES[number % 4], heading=number
        )
        prop.set_velocity(random.normal(0, 3, 3), random.normal(0, 3, 3))
    energies = [energy(world)]
    for _ in range(6 * hz):
        world.step()
        energies.append(energy(world))
    # Undoing an overlap may lift them, all by a millimetre at the very most.
    assert (energies - np.minimum.accumulate(energies)).max() < tables(world)[1]["mass"].sum() * G * 1e-3
    assert energies[-1] < 0.3 * energies[0]


@pytest.mark.parametrize("seed", range(10))
def test_a_mirrored_scene_gives_the_mirrored_result(seed):
    ends = []
    for flip in (1, -1):
        world = ft.World()
        bodies = throw_together(world, seed, count=5, middle=(0, 0, 2), flip=flip)
        assert any(event.ids[1] for event in collisions(run(world, 1)))
        ends.append([body.position * (1, flip, 1) for body in bodies])
    assert np.abs(np.subtract(*ends)).max() < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_a_far_island_changes_nothing(seed):
    ends = []
    for others in (0, 1, 2):
        world = ft.World()
        world.add_platform((250, 0), (900, 60, 0.5), velocity=(0.5, 0, 0))
        if others == 1:
            throw_together(world, seed + 100, 12, (500, 0, 2))
        bodies = throw_together(world, seed, middle=(0, 0, 2))
        if others == 2:
            throw_together(world, seed + 200, 12, (300, 0, 2))
        run(world, 4)
        ends.append([[*body.position, *body.orientation, *body.velocity] for body in bodies])
    assert ends[0] == ends[1] == ends[2]


@pytest.mark.parametrize("seed", range(6))
def test_no_cache_changes_a_result(seed):
    """One world keeps its tree and its lists, and the other is made anew from bytes every few ticks."""
    steady = ft.World(BOWL)
    throw_together(steady, seed, 10, (0, 0, 3))
    for number in range(12):
        steady.add_prop((number % 3 - 1, 0, 0.6 + number // 3), (0.95, 0.95, 0.95))
    steady.add_zone("middle", (0, 0), (3, 3))
    for turn in range(60):
        fresh = ft.World(BOWL)
        fresh.restore(bytes(steady.snapshot()))
        assert fresh.step(9) == steady.step(9)
        assert fresh.state_hash() == steady.state_hash()
        if turn == 40:
            steady.spawn("van", (-12, 0), speed=15).drive(throttle=1)
