"""Joints against mechanics."""

import math

import numpy as np
import pytest
from proving_ground import G, collisions, hashes, rotate, run, watch

import fishtail as ft

RATES = [30, 60, 240]
X, Y, Z = np.eye(3)


def point_of(body, local):
    return body.position + rotate(body.orientation, np.array(local, float))


def period_of(values, hz):
    """From the upward zero crossings."""
    at = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    times = (at - values[at] / (values[at + 1] - values[at])) / hz
    assert len(times) > 2
    return np.diff(times).mean()


def bob(world, at, mass=10.0, size=0.1):
    return world.add_prop(at, (size,) * 3, mass, shape="ball")


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("kind", ["ball", "hinge", "rope"])
@pytest.mark.parametrize(("length", "angle"), [(1, 0.15), (4, 0.1)])
def test_a_pendulum_has_its_period_and_bears_its_weight(kind, length, angle, hz):
    world, top = ft.World(hz=hz), (0, 0, 10)
    weight = bob(world, (length * math.sin(angle), 0, 10 - length * math.cos(angle)))
    joint = world.add_joint(kind, weight, **{"to": top} if kind == "rope" else {"at": top, "axis": Y})
    xs, lengths, forces = watch(
        world, 9 * length**0.5, lambda: (weight.position[0], math.dist(weight.position, top), joint.force)
    ).T
    assert period_of(xs, hz) == pytest.approx(
        math.tau * math.sqrt(length / G) * (1 + angle**2 / 16), rel=0.01
    )
    assert np.abs(lengths - length).max() < 1e-3
    assert forces.mean() == pytest.approx(10 * G, rel=0.01)
    assert np.abs(xs[len(xs) * 3 // 4 :]).max() > 0.85 * length * math.sin(angle)


@pytest.mark.parametrize("hz", RATES)
def test_a_plank_on_a_hinge_swings_as_its_inertia_says(hz):
    world = ft.World(hz=hz)
    plank = world.add_prop((0, 0, 5), (0.1, 0.5, 2), 30)
    hinge = world.add_joint("hinge", plank, at=(0, 0, 6), axis=Y)
    plank.apply_impulse((12, 0, 0))
    angles = watch(world, 10, lambda: hinge.angle)
    assert angles[3] < 0  # By the right hand about +y, its foot goes toward -x.
    assert period_of(angles, hz) == pytest.approx(math.tau * math.sqrt((4.01 / 12 + 1) / G), rel=0.01)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize(("name", "aside"), [("compact", 0), ("compact", 1), ("bus", 0.5), ("gt", 0.8)])
def test_a_gate_hit_at_speed_swings_open_and_stays_on_its_hinge(name, aside, hz):
    world, post = ft.World(hz=hz), np.array([10, -2, 0.9])
    gate = world.add_prop((10, 0, 0.9), (0.1, 4, 1.4), 80)
    hinge = world.add_joint("hinge", gate, at=post, axis=Z, limits=(-2.5, 2.5))
    car = world.spawn(name, (0, aside), speed=20)
    car.drive(0.3)
    gaps, angles = watch(
        world,
        2,
        lambda: (max(math.dist(point_of(gate, (0, -2, z)), post + z * Z) for z in (-0.7, 0.7)), hinge.angle),
    ).T
    assert gaps.max() < 0.02
    assert -2.52 < angles.min() < -1.3
    assert car.position[0] > 25


def wrecking_ball(hz, links=10):
    world, top, way = ft.World(hz=hz), np.array([0, 0, 12.0]), np.array([math.sin(math.pi / 3), 0, -0.5])
    last, turn = None, (0, math.sin(math.pi / 3), 0, math.cos(math.pi / 3))
    for number in range(links):
        link = world.add_prop(top + way * 0.5 * (number + 0.5), (0.1, 0.1, 0.5), 20, orientation=turn)
        world.add_joint("ball", link, last, at=top + way * 0.5 * number)
        last = link
    ball = bob(world, top + way * 5.4, 2000, 0.8)
    world.add_joint("ball", ball, last, at=top + way * 5)
    return world, ball, top


@pytest.mark.parametrize("hz", RATES)
def test_a_wrecking_ball_hardly_stretches_its_chain_and_swings_on(hz):
    world, ball, top = wrecking_ball(hz)
    joints = world.joints
    rows = watch(
        world,
        7,
        lambda: (
            math.dist(ball.position, top),
            *ball.position,
            joints[0].force,
            max(abs(p.angular_velocity[1]) for p in world.props),
        ),
    )
    assert rows[:, 0].max() - 5.4 < 0.02 * 5
    assert sum(joint.length for joint in joints) < 0.02 * 5
    assert rows[:, 3].max() < 12 - 2.7 + 0.01
    assert rows[:, 1].min() < -0.9 * 5.4 * math.sin(math.pi / 3)
    assert rows[np.abs(rows[:, 1]) < 0.8, 4].mean() == pytest.approx(2200 * G * 2, rel=0.08)
    assert np.percentile(rows[:, 5], 90) < 3, "its links shake"


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("kind", ["weld", "hinge", "ball"])
def test_a_fence_stands_until_it_is_hit_and_then_barely_slows_the_car(kind, hz):
    speeds = []
    for has_fence in (False, True):
        world = ft.World(hz=hz)
        panels = [world.add_prop((20, y, 0.65), (0.05, 1.9, 1.2), 12) for y in (-2, 0, 2) * has_fence]
        joints = [world.add_joint(kind, p, at=p.position + 0.6 * Z, axis=Z, break_force=3000) for p in panels]
        assert not run(world, 1)
        car = world.spawn("sedan", (0, 0), speed=15)
        events = run(world, 2)
        speeds.append(car.speed)
    assert [event.id for event in events if isinstance(event, ft.JointBroke)] == [joints[1].id]
    assert [joint.exists for joint in joints] == [True, False, True]
    assert world.joints == [joints[0], joints[2]]
    assert speeds[1] > 0.95 * speeds[0]


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("share", [0.95, 1.05])
def test_a_rope_breaks_only_past_its_strength(share, hz):
    world = ft.World(hz=hz)
    weight = bob(world, (0, 0, 5), 100)
    rope = world.add_joint("rope", weight, to=(0, 0, 8), break_force=100 * G / share)
    broke = [event for event in run(world, 0.5) if isinstance(event, ft.JointBroke)]
    assert rope.exists == (share < 1) == (not broke)
    assert weight.position[2] == pytest.approx(5 if share < 1 else 5 - G / 8, abs=0.1)
    assert [event.force for event in broke] == pytest.approx([100 * G] * len(broke), rel=0.01)


@pytest.mark.parametrize("hz", RATES)
def test_a_slack_rope_lets_fall_and_then_holds_and_a_winch_lifts_what_it_can(hz):
    world = ft.World(hz=hz)
    weight = bob(world, (0, 0, 9), 50)
    rope = world.add_joint("rope", weight, to=(0, 0, 10), length=4)
    run(world, 0.5)
    assert (rope.force, weight.velocity[2]) == pytest.approx((0, -G / 2), rel=0.01)
    assert watch(world, 2, lambda: rope.length).max() == pytest.approx(4, abs=2e-3)
    for motor, rise in (((-0.5, 0.9 * 50 * G), 0), ((-0.5, 2000), 1), (None, 0), ((0.25, 1), -0.5)):
        rope.motor, before = motor, weight.position[2]
        run(world, 2)
        assert weight.position[2] - before == pytest.approx(rise, abs=0.04)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("kind", ["hinge", "slider", "rope", "weld", "ball"])
@pytest.mark.parametrize("frequency", [0.7, 2])
def test_a_spring_has_its_frequency_at_any_mass(kind, frequency, hz):
    world = ft.World(hz=hz, gravity=G * (kind == "rope"))
    body = world.add_prop((0, 0, 20), (1, 0.2, 0.4), 500 / frequency**6)
    place = {"to": (0, 0, 25)} if kind == "rope" else {"at": (-0.5, 0, 20), "axis": Z}
    world.add_joint(kind, body, spring=(frequency, 0.0), **place)
    if kind != "rope":
        body.apply_impulse(0.3 * body.spec.mass * (Z if kind == "slider" else Y))
    speeds = watch(world, 4.3 / frequency, lambda: body.velocity[1] + body.velocity[2])
    assert period_of(speeds, hz) == pytest.approx(1 / frequency, rel=0.025)


@pytest.mark.parametrize("hz", RATES)
def test_a_damped_spring_sags_by_its_rate_and_a_stiff_one_is_stable(hz):
    world = ft.World(hz=hz)
    joints = [
        world.add_joint("slider", bob(world, (i, 0, 5)), axis=Z, spring=(f, 1.0))
        for i, f in enumerate((1, 500))
    ]
    travel = watch(world, 2, lambda: [joint.length for joint in joints])
    assert travel[-1, 0] == pytest.approx(-G / math.tau**2, rel=0.02)
    assert travel[:, 0].min() > 1.005 * -G / math.tau**2
    assert np.abs(travel[:, 1]).max() < 1e-4


@pytest.mark.parametrize("hz", RATES)
def test_a_motor_reaches_its_speed_at_its_torque_and_counts_every_turn(hz):
    world = ft.World(hz=hz)
    arm = world.add_prop((2, 0, 3), (4, 0.2, 0.2), 60)
    hinge = world.add_joint("hinge", arm, at=(0, 0, 3), axis=Z, motor=(3, 1000))
    run(world, 0.1)
    assert arm.yaw_rate == pytest.approx(1000 * 0.1 / (60 * 16 / 3), rel=0.03)
    run(world, 2)
    before = hinge.angle
    run(world, 5)
    assert hinge.angle - before == pytest.approx(15, rel=0.005)
    hinge.motor = (0, 1e6)
    run(world, 2)
    assert (hinge.motor, arm.yaw_rate, arm.position[2]) == ((0, 1e6), 0, pytest.approx(3, abs=1e-3))
    hinge.motor, before = (-0.005, 1e4), hinge.angle
    run(world, 4)
    assert hinge.angle - before == pytest.approx(-0.02, rel=0.01)


@pytest.mark.parametrize("hz", RATES)
def test_a_slider_runs_down_its_rail_to_its_stop_and_lifts_a_car(hz):
    world = ft.World(hz=hz)
    block = world.add_prop((0, 20, 9), mass=40)
    rail = world.add_joint("slider", block, at=(0, 22, 9), axis=(3, 0, -4), limits=(-1, 5))
    run(world, 1)
    assert rail.length == pytest.approx(0.8 * G / 2, rel=0.04)
    assert watch(world, 1, lambda: rail.length).max() == pytest.approx(5, abs=1e-3)
    assert (*block.position, *block.orientation) == pytest.approx((3, 20, 5, 0, 0, 0, 1), abs=1e-3)

    deck = world.add_prop((0, 0, 0.15), (6, 4, 0.2), 1500)
    world.add_joint("slider", deck, axis=Z, limits=(0, 2), motor=(1, 1e5))
    car = world.spawn(at=(0, 0))
    run(world, 4)
    assert car.position == pytest.approx((0, 0, 2.25 + car.spec.ride_height), abs=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_ball_joint_keeps_within_its_cone_and_its_twist(seed):
    world, random = ft.World(hz=RATES[seed % 3]), np.random.default_rng(seed)
    limb = world.add_prop((0, 0, 4.5), (0.2, 0.1, 1), 5)
    joint = world.add_joint("ball", limb, at=(0, 0, 5), axis=-Z, limits=(0, 0.6), twist=(-0.2, 0.4))
    swings, twists = [], []
    for _ in range(16):
        limb.set_velocity(random.normal(0, 3, 3), random.normal(0, 6, 3))
        rows = watch(world, 0.5, lambda: (joint.angle, *limb.orientation))
        swings += rows[:, 0].tolist()
        twists += (-2 * np.arctan(rows[:, 3] / rows[:, 4])).tolist()
    assert joint.angle == pytest.approx(math.acos(2 * (5 - limb.position[2])), abs=5e-3)
    assert (max(swings), min(twists), max(twists)) == pytest.approx((0.6, -0.2, 0.4), abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_jointed_bodies_in_space_keep_their_momentum_and_gain_no_energy(seed):
    world, random = ft.World(hz=RATES[seed % 3], gravity=0), np.random.default_rng(seed)
    bodies = [bob(world, (i, 0, 500), 10 ** random.uniform(0, 2), 0.5) for i in range(6)]
    for a, b, kind in zip(
        bodies, bodies[1:], random.permutation(["ball", "hinge", "slider", "weld", "rope"]), strict=False
    ):
        options = (
            {} if kind == "rope" else {"at": (a.position + b.position) / 2, "axis": random.normal(size=3)}
        )
        world.add_joint(
            str(kind), a, b, **options, limits=(-0.2, 0.3) if kind in ("hinge", "slider") else None
        )
    masses = np.array([body.spec.mass for body in bodies])
    kicks = random.normal(0, 1, (6, 3))
    for body, kick in zip(bodies, kicks - masses @ kicks / masses.sum(), strict=True):
        body.set_velocity(kick)
    motion = watch(
        world, 3, lambda: [(*body.velocity, *body.angular_velocity * 0.025**0.5) for body in bodies]
    )
    energies = np.square(motion).sum(axis=2) @ masses
    assert np.abs(masses @ motion[..., :3]).max() < 0.005 * masses.sum()
    assert (energies <= np.minimum.accumulate(energies) * 1.02).all()
    assert max(joint.length for joint in world.joints if joint.kind in ("ball", "hinge", "weld")) < 2e-3


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize("name", ["pickup", "rally", "semi"])
def test_a_vehicle_tows_a_car_on_a_rope_and_a_tied_one_stays(name, hz):
    world = ft.World(hz=hz)
    truck, towed = (
        world.spawn(name, (0, 0)),
        world.spawn(ft.load_vehicle("compact").replace(coast_deceleration=0.3), (-22, 0)),
    )
    tail = truck.trailer or truck
    rope = world.add_joint(
        "rope", tail, towed, at=point_of(tail, (-tail.spec.length / 2, 0, 0)), to=point_of(towed, (1.9, 0, 0))
    )
    length = rope.length
    truck.drive(0.5)
    towed.drive(1e-6)
    assert watch(world, 5, lambda: rope.length).max() < length + 0.01
    assert towed.speed == pytest.approx(truck.speed, abs=0.1)
    assert towed.speed > 3

    tied = world.spawn(at=(0, 30))
    tether = world.add_joint("rope", tied, to=(-6, 30, tied.position[2]))
    tied.drive(0.3)
    run(world, 3)
    assert abs(tied.position[0]) < 0.02
    assert tether.force == pytest.approx(0.3 * tied.spec.engine_force, rel=0.1)


def test_what_hangs_sleeps_and_wakes_with_its_platform_or_when_it_is_cut():
    world = ft.World()
    crane = world.add_platform((0, 0, 10), (1, 1, 1))
    upper, lower = bob(world, (0, 0, 8)), bob(world, (0, 0, 6))
    top = world.add_joint("rope", upper, crane)
    world.add_joint("weld", lower, upper)
    run(world, 2)
    assert world._simulation.body_store.index.counts["awake"] == 1
    crane.set_velocity((0, 0, 0.02))
    run(world, 5)
    assert lower.position[2] == pytest.approx(6.1, abs=2e-3)
    crane.set_velocity((0, 0, 0))
    run(world, 2)
    world.remove(top)
    run(world, 0.5)
    assert (top.exists, lower.velocity[2]) == (False, pytest.approx(-G / 2, rel=0.01))


def test_jointed_bodies_pass_through_each_other_but_roped_ones_meet():
    for kind, meets in (("slider", False), ("rope", True)):
        world = ft.World(gravity=0)
        a, b = world.add_prop((0, 0, 5)), world.add_prop((2, 0, 5))
        world.add_joint(kind, a, b, axis=None if meets else X)
        a.set_velocity((3, 0, 0))
        assert bool(collisions(run(world, 1))) == meets


def crash_yard():
    world, ball, _ = wrecking_ball(60)
    world.spawn("semi", (0, 20))
    world.add_joint(
        "rope", world.vehicles[0].trailer, world.add_prop((-25, 20), mass=900), length=22, break_force=3000
    )
    world.add_joint("hinge", world.add_prop((5, 5, 2)), at=(4, 5, 2), axis=Z, motor=(1, 100), spring=(1, 0.1))
    world.vehicles[0].drive(1)
    return world, ball


def test_joints_rewind_save_record_and_run_in_worlds(tmp_path):
    world, ball = crash_yard()
    world.step(10)
    moment, worlds, joints = world.snapshot(), ft.Worlds(world, 3), world.joints
    world.save(tmp_path / "yard.save")
    expected = hashes(world, 150)
    assert not joints[-2].exists
    for stored in (moment, bytes(moment)):
        world.restore(stored)
        assert joints[-2].exists
        assert hashes(world, 150) == expected
    assert hashes(ft.World.load(tmp_path / "yard.save"), 150) == expected
    worlds.step(150)
    assert worlds.world(2).state_hash() == expected[-1]
    assert worlds.breaks[["world", "id"]].tolist() == [(number, joints[-2].id) for number in range(3)]

    world.restore(moment)
    with world.recording(tmp_path / "yard.rec"):
        events = world.step(150)
        joints[-1].motor = (-2, 50)
        world.remove(joints[3])
        world.add_joint("rope", ball, to=(0, 0, 20))
        ball.apply_force((1000, 0, 0), ball.position + Z)
        world.step(20)
    recording = ft.Recording(tmp_path / "yard.rec")
    assert recording.verify() == 170
    assert [event for frame in recording for event in frame.events][: len(events)] == events


def test_removing_a_body_or_a_trailer_removes_its_joints_and_a_stale_handle_raises():
    world, ball = crash_yard()
    moment, joints = world.snapshot(), world.joints
    assert (joints[10].a, joints[0].b, joints[11].a) == (ball, None, world.vehicles[0].trailer)
    world.remove(world.props[4])
    world.vehicles[0].set_spec("van")
    assert [number for number, joint in enumerate(joints) if not joint.exists] == [4, 5, 11]
    world.step(5)
    world.restore(moment)
    first = world.add_joint("ball", ball)
    world.restore(moment)
    second = world.add_joint("weld", ball)
    assert (first.id, first.exists, second.exists) == (second.id, False, True)
    for use in (lambda: first.angle, lambda: world.remove(first)):
        with pytest.raises(ft.HandleError, match="no longer"):
            use()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda a, b: ("hinge", a, ft.World().spawn(), None, Z), "not a body of this world"),
        (lambda a, b: ("hinge", a, b, None, (0, 0, 0)), "axis must not be zero"),
        (lambda a, b: ("hinge", a, b), "needs an axis"),
        (lambda a, b: ("slider", a, b, None, Z, (1, -1)), "limits are reversed"),
        (lambda a, b: ("ball", a, b, None, Z, (0.2, 1)), "greatest swing"),
        (lambda a, b: ("weld", a, b, None, None, (0, 1)), "takes no limits"),
        (lambda a, b: ("hinge", a, b, None, Z, None, (1, -5)), "motor's force"),
        (lambda a, b: ("ball", a, b, None, None, None, None, (0, 1)), "spring's Hz"),
        (lambda a, b: ("ball", a, b, (0, 0, math.nan)), "at"),
        (lambda a, b: ("ball", a, b, (0, 0, 5000)), "within 1000 m"),
        (lambda a, b: ("rope", a), "needs `to`"),
        (lambda a, b: ("weld", a, a), "two bodies"),
        (lambda a, b: ("weld", b, b.trailer), "own trailer"),
        (lambda a, b: ("glue", a, b), "unknown kind of joint"),
    ],
)
def test_bad_joints_are_named_and_change_nothing(arguments, message):
    world = ft.World()
    a, b = world.add_prop((9, 9)), world.spawn("semi")
    before = world.state_hash()
    with pytest.raises(ft.FishtailError, match=message):
        world.add_joint(*arguments(a, b))
    assert world.state_hash() == before


def test_a_level_file_holds_joints_and_a_save_carries_them(tmp_path):
    text = """
        [[props]]
        name = "gate"
        at = [10, 0, 1]
        size = [0.1, 4, 1.4]
        [[joints]]
        Kind = "Hinge"
        a = "gate"
        at = [10, -2, 1]
        axis = [0, 0, 1]
        motor = [0.5, 1000]
    """
    (tmp_path / "farm.toml").write_text(text)
    world = ft.World(ft.load_level(tmp_path / "farm.toml"))
    run(world, 2)
    assert world.joints[0].angle == pytest.approx(1, abs=0.03)
    world.save(tmp_path / "farm.save")
    loaded = ft.World.load(tmp_path / "farm.save")
    assert (loaded.level.joints, loaded.state_hash()) == (world.level.joints, world.state_hash())
    (tmp_path / "farm.toml").write_text(text.replace('a = "gate"', 'a = "gait"'))
    with pytest.raises(ft.LevelError, match="unknown prop 'gait'"):
        ft.load_level(tmp_path / "farm.toml")
