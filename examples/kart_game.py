"""A three-lap kart race with checkpoints, boost pads and rivals, on Fishtail's public interface alone.

The arrow keys drive, space drifts, R goes back to the last checkpoint, and Enter starts again.
The rules are one system, so the restart is just a snapshot.
"""

import math
from dataclasses import dataclass, field

import numpy as np

import fishtail as ft

LAPS = 3
COUNTDOWN = 3.0  # s
RESCUE_AFTER = 9.0  # s between gates, after which a rival counts as stuck
ROAD_WIDTH = 13.0
PAD_KICK = 9.0  # m/s
POINTS = 120  # along the centre line; everything on the track is placed by its point
CHECKPOINTS = (20, 40, 60, 80, 100, 0)  # The last is the finish line.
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
    """A ribbon of tarmac with kerbs, on grass, and a gate at each checkpoint."""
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
    for point in CHECKPOINTS:
        at, heading = place(point)
        parts += [
            ft.Box(place(point, left)[0], (0.5, 0.5, 5), heading=heading) for left in (-half - 3, half + 3)
        ]
        parts.append(ft.Box((*at, 5), (0.6, ROAD_WIDTH + 7, 1.2), heading=heading, surface="sand"))
        parts += [ft.Box(place(point + 8, left)[0], (0.4, 0.4, 3.6), name="tree") for left in (-17, 19)]
    for point, left in PADS.items():
        at, heading = place(point, left)
        parts.append(ft.Wedge((*at, 0.03), (5, 4, 0.04), heading=heading, name="ramp"))
    return ft.Level(parts, name="kart track")


@dataclass
class Standings:
    passed: dict[int, int] = field(default_factory=dict)  # checkpoints so far, by kart id
    last_gate_times: dict[int, float] = field(default_factory=dict)
    finish_times: dict[int, float] = field(default_factory=dict)


class Race:
    """The rules. Checkpoints count only in order, so a short cut gains nothing."""

    def __init__(self, world: ft.World, karts: int = 4) -> None:
        self.karts = [world.spawn(KART, *place(i - karts, 2.5 if i % 2 else -2.5)) for i in range(karts)]
        self.state = Standings({kart.id: 0 for kart in self.karts})
        for point in CHECKPOINTS:
            world.add_zone(f"checkpoint {point}", place(point)[0], (2, ROAD_WIDTH + 6), place(point)[1])
        for point, left in PADS.items():
            world.add_zone(f"pad {point}", place(point, left)[0], (5, 4), place(point)[1])

    def before(self, world: ft.World) -> None:
        for number, rival in enumerate(self.karts[1:]):
            drive_round(rival, pace=0.8 + 0.08 * number)
            if world.time > self.state.last_gate_times.get(rival.id, COUNTDOWN) + RESCUE_AFTER:
                next_gate = CHECKPOINTS[self.state.passed[rival.id] % len(CHECKPOINTS)]
                rival.place(*place(next_gate - 1), speed=10)
                self.state.last_gate_times[rival.id] = world.time
        if world.time < COUNTDOWN:
            for kart in self.karts:
                kart.drive(brake=1.0)

    def after(self, world: ft.World, events: list) -> None:
        for event in events:
            if not isinstance(event, ft.ZoneEntered):
                continue
            kart, passed = world.get(event.id), self.state.passed[event.id]
            if event.zone.startswith("pad"):
                kart.apply_impulse(
                    np.array([math.cos(kart.heading), math.sin(kart.heading), 0]) * KART.mass * PAD_KICK
                )
            elif event.zone == f"checkpoint {CHECKPOINTS[passed % len(CHECKPOINTS)]}":
                self.state.passed[event.id] = passed + 1
                self.state.last_gate_times[event.id] = world.time
                if passed + 1 == LAPS * len(CHECKPOINTS):
                    self.state.finish_times[event.id] = world.time - COUNTDOWN

    def go_back(self, kart: ft.Vehicle) -> None:
        kart.place(*place(CHECKPOINTS[self.state.passed[kart.id] % len(CHECKPOINTS) - 1]))

    def position_of(self, kart: ft.Vehicle) -> int:
        def lead(other: ft.Vehicle) -> tuple[float, int, float]:
            passed = self.state.passed[other.id]
            to_go = math.dist(other.position[:2], place(CHECKPOINTS[passed % len(CHECKPOINTS)])[0])
            return self.state.finish_times.get(other.id, math.inf), -passed, to_go

        return sorted(self.karts, key=lead).index(kart) + 1

    def caption(self, world: ft.World, kart: ft.Vehicle) -> str:
        if world.time < COUNTDOWN:
            return str(math.ceil(COUNTDOWN - world.time))
        position = f"{self.position_of(kart)} of {len(self.karts)}"
        if kart.id in self.state.finish_times:
            return f"Finished {position} in {self.state.finish_times[kart.id]:.2f} s. Enter races again."
        lap, gate = divmod(self.state.passed[kart.id], len(CHECKPOINTS))
        clock = f"{world.time - COUNTDOWN:.1f} s"
        return f"Lap {lap + 1}/{LAPS}    Gate {gate + 1}/{len(CHECKPOINTS)}    {position}    {clock}"


def drive_round(kart: ft.Vehicle, pace: float) -> None:
    """Aim a little way up the road."""
    here = kart.position[:2]
    nearest = int(np.linalg.norm(CENTRE_LINE - here, axis=1).argmin())
    dx, dy = np.subtract(place(nearest + 3, 2.0 if kart.id % 2 else -2.0)[0], here)
    off_course = math.remainder(math.atan2(dy, dx) - kart.heading, math.tau)
    kart.drive(throttle=min(pace * KART.top_speed - kart.speed, 1.0), steer=2.5 * off_course)


def main() -> None:
    from direct.gui.OnscreenText import OnscreenText
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import ClockObject, KeyboardButton

    from fishtail.view import WorldView

    world = ft.World(track())
    race = world.add_system(Race(world))
    player, grid = race.karts[0], world.snapshot()

    base = ShowBase()
    base.disable_mouse()
    view = WorldView(world, base.render, base.camera)
    view.follow(player)
    caption = OnscreenText(pos=(0, 0.85), scale=0.08, fg=(1, 1, 1, 1), bg=(0, 0, 0, 0.5), mayChange=True)

    def update(task):
        down = base.mouseWatcherNode.is_button_down
        player.drive(
            throttle=down(KeyboardButton.up()) - down(KeyboardButton.down()),
            steer=down(KeyboardButton.left()) - down(KeyboardButton.right()),
            drift=down(KeyboardButton.space()),
        )
        seconds = ClockObject.get_global_clock().dt
        view.update(seconds, world.advance(seconds))
        caption.text = race.caption(world, player)
        return task.cont

    base.task_mgr.add(update)
    base.accept("r", race.go_back, [player])
    base.accept("enter", world.restore, [grid])
    base.accept("escape", base.userExit)
    base.run()


if __name__ == "__main__":
    main()
