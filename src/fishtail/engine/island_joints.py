"""The joints of one island through a substep."""

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.spans import window
from fishtail.compute.vectors import length, put, to_world, vec
from fishtail.engine.joint_tree import factor_tree
from fishtail.engine.joints import add_joint, end_substep, error_of, impulse_of, pose_of, warm_joint
from fishtail.engine.solver_bodies import inverse_inertia_of, load_pose
from fishtail.engine.tables import BALL_JOINT, NO_ROW, Blocks, JointState, Scene, SolverBody
from fishtail.vehicle.tables import Model, State

_SLOP = 2e-4  # m or rad of error that is left alone
_STIFFNESS_SHARE = 0.5
_TAUT = 200.0  # m/s^2: a force over the lighter body's mass
_FORCE_GROWTH = 2.0  # of the steady force, from one tick to the next


@outlined_kernel
def stiffen_bodies(model: Model, state: State, scene: Scene, root: int) -> None:
    """A force F at an arm r turns a body back as a spring of F r would, which a light link cannot follow.

    So such a body is given the inertia that keeps that spring stable, as in Andrews, Teichmann and Kry's
    "Geometric stiffness for real-time constrained multibody dynamics".
    """
    islands, number, dt = scene.islands, scene.broad_phase.proxies[root].first_joint, model.options[0].dt
    while number != NO_ROW:
        joint, link = scene.contacts.joints[number], islands.links[number]
        for row, anchor in ((link.body, vec(joint.body_anchor)), (link.base, vec(joint.base_anchor))):
            if islands.bodies[row].inverse_mass:
                body, arm = islands.bodies[row], length(anchor + vec(model.bodies[row].centre))
                body.least_inertia += _STIFFNESS_SHARE * joint.steady_force * arm * dt * dt
                body.swing = max(body.swing, arm)
                load_pose(body, state.bodies[row], model.bodies[row])
        if joint.kind == BALL_JOINT:
            _damp_shaking(joint, islands.bodies[link.base], islands.bodies[link.body], dt)
        number = link.next


@kernel
def _damp_shaking(joint: JointState, a: SolverBody, b: SolverBody, dt: float) -> None:
    """A taut chain's links would buzz for ever. Real ones rub, and this stands for that."""
    excess = joint.steady_force - _TAUT / max(a.inverse_mass, b.inverse_mass)
    if excess <= 0.0 or not a.inverse_mass * b.inverse_mass:
        return
    slip, arm = vec(b.spin) - vec(a.spin), min(length(vec(joint.body_anchor)), length(vec(joint.base_anchor)))
    turn_a, turn_b = to_world(inverse_inertia_of(a), slip), to_world(inverse_inertia_of(b), slip)
    drag = _STIFFNESS_SHARE * excess * arm * dt * dt
    share = drag / (1.0 + drag * length(turn_a + turn_b) / max(length(slip), 1e-12))
    put(a.spin, vec(a.spin) + turn_a * share)
    put(b.spin, vec(b.spin) - turn_b * share)


@kernel
def mass_ratio(scene: Scene, root: int) -> tuple[int, float]:
    """How many joints there are, and the greatest ratio of two masses that they hold."""
    number, count, least, most = scene.broad_phase.proxies[root].first_joint, 0, 1e300, 0.0
    while number != NO_ROW:
        link, count = scene.islands.links[number], count + 1
        for row in (link.body, link.base):
            mobility = scene.islands.bodies[row].inverse_mass
            least, most = min(least, mobility or 1e300), max(most, mobility)
        number = link.next
    return count, most / least


@outlined_kernel
def add_joints(
    model: Model,
    scene: Scene,
    root: int,
    blocks: Blocks,
    hitches: int,
    substep: float,
    is_first: bool,
    is_parting: bool,
) -> Blocks:
    """After the first `hitches` blocks."""
    islands, number, used, drives = scene.islands, scene.broad_phase.proxies[root].first_joint, hitches, 0
    while number != NO_ROW:
        joint, link = scene.contacts.joints[number], islands.links[number]
        link.first_block, link.first_drive, link.blocks, link.drives = used, drives, 0, 0
        if not joint.broken:
            add_joint(model, islands, joint, link, substep, is_parting)
            if is_first:
                warm_joint(islands, joint, link)
        used, drives, number = used + link.blocks, drives + link.drives, link.next
    every, first = islands.blocks, scene.broad_phase.proxies[root].first_joint
    return Blocks(
        blocks.normals,
        blocks.frictions,
        window(every.joints, 0, used),
        window(every.drives, 0, drives),
        every.bounds,
        factor_tree(islands, first) if islands.links[first].next != NO_ROW else window(every.tree, 0, 0),
        every.tree_bodies,
    )


@outlined_kernel
def break_weakest(scene: Scene, root: int, dt: float) -> bool:
    """Break the joint that is furthest past its strength, if any. The substep must then be run again."""
    number, weakest, worst = scene.broad_phase.proxies[root].first_joint, NO_ROW, 1.0
    while number != NO_ROW:
        joint, link = scene.contacts.joints[number], scene.islands.links[number]
        if joint.break_force and not joint.broken:
            load = length(impulse_of(scene.islands, link)) / (joint.break_force * dt)
            weakest, worst = (number, load) if load > worst else (weakest, worst)
        number = link.next
    if weakest != NO_ROW:
        joint = scene.contacts.joints[weakest]
        joint.broken = scene.islands.links[weakest].has_broken = True
        joint.force = worst * joint.break_force
    return weakest != NO_ROW


@outlined_kernel
def end_joints(model: Model, state: State, scene: Scene, root: int, substep: float, memory: float) -> bool:
    """Keep their impulses. Return whether any would be open at the substep's end."""
    islands, number, is_open = scene.islands, scene.broad_phase.proxies[root].first_joint, False
    while number != NO_ROW:
        joint, link = scene.contacts.joints[number], islands.links[number]
        if not joint.broken:
            pose = pose_of(model, islands, joint, link, substep)
            end_substep(islands, joint, link, pose, substep)
            is_open |= error_of(joint, pose) > _SLOP
            for row in (link.body, link.base):
                if islands.bodies[row].inverse_mass and length(vec(link.impulse)) > 0.0:
                    state.bodies[row].contact_time = memory
        number = link.next
    return is_open


@kernel
def note_forces(model: Model, scene: Scene, root: int) -> None:
    """At the end of the tick."""
    number, options = scene.broad_phase.proxies[root].first_joint, model.options[0]
    while number != NO_ROW:
        joint, link = scene.contacts.joints[number], scene.islands.links[number]
        if not joint.broken:
            joint.force = length(vec(link.impulse)) / options.dt
            weight = 10.0 / (
                scene.islands.bodies[link.body].inverse_mass + scene.islands.bodies[link.base].inverse_mass
            )
            joint.steady_force = min(joint.force, _FORCE_GROWTH * joint.steady_force + weight)
        number = link.next
