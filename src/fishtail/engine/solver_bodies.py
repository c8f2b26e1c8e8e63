"""Bodies as the substeps see them."""

from fishtail.collision.shapes import BALL, HULL, Shapes
from fishtail.collision.support import Transform
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import (
    WORLD_AXES,
    ZERO,
    Axes,
    Quat,
    Vec3,
    add_scaled,
    axes_of,
    compose,
    put,
    put_quat,
    quat,
    rotation_by,
    times,
    to_world,
    vec,
)
from fishtail.engine.proxies import is_kinematic
from fishtail.engine.tables import SolverBody
from fishtail.vehicle.dynamic_ground import inertia_axes
from fishtail.vehicle.parameters import LEVEL_FRICTION
from fishtail.vehicle.tables import BodyParams, BodyState

_UPRIGHT_INERTIA = 200.0  # multiplies a two-wheeler's roll inertia, so that no blow tips it
_VAST = 1e30


@kernel
def axes_in(body: SolverBody) -> Axes:
    return Axes(vec(body.forward), vec(body.left), vec(body.up))


@kernel
def frame_of(body: SolverBody) -> Transform:
    return Transform(axes_in(body), vec(body.position))


@kernel
def inverse_inertia_of(body: SolverBody) -> Axes:
    """The matrix's columns, so that `to_world` multiplies by it."""
    return Axes(vec(body.inverse_inertia_x), vec(body.inverse_inertia_y), vec(body.inverse_inertia_z))


@kernel
def _set_pose(solved: SolverBody, position: Vec3, orientation: Quat) -> None:
    x, y, z = axes_of(orientation)
    put(solved.position, position)
    put_quat(solved.orientation, orientation)
    put(solved.forward, x)
    put(solved.left, y)
    put(solved.up, z)


@kernel
def _set_inertia(solved: SolverBody, axes: Axes, inverse_inertia: Vec3) -> None:
    x, y, z = axes
    put(solved.inverse_inertia_x, to_world(axes, times(inverse_inertia, Vec3(x.x, y.x, z.x))))
    put(solved.inverse_inertia_y, to_world(axes, times(inverse_inertia, Vec3(x.y, y.y, z.y))))
    put(solved.inverse_inertia_z, to_world(axes, times(inverse_inertia, Vec3(x.z, y.z, z.z))))


@outlined_kernel
def load_pose(solved: SolverBody, body: BodyState, params: BodyParams) -> None:
    x, y, z = vec(params.inverse_inertia)
    inverse_inertia = Vec3(x / _UPRIGHT_INERTIA if params.single_track else x, y, z)
    if solved.least_inertia:
        most = 1.0 / solved.least_inertia
        inverse_inertia = Vec3(min(inverse_inertia.x, most), min(y, most), min(z, most))
    _set_pose(solved, vec(body.position), quat(body.orientation))
    _set_inertia(solved, inertia_axes(body, params) if params.is_skewed else axes_in(solved), inverse_inertia)


@outlined_kernel
def load_kinematic(solved: SolverBody, body: BodyState, time: float) -> None:
    """Where it is some `time` into the tick. Several islands may lean on it, each at its own pace."""
    turned = compose(rotation_by(vec(body.angular_velocity) * time), quat(body.orientation))
    _set_pose(solved, add_scaled(vec(body.position), vec(body.velocity), time), turned)
    _set_inertia(solved, WORLD_AXES, ZERO)
    put(solved.velocity, vec(body.velocity))
    put(solved.spin, vec(body.angular_velocity))


@kernel
def load_body(solved: SolverBody, body: BodyState, params: BodyParams, shapes: Shapes) -> None:
    solved.shape, solved.radius, solved.tolerance = params.shape, params.radius, params.tolerance
    solved.friction, solved.restitution = params.friction, params.restitution
    solved.swing = 0.0 if shapes.ranges[params.shape].form == BALL else params.radius
    solved.is_round, solved.is_parting = shapes.ranges[params.shape].form != HULL, False
    put(solved.first_velocity, vec(body.velocity))
    put(solved.path_velocity, vec(body.velocity))
    put(solved.path_spin, vec(body.angular_velocity))
    solved.least_inertia = 0.0
    solved.is_vehicle = params.wheel_count > 0
    put(solved.first_spin, vec(body.angular_velocity))
    if is_kinematic(body, params):
        solved.inverse_mass, solved.tolerance = 0.0, _VAST
    else:
        solved.inverse_mass = params.inverse_mass
        load_pose(solved, body, params)
        put(solved.velocity, vec(body.velocity))
        put(solved.spin, vec(body.angular_velocity))


@kernel
def load_level(solved: SolverBody) -> None:
    _set_pose(solved, ZERO, Quat(0.0, 0.0, 0.0, 1.0))
    _set_inertia(solved, WORLD_AXES, ZERO)
    put(solved.velocity, ZERO)
    put(solved.spin, ZERO)
    put(solved.path_velocity, ZERO)
    put(solved.path_spin, ZERO)
    solved.inverse_mass, solved.radius, solved.tolerance = 0.0, _VAST, _VAST
    solved.friction, solved.restitution = LEVEL_FRICTION, 0.0
    solved.is_round = solved.is_vehicle = False
