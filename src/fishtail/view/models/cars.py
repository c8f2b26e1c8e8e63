"""Cars, vans and buses: the proportions of each kind of coach, and what sets it apart."""

from dataclasses import replace

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import UP, about, rectangle
from fishtail.view.models.accessories import roof_fittings, serving_hatch
from fishtail.view.models.car_body import CarBody, build_coach
from fishtail.view.models.parts import DOOR_SWING, Leaf, ModelParts, Paint, cushions

_WAIST = 0.94  # of the hull's width, so that the tyres stand proud of the body
_MUSCLE = 18.0  # N of engine a kg
_OFF_ROAD_CLEARANCE = 0.38
_LOW_ROOF = 1.33


def plain_coach(spec: VehicleSpec, rake: float, rear_rake: float) -> CarBody:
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


def build_car(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    if "load-bed" in spec.features:
        coach = _pickup(kit, spec, paint)
    elif spec.clearance >= _OFF_ROAD_CLEARANCE:
        coach = _off_roader(kit, spec, paint)
    elif spec.livery == "rally":
        coach = _rally_car(kit, spec, paint)
    elif spec.model == "sim" and spec.roof_height < _LOW_ROOF:
        coach = _grand_tourer(kit, spec, paint)
    elif spec.engine_placement != "front":
        coach = _sports_car(kit, spec, paint)
    elif spec.engine_force / spec.mass >= _MUSCLE:
        coach = _muscle_car(kit, spec, paint)
    else:
        coach = plain_coach(spec, 1.15, 0.8)
        is_hatchback = coach.deck < coach.tail + 0.25
        roof = p.BLACK if spec.model == "sim" else p.WHITE
        paint = replace(paint, roof=roof) if is_hatchback and not spec.livery else paint
        coach = replace(coach, nose_drop=0.18) if is_hatchback else coach
        build_coach(kit, spec, coach, paint)
    if spec.livery == "police":
        _push_bar(kit, coach)
        _letter_doors(kit, spec, coach, "POLICE")
    roof_fittings(kit, spec, (coach.roof_rear, coach.roof_front), coach.roof_half, coach.roof)


def _sports_car(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 1.75, 2.0), nose_drop=0.27, tail_drop=0.0, taper=0.17, pillar=0.035)
    build_coach(kit, spec, coach, replace(paint, roof=p.BLACK))
    x, z = coach.tail, coach.belt
    wing = [(x - 0.05, z + 0.3), (x - 0.05, z + 0.27), (x + 0.36, z + 0.22), (x + 0.3, z + 0.26)]
    kit.body.prism(wing, about(0, coach.half * 0.92), p.BLACK)
    kit.body.pair((x + 0.1, x + 0.26), (coach.half * 0.5, coach.half * 0.55), (z, z + 0.26), p.BLACK)
    kit.body.pair(
        (x - 0.07, x + 0.38), (coach.half * 0.92, coach.half * 0.94), (z + 0.17, z + 0.33), paint.body
    )
    intake = spec.axles[-1].x + spec.wheel_radius + 0.12
    vent = [(intake, z - 0.36), (intake + 0.22, z - 0.3), (intake + 0.38, z - 0.13), (intake, z - 0.13)]
    kit.body.prism(vent, about(0, coach.half + 0.008), p.BLACK)
    return coach


def _grand_tourer(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 1.55, 2.2), nose_drop=0.2, tail_drop=0.02, taper=0.16, pillar=0.035)
    build_coach(kit, spec, coach, replace(paint, bumpers=p.shade(paint.body, 0.8)))
    x, z = coach.tail, coach.belt
    kit.body.prism(
        [(x - 0.03, z + 0.09), (x, z - 0.02), (x + 0.24, z)], about(0, coach.half * 0.8), paint.body
    )
    kit.body.box(
        (coach.nose - 0.3, coach.nose + 0.09), about(0, coach.half * 0.9), about(coach.floor, 0.015), p.BLACK
    )
    gills = spec.axles[0].x - spec.wheel_radius - 0.14
    for x in (gills, gills - 0.09, gills - 0.18):
        gill = [(x - 0.1, z - 0.36), (x - 0.06, z - 0.36), (x, z - 0.16), (x - 0.04, z - 0.16)]
        kit.body.prism(gill, about(0, coach.half + 0.008), p.BLACK)
    return coach


def _rally_car(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 1.2, 1.0), nose_drop=0.17, tail_drop=0.0, taper=0.09)
    build_coach(kit, spec, coach, paint)
    _letter_doors(kit, spec, coach, "RALLY")
    x, z, half = coach.roof_rear, coach.roof, coach.roof_half
    kit.body.prism(
        [(x - 0.55, z + 0.06), (x - 0.55, z + 0.02), (x - 0.18, z - 0.03)], about(0, half + 0.1), p.RED
    )
    stay = [(x + 0.05, z - 0.06), (x - 0.56, z + 0.1), (x - 0.56, z - 0.14)]
    for side in (1, -1):
        kit.body.prism(stay, about(side * half * 0.95, 0.015), p.RED)
    x = coach.roof_front - 0.15
    kit.body.prism([(x - 0.45, z), (x, z), (x, z + 0.07)], about(0, 0.16), p.RED)
    x, z = coach.nose, coach.belt - coach.nose_drop + 0.05
    for y in (-0.33, -0.11, 0.11, 0.33):
        kit.body.rod((x - 0.14, y, z), (x + 0.04, y, z), 0.1, p.BLACK, 8)
        kit.lamps.rod((x, y, z), (x + 0.05, y, z), 0.082, p.HEADLAMP, 8)
    for axle in spec.axles:
        flap = about(axle.x - spec.wheel_radius - 0.09, 0.01)
        kit.body.pair(
            flap, (coach.half * 0.72, coach.half + 0.06), (coach.floor * 0.4, coach.floor + 0.2), p.RED
        )
    return coach


def _muscle_car(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 1.2, 1.45), nose_drop=0.07, tail_drop=0.0, taper=0.11)
    stripes = p.WHITE if sum(paint.body[:3]) < 1.4 else p.BLACK
    build_coach(kit, spec, coach, replace(paint, stripes=stripes, bumpers=p.CHROME))
    x, z = (coach.cowl + coach.nose) / 2, coach.belt
    kit.body.prism(
        [(x - 0.5, z), (x + 0.25, z), (x + 0.25, z + 0.14), (x - 0.2, z + 0.13)], about(0, 0.2), p.CHROME
    )
    kit.body.box((x + 0.25, x + 0.26), about(0, 0.16), (z + 0.05, z + 0.12), p.BLACK)
    x = coach.tail
    kit.body.prism([(x - 0.04, z + 0.15), (x, z), (x + 0.26, z + 0.02)], about(0, coach.half * 0.86), stripes)
    return coach


def _off_roader(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 0.8, 0.3), nose_drop=0.08, tail_drop=0.0, taper=0.07)
    build_coach(kit, spec, coach, paint)
    rails = (coach.roof_rear + 0.2, coach.roof_front - 0.3)
    kit.body.pair(rails, about(coach.roof_half - 0.16, 0.025), (coach.roof, coach.roof + 0.08), p.CHROME)
    spare, z = spec.wheel_radius * 0.9, coach.belt - 0.2
    kit.body.rod((coach.tail, 0, z), (coach.tail - 0.2, 0, z), spare, p.RUBBER, 10)
    kit.body.rod((coach.tail, 0, z), (coach.tail - 0.22, 0, z), spare * 0.55, paint.rims, 10)
    _push_bar(kit, coach)
    return coach


def _pickup(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> CarBody:
    coach = replace(plain_coach(spec, 0.75, 0.15), nose_drop=0.07, tail_drop=0.0, taper=0.04, open_bed=True)
    build_coach(kit, spec, coach, replace(paint, bumpers=p.CHROME))
    bed, rail = (coach.tail, coach.deck), (coach.belt - 0.02, coach.belt + 0.04)
    kit.body.face(rectangle(bed, about(0, coach.half * 0.93), coach.belt - 0.42), p.TRIM, UP)
    kit.body.pair(bed, (coach.half * 0.84, coach.half * 0.96), rail, p.TRIM)
    kit.body.box((coach.tail, coach.tail + 0.08), about(0, coach.half * 0.9), rail, p.TRIM)
    return coach


def _push_bar(kit: ModelParts, coach: CarBody) -> None:
    x, top = coach.nose + 0.09, coach.belt - coach.nose_drop
    kit.body.pair(about(x, 0.025), about(0.3, 0.025), (coach.floor, top), p.STEEL)
    kit.body.box(about(x, 0.02), about(0, 0.42), about(top - 0.12, 0.025), p.STEEL)


def _letter_doors(kit: ModelParts, spec: VehicleSpec, coach: CarBody, text: str) -> None:
    for leaf in kit.leaves:
        door = next(door for door in spec.doors if door.name == leaf.door)
        if door.x == max(each.x for each in spec.doors):
            side = 1 if door.side == "left" else -1
            at = (door.x, side * (coach.half + 0.012), (coach.floor + coach.belt) / 2 + 0.04)
            write(leaf.body, text, at, (0, side, 0), door.width / 5.2, p.NAVY)


def build_van(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    cab_rear = min((door.x - door.width / 2 for door in spec.doors if door.side != "rear"), default=0.0)
    coach = replace(
        plain_coach(spec, 0.55, 0.03), nose_drop=0.2, tail_drop=0, taper=0.06, header=0.26, pillar=0.06
    )
    if any(door.side == "rear" for door in spec.doors):
        _box_van(kit, spec, coach, cab_rear - 0.15, paint)
        return
    build_coach(kit, spec, replace(coach, blank_behind=cab_rear), paint)
    kit.body.box(about(coach.deck - 0.005, 0.02), about(0, 0.03), (coach.belt, coach.roof - 0.3), paint.roof)
    roof_fittings(kit, spec, (coach.roof_rear, coach.roof_front), coach.roof_half, coach.roof)
    if "hatch" in spec.features:
        serving_hatch(kit, (coach.deck + 0.5, cab_rear - 0.35), coach)


def _box_van(kit: ModelParts, spec: VehicleSpec, coach: CarBody, cab_rear: float, paint: Paint) -> None:
    """A cab, and behind it a taller room with doors in its back."""
    roof, half, belt, tail = coach.roof, coach.half, coach.belt, coach.tail
    cab = replace(coach, deck=cab_rear, roof_rear=cab_rear, roof=roof - 0.45, header=0.1, taper=0.03)
    build_coach(kit, spec, replace(cab, roof_half=half * 0.86), paint)
    kit.body.box((tail, cab_rear), about(0, half), (roof - 0.16, roof), paint.roof)
    kit.body.pair((tail, cab_rear), (half - 0.04, half), (belt - 0.05, roof - 0.16), paint.roof)
    kit.body.box((cab_rear - 0.04, cab_rear), about(0, half - 0.04), (belt, roof - 0.16), paint.roof)
    kit.body.face(rectangle((tail, cab_rear), about(0, half), belt + 0.04), p.INTERIOR, UP)
    door = next(door for door in spec.doors if door.side == "rear")
    edge, waist = min(door.width / 2, half - 0.05), (belt + roof) / 2 - 0.1
    kit.body.pair(
        (tail, tail + 0.04), (edge, half - 0.04), (belt - 0.05, roof - 0.16), paint.band or paint.roof
    )
    for side in (1, -1) if door.double else (1,):
        leaf = Leaf(door=door.name, hinge=(tail, side * edge, 0.0), swing=-side * DOOR_SWING)
        ys = (side * edge, side * 0.008 if door.double else -edge)
        for low, high, glass in ((belt, waist, None), (waist, roof - 0.16, p.TINT)):
            outline = [(tail, ys[0], low), (tail, ys[1], low), (tail, ys[1], high), (tail, ys[0], high)]
            leaf.window(outline, (-1, 0, 0), paint.roof, glass, 0.1)
        kit.leaves.append(leaf)
    if spec.livery == "ambulance":
        x, z = (tail + cab_rear) / 2, (belt + roof) / 2
        for long, short in ((0.42, 0.13), (0.13, 0.42)):
            kit.body.pair(about(x, long), (half, half + 0.012), about(z, short), p.RED)
            kit.body.box(about(x, long * 1.5), about(0, short * 1.5), (roof, roof + 0.012), p.RED)
    roof_fittings(kit, spec, (cab_rear - 0.6, cab_rear), half, roof)


def build_bus(kit: ModelParts, spec: VehicleSpec, paint: Paint) -> None:
    coach = plain_coach(spec, 0.1, 0.02)
    belt = min(cushions(spec)[0][2] + 0.45, coach.belt)
    header = (coach.roof - belt) * 0.3
    coach = replace(coach, belt=belt, header=header, nose_drop=0, tail_drop=0, taper=0.03, pillar=0.06)
    build_coach(kit, spec, replace(coach, longest_pane=1.6), paint)
    x, z = coach.roof_front, coach.roof - header / 2 - 0.04
    kit.body.box((x, x + 0.02), about(0, coach.half * 0.72), about(z, header * 0.3), p.BLACK)
    write(kit.lamps, "CENTRAL", (x + 0.035, 0, z), (1, 0, 0), header * 0.42, p.YELLOW)
    for middle, length in ((-0.25 * spec.length, 1.2), (0.22 * spec.length, 0.5)):
        kit.body.box(
            about(middle, length), about(0, coach.half * 0.6), (coach.roof, coach.roof + 0.14), p.CHROME
        )
    roof_fittings(kit, spec, (coach.roof_rear, coach.roof_front), coach.roof_half, coach.roof)
