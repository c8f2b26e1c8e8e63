"""The demos, played through their keyboard."""

import ast
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fishtail import retro
from fishtail.cli.commands.retro import retro_app
from fishtail.common.errors import FishtailError

pygame = pytest.importorskip("pygame")

from fishtail.retro.demos import shell  # noqa: E402
from fishtail.retro.demos.planar_race import PlanarRace  # noqa: E402
from fishtail.retro.demos.planar_track import BARRIER  # noqa: E402
from fishtail.retro.demos.planar_view import PlanarView  # noqa: E402
from fishtail.retro.demos.road_course import LANES, SEGMENT  # noqa: E402
from fishtail.retro.demos.road_race import RoadRace  # noqa: E402
from fishtail.retro.demos.road_view import RoadView  # noqa: E402


class Player:
    """Presses keys, and looks at the screen now and then."""

    def __init__(self, game, view):
        self.game, self.view, self.keyboard, self.steps = game, view, shell.Keyboard(), 0
        self.screen = pygame.Surface((shell.WIDTH, shell.HEIGHT))

    def hold(self, *keys):
        for key in sorted(self.keyboard.held ^ set(keys)):
            self.keyboard.handle(pygame.event.Event(pygame.KEYDOWN if key in keys else pygame.KEYUP, key=key))
        self.game.step(self.keyboard.command())
        self.steps += 1
        if self.steps % 120 == 0:
            self.view(self.screen)

    def follow_the_autopilot(self):
        """All or nothing on each key, as a person has it."""
        drive = self.game.autopilot().drive
        wanted = {pygame.K_UP: drive.throttle, pygame.K_DOWN: drive.brake}
        wanted |= {pygame.K_LEFT: drive.steer < -0.3, pygame.K_RIGHT: drive.steer > 0.3}
        self.hold(*(key for key, down in wanted.items() if down))


def on_the_road(name="out_run_car", mode="auto"):
    race = RoadRace(retro.load_spec(name).replace(gearbox={"mode": mode}))
    return race, Player(race, RoadView(race)), race.player.state


def test_a_lap_of_the_road_by_keyboard():
    race, player, state = on_the_road()
    in_tunnel = 0
    while race.lap == 1:
        player.follow_the_autopilot()
        in_tunnel += state.tunnel
        assert not state.crashed and player.steps < 75 * 60
    assert in_tunnel > 4 * 60
    assert race.course.length / race.player.params.top_speed < race.best_lap < 70


def test_the_road_has_a_jump():
    race, player, state = on_the_road()
    ramp = next(index for index, segment in enumerate(race.course.segments) if segment.env.ramps)
    race.player.place((ramp * SEGMENT - 10, 0), speed=70, gear=1)
    assert max(player.hold(pygame.K_UP) or state.z for _ in range(60)) > 2


def test_rear_ending_traffic_slows_one_and_shoves_the_other():
    race, player, state = on_the_road()
    ahead = race.traffic[0].vehicle.state
    race.player.place((ahead.s - 8, ahead.x), speed=ahead.speed + 15, gear=1)
    for _ in range(30):
        player.hold()
    assert state.s < ahead.s and state.speed < ahead.speed


@pytest.mark.parametrize("obstacle", ["tree", "cliff"])
def test_hitting_the_scenery_is_a_crash_and_then_a_respawn(obstacle):
    race, player, state = on_the_road()
    for index, segment in enumerate(race.course.segments):
        solid = (
            [prop.x for prop in segment.props if prop.radius]
            if obstacle == "tree"
            else [11] * segment.env.tunnel
        )
        if solid and index > 3:
            race.player.place((index * SEGMENT - 6, solid[0]), speed=70, gear=1)
            break
    assert any([player.hold(pygame.K_UP) or state.crashed for _ in range(240)])  # noqa: C419
    assert not state.crashed and state.speed > 0
    assert min(abs(state.x - lane) for lane in LANES) < 2


def test_gear_and_boost_keys():
    _, player, state = on_the_road("chase_hq_car", "manual")
    player.hold(pygame.K_x, pygame.K_SPACE)
    assert (state.gear_name, state.boosting, state.boost_charges) == ("HIGH", True, 2)
    player.hold(pygame.K_z)
    assert state.gear_name == "LOW"


def test_a_top_down_race_by_keyboard_with_an_upgrade():
    race = PlanarRace(retro.load_spec("super_sprint_car"))
    player, jumps = Player(race, PlanarView(race)), 0
    while race.player.finish_time is None:
        player.follow_the_autopilot()
        jumps += race.player.vehicle.state.airborne
        assert race.time < 80
        assert all(abs(race.track.offset(racer.position, racer.progress)) < BARRIER for racer in race.racers)
    player.view(player.screen)
    assert jumps and race.wrenches
    assert all(race.lap_of(racer) == 3 for racer in race.racers)
    player.hold(pygame.K_3)
    player.hold(pygame.K_RETURN)
    assert (race.round, race.player.finish_time) == (2, None)
    assert race.player.vehicle.display(race.player.vehicle.params.top_speed) == pytest.approx(140 * 1.06)


def test_top_down_oil_spins_and_a_wall_wrecks():
    race = PlanarRace(retro.load_spec("super_sprint_car"))
    race.time, me, player = 0.0, race.player, Player(race, lambda screen: None)
    me.vehicle.place(race.track.slicks[0].centre, speed=200)
    me.progress = race.track.nearest(me.position)
    player.hold()
    assert me.vehicle.state.spinning
    me.vehicle.place((*race.track.point(me.progress - 8), 0), speed=race.spec.top_speed)
    assert any([player.hold(pygame.K_UP) or me.vehicle.state.crashed for _ in range(120)])  # noqa: C419
    assert not me.vehicle.state.crashed


@pytest.mark.filterwarnings("ignore:no fast renderer")
def test_the_window_runs_until_escape(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    race = RoadRace(retro.load_spec("arcade_bike"))
    view = RoadView(race)

    def draw_and_type(screen):
        view(screen)
        key = pygame.K_ESCAPE if race.player.state.speed > 2 else pygame.K_UP
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))
        assert race.player.state.tick < 300

    shell.play(race, draw_and_type, "test")
    assert race.player.state.speed > 2


@pytest.mark.parametrize("demo", ["road", "planar"])
@pytest.mark.parametrize("preset", ["pole_position_car", "enduro_racer_bike", "spy_hunter_boat"])
def test_screenshots(demo, preset, tmp_path):
    arguments = [
        demo,
        preset,
        "--seconds",
        "2.5",
        "--assist",
        "easy",
        "--screenshot",
        str(tmp_path / "a.png"),
    ]
    assert CliRunner().invoke(retro_app, arguments, catch_exceptions=False).exit_code == 0
    image = pygame.image.load(tmp_path / "a.png")
    assert image.get_size() == (1280, 720)
    assert len({tuple(image.get_at((x, y))) for x in range(0, 1280, 16) for y in range(0, 720, 16)}) > 100


def test_list_and_new(tmp_path):
    run, file = CliRunner().invoke, str(tmp_path / "car.toml")
    assert [row["name"] for row in json.loads(run(retro_app, ["list", "--json"]).stdout)["presets"]] == [
        *retro.PRESETS
    ]
    assert run(retro_app, ["new", "sci_car", file]).exit_code == 0
    for arguments, message in (
        (["new", "arcade_bike", file], "already exists"),
        (["road", "outrun"], "did you mean"),
    ):
        with pytest.raises(FishtailError, match=message):
            run(retro_app, arguments, catch_exceptions=False)
    assert retro.load_spec(file) == retro.PRESETS["sci_car"]()


def test_the_demos_use_only_public_names():
    for file in Path(shell.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("fishtail"):
                assert node.module == "fishtail.retro"
                assert {alias.name for alias in node.names} <= set(retro.__all__)
