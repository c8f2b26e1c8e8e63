"""Car football. The arrow keys drive, shift boosts, space jumps, and Enter starts again."""

import math

import numpy as np

import fishtail as ft

LENGTH, WIDTH, GOAL = 90, 56, 18
CAR = ft.load_vehicle("buggy").replace(air_control=9, top_speed=26)


def pitch() -> ft.Level:
    parts = [ft.Plane(), *(ft.Box((0, y), (LENGTH, 1, 5), name="wall") for y in (WIDTH / 2, -WIDTH / 2))]
    for end in (1, -1):
        parts.append(ft.Box((end * (LENGTH / 2 + 8), 0), (1, WIDTH, 7), surface="grass"))
        for side in (1, -1):  # The slanted walls feed the ball toward the goal.
            parts.append(
                ft.Box((end * (LENGTH / 2 + 4), side * (WIDTH + GOAL) / 4), (8, (WIDTH - GOAL) / 2, 5))
            )
            parts.append(ft.Box((end * 38, side * 19), (24, 1, 5), heading=-end * side * 0.95, name="wall"))
    return ft.Level(parts, name="pitch")


class Match:
    def __init__(self, world: ft.World) -> None:
        self.player, self.rival = world.spawn(CAR), world.spawn(CAR)
        self.ball = world.add_prop((0, 0), (3, 3, 3), 60, shape="ball", restitution=0.7)
        self.state = [0, 0]
        self.kick_off()

    def kick_off(self) -> None:
        self.player.place((-25, -2))
        self.rival.place((30, 2), math.pi)
        self.ball.place((0, 0, 5))

    def jump(self) -> None:
        if any(wheel.contact for wheel in self.player.wheels):
            self.player.apply_impulse((0, 0, 7 * CAR.mass))

    def before(self, world: ft.World) -> None:
        """The rival gets behind the ball, and then drives through it."""
        ball, here = self.ball.position[:2], self.rival.position[:2]
        behind = ball - (-LENGTH / 2, 0)
        dx, dy = ball + behind / np.linalg.norm(behind) * min(0.5 * math.dist(ball, here), 8) - here
        off_course = math.remainder(math.atan2(dy, dx) - self.rival.heading, math.tau)
        is_backing = world.time % 6 > 5 and self.rival.speed < 2
        self.rival.drive(
            -1 if is_backing else 0.3 * (13 - self.rival.speed), 0 if is_backing else 2 * off_course
        )

    def after(self, world: ft.World, events: list) -> None:
        x, y, _ = self.ball.position
        if abs(x) > LENGTH / 2 + 1.5 or abs(y) > WIDTH / 2:
            self.state[int(x < 0)] += int(abs(y) < GOAL / 2)
            self.kick_off()


def main() -> None:
    from direct.gui.OnscreenText import OnscreenText
    from direct.showbase.ShowBase import ShowBase
    from panda3d.core import ClockObject, KeyboardButton

    from fishtail.view import WorldView

    world = ft.World(pitch())
    game = world.add_system(Match(world))
    base = ShowBase()
    base.disable_mouse()
    view = WorldView(world, base.render, base.camera)
    view.follow(game.player)
    caption = OnscreenText(pos=(0, 0.85), scale=0.07, fg=(1, 1, 1, 1), bg=(0, 0, 0, 0.5), mayChange=True)

    def update(task):
        down, keys = base.mouseWatcherNode.is_button_down, KeyboardButton
        throttle, steer = down(keys.up()) - down(keys.down()), down(keys.left()) - down(keys.right())
        game.player.drive(throttle, steer, boost=down(keys.shift()))
        seconds = ClockObject.get_global_clock().dt
        view.update(seconds, world.advance(seconds))
        caption.text = f"You {game.state[0]} : {game.state[1]} Rival"
        return task.cont

    base.task_mgr.add(update)
    base.accept("space", game.jump)
    base.accept("enter", world.restore, [world.snapshot()])
    base.accept("escape", base.userExit)
    base.run()


if __name__ == "__main__":
    main()
