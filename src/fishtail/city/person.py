"""The handle on a person."""

import math
from typing import Any

import numpy as np

from fishtail.city.economy.trunks import use_trunk
from fishtail.city.handle_owner import CityHandleOwner
from fishtail.city.hit_points import hurt_person
from fishtail.city.law.heat import set_heat, tip_off_police
from fishtail.city.missions.goal import Goal, goal_of
from fishtail.city.missions.progress import check_missions, start_mission
from fishtail.city.missions.runs import fail_mission, is_running, passed_missions
from fishtail.city.people.lifecycle import set_home
from fishtail.city.people.posture import full_health, stand_at
from fishtail.city.people.ragdolls import capsules_of
from fishtail.city.placement import ground_for_person
from fishtail.city.seats import boarding
from fishtail.city.seats.interaction import Interaction, interaction_of
from fishtail.city.seats.seating import park, seat_reservations
from fishtail.city.state.tables import (
    ACTS,
    CHASER,
    DOWN,
    KINDS,
    MAX_MONEY,
    NEAREST_PLAYER,
    PLAYER,
    SIT,
    PersonState,
)
from fishtail.city.vehicle import CityVehicle
from fishtail.city.weapon_definitions import MAX_AMMO, weapon_index
from fishtail.city.weapons.aiming import targets_of
from fishtail.city.weapons.shooting import select
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError, unknown_name
from fishtail.compute.records import Floats
from fishtail.compute.vectors import blend, clamp, quat, vec
from fishtail.world.handles import Coordinates, Pose
from fishtail.world.vehicle import Vehicle

_TARGET_MODULUS = math.lcm(
    *range(1, 31)
)  # of the wheel, so that a negative pick wraps among up to 30 targets


class Person:
    """A handle on a person in a `City`, from `spawn_person`, `people` or `get`.

    It holds no state. Once the person is removed, or the city is restored to before it, everything but `id`
    and `exists` raises `HandleError`.
    """

    __slots__ = ("__weakref__", "_birth", "_city", "_context", "_id", "_revision", "_view")

    def __init__(self, city: CityHandleOwner, person_id: int, birth: int) -> None:
        self._city, self._context, self._id, self._birth = city, city._context, person_id, birth
        self._revision = -1
        self._view: Any = None

    def __repr__(self) -> str:
        return f"<Person {self._id}>"

    @property
    def id(self) -> int:
        """The person's id, from the same sequence as the ids of bodies."""
        return self._id

    @property
    def exists(self) -> bool:
        """False once the person is removed, or the city is restored to before it. The dead still exist."""
        row = self._context.person_row(self._id)
        return row is not None and bool(self._context.store.births.rows["birth"][row] == self._birth)

    @property
    def kind(self) -> str:
        """One of "player", "pedestrian", "dummy", "driver", "chaser" and "police"."""
        return KINDS[self._state.kind]

    @property
    def group(self) -> int:
        """The collision group. A person meets only bodies and people of the same group."""
        return self._state.group

    @property
    def position(self) -> Floats:
        """The centre of the body in metres. When standing, that is half its height above the feet."""
        return np.array(self._state.position)

    @property
    def orientation(self) -> Floats:
        """The body's rotation as a quaternion (x, y, z, w), or its torso's while it is down."""
        return np.array(self._state.orientation)

    @property
    def limbs(self) -> Floats | None:
        """While it is down, its ragdoll's ten capsules, each as x, y and z of both ends, and a radius.

        They are the torso, the head, and then the left and the right upper arm, forearm, thigh and shin.
        """
        return capsules_of(self._context, self._id) if self._state.act == DOWN else None

    @property
    def velocity(self) -> Floats:
        """The velocity in m/s along the world's axes."""
        return np.array(self._state.velocity)

    @property
    def ground_speed(self) -> float:
        """The horizontal speed in m/s."""
        return math.hypot(self._state.velocity[0], self._state.velocity[1])

    @property
    def heading(self) -> float:
        """The direction that the person faces, in radians anticlockwise from the x axis."""
        return self._state.heading

    @property
    def render_pose(self) -> Pose:
        """The pose to draw, interpolated between the last two ticks after `City.advance`."""
        state, fraction = self._state, self._city._blend
        position = vec(state.position) + (vec(state.previous_position) - vec(state.position)) * (
            1.0 - fraction
        )
        turn = blend(quat(state.previous_orientation), quat(state.orientation), fraction)
        return Pose(np.array(position), np.array(turn))

    @property
    def act(self) -> str:
        """What it is doing: "stand", "climb", "down", "sit", "board", "carjack", "enter" or "exit".

        "stand" includes walking and jumping. "board" is the run to a vehicle's door.
        """
        return ACTS[self._state.act]

    @property
    def grounded(self) -> bool:
        """Whether the ground or a body supports the person. False in the air, on a ladder or in a seat."""
        return self._state.grounded

    @property
    def health(self) -> float:
        """The hit points left. At 0 the person is dead."""
        return self._state.health

    @property
    def ghost(self) -> bool:
        """Whether this player has just respawned, and cannot yet be hurt."""
        return self._context.tick < self._state.ghost_until

    @property
    def vehicle(self) -> CityVehicle | None:
        """The vehicle that the person sits in, or None. It is None while boarding."""
        vehicle: CityVehicle | None = self._city.get(self._state.vehicle) if self._state.act == SIT else None
        return vehicle

    @property
    def seat(self) -> int | None:
        """The index of the person's seat, or None if it is not seated. The driver's is 0."""
        return self._state.seat if self._state.act == SIT else None

    @property
    def interaction(self) -> Interaction | None:
        """What pressing `interact` would do now, or None if it would do nothing."""
        return interaction_of(self._context, self._state)

    @property
    def weapon(self) -> str:
        """The name of the selected weapon."""
        return self._context.weapons[self._state.weapon].name

    @property
    def weapons(self) -> dict[str, int]:
        """The rounds for each weapon that the person carries, by name and in slot order."""
        held = zip(self._context.weapons, self._state.stock, strict=False)
        return {weapon.name: int(stock) - 1 for weapon, stock in held if stock}

    @property
    def ammo(self) -> int:
        """The rounds left for the selected weapon. It is 0 for a melee weapon."""
        return int(self._state.stock[self._state.weapon]) - 1

    @property
    def fuse(self) -> float | None:
        """The seconds until the grenade in the person's hand explodes, or None if none is primed."""
        return (
            (self._state.fuse_tick - self._context.tick) * self._context.dt if self._state.fuse_tick else None
        )

    @property
    def targets(self) -> list[Any]:
        """The visible people and vehicles along the aim, nearest first. The `target` control picks one."""
        return [self._city.get(target.id) for target in targets_of(self._context, self._state)]

    @property
    def cover(self) -> str | None:
        """The kind of cover that the person is in: "low", "tall" or None."""
        return ("low" if self._state.cover_low else "tall") if self._state.covered else None

    @property
    def peeking(self) -> bool:
        """Whether the person has stepped out past the end of tall cover."""
        return self._state.peeking

    @property
    def heat(self) -> float:
        """How much the police want this player. Assigning it also tells them where the player is.

        Raises `InputError` on assigning heat to an NPC, or without the rule `wanted`.
        """
        return self._state.heat

    @heat.setter
    def heat(self, heat: float) -> None:
        amount = checks.number("heat", heat, 0)
        if amount and not (self._context.rules.wanted and self._state.kind == PLAYER):
            raise InputError("only a player can have heat, and only with the rule wanted")
        set_heat(self._context, self._state, amount)
        tip_off_police(self._context, self._state)

    @property
    def stars(self) -> int:
        """From 0 to 5, as its heat reaches 10, 30, 60, 100 and 150."""
        return self._state.stars

    @property
    def money(self) -> int:
        """What it has from missions and pickups, less fines and resprays. It can be assigned."""
        return self._state.money

    @money.setter
    def money(self, money: int) -> None:
        self._state.money = checks.whole_number("money", money, 0, MAX_MONEY)

    @property
    def party(self) -> int:
        """People with the same number, other than 0, are in a party. It can be assigned."""
        return self._state.party

    @party.setter
    def party(self, party: int) -> None:
        self._state.party = checks.whole_number("party", party, 0, 2**31 - 1)

    @property
    def goal(self) -> Goal | None:
        """What its mission asks for now, or None."""
        return goal_of(self._context, self._state.id)

    @property
    def missions_passed(self) -> list[str]:
        """The names of the missions that it has passed, in the level's order."""
        missions = self._context.fixtures.missions
        return [missions[each].name for each in passed_missions(self._context, self._state.id)]

    def start_mission(self, name: str) -> None:
        """Start one of the level's missions from wherever this player is. One in progress fails.

        Raises `InputError` for an unknown name, an NPC or a dead player, or if anyone is on that mission.
        """
        context, names = self._context, [mission.name for mission in self._context.fixtures.missions]
        if name not in names:
            raise InputError(unknown_name("mission", name, names))
        if self._state.kind != PLAYER or self._state.health <= 0.0:
            raise InputError(f"only a living player can start a mission, and person {self._id} is not one")
        if is_running(context, names.index(name)):
            raise InputError(f"a player is already on the mission {name!r}")
        check_missions(context)
        self.abandon_mission()
        start_mission(context, self._id, names.index(name))

    def abandon_mission(self) -> None:
        """Fail the mission in progress, if there is one."""
        fail_mission(self._context, self._state.id, "you gave up")

    def use_trunk(self) -> bool:
        """At a vehicle's tail, stow the weapon in hand, or with fists take out all that is of use.

        Returns whether anything was moved.
        """
        return use_trunk(self._context, self._state)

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
        """Set every control. They hold until the next call, and take over an NPC until `release`.

        `move` is along the world's x and y, up to a length of 1; in a driver's seat it is (throttle, steer).
        `aim` is a heading in radians; without one the person faces where it walks.

        `interact`, `jump` and `cover` act once for each press. `fire`, `sprint` and `pop_up` (out of cover)
        act while held. `target` is an index into `targets`, and wraps. `throw_distance` is in metres for a
        grenade, and defaults to the weapon's range.
        """
        state = self._state
        x, y = checks.numbers("move", move, (2,))
        heading = state.aim if aim is None else checks.number("aim", aim, -1e6, 1e6)
        pick = checks.whole_number("target", target, -(2**31), 2**31) % _TARGET_MODULUS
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
        """Clear the controls. An NPC then controls itself again."""
        self.control()
        self._state.manual = False

    def pursue(self, quarry: "Person | None" = None) -> None:
        """Make a chaser or a police officer pursue `quarry`, or with None the nearest player.

        Raises `InputError` for any other kind of person, or if `quarry` is the pursuer itself.
        """
        if self._state.kind < CHASER:
            raise InputError(f"only a chaser or police can pursue, and person {self._id} is a {self.kind}")
        if quarry is self:
            raise InputError("a person cannot pursue itself")
        self._state.quarry = (
            NEAREST_PLAYER if quarry is None else self._city._checked_handle(quarry, Person).id
        )

    def give(self, weapon: str, ammo: int | None = None) -> None:
        """Add a weapon, or more rounds for it, and select it.

        `ammo` defaults to the weapon's `rounds`. Raises `InputError` for an unknown weapon.
        """
        state, weapons = self._state, self._context.weapons
        slot = weapon_index(weapons, weapon)
        rounds = weapons[slot].rounds if ammo is None else checks.whole_number("ammo", ammo, 0, MAX_AMMO)
        rounds *= weapons[slot].kind != "melee"
        state.stock[slot] = min(max(state.stock[slot], 1.0) + rounds, 1.0 + MAX_AMMO)
        select(state, slot)

    def select(self, weapon: str | int) -> None:
        """Select a weapon by name, or by its index in `weapons`. This disarms a primed grenade.

        Raises `InputError` if the person does not carry it.
        """
        carried = list(self.weapons)
        name = (
            weapon
            if isinstance(weapon, str)
            else carried[checks.whole_number("slot", weapon, 0, len(carried) - 1)]
        )
        slot = weapon_index(self._context.weapons, name)
        if not self._state.stock[slot]:
            raise InputError(
                f"person {self._id} has no {self._context.weapons[slot].name}; give it one first"
            )
        select(self._state, slot)

    def damage(self, hit_points: float, by: "Person | None" = None) -> None:
        """Take away hit points now, unless the rules protect the person. Events name `by` as the cause."""
        amount, attacker = checks.number("hit_points", hit_points, 0, 1e9), self._city._attacker_id(by)
        hurt_person(self._context, self._state, amount, "other", attacker)

    def heal(self, hit_points: float = math.inf) -> None:
        """Restore hit points, up to full health. This has no effect on the dead."""
        amount = math.inf if hit_points == math.inf else checks.number("hit_points", hit_points, 0)
        state = self._state
        state.health = min(state.health + amount, full_health(self._context, state)) if state.health else 0.0

    def place(self, at: Coordinates, heading: float = 0.0) -> None:
        """Teleport the person out of any seat to stand at `at`, which is as for `City.spawn_person`.

        An NPC makes that its home. Raises `InputError` if the person is dead, or `at` is inside a wall.
        """
        context, state, turn = self._context, self._state, checks.number("heading", heading, -1e6, 1e6)
        if state.health <= 0.0:
            raise InputError(f"person {self._id} is dead, and stays where it is until it respawns")
        feet, car = ground_for_person(context, at, state.group), context.car(state.vehicle)
        if car and state.act == SIT and state.seat == 0:
            park(context, car)
        stand_at(context, state, feet, turn)
        set_home(context, state)

    def get_in(self, vehicle: Vehicle, seat: int = 0) -> None:
        """Put the person in a seat at once, from any distance. Seat 0 is the driver's.

        Raises `InputError` if the seat is taken, the vehicle is a wreck or in another group, or the person is
        down, dead or already seated.
        """
        context, state = self._context, self._state
        car = context.car(self._city._checked_handle(vehicle, Vehicle).id)
        assert car
        number = checks.whole_number("seat", seat, 0, len(car.spec.seats) - 1)
        holder = seat_reservations(context, car).get(number)
        refusal = "it is a wreck" if car.state.health <= 0.0 else None
        refusal = refusal or ("it is in another group" if car.entry.group != state.group else None)
        refusal = refusal or (f"seat {number} is taken" if holder and holder.id != self._id else None)
        refusal = refusal or ("the person is down" if state.act == DOWN or state.health <= 0.0 else None)
        refusal = refusal or ("the person must get out of its own first" if state.act == SIT else None)
        if refusal:
            raise InputError(f"person {self._id} cannot get into vehicle {car.id}: {refusal}")
        boarding.get_in(context, state, car, number)

    def get_out(self) -> None:
        """Leave the seat at once, at any speed. Leaving a fast vehicle knocks the person down and hurts.

        Raises `InputError` if the person is not seated.
        """
        car = self._context.car(self._state.vehicle) if self._state.act == SIT else None
        if car is None:
            raise InputError(f"person {self._id} is in no vehicle")
        boarding.get_out(self._context, self._state, car)

    @property
    def _state(self) -> PersonState:
        if self._revision != self._context.store.revision:
            if not self.exists:
                raise HandleError(
                    f"person {self._id} is no longer in its city: "
                    "it was removed, or the city was restored to before it"
                )
            self._view, self._revision = self._context.person(self._id), self._context.store.revision
        view: PersonState = self._view
        return view
