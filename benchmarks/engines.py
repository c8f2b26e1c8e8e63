"""A scene in each engine, with the compact's mass and size. `tick` writes the controls and steps once.

The peers have y up, but for Bullet. Each keeps its default contact settings, and gets its own heightfield
shape and a box for the chassis. `places` gives the cars' and then the crates', as x and y on the ground.
"""

import importlib.util
import math
from pathlib import Path

import numpy as np
import rapier3d as rapier
from scenes import CELL, CRATE_MASS, DT, Scene

import fishtail as ft

COMPACT = ft.load_vehicle("compact")
HALF = (COMPACT.length / 2, COMPACT.width / 2, COMPACT.height / 2)
WHEELS = [(axle.x, side * axle.track / 2) for axle in COMPACT.axles for side in (1, -1)]
DROP = 0.9  # m: the height that the peers' chassis start at
PEER_ENGINE = 5000.0  # N a front wheel at full throttle: enough to climb the rolling ground


def with_y_up(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(vertices[:, [0, 2, 1]], np.float32), triangles.astype(np.uint32)


class Fishtail:
    spec = COMPACT

    def __init__(self, scene: Scene, level: ft.Level | None = None) -> None:
        if level is None:
            level = "flat" if scene.heights is None else ft.Level.from_heights(scene.heights, CELL)
        if scene.barrier:
            level = ft.Level([ft.Plane(), ft.Mesh(*scene.barrier)])
        self.scene, self.world = scene, ft.World(level)
        self.cars = [
            self.world.spawn(self.spec, (x, y), heading, scene.speed) for x, y, heading in scene.starts
        ]
        self.crates = [self.world.add_prop(at, mass=CRATE_MASS) for at in scene.crates]

    def tick(self) -> None:
        world = self.world
        world.controls.throttle[:], world.controls.steer[:] = self.scene.controls(world.tick)
        world.step()

    def speeds(self) -> list[float]:
        return self.world.state.ground_speed.tolist()

    def places(self) -> np.ndarray:
        return np.array([body.position[:2] for body in (*self.cars, *self.crates)])


class FishtailByHandle(Fishtail):
    def tick(self) -> None:
        throttle, steer = self.scene.controls(self.world.tick)
        for car in self.cars:
            car.drive(throttle, steer)
        self.world.step()


class FishtailSim(Fishtail):
    """To circle as the others do, it has no steering limit, more power, and a limiter at their speed."""

    spec = ft.load_vehicle("hatchback").replace(
        aids={"steering_limit": False}, engine={"torque_scale": 2.5}, top_speed=8.5
    )


class FishtailMeasured(FishtailSim):
    """The same car on a `.tir` tyre that has every term: combined slip, camber and aligning torque."""

    spec = FishtailSim.spec.replace(tyre=Path(__file__).parents[1] / "examples" / "cars" / "sport.tir")


class Rapier:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.ticks = scene, 0
        world = self.world = rapier.PhysicsWorld(gravity=(0.0, -9.81, 0.0))
        world.set_num_threads(1)
        if scene.heights is None:
            world.add_collider(rapier.Collider.halfspace((0.0, 1.0, 0.0)))
        else:
            span = (len(scene.heights) - 1) * CELL
            world.add_collider(rapier.Collider.heightfield(scene.heights.T.copy(), (span, 1.0, span)))
        collider, builder = rapier.Collider.cuboid(HALF[0], HALF[2], HALF[1]), rapier.RigidBody.dynamic()
        builder = builder.can_sleep(False).linear_damping(0.06)
        tuning = rapier.WheelTuning(suspension_stiffness=35, suspension_compression=3, suspension_damping=3.5)
        self.cars, self.bodies = [], []
        for x, y, heading in scene.starts:
            placed = builder.translation((x, scene.height_at(x, y) + DROP, y)).rotation((0.0, -heading, 0.0))
            placed = placed.linvel((scene.speed * math.cos(heading), 0.0, scene.speed * math.sin(heading)))
            handle = world.add_body(placed, [collider.mass(COMPACT.mass)])
            car = rapier.DynamicRayCastVehicleController(handle)
            for ahead, left in WHEELS:
                car.add_wheel((ahead, 0.0, left), (0.0, -1.0, 0.0), (0.0, 0.0, 1.0), 0.35, 0.33, tuning)
            self.cars.append(car)
            self.bodies.append(world.rigid_bodies[handle])
        crate = rapier.Collider.cuboid(0.5, 0.5, 0.5).mass(CRATE_MASS)
        handles = [
            world.add_body(rapier.RigidBody.dynamic().translation((x, z, y)), [crate])
            for x, y, z in scene.crates
        ]
        self.crates = [world.rigid_bodies[handle] for handle in handles]
        if scene.barrier:
            world.add_collider(rapier.Collider.trimesh(*with_y_up(*scene.barrier)))
        world.integration_parameters.dt = DT
        world.update_query_pipeline()

    def tick(self) -> None:
        world, (throttle, steer) = self.world, self.scene.controls(self.ticks)
        force = throttle * PEER_ENGINE
        angle, sets = steer * COMPACT.steer_lock, (world.rigid_bodies, world.colliders, world.query_pipeline)
        for car in self.cars:
            car.apply_engine_force(0, force)
            car.apply_engine_force(1, force)
            car.set_steering(0, angle)
            car.set_steering(1, angle)
            car.update_vehicle(DT, *sets)
        world.step()
        self.ticks += 1

    def speeds(self) -> list[float]:
        return [body.linvel.norm() for body in self.bodies]

    def places(self) -> np.ndarray:
        return np.array([body.translation.to_tuple()[::2] for body in (*self.bodies, *self.crates)])


class Bullet:
    def __init__(self, scene: Scene) -> None:
        from panda3d import bullet, core

        self.scene, self.ticks, self.world = scene, 0, bullet.BulletWorld()
        self.world.set_gravity((0, 0, -9.81))
        self.root, ground = core.NodePath("root"), bullet.BulletRigidBodyNode("ground")
        if scene.heights is None:
            ground.add_shape(bullet.BulletPlaneShape(core.Vec3(0, 0, 1), 0))
        else:
            samples, relief = len(scene.heights), 4.0
            image = core.PNMImage(samples, samples, 1, 65535)
            for (i, j), height in np.ndenumerate(scene.heights):
                image.set_gray(i, samples - 1 - j, height / relief + 0.5)
            ground.add_shape(bullet.BulletHeightfieldShape(image, relief, bullet.ZUp))
            self.root.attach_new_node(ground).set_scale(CELL, CELL, 1)
        self.world.attach(ground)
        self.bodies = []
        self.cars, shape = [], bullet.BulletBoxShape(core.Vec3(HALF[1], HALF[0], HALF[2]))
        for x, y, heading in scene.starts:
            body = bullet.BulletRigidBodyNode("car")
            body.add_shape(shape)
            body.mass, body.deactivation_enabled, body.linear_damping = COMPACT.mass, False, 0.05
            pose = (x, y, scene.height_at(x, y) + DROP, math.degrees(heading) - 90, 0, 0)
            self.bodies.append(self.root.attach_new_node(body))
            self.bodies[-1].set_pos_hpr(*pose)
            body.linear_velocity = (scene.speed * math.cos(heading), scene.speed * math.sin(heading), 0)
            self.world.attach(body)
            car = bullet.BulletVehicle(self.world, body)
            car.set_coordinate_system(bullet.ZUp)
            self.world.attach(car)
            for ahead, left in WHEELS:
                wheel = car.create_wheel()
                wheel.chassis_connection_point_cs, wheel.front_wheel = (-left, ahead, 0), ahead > 0
                wheel.wheel_direction_cs, wheel.wheel_axle_cs, wheel.wheel_radius = (
                    (0, 0, -1),
                    (1, 0, 0),
                    0.33,
                )
                wheel.suspension_stiffness, wheel.friction_slip, wheel.roll_influence = 35, 4, 0.1
                wheel.wheels_damping_compression, wheel.wheels_damping_relaxation = 3, 3.5
            self.cars.append(car)
        self._furnish(bullet, core)

    def _furnish(self, bullet, core) -> None:
        shape = bullet.BulletBoxShape(core.Vec3(0.5, 0.5, 0.5))
        for at in self.scene.crates:
            body = bullet.BulletRigidBodyNode("crate")
            body.add_shape(shape)
            body.mass = CRATE_MASS
            self.bodies.append(self.root.attach_new_node(body))
            self.bodies[-1].set_pos(*at)
            self.world.attach(body)
        if self.scene.barrier:
            (vertices, triangles), mesh = self.scene.barrier, bullet.BulletTriangleMesh()
            for corners in vertices[triangles].tolist():
                mesh.add_triangle(*(core.Point3(*corner) for corner in corners))
            barrier = bullet.BulletRigidBodyNode("barrier")
            barrier.add_shape(bullet.BulletTriangleMeshShape(mesh, dynamic=False))
            self.world.attach(barrier)

    def tick(self) -> None:
        throttle, steer = self.scene.controls(self.ticks)
        force, degrees = throttle * PEER_ENGINE, math.degrees(steer * COMPACT.steer_lock)
        for car in self.cars:
            car.apply_engine_force(force, 0)
            car.apply_engine_force(force, 1)
            car.set_steering_value(degrees, 0)
            car.set_steering_value(degrees, 1)
        self.world.do_physics(DT, 0)
        self.ticks += 1

    def speeds(self) -> list[float]:
        return [abs(car.current_speed_km_hour) / 3.6 for car in self.cars]

    def places(self) -> np.ndarray:
        return np.array([tuple(body.get_pos())[:2] for body in self.bodies])


class Jolt:
    def __init__(self, scene: Scene) -> None:
        import culverin

        # One worker beside the calling thread is the least that it allows, so it may use two cores.
        world = self.world = culverin.PhysicsWorld(settings={"num_threads": 1})
        self.scene, self.ticks = scene, 0
        if scene.heights is None:
            size = (2000, 1, 2000)
            world.create_body(
                pos=(0, -1, 0), size=size, shape=culverin.SHAPE_BOX, motion=culverin.MOTION_STATIC
            )
        else:
            samples = len(scene.heights)
            corner, heights = -(samples - 1) * CELL / 2, scene.heights.T.astype(np.float32).ravel()
            world.create_heightfield((corner, 0, corner), (0, 0, 0, 1), (CELL, 1, CELL), heights, samples)
        self.bodies = [
            world.create_body(
                pos=(x, scene.height_at(x, y) + DROP, y),
                rot=(0, math.sin(math.pi / 4 - heading / 2), 0, math.cos(math.pi / 4 - heading / 2)),
                size=(HALF[1], HALF[2], HALF[0]),
                shape=culverin.SHAPE_BOX,
                motion=culverin.MOTION_DYNAMIC,
                mass=COMPACT.mass,
            )
            for x, y, heading in scene.starts
        ]
        self.crates = [
            world.create_body(
                pos=(x, z, y),
                size=(0.5, 0.5, 0.5),
                shape=culverin.SHAPE_BOX,
                motion=culverin.MOTION_DYNAMIC,
                mass=CRATE_MASS,
            )
            for x, y, z in scene.crates
        ]
        if scene.barrier:
            world.create_mesh_body((0, 0, 0), (0, 0, 0, 1), *with_y_up(*scene.barrier))
        world.step(0)
        for body, (_, _, heading) in zip(self.bodies, scene.starts, strict=True):
            world.set_linear_velocity(
                body, scene.speed * math.cos(heading), 0, scene.speed * math.sin(heading)
            )
        wheels = [{"pos": (left, -0.1, ahead), "radius": 0.33} for ahead, left in WHEELS]
        self.cars = [world.create_vehicle(body, wheels, "FWD") for body in self.bodies]

    def tick(self) -> None:
        throttle, steer = self.scene.controls(self.ticks)
        for car in self.cars:
            car.set_input(throttle, steer)
        self.world.step(DT)
        self.ticks += 1

    def speeds(self) -> list[float]:
        return [math.hypot(*self.world.get_velocity(body)) for body in self.bodies]

    def places(self) -> np.ndarray:
        return np.array([self.world.get_position(body)[::2] for body in (*self.bodies, *self.crates)])


def installed_peers() -> dict[str, type]:
    modules = {"Rapier": (Rapier, "rapier3d"), "Bullet": (Bullet, "panda3d"), "Jolt": (Jolt, "culverin")}
    return {name: engine for name, (engine, module) in modules.items() if importlib.util.find_spec(module)}
