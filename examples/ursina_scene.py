"""A Fishtail car in Ursina (pip install ursina). The arrow keys drive, and space is the handbrake."""

from ursina import Entity, Sky, Ursina, Vec3, application, camera, color, held_keys, time

import fishtail as ft
from fishtail.view import to_ursina

app = Ursina(title="Fishtail in Ursina", development_mode=False, fullscreen=False, borderless=False)
world = ft.World(ft.Level([ft.Plane(), ft.Wedge((40, 0), (10, 8, 2))]))
car = world.spawn("sedan")
spec = car.spec

# Ursina's sizes are width, height and length.
Sky()
Entity(model="plane", scale=600, texture="white_cube", texture_scale=(120, 120), color=color.gray)
slope = Entity(position=(40, 1, 0), rotation=(-11.3, 90, 0))
Entity(parent=slope, model="cube", scale=(8, 2, 10.2), y=-1, texture="white_cube", color=color.yellow)
body = Entity()
Entity(parent=body, model="cube", scale=(spec.width * 0.85, spec.height, spec.length), color=color.orange)
Entity(parent=body, model="cube", scale=(1.4, 0.55, 1.9), position=(0, 0.55, -0.3), color=color.dark_gray)
wheels = [
    Entity(model="sphere", scale=(0.3, 2 * w.radius, 2 * w.radius), color=color.black) for w in car.wheels
]
camera.fov = 70


def update():
    car.drive(
        throttle=held_keys["up arrow"] - held_keys["down arrow"],
        steer=held_keys["left arrow"] - held_keys["right arrow"],
        handbrake=bool(held_keys["space"]),
    )
    world.advance(time.dt)
    for entity, part in zip([body, *wheels], [car, *car.wheels], strict=True):
        entity.position, entity.rotation = to_ursina(part.render_pose)
    behind = Vec3(body.back.x, 0, body.back.z).normalized()
    camera.position = body.position + behind * 11 + Vec3(0, 4, 0)
    camera.rotation = (12, body.rotation_y, 0)
    if held_keys["escape"]:
        application.quit()


app.run()
