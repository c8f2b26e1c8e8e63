"""Makes the pictures in this folder. Run it with `make pictures`."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import fishtail as ft
from fishtail.play.devices import Input
from fishtail.play.gallery import sheet
from fishtail.play.game import Game
from fishtail.view.cameras import CameraPose
from fishtail.view.geometry.arrays import UPWARD
from fishtail.view.pictures import resized, write_picture
from fishtail.view.scene import SceneGraph
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader

FOLDER = Path(__file__).parent
SIZE = (1280, 640)


def drift(stage: Stage) -> np.ndarray:
    """A muscle car in a power slide, with the police behind it."""
    world = ft.World("town")
    car = world.spawn("muscle", (4, 13), 2.6, speed=15)
    scene, reader = SceneGraph(stage.scene, world.level, world.gravity), WorldReader(world)
    for tick in range(78):
        car.drive(throttle=0.8, steer=1.0 if tick < 56 else -0.7, handbrake=8 < tick < 22, drift=True)
        scene.show(reader.read(), 1 / 60, world.step())

    # The camera looks north-east with the sun behind it, and the extras are set down in its view.
    ahead, left = np.array([0.45, 0.89, 0.0]), np.array([-0.89, 0.45, 0.0])
    extras = [
        ("police-car", 9, 4.5, -1.5),
        ("taxi", 20, -1, -2.6),
        ("bus", 30, 13, -0.9),
        ("ice-cream-van", 15, -9.5, -0.6),
    ]
    for name, far, aside, heading in extras:
        world.spawn(name, (car.position + ahead * far + left * aside)[:2], heading)
    scene.show(reader.read(), 1.0)
    eye, target = car.position - ahead * 9.5 + (0, 0, 1.7), car.position + left * -0.3 + (0, 0, 1.25)
    scene.aim(stage.camera, CameraPose(eye, target, np.array([0.0, 0.0, 1.0]), 36, 0.3))
    picture = stage.picture()
    scene.node.remove_node()
    return picture


def city(stage: Stage) -> np.ndarray:
    """A stand-off in the plaza, as a taxi goes up."""
    town = ft.City("town", seed=2, rules={"infinite_health": True})
    town.populate(traffic=48, pedestrians=200)
    ahead, left = np.array([0.45, 0.89, 0.0]), np.array([-0.89, 0.45, 0.0])
    origin, facing = np.array([-9.0, 6.0, 0.0]), math.atan2(0.89, 0.45)

    def at(far: float, aside: float) -> np.ndarray:
        return (origin + ahead * far + left * aside)[:2]

    scene, reader = SceneGraph(stage.scene, town.level, town.gravity), WorldReader(town)
    scene.shows_blood = False
    eye, target = origin + UPWARD * 2.3, origin + ahead * 20 + UPWARD * 2.0
    scene.aim(stage.camera, CameraPose(eye, target, UPWARD, 36, 0.3))

    def run(ticks: int) -> None:
        for _ in range(ticks):
            events = town.advance(1 / 60)
            scene.show(reader.read(), 1 / 60, events, town._render_state())

    town.spawn("sports", at(11.5, 5.2), facing - 2.2)
    town.spawn("police-car", at(18, -5.6), facing + 2.0)
    wreck, doomed = town.spawn("van", at(36, 10), 0.2), town.spawn("taxi", at(28, 0.0), 2.6)
    player, officer = town.spawn_person(at(9.2, 2.2)), town.spawn_person(at(15.5, -2.6), "police")
    officer.control()
    wreck.damage(100)
    run(330)
    x, y, _ = officer.position - player.position
    for person, weapon, aim in (
        (player, "rifle", math.atan2(y, x) - 0.2),
        (officer, "pistol", math.atan2(-y, -x)),
    ):
        person.give(weapon)
        person.control(aim=aim)
    doomed.ignite()
    town.explode(doomed.position - (0.8, 1, 0.4), radius=4)
    while not doomed.exploded:
        run(1)
    runners = {(11.5, -4.0): -2.3, (17, 6.5): 2.0}
    for (far, aside), turn in runners.items():
        runner = town.spawn_person(at(far, aside), "pedestrian")
        runner.control(move=(0.7 * math.cos(facing + turn), 0.7 * math.sin(facing + turn)), sprint=True)
    run(25)
    player.control(aim=player.heading, fire=True)
    run(1)
    picture = stage.picture()
    scene.node.remove_node()
    return picture


def tuning(stage: Stage) -> np.ndarray:
    game = Game(stage, ft.City("town"), "sports")
    game.car.place((-28, -22), math.pi / 8, speed=18)
    game.frame(Input(presses=[("t", 0.0)]), 0.0)
    for frame in range(50):
        game.frame(Input({"raw-w", "raw-a", *(["space"] if 20 < frame < 36 else [])}), 1 / 60)
    return stage.picture()


def sensors(path: Path) -> None:
    """What a car in the town's traffic senses."""
    town = ft.City("town", seed=2)
    car = town.spawn("sedan", (-28, -22), 0.5)
    for name, at, heading in (("bus", (-12, -9), 2.2), ("taxi", (-19, -21), 0.2), ("van", (-33, -12), 1.0)):
        town.spawn(name, at, heading)
    town.spawn_person((-23, -18))
    town.add_prop((-22, -15.5), (0.6, 0.6, 0.9), shape="barrel")
    town.step(30)
    lidar = ft.Lidar(max_distance=60)
    ranges, image, grid = lidar.scan(car), ft.Camera(128, 96).render(car), ft.Grid(128).render(car)
    figure = Figure((12, 3), layout="constrained")
    scan, depth, label, above = figure.subplots(1, 4, width_ratios=(3, 4, 4, 3))
    forward, left, _ = (lidar.directions * ranges[:, None]).T
    scan.fill([0, *-left], [0, *forward], color="#dde8f4")
    scan.scatter(*np.array([-left, forward])[:, ranges < 60], s=2)
    scan.set(xlim=(-32, 32), ylim=(-32, 32), aspect=1)
    depth.imshow(image.depth, cmap="magma_r", norm="log")
    for axes, labels in ((label, image.label), (above, grid.label)):
        axes.imshow(labels, cmap="tab20", vmin=0, vmax=20, interpolation="nearest")
    for axes, title in zip(
        figure.axes, ("Lidar", "Camera: depth", "Camera: label", "Grid: label"), strict=True
    ):
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path, dpi=100)


def main() -> None:
    with Stage.offscreen((2 * SIZE[0], 2 * SIZE[1])) as stage:
        write_picture(FOLDER / "drive.jpg", resized(drift(stage), SIZE))
        write_picture(FOLDER / "city.jpg", resized(city(stage), SIZE))
        write_picture(FOLDER / "tuning.jpg", resized(tuning(stage), SIZE))
    sensors(FOLDER / "sensors.png")
    classes = sheet([ft.load_vehicle(name) for name in ft.vehicle_names()], lambda: None)
    write_picture(FOLDER / "gallery.jpg", resized(classes, (1440, 900)))
    vary = {
        "mass": range(900, 1501, 200),
        "front_tyre.cornering_stiffness": (12, 14, 16),
        "drivetrain": ("rear", "all"),
    }
    ft.sweep("gt", vary).plot(FOLDER / "sweep.png")


if __name__ == "__main__":
    main()
