"""A server's players. A player outlives its connection, and is saved with the city."""

import contextlib
import hashlib
from collections.abc import Callable

import msgspec

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.city.vehicle import CityVehicle
from fishtail.common.errors import InputError, NetError, unknown_name
from fishtail.net.protocol import messages
from fishtail.net.protocol.player_input import BRAKED, apply_input
from fishtail.spec.loading import load_vehicle, vehicle_names
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.city_events import Arrested, Respawned
from fishtail.world.events import AnyEvent

ABSENCE_TIMEOUT = 600.0  # s, after which a player who has not come back is removed


class Player(msgspec.Struct, eq=False):
    key: bytes  # a digest of the client's key
    name: str
    person: int
    car: int  # the id of the car that it was given
    heard_tick: int


class Players:
    def __init__(
        self,
        city: City,
        vehicle: VehicleSpec | None,
        limit: int,
        on_join: Callable[[str, Person], object] | None,
    ) -> None:
        self._city, self._vehicle, self._limit, self._on_join = city, vehicle, limit, on_join
        self.all: list[Player] = []

    def person_of(self, player: Player) -> Person | None:
        """None if the server's program has removed it."""
        is_there = self._city._context.person_row(player.person) is not None
        person: Person | None = self._city.get(player.person) if is_there else None
        return person

    def find(self, key: str) -> Player | None:
        digest = _digest(key)
        return next((each for each in self.all if each.key == digest and self.person_of(each)), None)

    def check_room(self, present: list[Player]) -> Player | None:
        """Return the absent player that a new one would replace, if any. Raise if the server is full."""
        absent = [each for each in self.all if each not in present]
        if len(self.all) >= self._limit and not absent:
            raise NetError(f"the server is full, with {self._limit} players")
        return min(absent, key=lambda each: each.heard_tick) if len(self.all) >= self._limit else None

    def spec_named(self, name: str) -> VehicleSpec:
        """Only from the catalogue: a client's text is never a path."""
        if self._vehicle and name == self._vehicle.name:
            return self._vehicle
        if name not in vehicle_names():
            raise NetError(unknown_name("vehicle", name, vehicle_names()))
        return load_vehicle(name)

    def add(self, hello: messages.Hello, present: list[Player]) -> Player:
        city, spec = self._city, self.spec_named(hello.vehicle) if hello.vehicle else self._vehicle
        if displaced := self.check_room(present):
            self.remove(displaced)
        try:
            car = self._new_car(spec) if spec else None
        except InputError as error:
            raise NetError(f"there is no room for that vehicle: {error}") from None
        person = city.spawn_person()
        if car and car.spec.seats:
            person.get_in(car)
        player = Player(
            _digest(hello.key), self._unique_name(hello.name), person.id, car.id if car else 0, city.tick
        )
        self.all.append(player)
        if self._on_join:
            self._on_join(player.name, person)
        return player

    def remove(self, player: Player) -> None:
        """Remove a player and its car. An occupied car is left for the city to despawn."""
        self.all.remove(player)
        context = self._city._context
        if person := self.person_of(player):
            self._city.remove(person)
        if (car := context.car(player.car)) and context.occupants(car.id):
            car.state.ambient = True
        elif car:
            self._city.remove(self._city.get(car.id))

    def return_to_cars(self, events: list[AnyEvent]) -> None:
        """Seat whoever has respawned or been arrested, if it started in a car."""
        returned = {event.id for event in events if isinstance(event, Respawned | Arrested)}
        for player in self.all if returned else ():
            if player.person in returned and player.car and (person := self.person_of(player)):
                with contextlib.suppress(InputError):  # With no room or no seat, it stays on foot.
                    self._seat(player, person)

    def _seat(self, player: Player, person: Person) -> None:
        """In a car that a garage keeps for it, or else in its own, or in a new one if that is taken."""
        city, context = self._city, self._city._context
        own, kept = context.car(player.car), context.cars["id"][context.cars["kept_by"] == person.id]
        if len(kept):
            person.get_in(city.get(int(kept.min())))
        elif own and own.state.kept_by == 0 and not context.occupants(own.id):
            car = city.get(own.id)
            car.repair()
            person.get_in(car)
            car.reset()
        elif spec := own.spec if own else self._vehicle:
            if own:
                own.state.ambient = True
            car = self._new_car(spec)
            player.car = car.id
            person.get_in(car)

    def _new_car(self, spec: VehicleSpec) -> CityVehicle:
        car, simulation = self._city.spawn(spec, assist=1.0), self._city._simulation
        simulation.outbox, reported = [], simulation.outbox
        car.reset()  # Moves it to a free spawn point. The event is discarded.
        simulation.outbox = reported
        return car

    def brake_absent(self, present: list[Player]) -> None:
        for player in [each for each in self.all if each not in present]:
            person = self.person_of(player)
            if person and self._city.tick - player.heard_tick < ABSENCE_TIMEOUT * self._city.hz:
                apply_input(person, BRAKED)
            else:
                self.remove(player)

    def apply_request(self, person: Person, request: messages.Request) -> None:
        """Apply a request. One that no longer applies, such as a reset on foot, is ignored."""
        car = person.vehicle if person.seat == 0 else None
        match request:
            case messages.Select() if request.weapon in person.weapons:
                person.select(request.weapon)
            case messages.UseTrunk():
                person.use_trunk()
            case messages.AbandonMission():
                person.abandon_mission()
            case messages.JoinParty():
                person.party = request.party
            case messages.Reset() if car:
                car.reset()
            case messages.ChangeAssist() if car:
                car.set_assist(request.assist)
            case messages.ChangeClass() if car:
                with contextlib.suppress(NetError):
                    car.change_class(self.spec_named(request.name) if request.name else None)

    def _unique_name(self, requested: str) -> str:
        name = first = messages.printable_text(requested) or "player"
        taken, number = {each.name for each in self.all}, 1
        while name in taken:
            number += 1
            name = f"{messages.printable_text(first, messages.MAX_NAME - 4)} {number}"
        return name


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
