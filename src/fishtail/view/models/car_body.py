"""An enclosed body: a tub with wheel arches, a glazed cabin on it, and doors cut out of both."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from fishtail.spec.vehicle import VehicleSpec
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import UP, Point, Span, about, clipped, rectangle
from fishtail.view.models.parts import DOOR_SWING, Leaf, ModelParts, Paint, Panel, cushions, wheel_radii
from fishtail.view.palette import Colour

_ARCH_GAP = 0.07
_SHOULDER = 0.94  # the width at the top of the tub, over the widest
_CROWN = 0.035
_TUCK = 0.2  # m by which the floor rises to the tail, which shows the tyres from behind
_CHEQUER = 0.13


@dataclass(frozen=True)
class CarBody:
    """Lengthways places are x, and heights are from the ground."""

    nose: float
    tail: float
    cowl: float  # where the windscreen stands
    deck: float  # where the rear window stands
    roof_front: float
    roof_rear: float
    half: float
    roof_half: float
    floor: float
    belt: float
    roof: float
    nose_drop: float = 0.14
    tail_drop: float = 0.04
    taper: float = 0.12  # the share of the width that the corners lose
    header: float = 0.05  # the depth of the roof
    pillar: float = 0.045
    longest_pane: float = 1.35
    blank_behind: float = -math.inf  # no side windows behind this
    rear_window: bool = True
    open_bed: bool = False


def build_car_body(parts: ModelParts, spec: VehicleSpec, car_body: CarBody, paint: Paint) -> None:
    builder = _Builder(parts, spec, car_body, paint)
    builder.tub()
    builder.cabin()
    builder.ends()
    if not parts.coarse:
        builder.interior()


class _Builder:
    def __init__(self, parts: ModelParts, spec: VehicleSpec, car_body: CarBody, paint: Paint) -> None:
        self.parts, self.spec, self.car_body, self.paint = parts, spec, car_body, paint
        self._chequered = paint.chequered and not parts.coarse
        self.arches = [(x, radius) for x, radius in wheel_radii(spec) if car_body.tail < x < car_body.nose]
        self.doorways: list[tuple[Span, int, Leaf]] = []
        for door in spec.doors:
            if door.side != "rear":
                side, (rear, front) = 1 if door.side == "left" else -1, about(door.x, door.width / 2)
                self._hang(door.name, side, front, door.x if door.double else rear)
                if door.double:
                    self._hang(door.name, side, rear, door.x)

    def _hang(self, name: str, side: int, hinge: float, edge: float) -> None:
        swing = math.copysign(DOOR_SWING, side * (edge - hinge))
        leaf = Leaf(door=name, hinge=(hinge, side * self.car_body.half * 0.97, 0.0), swing=swing)
        self.parts.leaves.append(leaf)
        self.doorways.append(((min(hinge, edge), max(hinge, edge)), side, leaf))

    def _panel_at(self, x: float, side: int) -> Panel:
        leaves = (leaf for (rear, front), on, leaf in self.doorways if on == side and rear < x < front)
        return next(leaves, self.parts)

    def _arch_at(self, x: float) -> float:
        c = self.car_body
        heights = [c.floor + _TUCK * max(1 - min(x - c.tail, 2 * (c.nose - x) + 0.15) / 0.3, 0)]
        for axle, radius in self.arches:
            reach = radius + _ARCH_GAP
            outline = (self.car_body.floor, radius + 0.45 * reach, radius + 0.87 * reach, radius + reach)
            heights.append(float(np.interp(-abs(x - axle) / reach, (-1, -0.87, -0.45, 0), outline)))
        return max(heights)

    def _section(self, x: float) -> list[Span]:
        """The left side's y and z, from the sill up to the shoulder."""
        c = self.car_body
        ahead = max(x - c.cowl, 0) / max(c.nose - c.cowl, 1e-3)
        behind = max(c.deck - x, 0) / max(c.deck - c.tail, 1e-3)
        bottom = self._arch_at(x)
        top = max(c.belt - c.nose_drop * ahead**2 - c.tail_drop * behind**2, bottom + 0.045)
        half = c.half * (1 - c.taper * max(1 - min(c.nose - x, x - c.tail) / 0.3, 0))
        shares: tuple[float, ...] = (
            (0, 0.14, 0.55, 0.69, 0.83, 1) if self._chequered else (0, 0.14, 0.58, 0.82, 1)
        )
        shares = (0, 0.14, 0.8, 1) if self.parts.coarse and not self.paint.band else shares
        heights = [max(c.floor + (top - c.floor) * share, bottom) for share in shares]
        widths = np.interp(
            heights, (c.floor, c.floor + 0.14 * (top - c.floor), heights[-2], top), (0.95, 1, 1, _SHOULDER)
        )
        return list(zip((widths * half).tolist(), heights, strict=True))

    def _stations(self) -> list[float]:
        c = self.car_body
        places = [
            c.cowl,
            c.deck,
            c.nose - 0.3,
            c.tail + 0.3,
            *(x for span, *_ in self.doorways for x in span),
        ]
        for axle, radius in self.arches:
            shares = (-1, -0.6, 0.6, 1) if self.parts.coarse else (-1, -0.87, -0.45, 0, 0.45, 0.87, 1)
            places += [axle + share * (radius + _ARCH_GAP) for share in shares]
        if self._chequered:
            places += [_CHEQUER * i for i in range(int(c.deck / _CHEQUER), int(c.cowl / _CHEQUER) + 1)]
        return sorted({c.tail, c.nose, *(round(x, 3) for x in places if c.tail + 0.01 < x < c.nose - 0.01)})

    def _side_colour(self, x: float, row: int, rows: int, is_door: bool) -> Colour:
        paint = self.paint
        if row == 0:
            return p.mix(paint.body, p.TRIM, 0.7)
        if paint.band and 2 <= row < rows - 1:
            if not self._chequered:
                return paint.band
            if self.car_body.deck < x < self.car_body.cowl:
                return paint.band if (math.floor(x / _CHEQUER) + row) % 2 else p.WHITE
        return paint.doors if is_door and paint.doors else paint.body

    def tub(self) -> None:
        c, sections = self.car_body, [(x, self._section(x)) for x in self._stations()]
        for (x0, rear), (x1, front) in itertools.pairwise(sections):
            middle = (x0 + x1) / 2
            hollow = c.deck < middle < c.cowl or (c.open_bed and middle < c.deck)
            for side in (1, -1):
                panel = self._panel_at(middle, side)
                a, b = ([(x, side * y, z) for y, z in section] for x, section in ((x0, rear), (x1, front)))
                for row in range(len(a) - 1):
                    colour = self._side_colour(middle, row, len(a) - 1, panel is not self.parts)
                    panel.body.face((a[row], b[row], b[row + 1], a[row + 1]), colour, (0, side, 0))
                if hollow:
                    lining = [(x, y * 0.98, z) for x, y, z in (a[0], b[0], b[-1], a[-1])]
                    panel.body.face(lining, p.INTERIOR, (0, -side, 0))
                if not self.parts.coarse and any(
                    abs(middle - axle) < radius + _ARCH_GAP for axle, radius in self.arches
                ):
                    self._wheel_well(a[0], b[0], side, hollow)
            if not hollow:
                self._lid(x0, rear[-1], x1, front[-1])
        for x, section, way in ((*sections[0], -1), (*sections[-1], 1)):
            left = [(x, y, z) for y, z in section] + self._lid_line(x, section[-1])[1:]
            outline = left + [(x, -y, z) for x, y, z in reversed(left)]
            self.parts.body.sheet(outline, self.paint.body, (way, 0, 0), p.INTERIOR)
        underside = rectangle((c.tail + 0.3, c.nose - 0.15), about(0, c.half * 0.6), c.floor)
        self.parts.body.face(underside, p.BLACK, (0, 0, -1))

    def _wheel_well(self, a: Point, b: Point, side: int, seen_inside: bool) -> None:
        inner, floor, body = side * self.car_body.half * 0.56, self.car_body.floor, self.parts.body
        ceiling = (a, b, (b[0], inner, b[2]), (a[0], inner, a[2]))
        wall = (*ceiling[2:], (a[0], inner, floor), (b[0], inner, floor))
        for outline, facing in ((ceiling, (0, 0, -1)), (wall, (0, side, 0))):
            if seen_inside:
                body.sheet(outline, p.BLACK, facing, p.INTERIOR)
            else:
                body.face(outline, p.BLACK, facing)

    def _lid_line(self, x: float, shoulder: Span) -> list[Point]:
        y, z = shoulder
        stripe = [0.28, 0.06] if self.paint.stripes else []
        return [(x, y, z), *((x, place, z + _CROWN) for place in (y * 0.68, *stripe))]

    def _lid(self, x0: float, rear: Span, x1: float, front: Span) -> None:
        lines = self._lid_line(x0, rear), self._lid_line(x1, front)
        a, b = (line + [(x, -y, z) for x, y, z in reversed(line)] for line in lines)
        for i in range(len(a) - 1):
            colour = self.paint.stripes if self.paint.stripes and i in (2, 4) else self.paint.body
            self.parts.body.face((a[i], b[i], b[i + 1], a[i + 1]), colour, UP)

    def _cuts(self, side: int) -> list[float]:
        """Where the pillars stand."""
        c = self.car_body
        edges = [x for span, on, _ in self.doorways if on == side for x in span]
        cuts = [c.deck]
        for x in sorted([*edges, c.blank_behind]):
            if cuts[-1] + 0.15 < x < c.cowl - 0.3:
                cuts.append(x)
        panes = []
        for rear, front in itertools.pairwise([*cuts, c.cowl]):
            whole = (
                front <= c.blank_behind + 0.15 or self._panel_at((rear + front) / 2, side) is not self.parts
            )
            count = 1 if whole else math.ceil((front - rear) / c.longest_pane)
            panes += [rear + (front - rear) * i / count for i in range(count)]
        return [*panes, c.cowl]

    def cabin(self) -> None:
        c, parts, paint = self.car_body, self.parts, self.paint
        base, eaves = c.half * _SHOULDER, c.roof - c.header
        roof_half = min(c.roof_half, base)
        frame = paint.roof if paint.band else paint.body

        def edge(foot: float, head: float, side: int) -> list[Point]:
            return [(foot, side * base, c.belt), (head, side * roof_half, eaves)]

        for side in (1, -1):
            flank = edge(c.cowl, c.roof_front, side) + edge(c.deck, c.roof_rear, side)[::-1]
            for rear, front in itertools.pairwise(self._cuts(side)):
                middle = (rear + front) / 2
                if outline := clipped(flank, [(1, 0, 0, front + 1e-4), (-1, 0, 0, 1e-4 - rear)]):
                    glass = p.TINT if middle > c.blank_behind else None
                    colour = paint.roof if paint.doors else frame
                    self._panel_at(middle, side).window(outline, (0, side, 0), colour, glass, c.pillar)
        screen = edge(c.cowl, c.roof_front, 1) + edge(c.cowl, c.roof_front, -1)[::-1]
        parts.window(screen, (1, 0, 0.1), frame, p.WINDSCREEN, c.pillar)
        back = edge(c.deck, c.roof_rear, 1) + edge(c.deck, c.roof_rear, -1)[::-1]
        parts.window(back, (-1, 0, 0.1), frame, p.TINT if c.rear_window else None, 2 * c.pillar)

        span, chamfer = (c.roof_rear, c.roof_front), min(2 * c.header, 0.14, (c.roof_front - c.roof_rear) / 4)
        crown = (span[0] + chamfer, span[1] - chamfer)
        rings = [
            rectangle(span, about(0, roof_half), eaves),
            rectangle(crown, about(0, roof_half - chamfer), c.roof),
        ]
        if c.header > 0.15:
            rings.insert(1, rectangle(span, about(0, roof_half), c.roof - 0.1))
        parts.body.loft(rings, paint.roof)
        if paint.stripes:
            parts.body.pair(crown, (0.06, 0.28), (c.roof, c.roof + 0.006), paint.stripes)
        parts.headroom = eaves

    def ends(self) -> None:
        c, parts = self.car_body, self.parts
        half, top = self._section(c.nose)[-2][0], min(self._section(c.nose)[-1][1], c.floor + 0.75)
        depth = min(max((top - c.floor) * 0.3, 0.08), 0.2)
        lamps = (top - 0.04 - depth, top - 0.04)
        bumper = (c.floor + 0.03, c.floor + min(0.34 * (top - c.floor), 0.28))
        parts.lamps.pair((c.nose - 0.05, c.nose + 0.015), (half * 0.58, half * 0.96), lamps, p.HEADLAMP)
        grille = (lamps[1] - 0.025 if self.spec.motors else bumper[1] + 0.04, lamps[1])
        parts.body.box((c.nose, c.nose + 0.012), about(0, half * 0.5), grille, p.BLACK)
        parts.bumper((c.nose - 0.2, c.nose + 0.05), about(0, half + 0.04), bumper, self.paint.bumpers)
        if c.tail <= 0.1 - self.spec.length / 2:
            top = min(self._section(c.tail)[-1][1], c.floor + 0.8)
            parts.tail_lamps(c.tail, (half * 0.5, half * 0.95), (top - 0.07 - depth * 0.85, top - 0.07))
            bumper = (c.floor + _TUCK - 0.02, c.floor + _TUCK + 0.09)
            parts.bumper((c.tail - 0.05, c.tail + 0.2), about(0, half + 0.03), bumper, self.paint.bumpers)
            plate = (bumper[1] + 0.04, bumper[1] + 0.15)
            parts.detail.box((c.tail - 0.015, c.tail), about(0, 0.22), plate, p.WHITE)
            for side in () if self.spec.motors else (1, -1):
                parts.exhaust((c.tail - 0.03, side * half * 0.5, c.floor + 0.15))
        size = 1.0 if c.roof - c.belt < 0.75 else 2.2
        mirror = (c.cowl - 0.3, c.cowl - 0.22), (c.half * 0.92, c.half + 0.13)
        parts.detail.pair(
            *mirror, (c.belt + 0.02, c.belt + 0.02 + 0.11 * size), self.paint.body if size == 1 else p.TRIM
        )
        rise = min(0.62 * (c.roof - c.belt) + 0.22, 0.65)
        parts.eye = (min(c.cowl - 0.1, c.nose - 0.3), 0.0, c.belt + rise)

    def interior(self) -> None:
        c, parts = self.car_body, self.parts
        width, seats = about(0, c.half * 0.93), cushions(self.spec)
        floor = max(min(z for _, _, z in seats) - 0.3, c.floor + 0.03)
        parts.body.face(rectangle((c.deck, c.cowl), width, floor), p.INTERIOR, UP)
        parts.body.box((c.cowl - 0.22, c.cowl - 0.01), width, (c.belt - 0.25, c.belt + _CROWN), p.UPHOLSTERY)
        for x, way in ((c.cowl - 0.02, -1), (c.deck + 0.02, 1)):
            wall = [
                (x, y, z) for y, z in zip((*width, *width[::-1]), (floor, floor, c.belt, c.belt), strict=True)
            ]
            parts.body.sheet(wall, p.INTERIOR, (way, 0, 0), p.INTERIOR)
        for x, y, z in seats:
            parts.detail.box((x - 0.2, x + 0.25), about(y, 0.21), (min(floor, z - 0.1), z), p.UPHOLSTERY)
            top = min(z + 0.58, parts.headroom - 0.15)
            back = [(x - 0.26, z), (x - 0.14, z), (x - 0.22, top), (x - 0.32, top)]
            parts.detail.prism(back, about(y, 0.21), p.UPHOLSTERY)
        x, y, z = seats[0]
        parts.detail.rod((x + 0.44, y, z + 0.38), (x + 0.47, y, z + 0.365), 0.16, p.BLACK, 8)
