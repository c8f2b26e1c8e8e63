"""One fixed step, as a list of its stages."""

from fishtail.common.errors import InputError, brief
from fishtail.retro import driveline, mishaps, readouts, tyres
from fishtail.retro.body import RetroBody
from fishtail.retro.checks import held_to, switch, whole
from fishtail.retro.events import VehicleEvent
from fishtail.retro.inputs import DriveInput, PlanarEnv, RoadEnv, as_input
from fishtail.retro.planar import CheckedEnv, move_on_plane
from fishtail.retro.road import move_on_road
from fishtail.retro.steering import work_steering
from fishtail.retro.stretch import Stretch


def step(body: RetroBody, given: object, env: object) -> list[VehicleEvent]:
    # Everything is checked before anything changes.
    state = body.state
    controls = given if type(given) is DriveInput else as_input(DriveInput, given, "the input")
    throttle = held_to(controls.throttle, 0.0, "throttle")
    brake = held_to(controls.brake, 0.0, "brake")
    steer = held_to(controls.steer, -1.0, "steer")
    boost = controls.boost is not False and switch(controls.boost, "boost")
    lever = None if controls.gear is None else _lever(controls.gear)
    ground: Stretch | CheckedEnv
    if state.frame == "road":
        ground = Stretch(
            body, env if type(env) is RoadEnv else as_input(RoadEnv, env, "a road vehicle's env")
        )
    else:
        ground = CheckedEnv(
            body, env if type(env) is PlanarEnv else as_input(PlanarEnv, env, "a planar vehicle's env")
        )
    surface = ground.surface

    events = body.events = []
    state.tick += 1
    if ground.tunnel != state.tunnel:
        state.tunnel = ground.tunnel
        body.emit(VehicleEvent("tunnel_enter" if ground.tunnel else "tunnel_exit"))
    tyres.touch(body, surface)
    driveline.press_pedals(body, throttle, brake)
    driveline.work_gearbox(body, lever, surface)
    if boost or body.internal.boost_pressed or state.boosting or state.boost_cooldown:
        driveline.work_boost(body, boost)
    lock = work_steering(body, steer, surface)
    if isinstance(ground, Stretch):
        slip, grade = move_on_road(body, ground, lock), ground.grade
    else:
        slip, grade = move_on_plane(body, ground, lock), 0.0
    tyres.report_skid(body, slip)
    if state.spinning or state.tipped or state.crashed:
        mishaps.run_down(body)
    readouts.read_motion(body)
    readouts.read_ride(body, surface, grade)
    body.events = []
    return events


def _lever(gear: object) -> int | str:
    if not isinstance(gear, str):
        return gear if type(gear) is int and gear >= 0 else whole(gear, "gear", 0)
    if gear not in ("up", "down"):
        raise InputError(f"gear must be an index, 'up' or 'down', got {brief(gear)}")
    return gear
