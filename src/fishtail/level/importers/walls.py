"""Upright walls round the set pixels of an image."""

import itertools

import numpy as np
from numpy.typing import NDArray

from fishtail.common.errors import LevelError
from fishtail.common.extras import require_extra
from fishtail.compute import array_math
from fishtail.compute.complex_plane import as_complex, modulus, product
from fishtail.compute.records import Floats, Ints
from fishtail.level.importers.polygons import filled
from fishtail.level.parts import Mesh

MAX_OUTLINE = 1_000_000  # sides of pixels
MAX_HOLES = 5_000  # in one wall, since each costs a walk round it

# Just under a half, so that pixels which touch at a corner make one wall with no gap.
_LEVEL = 0.5 - 2**-20
_SLACK = 31 / 64  # of a pixel, by which the outline may move
_ROUNDS = 60
_TOLERANCE = 0.25  # of a pixel, by which a chord may miss the smooth outline
_SMALL_RING, _LONGEST_CHORD = 12, 256  # points
_SHEAR = 2**-20

Points = NDArray[np.complex128]


def walls_round(is_wall: NDArray[np.bool_], cell: float, height: float) -> Mesh:
    """`is_wall[j, i]` is the square from (i, j) to (i + 1, j + 1) times `cell`."""
    require_extra("formats", "contourpy")
    from contourpy import contour_generator

    padded = np.pad(is_wall, 1)
    if sum(np.count_nonzero(np.diff(padded, axis=axis)) for axis in (0, 1)) > MAX_OUTLINE:
        raise LevelError(f"the outline of its walls passes the limit of {MAX_OUTLINE:,} pixels; despeckle it")
    tracer = contour_generator(z=padded, fill_type="ChunkCombinedOffsetOffset")
    outline, ring_starts, wall_starts = (np.asarray(chunks[0]) for chunks in tracer.filled(_LEVEL, 2))
    if np.diff(wall_starts).max() - 1 > MAX_HOLES:
        raise LevelError(f"one of its walls has more than the limit of {MAX_HOLES:,} holes; despeckle it")
    rings = np.repeat(np.arange(len(ring_starts) - 1), np.diff(ring_starts))
    # Each ring ends with its first point again.
    is_new = np.append(rings[1:] == rings[:-1], False)
    traced, rings = as_complex(np.round(2 * outline[is_new]) / 2), rings[is_new]
    smooth, axes = _smooth_outline(traced, rings)
    is_needed = _needed_points(traced, smooth, axes, rings)
    smooth, rings = smooth[is_needed], rings[is_needed]
    is_corner = _turns(smooth, rings) != 0
    corners, rings = smooth[is_corner], rings[is_corner]
    points = np.column_stack([corners.real - 0.5, corners.imag - 0.5])
    here, ahead, above = np.arange(len(points)), _following(rings), len(points)
    sides = np.column_stack([here, ahead, ahead + above, here, ahead + above, here + above]).reshape(-1, 3)
    vertices = np.vstack([np.insert(points * cell, 2, z, axis=1) for z in (0.0, height)])
    triangles = np.vstack([sides, _tops(points, rings, wall_starts) + above])
    return Mesh(vertices, triangles.astype(np.int32), "concrete")


def _following(rings: Ints) -> Ints:
    """The next point round each point's ring."""
    after = np.arange(1, len(rings) + 1)
    return np.where(np.append(rings[1:] == rings[:-1], False), after, np.searchsorted(rings, rings))


def _smooth_outline(points: Points, rings: Ints) -> tuple[Points, Points]:
    """Smooth an outline, since a car would catch on the pixel steps of a slanting wall.

    Each point stays between the middles of the two pixels that it parts, so no gap opens and none closes.
    Also return the axis that each may move along, which is 0 at a true corner.
    """
    ahead, turns = _following(rings), _turns(points, rings)
    behind = np.argsort(ahead, kind="stable")
    # A stair turns one way and then the other. Two turns the same way are a true corner, which stays.
    is_corner = (turns * turns[ahead] > 0) | (turns * turns[behind] > 0)
    axes = np.where(points.real % 1 != 0, 1, 1j) * ~is_corner
    shifts = np.zeros(len(points))
    for _ in range(_ROUNDS):
        moved = points + shifts * axes
        chords = moved[ahead] - moved[behind]
        share = product(moved[behind] - moved, chords.conj()).imag / product(chords, chords.conj()).real
        to_chord = 1j * chords * share
        shifts = np.clip(shifts + 0.8 * (to_chord * axes.conj()).real, -_SLACK, _SLACK)
    # On a binary grid, points that are in line are exactly so.
    taut: Points = points + np.round(shifts * 64) / 64 * axes
    return taut, axes


def _needed_points(traced: Points, taut: Points, axes: Points, rings: Ints) -> NDArray[np.bool_]:
    """Douglas-Peucker on every ring at once, since a corner at each pixel would slow rays and contacts.

    A point may go if the chord past it is near it, and still passes between the middles of its two pixels.
    """
    rows, firsts, ends = (
        np.arange(len(rings)),
        np.searchsorted(rings, rings),
        np.searchsorted(rings, rings, "right"),
    )
    # Keeping a point every so often bounds the number of rounds.
    is_needed = (axes == 0) | ((rows - firsts) % _LONGEST_CHORD == 0) | (ends - firsts <= _SMALL_RING)
    while len(left := np.flatnonzero(~is_needed)):
        kept = np.append(np.flatnonzero(is_needed), len(rings))
        after = np.searchsorted(kept, left)
        start = taut[kept[after - 1]]
        chords = taut[np.where(kept[after] < ends[left], kept[after], firsts[left])] - start
        away, slant = product(taut[left] - start, chords.conj()).imag, (axes[left] * chords.conj()).imag
        with np.errstate(divide="ignore", invalid="ignore"):
            moved = taut[left] - axes[left] * (away / slant)
            is_wrong = ~(
                (np.abs(moved - taut[left]) <= _TOLERANCE) & (np.abs(moved - traced[left]) <= _SLACK)
            )
        if not is_wrong.any():
            break
        errors = np.where(chords == 0, modulus(taut[left] - start), np.abs(away))[is_wrong]
        worst_first = np.argsort(-errors, kind="stable")
        spans = after[is_wrong][worst_first]
        is_needed[left[is_wrong][worst_first][np.unique(spans, return_index=True)[1]]] = True
    needed: NDArray[np.bool_] = is_needed
    return needed


def _turns(points: Points, rings: Ints) -> Floats:
    """At each point, above 0 to the left."""
    ahead = _following(rings)
    sides, turns = points[ahead] - points, np.empty(len(points))
    turns[ahead] = (sides.conj() * sides[ahead]).imag
    return turns


def _tops(points: Floats, rings: Ints, wall_starts: Ints) -> Ints:
    starts = np.searchsorted(rings, np.arange(wall_starts[-1] + 1))
    # Earcut can misplace a hole that is exactly level with another corner, as pixels often are.
    points, tops = array_math.matmul(points, ((1, _SHEAR), (_SHEAR, 1))), []
    for first, last in itertools.pairwise(wall_starts.tolist()):
        start, ends = starts[first], starts[first + 1 : last + 1]
        tops.append(start + filled(points[start : ends[-1]], ends - start))
    return np.concatenate(tops)
