"""Four wheels and no doors: the buggy, the farm tractor, and a kart if there is no cabin at all."""

import itertools
import math

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import Point, about
from fishtail.view.models.accessories import roof_accessories
from fishtail.view.models.parts import ModelParts, Paint, cushions, wheel_radii


def build_buggy(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    nose, half, floor, belt = spec.length / 2, spec.width * 0.33, spec.clearance, spec.clearance + spec.height
    seat_x, size = cushions(spec)[0][0], min(spec.length / 3.1, 1.0)
    dash, back = min(seat_x + 0.7, nose * 0.7), max(seat_x - 0.45, -nose * 0.8)

    def ring(x: float, width: float, low: float, high: float) -> list[Point]:
        return [(x, width, low), (x, width * 0.85, high), (x, -width * 0.85, high), (x, -width, low)]

    parts.body.loft(
        [ring(dash, half, floor, belt), ring(nose, half * 0.55, floor + 0.03, (floor + belt) / 2)], paint.body
    )
    parts.body.box((-nose * 0.9, dash), about(0, half), (floor - 0.03, floor + 0.04), p.TRIM)
    for side in (1, -1):
        flank = [(back, floor), (dash, floor), (dash, belt), (seat_x + 0.2, belt - 0.1 * size), (back, belt)]
        parts.body.prism(flank, (side * half, side * (half + 0.07)), paint.body)
        parts.lamps.rod(
            (nose - 0.3 * size, side * half * 0.55, belt - 0.06),
            (nose - 0.2 * size, side * half * 0.55, belt - 0.06),
            0.1 * size,
            p.HEADLAMP,
            8,
        )
        parts.exhaust((-nose, side * half * 0.35, belt), size)
    parts.body.box((-nose * 0.92, back), about(0, half * 0.7), (floor, belt), p.STEEL, p.TRIM)
    parts.tail_lamps(-nose * 0.92, (half * 0.35, half * 0.68), about((floor + belt) / 2, 0.05))
    _axles(parts, spec)
    _open_seats(parts, spec)
    parts.eye = (dash + 0.1, 0.0, belt + 0.42)
    if cabin := spec.cabin:
        roof, top = spec.roof_height, spec.width / 2 * cabin.width_share
        hoop = [
            (dash + 0.1, half, belt),
            (cabin.front, top, roof),
            (cabin.rear, top, roof),
            (-nose * 0.9, half * 0.7, belt),
        ]
        _cage(parts, hoop, 0.04)
        _cage(parts, [hoop[2], (back, half, belt)], 0.04)
        parts.body.box((-nose, 0.35 - nose), about(0, half * 1.25), about(belt + 0.42, 0.02), paint.body)
        parts.body.pair(about(0.2 - nose, 0.04), about(half * 0.65, 0.02), (belt, belt + 0.42), p.TRIM)
        for y in (0.12, 0.36):
            parts.lamps.pair(
                about(cabin.front + 0.03, 0.04), about(y, 0.07), (roof + 0.03, roof + 0.15), p.HEADLAMP
            )
        roof_accessories(parts, spec, (cabin.rear, cabin.front), top, roof)


def build_tractor(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    nose, floor, belt = spec.length / 2, spec.clearance, spec.clearance + spec.height
    seat_x, _, seat_z = cushions(spec)[0]
    dash, half, (axle, radius) = seat_x + 0.75, spec.width * 0.21, wheel_radii(spec)[-1]
    parts.body.box((axle - 0.45, nose - 0.1), about(0, half * 0.8), (floor, belt - 0.3), p.TRIM)
    bonnet = [
        (dash, belt - 0.35),
        (nose, belt - 0.5),
        (nose, belt + 0.02),
        (nose - 0.2, belt + 0.16),
        (dash, belt + 0.24),
    ]
    parts.body.prism(bonnet, about(0, half), paint.body)
    parts.body.pair((dash + 0.1, nose - 0.15), (half, half + 0.012), about(belt - 0.05, 0.04), paint.rims)
    parts.body.box((nose, nose + 0.02), about(0, half * 0.75), (belt - 0.45, belt - 0.16), p.BLACK)
    parts.lamps.pair((nose, nose + 0.02), (half * 0.25, half * 0.85), about(belt - 0.07, 0.05), p.HEADLAMP)
    parts.body.box((nose - 0.2, nose + 0.08), about(0, half * 0.9), (floor, floor + 0.28), p.STEEL)
    parts.body.rod((nose - 0.55, -half * 0.7, belt), (nose - 0.55, -half * 0.7, belt + 0.7), 0.05, p.BLACK, 6)
    parts.body.box((axle - 0.45, seat_x + 0.25), about(0, half * 1.2), (belt - 0.3, seat_z - 0.1), paint.body)
    arc = [
        (axle + (radius + 0.1) * math.cos(a), radius + (radius + 0.1) * math.sin(a))
        for a in (0.5, 1.2, 1.9, 2.6)
    ]
    track = spec.axles[-1].track / 2
    for side, ((x0, z0), (x1, z1)) in itertools.product((1, -1), itertools.pairwise(arc)):
        guard = [(x0, z0), (x1, z1), (x1, z1 + 0.05), (x0, z0 + 0.05)]
        parts.body.prism(guard, about(side * track, 0.27), paint.body)
    parts.tail_lamps(arc[-1][0], about(track, 0.1), (arc[-1][1], arc[-1][1] + 0.1))
    parts.exhaust((axle - 0.45, 0.0, floor + 0.2))
    _axles(parts, spec)
    _open_seats(parts, spec)
    parts.eye = (dash + 0.05, 0.0, belt + 0.85)
    if cabin := spec.cabin:
        roof, top = spec.roof_height, spec.width / 2 * cabin.width_share
        _cage(
            parts,
            [
                (dash, half, belt),
                (cabin.front, top, roof - 0.08),
                (cabin.rear, top, roof - 0.08),
                (cabin.rear, top * 0.85, belt),
            ],
            0.045,
        )
        parts.body.box(
            (cabin.rear - 0.12, cabin.front + 0.12), about(0, top + 0.08), (roof - 0.07, roof), paint.roof
        )
        roof_accessories(parts, spec, (cabin.rear, cabin.front), top, roof)


def _cage(parts: ModelParts, left: list[Point], radius: float) -> None:
    right = [(x, -y, z) for x, y, z in left]
    for start, end in (
        *itertools.pairwise(left),
        *itertools.pairwise(right),
        *zip(left[1:-1], right[1:-1], strict=True),
    ):
        parts.body.rod(start, end, radius, p.TRIM)


def _axles(parts: ModelParts, spec: VehicleSpec) -> None:
    for axle, (x, radius) in zip(spec.axles, wheel_radii(spec), strict=True):
        if axle.track:
            parts.body.rod((x, -axle.track / 2, radius), (x, axle.track / 2, radius), radius * 0.14, p.STEEL)


def _open_seats(parts: ModelParts, spec: VehicleSpec) -> None:
    for x, y, z in cushions(spec):
        parts.body.box((x - 0.2, x + 0.25), about(y, 0.2), (z - 0.1, z), p.UPHOLSTERY)
        parts.body.prism(
            [(x - 0.26, z), (x - 0.14, z), (x - 0.2, z + 0.45), (x - 0.3, z + 0.45)],
            about(y, 0.2),
            p.UPHOLSTERY,
        )
    x, y, z = cushions(spec)[0]
    parts.detail.rod((x + 0.44, y, z + 0.38), (x + 0.47, y, z + 0.365), 0.16, p.BLACK, 8)
    parts.detail.rod((x + 0.46, y, z + 0.37), (x + 0.8, y, z + 0.05), 0.025, p.BLACK)
