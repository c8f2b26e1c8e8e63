"""The tuning overlay: each wheel's load, friction circle and slip, seen from above with the nose up."""

import math

from fishtail.level.level import STANDARD_GRAVITY
from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import FAINT, GLASS, Label, arc, flat, line, panel
from fishtail.world.vehicle import Vehicle

_WIDTH, _TOP, _HEIGHT = 0.8, 0.95, 1.05
_MAX_AXLES = 8


class TuningOverlay:
    """A circle is the most force that its tyre can give now, and its line is the force that it gives."""

    def __init__(self, parent: NodePath) -> None:
        self.node = parent.attach_new_node("tuning")
        self.node.set_x(-0.05 - _WIDTH / 2)
        sheet = MeshBuilder()
        panel(sheet, (-_WIDTH / 2, _WIDTH / 2), (_TOP - _HEIGHT - 0.26, _TOP), GLASS, 0.03)
        flat(self.node, sheet)
        self._circles = self.node.attach_new_node("circles")
        self.wheel_labels: list[Label] = []
        self._summary = Label(self.node, (0.0, _TOP - _HEIGHT - 0.07), 0.045, colour=FAINT, align="centre")

    def update(self, car: Vehicle) -> None:
        spec, mesh = car.spec, MeshBuilder()
        axles = spec.axles[:_MAX_AXLES]
        pitch = _HEIGHT / len(axles)
        places = [
            (x, _TOP - pitch * (row + 0.42))
            for row, axle in enumerate(axles)
            for x in ((-_WIDTH / 4, _WIDTH / 4) if axle.track else (0.0,))
        ]
        while len(self.wheel_labels) < len(places):
            self.wheel_labels.append(Label(self.node, (0, 0), 0.042, align="centre"))
        for spare in self.wheel_labels[len(places) :]:
            spare.set("")
        largest, mass = (
            min(pitch * 0.38, _WIDTH / 4 - 0.01),
            spec.mass + (spec.trailer.mass / 2 if spec.trailer else 0),
        )
        # An even share of the weight fills half of the room.
        per_newton = largest / 2 / (mass * STANDARD_GRAVITY / spec.wheel_count * max(spec.friction, 0.1))
        for (x, z), wheel, label in zip(places, car.wheels, self.wheel_labels, strict=False):
            limit = wheel.force_limit
            scale = min(per_newton, largest / max(limit, 1e-9))
            colour = palette.mix(palette.LIME, palette.RED, wheel.slip)
            cos, sin = math.cos(wheel.steer), math.sin(wheel.steer)
            line(
                mesh, (x + 0.05 * sin, z - 0.05 * cos), (x - 0.05 * sin, z + 0.05 * cos), 0.04, palette.STEEL
            )
            arc(mesh, (x, z), (0.0, limit * scale), (0, math.tau), (*colour[:3], 0.2), 24)
            arc(mesh, (x, z), (limit * scale, limit * scale + 0.006), (0, math.tau), colour, 24)
            ahead, left = wheel.forward_force * scale, wheel.side_force * scale
            line(
                mesh,
                (x, z),
                (x - ahead * sin - left * cos, z + ahead * cos - left * sin),
                0.012,
                palette.WHITE,
            )
            label.set(f"{wheel.load / 1000:.1f} kN  slip {wheel.slip:.0%}" if wheel.contact else "in the air")
            label.node.set_pos(x, 0, z - largest - 0.04)
        self._circles.node().remove_all_children()
        flat(self._circles, mesh)
        grip = f"grip  front {car.grip_front:.2f}  rear {car.grip_rear:.2f}"
        cornering = f"cornering {abs(car.speed * car.yaw_rate) / STANDARD_GRAVITY:.2f} g"
        self._summary.set(
            f"{cornering if spec.model == 'sim' else grip}\n"
            f"rear slide {abs(car.rear_slip):.1f} m/s   wheelspin {car.wheelspin:.0%}\n"
            f"steer {math.degrees(car.steer_angle):.1f} deg   yaw {math.degrees(car.yaw_rate):.0f} deg/s"
        )
