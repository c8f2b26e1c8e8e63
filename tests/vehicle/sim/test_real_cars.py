"""Real cars against theory, measurement and another model. `pytest -s` prints the manual's figures."""

import math
from pathlib import Path

import numpy as np
import pytest
from proving_ground import KMH, G
from scipy.integrate import solve_ivp
from sim_ground import Cruise
from vehiclemodels.parameters_vehicle2 import parameters_vehicle2
from vehiclemodels.vehicle_dynamics_st import vehicle_dynamics_st

import fishtail as ft

CARS = Path(__file__).parents[3] / "examples" / "cars"
BMW, ACURA = ft.load_vehicle(CARS / "bmw-320i.toml"), ft.load_vehicle(CARS / "acura-tsx.toml")
# Neither reference has any. At 120 km/h the drive against them moves load back, and takes 9 % off the gain.
DRAGLESS_BMW = BMW.replace(drag_area=0, rolling_resistance=0)


@pytest.mark.parametrize(("spec", "kmh"), [(BMW, 80), *((DRAGLESS_BMW, kmh) for kmh in (40, 80, 120))])
def test_the_bmw_is_neutral(spec, kmh):
    speed = kmh * KMH
    angle = 2 * 2.5789 / speed**2
    gain = Cruise(spec, speed).cornering_at(angle) / speed / angle
    print(f"yaw gain at {kmh} km/h: {gain:.3f}, and {speed / 2.5789:.3f} in theory")
    assert gain == pytest.approx(speed / 2.5789, rel=0.05)


def single_track_yaw_rates(speed, angle, times):
    """The angle is written into its state, past its cap on the steering rate."""
    car = parameters_vehicle2()

    def rates(time, state):
        return vehicle_dynamics_st([0, 0, angle(time), speed, 0, *state], [0, 0], car)[5:]

    return solve_ivp(rates, (0, times[-1]), [0, 0], t_eval=times, max_step=0.01).y[0]


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize("kmh", [50, 80, 120])
@pytest.mark.parametrize("frequency", ["step", 0.2, 0.5, 1.0])
def test_the_bmw_yaws_as_commonroads_single_track_model_does(frequency, kmh, hz):
    speed = kmh * KMH
    most = 0.4 * G * 2.5789 / speed**2

    def angle(time):
        return most * (min(time / 0.1, 1) if frequency == "step" else math.sin(math.tau * frequency * time))

    ours = Cruise(DRAGLESS_BMW, speed, hz).steer(5, angle)
    theirs = single_track_yaw_rates(speed, angle, np.arange(1, len(ours) + 1) / hz)
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    print(f"{frequency} at {kmh} km/h and {hz} Hz: {error:.1%} of the peak")
    assert error < 0.1


@pytest.mark.parametrize("side", [1, -1])
def test_the_acura_understeers_by_3_6_degrees_for_each_g(side):
    speed, angles = 20, side * np.linspace(0.007, 0.026, 5)
    cruise = Cruise(ACURA, speed)
    cornering = np.array([cruise.cornering_at(angle) for angle in angles])
    assert 0.5 < np.abs(cornering).min() < np.abs(cornering).max() < 2.05
    gradient = math.degrees(np.polyfit(cornering / G, angles - 2.67 * cornering / speed**2, 1)[0])
    print(f"understeer: {gradient:.2f} deg/g")
    assert gradient == pytest.approx(3.6, rel=0.1)
