"""A headless client that drives and avoids obstacles, using only what any client knows."""

import math
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from fishtail.city.vehicle import CityVehicle
from fishtail.compute.vectors import clamp
from fishtail.net.client.client import Client
from fishtail.world.events import Collision

_DECISION_INTERVAL = 0.1  # s
_CRUISE_SPEED = 14.0  # m/s
_RAY_ANGLES = np.radians(np.arange(-90.0, 91.0, 15.0))
_RAY_LENGTH = 35.0  # m
_SIDE_CLEARANCE = 0.7  # m beside its body
_DECELERATION = 5.0  # m/s^2
_LATERAL_ACCELERATION = 5.0
_ROAM_RADIUS = 110.0  # m from its start, past which it turns back
_PREDICTION_TIMES = np.array([0.0, 0.4, 0.8, 1.3])  # s ahead, at which other vehicles are predicted
_STUCK_TIME, _REVERSE_TIME, _RESET_TIME = 1.5, 1.5, 8.0  # s
_WALL_NORMAL_Z = 0.85  # a surface with a smaller normal z is a wall


class BotReport(msgspec.Struct):
    name: str
    seconds: float
    distance_m: float
    corrections: int
    correction_p99_m: float
    correction_max_m: float
    collisions: int
    round_trip_ms: float
    received_bytes_per_s: float


class Bot:
    """It follows the level's route if there is one, and otherwise wanders."""

    def __init__(self, client: Client, seed: int = 0) -> None:
        self._client, self._random = client, np.random.default_rng(seed)
        self._route = next(iter(client.city.level.routes.values()), None)
        self._home = client.person.position if client.person else np.zeros(3)
        self._wander_angle = self._stopped_time = self._reverse_time = self._reverse_steer = 0.0
        self._is_stopping = False

    def stop(self) -> None:
        self._is_stopping = True

    def drive_for(self, seconds: float, progress: Callable[[float], object] = lambda _: None) -> BotReport:
        client, hz = self._client, self._client.city.hz
        ticks, distance, collisions, received = 0, 0.0, 0, client._connector.received_bytes
        while ticks < seconds * hz and not self._is_stopping:
            self.decide(_DECISION_INTERVAL)
            tick, events = client.city.tick, client.step(max(round(_DECISION_INTERVAL * hz), 1))
            passed = max(client.city.tick - tick, 0)
            ticks += passed
            if car := client.vehicle:
                distance += car.ground_speed * min(passed / hz, 1.0)
                collisions += sum(isinstance(event, Collision) and car.id in event.ids for event in events)
            progress(min(ticks / hz / seconds, 1.0))
        moved = client.corrections
        tail = np.quantile(moved, (0.99, 1.0)).round(9).tolist() if len(moved) else [0.0, 0.0]
        rate = (client._connector.received_bytes - received) * hz / max(ticks, 1)
        results: Any = (*tail, collisions, round(client.round_trip * 1000, 1), round(rate))
        return BotReport(client.name, round(ticks / hz, 2), round(distance, 2), len(moved), *results)

    def decide(self, seconds: float) -> None:
        client, car = self._client, self._client.vehicle
        if car is None:
            self._find_a_car()
            return
        client.control()
        self._stopped_time = (
            self._stopped_time + seconds if car.ground_speed < 0.5 or car.velocity[2] < -30.0 else 0.0
        )
        if car.wrecked or self._stopped_time > _RESET_TIME:
            self._stopped_time = 0.0
            client.reset()
        turn, clearance = self._choose_turn(car, self._desired_turn(car, seconds))
        if self._stopped_time > _STUCK_TIME and self._reverse_time < -_REVERSE_TIME:
            self._reverse_time, self._reverse_steer = _REVERSE_TIME, -math.copysign(1.0, turn)
        self._reverse_time -= seconds
        if self._reverse_time > 0.0:
            behind = self._clearances(car, np.array([math.pi]))[0]
            client.drive(-0.4 * (car.speed > -min(behind, 3.0)), self._reverse_steer, brake=behind < 1.0)
            return
        curvature = 2 * abs(math.sin(turn)) / self._look_ahead(car)
        target_speed = min(
            _CRUISE_SPEED,
            math.sqrt(2 * _DECELERATION * max(clearance - 1.0, 0.0)),
            math.sqrt(_LATERAL_ACCELERATION / (curvature + 1e-6)),
        )
        if self._route and self._route.lane:
            target_speed = min(target_speed, 3.0 if self._route_remaining(car) > 2.0 else 0.0)
        speed_error = target_speed - car.speed
        client.drive(
            clamp(0.25 * speed_error, 0.0, 0.7),
            clamp(1.6 * turn, -1.0, 1.0),
            clamp(-0.3 * speed_error + (target_speed == 0), 0, 1),
        )

    def _find_a_car(self) -> None:
        client, person = self._client, self._client.person
        cars: list[Any] = client.city.vehicles
        free = [car for car in cars if not car.wrecked and not car.driver]
        if person and free:
            direction = min((car.position - person.position for car in free), key=np.linalg.norm)[:2]
            gets_in = person.interaction is not None and person.interaction.action == "get-in"
            client.control(direction, sprint=True, interact=gets_in and self._random.random() < 0.5)

    def _look_ahead(self, car: CityVehicle) -> float:
        return 4.0 + 0.6 * car.ground_speed

    def _route_remaining(self, car: CityVehicle) -> float:
        assert self._route
        return (
            math.inf
            if self._route.closed
            else self._route.length - float(self._route.locate(car.position).distance)
        )

    def _desired_turn(self, car: CityVehicle, seconds: float) -> float:
        """The angle from the car's heading to where it wants to go."""
        if self._route:
            direction = (
                self._route.sample(self._route.locate(car.position).distance + self._look_ahead(car))
                - car.position
            )
        elif np.linalg.norm(direction := self._home - car.position) < _ROAM_RADIUS:
            self._wander_angle += (
                -self._wander_angle * seconds + 0.35 * math.sqrt(seconds) * self._random.normal()
            )
            return self._wander_angle
        return math.remainder(math.atan2(direction[1], direction[0]) - car.heading, math.tau)

    def _choose_turn(self, car: CityVehicle, desired: float) -> tuple[float, float]:
        """The turn to take, and the clear distance on the way into it."""
        turns = np.append(_RAY_ANGLES, clamp(desired, -math.pi / 2, math.pi / 2))
        clearances = self._clearances(car, turns)
        enough = 8.0 + 1.5 * car.ground_speed
        best = int(
            np.argmax(
                np.minimum(clearances / enough, 1.0) * 4.0 - np.abs(turns - desired) - 0.2 * np.abs(turns)
            )
        )
        swept = np.abs(turns - turns[best] / 4) <= abs(turns[best]) / 4 + 1e-9
        return float(turns[best]), float(clearances[swept].min(initial=clearances[best]))

    def _clearances(self, car: CityVehicle, turns: Any) -> Any:
        """The clear distance in each direction, to walls, people and vehicles' predicted positions."""
        city, spec, headings = self._client.city, car.spec, car.heading + turns
        directions = np.stack([np.cos(headings), np.sin(headings), np.zeros(len(turns))], axis=1)
        half = spec.width / 2 + _SIDE_CLEARANCE
        beside = (
            np.stack([-directions[:, 1], directions[:, 0], directions[:, 2]], axis=1)
            * np.linspace(-half, half, 9)[:, None, None]
        )
        origins = (car.position + beside).reshape(-1, 3)
        hits = city.raycast(origins, np.tile(directions, (9, 1)), _RAY_LENGTH, against=("level", "props"))
        clearances = (
            np.where(hits.hit & (hits.normal[:, 2] < _WALL_NORMAL_Z), hits.distance, _RAY_LENGTH)
            .reshape(9, -1)
            .min(axis=0)
        )

        body_params, bodies, people = (
            city._context.body_store.body_params.rows,
            city._context.body_store.bodies.rows,
            city._context.people,
        )
        others, walks = (
            (body_params["owner"] != car.id) & (body_params["wheel_count"] > 0),
            people["vehicle"] == 0,
        )
        places = np.concatenate([bodies["position"][others], people["position"][walks]]) - car.position
        velocities = np.concatenate([bodies["velocity"][others], people["velocity"][walks]])
        widths = np.tile(
            np.append(body_params["radius"][others], np.full(walks.sum(), 0.5)) + half, len(_PREDICTION_TIMES)
        )
        soon = (places + velocities * _PREDICTION_TIMES[:, None, None]).reshape(-1, 3)
        along = directions @ soon.T
        spare = widths**2 - np.square(soon).sum(axis=1) + along**2
        meets = np.where((along > 0.0) & (spare > 0.0), along - np.sqrt(np.abs(spare)) + half, _RAY_LENGTH)
        return np.maximum(
            np.minimum(clearances, meets.min(axis=1, initial=_RAY_LENGTH)) - spec.length / 2, 0.0
        )
