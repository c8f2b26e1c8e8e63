"""Pedals, gears and boost, and the change of forward speed that they give."""

import math

from fishtail.retro.body import RetroBody, cap_share
from fishtail.retro.curves import sample
from fishtail.retro.events import VehicleEvent
from fishtail.retro.surfaces import SurfaceSpec

_ROUNDING = 1 - 1e-12  # a boost that needs top speed must light at top speed on any heading


def press_pedals(body: RetroBody, throttle: float, brake: float) -> None:
    state, spec = body.state, body.spec
    if state.crashed:
        state.throttle = state.brake = 0.0
    elif state.spinning:
        state.throttle, state.brake = 0.0, body.spin.brake
    elif body.linear_pedals:
        state.throttle, state.brake = throttle, brake
    else:
        state.throttle = sample(spec.throttle.curve, throttle)
        state.brake = sample(spec.brake.curve, brake)


def work_gearbox(body: RetroBody, lever: int | str | None, surface: SurfaceSpec) -> None:
    state, internal = body.state, body.internal
    if state.shifting:
        internal.shift_time = body.count_down(internal.shift_time)
        if not internal.shift_time:
            end_shift(body)
    if body.automatic:
        if not state.shifting:
            wanted = _automatic_gear(body, surface)
            if wanted != state.gear:
                _shift(body, wanted)
    elif lever is not None and not state.crashed:
        wanted = lever if isinstance(lever, int) else state.gear + (1 if lever == "up" else -1)
        wanted = max(0, min(wanted, len(body.shift_points) - 1))
        if wanted != state.gear:
            _shift(body, wanted)


def select_gear(body: RetroBody, index: int) -> None:
    body.state.gear = index
    body.state.gear_name = body.spec.gearbox.gears[index].name or str(index + 1)


def end_shift(body: RetroBody) -> None:
    body.state.shifting = False
    body.internal.shift_time = 0.0
    body.emit(VehicleEvent("shift_end", gear=body.state.gear))


def _shift(body: RetroBody, index: int) -> None:
    body.emit(VehicleEvent("gear", from_=body.state.gear, to=index))
    select_gear(body, index)
    body.internal.shift_time = body.spec.gearbox.shift_time
    body.state.shifting = body.internal.shift_time > 0


def _automatic_gear(body: RetroBody, surface: SurfaceSpec) -> int:
    index, speed = body.state.gear, body.state.speed
    down, up = body.shift_points[index]
    if speed >= up:
        return index + 1
    if surface.top_speed >= 1.0 and not surface.offroad:
        return index - 1 if speed < down else index
    # Slow ground lowers the shift points with the caps, or the box would never leave first gear in mud.
    spec, gears = body.spec, body.spec.gearbox.gears
    share = cap_share(spec, gears[index], surface)
    cap = gears[index].top * share
    if speed < down:
        lower_share = cap_share(spec, gears[index - 1], surface)
        if speed < down * lower_share or gears[index - 1].top * lower_share >= cap:
            return index - 1
    if index + 1 < len(gears) and speed >= up * share:
        higher = gears[index + 1]
        if higher.top * cap_share(spec, higher, surface) > cap:
            return index + 1
    return index


def work_boost(body: RetroBody, button: bool) -> None:
    state, internal, boost = body.state, body.internal, body.spec.boost
    fresh_press = button and not internal.boost_pressed
    internal.boost_pressed = button
    if state.boost_cooldown:
        state.boost_cooldown = body.count_down(state.boost_cooldown)
    if not button and not state.boosting:
        return
    if boost is None or state.crashed or (boost.min_speed and state.speed < boost.min_speed * _ROUNDING):
        end_boost(body)
    elif boost.mode == "hold":
        if not button or state.spinning:
            end_boost(body)
        elif not state.boosting:
            _start_boost(body, 0.0)
    elif state.boosting:
        state.boost_time = body.count_down(state.boost_time)
        if not state.boost_time:
            end_boost(body)
    elif fresh_press and state.boost_charges and not state.boost_cooldown and not state.spinning:
        if state.boost_charges > 0:
            state.boost_charges -= 1
        _start_boost(body, boost.time)


def _start_boost(body: RetroBody, seconds: float) -> None:
    body.state.boosting = True
    body.state.boost_time = seconds
    body.emit(VehicleEvent("boost_start"))


def end_boost(body: RetroBody) -> None:
    state, boost = body.state, body.spec.boost
    if state.boosting:
        state.boosting = False
        state.boost_time = 0.0
        state.boost_cooldown = boost.cooldown if boost and boost.mode == "timed" else 0.0
        body.emit(VehicleEvent("boost_end"))


def stock_boost(body: RetroBody) -> None:
    """Give the vehicle its spec's charges."""
    boost = body.spec.boost
    charges = boost.charges if boost and boost.mode == "timed" else None
    body.internal.boost_stocked = charges is not None
    body.state.boost_charges = charges if charges is not None else -1 if boost else 0


def next_speed(
    body: RetroBody, speed: float, surface: SurfaceSpec, pull: float, sideways: float = 0.0
) -> float:
    """The forward speed after a step on the ground. `pull` is gravity's; `sideways` is a slide's speed."""
    state, spec, dt = body.state, body.spec, body.dt
    resist = spec.resist
    drag = resist.rolling + resist.aero * speed * speed + surface.drag * body.metre
    drag += spec.grip.skid_drag * state.skid
    if speed <= 0.0 and state.brake and spec.reverse and not state.throttle and not state.spinning:
        drive = spec.reverse.accel * state.brake * surface.traction
        cap = spec.reverse.top * surface.top_speed
        return -_driven(-speed - pull * dt, drive * dt, drag * dt, cap, cap, body.over_speed_decel * dt)

    braking = spec.brake.decel * state.brake * surface.traction
    if not state.throttle:
        drag += resist.coast
    elif speed < 0.0:
        braking = max(braking, spec.brake.decel * state.throttle * surface.traction)
    drive, cap = _drive_and_cap(body, speed, surface)
    # A drift must not be a way past the top speed, so the slide uses up some of the cap.
    reach = math.sqrt(max(0.0, cap * cap - sideways * sideways)) if sideways else cap
    # The brakes and the slowing above the cap share the same tyres: the stronger one counts.
    over = body.over_speed_decel - braking if body.over_speed_decel > braking else 0.0
    return _driven(speed + pull * dt, drive * dt, (drag + braking) * dt, cap, reach, over * dt)


def _drive_and_cap(body: RetroBody, speed: float, surface: SurfaceSpec) -> tuple[float, float]:
    state, spec = body.state, body.spec
    gear = spec.gearbox.gears[state.gear]
    pedal, top, extra = state.throttle, gear.top, 0.0
    if state.boosting and spec.boost:
        top += spec.boost.top
        extra = 0.0 if state.spinning else spec.boost.accel
    elif spec.throttle.mode == "target":
        top *= pedal
        pedal = 1.0 if pedal else 0.0
    drive = 0.0 if state.shifting else (sample(gear.accel, speed) * pedal + extra) * surface.traction
    return drive, top * (cap_share(spec, gear, surface) if surface.offroad else surface.top_speed)


def _driven(speed: float, gain: float, loss: float, cap: float, reach: float, over_loss: float) -> float:
    """Drive up to `reach`, or slow down to `cap`. Both are met exactly, so the speed never chatters."""
    is_moving = speed > loss
    rolling = speed - loss if is_moving else toward_zero(speed, loss)
    if rolling > cap:
        return rolling - over_loss if rolling - over_loss > cap else cap
    driven = rolling + gain if is_moving else toward_zero(speed + gain, loss)
    return driven if driven < reach else rolling if rolling > reach else reach


def toward_zero(value: float, amount: float) -> float:
    """Friction: it stops a motion but never reverses it."""
    return value - amount if value > amount else value + amount if value < -amount else 0.0
