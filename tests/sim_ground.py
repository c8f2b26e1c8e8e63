"""What the tests of the `sim` model share: a plain test car, and a test driver's manoeuvres."""

import math

import numpy as np
from proving_ground import PLAIN_CAR, run, start

import fishtail as ft

GT = ft.load_vehicle("gt")
NO_AIDS = dict.fromkeys(("abs", "traction_control", "stability_control", "steering_limit"), False)

# A curve of shape 1 has no peak, so a locked tyre keeps its whole friction.
PLAIN_SIM = PLAIN_CAR.replace(
    model="sim",
    drivetrain="rear",
    brake_force=30_000,
    drag_area=0,
    rolling_resistance=0,
    aids=NO_AIDS,
    tyre={"grip": 1, "lengthways_grip": 1, "load_sensitivity": 0, "slip_shape": 1, "cornering_shape": 1},
)


def unlimited(spec):
    """Without the steering limit, and with steering as quick as a robot's."""
    return spec.replace(aids={"steering_limit": False}, steer_rate=1000)


def on(surface):
    return ft.Level([ft.Plane(surface=surface)])


def slip_angle(car):
    """From the path to the nose, positive with the nose to the left."""
    return math.remainder(car.heading - math.atan2(car.velocity[1], car.velocity[0]), math.tau)


def tread_speeds(car):
    return np.array([wheel.spin_rate * wheel.radius for wheel in car.wheels])


class Cruise:
    """Holds a speed on the throttle while `angle(time)` sets the wheels."""

    def __init__(self, spec, speed, hz=120, **options):
        self.world, self.car = start(unlimited(spec), speed, hz=hz, **options)
        self.speed, self._trim = speed, 0.15
        self.steer(4, lambda time: 0.0)

    def steer(self, seconds, angle, reading=None):
        """The yaw rate, or `reading()`, after each tick."""
        values, dt, car = [], 1 / self.world.hz, self.car
        for tick in range(round(seconds / dt)):
            error = self.speed - car.ground_speed
            self._trim = min(max(self._trim + 0.5 * error * dt, 0), 1)
            throttle = min(max(self._trim + 0.5 * error, 1e-6), 1)
            car.drive(throttle=throttle, steer=angle((tick + 0.5) * dt) / car.spec.steer_lock)
            self.world.step()
            values.append(reading() if reading else car.yaw_rate)
        return np.array(values)

    def cornering_at(self, angle):
        """Steady, in m/s^2."""
        return self.steer(4, lambda time: angle)[-1] * self.car.ground_speed


def stopping_distance(spec, speed, **options):
    world, car = start(spec, speed, **options)
    car.drive(brake=1)
    run(world, 2 + speed / 2.5)
    return math.hypot(*car.position[:2])


def held_yaw_rate(spec, speed, assist, steer=1.0):
    """With the key held for two seconds, and the speed then."""
    world, car = start(spec, speed, assist=assist)
    car.drive(throttle=0.4, steer=steer)
    run(world, 2)
    return car.yaw_rate, car.speed
