"""Between the body and its tyres: the speeds that they feel, and the forces that they give back."""

from fishtail.common.kernels import kernel
from fishtail.common.records import Table
from fishtail.common.vectors import ZERO, add_scaled, clamp, cross, dot, put, unit, vec
from fishtail.dynamics.chassis import Chassis, leverage, push, velocity_over_ground
from fishtail.dynamics.ground import rolling_radius
from fishtail.dynamics.pedals import PURSUIT_FRICTION
from fishtail.dynamics.sim.tables import Corner, Setup
from fishtail.dynamics.sim.tyres import prepare_tyre, skid_of, within_ellipse
from fishtail.dynamics.steering import pointing_of
from fishtail.dynamics.tables import Vehicle
from fishtail.dynamics.tyres import FLAT_TYRE_GRIP


@kernel
def measure_speeds(chassis: Chassis, corners: Table[Corner], curvature: float, dt: float) -> None:
    """From the velocity that the body last moved at, so that each carcass is stretched just that far."""
    motion = chassis.motion
    for i in range(len(corners)):
        wheel, mount, patch, corner = chassis.wheels[i], chassis.mounts[i], chassis.patches[i], corners[i]
        corner.radius = rolling_radius(wheel, mount)
        corner.roll_speed = motion.velocity[0]
        if not wheel.contact:
            continue
        across = unit(cross(vec(patch.normal), pointing_of(mount, curvature)))
        along = cross(across, vec(patch.normal))
        put(patch.along, along)
        put(patch.across, across)
        velocity = velocity_over_ground(motion, patch)
        corner.roll_speed = dot(velocity, along)
        # The body travelled a chord, half a step's turn behind its heading. That is not slip.
        corner.side_speed = dot(velocity, across) + corner.roll_speed * motion.spin[2] * (dt / 2)


@kernel
def load_tyres(
    chassis: Chassis, corners: Table[Corner], vehicle: Vehicle, setup: Setup, substep: float
) -> tuple[float, float]:
    """Return the rear's `side_use`, positive if the tail slides right, and the most force across."""
    felt = 1.0 - (1.0 - setup.drift_slip) * vehicle.drift * vehicle.assist
    rear_use = most_force = 0.0
    for i in range(len(corners)):
        wheel, mount, corner = chassis.wheels[i], chassis.mounts[i], corners[i]
        if wheel.load <= 0.0:
            continue
        grip = chassis.patches[i].grip * (FLAT_TYRE_GRIP if wheel.flat else 1.0)
        grip *= PURSUIT_FRICTION if vehicle.pursuit else 1.0
        prepare_tyre(setup.front if mount.front else setup.rear, wheel, mount, corner, grip, felt, substep)
        most_force += wheel.force_limit
        if not mount.front:
            rear_use += wheel.load * (corner.side_use if corner.side_speed < 0.0 else -corner.side_use)
    return rear_use / max(chassis.motion.rear_load, 1e-9), most_force


@kernel
def push_body(chassis: Chassis, corners: Table[Corner], vehicle: Vehicle, substeps: int, dt: float) -> None:
    """Apply the tyres' mean forces, in place of the guess in `body.tyre_force`."""
    body, motion = chassis.body, chassis.motion
    force, torque = ZERO, ZERO
    vehicle.wheelspin_front = vehicle.wheelspin_rear = 0.0
    for i in range(len(corners)):
        wheel, mount, patch, corner = chassis.wheels[i], chassis.mounts[i], chassis.patches[i], corners[i]
        wheel.suspension_length = max(wheel.suspension_length, mount.length - mount.travel)
        if wheel.load <= 0.0:
            wheel.forward_force = wheel.side_force = wheel.force_limit = wheel.slip = 0.0
            wheel.held_forward = wheel.held_side = 0.0
            continue
        forward, side = corner.along.total / substeps, corner.across.total / substeps
        share = within_ellipse(corner, forward, side)
        wheel.forward_force = forward * share + corner.along.force_shift
        wheel.side_force = side * share + corner.across.force_shift
        own = add_scaled(vec(patch.along) * wheel.forward_force, vec(patch.across), wheel.side_force)
        force += own
        torque += leverage(motion, vec(patch.arm), own)

        tread = wheel.spin_rate * corner.radius
        wheel.slip = skid_of(corner, tread - corner.roll_speed)
        if wheel.slip > 0.0:
            wheelspin = clamp(
                (abs(tread) - abs(corner.roll_speed)) / corner.best_sliding - 1.0, 0.0, wheel.slip
            )
            if mount.front:
                vehicle.wheelspin_front = max(vehicle.wheelspin_front, wheelspin)
            else:
                vehicle.wheelspin_rear = max(vehicle.wheelspin_rear, wheelspin)
    push(chassis.build, motion, force - vec(body.tyre_force), torque - vec(body.tyre_torque), dt)
    put(body.tyre_force, force)
    put(body.tyre_torque, torque)
