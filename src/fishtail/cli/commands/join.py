"""`fishtail join`"""

import contextlib
import functools
import hmac
import math
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli.options import view_options
from fishtail.cli.output import JsonFlag, fraction_bar, print_json
from fishtail.cli.overwrite_guard import check_writable
from fishtail.cli.signals import defer_signals
from fishtail.common.errors import FileError, InputError

if TYPE_CHECKING:
    from fishtail.net.client.client import Client
    from fishtail.view.options import ViewOptions
    from fishtail.view.stage import Size

_DEFAULT_SECONDS = 20.0
_LONGEST_VIDEO = 600  # s, as its frames wait in memory
_LONGEST_DRIVE = 1e6


def join(
    code: Annotated[str, typer.Argument(help="The join code that `fishtail serve` printed.")],
    name: Annotated[
        str | None, typer.Option(help="What others see. Give it again to rejoin as that player.")
    ] = None,
    vehicle: Annotated[str | None, typer.Option(help="A class from `fishtail list` to start in.")] = None,
    bot: Annotated[
        bool, typer.Option("--bot", help="Drive by itself, without a window, and report.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Join as a spectator.")] = False,
    seconds: Annotated[
        float | None, typer.Option(help="Leave after this long: 20 for a bot or a video.")
    ] = None,
    party: Annotated[
        int | None, typer.Option(help="Players who give the same number share missions' rewards.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Of a bot's wandering.")] = None,
    as_json: JsonFlag = False,
    video: view_options.VideoOption = None,
    camera: view_options.CameraOption = "chase",
    size: view_options.SizeOption = view_options.DEFAULT_SIZE,
    mute: view_options.MuteFlag = False,
    no_blood: view_options.NoBloodFlag = False,
    reduced_motion: view_options.ReducedMotionFlag = False,
) -> None:
    """Play on a server, watch it, or send it a bot."""
    from fishtail.common import checks
    from fishtail.net.client.client import Client
    from fishtail.net.transport.join_codes import read_code

    for is_wrong, why in (
        (bot and watch, "--bot drives and --watch does not; give one of them"),
        (video and not watch, "--video goes with --watch"),
        (party is not None and (watch or bot), "--party is for a player in a window"),
        (vehicle and watch, "a spectator has no --vehicle"),
        ((as_json or seed is not None) and not bot, "--json and --seed go with --bot"),
    ):
        if is_wrong:
            raise InputError(why)
    if seconds is not None:
        checks.number("--seconds", seconds, 0.01, _LONGEST_VIDEO if video else _LONGEST_DRIVE)
    checks.whole_number("--party", party or 0, 0, 2**31 - 1)
    bot_seed = secrets.randbits(32) if seed is None else checks.whole_number("--seed", seed, 0)
    fingerprint = read_code(code).fingerprint
    key = _key_for(name, fingerprint) if name and not watch else None
    connect = functools.partial(
        Client, code, name or ("bot" if bot else "player"), vehicle=vehicle, watch=watch, key=key
    )
    if bot:
        _run_bot(connect, seconds or _DEFAULT_SECONDS, bot_seed, as_json)
        return
    view_options.require_view()
    sides, view = (
        view_options.parsed_size(size),
        view_options.parse_view_options(camera, no_blood, reduced_motion),
    )
    if video:
        _render_video(connect, video, seconds or _DEFAULT_SECONDS, sides, view, mute)
        return
    from fishtail.play.loop import load_behind_splash, run_window
    from fishtail.play.remote_session import RemotePlayer

    with (
        view_options.window(sides, "give --bot, or --watch with --video") as stage,
        load_behind_splash(stage, connect) as client,
    ):
        if party is not None:
            client.join_party(party)
        run_window(stage, RemotePlayer(stage, client, view), sound=not mute, seconds=seconds or math.inf)


def _key_for(name: str, fingerprint: str) -> str | None:
    """This user's rejoin key for a name on a server, so that nobody else can rejoin under it."""
    from fishtail.common.files import read_bytes
    from fishtail.net.server.saves import write_private

    path = Path(typer.get_app_dir("fishtail"), "player.key")
    with contextlib.suppress(OSError, FileError):  # Without one it can still play.
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_private(path, secrets.token_hex(32).encode())
        message = f"{fingerprint}/{name}".encode(errors="replace")
        return hmac.new(read_bytes(path, 1024), message, "sha256").hexdigest()
    return None


def _run_bot(connect: Callable[[], "Client"], seconds: float, seed: int, as_json: bool) -> None:
    from fishtail.net.bot import Bot

    with connect() as client, fraction_bar("Driving") as progress:
        bot = Bot(client, seed)
        with defer_signals(bot.stop):
            report = bot.drive_for(seconds, progress)
    if as_json:
        print_json(report)
        return
    print(f"{report.name} drove {report.distance_m:.0f} m in {report.seconds:.0f} s")
    print(f"  collisions   {report.collisions}")
    print(f"  corrections  99 % of {report.corrections} within {report.correction_p99_m * 100:.1f} cm")
    print(f"  round trip   {report.round_trip_ms:.0f} ms")
    print(f"  received     {report.received_bytes_per_s / 1000:.1f} kB/s")


def _render_video(
    connect: Callable[[], "Client"],
    video: Path,
    seconds: float,
    size: "Size",
    view: "ViewOptions",
    mute: bool,
) -> None:
    from fishtail.play.loop import video_stage
    from fishtail.play.remote_session import SpectatorCapture
    from fishtail.view.video import check_video_name

    check_video_name(video)
    check_writable(video)
    with connect() as client, fraction_bar("Watching") as progress, defer_signals() as signals:
        capture = SpectatorCapture(client, seconds, progress, lambda: bool(signals))
    with video_stage(size) as stage:
        view_options.make_video(stage, capture.frame_source(stage, view), video, size, capture.seconds, mute)
    print(f"Wrote {video}")
    if capture.interruption:
        raise capture.interruption
