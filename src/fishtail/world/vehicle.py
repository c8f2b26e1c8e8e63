"""The handle on a vehicle."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute.native_methods import Port, storing_method
from fishtail.compute.records import Floats
from fishtail.compute.simd import LANES
from fishtail.spec.loading import VehicleLike, load_vehicle, next_class
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import AUTOMATIC_GEAR, Controls
from fishtail.world import commands
from fishtail.world.handles import HandleOwner, Placeable, Wheeled
from fishtail.world.readings import VehicleReadings
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.simulation_state import PendingChange
from fishtail.world.storage.state_vector import Rig, read_vectors, state_names

_GEARS = range(-1, 33)
_ROW_WIDTH = Controls.dtype.itemsize // 8


class HeldControls(NamedTuple):
    """The arguments of the `drive` call that would set a vehicle's controls as they are."""

    throttle: float
    steer: float
    brake: float
    handbrake: bool
    boost: bool
    drift: bool
    siren: bool
    gear: int | None


class Vehicle(Placeable, Wheeled, VehicleReadings[float, bool, int]):
    """A vehicle in a world, from `World.spawn`. Set its controls with `drive`, and read its state.

    It holds no state itself, so it follows a rewind, and raises `HandleError` once its vehicle is gone.
    """

    __slots__ = ("_port", "_port_address")

    def __init__(self, world: HandleOwner, body_id: int, entry: Entry) -> None:
        super().__init__(world, body_id, entry)
        self._port = Port(self._body_store.controls_revision)
        self._port_address = self._port.address

    def __repr__(self) -> str:
        return f"<Vehicle {self._id}: {getattr(self._entry.spec, 'name', '')}>"

    @storing_method("_port_address", AUTOMATIC_GEAR, _GEARS, _ROW_WIDTH)
    def drive(
        self,
        throttle: float = 0.0,
        steer: float = 0.0,
        brake: float = 0.0,
        handbrake: bool = False,
        boost: bool = False,
        drift: bool = False,
        siren: bool = False,
        gear: int | None = None,
        *,
        wheel_torque: ArrayLike | None = None,
        wheel_brake: ArrayLike | None = None,
        full_lock: bool = False,
    ) -> None:
        """Set every control. They hold until the next call, and an axis stops at the end of its range.

        `throttle`, from -1 to 1, drives, or brakes against the travel and then reverses. `steer` is from -1
        to 1, and positive to the left. `brake`, from 0 to 1, only ever brakes. `drift` loosens the rear
        without braking it, or on a `sim` car asks for the arcade layer's drift.

        `gear` is None for automatic, -1 for reverse, 0 for neutral or a forward gear, in which a negative
        throttle only brakes. A `street` vehicle has no gears, and takes no notice.

        On a `sim` car, `wheel_torque` and `wheel_brake` ask for N m at each of `wheels`, on top of the pedals
        and within the limits of its drive and brakes. Wheels that share a motor or an engine share their sum.
        `full_lock` switches its steering limit off, for a wheel or a program that needs all the tyres have.
        """
        # A plain call gets here only if the rows of the controls have moved, or one has changed hands.
        store, start = self._body_store, self._current().index * _ROW_WIDTH
        chosen = AUTOMATIC_GEAR if gear is None else checks.whole_number("gear", gear, _GEARS[0], _GEARS[-1])
        values = (throttle, steer, brake, handbrake, boost, drift, siren, chosen)
        row = [checks.number(name, value) for name, value in zip(HeldControls._fields, values, strict=True)]
        row += self._for_each_wheel("wheel_torque", wheel_torque) + self._for_each_wheel(
            "wheel_brake", wheel_brake
        )
        row.append(checks.number("full_lock", full_lock))
        held, accepted = (
            table.as_floats()[start : start + len(row)] for table in (store.controls, store.accepted_controls)
        )
        held[:] = accepted[:] = row
        self._port.open(held, accepted)

    def _for_each_wheel(self, name: str, value: ArrayLike | None) -> list[float]:
        if value is None:
            return [0.0] * LANES
        spec, torques = self.spec, checks.finite_array(name, value, checks.LARGEST)
        if spec.model != "sim" or spec.wheel_count > LANES:
            raise InputError(
                f"{name} is for a sim vehicle of up to {LANES} wheels, and {spec.name} is not one"
            )
        if torques.shape not in ((), (spec.wheel_count,)):
            raise InputError(f"{name} takes one number or {spec.wheel_count}, got the shape {torques.shape}")
        return [*np.broadcast_to(torques, spec.wheel_count).tolist(), *[0.0] * (LANES - spec.wheel_count)]

    @property
    def controls(self) -> HeldControls:
        """The controls that it is holding, as `drive` takes them. `world.controls` has the rest."""
        index = self._current().index
        self._world._simulation.check_controls()
        throttle, steer, brake, *buttons, gear, _, _, _ = self._body_store.controls.rows[index].tolist()
        handbrake, boost, drift, siren = (button >= 0.5 for button in buttons)
        chosen = None if gear == AUTOMATIC_GEAR else int(gear)
        return HeldControls(throttle, steer, brake, handbrake, boost, drift, siren, chosen)

    @property
    def index(self) -> int:
        """Its row in `world.controls` and `world.state`, until it is removed."""
        return self._current().index

    @property
    def spec(self) -> VehicleSpec:
        """Its mass, size, engine and all else that makes its class. `set_spec` changes it."""
        spec = self._current().spec
        assert isinstance(spec, VehicleSpec)
        return spec

    @property
    def state_names(self) -> tuple[str, ...]:
        """What each entry of `state_vector` is. The first twelve are the same for every vehicle."""
        return state_names(self.spec)

    @property
    def state_vector(self) -> Floats:
        """Its continuous state as one array: pose, motion in its own frame, steering and tyres."""
        store, index = self._body_store, self.index
        wheel = store.body_params.rows["first_wheel"][self._row]
        rows = {"bodies": self._row, "body_params": self._row, "vehicles": index, "wheels": wheel}
        tables = {name: getattr(store, name).rows for name in rows}
        vector: Floats = read_vectors(
            Rig(self.spec, tables, {name: np.array([row]) for name, row in rows.items()})
        )[0]
        return vector

    def set_spec(self, spec: VehicleLike) -> None:
        """Become another spec at once, keeping pose, velocity and everything else that can be kept."""
        self._submit(commands.SetSpec(self._id, load_vehicle(spec)))

    def reset(self) -> None:
        """Stand upright at the nearest free spawn point, on new tyres.

        This and `change_class` share half a second of cooldown. A call during it acts when it ends.
        """
        self._submit(commands.AskFor(self._id, PendingChange(reset=True)))

    def change_class(self, name: VehicleLike | None = None) -> None:
        """Become another class, or the catalogue's next, on new tyres and with the same pose and velocity."""
        spec = load_vehicle(next_class(self.spec.name) if name is None else name)
        self._submit(commands.AskFor(self._id, PendingChange(spec=spec)))

    def park(self) -> None:
        """Let go of the controls and set the parking brake, which bites below 2 m/s."""
        self.drive()
        self._submit(commands.SetFlag(self.index, "parked", True))

    def set_pursuit(self, pursuit: bool = True) -> None:
        """Fit the pursuit tune: a quarter more engine, a fifth more top speed and a tenth more friction."""
        self._submit(commands.SetFlag(self.index, "pursuit", bool(pursuit)))

    def set_assist(self, assist: float) -> None:
        """Turn the dial, from 0, the bare simulation, to 1. A `street` vehicle takes no notice."""
        self._submit(commands.SetAssist(self.index, checks.number("assist", assist, 0, 1)))

    def _gravity(self) -> float:
        return self._world._simulation.gravity

    def _hz(self) -> float:
        return self._world._simulation.hz
