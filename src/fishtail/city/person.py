"""The handle on a person."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fishtail.city.damage.hit_points import hurt_person
from fishtail.city.people.lifecycle import set_post
from fishtail.city.people.posture import full_health, stand_at
from fishtail.city.placement import ground_for_person
from fishtail.city.seats import boarding
from fishtail.city.seats.interaction import Interaction, interaction_of
from fishtail.city.seats.seating import park, seat_holders
from fishtail.city.state.tables import ACTS, CHASER, DOWN, KINDS, NEAREST_PLAYER, SIT, PersonState
from fishtail.city.weapons.aiming import targets_of
from fishtail.city.weapons.definitions import place_in
from fishtail.city.weapons.shooting import select
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError
from fishtail.compute.records import Floats
from fishtail.compute.vectors import blend, clamp, quat, vec
from fishtail.world.handles import Coordinates, Pose
from fishtail.world.vehicle import Vehicle

if TYPE_CHECKING:
    from fishtail.city.city import City
    from fishtail.city.vehicle import CityVehicle

_MOST_ROUNDS = 10**9
_WHOLE_TURNS = math.lcm(*range(1, 31))  # of the wheel, so that a negative pick wraps among up to 30 targets


class Person:
    """Somebody in a city. Like a vehicle's handle it holds no state, and raises once its person is gone."""

    __slots__ = ("__weakref__", "_birth", "_city", "_core", "_id", "_revision", "_view")

    def __init__(self, city: "City", person_id: int, birth: int) -> None:
        self._city, self._core, self._id, self._birth = city, city._core, person_id, birth
        self._revision = -1
        self._view: Any = None

    def __repr__(self) -> str:
        return f"<Person {self._id}>"

    @property
    def id(self) -> int:
        """From the same series as the ids of bodies."""
        return self._id

    @property
    def exists(self) -> bool:
        row = self._core.person_row(self._id)
        return row is not None and bool(self._core.store.births.rows["birth"][row] == self._birth)

    @property
    def kind(self) -> str:
        return KINDS[self._state.kind]

    @property
    def group(self) -> int:
        return self._state.group

    @property
    def position(self) -> Floats:
        """The middle of its body, which is half its height over its feet when it stands."""
        return np.array(self._state.position)

    @property
    def orientation(self) -> Floats:
        return np.array(self._state.orientation)

    @property
    def velocity(self) -> Floats:
        return np.array(self._state.velocity)

    @property
    def ground_speed(self) -> float:
        return math.hypot(self._state.velocity[0], self._state.velocity[1])

    @property
    def heading(self) -> float:
        return self._state.heading

    @property
    def render_pose(self) -> Pose:
        state, share = self._state, self._city._blend
        position = vec(state.position) + (vec(state.previous_position) - vec(state.position)) * (1.0 - share)
        turn = blend(quat(state.previous_orientation), quat(state.orientation), share)
        return Pose(np.array(position), np.array(turn))

    @property
    def act(self) -> str:
        """One of "stand", "climb", "down", "sit", "board", "carjack", "enter" and "exit"."""
        return ACTS[self._state.act]

    @property
    def grounded(self) -> bool:
        return self._state.grounded

    @property
    def health(self) -> float:
        return self._state.health

    @property
    def ghost(self) -> bool:
        """Whether it is just back from the dead, and so cannot be hurt."""
        return self._core.tick < self._state.ghost_until

    @property
    def vehicle(self) -> "CityVehicle | None":
        """The one that it sits in."""
        vehicle: CityVehicle | None = self._city.get(self._state.vehicle) if self._state.act == SIT else None
        return vehicle

    @property
    def seat(self) -> int | None:
        """0 is the driver's."""
        return self._state.seat if self._state.act == SIT else None

    @property
    def interaction(self) -> Interaction | None:
        """What `interact` would do now."""
        return interaction_of(self._core, self._state)

    @property
    def weapon(self) -> str:
        return self._core.weapons[self._state.weapon].name

    @property
    def weapons(self) -> dict[str, int]:
        """What it carries, in the order of their slots, with the ammunition for each."""
        held = zip(self._core.weapons, self._state.stock, strict=False)
        return {weapon.name: int(stock) - 1 for weapon, stock in held if stock}

    @property
    def ammo(self) -> int:
        return int(self._state.stock[self._state.weapon]) - 1

    @property
    def fuse(self) -> float | None:
        """The seconds left to a grenade in its hand, once the pin is out."""
        return (self._state.fuse_tick - self._core.tick) * self._core.dt if self._state.fuse_tick else None

    @property
    def targets(self) -> list[Any]:
        """The people and vehicles along its aim, nearest first, of which `target` picks one."""
        return [self._city.get(target.id) for target in targets_of(self._core, self._state)]

    @property
    def cover(self) -> str | None:
        """Either "low" or "tall" while it is pinned to some."""
        return ("low" if self._state.cover_low else "tall") if self._state.covered else None

    @property
    def peeking(self) -> bool:
        """Whether it has stepped out past the end of tall cover."""
        return self._state.peeking

    def control(
        self,
        move: Coordinates = (0.0, 0.0),
        aim: float | None = None,
        fire: bool = False,
        interact: bool = False,
        *,
        jump: bool = False,
        sprint: bool = False,
        cover: bool = False,
        pop_up: bool = False,
        target: int = 0,
        throw_distance: float | None = None,
    ) -> None:
        """Set every control. They hold until the next call. One of the city's own people stops thinking.

        `move` is along the world's x and y, up to a length of 1, and at a wheel is throttle and steer. `aim`
        is a heading; without one it faces where it walks. `interact`, `jump` and `cover` act when they go
        down. `target` picks among `targets`, and wraps.
        """
        state = self._state
        x, y = checks.numbers("move", move, (2,))
        heading = state.aim if aim is None else checks.number("aim", aim, -1e6, 1e6)
        pick = checks.whole_number("target", target, -(2**31), 2**31) % _WHOLE_TURNS
        reach = (
            0.0
            if throw_distance is None
            else max(checks.number("throw_distance", throw_distance, 0, 1e6), 1e-3)
        )
        buttons = {
            "fire": fire,
            "interact": interact,
            "jump": jump,
            "cover": cover,
            "sprint": sprint,
            "pop_up": pop_up,
        }
        down = {name: checks.number(name, value) >= 0.5 for name, value in buttons.items()}
        longest = max(abs(x), abs(y), 1.0) if state.act != SIT else 1.0
        state.move_x, state.move_y = clamp(x / longest, -1.0, 1.0), clamp(y / longest, -1.0, 1.0)
        state.aim, state.aiming, state.target, state.throw_distance = heading, aim is not None, pick, reach
        state.fire_pressed |= down["fire"] and not state.fire
        state.interact_pressed |= down["interact"] and not state.interact
        state.jump_pressed |= down["jump"] and not state.jump
        state.cover_pressed |= down["cover"] and not state.cover
        state.fire, state.interact, state.jump, state.cover, state.sprint, state.pop_up = down.values()
        state.manual = True

    def release(self) -> None:
        """Let go of the controls, and have one of the city's own people think for itself again."""
        self.control()
        self._state.manual = False

    def pursue(self, quarry: "Person | None" = None) -> None:
        """Set a chaser or an officer on somebody, or with None on the nearest player."""
        if self._state.kind < CHASER:
            raise InputError(f"only a chaser or police can pursue, and person {self._id} is a {self.kind}")
        if quarry is self:
            raise InputError("a person cannot pursue itself")
        self._state.quarry = NEAREST_PLAYER if quarry is None else self._city._own(quarry, Person).id

    def give(self, weapon: str, ammo: int | None = None) -> None:
        """Add a weapon, or more rounds for it, and select it. Without `ammo` it gets its `rounds`."""
        state, weapons = self._state, self._core.weapons
        slot = place_in(weapons, weapon)
        rounds = weapons[slot].rounds if ammo is None else checks.whole_number("ammo", ammo, 0, _MOST_ROUNDS)
        rounds *= weapons[slot].kind != "melee"
        state.stock[slot] = min(max(state.stock[slot], 1.0) + rounds, 1.0 + _MOST_ROUNDS)
        select(state, slot)

    def select(self, weapon: str | int) -> None:
        """Hold one that it carries: by its name, or by its place in `weapons`."""
        carried = list(self.weapons)
        name = (
            weapon
            if isinstance(weapon, str)
            else carried[checks.whole_number("slot", weapon, 0, len(carried) - 1)]
        )
        slot = place_in(self._core.weapons, name)
        if not self._state.stock[slot]:
            raise InputError(f"person {self._id} has no {self._core.weapons[slot].name}; give it one first")
        select(self._state, slot)

    def damage(self, hit_points: float, by: "Person | None" = None) -> None:
        """Hurt it, as far as the rules allow."""
        amount, culprit = checks.number("hit_points", hit_points, 0, 1e9), self._city._culprit(by)
        hurt_person(self._core, self._state, amount, "other", culprit)

    def heal(self, hit_points: float = math.inf) -> None:
        """Give back health, up to the full. The dead wait for their respawn."""
        amount = math.inf if hit_points == math.inf else checks.number("hit_points", hit_points, 0)
        state = self._state
        state.health = min(state.health + amount, full_health(self._core, state)) if state.health else 0.0

    def place(self, at: Coordinates, heading: float = 0.0) -> None:
        """Stand it at once where `spawn_person` would, out of any seat. That becomes its post."""
        core, state, turn = self._core, self._state, checks.number("heading", heading, -1e6, 1e6)
        if state.health <= 0.0:
            raise InputError(f"person {self._id} is dead, and stays where it is until it respawns")
        feet, car = ground_for_person(core, at, state.group), core.car(state.vehicle)
        if car and state.act == SIT and state.seat == 0:
            park(core, car)
        stand_at(core, state, feet, turn)
        set_post(core, state)

    def get_in(self, vehicle: Vehicle, seat: int = 0) -> None:
        """Take a free seat at once, from wherever it is."""
        core, state = self._core, self._state
        car = core.car(self._city._own(vehicle, Vehicle).id)
        assert car
        number = checks.whole_number("seat", seat, 0, len(car.spec.seats) - 1)
        holder = seat_holders(core, car).get(number)
        why = "it is a wreck" if car.state.health <= 0.0 else None
        why = why or ("it is in another group" if car.entry.group != state.group else None)
        why = why or (f"seat {number} is taken" if holder and holder.id != self._id else None)
        why = why or ("the person is down" if state.act == DOWN or state.health <= 0.0 else None)
        why = why or ("the person must get out of its own first" if state.act == SIT else None)
        if why:
            raise InputError(f"person {self._id} cannot get into vehicle {car.id}: {why}")
        boarding.get_in(core, state, car, number)

    def get_out(self) -> None:
        """Leave its seat at once, at any speed. From a moving vehicle that hurts."""
        car = self._core.car(self._state.vehicle) if self._state.act == SIT else None
        if car is None:
            raise InputError(f"person {self._id} is in no vehicle")
        boarding.get_out(self._core, self._state, car)

    @property
    def _state(self) -> PersonState:
        if self._revision != self._core.store.revision:
            if not self.exists:
                raise HandleError(
                    f"person {self._id} is no longer in its city: "
                    "it was removed, or the city was restored to before it"
                )
            self._view, self._revision = self._core.person(self._id), self._core.store.revision
        view: PersonState = self._view
        return view
