"""One Rapier world, holding some bodies that are near contact and the level round them.

Rapier works in single precision, so each arena has an origin of its own. The kernels apply damping, and
gravity to all that stands on wheels, so it only moves a car at its velocity and parts it from others.
"""

import functools
import math
import operator
from typing import Any, NamedTuple

import msgspec
import numpy as np
import rapier3d as rapier

from fishtail.compute.records import Floats
from fishtail.spec.shapes import Point, face_pyramids
from fishtail.vehicle.parameters import LEVEL_FRICTION, Shape
from fishtail.vehicle.tables import LEVEL_ID, PROP, VEHICLE
from fishtail.world.nearness import PREDICTION_DISTANCE
from fishtail.world.scenery import Scenery

CONTACT_FREQUENCY = 240.0  # Hz; at Rapier's 30, an engine presses one car some centimetres into another
CONTACT_DAMPING = 10.0
SOFT_CCD_REACH = 0.5  # m

_WARM_START = 0.7  # at 1, contacts this stiff keep a stack of crates rocking
_PROP_BOUNCE, _BALL_BOUNCE = (
    0.1,
    0.6,
)  # A vehicle has none: Rapier bounces one corner at a time, which spins it.
_HARD_BLOW = 2.0  # m/s
_FEW = 15  # members; in a greater pile no blow is square, and passes are dear
_MOST_PASSES, _PASS_BUDGET = 40, 120  # over the contacts in a hard blow; the members share the budget
_UPRIGHT_INERTIA = 200.0  # multiplies a two-wheeler's roll inertia, so that no blow tips it
_PIECE_MARK = 1 << 62  # in a collider's user data, beside a piece's number; a body's holds its id


class ArenaState(msgspec.Struct, frozen=True):
    number: int
    group: int
    origin: Point
    solver: bytes


class Touch(NamedTuple):
    point: Point
    normal: Point  # from the second collider to the first


def is_solver_fault(error: BaseException) -> bool:
    """A panic's class cannot be imported, and is no `Exception`."""
    return isinstance(error, rapier.RapierError) or type(error).__name__ == "PanicException"


def tune_contacts(parameters: rapier.IntegrationParameters) -> None:
    parameters.normalized_prediction_distance = PREDICTION_DISTANCE
    parameters.contact_recycling = False  # It would let a contact go 5 cm out of date.
    parameters.warmstart_coefficient = _WARM_START
    parameters.contact_softness = rapier.SpringCoefficients(CONTACT_FREQUENCY, CONTACT_DAMPING)
    parameters.static_contact_softness = rapier.SpringCoefficients(CONTACT_FREQUENCY, CONTACT_DAMPING)


@functools.lru_cache(maxsize=256)
def _solver_shape(shape: Shape) -> rapier.SharedShape:
    points = np.array(shape.points, np.float32)
    if shape.form == "ball":
        return rapier.SharedShape.ball(shape.rounding)
    if shape.form not in ("barrel", "cone"):
        # Rapier sees four corners of a face at most, and a body would sink by the others.
        parts = [points, *(np.array(pyramid, np.float32) for pyramid in face_pyramids(shape.points))]
        hulls: Any = [(rapier.Isometry3.identity(), rapier.SharedShape.convex_hull(part)) for part in parts]
        return rapier.SharedShape.compound(hulls) if len(hulls) > 1 else hulls[0][1]
    (_, _, bottom), (radius, _, top) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    make = rapier.SharedShape.cylinder if shape.form == "barrel" else rapier.SharedShape.cone
    # Rapier's round shapes stand along y.
    upright = rapier.Isometry3(
        (0.0, 0.0, (top + bottom) / 2), rapier.Rotation3.from_scaled_axis((math.pi / 2, 0.0, 0.0))
    )
    return rapier.SharedShape.compound([(upright, make((top - bottom) / 2, radius))])


class Arena:
    def __init__(self, number: int, group: int, origin: Point, solver: rapier.PhysicsWorld) -> None:
        self.number, self.group, self.origin = number, group, np.array(origin)
        self._solver, self._events = solver, rapier.ChannelEventCollector()
        solver.set_num_threads(1)
        solver.event_handler = self._events  # type: ignore[assignment]
        self._handles = {body.user_data: handle for handle, body in solver.rigid_bodies}
        # Rapier's stubs want its own vectors, but tuples are four times as fast.
        self.members: dict[int, Any] = {
            key: solver.rigid_bodies[handle] for key, handle in self._handles.items()
        }
        self.guests = {
            key: self.members.pop(key) for key in list(self.members) if not self.members[key].is_dynamic
        }
        self._falling = {key for key, member in self.members.items() if member.gravity_scale}
        self._pieces: dict[int, rapier.ColliderHandle] = {}
        self.ids: dict[int, int] = {}  # by the index of a collider's handle
        for handle, collider in solver.colliders:
            self._note_collider(handle, collider.user_data)

    @classmethod
    def empty(cls, number: int, group: int, origin: Point, scenery: Scenery, gravity: float) -> "Arena":
        solver = rapier.PhysicsWorld(gravity=(0.0, 0.0, -gravity))
        tune_contacts(solver.integration_parameters)
        if scenery.plane_height is not None:
            plane = rapier.Collider.halfspace((0.0, 0.0, 1.0)).translation(
                (0.0, 0.0, scenery.plane_height - origin[2])
            )
            solver.add_collider(plane.friction(LEVEL_FRICTION).user_data(LEVEL_ID))
        return cls(number, group, origin, solver)

    @classmethod
    def from_state(cls, state: ArenaState) -> "Arena":
        return cls(state.number, state.group, state.origin, rapier.PhysicsWorld.restore(state.solver))

    def state(self) -> ArenaState:
        x, y, z = self.origin.tolist()
        return ArenaState(self.number, self.group, (x, y, z), self._solver.snapshot())

    def insert(self, body: np.void, params: np.void, shape: Shape, *, guest: bool = False) -> None:
        """Add a member, which the solver moves, or a guest, which moves as it is told."""
        body_id, (roll, pitch, yaw) = int(params["id"]), params["inertia"].tolist()
        inertia = (roll * _UPRIGHT_INERTIA if params["single_track"] else roll, pitch, yaw)
        bounce = 2 * _BALL_BOUNCE if shape.rounding else _PROP_BOUNCE * (params["kind"] == PROP)
        collider = (
            rapier.Collider.new(_solver_shape(shape))
            .mass_properties(rapier.MassProperties((0.0, 0.0, 0.0), float(params["mass"]), inertia))
            .friction(float(params["friction"]))
            .friction_combine_rule(rapier.CoefficientCombineRule.MIN)
            .restitution(float(bounce))
            .active_events(rapier.ActiveEvents.CONTACT_FORCE_EVENTS)
            .user_data(body_id)
        )
        builder = rapier.RigidBody.kinematic_velocity_based()
        if not guest:
            builder = rapier.RigidBody.dynamic().soft_ccd_prediction(SOFT_CCD_REACH).ccd_enabled(True)
        builder = (
            builder.can_sleep(False).gyroscopic_forces(False).allow_fast_rotation(params["kind"] != VEHICLE)
        )
        pose = self._pose(body["previous_position"], body["previous_orientation"])
        handle = self._solver.add_body(builder.position(pose).user_data(body_id), [collider])
        inserted = self._solver.rigid_bodies[handle]
        self._handles[body_id] = handle
        self._falling.add(body_id)  # as a new body does
        (self.guests if guest else self.members)[body_id] = inserted
        self._note_collider(inserted.colliders[0], body_id)

    def hitch(self, tractor: np.void, trailer: np.void) -> None:
        """Join two members, given by their builds, on a ball."""
        joint = rapier.SphericalJointBuilder().contacts_enabled(False)
        joint = joint.local_anchor1(tuple(tractor["hitch"].tolist())).local_anchor2(
            tuple(trailer["hitch"].tolist())
        )
        self._solver.impulse_joints.insert(
            self._handles[tractor["id"]], self._handles[trailer["id"]], joint.build(), True
        )

    def remove(self, body_id: int) -> None:
        if body_id in self._handles:
            (self.members if body_id in self.members else self.guests).pop(body_id)
            self._solver.remove_body(self._handles.pop(body_id))

    def let_fall(self, ids: set[int]) -> None:
        """Have the solver apply gravity to these members, and to no others."""
        for body_id in (ids ^ self._falling) & self.members.keys():
            self.members[body_id].gravity_scale = float(body_id in ids)
        self._falling = ids

    def steer_guest(self, body_id: int, body: np.void) -> None:
        guest = self.guests[body_id]
        guest.position = self._pose(body["previous_position"], body["previous_orientation"])
        guest.linvel, guest.angvel = (
            tuple(body["velocity"].tolist()),
            tuple(body["angular_velocity"].tolist()),
        )

    def show_only(self, pieces: set[int], scenery: Scenery) -> None:
        for piece in sorted(self._pieces.keys() - pieces):
            self._solver.remove_collider(self._pieces.pop(piece))
        for piece in sorted(pieces - self._pieces.keys()):
            if (shape := scenery.shape(piece, self.origin)) is not None:
                collider = rapier.Collider.new(shape).friction(LEVEL_FRICTION).user_data(_PIECE_MARK | piece)
                self._note_collider(self._solver.add_collider(collider), _PIECE_MARK | piece)

    def step(self, dt: float, closing_speed: float) -> list[rapier.ContactForceEvent]:
        """Advance, and give an event for each pair of colliders that pushed."""
        parameters = self._solver.integration_parameters
        parameters.dt = dt
        # A contact found beyond this distance has one point, whose blow spins a car into the other.
        parameters.normalized_prediction_distance = max(PREDICTION_DISTANCE, closing_speed * dt)
        # In one pass the first corner takes most of a blow, and a car that meets a wall squarely spins.
        is_clean = closing_speed > _HARD_BLOW and len(self.members) <= _FEW
        passes = min(_PASS_BUDGET // len(self.members), _MOST_PASSES) if is_clean else 1
        parameters.num_internal_pgs_iterations = parameters.num_internal_stabilization_iterations = passes
        self._solver.step()
        return self._events.drain_contact_force_events()

    def touch_of(self, event: rapier.ContactForceEvent) -> Touch | None:
        """The middle of the push behind a force event of the last step."""
        pair = self._solver.narrow_phase.contact_pair(event.collider1, event.collider2)
        if pair is None:
            return None
        x = y = z = total = hardest = 0.0
        for manifold in pair.manifolds:
            for contact in manifold.points:
                weight, (px, py, pz) = contact.impulse + 1e-9, contact.local_p1.to_tuple()
                x, y, z, total = x + px * weight, y + py * weight, z + pz * weight, total + weight
                if weight > hardest:
                    hardest, pushing = weight, manifold
        if not total:
            return None
        pose, normal = self._solver.colliders[pair.collider1].position, pushing.data.normal
        x, y, z = map(
            operator.add,
            self.origin.tolist(),
            pose.transform_point((x / total, y / total, z / total)).to_tuple(),
        )
        return Touch((x, y, z), (-normal if pair.collider1 == event.collider1 else normal).to_tuple())

    def _pose(self, position: Floats, orientation: Floats) -> rapier.Isometry3:
        x, y, z, w = orientation.tolist()
        return rapier.Isometry3(rapier.Vec3(*(position - self.origin).tolist()), rapier.Rotation3(w, x, y, z))

    def _note_collider(self, handle: rapier.ColliderHandle, user_data: int) -> None:
        is_piece = user_data >= _PIECE_MARK
        self.ids[handle.index] = LEVEL_ID if is_piece else user_data
        if is_piece:
            self._pieces[user_data - _PIECE_MARK] = handle


def launch(members: list[Any], velocities: Floats, spins: Floats) -> None:
    # Zipping the columns makes the tuples in C.
    rows = (zip(*vectors.T.tolist(), strict=True) for vectors in (velocities, spins))
    for member, velocity, spin in zip(members, *rows, strict=True):
        member.linvel, member.angvel = velocity, spin


def read_out(members: list[Any]) -> Floats:
    """The position, orientation, velocity and spin of each, in one flat array."""
    numbers: list[float] = []
    for body in members:
        numbers += body.translation.to_tuple()
        numbers += body.rotation.to_tuple()
        numbers += body.linvel.to_tuple()
        numbers += body.angvel.to_tuple()
    return np.fromiter(numbers, np.float64, len(numbers))
