"""A three-lap kart race with boost pads and rivals, on Fishtail's public interface alone.

The arrow keys drive, space drifts, R goes back to the road, and Enter starts again.
The race and the rivals are systems, so the restart is just a snapshot.
"""

import math

import numpy as np

import fishtail as ft

LAPS = 3
ROAD_WIDTH = 13.0
PAD_KICK = 9.0  # m/s
POINTS = 120  # along the centre line; everything on the track is placed by its point
GATES = (20, 40, 60, 80, 100, 0)  # The last is the finish line.
PADS = {8: 2.5, 47: -2.5, 88: 0.0}  # metres to the left of the centre line

KART = ft.load_vehicle("buggy").replace(
    name="kart",
    mass=200,
    length=2.2,
    width=1.4,
    height=0.3,
    clearance=0.18,
    cabin=None,
    centre_of_mass_height=0.1,
    wheel_radius=0.24,
    axles=[{"x": 0.75, "track": 1.25, "steered": True}, {"x": -0.75, "track": 1.25}],
    seats=[{"at": (-0.15, 0.0, 0.0)}],
    suspension_length=0.2,
    suspension_travel=0.14,
    spring_frequency=2.6,
    engine_force=2200,
    reverse_force=1200,
    brake_force=5000,
    handbrake_force=500,
    top_speed=27,
    steer_lock=0.4,
    steer_lock_high_speed=0.1,
)

_ANGLES = np.linspace(0, math.tau, POINTS, endpoint=False)
_RADII = 75 + 17 * np.cos(3 * _ANGLES) + 7 * np.sin(2 * _ANGLES)
CENTRE_LINE = np.column_stack([_RADII * np.cos(_ANGLES), _RADII * np.sin(_ANGLES)])


def place(point: int, left: float = 0.0) -> tuple[tuple[float, float], float]:
    """Where a point of the track is, and which way the road runs there."""
    dx, dy = CENTRE_LINE[(point + 1) % POINTS] - CENTRE_LINE[(point - 1) % POINTS]
    heading, (x, y) = math.atan2(dy, dx), CENTRE_LINE[point % POINTS]
    return (x - left * math.sin(heading), y + left * math.cos(heading)), heading


def track() -> ft.Level:
    """A ribbon of tarmac with kerbs, on grass, with gates over it."""
    half = ROAD_WIDTH / 2
    lanes = (-half - 0.8, -half, half, half + 0.8)
    vertices = [(*place(point, left)[0], 0.03) for point in range(POINTS) for left in lanes]
    triangles, surfaces = [], []
    for point in range(POINTS):
        for lane in range(3):
            near, far = 4 * point + lane, 4 * ((point + 1) % POINTS) + lane
            triangles += [(near, far, far + 1), (near, far + 1, near + 1)]
            surfaces += [lane != 1 and point % 2] * 2
    parts = [ft.Plane(surface="grass"), ft.Mesh(vertices, triangles, ("tarmac", "concrete"), surfaces)]
    for point in GATES:
        at, heading = place(point)
        parts += [
            ft.Box(place(point, left)[0], (0.5, 0.5, 5), heading=heading) for left in (-half - 3, half + 3)
        ]
        parts.append(ft.Box((*at, 5), (0.6, ROAD_WIDTH + 7, 1.2), heading=heading, surface="sand"))
        parts += [ft.Box(place(point + 8, left)[0], (0.4, 0.4, 3.6), name="tree") for left in (-17, 19)]
    for point, left in PADS.items():
        at, heading = place(point, left)
        parts.append(ft.Wedge((*at, 0.03), (5, 4, 0.04), heading=heading, name="ramp"))
    route = ft.Route(CENTRE_LINE, half, half, closed=True)
    return ft.Level(parts, name="kart track", routes={"main": route})


class Pads:
    """A rule of this game's own. It is a system with no state."""

    def __init__(self, world: ft.World) -> None:
        for point, left in PADS.items():
            world.add_zone(f"pad {point}", place(point, left)[0], (5, 4), place(point)[1])

    def after(self, world: ft.World, events: list) -> None:
        for event in events:
            if isinstance(event, ft.ZoneEntered):
                kart = world.get(event.id)
                ahead = np.array([math.cos(kart.heading), math.sin(kart.heading), 0])
                kart.apply_impulse(ahead * KART.mass * PAD_KICK)


def set_up() -> tuple[ft.World, ft.Race, ft.Vehicle]:
    """The player starts last."""
    world = ft.World(track())
    *rivals, player = (world.spawn(KART, colour=name) for name in ("red", "blue", "lime", "yellow"))
    race = world.add_system(ft.Race([*rivals, player], laps=LAPS, countdown=3, sectors=len(GATES), grid=True))
    for number, rival in enumerate(rivals):
        world.add_system(ft.Pilot(rival, pace=0.95 - 0.07 * number, racing=True))
    world.add_system(Pads(world))
    return world, race, player


def main() -> None:
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import ClockObject, KeyboardButton

    from fishtail.view import Minimap, RaceHud, Sound, WorldView

    ft.prepare("world", "pilot")  # so that nothing compiles in mid-race
    world, race, player = set_up()
    grid = world.snapshot()

    base = ShowBase()
    base.disable_mouse()
    view = WorldView(world, base.render, base.camera)
    view.follow(player)
    sound = Sound(world, player)
    hud = RaceHud(race, base.aspect2d, player, footer="Enter races again")
    minimap = Minimap(world, base.aspect2d, player, camera=base.camera, radius=60)

    def update(task):
        down = base.mouseWatcherNode.is_button_down
        player.drive(
            throttle=down(KeyboardButton.up()) - down(KeyboardButton.down()),
            steer=down(KeyboardButton.left()) - down(KeyboardButton.right()),
            drift=down(KeyboardButton.space()),
        )
        seconds = ClockObject.get_global_clock().dt
        events = world.advance(seconds)
        view.update(seconds, events)
        sound.update(seconds, events)
        hud.update()
        minimap.update()
        return task.cont

    base.task_mgr.add(update)
    base.accept("r", race.recover, [player])
    base.accept("enter", world.restore, [grid])
    base.accept("escape", base.userExit)
    base.run()


if __name__ == "__main__":
    main()
