"""What can be read of a body, written once for one handle and for all vehicles in bulk.

The same formulas run on numbers and on columns. Everything returned is a copy.
"""

from typing import Any, Generic, TypeVar

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.compute.vectors import Axes, Quat, Vec3, axes_of, dot, to_local, to_world
from fishtail.vehicle.ground import FLAT_TYRE_RADIUS

Number = TypeVar("Number")
Flag = TypeVar("Flag")
Whole = TypeVar("Whole")

RPM = 30 / np.pi  # for each rad/s

_CRAWL = 0.5  # m/s: the least speed that a slip is divided by, so that it is steady at rest


def wheel_steer(curvature: Any, steer_arm: Any, ackermann_arm: Any, offset: Any) -> Any:
    """A wheel's angle on a path of this curvature."""
    return array_math.arctan2(curvature * steer_arm, 1.0 - curvature * ackermann_arm) + array_math.arctan(
        offset
    )


def _vectors(components: Any) -> Floats:
    array = np.array(components)
    return array.T if array.ndim < 3 else np.moveaxis(array, 0, -1)


class BodyReadings(Generic[Number]):
    __slots__ = ()

    def _read(self, table: str, field: str) -> Any:
        """A field of one of the body store's tables. A vector's components come first."""
        raise NotImplementedError

    def _plain(self, value: Any) -> Number:
        raise NotImplementedError

    def _axes(self) -> Axes:
        return axes_of(Quat(*self._read("bodies", "orientation")))

    @property
    def position(self) -> Floats:
        """The centre of the chassis, in m."""
        centre = to_world(self._axes(), Vec3(*self._read("body_params", "centre")))
        return _vectors(Vec3(*self._read("bodies", "position")) + centre)

    @property
    def orientation(self) -> Floats:
        """A quaternion: x, y, z, w."""
        return _vectors(self._read("bodies", "orientation"))

    @property
    def velocity(self) -> Floats:
        """Of the centre of mass, in m/s."""
        return _vectors(self._read("bodies", "velocity"))

    @property
    def angular_velocity(self) -> Floats:
        """About the world's axes, in rad/s."""
        return _vectors(self._read("bodies", "angular_velocity"))

    @property
    def speed(self) -> Number:
        """Along the nose, and negative in reverse."""
        return self._plain(dot(self._axes().forward, Vec3(*self._read("bodies", "velocity"))))

    @property
    def ground_speed(self) -> Number:
        """Horizontal, in whatever direction."""
        x, y, _ = self._read("bodies", "velocity")
        return self._plain(array_math.hypot(x, y))

    @property
    def heading(self) -> Number:
        """From -pi to pi: 0 along +x, and rising to the left."""
        forward = self._axes().forward
        return self._plain(array_math.arctan2(forward.y, forward.x))

    @property
    def pitch(self) -> Number:
        """Positive with the nose down, as in ISO 8855."""
        forward = self._axes().forward
        return self._plain(array_math.arctan2(0.0 - forward.z, array_math.hypot(forward.x, forward.y)))

    @property
    def roll(self) -> Number:
        """Positive with the left side up."""
        axes = self._axes()
        return self._plain(array_math.arctan2(axes.left.z, axes.up.z))

    @property
    def yaw_rate(self) -> Number:
        """About the body's own up axis, and positive to the left."""
        return self._plain(dot(self._axes().up, Vec3(*self._read("bodies", "angular_velocity"))))


class VehicleReadings(BodyReadings[Number], Generic[Number, Flag, Whole]):
    __slots__ = ()

    def _state(self, field: str) -> Any:
        return self._read("vehicles", field)

    def _gravity(self) -> float:
        raise NotImplementedError

    def _hz(self) -> float:
        raise NotImplementedError

    @property
    def acceleration(self) -> Floats:
        """Of the centre of mass over the last tick, in m/s^2: forward, left and up. It is zero at rest."""
        now, before = (Vec3(*self._read("bodies", name)) for name in ("velocity", "previous_velocity"))
        axes = axes_of(Quat(*self._read("bodies", "previous_orientation")))
        return _vectors(to_local(axes, now - before) * self._hz())

    @property
    def steering(self) -> Number:
        """The steer control after its slew, from -1 to 1."""
        return self._plain(self._state("steering"))

    @property
    def steer_angle(self) -> Number:
        """Of a wheel on the centre line of the front axle, in rad."""
        return self._plain(
            array_math.arctan(self._state("curvature") * self._read("vehicle_params", "steer_base"))
        )

    @property
    def steering_torque(self) -> Number:
        """With which the road turns a `sim` car's steered wheels, together, in N m and positive to the left.

        Divide it by a steering ratio for the torque at the driver's hands.
        """
        return self._plain(self._state("steering_torque"))

    @property
    def grip_front(self) -> Number:
        """The front axle's side grip now, from 0 to 1."""
        return self._plain(self._state("grip_front"))

    @property
    def grip_rear(self) -> Number:
        """The rear axle's side grip now, from 0 to 1."""
        return self._plain(self._state("grip_rear"))

    @property
    def rear_slip(self) -> Number:
        """How fast the rear axle slides to the left, in m/s."""
        sideways = dot(self._axes().left, Vec3(*self._read("bodies", "velocity")))
        return self._plain(sideways + self.yaw_rate * self._read("vehicle_params", "rear_x"))

    @property
    def wheelspin(self) -> Number:
        """From 0 to 1, on the axle that spins most."""
        return self._plain(np.maximum(self._state("wheelspin_front"), self._state("wheelspin_rear")))

    @property
    def boost_meter(self) -> Number:
        """From 0, dry, to 1."""
        return self._plain(self._state("boost_meter"))

    @property
    def stun_time(self) -> Number:
        """Seconds until the controls answer fully again after a landing."""
        return self._plain(self._state("stun_time"))

    @property
    def lean(self) -> Number:
        """The angle to draw a two-wheeler at, positive to the left. Its body stays upright. 0 for others."""
        speed: Any = self.speed
        return self._plain(
            array_math.arctan2(speed * self.yaw_rate, self._gravity())
            * self._read("body_params", "single_track")
        )

    @property
    def assist(self) -> Number:
        """The arcade dial, from 0 to 1."""
        return self._plain(self._state("assist"))

    @property
    def engine_speed(self) -> Number:
        """In rad/s; with motors, their mean. This and `gear` are 0 for a `street` vehicle."""
        return self._plain(self._state("engine_speed"))

    @property
    def rpm(self) -> Number:
        """`engine_speed` in revolutions a minute."""
        return self._plain(self._state("engine_speed") * RPM)

    @property
    def energy_used(self) -> Number:
        """What an electric car has drawn from its battery since its spawn, less what it gave back, in J."""
        return self._plain(self._state("energy_used"))

    @property
    def gear(self) -> Whole:
        """The gear that it is in: -1 for reverse and 0 for neutral."""
        gear: Whole = self._state("gear")
        return gear

    @property
    def shifting(self) -> Flag:
        """Whether a `sim` car is in the middle of a gear change."""
        shifting: Flag = self._state("shift_time") > 0
        return shifting

    @property
    def abs_active(self) -> Flag:
        """Whether ABS stepped in during the last tick, as its lamp would show."""
        return self._flag("abs_active")

    @property
    def traction_control_active(self) -> Flag:
        """Whether traction control cut the drive during the last tick."""
        return self._flag("traction_control_active")

    @property
    def stability_control_active(self) -> Flag:
        """Whether stability control braked a wheel during the last tick."""
        return self._flag("stability_control_active")

    @property
    def drifting(self) -> Flag:
        """Whether the arcade layer's drift mode is on."""
        return self._flag("drifting")

    @property
    def boosting(self) -> Flag:
        """Whether the boost is burning."""
        return self._flag("boosting")

    @property
    def parked(self) -> Flag:
        """Whether the parking brake is set. Any throttle lets it off."""
        return self._flag("parked")

    @property
    def stalled(self) -> Flag:
        """Whether water has stopped its engine. It starts again once it has drained."""
        return self._flag("stalled")

    @property
    def pursuit(self) -> Flag:
        """Whether it has the pursuit tune: see `set_pursuit`."""
        return self._flag("pursuit")

    @property
    def siren(self) -> Flag:
        """Whether it has a siren and its driver asks for it."""
        return self._flag("siren")

    def _flag(self, field: str) -> Flag:
        flag: Flag = self._state(field)
        return flag


class WheelReadings(Generic[Number, Flag]):
    __slots__ = ()

    def _read(self, table: str, field: str) -> Any:
        """A field of the wheel, its mount or the body that it is on."""
        raise NotImplementedError

    def _plain(self, value: Any) -> Number:
        raise NotImplementedError

    def _hub(self, suspension_length: Any) -> Vec3:
        x, y, z = self._read("wheel_params", "position")
        return Vec3(x, y, z - suspension_length)

    def _steer_at(self, curvature: Any) -> Any:
        steer_arm, ackermann_arm = (
            self._read("wheel_params", name) for name in ("steer_arm", "ackermann_arm")
        )
        return wheel_steer(curvature, steer_arm, ackermann_arm, self._read("wheels", "steer_offset"))

    @property
    def position(self) -> Floats:
        """Of the hub, in the world."""
        hub = self._hub(self._read("wheels", "suspension_length"))
        offset = to_world(axes_of(Quat(*self._read("bodies", "orientation"))), hub)
        return np.stack(Vec3(*self._read("bodies", "position")) + offset, axis=-1)

    @property
    def radius(self) -> Number:
        """Less when the tyre is flat."""
        return self._plain(
            self._read("wheel_params", "radius")
            * np.where(self._read("wheels", "flat"), FLAT_TYRE_RADIUS, 1.0)
        )

    @property
    def load(self) -> Number:
        """With which it presses on the ground, in N."""
        return self._plain(self._read("wheels", "load"))

    @property
    def forward_force(self) -> Number:
        """The road's push along the wheel, in N."""
        return self._plain(self._read("wheels", "forward_force"))

    @property
    def side_force(self) -> Number:
        """The road's push to the wheel's left, in N."""
        return self._plain(self._read("wheels", "side_force"))

    @property
    def force_limit(self) -> Number:
        """The radius of its friction circle, in N."""
        return self._plain(self._read("wheels", "force_limit"))

    @property
    def suspension_length(self) -> Number:
        """From the mount to the hub."""
        return self._plain(self._read("wheels", "suspension_length"))

    @property
    def steer(self) -> Number:
        """Positive to the left. The inner wheel of a turn steers more than the outer."""
        return self._plain(self._steer_at(self._read("vehicles", "curvature")))

    @property
    def camber(self) -> Number:
        """Of a `sim` wheel to the road, in rad. It is negative with the top leaning in."""
        return self._plain(self._read("wheels", "camber"))

    @property
    def aligning_torque(self) -> Number:
        """With which the road turns a `sim` tyre to the left, in N m."""
        return self._plain(self._read("wheels", "aligning_torque"))

    @property
    def spin_angle(self) -> Number:
        """How far it has rolled forward, in rad, without wrapping."""
        return self._plain(self._read("wheels", "spin_angle"))

    @property
    def spin_rate(self) -> Number:
        """In rad/s, and positive when it rolls forward."""
        return self._plain(self._read("wheels", "spin_rate"))

    @property
    def slip(self) -> Number:
        """How hard it slides or spins, from 0 to 1, as skid marks want it."""
        return self._plain(self._read("wheels", "slip"))

    def _over_rolling_speed(self, sliding: Any) -> Any:
        rolling = np.maximum(np.abs(self._read("wheels", "roll_speed")), _CRAWL)
        return sliding / rolling * self._read("wheels", "contact")

    @property
    def slip_angle(self) -> Number:
        """From where the wheel points to where it travels, in rad and positive to the left, as in ISO 8855.

        So it is negative in a left turn, against the side force. It is 0 in the air.
        """
        return self._plain(array_math.arctan(self._over_rolling_speed(self._read("wheels", "side_speed"))))

    @property
    def slip_ratio(self) -> Number:
        """(tread speed - ground speed) / |ground speed|: above 0 under power, and -1 when it is locked."""
        radius: Any = self.radius
        tread = self._read("wheels", "spin_rate") * radius
        return self._plain(self._over_rolling_speed(tread - self._read("wheels", "roll_speed")))

    @property
    def contact(self) -> Flag:
        """Whether it touches the ground."""
        contact: Flag = self._read("wheels", "contact")
        return contact

    @property
    def flat(self) -> Flag:
        """Whether its tyre is punctured."""
        flat: Flag = self._read("wheels", "flat")
        return flat
