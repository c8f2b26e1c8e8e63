"""Draws the road game: segments from far to near, each with whatever stands on it."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import pygame
from pygame import Surface, draw

from fishtail.retro import Vehicle

from . import models, road_art
from .road_art import HAZE, HORIZON, PANORAMA_WIDTH, PROP_SCALE
from .road_course import (
    HALF_WIDTH,
    RAMP,
    RAMP_SEGMENTS,
    SEGMENT,
    SHORE,
    TUNNEL_HALF_WIDTH,
    TUNNEL_HEIGHT,
    Segment,
)
from .road_hud import draw_hud
from .road_race import RoadRace
from .shell import GOLD, HEIGHT, INK, RED, WHITE, WIDTH, Colour, mix

FOCAL_LENGTH = 820.0  # pixels
CAMERA_BEHIND, CAMERA_HEIGHT, NEAREST = 8.6, 3.2, 1.5  # m
SEGMENTS_DRAWN = 130
SPRITE_SCALE = round(FOCAL_LENGTH / CAMERA_BEHIND)
TRAFFIC_SCALE = 56

_PAVING = {"tarmac": (86, 80, 108), "dirt": (168, 118, 84), "water": (44, 132, 196)}
_GRASS, _SAND, _SEA, _ROCK = (62, 158, 96), (246, 208, 150), (40, 128, 190), (150, 98, 104)
_PAINTS = ((60, 140, 235), (250, 200, 60), (240, 240, 245), (70, 200, 160), (180, 110, 230))


class Slice(NamedTuple):
    """Where one cross-section of the road falls on the screen."""

    x: float
    y: float
    scale: float  # pixels to a metre

    def point(self, across: float, up: float = 0.0) -> tuple[float, float]:
        return self.x + across * self.scale, self.y - up * self.scale


class RoadView:
    def __init__(self, race: RoadRace) -> None:
        self.race = race
        self._eye, self._first = 0.0, 0
        self._shifts: list[float] = []

    def __call__(self, screen: Surface) -> None:
        race, course = self.race, self.race.course
        scroll = race.bearing * FOCAL_LENGTH * 0.5 % PANORAMA_WIDTH
        screen.blit(road_art.panorama(), (-scroll, 0))
        screen.blit(road_art.panorama(), (PANORAMA_WIDTH - scroll, 0))

        camera = race.player.state.s - CAMERA_BEHIND
        first = math.floor((camera + NEAREST) / SEGMENT)
        slices = self._project(camera, first)
        standing = self._vehicles_by_segment(camera, first)
        for offset in reversed(range(SEGMENTS_DRAWN)):
            index = first + offset
            segment, near, far = course.at(index * SEGMENT), slices[offset], slices[offset + 1]
            distance = offset / SEGMENTS_DRAWN
            if segment.env.tunnel:
                self._draw_tunnel(screen, index, near, far, distance)
            elif int(far.y) < int(near.y):  # it faces the camera, and is at least a row of pixels
                self._draw_ground(screen, index, near, far, distance**1.3)
            if segment.ramp_part is not None:
                _draw_ramp(screen, segment.ramp_part, near, far)
            # A vehicle reaches back over the next segment, so it is drawn once that one is down.
            for distance_ahead, number, vehicle in sorted(standing[offset + 1], key=lambda entry: -entry[0]):
                self._draw_vehicle(screen, vehicle, number, self._slice_at(camera, distance_ahead))
            if offset:
                _draw_props(screen, segment, near, distance)
                if segment.env.tunnel and not course.at((index - 1) * SEGMENT).env.tunnel:
                    _draw_tunnel_mouth(screen, near, distance)
        draw_hud(screen, race)

    def _project(self, camera: float, first: int) -> list[Slice]:
        """Bends are drawn by sliding each slice sideways: curvature summed twice, from the player on."""
        course, state = self.race.course, self.race.player.state
        self._eye = course.height_at(state.s) + CAMERA_HEIGHT + state.z * 0.2
        self._first, self._shifts = first, []
        shift, drift = -state.x * 0.92, 0.0
        for index in range(first, first + SEGMENTS_DRAWN + 2):
            self._shifts.append(shift)
            ahead = min(SEGMENT, max(0.0, (index + 1) * SEGMENT - state.s))
            bend = course.at(index * SEGMENT).env.curvature * 0.6
            shift += (drift + bend * ahead / 2) * ahead
            drift += bend * ahead
        depths = (max(NEAREST, (first + offset) * SEGMENT - camera) for offset in range(SEGMENTS_DRAWN + 1))
        return [self._slice_at(camera, depth) for depth in depths]

    def _slice_at(self, camera: float, depth: float) -> Slice:
        place = max(0.0, (camera + depth) / SEGMENT - self._first)
        near, far = self._shifts[int(place) : int(place) + 2]
        scale = FOCAL_LENGTH / depth
        below = self._eye - self.race.course.height_at(camera + depth)
        return Slice(WIDTH / 2 + (near + (far - near) * (place % 1)) * scale, HORIZON + below * scale, scale)

    def _vehicles_by_segment(self, camera: float, first: int) -> dict[int, list[tuple[float, int, Vehicle]]]:
        standing = defaultdict(list)
        for number, vehicle in enumerate([self.race.player, *(car.vehicle for car in self.race.traffic)]):
            ahead = self.race.course.gap(vehicle.state.s, camera)
            if 4.0 < ahead < (SEGMENTS_DRAWN - 1) * SEGMENT:
                standing[max(1, math.floor((camera + ahead) / SEGMENT) - first)].append(
                    (ahead, number, vehicle)
                )
        return standing

    def _draw_ground(self, screen: Surface, index: int, near: Slice, far: Slice, haze: float) -> None:
        def tone(colour: Colour, contrast: float = 0.06) -> Colour:
            return mix(mix(colour, INK, contrast * (index // 2 % 2)), HAZE, haze)

        screen.fill(tone(_GRASS), screen.get_rect().clip(0, int(far.y), WIDTH, int(near.y) - int(far.y) + 1))
        surf = SHORE - 7 + 0.8 * math.sin(index * 0.5 + self.race.player.state.tick * 0.04)
        _strip(screen, tone(_SAND, 0.04), near, far, -4000, -12.0)
        _strip(screen, tone(WHITE, 0.0), near, far, -4000, surf)
        _strip(screen, tone(_SEA, 0.08), near, far, -4000, surf - 1.5)
        self._draw_paving(screen, index, near, far, HAZE, haze)

    def _draw_paving(
        self, screen: Surface, index: int, near: Slice, far: Slice, fog: Colour, haze: float
    ) -> None:
        stripe, edge = index // 2 % 2, HALF_WIDTH - 0.8
        _strip(screen, mix(RED if index % 2 else WHITE, fog, haze), near, far, -HALF_WIDTH, HALF_WIDTH)
        paving = mix(_PAVING[self.race.course.surface], INK, 0.06 * stripe)
        _strip(screen, mix(paving, fog, haze), near, far, -edge, edge)
        if index % 3 == 0 and self.race.course.surface == "tarmac":
            for line in (-2.6, 2.6):
                _strip(screen, mix(WHITE, fog, haze), near, far, line - 0.1, line + 0.1)

    def _draw_tunnel(self, screen: Surface, index: int, near: Slice, far: Slice, distance: float) -> None:
        gloom, half, top = min(0.9, 0.25 + distance * 2), TUNNEL_HALF_WIDTH, TUNNEL_HEIGHT
        wall = mix((186, 124, 84) if index // 2 % 2 else (160, 104, 78), INK, gloom)
        outline = _tunnel_outline()
        for shade, (a, b) in zip((0.0, 0.25, 0.45, 0.25, 0.0), pairwise(outline), strict=True):
            draw.polygon(
                screen, mix(wall, INK, shade), [near.point(*a), near.point(*b), far.point(*b), far.point(*a)]
            )
        _strip(screen, mix(wall, INK, 0.4), near, far, -half, half)
        self._draw_paving(screen, index, near, far, INK, gloom)
        if index % 4 == 0:
            for x in (-4.0, 4.0):
                _strip(screen, (255, 226, 140), near, far, x - 0.35, x + 0.35, top)

    def _draw_vehicle(self, screen: Surface, vehicle: Vehicle, number: int, ground: Slice) -> None:
        state, spec = vehicle.state, vehicle.params
        x, y = ground.point(state.x)
        if not -WIDTH < x < 2 * WIDTH:
            return
        model, paint, scale = models.model_for(spec), RED, SPRITE_SCALE
        if number:
            paint, scale = _PAINTS[number % len(_PAINTS)], TRAFFIC_SCALE
            model = model if model == "boat" else ("saloon", "van", "saloon", "coupe")[number % 4]
        perspective = math.atan2(WIDTH / 2 - x, FOCAL_LENGTH) * 0.6
        yaw = (
            perspective
            + state.spin_angle
            + state.turn * (0.12 if spec.kind == "bike" else 0.2 + 0.15 * state.skid)
        )
        roll = math.copysign(1.45, state.lean) if state.fallen else state.lean * 0.8 - state.roll
        image = models.sprite(
            model,
            paint,
            scale,
            10,
            models.in_steps(yaw, 12 if state.spinning else 3),
            models.in_steps(roll, 4),
            state.brake > 0,
        )
        shadow = Surface((spec.width * 1.3 * ground.scale, 0.85 * ground.scale), pygame.SRCALPHA)
        draw.ellipse(shadow, (*INK, 110), shadow.get_rect())
        screen.blit(shadow, shadow.get_rect(center=(x, y + 0.1 * ground.scale)))
        image = pygame.transform.scale_by(image, ground.scale / scale)
        screen.blit(image, image.get_rect(center=ground.point(state.x, state.z + state.shake * 0.04)))
        if not number:
            _draw_exhaust(screen, vehicle, ground)


def _strip(
    screen: Surface, colour: Colour, near: Slice, far: Slice, left: float, right: float, up: float = 0.0
) -> None:
    corners = (near.point(left, up), near.point(right, up), far.point(right, up), far.point(left, up))
    draw.polygon(screen, colour, [(max(-4.0 * WIDTH, x), y) for x, y in corners])


def _draw_props(screen: Surface, segment: Segment, at: Slice, distance: float) -> None:
    for prop in segment.props:
        image, zoom = road_art.prop(prop.kind), at.scale / PROP_SCALE
        place = pygame.FRect(0, 0, image.get_width() * zoom, image.get_height() * zoom)
        place.midbottom = at.point(prop.x)
        if place.colliderect(screen.get_rect()) and place.height < 3 * HEIGHT:
            halvings = max(0, math.floor(-math.log2(zoom)))
            image = pygame.transform.scale(road_art.prop(prop.kind, halvings), place.size)
            if distance > 0.6:
                image.set_alpha(int(255 * (1 - distance) / 0.4))
            screen.blit(image, place)


def _draw_ramp(screen: Surface, part: int, near: Slice, far: Slice) -> None:
    rise = SEGMENT * math.tan(RAMP.angle)
    low, high, stripes = part * rise, (part + 1) * rise, 6
    for x in (RAMP.from_, RAMP.to):
        draw.polygon(
            screen, (120, 84, 40), [near.point(x), near.point(x, low), far.point(x, high), far.point(x)]
        )
    width = (RAMP.to - RAMP.from_) / stripes
    for stripe in range(stripes):
        left = RAMP.from_ + stripe * width
        top = [
            near.point(left, low),
            near.point(left + width, low),
            far.point(left + width, high),
            far.point(left, high),
        ]
        draw.polygon(screen, GOLD if (stripe + part) % RAMP_SEGMENTS else INK, top)


def _tunnel_outline() -> list[tuple[float, float]]:
    half, top = TUNNEL_HALF_WIDTH, TUNNEL_HEIGHT
    return [(-half, 0), (-half, top - 2.5), (3 - half, top), (half - 3, top), (half, top - 2.5), (half, 0)]


def _draw_tunnel_mouth(screen: Surface, at: Slice, distance: float) -> None:
    opening = _tunnel_outline()
    hill = [(260, 0), (150, 44), (96, 38), (52, 56), (16, 40), (-14, 34), (-34, 17), (-52, 0)]
    crag = [(120, 0), (52, 56), (40, 26), (16, 40), (-2, 20), (-14, 34), (-24, 0)]
    ledge = [(70, 0), (58, 13), (40, 9), (27, 19), (8, 14), (-9, 17), (-19, 8), (-27, 0)]
    rim = [(x * 1.14, y * 1.18) for x, y in reversed(opening)]
    for colour, outline in (
        (_ROCK, hill),
        (mix(_ROCK, INK, 0.2), crag),
        (mix(_ROCK, _SAND, 0.25), ledge),
        ((232, 210, 190), rim),
    ):
        draw.polygon(
            screen, mix(colour, HAZE, distance**1.3), [at.point(*corner) for corner in (*opening, *outline)]
        )


def _draw_exhaust(screen: Surface, vehicle: Vehicle, ground: Slice) -> None:
    """Smoke from a skid, dust off the road, and flames under boost."""
    state, half = vehicle.state, vehicle.params.width * 0.42
    strength = 0.0 if state.airborne else max(state.skid, state.rumble if state.offroad else 0.0)
    for side in (-1, 1):
        for puff in range(6 if strength else 0):
            age = (state.tick * 0.07 + puff / 6) % 1
            radius = (0.12 + 0.42 * age) * (0.5 + strength / 2) * ground.scale
            cloud = Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
            draw.circle(
                cloud, (*(_SAND if state.offroad else WHITE), int(170 * (1 - age))), (radius, radius), radius
            )
            across = state.x + side * (half + 0.5 * age) - state.turn * (0.4 + age)
            screen.blit(
                cloud, cloud.get_rect(center=ground.point(across, -0.2 - 0.35 * age + 0.08 * (puff % 3)))
            )
        if state.boosting:
            pipe = ground.point(state.x + side * half * 0.55 - state.turn * 0.4, state.z - 0.08)
            for colour, size in (((255, 120, 40), 0.22), ((255, 240, 170), 0.12)):
                draw.circle(screen, colour, pipe, (size + 0.02 * (state.tick % 3)) * ground.scale)
