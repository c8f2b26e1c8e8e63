"""The top-down game's rules: three laps against drones, with wrenches to spend. Nothing here draws."""

import math
import random
from collections import deque
from dataclasses import dataclass, field
from itertools import combinations, product

from pygame import Vector2

from fishtail.retro import (
    Contact,
    DriveInput,
    Vehicle,
    VehicleSpec,
    corner_speed,
    create_vehicle,
    resolve_vehicles,
    scale_spec,
    steer_toward,
    stopping_distance,
    upgrade_spec,
)

from .planar_track import BARRIER, PIXELS_PER_METRE, SPACING, Track
from .shell import DemoInput, home_surface

LAPS = 3
COUNTDOWN = 2.0  # s
MAX_LEVEL = 5
STUCK_TIME = 2.5  # s; a drone that gets nowhere for this long is put back on the track
WRENCH_REACH = 22.0  # pixels
DRONES = (("BLUE", 0.86, -6.0), ("YELLOW", 0.8, 4.0), ("GREEN", 0.74, -14.0))  # name, nerve, line


@dataclass
class PlanarRacer:
    name: str
    vehicle: Vehicle
    progress: int  # points of the centre line passed since the start
    nerve: float  # the share of the cornering speed that it dares
    line: float
    finish_time: float | None = None
    stuck_time: float = 0.0
    safe_speeds: list[float] = field(default_factory=list)

    @property
    def position(self) -> Vector2:
        return Vector2(self.vehicle.state.x, self.vehicle.state.y)

    @property
    def radius(self) -> float:
        spec = self.vehicle.params
        return min(max(spec.width / 2, spec.length / 4), BARRIER / 3)

    def discs(self) -> list[Vector2]:
        """The body, for contacts: a disc at each end and one between."""
        reach = max(0.0, self.vehicle.params.length / 2 - self.radius)
        along = Vector2(reach, 0).rotate_rad(self.vehicle.state.heading)
        return [self.position + along * end for end in (-1, 0, 1)]


class PlanarRace:
    def __init__(self, spec: VehicleSpec) -> None:
        self.spec = scale_spec(spec, PIXELS_PER_METRE / spec.units_per_metre)
        self.track = Track(home_surface(spec))
        self.levels = {"grip": 0, "accel": 0, "top": 0}
        self.wrenches = 0
        self.round = 0
        self.skid_marks: deque[tuple[Vector2, Vector2, float]] = deque(maxlen=900)
        self._chance = random.Random(1986)
        self._start_race()

    @property
    def dt(self) -> float:
        return self.spec.dt

    @property
    def player(self) -> PlanarRacer:
        return self.racers[0]

    def lap_of(self, racer: PlanarRacer) -> int:
        return min(LAPS, max(0, racer.progress) // len(self.track.points) + 1)

    def standings(self) -> list[PlanarRacer]:
        return sorted(self.racers, key=lambda racer: (racer.finish_time or math.inf, -racer.progress))

    def step(self, command: DemoInput) -> None:
        if command.upgrade:
            self._buy(command.upgrade)
        finished = self.player.finish_time is not None
        if finished and command.confirm:
            self._start_race()
        self.time += self.dt
        if self.time < 0:
            return
        if command.respawn:
            self._respawn(self.player)
        for racer in self.racers:
            by_hand = racer is self.player and not finished
            self._move(racer, command.drive if by_hand else self._drone_input(racer))
        for a, b in combinations(self.racers, 2):
            self._collide(a, b)
        if self.player.position.distance_to(self.wrench) < WRENCH_REACH:
            self.wrenches += 1
            self._drop_wrench()

    def autopilot(self) -> DemoInput:
        return DemoInput(
            self._drone_input(self.player), upgrade=min(self.levels, key=self.levels.__getitem__)
        )

    def _start_race(self) -> None:
        """The drones gain a level in everything with each race."""
        drone_spec = upgrade_spec(self.spec, dict.fromkeys(self.levels, min(self.round, MAX_LEVEL)))
        drone_spec = drone_spec.replace(gearbox={"mode": "auto"})
        self.round += 1
        self.time = -COUNTDOWN
        self.racers: list[PlanarRacer] = []
        for slot, (name, nerve, line) in enumerate([("YOU", 0.92, -10.0), *DRONES]):
            index = -4 - (3 - slot) * 4
            spot = self.track.point(index, 20 if slot % 2 else -20)
            spec = drone_spec if slot else upgrade_spec(self.spec, self.levels)
            vehicle = create_vehicle("planar", spec, at=(spot.x, spot.y, self.track.heading(index)))
            self.racers.append(PlanarRacer(name, vehicle, index, nerve, line))
            self._plan(self.racers[-1])
        self.skid_marks.clear()
        self._drop_wrench()

    def _plan(self, racer: PlanarRacer) -> None:
        spec, surface = racer.vehicle.params, self.track.surface
        racer.safe_speeds = [
            racer.nerve * corner_speed(spec, bend, "planar", surface) for bend in self.track.curvatures
        ]

    def _drone_input(self, racer: PlanarRacer) -> DriveInput:
        state, spec, track = racer.vehicle.state, racer.vehicle.params, self.track
        target = track.point(racer.progress + 5 + round(abs(state.speed) * 0.16 / SPACING), racer.line)
        too_fast = state.speed > spec.top_speed * min(1.0, racer.nerve + 0.1) * (
            0.6 if racer.finish_time else 1
        )
        for ahead in (2, 6, 11, 18, 28):
            safe = racer.safe_speeds[(racer.progress + ahead) % len(track.points)]
            too_fast |= stopping_distance(spec, state.speed, safe, track.surface) > (ahead - 2) * SPACING
        racer.stuck_time = (
            racer.stuck_time + self.dt if state.speed < 2 * PIXELS_PER_METRE and self.time > 0 else 0.0
        )
        if racer.stuck_time > STUCK_TIME:
            self._respawn(racer)
        return DriveInput(float(not too_fast), float(too_fast), steer_toward(state, target))

    def _move(self, racer: PlanarRacer, drive: DriveInput) -> None:
        vehicle, state, track = racer.vehicle, racer.vehicle.state, self.track
        wheels = self._rear_wheels(racer)
        vehicle.step(drive, track.env_at(racer.position, racer.progress))
        racer.progress = track.nearest(racer.position, racer.progress)
        if state.skid:
            self.skid_marks.extend(
                (a, b, state.skid) for a, b in zip(wheels, self._rear_wheels(racer), strict=True)
            )
        outward = racer.position - track.point(racer.progress)
        if (depth := outward.length() + racer.radius - BARRIER) > 0:
            hit = vehicle.contact(Contact(-outward, depth))
            # Only a real blow wrecks, so that a preset for which any touch is a crash can still race.
            if hit.kind == "crash" and hit.normal_speed > 8 * PIXELS_PER_METRE and not state.crashed:
                vehicle.crash()
                vehicle.spin()
        if any(event.type == "stalled" for event in vehicle.drain()):
            self._respawn(racer)
        if racer.finish_time is None and racer.progress >= LAPS * len(track.points):
            racer.finish_time = self.time
            if racer is self.player and self.standings()[0] is racer:
                self.wrenches += 1

    def _rear_wheels(self, racer: PlanarRacer) -> list[Vector2]:
        spec, heading = racer.vehicle.params, racer.vehicle.state.heading
        sides = (0,) if spec.kind == "bike" else (-1, 1)
        return [
            racer.position + Vector2(-0.3 * spec.length, 0.4 * side * spec.width).rotate_rad(heading)
            for side in sides
        ]

    def _collide(self, a: PlanarRacer, b: PlanarRacer) -> None:
        if a.position.distance_to(b.position) > self.spec.length + self.spec.width:
            return
        apart = min((mine - theirs for mine, theirs in product(a.discs(), b.discs())), key=Vector2.length)
        depth = a.radius + b.radius - apart.length()
        if depth > 0 and abs(a.vehicle.state.z - b.vehicle.state.z) < PIXELS_PER_METRE:
            resolve_vehicles(a.vehicle, b.vehicle, apart or (1, 0), depth)

    def _respawn(self, racer: PlanarRacer) -> None:
        spot = self.track.point(racer.progress)
        racer.vehicle.place((spot.x, spot.y), heading=self.track.heading(racer.progress))
        racer.stuck_time = 0.0

    def _drop_wrench(self) -> None:
        count = len(self.track.points)
        index = self.player.progress + self._chance.randrange(count // 3, count * 5 // 6)
        self.wrench = self.track.point(index, self._chance.uniform(-28, 28))
        if any(slick.centre.distance_to(self.wrench) < 2.5 * slick.radius for slick in self.track.slicks):
            self._drop_wrench()

    def _buy(self, upgrade: str) -> None:
        if self.wrenches and self.levels[upgrade] < MAX_LEVEL:
            self.wrenches -= 1
            self.levels[upgrade] += 1
            self.player.vehicle.set_spec(upgrade_spec(self.spec, self.levels))
            self._plan(self.player)
