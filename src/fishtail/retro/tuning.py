"""New specs from old: other units, upgrades, difficulty, and a fit to a track's bends."""

from collections.abc import Mapping
from types import MappingProxyType

from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.retro.checks import not_negative, number, positive
from fishtail.retro.curves import sample, scale_curve
from fishtail.retro.road import cornering_demand
from fishtail.retro.schema import as_record, rescale
from fishtail.retro.spec import Assist, GearSpec, VehicleSpec

REFERENCE_CURVATURE = 1 / 150

ASSISTS: Mapping[str, Assist] = MappingProxyType(
    {
        "easy": Assist(
            grip=1.3,
            centrifugal=0.65,
            offroad=0.5,
            spin=False,
            fall=False,
            auto_gears=True,
            steer=1.1,
            crash=1.6,
        ),
        "normal": Assist(grip=1.12, centrifugal=0.85, offroad=0.8, crash=1.25),
        "arcade": Assist(),
    }
)

_GAIN_PER_LEVEL = {"grip": 0.10, "accel": 0.12, "top": 0.06}


def with_assist(spec: VehicleSpec, level: str | Assist) -> VehicleSpec:
    """The spec at a difficulty of `ASSISTS`, or at your own. This replaces any earlier assist."""
    if isinstance(level, str):
        if level not in ASSISTS:
            raise InputError(unknown_name("assist", level, ASSISTS))
        level = ASSISTS[level]
    return as_record(VehicleSpec, spec, "spec").replace(assist=as_record(Assist, level, "assist"))


def scale_spec(spec: VehicleSpec, units_per_metre: float) -> VehicleSpec:
    """The same handling in other units of length, such as pixels. Scaling twice multiplies."""
    return rescale(as_record(VehicleSpec, spec, "spec"), positive(units_per_metre, "units_per_metre"))


def upgrade_spec(
    spec: VehicleSpec, levels: Mapping[str, float], per: Mapping[str, float] | None = None
) -> VehicleSpec:
    """The spec with upgrades to "grip", "accel" and "top". Each is multiplied by 1 + level * gain.

    `per` changes the gains from 0.10, 0.12 and 0.06.
    """
    spec = as_record(VehicleSpec, spec, "spec")
    bought = _by_upgrade(levels, "levels")
    gains = {**_GAIN_PER_LEVEL, **_by_upgrade({} if per is None else per, "per")}
    grip, accel, top = (1 + bought.get(name, 0) * gains[name] for name in _GAIN_PER_LEVEL)

    def upgraded(gear: GearSpec) -> GearSpec:
        return gear.replace(
            top=gear.top * top,
            up=gear.up and gear.up * top,
            down=gear.down and gear.down * top,
            accel=scale_curve(gear.accel, top, accel),
        )

    gears = [upgraded(gear) for gear in spec.gearbox.gears]
    return spec.replace(gearbox={"gears": gears}, grip={"lateral": spec.grip.lateral * grip})


def calibrate_curve_push(
    spec: VehicleSpec,
    *,
    curvature: float,
    lock: float,
    speed: float | None = None,
    skid_at: float = 0.85,
    grip: float = 1.0,
) -> VehicleSpec:
    """Fit a spec to a road, so that a bend of `curvature` at `speed` takes `lock` of full steering.

    `speed` is the top speed by default. The tyres have `grip` times what that bend asks, and start to squeal
    at `skid_at` of the speed. The fit is for plain tarmac and no assist, so an assist still helps afterward.
    """
    spec = as_record(VehicleSpec, spec, "spec")
    curvature = positive(abs(number(curvature, "curvature")), "the size of curvature")
    speed = spec.top_speed if speed is None else positive(speed, "speed")
    lock, skid_at, grip = not_negative(lock, "lock"), positive(skid_at, "skid_at"), positive(grip, "grip")
    if lock > 1:
        raise InputError(f"lock must be from 0 to 1, got {lock:g}")
    authority = sample(spec.steer.lateral, speed)
    demand = cornering_demand(curvature, speed, spec.top_speed, spec.road.exponent)
    if not authority or not demand:
        raise InputError(f"{spec.name} has no steering at a speed of {speed:g}; see steer.lateral")
    return spec.replace(
        road={"centrifugal": lock * authority * spec.road.damping / demand},
        grip={"lateral": grip * demand, "skid_slip": skid_at**spec.road.exponent / grip},
    )


def _by_upgrade(table: object, name: str) -> dict[str, float]:
    if not isinstance(table, Mapping):
        raise InputError(f"{name} must be a dict such as {{'grip': 1}}, got {brief(table)}")
    for key in table:
        if key not in _GAIN_PER_LEVEL:
            raise InputError(unknown_name("upgrade", key, _GAIN_PER_LEVEL))
    return {key: not_negative(value, f"{name}[{key!r}]") for key, value in table.items()}
