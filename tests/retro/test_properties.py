"""Seeded runs in which everything happens, for what must hold in any run."""

import copy
import json
import math
import random
import subprocess
import sys
from collections import Counter
from dataclasses import asdict
from functools import cache
from typing import get_args

import pytest
from pytest import approx
from retro.rig import FRAMES, SPIN, plain

from fishtail.retro import (
    PRESETS,
    SURFACES,
    Contact,
    DriveInput,
    PlanarEnv,
    PlanarRamp,
    RoadDrop,
    RoadEnv,
    RoadRamp,
    RoadWall,
    RoadWalls,
    SurfaceBand,
    create_vehicle,
    scale_spec,
)
from fishtail.retro.events import EventType

LENGTHS = {"speed", "z", "vz", "wall_height", "s", "x", "y", "vx", "vy"}
SCENES = 30

every_vehicle = pytest.mark.parametrize(("name", "frame"), [(n, f) for n in PRESETS for f in FRAMES])


def random_env(chance, frame, k):
    def sometimes(value, otherwise=None):
        return value if chance.random() < 0.2 else otherwise

    surface, tunnel = chance.choice(["tarmac"] * 12 + list(SURFACES)), sometimes(True, False)
    ceiling = 1.5 * k if tunnel else None
    if frame == "planar":
        slope, ramp = sometimes((2 * k, -k)), sometimes(PlanarRamp(0.2, sometimes(1.0)))
        return PlanarEnv(surface=surface, slope=slope, ramp=ramp, tunnel=tunnel, ceiling=ceiling)
    return RoadEnv(
        curvature=chance.uniform(-0.01, 0.01) / k,
        grade=chance.uniform(-0.1, 0.1),
        vertical=sometimes(-0.01 / k, 0),
        bank=sometimes(0.2, 0),
        road=surface,
        kerb=k,
        bands=sometimes([SurfaceBand(-k, 2 * k, "oil")], ()),
        ramps=sometimes([RoadRamp(-4 * k, 4 * k, 0.2)], ()),
        walls=sometimes(RoadWalls(RoadWall(0.6, 2 * k), RoadWall(1.5, k))),
        drop=sometimes(RoadDrop(k, 2 * k)),
        tunnel=tunnel,
        ceiling=ceiling,
    )


def play_scene(vehicle, seed, k=1):
    """Some mishap, then a second or so of held controls. Returns the events."""
    chance = random.Random(seed)
    env = random_env(chance, vehicle.frame, k)
    angle = chance.uniform(0, math.tau)
    mishaps = [
        lambda: vehicle.contact(Contact((math.cos(angle), math.sin(angle)), 0.1 * k)),
        lambda: vehicle.knock(vx=7 * k, skid=0.5, time=0.3),
        lambda: vehicle.place((3 * k, 5.5 * k), speed=vehicle.params.top_speed * 0.93),
        lambda: vehicle.launch(6.1 * k),
        lambda: vehicle.tip(1),
        vehicle.spin,
        vehicle.crash,
    ]
    mishaps[2 if vehicle.state.crashed and chance.random() < 0.6 else chance.randrange(len(mishaps))]()
    controls = DriveInput(
        throttle=chance.choice([0, 0.5, 1, 1]),
        brake=chance.choice([0, 0, 0, 1]),
        steer=chance.choice([-1, 0, 0.3, 1]),
        gear=chance.choice([None, 0, 1]),
        boost=chance.random() < 0.4,
    )
    for _ in range(chance.randrange(20, 90)):
        vehicle.step(controls, env)
    return vehicle.drain()


@cache
def run(name, frame, k=1):
    vehicle = create_vehicle(frame, scale_spec(PRESETS[name](), k))
    return [(play_scene(vehicle, f"{name}{scene}", k), asdict(vehicle.state)) for scene in range(SCENES)]


@every_vehicle
def test_a_scaled_spec_gives_the_same_run_scaled(name, frame):
    k = 37.5
    for (events, state), (scaled_events, scaled) in zip(run(name, frame), run(name, frame, k), strict=True):
        assert [event.type for event in scaled_events] == [event.type for event in events]
        assert {key: value / k if key in LENGTHS else value for key, value in scaled.items()} == approx(
            state, abs=1e-6
        )


@every_vehicle
def test_the_state_stays_in_range_and_starts_pair_with_ends(name, frame):
    unused = (
        ("y", "heading", "vy", "ang_vel", "slip") if frame == "road" else ("s", "yaw", "spin_angle", "wall")
    )
    seen = Counter()
    for events, state in run(name, frame):
        assert all(math.isfinite(value) for value in state.values() if isinstance(value, float))
        assert all(abs(state[key]) <= 1 for key in ("steer", "turn", "skid", "shake", "rumble"))
        assert not any(state[key] for key in unused)
        seen.update(event.type for event in events)
        for kind, flag in (("spin", "spinning"), ("boost", "boosting"), ("tip", "tipped"), ("skid", "skid")):
            assert seen[f"{kind}_start"] - seen[f"{kind}_end"] == bool(state[flag])


def test_these_runs_provoke_every_event():
    seen = {e.type for name in PRESETS for frame in FRAMES for events, _ in run(name, frame) for e in events}
    # A bike falls only at sustained full lean, which the cornering tests provoke.
    assert seen | {"fall"} == set(get_args(EventType))


@every_vehicle
def test_a_snapshot_through_json_resumes_exactly(name, frame):
    vehicle = create_vehicle(frame, PRESETS[name]())
    for scene, (events, state) in enumerate(run(name, frame)):
        snapshot = vehicle.snapshot()
        assert json.loads(json.dumps(snapshot, allow_nan=False)) == snapshot
        vehicle = create_vehicle(frame, vehicle.params)
        vehicle.restore(json.loads(json.dumps(snapshot)))
        assert play_scene(vehicle, f"{name}{scene}") == events
        assert asdict(vehicle.state) == state


def test_a_snapshot_holds_the_queue_and_can_be_reused():
    vehicle = create_vehicle("road", PRESETS["sci_car"](), speed=30)
    live = vehicle.state
    result = vehicle.contact(Contact((0, -1)))
    snapshot = json.loads(json.dumps(vehicle.snapshot()))
    for _ in range(2):
        play_scene(vehicle, 1)
        vehicle.restore(snapshot)
        assert vehicle.snapshot() == snapshot
        assert [event.result for event in vehicle.drain()] == [result]
    assert vehicle.state is live


def test_a_deep_copy_is_a_separate_vehicle_with_the_same_future():
    vehicle = create_vehicle("planar", scale_spec(PRESETS["badlands_car"](), 8), speed=200)
    twin = copy.deepcopy(vehicle)
    assert play_scene(vehicle, 3, 8) == play_scene(twin, 3, 8)
    assert twin.state == vehicle.state and twin.state is not vehicle.state


def test_importing_loads_nothing_heavy():
    code = "import sys, fishtail.retro; print({'numba', 'numpy', 'pygame'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def numbers_in(table, path=()):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        if isinstance(value, float):
            yield (*path, key)
        elif isinstance(value, dict) or key == "gears":
            yield from numbers_in(value, (*path, key))


def test_no_number_in_a_spec_is_ignored():
    landing = {"bounce": 0.3, "bounce_min": 7, "spin_above": 9, "crash_above": 12, "speed_loss": 0.1}
    gears = [
        {"top": 25, "accel": 14, "up": 20, "offroad_top": 0.6},
        {"top": 50, "accel": 9, "offroad_top": 0.4, "down": 15},
    ]
    spec = plain(
        kind="bike",
        hill=1,
        reverse={"accel": 9, "top": 4},
        gearbox={"gears": gears, "shift_time": 0.2},
        resist={"rolling": 0.3, "aero": 0.001, "coast": 1},
        boost={"mode": "timed", "accel": 30, "top": 2, "time": 0.5, "cooldown": 3, "min_speed": 25},
        steer={"response": 9},
        grip={"lateral": 12, "understeer": 0.4, "oversteer": 0.3, "skid_slip": 0.3, "skid_drag": 2},
        road={"bounds": 3},
        spin={**SPIN, "min_speed": 35},
        bike={"max_lean": 0.7, "full_lean": 0.9, "rate": 3, "return_rate": 2, "counter_steer": 0.2},
        air={"steer": 0.5, "gravity": 20, "landing": {**landing, "roll_limit": 0.8, "yaw_limit": 0.4}},
        tip={"angle": 0.7, "time": 1, "steer": 0.5},
        impact={"scrape": 15, "sideswipe_angle": 0.9, "friction": 0.1, "crash_decel": 30},
    ).replace(bike={"fall": {"lean": 0.3, "time": 0.7}})

    def outcomes(spec):
        vehicles = [create_vehicle(frame, spec) for frame in FRAMES]
        for scene in range(400):
            for vehicle in vehicles:
                yield play_scene(vehicle, scene), vehicle.snapshot()

    # Length and width are for the game's own geometry, and mass only counts against another body.
    paths = [path for path in numbers_in(asdict(spec)) if path[0] not in ("length", "width", "mass")]
    usual, ignored = list(outcomes(spec)), []
    for *sections, field in paths:
        table = section = asdict(spec)
        for name in sections:
            section = section[name]
        section[field] *= 0.6
        if all(a == b for a, b in zip(outcomes(spec.replace(**table)), usual, strict=True)):
            ignored.append((*sections, field))
    assert len(paths) > 70
    assert ignored == []
