"""What the tests of the 3D simulation share: a plain test car, slopes, and ways to watch a drive."""

import functools
import math

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

import fishtail as ft
from fishtail.spec.shapes import hull_of

G = 9.81
KMH = 1 / 3.6
CLASSES = ft.vehicle_names()
STREET_CLASSES = [name for name in CLASSES if ft.load_vehicle(name).model == "street"]
SIM_CLASSES = [name for name in CLASSES if name not in STREET_CLASSES]
FULL_SIZE_SIM_CLASSES = [name for name in SIM_CLASSES if name != "f1tenth"]
GEARED_CLASSES = [name for name in SIM_CLASSES if not ft.load_vehicle(name).motors]
ELECTRIC_CLASSES = [name for name in SIM_CLASSES if name not in GEARED_CLASSES]
TWO_WHEELERS = ["scooter", "bicycle", "motorbike", "delivery-scooter"]
FOUR_WHEELS_UP = [name for name in STREET_CLASSES if name not in TWO_WHEELERS]

# No drag, no aids and a true height of forces, so that mechanics predicts what it does.
PLAIN_CAR = ft.load_vehicle("compact").replace(
    name="plain",
    mass=1200,
    length=4.0,
    axles=[{"x": 1.3, "track": 1.6, "steered": True}, {"x": -1.3, "track": 1.6}],
    wheel_radius=0.33,
    centre_of_mass_height=0.53,
    centre_of_mass_x=0.0,
    spring_rate=30_000,
    damper_rate=3_000,
    friction=1.0,
    engine_force=2_000,
    brake_force=30_000,
    linear_damping=0,
    angular_damping=0,
    coast_deceleration=0,
    roll_influence=1,
    pitch_influence=1,
    roll_steadier_frequency=0,
    plough=0,
)


def start(vehicle="compact", speed=0.0, *, level="flat", hz=60, at=(0, 0), heading=0.0, **options):
    world = ft.World(level, hz=hz)
    return world, world.spawn(vehicle, at=at, heading=heading, speed=speed, **options)


def run(world, seconds):
    return world.step(round(seconds * world.hz))


def watch(world, seconds, reading):
    """`reading()` after each tick."""
    values = []
    for _ in range(round(seconds * world.hz)):
        world.step()
        values.append(reading())
    return np.array(values)


def time_until(world, condition, limit):
    began = world.time
    while not condition() and world.time - began < limit:
        world.step()
    return world.time - began if condition() else math.inf


def turned(world, car, seconds):
    return watch(world, seconds, lambda: car.yaw_rate).sum() / world.hz


def slope(degrees, size=2000.0):
    """A plane that climbs along +x."""
    x = np.array([-size, size])
    return ft.Level.from_heights(np.outer(x * math.tan(math.radians(degrees)), [1, 1]), 2 * size)


def hills(samples=81, cell=2.0, relief=1.0):
    along = (np.arange(samples) - (samples - 1) / 2) * cell
    return relief * np.sin(along[:, None] / 11) * np.cos(along[None, :] / 13)


def collisions(events):
    return [event for event in events if isinstance(event, ft.Collision)]


def rotate(orientation, points):
    x, y, z, w = np.asarray(orientation).tolist()
    skew = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    return points + np.asarray(points) @ (2 * (w * skew + skew @ skew)).T


@functools.cache
def _hull_of(spec):
    return np.array(hull_of(spec))


def hull_points(body):
    return rotate(body.orientation, _hull_of(body.spec)) + body.position


def overlap(a, b):
    """The least move that parts two convex point sets."""
    if (a.min(axis=0) > b.max(axis=0)).any() or (b.min(axis=0) > a.max(axis=0)).any():
        return 0.0
    differences = (a[:, None] - b[None]).reshape(-1, 3)
    # Least squares soon finds a direction in which they are apart, if there is one, and spares the hull.
    weights, _ = nnls(np.vstack([differences.T, np.ones(len(differences))]), np.array([0.0, 0, 0, 1]))
    if (differences @ (weights @ differences)).min() > 0:
        return 0.0
    return max(0.0, -ConvexHull(differences).equations[:, 3].max())


def turn_over(body):
    """Half a turn about its nose."""
    store, (x, y, z, w) = body._body_store, body.orientation
    store.bodies.rows["orientation"][store.row_of(body.id)] = (w, z, -y, -x)


def hitch_gap(semi):
    spec, trailer = semi.spec, semi.spec.trailer
    ball = np.array([trailer.hitch_x, 0, spec.centre_of_mass_height - spec.ride_height])
    cup = np.array([trailer.kingpin_x, 0, spec.centre_of_mass_height - trailer.ride_height])
    ends = (
        semi.position + rotate(semi.orientation, ball),
        semi.trailer.position + rotate(semi.trailer.orientation, cup),
    )
    return math.dist(*ends)


def is_upright(body):
    return abs(body.roll) < 0.1 and abs(body.pitch) < 0.1


def in_solver(world):
    """How many bodies the contact solver moved in the last tick."""
    broad = world._simulation.tables()[4].broad_phase
    return int(broad.proxies["in_island"][broad.awake.rows[: broad.awake.counts["awake"][0]]].sum())


def hashes(world, ticks):
    return list(watch(world, ticks / world.hz, world.state_hash))
