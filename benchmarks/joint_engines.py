"""The jointed scenes in each engine, at its default settings. `places` gives each body's, with z up.

A peer has its own axes, and `AXES` turns ours into them.
"""

import math

import numpy as np
import rapier3d as rapier
from joint_scenes import (
    CARGO,
    CARGO_MASS,
    CARGO_SIZE,
    HITCH,
    TRAILER,
    TRUCK,
    TRUCK_SPEED,
    TRUCK_STARTS,
    Block,
    Limb,
    ragdoll_poses,
    ragdolls,
    stairs,
    truck_blocks,
    truck_controls,
    wheels_of,
)
from scenes import DT
from scipy.spatial.transform import Rotation

import fishtail as ft

FRICTION = 0.7
ENGINE_FORCE = 8000.0  # N a front wheel at full throttle


def stairs_level() -> ft.Level:
    return ft.Level([ft.Plane(), *(ft.Box(block.centre[:2], block.size) for block in stairs())])


class FishtailJoints:
    def __init__(self, scene: str) -> None:
        self.world, self.bodies = ft.World(stairs_level() if scene == "ragdolls" else "flat"), []
        self.has_trucks = scene == "trucks"
        self._add_trucks() if self.has_trucks else self._add_ragdolls()

    def _add_ragdolls(self) -> None:
        for limbs in ragdolls():
            own = []
            for limb in limbs:
                size, turn = (2 * limb.radius, 2 * limb.radius, limb.length), limb.turn.as_quat()
                own.append(
                    self.world.add_prop(limb.centre, size, limb.mass, shape="capsule", orientation=turn)
                )
                if limb.parent is not None:
                    kind, axis = ("ball", limb.way) if limb.hinge is None else ("hinge", limb.hinge)
                    self.world.add_joint(kind, own[-1], own[limb.parent], limb.start, axis, (0, limb.swing))
            self.bodies += own

    def _add_trucks(self) -> None:
        for x, y in TRUCK_STARTS:
            truck, trailer = self.world.spawn(TRUCK, (x, y)), self.world.spawn_trailer(TRAILER, (x - 20, y))
            truck.hitch(trailer)
            cargo = [
                self.world.add_prop(np.add((x, y, 0), at), (CARGO_SIZE,) * 3, CARGO_MASS) for at in CARGO
            ]
            for body in (truck, trailer, *cargo):
                body.set_velocity((TRUCK_SPEED, 0, 0))
            self.bodies += [truck, trailer, *cargo]

    def tick(self) -> None:
        if self.has_trucks:
            self.world.controls.throttle[:], self.world.controls.steer[:] = truck_controls(self.world.tick)
        self.world.step()

    def places(self) -> np.ndarray:
        return np.array([body.position for body in self.bodies])


class FishtailPeople:
    """The city's ragdolls: ten capsules and nine joints too, in their own solver. Its whole tick is timed."""

    def __init__(self, _: str) -> None:
        self.city, self.people = ft.City(stairs_level(), rules={"body_friction": FRICTION}), []
        for feet, turn in ragdoll_poses():
            person = self.city.spawn_person(feet, "dummy")
            person._state.position[:], person._state.orientation[:] = (
                feet + turn.apply((0, 0, 0.9)),
                turn.as_quat(),
            )
            person.damage(100)
            person._state.tilt_rate = 0.0
            self.people.append(person)
        self.tick = self.city.step

    def places(self) -> np.ndarray:
        limbs = np.concatenate([person.limbs for person in self.people])
        return (limbs[:, :3] + limbs[:, 3:6]) / 2


class _Peer:
    """Builds a scene from what each peer supplies."""

    AXES: Rotation

    def build(self, scene: str, which: slice = slice(None)) -> None:
        self.bodies, self.trucks, self.trailers, self.ticks = [], [], [], 0
        self.add_ground(stairs() if scene == "ragdolls" else [])
        for limbs in ragdolls()[which] if scene == "ragdolls" else ():
            own = [self.add_limb(limbs, number) for number in range(len(limbs))]
            for limb, body in zip(limbs[1:], own[1:], strict=True):
                self.join_limb(limbs[limb.parent], own[limb.parent], limb, body)
            self.bodies += own
        for x, y in TRUCK_STARTS if scene == "trucks" else ():
            self._add_truck(np.array((x, y, 0.0)))

    def _add_truck(self, ground: np.ndarray) -> None:
        at, hitch = np.add(ground, (0, 0, TRUCK.ride_height)), ground + HITCH
        behind = np.add(ground, (HITCH[0] - TRAILER.kingpin_x, 0, TRAILER.ride_height))
        truck = self.add_blocks(at, truck_blocks(), TRUCK.mass)
        box = Block((0, 0, 0), (TRAILER.length, TRAILER.width, TRAILER.height))
        trailer = self.add_blocks(behind, [box], TRAILER.mass)
        self.trucks.append(self.add_wheels(truck, TRUCK))
        self.trailers.append(self.add_wheels(trailer, TRAILER))
        self.hitch(truck, hitch - at, trailer, hitch - behind, hitch)
        crate = Block((0, 0, 0), (CARGO_SIZE,) * 3)
        self.bodies += [
            truck,
            trailer,
            *(self.add_blocks(ground + each, [crate], CARGO_MASS) for each in CARGO),
        ]

    def vector(self, ours) -> tuple[float, ...]:
        return tuple(self.AXES.apply(np.array(ours, float)).tolist())

    def half(self, block: Block) -> tuple[float, ...]:
        return tuple(abs(each) / 2 for each in self.vector(block.size))

    def turn(self, limb: Limb) -> Rotation:
        return self.AXES * limb.turn * self.AXES.inv()

    def joint_frame(self, limb: Limb, on: Limb) -> tuple[np.ndarray, Rotation]:
        """In the frame of `on`, with x along the joint's axis."""
        axis = self.vector(limb.way if limb.hinge is None else limb.hinge)
        back = self.turn(on).inv()
        return back.apply(self.vector(limb.start - on.centre)), back * Rotation.align_vectors(
            [axis], [(1, 0, 0)]
        )[0]

    def mounts(self, spec) -> list[tuple[float, ...]]:
        return [self.vector((x, y, 0.62 - spec.ride_height)) for x, y in wheels_of(spec)]

    def places(self) -> np.ndarray:
        return self.AXES.inv().apply([self.place_of(body) for body in self.bodies])


class RapierJoints(_Peer):
    AXES = Rotation.from_euler("x", -math.pi / 2)

    def __init__(self, scene: str) -> None:
        self.world = rapier.PhysicsWorld(gravity=(0.0, -9.81, 0.0))
        self.world.set_num_threads(1)
        self.world.integration_parameters.dt = DT
        self.build(scene)
        self.world.update_query_pipeline()

    def add_ground(self, blocks) -> None:
        self.world.add_collider(rapier.Collider.halfspace((0.0, 1.0, 0.0)).friction(FRICTION))
        for block in blocks:
            box = rapier.Collider.cuboid(*self.half(block)).translation(self.vector(block.centre))
            self.world.add_collider(box.friction(FRICTION))

    def add_limb(self, limbs, number):
        limb = limbs[number]
        body = rapier.RigidBody.dynamic().translation(self.vector(limb.centre))
        capsule = rapier.Collider.capsule_y(limb.length / 2 - limb.radius, limb.radius)
        turned = body.rotation(tuple(self.turn(limb).as_rotvec().tolist()))
        return self.world.add_body(turned, [capsule.mass(limb.mass).friction(FRICTION)])

    def join_limb(self, parent, base, limb, body) -> None:
        masks, axes = rapier.JointAxesMask, rapier.JointAxis
        if limb.hinge is None:
            joint = rapier.GenericJoint.builder(masks.LOCKED_SPHERICAL_AXES).coupled_axes(
                masks.ANG_Y | masks.ANG_Z
            )
            joint = joint.limits(axes.ANG_Y, 0, limb.swing)
        else:
            joint = rapier.GenericJoint.builder(masks.LOCKED_REVOLUTE_AXES).limits(axes.ANG_X, 0, limb.swing)
        first, second = (
            rapier.Isometry3(tuple(at.tolist()), tuple(turn.as_quat().tolist()))
            for at, turn in (self.joint_frame(limb, on) for on in (parent, limb))
        )
        joint = joint.local_frame1(first).local_frame2(second).contacts_enabled(False)
        self.world.impulse_joints.insert(base, body, joint.build())

    def add_blocks(self, at, blocks, mass):
        density = mass / sum(math.prod(block.size) for block in blocks)
        boxes = [
            rapier.Collider.cuboid(*self.half(each)).translation(self.vector(each.centre)) for each in blocks
        ]
        body = (
            rapier.RigidBody.dynamic().translation(self.vector(at)).linvel(self.vector((TRUCK_SPEED, 0, 0)))
        )
        return self.world.add_body(body, [box.density(density).friction(FRICTION) for box in boxes])

    def add_wheels(self, body, spec):
        car = rapier.DynamicRayCastVehicleController(body)
        tuning = rapier.WheelTuning(suspension_stiffness=35, suspension_compression=3, suspension_damping=3.5)
        for mount in self.mounts(spec):
            car.add_wheel(mount, (0.0, -1.0, 0.0), (0.0, 0.0, 1.0), 0.35, 0.33, tuning)
        return car

    def hitch(self, truck, on_truck, trailer, on_trailer, _) -> None:
        joint = rapier.SphericalJointBuilder().contacts_enabled(False)
        joint = joint.local_anchor1(self.vector(on_truck)).local_anchor2(self.vector(on_trailer))
        self.world.impulse_joints.insert(truck, trailer, joint.build())

    def tick(self) -> None:
        world, (throttle, steer) = self.world, truck_controls(self.ticks)
        sets = (world.rigid_bodies, world.colliders, world.query_pipeline)
        for truck, trailer in zip(self.trucks, self.trailers, strict=True):
            for wheel in (0, 1):
                truck.apply_engine_force(wheel, throttle * ENGINE_FORCE)
                truck.set_steering(wheel, steer * TRUCK.steer_lock)
            truck.update_vehicle(DT, *sets)
            trailer.update_vehicle(DT, *sets)
        world.step()
        self.ticks += 1

    def place_of(self, body):
        return self.world.rigid_bodies[body].translation.to_tuple()


class BulletJoints(_Peer):
    AXES = Rotation.from_euler("z", math.pi / 2)

    def __init__(self, scene: str) -> None:
        from panda3d import bullet, core

        self.bullet, self.core, self.root, self.world = (
            bullet,
            core,
            core.NodePath("root"),
            bullet.BulletWorld(),
        )
        self.world.set_gravity((0, 0, -9.81))
        self.build(scene)

    def _pose(self, at, turn=None):
        x, y, z, w = turn.as_quat() if turn else (0, 0, 0, 1)
        return self.core.TransformState.make_pos_quat_scale(tuple(at), (w, x, y, z), (1, 1, 1))

    def _body(self, shapes, pose, mass):
        body = self.bullet.BulletRigidBodyNode("body")
        for shape in shapes:
            body.add_shape(*shape)
        body.mass, body.friction, path = mass, math.sqrt(FRICTION), self.root.attach_new_node(body)
        path.set_transform(pose)
        self.world.attach(body)
        return path

    def add_ground(self, blocks) -> None:
        self._body([(self.bullet.BulletPlaneShape((0, 0, 1), 0),)], self._pose((0, 0, 0)), 0)
        for block in blocks:
            self._body(
                [(self.bullet.BulletBoxShape(self.half(block)),)], self._pose(self.vector(block.centre)), 0
            )

    def add_limb(self, limbs, number):
        limb = limbs[number]
        capsule = self.bullet.BulletCapsuleShape(limb.radius, limb.length - 2 * limb.radius, self.bullet.ZUp)
        return self._body([(capsule,)], self._pose(self.vector(limb.centre), self.turn(limb)), limb.mass)

    def join_limb(self, parent, base, limb, body) -> None:
        x_to_z = Rotation.from_euler("y", 0 if limb.hinge is None else math.pi / 2)  # A hinge turns about z.
        frames = [
            self._pose(at, turn * x_to_z)
            for at, turn in (self.joint_frame(limb, on) for on in (parent, limb))
        ]
        swing = math.degrees(limb.swing)
        if limb.hinge is None:
            joint = self.bullet.BulletConeTwistConstraint(base.node(), body.node(), *frames)
            joint.set_limit(swing, swing, 1e6)
        else:
            joint = self.bullet.BulletHingeConstraint(base.node(), body.node(), *frames, True)
            joint.set_limit(0, swing)
        self.world.attach_constraint(joint, True)

    def add_blocks(self, at, blocks, mass):
        boxes = [
            (self.bullet.BulletBoxShape(self.half(each)), self._pose(self.vector(each.centre)))
            for each in blocks
        ]
        path = self._body(boxes, self._pose(self.vector(at)), mass)
        path.node().linear_velocity = self.vector((TRUCK_SPEED, 0, 0))
        return path

    def add_wheels(self, body, spec):
        car = self.bullet.BulletVehicle(self.world, body.node())
        car.set_coordinate_system(self.bullet.ZUp)
        self.world.attach(car)
        for mount in self.mounts(spec):
            wheel = car.create_wheel()
            wheel.chassis_connection_point_cs, wheel.wheel_radius = mount, 0.33
            wheel.wheel_direction_cs, wheel.wheel_axle_cs = (0, 0, -1), (1, 0, 0)
            wheel.suspension_stiffness, wheel.friction_slip, wheel.roll_influence = 35, 4, 0.1
            wheel.wheels_damping_compression, wheel.wheels_damping_relaxation = 3, 3.5
            wheel.max_suspension_force = 1e5
        return car

    def hitch(self, truck, on_truck, trailer, on_trailer, _) -> None:
        anchors = (self.core.Point3(*self.vector(each)) for each in (on_truck, on_trailer))
        self.world.attach_constraint(
            self.bullet.BulletSphericalConstraint(truck.node(), trailer.node(), *anchors), True
        )

    def tick(self) -> None:
        throttle, steer = truck_controls(self.ticks)
        for truck in self.trucks:
            for wheel in (0, 1):
                truck.apply_engine_force(throttle * ENGINE_FORCE, wheel)
                truck.set_steering_value(math.degrees(steer * TRUCK.steer_lock), wheel)
        self.world.do_physics(DT, 0)
        self.ticks += 1

    def place_of(self, body):
        return tuple(body.get_pos())


class _JoltWorld(_Peer):
    AXES = Rotation.from_matrix([(0, 1, 0), (0, 0, 1), (1, 0, 0)])

    def __init__(self, scene: str, which: slice) -> None:
        import culverin

        self.jolt, self.world = culverin, culverin.PhysicsWorld(settings={"num_threads": 1})
        self.build(scene, which)
        self.world.step(0)
        for body in self.bodies if self.trucks else ():
            self.world.set_linear_velocity(body, *self.vector((TRUCK_SPEED, 0, 0)))

    def add_ground(self, blocks) -> None:
        for block in (Block((0, 0, -1), (4000, 4000, 2)), *blocks):
            place, still = self.vector(block.centre), self.jolt.MOTION_STATIC
            self.world.create_body(
                place, size=self.half(block), shape=self.jolt.SHAPE_BOX, motion=still, friction=FRICTION
            )

    def add_limb(self, limbs, number):
        """Its bodies collide across a joint, so the masks leave those pairs out."""
        limb = limbs[number]
        jointed = [i for i, other in enumerate(limbs) if other.parent == number or limb.parent == i]
        return self.world.create_body(
            self.vector(limb.centre),
            tuple(self.turn(limb).as_quat().tolist()),
            (limb.length / 2 - limb.radius, limb.radius),
            self.jolt.SHAPE_CAPSULE,
            mass=limb.mass,
            friction=FRICTION,
            category=1 << number,
            mask=0xFFFF - sum(1 << i for i in jointed),
        )

    def join_limb(self, parent, base, limb, body) -> None:
        at = self.vector(limb.start)
        if limb.hinge is None:
            self.world.create_constraint(
                self.jolt.CONSTRAINT_CONE, base, body, (at, self.vector(limb.way), limb.swing)
            )
        else:
            self.world.create_constraint(
                self.jolt.CONSTRAINT_HINGE, base, body, (at, self.vector(limb.hinge), 0, limb.swing)
            )

    def add_blocks(self, at, blocks, mass):
        box, place = self.jolt.SHAPE_BOX, self.vector(at)
        if len(blocks) == 1:
            return self.world.create_body(
                place, size=self.half(blocks[0]), shape=box, mass=mass, friction=FRICTION
            )
        parts = [(self.vector(each.centre), (0, 0, 0, 1), box, self.half(each)) for each in blocks]
        return self.world.create_compound_body(place, (0, 0, 0, 1), parts, mass=mass, friction=FRICTION)

    def add_wheels(self, body, spec):
        self.world.step(0)
        wheels = [{"pos": (x, y + 0.1, z), "radius": 0.33} for x, y, z in self.mounts(spec)]
        return self.world.create_vehicle(body, wheels, "FWD")

    def hitch(self, truck, _, trailer, __, at) -> None:
        self.world.create_constraint(self.jolt.CONSTRAINT_POINT, truck, trailer, (self.vector(at),))

    def tick(self) -> None:
        throttle, steer = truck_controls(self.ticks)
        for truck in self.trucks:
            truck.set_input(4 * throttle, steer)
        self.world.step(DT)
        self.ticks += 1

    def place_of(self, body):
        return self.world.get_position(body)


class JoltJoints:
    """Its binding holds 256 joints in a world, so the ragdolls, which never meet, are shared among three."""

    def __init__(self, scene: str) -> None:
        shares = [slice(i, i + 22) for i in (0, 22, 44)] if scene == "ragdolls" else [slice(None)]
        self.worlds = [_JoltWorld(scene, which) for which in shares]

    def tick(self) -> None:
        for world in self.worlds:
            world.tick()

    def places(self) -> np.ndarray:
        return np.concatenate([world.places() for world in self.worlds])


PEERS = {"Rapier": RapierJoints, "Bullet": BulletJoints, "Jolt": JoltJoints}
