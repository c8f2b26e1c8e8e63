"""Torque vectoring for the four motors of a Formula Student car, and what it gains on the skidpad.

At the limit the front tyres let go first. Driving the outer wheels and braking the inner ones turns the car
without them, so that the rear does its full share.
"""

import math

import numpy as np

import fishtail as ft

RADIUS = 9.125  # m, of the middle of a Formula Student skidpad's lane
YAW_GAIN = 900.0  # N m of yaw moment for each rad/s that the car turns less than it is steered
MOST_MOMENT = 330.0  # N m
SIDES = np.array([-1, 1, -1, 1])  # driving a right wheel turns the car left


def vectoring_torques(car: ft.Vehicle) -> np.ndarray:
    """N m for each wheel. The rear tyres have grip to spare, and a wheel gets less as its load falls."""
    spec = car.spec
    wanted = car.speed * math.tan(car.steer_angle) / spec.wheelbase
    moment = np.clip(YAW_GAIN * (wanted - car.yaw_rate), -MOST_MOMENT, MOST_MOMENT)
    shares = np.array([wheel.load for wheel in car.wheels]) * [0.4, 0.4, 1, 1]
    return SIDES * shares / max(shares.sum(), 1) * moment / (spec.axles[-1].track / 2) * spec.wheel_radius


def skidpad(vectoring: bool, hz: float = 120) -> float:
    """Gain speed until the car leaves its line. Return its best lateral acceleration over 1 s, in g."""
    world = ft.World(hz=hz)
    spec = ft.load_vehicle("formula-student").replace(
        aids={"steering_limit": False, "stability_control": False}
    )
    car = world.spawn(spec, at=(0, -RADIUS), speed=9)
    laterals, trim = [], 0.0
    while abs(wide := math.hypot(*car.position[:2]) - RADIUS) < 0.5 and world.time < 90:
        outward = car.position[:2] @ car.velocity[:2] / RADIUS
        trim += 0.15 * wide / hz
        angle = car.spec.wheelbase / RADIUS + trim + 0.15 * wide + 0.07 * outward
        throttle = min(max(0.5 * (9 + 0.06 * world.time - car.speed), 0), 1)
        car.drive(
            throttle, angle / car.spec.steer_lock, wheel_torque=vectoring_torques(car) if vectoring else None
        )
        world.step()
        laterals.append(car.ground_speed * car.yaw_rate / 9.81)
    return float(np.convolve(laterals, np.ones(round(hz)) / round(hz), "valid").max())


if __name__ == "__main__":
    plain, vectored = skidpad(False), skidpad(True)
    print(f"Skidpad: {plain:.3f} g, and {vectored:.3f} g with torque vectoring: {vectored / plain - 1:+.1%}")
