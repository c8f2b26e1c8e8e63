"""`fishtail serve`"""

import logging
import math
import os
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fishtail.cli.options import crowd_options, director_options
from fishtail.cli.options.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.output import JsonFlag, print_json
from fishtail.cli.overwrite_guard import check_distinct, check_writable, register_model_files
from fishtail.cli.signals import defer_signals
from fishtail.common.errors import FileError
from fishtail.common.files import unused_path

if TYPE_CHECKING:
    from fishtail.city.city import City
    from fishtail.net.server.server import Server


@with_level_options
def serve(
    level: Annotated[str | None, typer.Option(help=f"{LEVEL_HELP} The city, or a resumed save's.")] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Only this machine reaches the default.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="A UDP port. 0 is any that is free, or a resumed save's.")] = 0,
    vehicle: Annotated[
        str | None,
        typer.Option(help="A class or a file, for new players: muscle, or offroader with --director."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the game here, and resume from it if it exists.")
    ] = None,
    save_every: Annotated[float, typer.Option(help="Seconds between two saves.")] = 5.0,
    max_players: Annotated[int, typer.Option(help="Beside 16 spectators.")] = 32,
    seconds: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording for `fishtail replay`.")] = None,
    hz: Annotated[float | None, typer.Option(help="Ticks a second: 60, or a resumed save's.")] = None,
    as_json: JsonFlag = False,
    traffic: crowd_options.TrafficOption = None,
    pedestrians: crowd_options.PedestriansOption = None,
    chasers: crowd_options.ChasersOption = None,
    police: crowd_options.PoliceOption = None,
    armed: crowd_options.ArmedFlag = False,
    peaceful: crowd_options.PeacefulFlag = False,
    director: director_options.DirectorOption = None,
    director_url: director_options.UrlOption = None,
    director_model: director_options.ModelOption = None,
    *,
    level_options: dict[str, Any],
) -> None:
    """Run a city for others to join, and print their join code."""
    from fishtail.city.city import City
    from fishtail.city.intent import arm
    from fishtail.cli.options import resume_options
    from fishtail.common import checks
    from fishtail.level.loading import load_level
    from fishtail.net.server.saves import key_file
    from fishtail.net.server.server import Server
    from fishtail.pilot.directing.director import Director
    from fishtail.spec.loading import load_vehicle

    check_writable(save, record)
    key = save and key_file(save)
    check_distinct({"--save": save, "the save's key": key, "--record": record})
    length = math.inf if seconds is None else checks.number("--seconds", seconds, 0)
    provider = director_options.chosen_provider(director, director_url, director_model)
    crowd = crowd_options.CrowdOptions(traffic, pedestrians, chasers, police, armed)
    crowd.check(is_alone=provider is not None)
    directors = [Director("Pilot", provider)] if provider else []
    vehicle = vehicle or ("offroader" if provider else "muscle")
    register_model_files(load_vehicle(vehicle))
    options: dict[str, Any] = {"host": host, "port": port, "vehicle": vehicle, "max_players": max_players}
    options |= {"save_every": save_every, "on_join": lambda _, person: arm(person)}

    resumed = save if save and os.path.lexists(save) else None
    level_name = "city" if level is None else level
    if resumed:
        city = _saved_city(resumed, directors)
        if level is not None or level_options:
            resume_options.check_level(city, resumed, level_name, level_options)
        resume_options.check_settings(city, resumed, hz, crowd, peaceful)
    else:
        city = City(
            load_level(level_name, **level_options),
            60 if hz is None else hz,
            rules={"damage": not peaceful, "wanted": not peaceful},
        )
        crowd.add_to(city, by_default=provider is None)
        _attach_directors(city, directors, vehicle)
    check_writable(save, key, record)
    if resumed and record:
        record = unused_path(record)  # The earlier part of the game is in the first.
    server = Server._from_save(city, resumed, **options) if resumed else Server(city, save=save, **options)
    with defer_signals(server.stop), server, city.recording(record) if record else nullcontext():
        _attach_directors(city, directors, vehicle)
        _announce(server, as_json, resumed)
        server.run(length)
    summary = directors[0].summary() if directors else None
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        director_options.print_summary(summary, (save, record))
    director_options.exit_if_failed(summary)


def _saved_city(save: Path, directors: list[Any]) -> "City":
    from fishtail.city.city import City

    try:
        return City.load(save, directors)
    except FileError as error:
        raise FileError(f"{error}{'; give --director again' * ('director-' in str(error))}") from None


def _attach_directors(city: "City", directors: list[Any], vehicle: str) -> None:
    """Add each director, with a piloted car unless the save already has one."""
    from fishtail.pilot.pilot import Pilot

    for director in directors:
        if "Pilot" not in city.systems:
            city.add_system(Pilot(city.spawn(vehicle)), "Pilot")
        if director not in city.systems.values():
            city.add_system(director)


def _announce(server: "Server", as_json: bool, resumed: Path | None) -> None:
    city = server.city
    log = logging.getLogger("fishtail.net")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler(sys.stderr)]
    if resumed:
        log.info("Resumed %s at %.1f s, with its own level, crowds and rules.", resumed, city.time)
    if as_json:
        print_json({"join": server.code, "level": city.level.name, "tick": city.tick})
    else:
        print(f"Serving {city.level.name}. Ctrl-C stops it. Whoever has this line can play:\n")
        print(f"  fishtail join {server.code}\n", flush=True)
