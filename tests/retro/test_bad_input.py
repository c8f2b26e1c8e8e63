import math
from dataclasses import fields

import numpy as np
import pytest
from retro.rig import car, drive, plain

from fishtail import retro
from fishtail.common.errors import FishtailError
from fishtail.retro import Contact, DriveInput, PlanarEnv, RoadEnv, SurfaceBand

NAN = math.nan


def damaged(vehicle, section, **changes):
    snapshot = vehicle.snapshot()
    snapshot[section] = {k: v for k, v in {**snapshot[section], **changes}.items() if v is not None}
    return snapshot


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v: v.set_spec(plain(steer={"lateral": [(5, 1), (2, 2)]})), "steer.lateral must be sorted"),
        (lambda v: v.set_spec(plain(steer={"rate": []})), "steer.rate must be a number or a list"),
        (lambda v: v.set_spec(plain(gearbox={"gears": []})), "at least one gear"),
        (lambda v: v.set_spec(plain(gearbox={"start": 1})), "gearbox.start"),
        (lambda v: v.set_spec(plain(gearbox={"gears": [{"top": NAN, "accel": 1}]})), r"gears\[0\].top"),
        (lambda v: v.set_spec(plain(mass=0)), "mass must be above 0"),
        (lambda v: v.set_spec(plain(mas=2)), "did you mean 'mass'"),
        (lambda v: v.set_spec(plain(surfaces={"ice": {"grp": 1}})), "did you mean 'grip'"),
        (lambda v: v.set_spec(retro.PRESETS["sci_car"]), "must be a VehicleSpec"),
        (lambda v: v.set_spec(plain(mass=2), surfaces={"ice": 3}), "must be a SurfaceSpec"),
        (lambda v: v.step(DriveInput(throttle=1, steer=NAN)), "steer must be a finite"),
        (lambda v: v.step(DriveInput(throttle="1")), "throttle"),
        (lambda v: v.step(DriveInput(gear="high")), "gear must be"),
        (lambda v: v.step(DriveInput(gear=-1)), "gear must be"),
        (lambda v: v.step(DriveInput(boost=NAN)), "boost"),
        (lambda v: v.step({"throtle": 1}), "did you mean 'throttle'"),
        (lambda v: v.step(None, PlanarEnv()), "must be a RoadEnv"),
        (
            lambda v: v.step(None, RoadEnv(tunnel=True, bands=[SurfaceBand(50, 60, "lava")])),
            "unknown surface",
        ),
        (lambda v: v.step(None, RoadEnv(left=7)), "left edge"),
        (lambda v: v.step(None, RoadEnv(min_x=1, max_x=0)), "min_x"),
        (lambda v: v.restore(car("planar").snapshot()), "from the planar frame"),
        (lambda v: v.restore({**v.snapshot(), "version": 2}), "version is 2"),
        (lambda v: v.restore(damaged(car(), "state", speed=NAN)), "state.speed"),
        (lambda v: v.restore(damaged(car(), "state", x="far")), "state.x"),
        (lambda v: v.restore(damaged(car(), "state", gear=3)), "gear 3"),
        (lambda v: v.restore(damaged(car(), "internal", knock=None)), "lacks 'knock'"),
        (lambda v: v.restore("{}"), "must be the dict"),
        (lambda v: v.place((0, 0), speed=NAN), "speed"),
        (lambda v: v.place((0, 0), gear=4), "gear"),
        (lambda v: v.place(retro.PlanarPose(1, 2)), "must be a RoadPose"),
        (lambda v: v.rebase(ds=5, dy=1), "dy has no meaning"),
        (lambda v: v.knock(speed=3, time=NAN), "time"),
        (lambda v: v.launch(math.inf), "up_speed"),
        (lambda v: v.spin(1, 0), "dir"),
        (lambda v: v.tip(NAN), "side"),
        (lambda v: v.refill_boost(1.5), "charges"),
        (lambda v: v.contact(Contact((0, 0))), "must have a direction"),
        (lambda v: retro.resolve_vehicles(v, car("planar"), (1, 0)), "cannot meet"),
        (lambda v: retro.resolve_vehicles(v, v, (1, 0)), "two different"),
        (lambda v: retro.resolve_vehicles(v, car(units_per_metre=2), (1, 0)), "units_per_metre"),
        (lambda v: retro.create_vehicle("3d", v.params), "unknown frame"),
        (lambda v: retro.eval_curve([(1, 0), (0, 1)], 0), "sorted"),
        (lambda v: retro.with_assist(v.params, "hard"), "unknown assist"),
        (lambda v: retro.upgrade_spec(v.params, {"speed": 1}), "unknown upgrade"),
        (lambda v: retro.scale_spec(v.params, 0), "units_per_metre"),
        (lambda v: retro.calibrate_curve_push(v.params, curvature=0, lock=1), "curvature"),
        (lambda v: retro.steer_toward(v.state, (1, 2)), "on the road, target"),
    ],
)
def test_the_error_names_the_cause_and_the_vehicle_is_unchanged(call, message):
    vehicle = car(speed=30)
    drive(vehicle, 0.2, steer=1)
    vehicle.spin()
    before = vehicle.snapshot(), vehicle.params
    with pytest.raises(FishtailError, match=message):
        call(vehicle)
    assert (vehicle.snapshot(), vehicle.params) == before


@pytest.mark.parametrize(("frame", "kind"), [("road", RoadEnv), ("planar", PlanarEnv)])
def test_a_nan_in_any_field_of_an_env_is_refused(frame, kind):
    vehicle = car(frame, 30)
    before = vehicle.snapshot()
    for field in fields(kind):
        with pytest.raises(FishtailError):
            vehicle.step(DriveInput(throttle=1), kind(**{field.name: NAN}))
        assert vehicle.snapshot() == before


def test_numpy_values_and_dicts_are_welcome():
    vehicle = car(steer={"lateral": np.array([[0, 0], [10, 10]])})
    controls = DriveInput(throttle=np.float32(1), gear=np.int64(0), boost=np.False_)
    vehicle.step(
        controls, {"curvature": np.float32(0.01), "bands": [{"from": -1, "to": 1, "surface": "wet"}]}
    )
    assert type(vehicle.state.speed) is type(vehicle.state.x) is float
    assert vehicle.state.surface == "wet"
