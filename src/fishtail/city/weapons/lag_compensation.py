"""Rewinds targets to where a remote player saw them, for the moment of its shot."""

import contextlib
from collections.abc import Iterator

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.state.tables import SIT, PersonState
from fishtail.compute.records import Rows
from fishtail.compute.vectors import Vec3
from fishtail.world.drawing import blend, blend_turns

POSE_INTERVAL = 0.05  # s between stored poses
_RANGE_MARGIN = 30.0  # m that a target may move within the time that is rewound
_TELEPORT_SPEED = 150.0  # m/s, past which a target is not taken back to where it was


def store_poses(context: CityContext) -> None:
    """Only of what is within range of a remote player who holds a gun."""
    table, rules, players = context.store.past, context.rules, context.living_players()
    if len(table.rows):
        oldest = context.tick - context.ticks(rules.shot_rewind_time) - context.ticks(POSE_INTERVAL)
        table.keep(table.rows["tick"] >= oldest)
    shooters = [each for each in players if each.remote and context.weapons[each.weapon].kind == "gun"]
    if not (shooters and rules.shot_rewind_time):
        return
    eyes = np.array([shooter.position for shooter in shooters])
    reaches = [context.weapons[shooter.weapon].range + _RANGE_MARGIN for shooter in shooters]
    for ids, rows, can_be_hit in _targets(context):
        near = (np.linalg.norm(rows["position"][:, None] - eyes, axis=2) < reaches).any(axis=1) & can_be_hit
        first = context.store.add_rows("past", int(near.sum()))
        poses = table.rows[first:]
        poses["tick"], poses["id"] = context.tick, ids[near]
        poses["position"], poses["orientation"] = rows["position"][near], rows["orientation"][near]


@contextlib.contextmanager
def rewound(context: CityContext, shooter: PersonState) -> Iterator[dict[int, Vec3]]:
    """Within it, targets are where the shooter saw them. It gives how far each has moved since, by id."""
    lag, past = min(shooter.lag, round(context.rules.shot_rewind_time * context.hz)), context.store.past.rows
    if not (lag > 0 and len(past)):
        yield {}
        return
    # Weapons run before the physics, so the tables are still those of the last tick.
    now, moves, saved = context.tick - 1, dict[int, Vec3](), []
    for ids, rows, can_be_hit in _targets(context):
        own = np.isin(ids, (shooter.id, shooter.vehicle))
        found, positions, turns = _poses_at(past, now + 1 - lag, now, ids, rows)
        shifts = rows["position"][found] - positions
        moved = (np.linalg.norm(shifts, axis=1) < _TELEPORT_SPEED * lag * context.dt) & (can_be_hit & ~own)[
            found
        ]
        found = found[moved]
        saved.append((rows, found, rows["position"][found], rows["orientation"][found]))
        rows["position"][found], rows["orientation"][found] = positions[moved], turns[moved]
        moves |= {
            key: Vec3(*shift) for key, shift in zip(ids[found].tolist(), shifts[moved].tolist(), strict=True)
        }
    context.body_store.mark_written()
    try:
        yield moves
    finally:
        for rows, found, positions, turns in saved:
            rows["position"][found], rows["orientation"][found] = positions, turns
        context.body_store.mark_written()


def _targets(context: CityContext) -> tuple[tuple[Rows, Rows, Rows], ...]:
    """For people and then for bodies: their ids, their rows, and which are targets."""
    people, store = context.people, context.body_store
    return (
        (people["id"], people, (people["act"] != SIT) | people["open_seat"]),
        (store.body_params.rows["id"], store.bodies.rows, context.car_indices >= 0),
    )


def _poses_at(past: Rows, tick: int, now: int, ids: Rows, rows: Rows) -> tuple[Rows, Rows, Rows]:
    """The rows that have a pose at that tick, and those poses, between the two that are stored nearest."""
    ticks = past["tick"]
    start = int(ticks[ticks <= tick].max(initial=ticks[0]))
    end = int(ticks[ticks > start].min(initial=now))
    before, after = past[ticks == start], past[ticks == end]
    _, found, old = np.intersect1d(ids, before["id"], True, True)
    positions, turns = rows["position"][found], rows["orientation"][found]
    _, kept, new = np.intersect1d(ids[found], after["id"], True, True)
    positions[kept], turns[kept] = after["position"][new], after["orientation"][new]
    share = min(max((tick - start) / max(end - start, 1), 0.0), 1.0)
    return (
        found,
        blend(before["position"][old], positions, share),
        blend_turns(before["orientation"][old], turns, share),
    )
