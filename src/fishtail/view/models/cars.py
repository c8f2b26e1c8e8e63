"""Cars, vans and buses: the proportions of each kind of body, and what sets it apart."""

from dataclasses import replace

from fishtail.spec.shapes import bed_depth
from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import UP, about, rectangle
from fishtail.view.models.accessories import roof_accessories, serving_hatch
from fishtail.view.models.car_body import CarBody, build_car_body
from fishtail.view.models.parts import DOOR_SWING, Leaf, ModelParts, Paint, cushions

_WAIST = 0.94  # of the hull's width, so that the tyres stand proud of the body
_MUSCLE = 18.0  # N of engine a kg
_OFF_ROAD_CLEARANCE = 0.38
_LOW_ROOF = 1.33


def plain_car_body(spec: VehicleSpec, rake: float, rear_rake: float) -> CarBody:
    """A rake is how far the foot of the glass stands out from the roof, over the cabin's height."""
    cabin, nose = spec.cabin, spec.length / 2
    assert cabin
    cowl = min(cabin.front + rake * cabin.height, nose * 0.99)
    deck = max(cabin.rear - rear_rake * cabin.height, -nose * 0.99)
    return CarBody(
        nose=nose,
        tail=-nose,
        cowl=cowl,
        deck=deck,
        roof_front=min(cabin.front, cowl),
        roof_rear=max(cabin.rear, deck),
        half=spec.width / 2 * _WAIST,
        roof_half=spec.width / 2 * cabin.width_share * 0.96,
        floor=spec.clearance * 0.8,
        belt=spec.clearance + spec.height,
        roof=spec.roof_height,
        header=min(0.05, cabin.height / 4),
    )


def build_car(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    if "load-bed" in spec.features:
        car_body = _pickup(parts, spec, paint)
    elif spec.clearance >= _OFF_ROAD_CLEARANCE:
        car_body = _off_roader(parts, spec, paint)
    elif spec.livery == "rally":
        car_body = _rally_car(parts, spec, paint)
    elif spec.motors:
        car_body = replace(plain_car_body(spec, 1.5, 2.1), nose_drop=0.26, tail_drop=0.0, taper=0.17)
        smooth = replace(paint, roof=p.BLACK, bumpers=p.shade(paint.body, 0.85), rims=p.STEEL)
        build_car_body(parts, spec, car_body, paint if spec.livery else smooth)
    elif spec.model == "sim" and spec.roof_height < _LOW_ROOF:
        car_body = _grand_tourer(parts, spec, paint)
    elif spec.engine_placement != "front":
        car_body = _sports_car(parts, spec, paint)
    elif spec.engine_force / spec.mass >= _MUSCLE:
        car_body = _muscle_car(parts, spec, paint)
    else:
        car_body = plain_car_body(spec, 1.15, 0.8)
        is_hatchback = car_body.deck < car_body.tail + 0.25
        roof = p.BLACK if spec.model == "sim" else p.WHITE
        paint = replace(paint, roof=roof) if is_hatchback and not spec.livery else paint
        car_body = replace(car_body, nose_drop=0.18) if is_hatchback else car_body
        build_car_body(parts, spec, car_body, paint)
    if spec.livery == "police":
        _push_bar(parts, car_body)
        _letter_doors(parts, spec, car_body, "POLICE")
    roof_accessories(
        parts, spec, (car_body.roof_rear, car_body.roof_front), car_body.roof_half, car_body.roof
    )


def _sports_car(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(
        plain_car_body(spec, 1.75, 2.0), nose_drop=0.27, tail_drop=0.0, taper=0.17, pillar=0.035
    )
    build_car_body(parts, spec, car_body, replace(paint, roof=p.BLACK))
    x, z = car_body.tail, car_body.belt
    wing = [(x - 0.05, z + 0.3), (x - 0.05, z + 0.27), (x + 0.36, z + 0.22), (x + 0.3, z + 0.26)]
    parts.body.prism(wing, about(0, car_body.half * 0.92), p.BLACK)
    parts.body.pair((x + 0.1, x + 0.26), (car_body.half * 0.5, car_body.half * 0.55), (z, z + 0.26), p.BLACK)
    parts.body.pair(
        (x - 0.07, x + 0.38), (car_body.half * 0.92, car_body.half * 0.94), (z + 0.17, z + 0.33), paint.body
    )
    intake = spec.axles[-1].x + spec.wheel_radius + 0.12
    vent = [(intake, z - 0.36), (intake + 0.22, z - 0.3), (intake + 0.38, z - 0.13), (intake, z - 0.13)]
    parts.body.prism(vent, about(0, car_body.half + 0.008), p.BLACK)
    return car_body


def _grand_tourer(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(
        plain_car_body(spec, 1.55, 2.2), nose_drop=0.2, tail_drop=0.02, taper=0.16, pillar=0.035
    )
    build_car_body(parts, spec, car_body, replace(paint, bumpers=p.shade(paint.body, 0.8)))
    x, z = car_body.tail, car_body.belt
    parts.body.prism(
        [(x - 0.03, z + 0.09), (x, z - 0.02), (x + 0.24, z)], about(0, car_body.half * 0.8), paint.body
    )
    parts.body.box(
        (car_body.nose - 0.3, car_body.nose + 0.09),
        about(0, car_body.half * 0.9),
        about(car_body.floor, 0.015),
        p.BLACK,
    )
    gills = spec.axles[0].x - spec.wheel_radius - 0.14
    for x in (gills, gills - 0.09, gills - 0.18):
        gill = [(x - 0.1, z - 0.36), (x - 0.06, z - 0.36), (x, z - 0.16), (x - 0.04, z - 0.16)]
        parts.body.prism(gill, about(0, car_body.half + 0.008), p.BLACK)
    return car_body


def _rally_car(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(plain_car_body(spec, 1.2, 1.0), nose_drop=0.17, tail_drop=0.0, taper=0.09)
    build_car_body(parts, spec, car_body, paint)
    _letter_doors(parts, spec, car_body, "RALLY")
    x, z, half = car_body.roof_rear, car_body.roof, car_body.roof_half
    parts.body.prism(
        [(x - 0.55, z + 0.06), (x - 0.55, z + 0.02), (x - 0.18, z - 0.03)], about(0, half + 0.1), p.RED
    )
    stay = [(x + 0.05, z - 0.06), (x - 0.56, z + 0.1), (x - 0.56, z - 0.14)]
    for side in (1, -1):
        parts.body.prism(stay, about(side * half * 0.95, 0.015), p.RED)
    x = car_body.roof_front - 0.15
    parts.body.prism([(x - 0.45, z), (x, z), (x, z + 0.07)], about(0, 0.16), p.RED)
    x, z = car_body.nose, car_body.belt - car_body.nose_drop + 0.05
    for y in (-0.33, -0.11, 0.11, 0.33):
        parts.body.rod((x - 0.14, y, z), (x + 0.04, y, z), 0.1, p.BLACK, 8)
        parts.lamps.rod((x, y, z), (x + 0.05, y, z), 0.082, p.HEADLAMP, 8)
    for axle in spec.axles:
        flap = about(axle.x - spec.wheel_radius - 0.09, 0.01)
        parts.body.pair(
            flap,
            (car_body.half * 0.72, car_body.half + 0.06),
            (car_body.floor * 0.4, car_body.floor + 0.2),
            p.RED,
        )
    return car_body


def _muscle_car(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(plain_car_body(spec, 1.2, 1.45), nose_drop=0.07, tail_drop=0.0, taper=0.11)
    stripes = p.WHITE if sum(paint.body[:3]) < 1.4 else p.BLACK
    build_car_body(parts, spec, car_body, replace(paint, stripes=stripes, bumpers=p.CHROME))
    x, z = (car_body.cowl + car_body.nose) / 2, car_body.belt
    parts.body.prism(
        [(x - 0.5, z), (x + 0.25, z), (x + 0.25, z + 0.14), (x - 0.2, z + 0.13)], about(0, 0.2), p.CHROME
    )
    parts.body.box((x + 0.25, x + 0.26), about(0, 0.16), (z + 0.05, z + 0.12), p.BLACK)
    x = car_body.tail
    parts.body.prism(
        [(x - 0.04, z + 0.15), (x, z), (x + 0.26, z + 0.02)], about(0, car_body.half * 0.86), stripes
    )
    return car_body


def _off_roader(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(plain_car_body(spec, 0.8, 0.3), nose_drop=0.08, tail_drop=0.0, taper=0.07)
    build_car_body(parts, spec, car_body, paint)
    rails = (car_body.roof_rear + 0.2, car_body.roof_front - 0.3)
    parts.body.pair(
        rails, about(car_body.roof_half - 0.16, 0.025), (car_body.roof, car_body.roof + 0.08), p.CHROME
    )
    spare, z = spec.wheel_radius * 0.9, car_body.belt - 0.2
    parts.body.rod((car_body.tail, 0, z), (car_body.tail - 0.2, 0, z), spare, p.RUBBER, 10)
    parts.body.rod((car_body.tail, 0, z), (car_body.tail - 0.22, 0, z), spare * 0.55, paint.rims, 10)
    _push_bar(parts, car_body)
    return car_body


def _pickup(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    car_body = replace(
        plain_car_body(spec, 0.75, 0.15), nose_drop=0.07, tail_drop=0.0, taper=0.04, open_bed=True
    )
    build_car_body(parts, spec, car_body, replace(paint, bumpers=p.CHROME))
    bed, rail = (car_body.tail, car_body.deck), (car_body.belt - 0.02, car_body.belt + 0.04)
    parts.body.face(
        rectangle(bed, about(0, car_body.half * 0.93), car_body.belt - bed_depth(spec)), p.TRIM, UP
    )
    parts.body.pair(bed, (car_body.half * 0.84, car_body.half * 0.96), rail, p.TRIM)
    parts.body.box((car_body.tail, car_body.tail + 0.08), about(0, car_body.half * 0.9), rail, p.TRIM)
    return car_body


def _push_bar(parts: ModelParts, car_body: CarBody) -> None:
    x, top = car_body.nose + 0.09, car_body.belt - car_body.nose_drop
    parts.body.pair(about(x, 0.025), about(0.3, 0.025), (car_body.floor, top), p.STEEL)
    parts.body.box(about(x, 0.02), about(0, 0.42), about(top - 0.12, 0.025), p.STEEL)


def _letter_doors(parts: ModelParts, spec: VehicleSpec, car_body: CarBody, text: str) -> None:
    for leaf in parts.leaves:
        door = next(door for door in spec.doors if door.name == leaf.door)
        if door.x == max(each.x for each in spec.doors):
            side = 1 if door.side == "left" else -1
            at = (door.x, side * (car_body.half + 0.012), (car_body.floor + car_body.belt) / 2 + 0.04)
            write(leaf.body, text, at, (0, side, 0), door.width / 5.2, p.NAVY)


def build_van(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    cab_rear = min((door.x - door.width / 2 for door in spec.doors if door.side != "rear"), default=0.0)
    car_body = replace(
        plain_car_body(spec, 0.55, 0.03), nose_drop=0.2, tail_drop=0, taper=0.06, header=0.26, pillar=0.06
    )
    if any(door.side == "rear" for door in spec.doors):
        _box_van(parts, spec, car_body, cab_rear - 0.15, paint)
        return
    build_car_body(parts, spec, replace(car_body, blank_behind=cab_rear), paint)
    parts.body.box(
        about(car_body.deck - 0.005, 0.02), about(0, 0.03), (car_body.belt, car_body.roof - 0.3), paint.roof
    )
    roof_accessories(
        parts, spec, (car_body.roof_rear, car_body.roof_front), car_body.roof_half, car_body.roof
    )
    if "hatch" in spec.features:
        serving_hatch(parts, (car_body.deck + 0.5, cab_rear - 0.35), car_body)


def _box_van(parts: ModelParts, spec: VehicleSpec, car_body: CarBody, cab_rear: float, paint: Paint) -> None:
    """A cab, and behind it a taller room with doors in its back."""
    roof, half, belt, tail = car_body.roof, car_body.half, car_body.belt, car_body.tail
    cab = replace(car_body, deck=cab_rear, roof_rear=cab_rear, roof=roof - 0.45, header=0.1, taper=0.03)
    build_car_body(parts, spec, replace(cab, roof_half=half * 0.86), paint)
    parts.body.box((tail, cab_rear), about(0, half), (roof - 0.16, roof), paint.roof)
    parts.body.pair((tail, cab_rear), (half - 0.04, half), (belt - 0.05, roof - 0.16), paint.roof)
    parts.body.box((cab_rear - 0.04, cab_rear), about(0, half - 0.04), (belt, roof - 0.16), paint.roof)
    parts.body.face(rectangle((tail, cab_rear), about(0, half), belt + 0.04), p.INTERIOR, UP)
    door = next(door for door in spec.doors if door.side == "rear")
    edge, waist = min(door.width / 2, half - 0.05), (belt + roof) / 2 - 0.1
    parts.body.pair(
        (tail, tail + 0.04), (edge, half - 0.04), (belt - 0.05, roof - 0.16), paint.band or paint.roof
    )
    for side in (1, -1) if door.double else (1,):
        leaf = Leaf(door=door.name, hinge=(tail, side * edge, 0.0), swing=-side * DOOR_SWING)
        ys = (side * edge, side * 0.008 if door.double else -edge)
        for low, high, glass in ((belt, waist, None), (waist, roof - 0.16, p.TINT)):
            outline = [(tail, ys[0], low), (tail, ys[1], low), (tail, ys[1], high), (tail, ys[0], high)]
            leaf.window(outline, (-1, 0, 0), paint.roof, glass, 0.1)
        parts.leaves.append(leaf)
    if spec.livery == "ambulance":
        x, z = (tail + cab_rear) / 2, (belt + roof) / 2
        for long, short in ((0.42, 0.13), (0.13, 0.42)):
            parts.body.pair(about(x, long), (half, half + 0.012), about(z, short), p.RED)
            parts.body.box(about(x, long * 1.5), about(0, short * 1.5), (roof, roof + 0.012), p.RED)
    roof_accessories(parts, spec, (cab_rear - 0.6, cab_rear), half, roof)


def build_bus(parts: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    car_body = plain_car_body(spec, 0.1, 0.02)
    belt = min(cushions(spec)[0][2] + 0.45, car_body.belt)
    header = (car_body.roof - belt) * 0.3
    car_body = replace(car_body, belt=belt, header=header, nose_drop=0, tail_drop=0, taper=0.03, pillar=0.06)
    build_car_body(parts, spec, replace(car_body, longest_pane=1.6), paint)
    x, z = car_body.roof_front, car_body.roof - header / 2 - 0.04
    parts.body.box((x, x + 0.02), about(0, car_body.half * 0.72), about(z, header * 0.3), p.BLACK)
    write(parts.lamps, "CENTRAL", (x + 0.035, 0, z), (1, 0, 0), header * 0.42, p.YELLOW)
    for middle, length in ((-0.25 * spec.length, 1.2), (0.22 * spec.length, 0.5)):
        parts.body.box(
            about(middle, length),
            about(0, car_body.half * 0.6),
            (car_body.roof, car_body.roof + 0.14),
            p.CHROME,
        )
    roof_accessories(
        parts, spec, (car_body.roof_rear, car_body.roof_front), car_body.roof_half, car_body.roof
    )
