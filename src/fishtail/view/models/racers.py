"""Open-wheeled racing cars: a single-seater with wings, and a model car with a lidar."""

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import Point, about
from fishtail.view.models.parts import ModelParts, Paint, cushions, wheel_radii


def build_single_seater(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    nose, half, floor, belt = spec.length / 2, spec.width * 0.19, spec.clearance, spec.clearance + spec.height
    (seat_x, _, seat_z), roof, rear_axle = cushions(spec)[0], spec.roof_height, spec.axles[-1].x
    dash, back, tail = seat_x + 0.5, seat_x - 0.3, rear_axle - 0.15

    def ring(x: float, width: float, low: float, high: float) -> list[Point]:
        waist = low + 0.7 * (high - low)
        left = [(x, width * 0.8, low), (x, width, waist), (x, width * 0.55, high)]
        return [*left, *((x, -y, z) for x, y, z in left[::-1])]

    cone = (
        ring(spec.axles[0].x, half * 0.8, floor + 0.03, belt),
        ring(nose - 0.15, half * 0.3, floor + 0.08, floor + 0.2),
    )
    parts.body.loft([ring(dash, half, floor, belt + 0.06), *cone], paint.body)
    parts.body.loft(
        [ring(tail, half * 0.65, floor + 0.05, belt - 0.1), ring(back, half, floor, belt + 0.08)], paint.body
    )
    parts.body.box((back, dash), about(0, half), (floor, max(seat_z - 0.02, floor + 0.02)), p.BLACK)
    pod = [
        (back - 0.05, floor),
        (dash, floor),
        (dash, floor + 0.24),
        (seat_x, floor + 0.28),
        (back - 0.05, floor + 0.12),
    ]
    for side in (1, -1):
        parts.body.box(
            (back, dash), (side * half * 0.9, side * half * 1.05), (floor, belt - 0.04), paint.body
        )
        parts.body.prism(pod, (side * half, side * half * 2), p.BLACK, p.WHITE)
        hoop = [
            (back, side * half * 0.9, belt),
            (back, side * half * 0.3, roof - 0.06),
            (back, 0.0, roof - 0.02),
        ]
        for start, end in (
            (hoop[0], hoop[1]),
            (hoop[1], hoop[2]),
            (hoop[1], (tail + 0.1, side * half * 0.4, belt - 0.1)),
        ):
            parts.body.rod(start, end, 0.022, p.STEEL)
    _wing(parts, (nose - 0.42, nose), spec.width * 0.48, (floor, floor + 0.17), paint)
    _wing(parts, (-nose, 0.55 - nose), spec.width * 0.33, (max(roof - 0.36, belt - 0.1), roof), paint)
    for side in (1, -1):
        parts.body.rod(
            (tail, side * half * 0.5, belt - 0.15),
            (0.35 - nose, side * half * 0.5, roof - 0.3),
            0.02,
            p.BLACK,
        )
    _wishbones(parts, spec, half * 0.7, 0.014)
    parts.tail_lamps(tail, (0.0, 0.06), about(belt - 0.2, 0.035))
    parts.detail.rod((dash - 0.08, 0, belt), (dash - 0.05, 0, belt - 0.01), 0.12, p.BLACK, 8)
    parts.eye, parts.headroom = (dash, 0.0, belt + 0.3), roof - 0.1


def _wing(
    parts: ModelParts, x: tuple[float, float], half: float, z: tuple[float, float], paint: Paint
) -> None:
    """A main plane and a steeper flap, between end plates."""
    (rear, front), (low, high) = x, z
    middle, rise = rear + 0.4 * (front - rear), high - low
    plane = [(front, low + 0.2 * rise), (front - 0.12, low + 0.05 * rise), (middle, low + 0.3 * rise)]
    flap = [
        (middle + 0.03, low + 0.42 * rise),
        (middle - 0.06, low + 0.42 * rise),
        (rear + 0.02, high - 0.1 * rise),
    ]
    parts.body.prism(plane, about(0, half), p.BLACK)
    parts.body.prism(flap, about(0, half), p.WHITE)
    parts.body.pair(x, (half, half + 0.012), z, paint.body)


def _wishbones(parts: ModelParts, spec: VehicleSpec, inner: float, thickness: float) -> None:
    for axle, (x, radius) in zip(spec.axles, wheel_radii(spec), strict=True):
        for side in (1, -1) if axle.track else ():
            for z, sweep in ((0.65, 0.6), (0.65, -0.6), (1.35, 0.5), (1.35, -0.5)):
                hub = (x, side * (axle.track / 2 - radius * 0.3), z * radius)
                parts.body.rod((x + sweep * radius, side * inner, z * radius), hub, thickness, p.TRIM, 3)


def build_model_car(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    """All of it is in proportion to the spec, since such cars come in many scales."""
    nose, half, floor, height = spec.length / 2, spec.width * 0.25, spec.clearance, spec.height
    deck, thin = floor + height, spec.length / 100
    top = max(spec.roof_height, deck + 8 * thin) - deck
    parts.body.box(about(0, nose * 0.86), about(0, half * 0.6), (floor, floor + height * 0.4), p.TRIM)
    parts.body.box(about(0, nose * 0.34), about(0, half * 1.25), (floor, floor + height * 0.2), p.BLACK)
    parts.body.pair(about(0, nose * 0.26), (half * 0.65, half * 1.15), (floor, floor + height * 0.6), p.BLUE)
    for end, width in ((1, 1.5), (-1, 1.0)):
        bumper = [
            (end * nose * 0.84, floor),
            (end * nose, floor + height * 0.25),
            (end * nose, floor + height * 0.6),
        ]
        parts.body.prism(
            [*bumper, (end * nose * 0.84, floor + height * 0.6)], about(0, half * width), p.BLACK
        )
        parts.body.pair(
            about(end * nose * 0.42, thin / 2), about(half * 0.5, thin / 2), (floor, deck), p.CHROME
        )
    parts.body.box((-nose * 0.72, nose * 0.66), about(0, half * 1.1), (deck, deck + thin), paint.body)
    _wishbones(parts, spec, half * 0.5, thin * 0.7)

    # The computer and its heat sink, then the lidar and an aerial.
    parts.body.box((-nose * 0.5, -nose * 0.05), about(0, half * 0.75), (deck, deck + top * 0.25), p.GREEN)
    parts.body.box((-nose * 0.4, -nose * 0.15), about(0, half * 0.5), (deck, deck + top * 0.5), p.STEEL)
    x, radius = nose * 0.36, half * 0.38
    parts.body.box(about(x, radius), about(0, radius), (deck, deck + top * 0.5), p.BLACK)
    parts.body.rod((x, 0, deck + top * 0.5), (x, 0, deck + top * 0.85), radius * 0.9, p.TRIM, 10, 0.85)
    parts.body.rod((x, 0, deck + top * 0.85), (x, 0, deck + top), radius * 0.85, p.ORANGE, 10)
    parts.body.rod(
        (-nose * 0.62, half * 0.8, deck), (-nose * 0.66, half * 0.8, deck + top), thin / 2, p.BLACK
    )
    parts.brake_lamps.box(about(-nose * 0.72, thin), about(0, half * 0.5), about(deck, thin), p.BRAKE_LAMP)
    parts.eye = (x + radius, 0.0, deck + top)
