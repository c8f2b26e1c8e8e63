import pytest
from pytest import approx
from retro.rig import SPIN, car, drive, plain, types

from fishtail.common.errors import FishtailError
from fishtail.retro import SURFACES, PlanarEnv, RoadEnv, SurfaceBand, SurfaceSpec, create_vehicle


@pytest.mark.parametrize(
    ("x", "surface"),
    [
        (-4.1, "sand"),
        (-3.5, "kerb"),
        (-2, "wet"),
        (0.5, "puddle"),
        (1.5, "ice"),
        (7.5, "kerb"),
        (8.1, "sand"),
    ],
)
def test_what_lies_where(x, surface):
    bands = [SurfaceBand(0, 3, "puddle"), SurfaceBand(from_=2, to=1, surface="ice")]
    env = RoadEnv(left=-4, right=8, road="wet", off="sand", kerb=1, bands=bands)
    vehicle = car(at=(0, x))
    event = vehicle.step(None, env)[0]
    assert (event.type, event.id, event.prev) == ("surface", surface, "tarmac")
    env.surface = "snow"
    vehicle.step(None, env)
    assert vehicle.state.surface == "snow"


def test_leaving_the_road_and_coming_back():
    vehicle = car(speed=20, at=(0, 5.9))
    assert types(drive(vehicle, 0.5, steer=1)) == ["surface", "offroad"]
    shakes = [drive(vehicle, 1 / 60) or vehicle.state.shake for _ in range(30)]
    assert vehicle.state.rumble == SURFACES["grass"].rumble
    assert -vehicle.state.rumble <= min(shakes) < 0 < max(shakes) <= vehicle.state.rumble
    assert types(drive(vehicle, 1, steer=-1)) == ["surface", "onroad"]
    assert vehicle.state.shake == 0


def test_which_built_in_surfaces_are_off_the_road():
    off = {name for name, surface in SURFACES.items() if surface.offroad}
    assert off == {"grass", "sand", "gravel", "offroad", "verge", "median"}
    assert {"dirt", "mud", "water", "snow", "ice", "oil", "kerb"} <= set(SURFACES) - off


def test_each_multiplier_acts():
    env = RoadEnv(surface=SurfaceSpec("test", traction=0.5, drag=1, top_speed=0.4, steer=0.3))
    vehicle = car()
    drive(vehicle, 1, env, throttle=1)
    assert vehicle.state.speed == approx(10 * 0.5 - 1)
    drive(vehicle, 6, env, throttle=1, steer=1)
    assert (vehicle.state.speed, vehicle.state.vx) == approx((20, 3))
    drive(vehicle, 1, env, brake=1)
    assert vehicle.state.speed == approx(20 - 20 * 0.5 - 1)


@pytest.mark.parametrize(("speed", "spins"), [(11, False), (13, True)])
def test_oil_spins_a_fast_car_once_even_when_assisted(speed, spins):
    vehicle = car("planar", speed, spin=SPIN, assist={"spin": False})
    assert types(drive(vehicle, 3, PlanarEnv(surface="oil"))).count("spin_start") == spins


def test_oil_stays_on_the_tyres():
    vehicle = car(speed=30)
    vehicle.step(None, RoadEnv(surface=SurfaceSpec("slick", grip=0.1, slide_time=0.5)))
    bend = RoadEnv(curvature=0.005)
    drive(vehicle, 0.5, bend)
    assert vehicle.state.sliding and vehicle.state.surface == "tarmac"
    drive(vehicle, 1 / 60, bend)
    assert not vehicle.state.sliding


def test_a_jump_clears_the_oil():
    vehicle = car("planar", 30, spin=SPIN)
    vehicle.launch(5)
    assert drive(vehicle, 0.5, PlanarEnv(surface="oil")) == []


def test_the_spec_overrides_the_game_which_overrides_the_built_in_table():
    spec = plain(surfaces={"ice": {"grip": 0.9}, "lava": {"drag": 9}})
    vehicle = create_vehicle("road", spec, surfaces={"ice": SurfaceSpec("ice", grip=0.5, drag=3)})
    assert vehicle.surface_of("ice") == SurfaceSpec("ice", grip=0.9, drag=3)
    assert vehicle.surface_of("lava") == SurfaceSpec("lava", drag=9)
    vehicle.set_spec(plain())
    assert vehicle.surface_of("ice").grip == 0.5
    vehicle.set_surfaces({})
    assert vehicle.surface_of("ice") == SURFACES["ice"]
    vehicle.set_spec(plain(), surfaces={"bridge": SurfaceSpec("bridge", rumble=1)})
    assert vehicle.surface_of("bridge").rumble == 1


def test_an_unknown_surface_raises_unless_one_stands_in():
    with pytest.raises(FishtailError, match="'gras'; did you mean 'grass'"):
        car().step(None, RoadEnv(off="gras"))
    vehicle = create_vehicle("road", plain(), unknown_surface="gravel")
    vehicle.step(None, RoadEnv(road="strip 7"))
    assert vehicle.state.surface == "gravel"


def test_an_assist_softens_only_the_off_road_penalty_and_only_once():
    vehicle = car(assist={"offroad": 0.5})
    grass = vehicle.surface_of("grass")
    assert (grass.top_speed, grass.drag) == approx((0.75, SURFACES["grass"].drag / 2))
    assert vehicle.surface_of(grass) == vehicle.surface_of(SURFACES["grass"]) == grass
    assert vehicle.surface_of("mud") == SURFACES["mud"]
