"""What the readers of centre lines share: options, the guess at a loop, and the step to a road."""

import dataclasses
from typing import Any

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import LevelError
from fishtail.compute.complex_plane import angle_between, as_complex, modulus, phase
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks.laps import one_lap
from fishtail.level.options import Options
from fishtail.level.pieces import Piece
from fishtail.level.roads.centre_line import MODEL_WIDTH, CentreLine
from fishtail.level.roads.road import road
from fishtail.level.routes import Route, checked_banking

DEFAULT_WIDTH = 12.0  # m
MAX_WIDTH = 200.0
MAX_POINTS = 200_000
ROAD_OPTIONS = ("scale", "width", "closed", "flat", "surface", "verge", "wall_height")

_NARROWEST = 0.1  # m


def track(
    points: Floats, widths: Floats | None, options: Options, *, implied_loop: bool, banking: Any = None
) -> Piece:
    line, notes = centre_line(points, widths, options, implied_loop=implied_loop, banking=banking)
    if line.width < MODEL_WIDTH:
        notes.append(
            f"the road is {line.width:.1f} m wide, for model cars; scale 10 makes a 1:10 track full size"
        )
    piece = road(line, options.surface or "tarmac", options.verge, options.wall_height)
    piece.notes += notes + _notes_on_banking(piece.routes["main"])
    return piece


def _notes_on_banking(route: Route) -> list[str]:
    turns = np.diff(np.unwrap(phase(np.diff(as_complex(route.points)))))
    leans = turns * route.banking[1:-1]
    if leans.sum() <= 0.5 * np.abs(leans).sum() + 1e-3:
        return []
    return ["its bends lean outward, since positive banking raises the left edge; negate it if that is wrong"]


def centre_line(
    points: Floats, widths: Floats | None, options: Options, *, implied_loop: bool, banking: Any = None
) -> tuple[CentreLine, list[str]]:
    """A line through (n, 2) or (n, 3) `points`, with (n, 2) `widths` to the left and the right, and notes.

    With `implied_loop`, the format leaves out the step from the last point back to the first.
    """
    check_count(len(points))
    if len(points) < 2:
        raise LevelError(f"a centre line needs at least 2 points, got {len(points)}")
    points = checks.finite_array("points", np.pad(points, ((0, 0), (0, 3 - points.shape[1]))) * options.scale)
    points[:, 2] *= not options.flat
    notes = []
    if options.width or widths is None:
        sides = np.full((len(points), 2), (options.width or DEFAULT_WIDTH) / 2)
        notes += [f"no widths are given, so the road is {DEFAULT_WIDTH:g} m wide"] * (not options.width)
    else:
        sides = widths * options.scale
    across = sides.sum(axis=1)
    if np.median(across) < _NARROWEST or across.max() > MAX_WIDTH:
        raise LevelError(
            f"a road must be from {_NARROWEST:g} to {MAX_WIDTH:g} m wide, got {across.min():g} to "
            f"{across.max():g}; set width or scale"
        )
    closed = _looks_closed(points, implied_loop) if options.closed is None else options.closed
    angles = 0.0 if banking is None else checked_banking(banking, len(points)) * (not options.flat)
    return CentreLine(points, sides[:, 0], sides[:, 1], closed, angles), notes


def single_lap(table: Floats, options: Options, *, is_logged: bool) -> tuple[Floats, Options, list[str]]:
    """One lap of a file's rows (x, y, z and any more), if they go round again and are not said to be open."""
    table = checks.finite_array("points", table, checks.LARGEST)
    table[:, 2] *= not options.flat
    if options.closed is False or not (found := one_lap(table, is_logged=is_logged)):
        return table, options, []
    return found[0], dataclasses.replace(options, closed=True), [found[1]]


def check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise LevelError(f"it has more than the limit of {MAX_POINTS:,} points")


def _looks_closed(points: Floats, implied_loop: bool) -> bool:
    steps = np.diff(points[:, 0] + 1j * points[:, 1])
    steps = steps[steps != 0]
    if len(steps) < 3:
        return False
    gap, length = -steps.sum(), modulus(steps).sum()
    if modulus(gap) <= min(0.02 * length, 50.0):
        return True
    # The missing step is like the others: no longer, and either a small part of the lap or in line with it.
    is_in_line = max(abs(angle_between(steps[-1], gap)), abs(angle_between(gap, steps[0]))) < np.pi / 4
    is_a_step = modulus(gap) <= 1.5 * modulus(steps).max() and (is_in_line or modulus(gap) <= 0.45 * length)
    return implied_loop and bool(is_a_step)
