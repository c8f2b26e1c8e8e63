"""Refuses flags that contradict the save that a game or a server resumes."""

from pathlib import Path
from typing import Any

from fishtail.city.city import City
from fishtail.city.state.tables import CHASER, PEDESTRIAN, POLICE
from fishtail.cli.options.crowd_options import CrowdOptions
from fishtail.common.errors import InputError
from fishtail.level.loading import level_names, load_level
from fishtail.level.stored_level import level_digest
from fishtail.world.files.saves import read_save
from fishtail.world.files.stored_state import build_id


def check_level(city: City, save: Path, level: str, options: dict[str, Any]) -> None:
    given = load_level(level, **options)
    if level_digest(given) == level_digest(city.level):
        return
    # Another release's built-in level may differ a little, and the same command must still resume its save.
    is_namesake = given.name == city.level.name
    is_built_in = given.name in level_names() and given is load_level(given.name)
    if not (is_namesake and is_built_in and read_save(save).snapshot.physics.build != build_id()):
        kind = "another version of the level" if is_namesake else "the level"
        raise _refusal(save, f"{kind} {city.level.name!r}", f"--level {level}")


def check_settings(city: City, save: Path, hz: float | None, crowd: CrowdOptions, peaceful: bool) -> None:
    people = city._context.people[~city._context.people["temporary"]]
    kinds = {"pedestrians": PEDESTRIAN, "chasers": CHASER, "police": POLICE}
    saved = {"hz": city.hz, "traffic": city._context.globals.traffic}
    saved |= {name: int((people["kind"] == kind).sum()) for name, kind in kinds.items()}
    given = crowd._asdict() | {"hz": hz}
    for name, value in saved.items():
        if given[name] not in (None, value):
            raise _refusal(save, f"--{name} {value:g}", f"--{name} {given[name]:g}")
    if peaceful and city.rules.damage:
        raise _refusal(save, "damage", "--peaceful")
    pursuers = (people["kind"] == CHASER) | (people["kind"] == POLICE)
    if crowd.armed and not people["stock"][pursuers, 1:].any():
        raise _refusal(save, "unarmed pursuers", "--armed")


def _refusal(save: Path, saved: str, flag: str) -> InputError:
    return InputError(
        f"{save}: its game has {saved}, so it cannot go on with {flag}; "
        "leave that out to resume it, or give --save a new name"
    )


def resumed_game(
    save: Path,
    level: str | None,
    options: dict[str, Any],
    hz: float | None,
    crowd: CrowdOptions,
    peaceful: bool,
) -> City:
    from fishtail.play.saved_game import load_game

    city = load_game(save)
    if level is not None or options:
        check_level(city, save, level or "city", options)
    check_settings(city, save, hz, crowd, peaceful)
    return city
