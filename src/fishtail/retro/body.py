"""What the stages of a step work on: a spec with its defaults worked out, the state, and the events."""

import math
from collections import deque

from fishtail.retro.curves import curve_max
from fishtail.retro.events import VehicleEvent
from fishtail.retro.inputs import Frame
from fishtail.retro.spec import LINEAR_PEDAL, BikeSpec, GearSpec, SpinSpec, VehicleSpec
from fishtail.retro.state import Internal, VehicleState
from fishtail.retro.surfaces import SurfaceSpec, SurfaceTable, soften

MAX_QUEUED_EVENTS = 10_000  # a game that never drains must not leak
TIMER_SLACK = 1e-9  # s; sixty steps of 1/60 s do not add up to exactly 1

OVER_SPEED_DECEL = 8.0  # m/s²
CRASH_DECEL = 25.0  # m/s²
SHIFT_UP_SHARE = 0.95
SHIFT_DOWN_SHARE = 0.7

# For a spin that the game orders when the spec describes none.
_PLAIN_SPIN = SpinSpec(slip=math.pi, min_speed=0, time=1.0, rate=9.0, grip=0.4)


class RetroBody:
    __slots__ = (
        "air_gravity",
        "automatic",
        "bike",
        "crash_decel",
        "dt",
        "events",
        "full_lean",
        "gravity",
        "internal",
        "linear_pedals",
        "metre",
        "over_speed_decel",
        "queue",
        "shift_points",
        "spec",
        "spin",
        "state",
        "steer_blend",
        "surfaces",
        "top_speed",
    )

    def __init__(self, frame: Frame, spec: VehicleSpec, surfaces: SurfaceTable) -> None:
        self.state = VehicleState(frame)
        self.internal = Internal()
        self.events: list[VehicleEvent] = []  # of the step under way
        self.queue: deque[VehicleEvent] = deque(maxlen=MAX_QUEUED_EVENTS)
        self.adopt(spec, surfaces)

    def adopt(self, spec: VehicleSpec, surfaces: SurfaceTable) -> None:
        self.spec = spec
        self.surfaces = surfaces
        self.dt = spec.dt
        self.metre = metre = spec.units_per_metre
        self.top_speed = spec.top_speed
        self.gravity = spec.gravity * metre
        self.air_gravity = ((spec.air and spec.air.gravity) or spec.gravity) * metre
        self.linear_pedals = spec.throttle.curve == spec.brake.curve == LINEAR_PEDAL
        self.automatic = spec.gearbox.mode == "auto" or spec.assist.auto_gears
        self.shift_points = _shift_points(spec)
        self.over_speed_decel = over_speed_decel(spec)
        self.crash_decel = spec.impact.crash_decel or CRASH_DECEL * metre
        self.steer_blend = 1 - math.exp(-spec.steer.response * spec.dt)
        self.spin = spec.spin or _PLAIN_SPIN
        self.bike = leaning(spec)
        self.full_lean = full_lean(self.bike) if self.bike else 0.0
        setattr(self.state, "_metre", metre)  # noqa: B010

    def emit(self, event: VehicleEvent) -> None:
        self.events.append(event)
        self.queue.append(event)

    def count_down(self, seconds: float) -> float:
        """A timer one step later; exactly 0 once it has run out."""
        left = seconds - self.dt
        return left if left > TIMER_SLACK else 0.0

    def ground_speed(self) -> float:
        state = self.state
        return abs(state.speed) if state.frame == "road" else math.hypot(state.vx, state.vy)


def leaning(spec: VehicleSpec) -> BikeSpec | None:
    return spec.bike if spec.kind == "bike" else None


def full_lean(bike: BikeSpec) -> float:
    return bike.full_lean or max(curve_max(bike.max_lean), 1e-6)


def over_speed_decel(spec: VehicleSpec) -> float:
    given = spec.gearbox.over_speed_decel
    return OVER_SPEED_DECEL * spec.units_per_metre if given is None else given


def cap_share(spec: VehicleSpec, gear: GearSpec, surface: SurfaceSpec) -> float:
    """The share of a gear's top speed that a surface leaves."""
    if surface.offroad and gear.offroad_top is not None:
        return soften(gear.offroad_top, spec.assist.offroad)
    return surface.top_speed


def _shift_points(spec: VehicleSpec) -> list[tuple[float, float]]:
    """For each gear, the speeds at which an automatic box leaves it: down, then up."""
    gears = spec.gearbox.gears
    ups = [SHIFT_UP_SHARE * gear.top if gear.up is None else gear.up for gear in gears[:-1]]
    # Shifting down above the lower gear's own shift point would make the box hunt.
    downs = [
        min(SHIFT_DOWN_SHARE * lower.top if gear.down is None else gear.down, up)
        for lower, gear, up in zip(gears, gears[1:], ups, strict=False)
    ]
    return list(zip([-math.inf, *downs], [*ups, math.inf], strict=True))
