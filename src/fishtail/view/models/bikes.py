"""Two-wheelers: the bicycle, the scooter and the motorbike."""

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import Point, about
from fishtail.view.models.parts import ModelParts, Paint, cushions

_SCOOTER_WHEEL = 0.28  # m of radius, at most


def handlebar(spec: VehicleSpec) -> Point:
    """The left grip."""
    return spec.axles[0].x - 0.24, 0.28, cushions(spec)[0][2] + (0.26 if _is_scooter(spec) else 0.14)


def footrest(spec: VehicleSpec, seat_x: float) -> Point:
    return (seat_x + 0.38, 0.13, spec.clearance + 0.08) if _is_scooter(spec) else (seat_x + 0.1, 0.2, 0.36)


def build_bike(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    front, radius = spec.axles[0].x, spec.wheel_radius
    x, y, z = handlebar(spec)
    parts.body.rod((x, -y - 0.04, z), (x, y + 0.04, z), 0.022, p.BLACK)
    for side in (0.06, -0.06):
        parts.body.rod((front, side, radius), (x, side * 0.6, z), 0.02, p.CHROME)
    if "pedals" in spec.features:
        _bicycle(parts, spec, paint)
    else:
        (_scooter if _is_scooter(spec) else _motorbike)(parts, spec, paint)
        parts.exhaust((spec.axles[-1].x - 0.15, -0.17, radius + 0.05), 0.9)
    if "top-box" in spec.features:
        rear, seat = -spec.length / 2, cushions(spec)[0][2]
        parts.body.box((rear - 0.03, rear + 0.47), about(0, 0.25), (seat, seat + 0.44), paint.roof)
        parts.body.box((rear - 0.04, rear + 0.48), about(0, 0.26), (seat + 0.28, seat + 0.36), paint.body)
    parts.eye = (x + 0.05, 0.0, z + 0.4)


def _is_scooter(spec: VehicleSpec) -> bool:
    return spec.wheel_radius < _SCOOTER_WHEEL


def _bicycle(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    (x, _, z), (bar_x, _, bar_z) = cushions(spec)[0], handlebar(spec)
    hub, crank = (spec.axles[-1].x, 0.0, spec.wheel_radius), (x + 0.12, 0.0, spec.wheel_radius - 0.04)
    post, head = (x + 0.03, 0.0, z - 0.14), (bar_x + 0.06, 0.0, bar_z - 0.2)
    for start, end in ((hub, crank), (hub, post), (crank, (x, 0.0, z)), (post, head), (crank, head)):
        parts.body.rod(start, end, 0.028, paint.body)
    parts.body.box((x - 0.12, x + 0.14), about(0, 0.07), (z - 0.04, z), p.BLACK)
    parts.body.rod((crank[0], -0.05, crank[2]), (crank[0], -0.03, crank[2]), 0.11, p.STEEL, 8)
    parts.tail_lamps(x - 0.12, (0.0, 0.03), (z - 0.14, z - 0.08))


def _scooter(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    (x, _, z), (bar_x, _, bar_z) = cushions(spec)[0], handlebar(spec)
    rear, front, floor, radius = -spec.length / 2, spec.axles[0].x, spec.clearance, spec.wheel_radius
    parts.body.box((x, bar_x), about(0, 0.2), (floor - 0.02, floor + 0.05), p.TRIM)
    cowl = [
        (x + 0.2, floor),
        (x + 0.16, z - 0.1),
        (rear + 0.15, z - 0.1),
        (rear, z - 0.3),
        (rear + 0.1, radius + 0.08),
    ]
    parts.body.prism(cowl, about(0, 0.2), paint.body)
    parts.body.box((rear + 0.2, x + 0.18), about(0, 0.16), (z - 0.1, z), p.rgb(0x6B4630))
    shield = [
        (bar_x - 0.08, floor),
        (bar_x + 0.02, floor),
        (bar_x + 0.16, bar_z - 0.4),
        (bar_x + 0.07, bar_z - 0.1),
        (bar_x, bar_z - 0.1),
    ]
    parts.body.prism(shield, about(0, 0.22), paint.body)
    parts.body.ball((front, 0, 2 * radius - 0.02), (radius * 1.05, 0.11, 0.11), paint.body)
    parts.body.box(about(bar_x + 0.02, 0.07), about(0, 0.12), about(bar_z - 0.02, 0.07), paint.body)
    parts.lamps.rod((bar_x + 0.05, 0, bar_z - 0.02), (bar_x + 0.12, 0, bar_z - 0.02), 0.07, p.HEADLAMP, 8)
    parts.tail_lamps(rear + 0.02, (0.0, 0.09), (z - 0.28, z - 0.19))


def _motorbike(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    (x, _, z), (bar_x, _, bar_z) = cushions(spec)[0], handlebar(spec)
    rear, radius = -spec.length / 2, spec.wheel_radius
    parts.body.box((x - 0.05, bar_x - 0.12), about(0, 0.17), (spec.clearance, z - 0.18), p.STEEL, p.TRIM)
    parts.body.ball(((x + bar_x) / 2 + 0.08, 0, z - 0.02), (0.32, 0.2, 0.17), paint.body)
    tail = [(x + 0.2, z - 0.24), (x + 0.2, z - 0.06), (rear + 0.1, z + 0.08), (rear + 0.1, z - 0.02)]
    parts.body.prism(tail, about(0, 0.13), paint.body)
    parts.body.prism(
        [(x + 0.2, z - 0.06), (x + 0.2, z), (x - 0.6, z + 0.07), (x - 0.6, z)], about(0, 0.14), p.BLACK
    )
    fairing = [
        (bar_x - 0.2, z - 0.42),
        (bar_x, z - 0.2),
        (bar_x + 0.4, z - 0.08),
        (bar_x + 0.12, bar_z),
        (bar_x - 0.15, z - 0.05),
    ]
    parts.body.prism(fairing, about(0, 0.19), paint.body)
    screen = [(bar_x + 0.2, 0.14, bar_z - 0.04), (bar_x + 0.02, 0.1, bar_z + 0.17)]
    parts.glass.face(screen + [(x, -y, z) for x, y, z in reversed(screen)], p.TINT)
    parts.lamps.box((bar_x + 0.3, bar_x + 0.39), about(0, 0.12), about(z - 0.04, 0.04), p.HEADLAMP)
    for side in (0.12, -0.12):
        parts.body.rod((spec.axles[-1].x, side, radius), (x, side, radius + 0.1), 0.04, p.TRIM)
    parts.tail_lamps(rear + 0.1, (0.0, 0.09), (z - 0.01, z + 0.06))
