"""Everything that turns: the engine, the clutch, the differentials, the brakes and the wheels.

Each substep lets the road turn every wheel, and then joins them by impulses that friction limits.
"""

import math

from fishtail.common.kernels import kernel
from fishtail.common.records import Table
from fishtail.dynamics.chassis import Chassis
from fishtail.dynamics.pedals import PURSUIT_ENGINE
from fishtail.dynamics.sim.aids import abs_floor, throttle_left, traction_sliding
from fishtail.dynamics.sim.brakes import brake_wheel
from fishtail.dynamics.sim.clutch import Drive, clutch_capacity, turn_engine
from fishtail.dynamics.sim.differentials import hold_axles, hold_centre
from fishtail.dynamics.sim.driver import Wishes
from fishtail.dynamics.sim.engine import engine_drag, full_torque
from fishtail.dynamics.sim.gearbox import ratio_of
from fishtail.dynamics.sim.tables import Corner, Setup
from fishtail.dynamics.sim.tyres import begin_substep, end_substep
from fishtail.dynamics.tables import Tune, Vehicle

SUBSTEPS = 4

_FLAT_TYRE_DRAG = 0.1  # of its load
_BEARING_DRAG = 2.0  # rad/s^2


@kernel
def set_brakes(
    chassis: Chassis, corners: Table[Corner], tune: Tune, setup: Setup, wishes: Wishes, correction: float
) -> None:
    """`correction` is the yaw acceleration that stability control wants."""
    for i in range(len(corners)):
        wheel, mount, corner = chassis.wheels[i], chassis.mounts[i], corners[i]
        share = setup.front.wheel_share if mount.front else setup.rear.wheel_share
        force = (
            wishes.brake
            * tune.brake_force
            * (setup.brake_balance if mount.front else 1.0 - setup.brake_balance)
        )
        force *= share
        stabilises = mount.front and correction * mount.position[1] > 0.0
        if stabilises:
            force += correction * chassis.build.inertia[2] / mount.position[1]
            force = min(force, tune.brake_force * setup.brake_balance * share)
        drag = tune.handbrake_force * share if wishes.handbrake and not mount.front else 0.0
        corner.brake_floor = 0.0
        if wheel.load > 0.0:
            drag += wheel.load * (
                setup.rolling_resistance + chassis.patches[i].drag + _FLAT_TYRE_DRAG * wheel.flat
            )
            if force > 0.0 and (setup.abs or (stabilises and wishes.brake == 0.0)):
                corner.brake_floor = abs_floor(corner, mount.front)
        corner.brake_torque, corner.drag_torque = force * corner.radius, drag * corner.radius
        if wheel.load <= 0.0:
            corner.drag_torque += _BEARING_DRAG * setup.wheel_inertia


@kernel
def offer_drive(
    chassis: Chassis,
    corners: Table[Corner],
    vehicle: Vehicle,
    tune: Tune,
    setup: Setup,
    wishes: Wishes,
    correction: float,
) -> Drive:
    """The handbrake takes the drive off the rear wheels."""
    ratio, front = ratio_of(setup, vehicle.gear), tune.front_drive_share
    if wishes.handbrake:
        ratio, front = (ratio, 1.0) if front > 0.0 else (0.0, 0.0)
    input_speed = most_input = leverage = 0.0
    for i in range(len(corners)):
        wheel, corner = chassis.wheels[i], corners[i]
        share = (
            front * setup.front.wheel_share
            if chassis.mounts[i].front
            else (1.0 - front) * setup.rear.wheel_share
        )
        corner.drive_share = share
        input_speed += share * ratio * wheel.spin_rate
        leverage += share / corner.radius
        if share > 0.0:
            sliding = traction_sliding(corner) if wheel.load > 0.0 else 0.1 * abs(corner.roll_speed) + 2.0
            most_input += share * (ratio * corner.roll_speed + abs(ratio) * sliding) / corner.radius

    gain = setup.efficiency * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    full, drag = full_torque(setup, vehicle.engine_speed) * gain, engine_drag(setup, vehicle.engine_speed)
    throttle = wishes.throttle * throttle_left(correction)
    vehicle.pull = full * abs(ratio) * leverage
    if not setup.traction_control or ratio == 0.0:
        most_input = math.inf
    capacity = clutch_capacity(setup, vehicle, input_speed) if ratio else 0.0
    return Drive(throttle * (full + drag) - drag, drag, ratio, capacity, max(most_input, abs(ratio)))


@kernel
def spin_wheels(
    chassis: Chassis,
    corners: Table[Corner],
    vehicle: Vehicle,
    setup: Setup,
    drive: Drive,
    centre: bool,
    dt: float,
) -> None:
    """One substep. `centre` is whether the centre differential holds the front and the rear together."""
    wheels, inertia = chassis.wheels, setup.wheel_inertia
    for i in range(len(corners)):
        if wheels[i].load > 0.0:
            begin_substep(wheels[i], corners[i], inertia, dt)
        else:
            corners[i].spin, corners[i].mobility = wheels[i].spin_rate, 1.0 / inertia

    # The clutch must feel the brakes, and then the brakes must have the last word.
    speed = mobility = 0.0
    for i in range(len(corners)):
        corner = corners[i]
        corner.brake_impulse = 0.0
        if corner.drive_share:
            brake_wheel(corner, dt)
            speed += corner.drive_share * corner.spin
            mobility += corner.drive_share**2 * corner.mobility
    impulse = drive.ratio * turn_engine(
        setup, vehicle, drive, speed * drive.ratio, mobility * drive.ratio**2, dt
    )
    for i in range(len(corners)):
        corners[i].spin += impulse * corners[i].drive_share * corners[i].mobility
    if centre:
        hold_centre(setup, chassis.mounts, corners, impulse, dt)
    hold_axles(setup, chassis.mounts, corners, impulse, dt)

    for i in range(len(corners)):
        wheel, corner = wheels[i], corners[i]
        vehicle.abs_active |= brake_wheel(corner, dt) and setup.abs
        if wheel.load > 0.0:
            end_substep(wheel, corner)
        wheel.spin_rate = corner.spin
        wheel.spin_angle += corner.spin * dt
