"""The city: a world with people in it, and the rules of a game."""

import hashlib
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from fishtail.city.context import CityContext
from fishtail.city.crowds.population import populate
from fishtail.city.damage.blasts import blast
from fishtail.city.damage.nail_strips import MAX_STRIPS, add_level_strips, add_strip
from fishtail.city.economy.items import Item, item_named
from fishtail.city.economy.pickups import MAX_PICKUPS, add_pickup
from fishtail.city.hit_points import repair
from fishtail.city.missions.progress import check_missions
from fishtail.city.people.lifecycle import MAX_PEOPLE, add_person, free_spawn_point, remove_person
from fishtail.city.people.lifts import add_lifts
from fishtail.city.persistence import CityPersistence
from fishtail.city.person import Person
from fishtail.city.placement import check_room_for, ground_for_person
from fishtail.city.render_state import CityRenderState, render_state_of
from fishtail.city.rules import Rules, RulesLike, checked_rules
from fishtail.city.seats.seating import park, reseat
from fishtail.city.seats.vehicle_controls import restore_controls
from fishtail.city.state.store import CityConfig, CityStore
from fishtail.city.state.tables import KINDS, NOBODY, SIT
from fishtail.city.systems import AFTER_PHYSICS, BEFORE_PHYSICS, CITY_SYSTEMS, CitySystem, run_systems
from fishtail.city.vehicle import CityVehicle
from fishtail.city.weapon_definitions import Weapon, WeaponsLike, load_weapons, weapon_index
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError, brief, unknown_name
from fishtail.compute.vectors import Vec3
from fishtail.level.fixtures import Pickup
from fishtail.level.loading import LevelLike
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world import commands, systems
from fishtail.world.events import AnyEvent, ClassChanged, VehicleReset
from fishtail.world.handles import Body, Coordinates
from fishtail.world.joint import Joint
from fishtail.world.world import World, checked_group

S = TypeVar("S")


class City(World):
    """A `World` with people, seats, damage, fire, weapons and traffic. It starts empty: see `populate`.

    `level`, `hz`, `seed` and `gravity` are as for `World`. `rules` is a `Rules`, or a dict of the fields to
    change. `weapons` adds to the built-in weapons or changes them: a TOML file, a dict of the same tables, or
    a list of `Weapon`.

    `spawn` returns a `CityVehicle`. Unlike a world, a city raises `InputError` for a position inside a wall.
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
        self._store = CityStore(CityConfig(checked_rules(rules), load_weapons(weapons)))
        super().__init__(level, hz, seed, gravity=gravity)

    def _furnish(self) -> None:
        store = self._store
        context = self._context = CityContext(self._simulation, self._queries, store, self._submit)
        self._persistence = self._simulation.game = self._queries.game = CityPersistence(context)
        self._people: weakref.WeakValueDictionary[tuple[int, int], Person] = weakref.WeakValueDictionary()
        store.add_rows("ledger")
        store.add_rows("posts", len(context.fixtures.spawners))
        context.globals.seed = int.from_bytes(hashlib.sha256(hex(self.seed).encode()).digest()[:4])
        super()._furnish()
        add_lifts(context)
        add_level_strips(context)
        self._systems = (systems.Attached(CityPersistence.name, self._persistence, False, None, None),)

    @property
    def rules(self) -> Rules:
        """The current `Rules`. Assign a `Rules`, or a dict of the fields to change, at any time."""
        return self._context.rules

    @rules.setter
    def rules(self, rules: RulesLike) -> None:
        changed = (
            self.rules.replace(**rules) if isinstance(rules, dict) and all(map(_is_text, rules)) else rules
        )
        self._store.change_config(rules=checked_rules(changed))

    @property
    def weapons(self) -> dict[str, Weapon]:
        """Every `Weapon` that this city defines, by name. Changing the dict has no effect."""
        return {weapon.name: weapon for weapon in self._context.weapons}

    # People

    def spawn_person(
        self,
        at: Coordinates | None = None,
        kind: str = "player",
        heading: float | None = None,
        *,
        group: int = 0,
    ) -> Person:
        """Add a person on the ground at `at`, or at the first free spawn point, and return its handle.

        `kind` is "player", "pedestrian", "dummy", "driver", "chaser" or "police". `heading` is in radians. A
        z in `at` selects a floor; if it is more than half a person's height above that floor, the person
        starts there and falls. People meet only bodies and people of the same `group`.

        Raises `InputError` for an unknown kind, or a position inside a wall.
        """
        context, own_group = self._context, checked_group(group)
        if not isinstance(kind, str) or kind not in KINDS:
            raise InputError(unknown_name("kind of person", kind, KINDS))
        if at is None:
            feet, yaw = free_spawn_point(context, own_group, None, NOBODY)
        else:
            feet, yaw = ground_for_person(context, at, own_group), 0.0
        yaw = yaw if heading is None else checks.number("heading", heading, -1e6, 1e6)
        person: Person = self.get(add_person(context, KINDS.index(kind), feet, yaw, own_group).id)
        return person

    @property
    def people(self) -> list[Person]:
        """Every person, living or dead, in order of id."""
        return [self.get(person_id) for person_id in self._context.people["id"].tolist()]

    def populate(
        self,
        traffic: int = 0,
        pedestrians: int = 0,
        chasers: int = 0,
        police: int = 0,
        *,
        armed: bool | str = False,
    ) -> None:
        """Add traffic cars, pedestrians, and pursuers in their own cars. The city keeps their numbers up.

        Each call adds to the earlier ones. The first also spawns the level's dummies, pickups and spawners'
        vehicles, and opens its missions.
        `armed=True` gives the pursuers pistols, and a weapon's name gives them that weapon.

        Raises `InputError`, and adds nothing, if the crowd does not fit or if traffic has no streets.
        """
        given = {"traffic": traffic, "pedestrians": pedestrians, "chasers": chasers, "police": police}
        limit = (MAX_PEOPLE - len(self._context.people) - len(self._context.fixtures.dummies)) // len(given)
        counts = [checks.whole_number(name, count, 0, limit) for name, count in given.items()]
        weapon = weapon_index(
            self._context.weapons, armed if isinstance(armed, str) else "pistol" if armed else "fists"
        )
        check_missions(self._context)
        populate(self._context, counts[0], counts[1], counts[2], counts[3], weapon)

    # Pickups

    def add_pickup(self, at: Coordinates, item: str, amount: int | None = None, *, group: int = 0) -> None:
        """Leave an item on the ground until a player takes it. The arguments are as for `Pickup`."""
        point, made = Vec3(*checks.vector("at", at)), item_named(self._context, item, amount)
        if len(self._store.pickups.rows) >= MAX_PICKUPS:
            raise InputError(f"a city holds at most {MAX_PICKUPS:,} pickups")
        add_pickup(self._context, point, made, checked_group(group))

    @property
    def pickups(self) -> list[Pickup]:
        """What lies on the ground now, as copies."""
        rows, weapons = self._store.pickups.rows, self._context.weapons
        lying = rows[["position", "item", "weapon", "amount"]][rows["ready_tick"] <= self.tick].tolist()
        return [Pickup(at, Item(*item).name_in(weapons), item[2]) for at, *item in lying]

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
        """Set off a blast now. Damage falls from `damage` hit points at `at` to 0 at `radius` metres.

        The blast also pushes people and bodies of `group`, and can ignite vehicles. Events name `by` as the
        cause, and are returned by the next step.
        """
        point = Vec3(*checks.vector("at", at))
        size, hit_points = checks.number("radius", radius, 0.01, 1e4), checks.number("damage", damage, 0, 1e9)
        blast(self._context, point, size, hit_points, self._attacker_id(by), checked_group(group))

    def throw_nail_strip(self, at: Coordinates, heading: float, length: float = 12.0) -> int:
        """Unroll a strip that bursts tyres, and return its id for `reel_in`.

        It starts at `at` and extends `length` metres along `heading`, over `rules.strip_unroll_time`.
        """
        context, place = self._context, checks.numbers("at", at, (2, 3))
        yaw, span = checks.number("heading", heading, -1e6, 1e6), checks.number("length", length, 0.1, 1e3)
        if len(context.store.strips.rows) >= MAX_STRIPS:
            raise InputError(f"a city holds at most {MAX_STRIPS:,} nail strips")
        floor, strip_id = self._simulation.ground(0).floor_at(place, 1.0), self._simulation.next_id
        self._submit(commands.TakeId())
        add_strip(context, Vec3(place[0], place[1], floor.height if floor else place[2]), yaw, span, strip_id)
        return strip_id

    def reel_in(self, strip: int) -> None:
        """Roll up and remove a strip from `throw_nail_strip`. Raises `HandleError` if there is none."""
        strips = self._store.strips.rows
        rows = (strips["id"] == checks.whole_number("strip", strip, 1)).nonzero()[0]
        if not len(rows):
            raise HandleError(f"this city has no nail strip with the id {strip}")
        strips["reeled_tick"][rows[0]] = strips["reeled_tick"][rows[0]] or self.tick + 1

    # Overrides of World

    if TYPE_CHECKING:  # Narrows the return type.

        def spawn(self, *arguments: Any, **options: Any) -> CityVehicle: ...

    def get(self, id: int) -> Any:
        """The handle of the body or the person with this id. Raises `HandleError` if there is none."""
        row = self._context.person_row(person_id := checks.whole_number("id", id, -(2**62), 2**62))
        if row is None:
            return super().get(id)
        key = (person_id, int(self._store.births.rows["birth"][row]))
        return self._people.get(key) or self._people.setdefault(key, Person(self, *key))

    def remove(self, body: Body | Joint | Person) -> None:
        """Remove a body, a joint or a person. Its handle then raises `HandleError`.

        A vehicle's occupants are first put out at their doors. Removing a driver parks its vehicle.
        """
        if not isinstance(body, Person):
            super().remove(body)
            return
        state = self._checked_handle(body, Person)._state
        if state.act == SIT and state.seat == 0 and (car := self._context.car(state.vehicle)):
            park(self._context, car)
        remove_person(self._context, body.id)

    @property
    def systems(self) -> dict[str, Any]:
        """The active systems by name: the program's own, and then the city's built-in ones."""
        left_out = self._store.config.left_out
        added = {name: system for name, system in super().systems.items() if system is not self._persistence}
        return added | {name: each for name, each in CITY_SYSTEMS.items() if name not in (*left_out, *added)}

    def add_system(self, system: S, name: str | None = None, *, server_only: bool = False) -> S:
        """Add a system as `World.add_system` does, or restore a built-in one that was removed.

        It may share a built-in system's name: both run, and the name then means the program's. Raises
        `InputError` if the name is in use by another of the program's.
        """
        store = self._store
        if isinstance(system, CitySystem) and system.name in store.config.left_out:
            store.change_config(left_out=tuple(each for each in store.config.left_out if each != system.name))
            return system
        if (selected := name or systems.name_of(system)) == CityPersistence.name:
            raise InputError(
                f"a city has a system of its own named {selected!r}; give this one another name="
            )
        return super().add_system(system, name, server_only=server_only)

    def remove_system(self, name: str) -> None:
        """Remove a system, which may be a built-in one such as "weapons" or "fire".

        To restore a built-in system later, keep `city.systems[name]` and pass it to `add_system`. Raises
        `InputError` for an unknown name.
        """
        store = self._store
        if isinstance(self.systems.get(name), CitySystem):
            store.change_config(left_out=tuple(sorted((*store.config.left_out, name))))
        else:
            super().remove_system(name)

    def _render_state(self) -> CityRenderState:
        """The render state, interpolated between the last two ticks like `render_pose`."""
        return render_state_of(self._context, self._blend)

    def _run_core(self) -> list[AnyEvent]:
        context, simulation = self._context, self._simulation
        if self._persistence.is_patched:
            self._persistence.check_patches()
        context.running_tick, context.events, simulation.outbox = simulation.tick + 1, simulation.outbox, []
        try:
            run_systems(context, BEFORE_PHYSICS, self.authoritative)
            simulation.body_store.mark_written()  # People push props.
            try:
                events = simulation.run(1)
            finally:
                restore_controls(context)
            context.events += events
            self._repair_replaced_vehicles(events)
            run_systems(context, AFTER_PHYSICS, self.authoritative)
        finally:
            context.running_tick = None
        return context.events

    def _submit(self, command: commands.Command) -> None:
        context = self._context
        simulation, car = self._simulation, context.car(getattr(command, "id", NOBODY))
        next_id, reported = simulation.next_id, len(simulation.outbox)
        if isinstance(command, commands.Spawn) and context.running_tick is None:
            check_room_for(context, command.spec, command.at, command.heading, command.group)
        elif isinstance(command, commands.Place) and car and context.running_tick is None:
            check_room_for(context, car.spec, command.at, command.heading, car.entry.group)
        elif isinstance(command, commands.Remove) and car:
            reseat(context, car, 0)
        if context.running_tick is None:
            super()._submit(command)
        else:  # A replay reruns the city's tick, so commands from inside a tick are not recorded.
            command.apply(simulation)

        if isinstance(command, commands.Spawn):
            index = context.body_store.entries[next_id].index
            context.store.add_rows("cars", max(index + 1 - len(context.cars), 0))
            context.cars["id"][index], context.cars["health"][index] = next_id, context.rules.vehicle_health
        elif isinstance(command, commands.Remove) and car:
            context.cars[car.index : car.index + 1].view("u1")[:] = 0
            context.store.forget_vehicle(car.id)
        elif isinstance(command, commands.Place | commands.SetSpec | commands.ImportState) and car:
            self._reseat(car.id)
        elif isinstance(command, commands.AskFor):
            self._repair_replaced_vehicles(simulation.outbox[reported:])

    def _repair_replaced_vehicles(self, events: Iterable[AnyEvent]) -> None:
        for event in events:
            if isinstance(event, VehicleReset | ClassChanged) and (car := self._context.car(event.id)):
                repair(self._context, car)
                self._reseat(car.id)

    def _reseat(self, vehicle_id: int) -> None:
        car = self._context.car(vehicle_id)
        assert car
        reseat(self._context, car, len(car.spec.seats))

    def _checked_handle(self, handle: Any, kind: type[S]) -> S:
        owner = getattr(handle, "_city", None) or getattr(handle, "_world", None)
        if not isinstance(handle, kind) or owner is not self or not cast(Any, handle).exists:
            raise HandleError(f"{brief(handle)} is not a {kind.__name__.lower()} of this city")
        return handle

    def _attacker_id(self, by: Any) -> int:
        return NOBODY if by is None else self._checked_handle(by, Person).id


def _is_text(value: object) -> bool:
    return isinstance(value, str)
