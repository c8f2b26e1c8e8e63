"""Between the body and its tyres: the speeds that they feel, and the forces that they give back."""

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, any_of, greatest, total, where
from fishtail.compute.simd_records import either, packed, packed_row
from fishtail.compute.vectors import ZERO, add_scaled, clamp, dot, put, vec
from fishtail.vehicle.chassis import Chassis, four_at, leverage, push, velocity_over_ground
from fishtail.vehicle.ground import FLAT_TYRE_GRIP, point_patch
from fishtail.vehicle.pedals import PURSUIT_FRICTION
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.sim.tyres import load_built_in, load_measured, prepare_tyre, skid_of, within_ellipse
from fishtail.vehicle.tables import VehicleState

_LEAST_LOAD = 1e-6  # N, which keeps the numbers of a wheel in the air finite


@kernel
def measure_speeds(
    chassis: Chassis, corners: Table[WheelScratch], setup: SimParams, curvature: float, dt: float
) -> None:
    """From the velocity that the body last moved at, so that each carcass is stretched just that far."""
    motion = chassis.motion
    for first in range(0, len(corners), LANES):
        (wheel, mount, patch), corner = four_at(chassis, first), packed(corners, first)
        corner.radius, corner.spin_rate, corner.turned = patch.radius, wheel.spin_rate, 0.0
        corner.along.held, corner.across.held = wheel.held_forward, wheel.held_side
        corner.axle_share = where(
            patch.present, either(patch.front, setup.front, setup.rear).wheel_share, 0.0
        )
        point_patch(mount, patch, curvature)
        velocity = velocity_over_ground(motion, patch)
        corner.roll_speed = where(patch.contact, dot(velocity, patch.along), motion.velocity[0])
        # The body travelled a chord, half a step's turn behind its heading. That is not slip.
        corner.side_speed = dot(velocity, patch.across) + corner.roll_speed * motion.spin[2] * (dt / 2)


@kernel
def load_tyres(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    may_be_measured: bool,
    substep: float,
) -> tuple[float, float]:
    """Return the rear's `side_use`, positive if the tail slides right, and the most force across."""
    felt = 1.0 - (1.0 - setup.drift_slip) * vehicle.drift * vehicle.assist
    rear_use = most_force = 0.0
    for first in range(0, len(corners), LANES):
        (wheel, mount, patch), corner = four_at(chassis, first), packed(corners, first)
        tread, rest_load = either(patch.front, setup.front, setup.rear), mount.rest_load
        corner.loaded = patch.load > 0.0
        load_built_in(tread, max(patch.load, _LEAST_LOAD), rest_load, corner)
        if may_be_measured and (setup.front.nominal_load or setup.rear.nominal_load):
            _load_measured_tyres(chassis, corners, setup, first)
        grip = (
            patch.grip
            * where(patch.flat, FLAT_TYRE_GRIP, 1.0)
            * (PURSUIT_FRICTION if vehicle.pursuit else 1.0)
        )
        prepare_tyre(tread, rest_load, corner, grip, felt, substep)
        wheel.force_limit = limit = where(corner.loaded, corner.across.peak, 0.0)
        most_force += total(limit)
        use = where(corner.side_speed < 0.0, corner.side_use, -corner.side_use)
        rear_use += total(where(patch.front, 0.0, patch.load * use))
    return rear_use / max(chassis.motion.rear_load, 1e-9), most_force


@kernel
def _load_measured_tyres(
    chassis: Chassis, corners: Table[WheelScratch], setup: SimParams, first: int
) -> None:
    for i in range(first, min(first + LANES, len(corners))):
        mount, load = chassis.mounts[i], chassis.wheels[i].load
        tread = setup.front if mount.front else setup.rear
        if tread.nominal_load:
            load_measured(
                tread, max(load, _LEAST_LOAD), mount.position[1] * tread.side, packed_row(corners, i)
            )


@kernel
def push_body(
    chassis: Chassis, corners: Table[WheelScratch], vehicle: VehicleState, substeps: int, dt: float
) -> None:
    """Apply the tyres' mean forces, in place of the guess in `body.tyre_force`."""
    body, motion = chassis.body, chassis.motion
    force, torque = ZERO, ZERO
    vehicle.wheelspin_front = vehicle.wheelspin_rear = 0.0
    for first in range(0, len(corners), LANES):
        (wheel, _, patch), corner = four_at(chassis, first), packed(corners, first)
        along, across, loaded = corner.along, corner.across, corner.loaded
        forward, side = along.total * (1.0 / substeps), across.total * (1.0 / substeps)
        share = within_ellipse(corner, forward, side)
        wheel.forward_force = forward = where(loaded, forward * share + along.force_shift, 0.0)
        wheel.side_force = side = where(loaded, side * share + across.force_shift, 0.0)
        own = add_scaled(patch.along * forward, patch.across, side)
        force += total(own)
        torque += total(leverage(motion, patch.arm, own))

        wheel.held_forward, wheel.held_side = where(loaded, along.held, 0.0), where(loaded, across.held, 0.0)
        wheel.spin_rate, tread = corner.spin_rate, corner.spin_rate * corner.radius
        wheel.roll_speed, wheel.side_speed = corner.roll_speed, corner.side_speed
        wheel.spin_angle += corner.turned
        wheel.slip = slip = where(loaded, skid_of(corner, tread - corner.roll_speed), 0.0)
        if any_of(slip > 0.0):
            wheelspin = clamp((abs(tread) - abs(corner.roll_speed)) / corner.best_sliding - 1.0, 0.0, slip)
            vehicle.wheelspin_front = max(
                vehicle.wheelspin_front, greatest(where(patch.front, wheelspin, 0.0))
            )
            vehicle.wheelspin_rear = max(vehicle.wheelspin_rear, greatest(where(patch.front, 0.0, wheelspin)))
    push(chassis.params, motion, force - vec(body.tyre_force), torque - vec(body.tyre_torque), dt)
    put(body.tyre_force, force)
    put(body.tyre_torque, torque)
