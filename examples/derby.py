"""A demolition derby: the last car running wins. The arrow keys drive, and Backspace rewinds."""

import math
from collections import deque

import fishtail as ft

RADIUS, PANELS = 34, 40
CARS = {"muscle": "yellow", "sedan": "red", "pickup": "blue", "taxi": "lime", "van": "white", "suv": "purple"}


def arena() -> ft.Level:
    angles = [math.tau * number / PANELS for number in range(PANELS)]
    size = (1, 1.05 * math.tau * RADIUS / PANELS, 1.6)
    walls = [
        ft.Box((RADIUS * math.cos(a), RADIUS * math.sin(a)), size, heading=a, name="wall") for a in angles
    ]
    barrels = [ft.LevelProp((x, y), (0.6, 0.6, 0.9), shape="barrel") for x in (-1, 0, 1) for y in (-1, 0, 1)]
    return ft.Level([ft.Plane(surface="dirt"), *walls], name="arena", props=barrels)


class Derby:
    """It drives the rivals. All that it knows is in the world, so it rewinds with no state of its own."""

    def __init__(self, city: ft.City) -> None:
        self.cars = []
        for number, (name, colour) in enumerate(CARS.items()):
            angle = math.tau * number / len(CARS)
            self.cars.append(
                city.spawn(name, (-25 * math.cos(angle), -25 * math.sin(angle)), angle, colour=colour)
            )
            city.spawn_person((0, 5 + number), "dummy").get_in(self.cars[-1])

    def running(self) -> list[ft.Vehicle]:
        return [car for car in self.cars if not car.wrecked]

    def before(self, city: ft.City) -> None:
        for car in self.running():
            out = math.hypot(*car.position[:2])
            if out > RADIUS or (abs(car.roll) > 1.2 and car.ground_speed < 1):  # over the wall, or rolled
                car.place(car.position[:2] * (RADIUS - 5) / max(out, RADIUS - 5), car.heading)
        for car in self.cars[1:]:
            others = [each for each in self.running() if each is not car]
            if not others:
                continue
            target = min(others, key=lambda each: math.dist(each.position, car.position))
            dx, dy, _ = target.position + 0.4 * target.velocity - car.position
            off_course = math.remainder(math.atan2(dy, dx) - car.heading, math.tau)
            is_backing = (city.time + car.id) % 5 > 3.2 and car.speed < 4  # for another run
            car.drive(-1 if is_backing else 1, 2 * (-off_course if is_backing else off_course))


def set_up() -> tuple[ft.City, Derby]:
    """A city, for its hit points, dents and fires."""
    city = ft.City(arena(), rules={"vehicle_health": 250})
    return city, city.add_system(Derby(city))


def main() -> None:
    from direct.gui.OnscreenText import OnscreenText
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import ClockObject, KeyboardButton

    from fishtail.view import Minimap, Sound, WorldView

    ft.prepare("city")
    city, derby = set_up()
    player, history, base = derby.cars[0], deque([city.snapshot()], 1200), ShowBase()
    base.disable_mouse()
    view, sound = WorldView(city, base.render, base.camera), Sound(city, player)
    view.follow(player)
    minimap = Minimap(city, base.aspect2d, player, camera=base.camera, radius=1.5 * RADIUS)
    caption = OnscreenText(pos=(0, 0.85), scale=0.07, fg=(1, 1, 1, 1), bg=(0, 0, 0, 0.5), mayChange=True)

    def update(task):
        down, keys, events = base.mouseWatcherNode.is_button_down, KeyboardButton, []
        seconds = ClockObject.get_global_clock().dt
        if down(keys.backspace()):
            city.restore(history.pop() if len(history) > 1 else history[0])
        else:
            history.append(city.snapshot())
            player.drive(down(keys.up()) - down(keys.down()), down(keys.left()) - down(keys.right()))
            events = city.advance(seconds)
        view.update(seconds, events)
        sound.update(seconds, events)
        minimap.update()
        running = derby.running()
        caption.text = (
            "You win" if running == [player] else f"{player.health:.0f} hit points, {len(running)} running"
        )
        return task.cont

    base.task_mgr.add(update)
    base.accept("escape", base.userExit)
    base.run()


if __name__ == "__main__":
    main()
