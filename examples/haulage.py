"""A haulage job. Back up to the flatbed, hitch it, and take its load over the humps and through the ford.

The arrow keys drive, space hitches and unhitches, and Enter starts again.
"""

import math

import fishtail as ft

DEPOT = (190.0, 0.0)


def road() -> ft.Level:
    parts = [ft.Plane(surface="grass"), ft.Box((90, 0), (260, 12, 0.02), surface="tarmac")]
    for x in (45, 65, 85):
        parts += [ft.Wedge((x - 2 * way, 0), (4, 12, 0.3), heading=math.pi * (way < 0)) for way in (1, -1)]
    parts += [ft.Box((DEPOT[0], y), (24, 1, 6), name="wall") for y in (8, -8)]
    parts.append(ft.Box((*DEPOT, 6), (24, 17, 0.5), name="wall"))
    return ft.Level(parts, name="haul road", fixtures=[ft.Pool((130, 0), (24, 200, 0.3), current=(0, 1))])


class Job:
    def __init__(self, world: ft.World) -> None:
        self.player, self.flatbed = world.spawn("pickup", (4, 0)), world.spawn_trailer("flatbed", (-10, 0))
        self.load = [
            world.add_prop((x, y, z), mass=60)
            for x in (-7.2, -8.4, -9.6)
            for y in (0.55, -0.55)
            for z in (1.1, 2.1)
        ]
        self.state = {"delivered": -1}

    def is_near(self) -> bool:
        return math.dist(self.player.position, self.flatbed.position) < 9.5 and abs(self.player.speed) < 1

    def couple(self) -> None:
        if self.player.trailer:
            self.player.unhitch()
        elif self.is_near():
            try:
                self.player.hitch(self.flatbed)
            except ft.InputError as error:
                print(error)

    def aboard(self) -> int:
        deck = self.flatbed.position
        return sum(
            math.dist(crate.position, deck) < 5 and crate.position[2] > deck[2] + 0.4 for crate in self.load
        )

    def after(self, world: ft.World, events: list) -> None:
        has_arrived = math.dist(self.flatbed.position[:2], DEPOT) < 10 and not self.flatbed.tractor
        if has_arrived and self.state["delivered"] < 0:
            self.state = {"delivered": self.aboard(), "seconds": round(world.time)}

    def caption(self) -> str:
        if self.state["delivered"] >= 0:
            return f"{self.state['delivered']} of {len(self.load)} crates in {self.state['seconds']} s"
        if self.player.trailer:
            return f"{self.aboard()} crates aboard. Unhitch in the shed."
        return "Space hitches" if self.is_near() else "Back up to the flatbed, and stop"


def main() -> None:
    from direct.gui.OnscreenText import OnscreenText
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import ClockObject, KeyboardButton

    from fishtail.view import WorldView

    world = ft.World(road())
    game = world.add_system(Job(world))
    base = ShowBase()
    base.disable_mouse()
    view = WorldView(world, base.render, base.camera)
    view.follow(game.player)
    caption = OnscreenText(pos=(0, 0.85), scale=0.07, fg=(1, 1, 1, 1), bg=(0, 0, 0, 0.5), mayChange=True)

    def update(task):
        down, keys = base.mouseWatcherNode.is_button_down, KeyboardButton
        throttle, steer = down(keys.up()) - down(keys.down()), down(keys.left()) - down(keys.right())
        game.player.drive(0.45 * throttle, steer)
        seconds = ClockObject.get_global_clock().dt
        view.update(seconds, world.advance(seconds))
        caption.text = game.caption()
        return task.cont

    base.task_mgr.add(update)
    base.accept("space", game.couple)
    base.accept("enter", world.restore, [world.snapshot()])
    base.accept("escape", base.userExit)
    base.run()


if __name__ == "__main__":
    main()
