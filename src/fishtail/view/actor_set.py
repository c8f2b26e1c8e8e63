"""Keeps an actor for every body, and poses them all for each frame."""

import math
import warnings

import numpy as np
from panda3d import core as p3d

from fishtail.city.damage.dents import MAX_DENTS
from fishtail.city.render_state import HATCH_SPEED
from fishtail.common.errors import FishtailError
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.ground import FLAT_TYRE_RADIUS
from fishtail.view import palette
from fishtail.view.actors import Actor, model_of
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models.accessories import HATCH, beacons_lit
from fishtail.view.models.paints import owners_colour, paint_of
from fishtail.view.models.parts import Paint
from fishtail.view.models.vehicle_model import VehicleModel
from fishtail.world.drawing import BodyLayout, Drawing
from fishtail.world.storage.entries import AnySpec, with_models

MAX_LEAN = math.radians(55)  # Balance at an arcade bike's 3 g would put its rider in the road.

_LEAN_SECONDS = 0.09
_FULL_RANGE = 4.5  # of its own lengths, within which a body is always drawn in full
_SQUASH = p3d.Mat4.scale_mat(1.0, 1.15, FLAT_TYRE_RADIUS)
_SHADES = 4  # steps from full shade to full sun
_LAMPS = ("brake", "boost", "left", "right")
_TRAILER_PAINT = Paint(palette.BLUE, palette.BLUE)


def _holds_people(spec: object) -> bool:
    """A model car is driven from afar."""
    return isinstance(spec, VehicleSpec) and scale_of(spec) == 1


class ActorSet:
    def __init__(self, parent: NodePath, gravity: float, occupants: int = 1) -> None:
        self.node = parent.attach_new_node("bodies")
        self.node.set_attrib(nodes.lights())
        self.actors: list[Actor] = []
        self.swinging: set[Actor] = set()
        self.vary_colours = True  # by id; otherwise each has its class's own
        self.first_id = 1  # The vehicle with this id has its class's own colour.
        self.max_detailed = 8
        self.replaces_bad_models = False  # with built ones, where it would raise
        self._gravity, self.occupants = gravity, occupants
        self._wrecked: set[int] = set()
        self._charred: set[Actor] = set()
        self._dented: set[int] = set()
        self._coats: dict[int, int] = {}  # by vehicle: how often it has been resprayed
        self._repainted: set[int] = set()
        self._by_id: dict[int, Actor] = {}
        self._layout: BodyLayout | None = None
        self._index(BodyLayout({}), [])

    def _index(self, layout: BodyLayout, drivers: list[int]) -> None:
        """Tables by row, which last as long as the layout."""
        self._drivers = np.array(drivers, int)
        self._wheels = [holder for actor in self.actors for holder in actor.wheels]
        self._mounts = layout.wheel_params + np.concatenate(
            [np.zeros((0, 3)), *(a.hub_offsets for a in self.actors)]
        )
        # Neither on nor off, so that the next frame sets them all.
        self._flat: Array = np.full(len(self._wheels), -1)
        self._lit: Array = np.full((len(self.actors), len(_LAMPS)), -1)
        self._distant: Array = np.full(len(self.actors), -1)
        self._shown: Array = np.array([actor.is_shown for actor in self.actors], bool)
        self._lengths = np.array(
            [max(getattr(a.spec, "length", 0), 4) if a.model.distant else np.inf for a in self.actors]
        )
        self._sun: Array | None = None
        vehicles = [(row, spec) for row, spec in enumerate(layout.specs) if isinstance(spec, VehicleSpec)]
        self._bikes = [row for row, spec in vehicles if spec.single_track]
        self._roofless = np.array([not getattr(a.spec, "doors", ()) for a in self.actors], bool)
        self._hollow = np.array([_holds_people(actor.spec) for actor in self.actors], bool)
        self._hatches = [row for row, _ in vehicles if HATCH in self.actors[row].doors]
        self._light_bars: dict[str | None, list[int]] = {}
        for row, spec in vehicles:
            if "light-bar" in spec.features:
                self._light_bars.setdefault(spec.livery, []).append(row)

    def actor(self, body_id: int) -> Actor | None:
        return self._by_id.get(body_id)

    def ids_with_visible_interior(self, drawing: Drawing) -> Array:
        """The ids of the vehicles in which people can be seen."""
        ids: Array = drawing.poses["id"][self._hollow & (self._roofless | (self._distant != 1)) & self._shown]
        return ids

    def mark_wrecks(self, conditions: Array) -> None:
        self._wrecked = set(conditions["id"][conditions["health"] <= 0].tolist())
        blown = set(conditions["id"][conditions["exploded"]].tolist())
        owners = zip(self.actors, self._layout.owners, strict=True) if blown and self._layout else ()
        charred = {actor for actor, owner in owners if owner in blown}
        for actor in charred ^ self._charred:
            if actor.node:
                actor.char(actor in charred)
        self._charred = charred

    def set_paints(self, paints: Array) -> None:
        """It takes effect at the next `pose`."""
        coats = dict(paints.tolist())
        self._repainted |= {body_id for body_id, _ in coats.items() ^ self._coats.items()}
        self._coats = coats

    def show_dents(self, dents: Array) -> None:
        """Repairs show at once. Denting takes milliseconds, so one vehicle is done on each frame."""
        dented, has_time = set(dents["vehicle"].tolist()), True
        for body_id in sorted(dented | self._dented):
            if (actor := self._by_id.get(body_id)) and (actor.is_shown or body_id not in dented):
                own = dents[dents["vehicle"] == body_id][:MAX_DENTS]
                if own.tobytes() != actor.dent_bytes and (has_time or not len(own)):
                    actor.set_dents(own)
                    has_time &= not len(own)
        self._dented = dented

    def set_doors(self, actor: Actor, open_doors: set[str]) -> None:
        actor.open_doors = open_doors
        self.swinging.add(actor)

    def pose(
        self, drawing: Drawing, axes: Array, sunlit: Array, eye: Array | None, seconds: float, shown: Array
    ) -> None:
        """Bodies that are not `shown` are left out of the scene."""
        if drawing.layout is not self._layout or self._repainted:
            self._sync_actors(drawing)
        poses, wheels, rows = drawing.poses, drawing.wheels, np.flatnonzero(shown)
        for row in np.flatnonzero(shown != self._shown).tolist():
            self.actors[row].set_shown(bool(shown[row]))
        self._shown, turns = shown, poses["orientation"][rows][:, (3, 0, 1, 2)].tolist()
        for row, at, turn in zip(rows.tolist(), poses["position"][rows].tolist(), turns, strict=True):
            self.actors[row].node.set_pos_quat(tuple(at), p3d.Quat(*turn))
        table = np.zeros((len(wheels), 6))
        table[:, :3] = self._mounts
        table[:, 2] -= wheels["suspension_length"]
        table[:, 3], table[:, 5] = np.degrees(wheels["steer"]), np.degrees(wheels["spin_angle"]) % 360
        near = np.flatnonzero(
            (shown & ~self._choose_detail(poses["position"], eye))[drawing.layout.wheel_bodies]
        )
        for i in np.flatnonzero(wheels["flat"] != self._flat).tolist():
            self._wheels[i].clear_transform()
        for i, row in zip(near.tolist(), table[near].tolist(), strict=True):
            self._wheels[i].set_pos_hpr(*row)
        for i in near[wheels["flat"][near]].tolist():  # Squashed from above, however far it has spun.
            spun = p3d.TransformState.make_hpr(tuple(table[i, 3:])).get_mat()
            self._wheels[i].set_mat(spun * _SQUASH * p3d.Mat4.translate_mat(*table[i, :3]))
        self._flat = wheels["flat"]
        speeds = np.einsum("ni,ni->n", axes[:, :, 0], poses["velocity"])
        self._lean(speeds * np.einsum("ni,ni->n", axes[:, :, 2], poses["angular_velocity"]), seconds)
        self._switch_lamps(drawing, speeds)
        self._shade(sunlit, seconds)
        self._swing_doors(speeds, seconds)

    def _choose_detail(self, positions: Array, eye: Array | None) -> Array:
        """Choose the level of detail. In a crowd, only the largest bodies on screen get all of it."""
        distant = np.zeros(len(positions), bool)
        if eye is not None and np.isfinite(self._lengths).sum() > self.max_detailed:
            # Hysteresis, so that two bodies at the same range do not keep swapping detail.
            ranges = (
                np.linalg.norm(positions - eye, axis=1)
                / self._lengths
                * np.where(self._distant == 1, 1.0, 0.9)
            )
            distant[np.argsort(np.where((ranges > 0) & self._shown, ranges, np.inf))[self.max_detailed :]] = (
                True
            )
            distant &= ranges > _FULL_RANGE
        for row in np.flatnonzero((distant != self._distant) & self._shown):
            self.actors[row].set_distant(bool(distant[row]))
        self._distant = np.where(self._shown, distant, self._distant)
        return distant

    def _lean(self, turning: Array, seconds: float) -> None:
        for row in self._bikes:
            if not (actor := self.actors[row]).is_shown:
                continue
            balance = min(max(math.atan2(turning[row], self._gravity), -MAX_LEAN), MAX_LEAN)
            actor.lean += (balance - actor.lean) * -math.expm1(-seconds / _LEAN_SECONDS)
            actor.base.set_p(-math.degrees(actor.lean))

    def _switch_lamps(self, drawing: Drawing, speeds: Array) -> None:
        driving, lit = drawing.driving, np.zeros_like(self._lit)
        against = (driving["throttle"] * speeds < 0) & (np.abs(speeds) > 0.5)
        braking = against | (driving["brake"] > 0.05) | (driving["handbrake"] >= 0.5)
        lit[:, 0], lit[:, 1] = braking[self._drivers], driving["boosting"]
        for livery, rows in self._light_bars.items():
            lit[rows, 2:] = beacons_lit(livery, drawing.time)
        if self._charred:
            lit[[actor in self._charred for actor in self.actors]] = 0
        for row, lamp in zip(*np.nonzero(lit != self._lit), strict=True):
            self.actors[row].switch(_LAMPS[lamp], lit[row, lamp])
        self._lit = lit

    def _shade(self, sunlit: Array, seconds: float) -> None:
        if self._sun is None:
            self._sun, shown = sunlit.astype(float), np.full(len(sunlit), -1)
        else:
            shown = np.rint(self._sun * _SHADES)
            self._sun += (sunlit - self._sun) * min(seconds * 14, 1.0)
        for row in np.flatnonzero(np.rint(self._sun * _SHADES) != shown):
            self.actors[row].node.set_attrib(nodes.lights(round(self._sun[row] * _SHADES) / _SHADES))

    def _swing_doors(self, speeds: Array, seconds: float) -> None:
        for row in self._hatches:
            actor = self.actors[row]
            actor.open_doors.discard(HATCH)
            if abs(speeds[row]) < HATCH_SPEED and actor.id not in self._wrecked:
                actor.open_doors.add(HATCH)
                self.swinging.add(actor)
        self.swinging = {actor for actor in self.swinging if actor.swing_doors(seconds)}

    def _sync_actors(self, drawing: Drawing) -> None:
        layout, ids = drawing.layout, drawing.poses["id"].tolist()
        drivers = [layout.row_of(owner) or 0 for owner in layout.owners]
        # Models come first, so that one that fails to load leaves everything as it was.
        models: dict[int, VehicleModel] = {}
        before = self._layout.colours if self._layout else {}
        for body_id, spec, row in zip(ids, layout.specs, drivers, strict=True):
            actor, colour = self._by_id.get(body_id), layout.colours.get(ids[row])
            is_repainted = ids[row] in self._repainted or colour != before.get(ids[row])
            if not actor or is_repainted or not (actor.spec is spec or actor.spec == spec):
                models[body_id] = self._model(spec, self._usual_paint(layout.specs[row], ids[row]), colour)
        self.actors = [
            Actor(self.node, body_id, spec, models[body_id])
            if body_id in models
            else self._by_id.pop(body_id)
            for body_id, spec in zip(ids, layout.specs, strict=True)
        ]
        for gone in self._by_id.values():
            gone.node.remove_node()
            self.swinging.discard(gone)
        self._by_id, self._layout = dict(zip(ids, self.actors, strict=True)), layout
        self._repainted = set()
        self._index(layout, drivers)

    def _usual_paint(self, owner: AnySpec, owner_id: int) -> Paint:
        if not isinstance(owner, VehicleSpec):
            return _TRAILER_PAINT
        number = owner_id - self.first_id + 1 if self.vary_colours else 1
        return paint_of(owner, owners_colour(owner, number + self._coats.get(owner_id, 0)))

    def _model(self, spec: AnySpec, usual: Paint, colour: str | None) -> VehicleModel:
        look = (usual, self.occupants, palette.named(colour) if colour else None)
        try:
            return model_of(spec, *look)
        except FishtailError as error:
            if not self.replaces_bad_models:
                raise
            warnings.warn(f"{error}; a built model stands in", stacklevel=1)
            return model_of(with_models(spec, lambda _: None), *look)
