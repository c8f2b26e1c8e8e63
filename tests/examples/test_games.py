"""The football and haulage examples, played by script."""

import runpy
from pathlib import Path

import pytest
from proving_ground import run, time_until

import fishtail as ft

EXAMPLES = Path(__file__).parents[2] / "examples"


def started(name, level, rules):
    game = runpy.run_path(str(EXAMPLES / name))
    world = ft.World(game[level]())
    return world, world.add_system(game[rules](world))


def test_the_rival_scores_on_an_idle_player_and_the_player_can_score_and_jump():
    world, match = started("car_football.py", "pitch", "Match")
    start = world.snapshot()
    assert time_until(world, lambda: match.state[1], 90) < 90
    world.restore(start)
    match.player.place((15, 0), speed=20)
    match.ball.place((22, 0))
    match.rival.place((-30, 0))
    run(world, 2.5)
    assert match.state == [1, 0]
    match.jump()
    run(world, 0.6)
    assert match.player.position[2] > 2


@pytest.mark.parametrize(("speed", "keeps_all"), [(4, True), (25, False)])
def test_a_careful_haulier_delivers_every_crate_and_a_hasty_one_does_not(speed, keeps_all):
    world, job = started("haulage.py", "road", "Job")

    def reaches(x, speed):
        while (job.player.position[0] - x) * speed < 0 and world.time < 90:
            job.player.drive(
                min(max(speed - job.player.speed, -0.3), 0.45), -job.player.heading * (speed > 0)
            )
            world.step()
        job.player.drive(brake=0.15 if keeps_all else 1)
        run(world, 3)

    job.couple()
    assert job.player.trailer is None
    reaches(-1, -1)
    job.couple()
    reaches(195 if keeps_all else 185, speed)
    job.couple()
    world.step()
    assert job.state["delivered"] >= 0
    assert (job.state["delivered"] == 12) == keeps_all
