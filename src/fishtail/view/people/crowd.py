"""Draws the people of a render state that are in view, with their weapons and shadows."""

import math
from typing import NamedTuple

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import BOARD, DOWN, SIT, STAND
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette
from fishtail.view.actor_set import ActorSet
from fishtail.view.culling import Frustum, visible_rows
from fishtail.view.effects.decals import Decals
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.box_batch import Boxes, crossed, unit
from fishtail.view.people import postures, skeleton
from fishtail.view.people.postures import BLOW_SECONDS, HOLDS
from fishtail.view.people.skeleton import BARREL, LEFT_FOOT, LEFT_HAND, NECK, RIGHT_HAND
from fishtail.view.people.weapon_looks import PARTS, WeaponLook, look_of
from fishtail.world.drawing import Drawing, rotation_matrices
from fishtail.world.world import World

MAX_FIGURES = 128  # the nearest
RANGE = 120.0  # m

_EASING = 0.06  # s, from one pose to the next
_DRIVE_BY = 0.9  # s for which a seated shooter's arm stays out
_SHADOW_REACH, _SUN_REACH = 6.0, 120.0  # m
_SUN_TURNS = 8  # frames between two looks at whether somebody is in the shade
_SHADOW_WAY = -palette.TO_SUN * (1, 1, 0) / palette.TO_SUN[2]  # for each metre of height
_MOTION = np.dtype(
    [
        ("id", "i8"),
        ("seated", "?"),
        ("pose", "f8", (8, 3)),
        ("travel", "f8", 3),
        ("phase", "f8"),
        ("sun", "f8"),
    ]
)


class _Frames(NamedTuple):
    """Where each figure's own frame is in the world."""

    origins: Array
    axes: Array
    scales: Array


class Crowd:
    def __init__(self, parent: nodes.NodePath, actor_set: ActorSet, ground: World) -> None:
        self._actor_set, self._ground = actor_set, ground
        self.boxes = Boxes(parent, "people", MAX_FIGURES * (len(skeleton.SIZES) + PARTS))
        self._shadows = Decals(parent, "people's shadows", MAX_FIGURES, order=3)
        self._motion, self._time, self._turn = np.zeros(0, _MOTION), -math.inf, 0
        self.muzzles: dict[int, Array] = {}  # of the weapons that are drawn, by their holders' ids

    def show(
        self, drawing: Drawing, axes: Array, render_state: CityRenderState, frustum: Frustum | None
    ) -> None:
        figures = self._chosen(drawing, render_state, frustum)
        seconds, self._time, self.muzzles = min(max(drawing.time - self._time, -1.0), 1.0), drawing.time, {}
        if not len(figures):
            self.boxes.clear()
            self._shadows.pool.clear()
            return
        scales = np.full(len(figures), render_state.params.person_height / skeleton.HEIGHT)
        turns = rotation_matrices(figures["orientation"])
        frames = _Frames(
            figures["position"] - turns[:, :, 2] * render_state.params.person_height / 2, turns, scales
        )
        poses = postures.poses_on_foot(figures)
        for row in np.flatnonzero(figures["act"] == SIT).tolist():
            self._seat(row, figures[row], drawing, axes, frames, poses)
        looks = [look_of(*weapon) for weapon in render_state.params.weapons]
        armed, free_hands = _pose_weapon_arms(figures, looks, frames.axes, poses)
        poses = self._animated(figures, poses, frames.axes, free_hands, seconds)
        sun = self._sunlit(figures)
        self._cast_shadows(figures, frames, sun)

        starts, ends = skeleton.limbs(poses)
        colours = np.array([skeleton.outfit(*each) for each in figures[["kind", "id"]].tolist()])
        colours[figures["ghost"], :, :3] += 0.3 + 0.3 * math.sin(drawing.time * 20)
        to_world, count = frames.axes.transpose(0, 2, 1) * scales[:, None, None], len(skeleton.SIZES)
        sizes = np.tile(skeleton.SIZES, (len(figures), 1, 1))
        sizes[..., :2] *= scales[:, None, None]
        boxes = [
            *((points @ to_world + frames.origins[:, None]).reshape(-1, 3) for points in (starts, ends)),
            *(frames.axes[:, :, 1].repeat(count, axis=0), sizes.reshape(-1, 3)),
            *(colours.reshape(-1, 4), sun.repeat(count)),
        ]
        if len(render_state.limbs):
            _follow_ragdolls(
                figures, render_state.limbs, render_state.params.person_height / skeleton.HEIGHT, boxes
            )
        if armed:
            rows = list(armed)
            grips = (poses[rows, RIGHT_HAND, None] @ to_world[rows])[:, 0] + frames.origins[rows]
            barrels = unit((poses[rows, BARREL, None] @ to_world[rows])[:, 0])
            held = self._weapons(figures["id"][rows].tolist(), list(armed.values()), grips, barrels)
            boxes = [
                np.concatenate(pair) for pair in zip(boxes, (*held, sun[rows].repeat(PARTS)), strict=True)
            ]
        self.boxes.show(*boxes)

    def _chosen(self, drawing: Drawing, render_state: CityRenderState, frustum: Frustum | None) -> Array:
        figures = render_state.people
        in_view = np.isin(figures["vehicle"], self._actor_set.ids_with_visible_interior(drawing)) & (
            figures["act"] == SIT
        )
        figures = figures[(figures["act"] != SIT) | in_view]
        chosen: Array = figures[np.sort(visible_rows(frustum, figures["position"], RANGE, MAX_FIGURES, 3.0))]
        return chosen

    def _seat(
        self, row: int, figure: Array, drawing: Drawing, axes: Array, frames: _Frames, poses: Array
    ) -> None:
        """It goes by the vehicle as that is drawn, and so leans with a bike."""
        body = drawing.layout.row_of(int(figure["vehicle"]))
        assert body is not None
        actor = self._actor_set.actors[body]
        spec, turn = actor.spec, axes[body]
        assert isinstance(spec, VehicleSpec)
        number = min(max(int(figure["seat"]), 0), len(spec.seats) - 1)
        seat = postures.seated(spec, number, actor.model.headroom(number))
        base = drawing.poses["position"][body] - turn[:, 2] * spec.ride_height
        if actor.lean:
            cos, sin = math.cos(actor.lean), math.sin(actor.lean)
            turn = turn @ np.array([(1, 0, 0), (0, cos, sin), (0, -sin, cos)])
        frames.origins[row], frames.axes[row], frames.scales[row] = (
            base + turn @ seat.cushion,
            turn,
            seat.scale,
        )
        poses[row] = seat.alive if figure["health"] > 0 else seat.slumped

    def _animated(
        self, figures: Array, poses: Array, axes: Array, free_hands: Array, seconds: float
    ) -> Array:
        """Each eases on from its last frame, if it was drawn then."""
        acts, motion, last = figures["act"], np.zeros(len(figures), _MOTION), self._motion
        walks = ((acts == STAND) | (acts == BOARD)) & figures["grounded"]
        over_ground = (figures["velocity"] - figures["ground_velocity"]) * walks[:, None]
        motion["id"], motion["seated"], motion["phase"] = figures["id"], acts == SIT, figures["id"]
        motion["pose"], motion["travel"] = poses, (over_ground[:, None] @ axes)[:, 0]
        motion["sun"] = -1
        if len(last):
            last = last[np.minimum(np.searchsorted(last["id"], motion["id"]), len(last) - 1)]
            known = (last["id"] == motion["id"]) & (last["seated"] == motion["seated"])
            motion["sun"][known] = last["sun"][known]
            kept = known * math.exp(-abs(seconds) / _EASING)
            # A shot leaves at once, so the arms are there at once.
            motion["pose"] += (last["pose"] - poses) * (kept * (figures["shot_time"] > 0.04))[:, None, None]
            motion["travel"] += (last["travel"] - motion["travel"]) * kept[:, None]
            rates = postures.stride_frequency(np.linalg.norm(motion["travel"], axis=1))
            motion["phase"][known] = (last["phase"] + math.tau * seconds * rates)[known]
        self._motion, poses = motion, motion["pose"].copy()
        postures.add_stride(poses, motion["travel"], motion["phase"], free_hands)
        for row in np.flatnonzero((acts != STAND) & (acts < DOWN)).tolist():
            figure = figures[row]
            postures.add_action(poses[row], figure["act"], figure["act_time"], figure["position"][2])
        return poses

    def _sunlit(self, figures: Array) -> Array:
        sun: Array = self._motion["sun"]
        self._turn = (self._turn + 1) % _SUN_TURNS
        if len(due := np.flatnonzero((sun < 0) | (self._turn == 0))):
            sun[due] = ~self._ground.raycast(
                figures["position"][due], palette.TO_SUN, _SUN_REACH, against="level"
            ).hit
        return sun

    def _cast_shadows(self, figures: Array, frames: _Frames, sun: Array) -> None:
        hits = self._ground.raycast(figures["position"], -UPWARD, _SHADOW_REACH, against="level")
        heights, spines = hits.distance, frames.axes[:, :, 2]
        rows = np.flatnonzero(hits.hit & (figures["act"] != SIT))
        slant, spines = sun[rows, None] * _SHADOW_WAY, spines[rows]
        reach = (spines * (1, 1, 0) + slant * spines[:, 2:]) * 0.9
        way = unit(reach + _SHADOW_WAY * 1e-3)
        centres = hits.point[rows] + slant * heights[rows, None]
        colours = np.tile((10.0, 16.0, 38.0, 0.0), (len(rows), 1))
        colours[:, 3] = 125 * (1 - heights[rows] / _SHADOW_REACH)
        self._shadows.show(centres, hits.normal[rows], reach + way * 0.35, 0.36, colours)

    def _weapons(self, ids: list[int], looks: list[WeaponLook], grips: Array, barrels: Array) -> list[Array]:
        parts, sides = np.array([look.parts for look in looks]), unit(crossed(UPWARD, barrels))
        lines = grips[:, None] + crossed(barrels, sides)[:, None] * parts[..., 2:3]
        starts, ends = (lines + barrels[:, None] * parts[..., i, None] for i in (0, 1))
        self.muzzles = dict(zip(ids, ends[:, 0], strict=True))
        sizes = np.concatenate([parts[..., 3:], np.ones_like(parts[..., :1])], axis=2)
        colours = np.concatenate([look.colours for look in looks])
        return [
            starts.reshape(-1, 3),
            ends.reshape(-1, 3),
            sides.repeat(PARTS, 0),
            sizes.reshape(-1, 3),
            colours,
        ]


def _follow_ragdolls(figures: Array, limbs: Array, scale: float, boxes: list[Array]) -> None:
    """Move the starts, ends and sides of the boxes of those who have a ragdoll."""
    ragdolls = limbs.reshape(-1, LIMB_COUNT)
    _, rows, found = np.intersect1d(figures["id"], ragdolls["id"][:, 0], return_indices=True)
    own = ragdolls[found][:, skeleton.BOX_LIMBS]
    turns = rotation_matrices(own["orientation"].reshape(-1, 4)).reshape(*own.shape, 3, 3)
    centres = figures["position"][rows, None] + own["offset"]
    starts, ends, sides = (each.reshape(len(figures), -1, 3) for each in boxes[:3])
    for points, on_limbs in zip((starts, ends), postures.BOXES_ON_LIMBS, strict=True):
        points[rows] = centres + np.einsum("nbij,bj->nbi", turns, on_limbs * scale)
    sides[rows] = turns[..., 1]


def _pose_weapon_arms(
    figures: Array, looks: list[WeaponLook], axes: Array, poses: Array
) -> tuple[dict[int, WeaponLook], Array]:
    """Pose the arms of those who fight. Return the weapons to draw by row, and whose arms swing freely."""
    armed, free_hands = {}, np.ones(len(figures))
    able = ((figures["act"] == STAND) | (figures["act"] == SIT)) & (figures["health"] > 0)
    for row in np.flatnonzero(able & ((figures["weapon"] > 0) | (figures["shot_time"] < _DRIVE_BY))).tolist():
        figure, pose = figures[row], poses[row]
        look, since, lit = looks[figure["weapon"]], figure["shot_time"], figure["fuse"] > 0
        is_blow = since < BLOW_SECONDS and look.hold in ("fists", "thrown")
        if figure["act"] == SIT:
            if since > _DRIVE_BY and not lit:
                continue
            pose[BARREL] = way = np.array([math.cos(figure["aim"]), math.sin(figure["aim"]), 0.0]) @ axes[row]
            pose[RIGHT_HAND] = pose[NECK] + way * 0.62 + (0, -0.05, -0.04)
        else:
            is_aimed = (figure["aiming"] or since < _DRIVE_BY) and (figure["pop_up"] or not figure["covered"])
            hold = postures.WIND_UP if lit else HOLDS[look.hold][bool(is_aimed)]
            if is_blow:
                hold = postures.PUNCH if look.hold == "fists" else postures.THROW
            if hold:
                postures.apply_hold(pose, hold)
                free_hands[row] = 0.0
            if look.flash and since < BLOW_SECONDS:
                pose[LEFT_HAND:LEFT_FOOT, 0] -= (
                    0.15 * look.flash * math.sin(math.pi * (since / BLOW_SECONDS) ** 0.5)
                )
        if look.hold != "fists" and not is_blow:
            armed[row] = look
    return armed, free_hands
