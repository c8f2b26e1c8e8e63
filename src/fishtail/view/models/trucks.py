"""Trucks: a cab on a ladder frame, with a load behind it or a trailer to pull."""

from dataclasses import replace

from fishtail.spec.chassis import ChassisSpec
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import Span, about
from fishtail.view.models.accessories import roof_accessories
from fishtail.view.models.car_body import CarBody, build_car_body
from fishtail.view.models.cars import plain_car_body
from fishtail.view.models.parts import ModelParts, Paint, cushions, wheel_radii
from fishtail.view.palette import Colour


def build_truck(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    cab = _cab(spec)
    build_car_body(parts, spec, cab, paint)
    bed, load = _frame(parts, spec, cab.tail), (-spec.length / 2, cab.tail - 0.1)
    if _fifth_wheel(spec) is not None:
        _tractor_unit(parts, spec, cab, bed, paint)
    elif spec.livery == "fire" or "ladder" in spec.features:
        _lockers(parts, spec, load, bed, paint)
    elif spec.livery == "garbage":
        _compactor(parts, spec, load, bed)
    elif not spec.deck:
        _cargo_box(parts, spec, load, bed, paint.body)
        _fairing(parts, cab, spec.roof_height, paint.body)
    roof_accessories(parts, spec, (cab.roof_rear, cab.roof_front), cab.roof_half, cab.roof)


def build_trailer(parts: ModelParts, spec: ChassisSpec, paint: Paint) -> None:
    nose = spec.length / 2
    bed = min(_frame(parts, spec, nose * 0.35) + 0.15, spec.roof_height - 0.05)
    _cargo_box(parts, spec, (-nose, nose), bed, paint.body)
    parts.body.pair(about(nose * 0.3, 0.07), about(spec.width * 0.3, 0.07), (bed * 0.3, bed), p.STEEL)


def _fifth_wheel(spec: VehicleSpec) -> float | None:
    """Its x, on a tractor unit."""
    if spec.trailer:
        return spec.trailer.hitch_x
    return spec.coupling.x if spec.coupling and spec.coupling.x > -spec.length / 2 else None


def _cab(spec: VehicleSpec) -> CarBody:
    car_body, (x, _, seat) = plain_car_body(spec, 0, 0), cushions(spec)[0]
    assert spec.cabin
    rear = min(
        x - 0.6, spec.axles[0].x - spec.wheel_radius - 0.15, *(d.x - d.width / 2 - 0.2 for d in spec.doors)
    )
    rear = min(rear, spec.cabin.rear) if _fifth_wheel(spec) is not None else rear
    cowl, belt = min(x + 1.05, car_body.nose - 0.04), seat + 0.24
    return replace(
        car_body,
        tail=rear,
        deck=rear + 0.01,
        roof_rear=rear + 0.01,
        cowl=cowl,
        roof_front=cowl - 0.22,
        belt=belt,
        roof=belt + 0.95,
        header=0.16,
        pillar=0.07,
        nose_drop=0.08,
        tail_drop=0.0,
        taper=0.04,
        blank_behind=min((door.x - door.width / 2 for door in spec.doors), default=rear),
        rear_window=False,
    )


def _frame(parts: ModelParts, spec: ChassisSpec, front: float) -> float:
    """Rails, mudguards and tail lamps. Return the height that a load sits at."""
    tail, half = -spec.length / 2, spec.width / 2
    axles = [(x, radius) for x, radius in wheel_radii(spec) if x < front]
    bed = 2 * max((radius for _, radius in axles), default=spec.wheel_radius) + 0.14
    parts.body.box((tail + 0.05, front), about(0, half * 0.42), (bed * 0.42, bed - 0.05), p.BLACK)
    parts.body.box((tail, tail + 0.1), about(0, half * 0.96), (bed * 0.45, bed * 0.72), p.TRIM)
    parts.tail_lamps(tail, (half * 0.58, half * 0.9), (bed * 0.51, bed * 0.66))
    parts.exhaust((tail, half * 0.3, bed * 0.4), 1.5)
    if axles:
        over = (axles[-1][0] - axles[-1][1] - 0.1, axles[0][0] + axles[0][1] + 0.1)
        parts.body.pair(over, (half * 0.45, half), (bed - 0.05, bed), p.TRIM)
        parts.body.pair((over[0] - 0.03, over[0]), (half * 0.5, half), (bed * 0.25, bed), p.BLACK)
        if isinstance(spec, VehicleSpec) and front - over[1] > 1.2:
            for y in (half - 0.34, 0.34 - half):
                tank = (max(over[1] + 0.15, front - 1.7), y, bed * 0.6), (front - 0.15, y, bed * 0.6)
                parts.body.rod(*tank, 0.31, p.CHROME, 8)
    return bed


def _cargo_box(parts: ModelParts, spec: ChassisSpec, span: Span, bed: float, colour: Colour) -> None:
    half, top, length = spec.width / 2, spec.roof_height, span[1] - span[0]
    stripe = bed + (top - bed) * 0.2
    parts.body.box(span, about(0, half), (bed, stripe), colour)
    parts.body.box(span, about(0, half), (stripe, top), p.WHITE)
    height = min(length / 8.5, (top - stripe) * 0.5)
    for side in (1, -1):
        at = (sum(span) / 2, side * (half + 0.015), (stripe + top) / 2)
        write(parts.body, "FISHTAIL", at, (0, side, 0), height, p.shade(colour, 0.9))
    doors = (span[0] - 0.025, span[0])
    parts.body.box(doors, about(0, 0.015), (bed, top), p.STEEL)
    parts.detail.pair(doors, about(half * 0.35, 0.02), (bed + 0.1, top - 0.1), p.CHROME)


def _fairing(parts: ModelParts, cab: CarBody, top: float, colour: Colour) -> None:
    rear, front = cab.roof_rear + 0.05, cab.roof_front - 0.15
    outline = [(rear, cab.roof), (front, cab.roof), ((rear * 2 + front) / 3, top - 0.1), (rear, top)]
    parts.body.prism(outline, about(0, cab.roof_half - 0.16), colour)


def _tractor_unit(parts: ModelParts, spec: VehicleSpec, cab: CarBody, bed: float, paint: Paint) -> None:
    _fairing(parts, cab, max(spec.roof_height, cab.roof) + 0.4, paint.body)
    hitch = _fifth_wheel(spec) or 0.0
    parts.body.rod((hitch, 0, bed - 0.1), (hitch, 0, bed + 0.12), 0.5, p.STEEL, 8)
    for y in (cab.half - 0.18, 0.18 - cab.half):
        parts.body.rod(
            (cab.tail - 0.16, y, bed - 0.2), (cab.tail - 0.16, y, cab.roof + 0.6), 0.1, p.CHROME, 6
        )
    grille = (cab.floor + 0.35, cab.belt - 0.25)
    parts.body.box((cab.nose, cab.nose + 0.03), about(0, cab.half * 0.5), grille, p.CHROME)
    for i in range(1, 5):
        z = grille[0] + (grille[1] - grille[0]) * i / 5
        parts.detail.box((cab.nose, cab.nose + 0.04), about(0, cab.half * 0.44), about(z, 0.04), p.BLACK)


def _lockers(parts: ModelParts, spec: VehicleSpec, span: Span, bed: float, paint: Paint) -> None:
    half, top = spec.width / 2, spec.roof_height - 0.45
    for low, high, colour in (
        (bed, bed + 0.12, None),
        (bed + 0.12, bed + 0.34, paint.band),
        (bed + 0.34, top, None),
    ):
        parts.body.box(span, about(0, half), (low, high), colour or paint.body)
    step = (span[1] - span[0]) / 4
    for i in range(4):
        shutter = (span[0] + i * step + 0.12, span[0] + (i + 1) * step - 0.12)
        parts.body.pair(shutter, (half, half + 0.02), (bed + 0.45, top - 0.14), p.CHROME)
    parts.body.rod((span[0], 0, top - 0.55), (span[0] - 0.18, 0, top - 0.55), 0.42, p.CREAM, 10)
    parts.body.rod((span[0], 0, top - 0.55), (span[0] - 0.21, 0, top - 0.55), 0.15, p.TRIM, 6)


def _compactor(parts: ModelParts, spec: VehicleSpec, span: Span, bed: float) -> None:
    half, top, joint = spec.width / 2, spec.roof_height, span[0] + 1.5

    def ring(x: float, grown: float) -> list[tuple[float, float, float]]:
        left = [
            (half - 0.08 + grown, bed),
            (half - 0.08 + grown, top - 0.45),
            (half - 0.45, top - 0.08 + grown),
        ]
        return [(x, y, z) for y, z in left] + [(x, -y, z) for y, z in reversed(left)]

    parts.body.loft([ring(joint, 0), ring(span[1], 0)], p.GREEN)
    for i in range(1, 5):
        x = joint + (span[1] - joint) * i / 4 - 0.1
        parts.body.loft([ring(x - 0.08, 0.08), ring(x + 0.08, 0.08)], p.shade(p.GREEN, 0.8))
    hopper = [
        (joint, bed - 0.1),
        (joint, top),
        (joint - 0.6, top),
        (span[0], bed + 0.6),
        (span[0], bed - 0.1),
    ]
    parts.body.prism(hopper, about(0, half), p.shade(p.GREEN, 0.72))
    mouth = [
        (span[0] - 0.02, bed + 0.62),
        (span[0] + 0.46, bed + 0.62 + (top - bed - 0.6) * 0.55),
        (span[0] + 0.5, bed + 0.6),
    ]
    parts.body.prism(mouth, about(0, half - 0.2), p.BLACK)
    for i in range(8):
        y = -half + i * half / 4
        parts.body.box(
            about(span[0], 0.03), (y, y + half / 4), (bed + 0.2, bed + 0.5), p.YELLOW if i % 2 else p.BLACK
        )
    parts.lamps.pair(about(joint - 0.3, 0.08), about(half - 0.3, 0.08), (top, top + 0.16), p.ORANGE)
