"""Spins, tipping onto two wheels, and crashes."""

from fishtail.retro.body import RetroBody
from fishtail.retro.driveline import end_boost
from fishtail.retro.events import VehicleEvent


def start_spin(body: RetroBody, seconds: float | None = None, direction: int | None = None) -> None:
    """By default a spin goes the way that the vehicle was already turning."""
    state, internal = body.state, body.internal
    turning = -state.slip or state.ang_vel or state.steer or state.vx * (state.frame == "road")
    internal.spin_dir = direction or (-1 if turning < 0 else 1)
    internal.spin_length = state.spin_time = seconds or body.spin.time
    internal.spin_armed = False
    if not state.spinning:
        state.spinning = state.sliding = True
        body.emit(VehicleEvent("spin_start", dir=internal.spin_dir))


def spin_rate(body: RetroBody) -> float:
    """The yaw rate of the spin under way, which eases off in a straight line."""
    spin, internal = body.spin, body.internal
    left = body.state.spin_time / max(internal.spin_length, body.state.spin_time, 1e-12)
    return internal.spin_dir * spin.rate * (spin.end_rate + (1 - spin.end_rate) * left)


def end_spin(body: RetroBody) -> None:
    state = body.state
    state.spinning = False
    state.spin_time = state.spin_angle = 0.0
    body.emit(VehicleEvent("spin_end"))


def start_tip(body: RetroBody, side: int, seconds: float) -> None:
    state = body.state
    state.tip_time = seconds
    if state.tipped != side:
        if state.tipped:
            body.emit(VehicleEvent("tip_end"))
        state.tipped = side
        body.emit(VehicleEvent("tip_start", side=side))


def end_tip(body: RetroBody) -> None:
    body.state.tipped = 0
    body.state.tip_time = 0.0
    body.emit(VehicleEvent("tip_end"))


def tilt(body: RetroBody) -> float:
    """The roll away from the road's own bank: a wall beneath, and running on two wheels."""
    tip = body.spec.tip
    return body.internal.ground_roll - (body.state.tipped * tip.angle if tip else 0.0)


def crash(body: RetroBody) -> None:
    body.state.crashed = True
    end_boost(body)


def run_down(body: RetroBody) -> None:
    """Let time pass for whichever mishaps are under way."""
    state, internal = body.state, body.internal
    if state.spinning:
        state.spin_time = body.count_down(state.spin_time)
        if not state.spin_time:
            end_spin(body)
    if state.tipped:
        state.tip_time = body.count_down(state.tip_time)
        if not state.tip_time:
            end_tip(body)
    if state.crashed and not internal.stalled and not state.airborne and not body.ground_speed():
        internal.stalled = True
        body.emit(VehicleEvent("stalled"))
