"""A driver that needs no window. It knows only what any client does, and tries to hit nothing."""

import math
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from fishtail.city.vehicle import CityVehicle
from fishtail.compute.vectors import clamp
from fishtail.net.client.client import Client
from fishtail.world.events import Collision

_THINKING = 0.1  # s between two decisions
_PACE = 14.0  # m/s
_WHISKERS = np.radians(np.arange(-90.0, 91.0, 15.0))
_SIGHT = 35.0  # m
_BERTH = 0.7  # m beside its body
_BRAKING = 5.0  # m/s^2 that it counts on
_CORNERING = 5.0
_ROAMING = 110.0  # m from its start, past which it turns back
_FORESIGHT = np.array([0.0, 0.4, 0.8, 1.3])  # s for which other vehicles are carried on
_STUCK, _BACKING, _LOST = 1.5, 1.5, 8.0  # s
_STEEP = 0.85  # the upright part of a normal, under which it is a wall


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
        self._whim = self._stood = self._backing = self._back_steer = 0.0
        self._is_stopping = False

    def stop(self) -> None:
        self._is_stopping = True

    def drive_for(self, seconds: float, progress: Callable[[float], object] = lambda _: None) -> BotReport:
        client, hz = self._client, self._client.city.hz
        ticks, distance, collisions, received = 0, 0.0, 0, client._dialler.received_bytes
        while ticks < seconds * hz and not self._is_stopping:
            self.think(_THINKING)
            tick, events = client.city.tick, client.step(max(round(_THINKING * hz), 1))
            passed = max(client.city.tick - tick, 0)
            ticks += passed
            if car := client.vehicle:
                distance += car.ground_speed * min(passed / hz, 1.0)
                collisions += sum(isinstance(event, Collision) and car.id in event.ids for event in events)
            progress(min(ticks / hz / seconds, 1.0))
        moved = client.corrections
        tail = np.quantile(moved, (0.99, 1.0)).round(9).tolist() if len(moved) else [0.0, 0.0]
        rate = (client._dialler.received_bytes - received) * hz / max(ticks, 1)
        figures: Any = (*tail, collisions, round(client.round_trip * 1000, 1), round(rate))
        return BotReport(client.name, round(ticks / hz, 2), round(distance, 2), len(moved), *figures)

    def think(self, seconds: float) -> None:
        client, car = self._client, self._client.vehicle
        if car is None:
            self._find_a_car()
            return
        client.control()
        self._stood = self._stood + seconds if car.ground_speed < 0.5 or car.velocity[2] < -30.0 else 0.0
        if car.wrecked or self._stood > _LOST:
            self._stood = 0.0
            client.reset()
        turn, room = self._way(car, self._wish(car, seconds))
        if self._stood > _STUCK and self._backing < -_BACKING:
            self._backing, self._back_steer = _BACKING, -math.copysign(1.0, turn)
        self._backing -= seconds
        if self._backing > 0.0:
            behind = self._room(car, np.array([math.pi]))[0]
            client.drive(-0.4 * (car.speed > -min(behind, 3.0)), self._back_steer, brake=behind < 1.0)
            return
        bend = 2 * abs(math.sin(turn)) / self._look_ahead(car)
        pace = min(
            _PACE, math.sqrt(2 * _BRAKING * max(room - 1.0, 0.0)), math.sqrt(_CORNERING / (bend + 1e-6))
        )
        if self._route and self._route.lane:
            pace = min(pace, 3.0 if self._left(car) > 2.0 else 0.0)
        lack = pace - car.speed
        client.drive(
            clamp(0.25 * lack, 0.0, 0.7), clamp(1.6 * turn, -1.0, 1.0), clamp(-0.3 * lack + (pace == 0), 0, 1)
        )

    def _find_a_car(self) -> None:
        client, person = self._client, self._client.person
        cars: list[Any] = client.city.vehicles
        free = [car for car in cars if not car.wrecked and not car.driver]
        if person and free:
            way = min((car.position - person.position for car in free), key=np.linalg.norm)[:2]
            gets_in = person.interaction is not None and person.interaction.action == "get-in"
            client.control(way, sprint=True, interact=gets_in and self._random.random() < 0.5)

    def _look_ahead(self, car: CityVehicle) -> float:
        return 4.0 + 0.6 * car.ground_speed

    def _left(self, car: CityVehicle) -> float:
        assert self._route
        return (
            math.inf
            if self._route.closed
            else self._route.length - float(self._route.locate(car.position).distance)
        )

    def _wish(self, car: CityVehicle, seconds: float) -> float:
        """The way that it would like to go, from its nose."""
        if self._route:
            way = (
                self._route.sample(self._route.locate(car.position).distance + self._look_ahead(car))
                - car.position
            )
        elif np.linalg.norm(way := self._home - car.position) < _ROAMING:
            self._whim += -self._whim * seconds + 0.35 * math.sqrt(seconds) * self._random.normal()
            return self._whim
        return math.remainder(math.atan2(way[1], way[0]) - car.heading, math.tau)

    def _way(self, car: CityVehicle, wish: float) -> tuple[float, float]:
        """The turn to take, and the room on the way into it."""
        turns = np.append(_WHISKERS, clamp(wish, -math.pi / 2, math.pi / 2))
        rooms = self._room(car, turns)
        enough = 8.0 + 1.5 * car.ground_speed
        best = int(
            np.argmax(np.minimum(rooms / enough, 1.0) * 4.0 - np.abs(turns - wish) - 0.2 * np.abs(turns))
        )
        swept = np.abs(turns - turns[best] / 4) <= abs(turns[best]) / 4 + 1e-9
        return float(turns[best]), float(rooms[swept].min(initial=rooms[best]))

    def _room(self, car: CityVehicle, turns: Any) -> Any:
        """How far it could go each way, before a wall, a person, or where a vehicle is or will soon be."""
        city, spec, headings = self._client.city, car.spec, car.heading + turns
        ways = np.stack([np.cos(headings), np.sin(headings), np.zeros(len(turns))], axis=1)
        half = spec.width / 2 + _BERTH
        beside = (
            np.stack([-ways[:, 1], ways[:, 0], ways[:, 2]], axis=1)
            * np.linspace(-half, half, 9)[:, None, None]
        )
        origins = (car.position + beside).reshape(-1, 3)
        hits = city.raycast(origins, np.tile(ways, (9, 1)), _SIGHT, against=("level", "props"))
        rooms = (
            np.where(hits.hit & (hits.normal[:, 2] < _STEEP), hits.distance, _SIGHT)
            .reshape(9, -1)
            .min(axis=0)
        )

        body_params, bodies, people = (
            city._core.body_store.body_params.rows,
            city._core.body_store.bodies.rows,
            city._core.people,
        )
        others, walks = (
            (body_params["owner"] != car.id) & (body_params["wheel_count"] > 0),
            people["vehicle"] == 0,
        )
        places = np.concatenate([bodies["position"][others], people["position"][walks]]) - car.position
        paces = np.concatenate([bodies["velocity"][others], people["velocity"][walks]])
        widths = np.tile(
            np.append(body_params["radius"][others], np.full(walks.sum(), 0.5)) + half, len(_FORESIGHT)
        )
        soon = (places + paces * _FORESIGHT[:, None, None]).reshape(-1, 3)
        along = ways @ soon.T
        spare = widths**2 - np.square(soon).sum(axis=1) + along**2
        meets = np.where((along > 0.0) & (spare > 0.0), along - np.sqrt(np.abs(spare)) + half, _SIGHT)
        return np.maximum(np.minimum(rooms, meets.min(axis=1, initial=_SIGHT)) - spec.length / 2, 0.0)
