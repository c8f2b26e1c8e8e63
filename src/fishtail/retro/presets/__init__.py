"""Vehicles in the manner of arcade classics. The manual says which figures come from the originals."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Literal

from fishtail.retro.presets import bikes, road_cars, top_down
from fishtail.retro.spec import VehicleSpec

PresetName = Literal[
    "out_run_car",
    "turbo_out_run_car",
    "chase_hq_car",
    "sci_car",
    "pole_position_car",
    "night_driver_car",
    "wec_le_mans_car",
    "power_drift_car",
    "buggy_boy_car",
    "arcade_bike",
    "super_hang_on_bike",
    "enduro_racer_bike",
    "super_sprint_car",
    "badlands_car",
    "super_off_road_truck",
    "spy_hunter_car",
    "spy_hunter_boat",
]

PRESETS: Mapping[str, Callable[[], VehicleSpec]] = MappingProxyType(
    {
        preset.__name__: preset
        for preset in (
            road_cars.out_run_car,
            road_cars.turbo_out_run_car,
            road_cars.chase_hq_car,
            road_cars.sci_car,
            road_cars.pole_position_car,
            road_cars.night_driver_car,
            road_cars.wec_le_mans_car,
            road_cars.power_drift_car,
            road_cars.buggy_boy_car,
            bikes.arcade_bike,
            bikes.super_hang_on_bike,
            bikes.enduro_racer_bike,
            top_down.super_sprint_car,
            top_down.badlands_car,
            top_down.super_off_road_truck,
            top_down.spy_hunter_car,
            top_down.spy_hunter_boat,
        )
    }
)
