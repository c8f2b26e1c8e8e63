"""Between the body and its tyres: the speeds that they feel, and the forces that they give back."""

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, any_of, greatest, total, where
from fishtail.compute.simd_records import either, packed
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, clamp, dot, put, vec
from fishtail.vehicle.chassis import Chassis, four_at, leverage, push, velocity_over_ground
from fishtail.vehicle.ground import FLAT_TYRE_GRIP, point_patch
from fishtail.vehicle.pedals import PURSUIT_FRICTION
from fishtail.vehicle.sim.geometry import align_wheel
from fishtail.vehicle.sim.measured import load_measured, measured_torque
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.sim.tyres import (
    CRAWL,
    built_in_torque,
    forward_sliding_of,
    lean_built_in,
    load_built_in,
    prepare_tyre,
    skid_of,
    within_ellipse,
)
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
        tread = either(patch.front, setup.front, setup.rear)
        corner.radius, corner.rest_load, corner.first_spin = patch.radius, mount.rest_load, wheel.spin_rate
        corner.axle_share, corner.wheel_inertia = (
            where(patch.present, tread.wheel_share, 0.0),
            tread.wheel_inertia,
        )
        point_patch(mount, patch, curvature)
        velocity = velocity_over_ground(motion, patch)
        corner.camber = patch.jacking_force = 0.0
        if setup.has_geometry:
            linkage = either(patch.front, setup.front_linkage, setup.rear_linkage)
            scrub = align_wheel(linkage, mount, velocity, wheel, patch, corner)
            velocity = Vec3(velocity.x, velocity.y + scrub, velocity.z)
        corner.roll_speed = where(patch.contact, dot(velocity, patch.along), motion.velocity[0])
        # The body travelled a chord, half a step's turn behind its heading. That is not slip.
        corner.side_speed = dot(velocity, patch.across) + corner.roll_speed * motion.spin[2] * (dt / 2)
        corner.pace = max(abs(corner.roll_speed), CRAWL)


@kernel
def load_tyres(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    may_be_measured: bool,
) -> tuple[float, float]:
    """Return the rear's `side_use`, positive if the tail slides right, and the most force across."""
    felt = 1.0 - (1.0 - setup.drift_slip) * vehicle.drift * vehicle.assist  # the share of its slip angle
    rear_use = most_force = 0.0
    for first in range(0, len(corners), LANES):
        (_, mount, patch), corner = four_at(chassis, first), packed(corners, first)
        tread, load = either(patch.front, setup.front, setup.rear), max(patch.load, _LEAST_LOAD)
        corner.loaded, corner.sliding_across = patch.load > 0.0, -corner.side_speed * felt
        corner.grip = (
            patch.grip
            * where(patch.flat, FLAT_TYRE_GRIP, 1.0)
            * (PURSUIT_FRICTION if vehicle.pursuit else 1.0)
        )
        load_built_in(tread, load, corner)
        if setup.has_geometry:
            lean_built_in(tread, corner)
        if may_be_measured:
            terms = either(patch.front, setup.front_measured, setup.rear_measured)
            load_measured(tread, terms, load, mount.position[1], corner)
        prepare_tyre(tread, corner, corner.grip)
        most_force += total(where(corner.loaded, corner.across.peak, 0.0))
        use = where(corner.side_speed < 0.0, corner.side_use, -corner.side_use)
        rear_use += total(where(patch.front, 0.0, patch.load * use))
    return rear_use / max(chassis.motion.rear_load, 1e-9), most_force


@kernel
def push_body(
    chassis: Chassis,
    corners: Table[WheelScratch],
    setup: SimParams,
    substeps: int,
    may_be_measured: bool,
    dt: float,
) -> None:
    """Apply the tyres' mean forces, in place of the guess in `body.tyre_force`."""
    body, motion = chassis.body, chassis.motion
    force, torque = ZERO, ZERO
    for first in range(0, len(corners), LANES):
        (wheel, _, patch), corner = four_at(chassis, first), packed(corners, first)
        along, across, loaded = corner.along, corner.across, corner.loaded
        forward, side = along.total * (1.0 / substeps), across.total * (1.0 / substeps)
        share = within_ellipse(corner, forward, side)
        wheel.forward_force = forward = where(loaded, forward * share + along.force_shift, 0.0)
        wheel.side_force = patch.side_force = side = where(loaded, side * share + across.force_shift, 0.0)
        own = add_scaled(patch.along * forward, patch.across, side)
        turning = leverage(motion, patch.arm, own)
        if may_be_measured:
            tread, terms = (
                either(patch.front, setup.front, setup.rear),
                either(patch.front, setup.front_measured, setup.rear_measured),
            )
            aligning = measured_torque(tread, terms, corner, forward, side, setup.has_geometry)
            corner.aligning_torque = where(loaded & (terms.aligning.shape != 0.0), aligning, 0.0)
            turning = add_scaled(turning, patch.normal, corner.aligning_torque)
        force += total(own)
        torque += total(turning)

        wheel.held_forward, wheel.held_side = where(loaded, along.held, 0.0), where(loaded, across.held, 0.0)
        wheel.spin_rate, wheel.roll_speed = corner.spin_rate, corner.roll_speed
        wheel.spin_angle += corner.turned
    push(chassis.params, motion, force - vec(body.tyre_force), torque - vec(body.tyre_torque), dt)
    put(body.tyre_force, force)
    put(body.tyre_torque, torque)


@kernel
def write_readings(
    chassis: Chassis,
    corners: Table[WheelScratch],
    vehicle: VehicleState,
    setup: SimParams,
    may_be_measured: bool,
) -> None:
    """What no step reads, and so only the tick's last has to write."""
    vehicle.wheelspin_front = vehicle.wheelspin_rear = vehicle.steering_torque = 0.0
    for first in range(0, len(corners), LANES):
        (wheel, _, patch), corner = four_at(chassis, first), packed(corners, first)
        wheel.force_limit, wheel.side_speed = where(corner.loaded, corner.across.peak, 0.0), corner.side_speed
        wheel.slip = slip = where(corner.loaded, skid_of(corner, forward_sliding_of(corner)), 0.0)
        if any_of(slip > 0.0):
            outrunning = abs(corner.spin_rate * corner.radius) - abs(corner.roll_speed)
            wheelspin = clamp(outrunning / corner.best_sliding - 1.0, 0.0, slip)
            vehicle.wheelspin_front = max(
                vehicle.wheelspin_front, greatest(where(patch.front, wheelspin, 0.0))
            )
            vehicle.wheelspin_rear = max(vehicle.wheelspin_rear, greatest(where(patch.front, 0.0, wheelspin)))

        tread = either(patch.front, setup.front, setup.rear)
        aligning = built_in_torque(tread, corner, patch.load, patch.side_force)
        if may_be_measured:
            terms = either(patch.front, setup.front_measured, setup.rear_measured)
            aligning = where(terms.aligning.shape != 0.0, corner.aligning_torque, aligning)
        wheel.aligning_torque = aligning
        caster_trail = setup.front_linkage.caster * corner.radius
        vehicle.steering_torque += total(where(patch.front, aligning - caster_trail * patch.side_force, 0.0))
