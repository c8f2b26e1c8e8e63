"""The road game's rules: lap against the clock, through traffic. Nothing here draws."""

import math
from dataclasses import dataclass

from fishtail.retro import (
    PRESETS,
    Contact,
    ContactResult,
    DriveInput,
    Vehicle,
    VehicleSpec,
    corner_speed,
    create_vehicle,
    resolve_vehicles,
    scale_spec,
    steer_toward,
    stopping_distance,
)

from .road_course import LANES, SEGMENT, TUNNEL_HALF_WIDTH, RoadCourse
from .shell import DemoInput, home_surface

TRAFFIC_COUNT = 33
# Shares of the player's top speed. With one pace to a lane, traffic never runs into itself.
LANE_PACE = (0.6, 0.5, 0.4)
CLEARANCE = 1.3  # m; a jump higher than this passes over traffic
START_LINE = 8 * SEGMENT
BANNER_TIME = 2.0


@dataclass
class Traffic:
    vehicle: Vehicle
    lane: int


class RoadRace:
    def __init__(self, spec: VehicleSpec) -> None:
        spec = scale_spec(spec, 1 / spec.units_per_metre)
        self.course = RoadCourse(home_surface(spec))
        self.player = create_vehicle("road", spec, at=(0.0, 0.0))
        slow = PRESETS["spy_hunter_boat" if self.course.surface == "water" else "spy_hunter_car"]()
        slow = slow.replace(dt=spec.dt, gearbox={"mode": "auto"}, road={"centrifugal": 0.3})
        self.traffic = []
        for index in range(TRAFFIC_COUNT):
            lane = index * 2 % len(LANES)
            s = 60 + index * (self.course.length - 200) / TRAFFIC_COUNT
            car = create_vehicle("road", slow, at=(s, LANES[lane]), speed=self._pace(lane))
            self.traffic.append(Traffic(car, lane))
        self.lap, self.lap_time, self.best_lap = 1, 0.0, math.inf
        self.banner, self.banner_time = "", 0.0
        self.bearing = 0.0  # how far the road has turned, which scrolls the horizon
        self._lane = 1

    @property
    def dt(self) -> float:
        return self.player.fixed_step

    def step(self, command: DemoInput) -> None:
        player, state = self.player, self.player.state
        env = self.course.at(state.s).env
        was_at, was_in_tunnel = state.s, state.tunnel
        self.bearing += env.curvature * state.speed * self.dt
        if env.tunnel and not was_in_tunnel and abs(state.x) > TUNNEL_HALF_WIDTH:
            # Beside the tunnel's mouth there is rock.
            self._judge(player.contact(Contact((0, -1), depth=state.s % SEGMENT + 0.5)))
            player.knock(vx=-math.copysign(5.0, state.x), time=0.2)
        else:
            player.step(command.drive, env)
        self._hit_props(was_at)
        for car in self.traffic:
            self._drive(car)
            self._hit_traffic(car.vehicle)
        for event in player.drain():
            if event.type == "stalled":
                self._respawn()
            elif event.type == "fall" or event.result == "crash":
                self._announce("CRASH")
            elif event.type == "ramp":
                self._announce("JUMP!")
        if command.respawn:
            self._respawn()
        self._keep_time()

    def autopilot(self) -> DemoInput:
        """Take the emptiest lane, as fast as the bends ahead allow."""
        state, spec = self.player.state, self.player.params
        room = [self._room_in(lane) for lane in range(len(LANES))]
        if room[self._lane] < 20 + 1.3 * state.speed:
            toward = self._lane + (room.index(max(room)) > self._lane) - (room.index(max(room)) < self._lane)
            if room[toward] > min(room[self._lane], 0.6 * state.speed):
                self._lane = toward
        pace = self._pace(self._lane)
        too_fast = stopping_distance(spec, state.speed - pace, 0, self.course.surface) > room[self._lane] - 9
        for ahead in (0.0, 30.0, 70.0):
            bend = self.course.at(state.s + ahead).env.curvature
            safe = 0.97 * corner_speed(spec, bend, "road", self.course.surface)
            too_fast |= stopping_distance(spec, state.speed, safe, self.course.surface) > ahead
        steer = steer_toward(state, LANES[self._lane] * 0.9, gain=0.8)
        top_gear = next(
            (i for i, gear in enumerate(spec.gearbox.gears) if state.speed < 0.85 * gear.top), None
        )
        return DemoInput(DriveInput(float(not too_fast), float(too_fast), steer, gear=top_gear))

    def _pace(self, lane: int) -> float:
        return LANE_PACE[lane] * min(self.player.params.top_speed, 75.0)

    def _room_in(self, lane: int) -> float:
        gaps = (
            self.course.gap(c.vehicle.state.s, self.player.state.s) for c in self.traffic if c.lane == lane
        )
        return min((gap for gap in gaps if gap > -6), default=math.inf)

    def _drive(self, car: Traffic) -> None:
        state = car.vehicle.state
        throttle = (self._pace(car.lane) - state.speed) * 0.5
        if (
            0 < self.course.gap(self.player.state.s, state.s) < 45
            and abs(self.player.state.x - state.x) < 2.5
        ):
            closing = state.speed - self.player.state.speed
            throttle = min(throttle, -closing)
        drive = DriveInput(throttle, -throttle * (state.speed > 0), steer_toward(state, LANES[car.lane]))
        car.vehicle.step(drive, self.course.at(state.s).env)
        car.vehicle.drain()

    def _hit_traffic(self, other: Vehicle) -> None:
        me, it = self.player.state, other.state
        along, across = self.course.gap(me.s, it.s), me.x - it.x
        overlap_along = (self.player.params.length + other.params.length) / 2 - abs(along)
        overlap_across = (self.player.params.width + other.params.width) / 2 - abs(across)
        if overlap_along <= 0 or overlap_across <= 0 or abs(me.z - it.z) > CLEARANCE:
            return
        if overlap_across < overlap_along / 2:
            result, _ = resolve_vehicles(self.player, other, (math.copysign(1, across), 0), overlap_across)
        else:
            result, _ = resolve_vehicles(self.player, other, (0, math.copysign(1, along)), overlap_along)
        if result.kind == "bump":
            self.player.knock(vx=math.copysign(4.0, across), skid=1.0, time=0.3)
        elif result.kind == "crash" and result.normal_speed < 1.8 * self.player.params.impact.crash:
            self.player.spin()
        else:
            self._judge(result)

    def _hit_props(self, was_at: float) -> None:
        """Look at every segment passed in this step, so that no speed skips a tree."""
        state = self.player.state
        passed = range(math.floor(was_at / SEGMENT) + 1, math.floor(state.s / SEGMENT) + 1)
        for index in passed[: len(self.course.segments)]:
            for prop in self.course.at(index * SEGMENT).props:
                across = state.x - prop.x
                if prop.radius and abs(across) < prop.radius + self.player.params.width / 2:
                    depth = state.s - index * SEGMENT + 0.1
                    self._judge(self.player.contact(Contact((0, -1), depth, kind="object")))
                    self.player.knock(vx=-math.copysign(5.0, state.x), time=0.2)
                    return

    def _judge(self, result: ContactResult) -> None:
        if result.kind == "crash" and not self.player.state.crashed:
            self.player.crash()
            self.player.launch(7.0)
            self.player.spin()
            self._announce("CRASH")

    def _respawn(self) -> None:
        self._lane = max(range(len(LANES)), key=self._room_behind)
        self.player.place((self.player.state.s, LANES[self._lane]))

    def _room_behind(self, lane: int) -> float:
        s = self.player.state.s
        return min(
            (s + 20 - car.vehicle.state.s) % self.course.length for car in self.traffic if car.lane == lane
        )

    def _keep_time(self) -> None:
        state = self.player.state
        self.banner_time = max(0.0, self.banner_time - self.dt)
        if state.s > START_LINE:
            self.lap_time += self.dt
        if state.s > self.course.length + START_LINE:
            self.player.rebase(ds=-self.course.length)
            self.player.refill_boost()
            self._announce("BEST LAP!" if self.lap_time < self.best_lap else f"LAP {self.lap + 1}")
            self.lap, self.lap_time, self.best_lap = self.lap + 1, 0.0, min(self.best_lap, self.lap_time)

    def _announce(self, text: str) -> None:
        self.banner, self.banner_time = text, BANNER_TIME
