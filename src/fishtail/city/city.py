"""The city: a world with people in it, and the rules of a game."""

import hashlib
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from fishtail.city.context import CityContext
from fishtail.city.crowds.population import populate
from fishtail.city.damage.blasts import blast
from fishtail.city.damage.hit_points import repair
from fishtail.city.damage.nail_strips import MAX_STRIPS, add_level_strips, add_strip
from fishtail.city.people.lifecycle import MAX_PEOPLE, add_person, free_spawn_point, remove_person
from fishtail.city.people.lifts import add_lifts
from fishtail.city.person import Person
from fishtail.city.placement import check_room_for, ground_for_person
from fishtail.city.render_state import CityRenderState, picture_of
from fishtail.city.rules import Rules, RulesLike, checked_rules
from fishtail.city.seats.seating import park, reseat
from fishtail.city.seats.vehicle_controls import hand_back
from fishtail.city.state.persistence import CityPersistence
from fishtail.city.state.store import CityConfig, CityStore
from fishtail.city.state.tables import KINDS, NOBODY, SIT
from fishtail.city.systems import AFTER_PHYSICS, BEFORE_PHYSICS, CITY_SYSTEMS, CitySystem, run_systems
from fishtail.city.vehicle import CityVehicle
from fishtail.city.weapons.definitions import Weapon, WeaponsLike, arsenal_with, place_in
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError, brief, unknown_name
from fishtail.compute.vectors import Vec3
from fishtail.level.loading import LevelLike
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world import commands, systems
from fishtail.world.events import AnyEvent, ClassChanged, VehicleReset
from fishtail.world.handles import Body, Coordinates
from fishtail.world.world import World, checked_group

S = TypeVar("S")


class City(World):
    """A `World` with people, seats, damage, fire, weapons and traffic. It starts empty: see `populate`.

    `rules` changes any of the fields of `Rules`. `weapons` adds to the built-in ones, or changes them.
    """

    _kind = "City"
    _handle_classes: ClassVar[dict[type, type[Body]]] = World._handle_classes | {VehicleSpec: CityVehicle}

    def __init__(
        self,
        level: LevelLike = "town",
        hz: float = 60,
        seed: int = 0,
        *,
        gravity: float | None = None,
        rules: RulesLike = None,
        weapons: WeaponsLike = (),
    ) -> None:
        self._store = CityStore(CityConfig(checked_rules(rules), arsenal_with(weapons)))
        super().__init__(level, hz, seed, gravity=gravity)

    def _furnish(self) -> None:
        store = self._store
        core = self._core = CityContext(self._simulation, self._queries, store, self._submit)
        self._keeper = self._simulation.game = self._queries.game = CityPersistence(core)
        self._people: weakref.WeakValueDictionary[tuple[int, int], Person] = weakref.WeakValueDictionary()
        store.add_rows("ledger")
        store.add_rows("posts", len(core.layout.spawners))
        core.ledger.seed = int.from_bytes(hashlib.sha256(hex(self.seed).encode()).digest()[:4])
        super()._furnish()
        add_lifts(core)
        add_level_strips(core)
        self._systems = (systems.Attached(CityPersistence.name, self._keeper, False, None, None),)

    @property
    def rules(self) -> Rules:
        """Assign a `Rules`, or a dict of the fields to change, to change them at any time."""
        return self._core.rules

    @rules.setter
    def rules(self, rules: RulesLike) -> None:
        changed = (
            self.rules.replace(**rules) if isinstance(rules, dict) and all(map(_is_text, rules)) else rules
        )
        self._store.change_setup(rules=checked_rules(changed))

    @property
    def weapons(self) -> dict[str, Weapon]:
        return {weapon.name: weapon for weapon in self._core.weapons}

    # People

    def spawn_person(
        self,
        at: Coordinates | None = None,
        kind: str = "player",
        heading: float | None = None,
        *,
        group: int = 0,
    ) -> Person:
        """Add a person on the ground at `at`, or at the first spawn point that is free.

        `kind` is "player", "pedestrian", "dummy", "driver", "chaser" or "police". A z in `at` picks a floor.
        If it is more than half a person's height over that, the person starts there and falls.
        """
        core, own_group = self._core, checked_group(group)
        if not isinstance(kind, str) or kind not in KINDS:
            raise InputError(unknown_name("kind of person", kind, KINDS))
        if at is None:
            feet, turn = free_spawn_point(core, own_group, None, NOBODY)
        else:
            feet, turn = ground_for_person(core, at, own_group), 0.0
        turn = turn if heading is None else checks.number("heading", heading, -1e6, 1e6)
        person: Person = self.get(add_person(core, KINDS.index(kind), feet, turn, own_group).id)
        return person

    @property
    def people(self) -> list[Person]:
        """In the order of their ids."""
        return [self.get(person_id) for person_id in self._core.people["id"].tolist()]

    def populate(
        self,
        traffic: int = 0,
        pedestrians: int = 0,
        chasers: int = 0,
        police: int = 0,
        *,
        armed: bool | str = False,
    ) -> None:
        """Add cars of traffic, pedestrians, and pursuers in cars of their own. Their numbers are kept up.

        The first call also sets out the level's dummies and its spawners' vehicles. `armed` gives the
        pursuers pistols, or the weapon that it names.
        """
        given = {"traffic": traffic, "pedestrians": pedestrians, "chasers": chasers, "police": police}
        room = (MAX_PEOPLE - len(self._core.people) - len(self._core.layout.dummies)) // len(given)
        counts = [checks.whole_number(name, count, 0, room) for name, count in given.items()]
        weapon = place_in(
            self._core.weapons, armed if isinstance(armed, str) else "pistol" if armed else "fists"
        )
        populate(self._core, counts[0], counts[1], counts[2], counts[3], weapon)

    # Hazards

    def explode(
        self,
        at: Coordinates,
        radius: float = 7.0,
        damage: float = 100.0,
        by: Person | None = None,
        *,
        group: int = 0,
    ) -> None:
        """A blast that does `damage` at its centre and none at `radius`."""
        point = Vec3(*checks.vector("at", at))
        size, harm = checks.number("radius", radius, 0.01, 1e4), checks.number("damage", damage, 0, 1e9)
        blast(self._core, point, size, harm, self._culprit(by), checked_group(group))

    def throw_nail_strip(self, at: Coordinates, heading: float, length: float = 12.0) -> int:
        """Unroll a strip along `heading` from its end at `at`. Return its id, for `reel_in`."""
        core, place = self._core, checks.numbers("at", at, (2, 3))
        turn, span = checks.number("heading", heading, -1e6, 1e6), checks.number("length", length, 0.1, 1e3)
        if len(core.store.strips.rows) >= MAX_STRIPS:
            raise InputError(f"a city holds at most {MAX_STRIPS:,} nail strips")
        floor, strip_id = self._simulation.ground(0).floor_at(place, 1.0), self._simulation.next_id
        self._submit(commands.TakeId())
        add_strip(core, Vec3(place[0], place[1], floor.height if floor else place[2]), turn, span, strip_id)
        return strip_id

    def reel_in(self, strip: int) -> None:
        strips = self._store.strips.rows
        rows = (strips["id"] == checks.whole_number("strip", strip, 1)).nonzero()[0]
        if not len(rows):
            raise HandleError(f"this city has no nail strip with the id {strip}")
        strips["reeled_tick"][rows[0]] = strips["reeled_tick"][rows[0]] or self.tick + 1

    # What a world has, and a city adds to

    if TYPE_CHECKING:  # Its handles are a city's.

        def spawn(self, *arguments: Any, **options: Any) -> CityVehicle: ...

    def get(self, id: int) -> Any:
        """As for a `World`, or the `Person` with this id."""
        row = self._core.person_row(person_id := checks.whole_number("id", id, -(2**62), 2**62))
        if row is None:
            return super().get(id)
        key = (person_id, int(self._store.births.rows["birth"][row]))
        return self._people.get(key) or self._people.setdefault(key, Person(self, *key))

    def remove(self, body: Body | Person) -> None:
        """Those in a vehicle are first set down at their doors."""
        if not isinstance(body, Person):
            super().remove(body)
            return
        state = self._own(body, Person)._state
        if state.act == SIT and state.seat == 0 and (car := self._core.car(state.vehicle)):
            park(self._core, car)
        remove_person(self._core, body.id)

    @property
    def systems(self) -> dict[str, Any]:
        """The program's own, and then the city's. Each of the latter can be removed, and added back."""
        left_out = self._store.setup.left_out
        added = {name: system for name, system in super().systems.items() if system is not self._keeper}
        return added | {name: system for name, system in CITY_SYSTEMS.items() if name not in left_out}

    def add_system(self, system: S, name: str | None = None, *, server_only: bool = False) -> S:
        store = self._store
        if isinstance(system, CitySystem) and system.name in store.setup.left_out:
            store.change_setup(left_out=tuple(each for each in store.setup.left_out if each != system.name))
            return system
        if (chosen := name or systems.name_of(system)) in (CityPersistence.name, *CITY_SYSTEMS):
            raise InputError(f"a city has a system of its own named {chosen!r}; give this one another name=")
        return super().add_system(system, name, server_only=server_only)

    def remove_system(self, name: str) -> None:
        store = self._store
        if name in self.systems and name in CITY_SYSTEMS:
            store.change_setup(left_out=tuple(sorted((*store.setup.left_out, name))))
        else:
            super().remove_system(name)

    def _picture(self) -> CityRenderState:
        """Between the last two ticks, as `render_pose` is."""
        return picture_of(self._core, self._blend)

    def _run_core(self) -> list[AnyEvent]:
        core, simulation = self._core, self._simulation
        if self._keeper.is_patched:
            self._keeper.check_patches()
        core.running, core.events, simulation.outbox = simulation.tick + 1, simulation.outbox, []
        try:
            run_systems(core, BEFORE_PHYSICS, self.authoritative)
            simulation.body_store.mark_written()  # People push props.
            try:
                events = simulation.run(1)
            finally:
                hand_back(core)
            core.events += events
            self._note_refits(events)
            run_systems(core, AFTER_PHYSICS, self.authoritative)
        finally:
            core.running = None
        return core.events

    def _submit(self, command: commands.Command) -> None:
        core = self._core
        simulation, car = self._simulation, core.car(getattr(command, "id", NOBODY))
        next_id, reported = simulation.next_id, len(simulation.outbox)
        if isinstance(command, commands.Spawn) and core.running is None:
            check_room_for(core, command.spec, command.at, command.heading, command.group)
        elif isinstance(command, commands.Place) and car and core.running is None:
            check_room_for(core, car.spec, command.at, command.heading, car.entry.group)
        elif isinstance(command, commands.Remove) and car:
            reseat(core, car, 0)
        if core.running is None:
            super()._submit(command)
        else:  # A recording runs the city's tick again, and so must not hold what that does.
            command.apply(simulation)

        if isinstance(command, commands.Spawn):
            index = core.body_store.entries[next_id].index
            core.store.add_rows("cars", max(index + 1 - len(core.cars), 0))
            core.cars["id"][index], core.cars["health"][index] = next_id, core.rules.vehicle_health
        elif isinstance(command, commands.Remove) and car:
            core.cars[car.index : car.index + 1].view("u1")[:] = 0
        elif isinstance(command, commands.Place | commands.SetSpec | commands.ImportState) and car:
            self._reseat(car.id)
        elif isinstance(command, commands.AskFor):
            self._note_refits(simulation.outbox[reported:])

    def _note_refits(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            if isinstance(event, VehicleReset | ClassChanged) and (car := self._core.car(event.id)):
                repair(self._core, car)
                self._reseat(car.id)

    def _reseat(self, vehicle_id: int) -> None:
        car = self._core.car(vehicle_id)
        assert car
        reseat(self._core, car, len(car.spec.seats))

    def _own(self, handle: Any, kind: type[S]) -> S:
        owner = getattr(handle, "_city", None) or getattr(handle, "_world", None)
        if not isinstance(handle, kind) or owner is not self or not cast(Any, handle).exists:
            raise HandleError(f"{brief(handle)} is not a {kind.__name__.lower()} of this city")
        return handle

    def _culprit(self, by: Any) -> int:
        return NOBODY if by is None else self._own(by, Person).id


def _is_text(value: object) -> bool:
    return isinstance(value, str)
