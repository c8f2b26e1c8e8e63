"""`fishtail serve`"""

import logging
import math
import os
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fishtail.cli import crowding, directing
from fishtail.cli.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.output import JsonFlag, on_interrupt, print_json
from fishtail.cli.paths import check_distinct, check_writable
from fishtail.common.errors import FileError

if TYPE_CHECKING:
    from fishtail.city.city import City
    from fishtail.net.server import Server


@with_level_options
def serve(
    level: Annotated[str, typer.Option(help=LEVEL_HELP)] = "town",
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
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    as_json: JsonFlag = False,
    traffic: crowding.TrafficOption = None,
    pedestrians: crowding.PedestriansOption = None,
    chasers: crowding.ChasersOption = 0,
    police: crowding.PoliceOption = 0,
    armed: crowding.ArmedFlag = False,
    peaceful: crowding.PeacefulFlag = False,
    director: directing.DirectorOption = None,
    director_url: directing.UrlOption = None,
    director_model: directing.ModelOption = None,
    *,
    level_options: dict[str, Any],
) -> None:
    """Run a city for others to join, and print their join code."""
    from fishtail.city.city import City
    from fishtail.city.intent import arm
    from fishtail.common import checks
    from fishtail.level.loading import load_level
    from fishtail.net.server import Server
    from fishtail.pilot.directing.director import Director

    check_distinct({"--vehicle": vehicle, "--level": level, "--save": save, "--record": record})
    check_writable(save)
    check_writable(record)
    length = math.inf if seconds is None else checks.number("--seconds", seconds, 0)
    provider = directing.chosen_provider(director, director_url, director_model)
    crowd = crowding.Crowd(traffic, pedestrians, chasers, police, armed)
    crowd.check(is_alone=provider is not None)
    directors = [Director("Pilot", provider)] if provider else []
    vehicle = vehicle or ("offroader" if provider else "muscle")
    options: dict[str, Any] = {"host": host, "port": port, "vehicle": vehicle, "max_players": max_players}
    options |= {"save_every": save_every, "on_join": lambda _, person: arm(person)}

    if is_resumed := bool(save and os.path.lexists(save)):
        try:
            server = Server.resume(save or "", directors, **options)
        except FileError as error:
            raise FileError(f"{error}{'; give --director again' * ('director-' in str(error))}") from None
    else:
        city = City(load_level(level, **level_options), hz, rules={"damage": not peaceful})
        crowd.add_to(city, by_default=provider is None)
        _direct(city, directors, vehicle)
        server = Server(city, save=save, **options)
    with server, server.city.recording(record) if record else nullcontext(), on_interrupt(server.stop):
        _direct(server.city, directors, vehicle)
        _announce(server, as_json, save if is_resumed else None)
        server.run(length)
    summary = directors[0].summary() if directors else None
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        directing.conclude(summary, (save, record))
    directing.exit_if_failed(summary)


def _direct(city: "City", directors: list[Any], vehicle: str) -> None:
    """Give a director its car, unless a save has."""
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
