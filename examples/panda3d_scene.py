"""A Fishtail car in a Panda3D scene of your own. The arrow keys drive, and space is the handbrake."""

from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, KeyboardButton

import fishtail as ft
from fishtail.view import WorldView, to_panda

base = ShowBase()
base.disable_mouse()
base.set_background_color(0.6, 0.78, 0.95)
scenery = base.loader.load_model("models/environment")
scenery.reparent_to(base.render)

world = ft.World("flat")
car = world.spawn("buggy")
view = WorldView(world, base.render, base.camera, scenery=False)
view.follow(car)

# A model of your own follows any body's pose.
ball = world.add_prop((12, 0), size=(2, 2, 2), mass=15, shape="ball")
smiley = base.loader.load_model("models/smiley")
smiley.reparent_to(base.render)
view.node_of(ball).hide()


def update(task):
    down = base.mouseWatcherNode.is_button_down
    car.drive(
        throttle=down(KeyboardButton.up()) - down(KeyboardButton.down()),
        steer=down(KeyboardButton.left()) - down(KeyboardButton.right()),
        handbrake=down(KeyboardButton.space()),
    )
    seconds = ClockObject.get_global_clock().dt
    view.update(seconds, world.advance(seconds))
    smiley.set_pos_hpr(*to_panda(ball.render_pose))
    return task.cont


base.task_mgr.add(update)
base.accept("escape", base.userExit)
base.run()
