"""What the tyres meet: a change of surface, the grip left on it, and skids."""

from fishtail.retro.body import RetroBody
from fishtail.retro.events import VehicleEvent
from fishtail.retro.mishaps import start_spin
from fishtail.retro.surfaces import SurfaceSpec


def touch(body: RetroBody, surface: SurfaceSpec) -> None:
    """Put the wheels on `surface`. A vehicle in the air passes over it untouched."""
    state, internal = body.state, body.internal
    if state.airborne:
        return
    if surface.id != state.surface:
        body.emit(VehicleEvent("surface", id=surface.id, prev=state.surface))
        state.surface = surface.id
        hazard = surface.spin_on_entry is not None and body.spec.spin and not state.crashed
        if hazard and not state.spinning and body.ground_speed() > (surface.spin_on_entry or 0) * body.metre:
            start_spin(body)
    if surface.offroad != state.offroad:
        state.offroad = surface.offroad
        body.emit(VehicleEvent("offroad" if surface.offroad else "onroad"))
    if surface.slide_time:
        # The step that is spent on the surface does not count against the time after it.
        internal.residue_time = surface.slide_time + body.dt
        internal.residue_grip, internal.residue_damping = surface.grip, surface.damping


def hold(body: RetroBody, surface: SurfaceSpec) -> tuple[float, float]:
    """The cornering limit, and the multiplier on how fast a slide dies away."""
    internal, spec = body.internal, body.spec
    grip, damping = surface.grip, surface.damping
    if internal.residue_time:
        grip, damping = min(grip, internal.residue_grip), min(damping, internal.residue_damping)
    if body.state.spinning:
        grip *= body.spin.grip
    return spec.grip.lateral * spec.assist.grip * grip, damping


def report_skid(body: RetroBody, slip: float) -> None:
    """Set the skid from `slip`, which is in the terms of `grip.skid_slip`."""
    state, internal, grip = body.state, body.internal, body.spec.grip
    skid = 0.0
    if state.spinning and not state.airborne:
        skid = 1.0
    elif slip > grip.skid_slip:
        span = grip.skid_slip * grip.skid_ramp
        past = (slip - grip.skid_slip) / span if slip - grip.skid_slip < span else 1.0
        skid = grip.skid_floor + (1.0 - grip.skid_floor) * past
    if internal.forced_skid_time:
        skid = max(skid, internal.forced_skid)
        internal.forced_skid_time = body.count_down(internal.forced_skid_time)
    if internal.residue_time:
        internal.residue_time = body.count_down(internal.residue_time)
    state.skid = skid
    if (skid > 0.0) != internal.skidding:
        internal.skidding = skid > 0
        body.emit(VehicleEvent("skid_start" if skid else "skid_end"))
