"""A level's figures, and what is wrong with it, for `fishtail level`."""

from collections import defaultdict

import msgspec
import numpy as np

from fishtail.level.level import Level, Marker
from fishtail.level.parts import Plane
from fishtail.level.routes import Route
from fishtail.level.top_view import bounds, tops

_BEND_CHORD = 3.0  # m either side of a point, so that a corner between two typed points has a radius
_STRAIGHT = 1e5  # m of radius
_MAX_PROBES = 20_000


class RouteSummary(msgspec.Struct):
    length_m: float
    closed: bool
    min_width_m: float
    max_width_m: float
    min_radius_m: float | None  # none if it is straight
    climb_m: float  # from its lowest point to its highest
    max_banking_deg: float


class LevelSummary(msgspec.Struct, omit_defaults=True):
    name: str
    gravity: float
    triangles: int
    bounds_m: list[list[float]] | None
    endless: bool
    surfaces: list[str]
    spawns: list[Marker]
    markers: dict[str, Marker]
    props: int
    routes: dict[str, RouteSummary]
    notes: list[str]
    warnings: list[str]
    length_m: float | None = None
    closed: bool | None = None


def describe(level: Level, notes: list[str]) -> LevelSummary:
    box = bounds(level)
    routes = {name: _route_summary(route) for name, route in level.routes.items()}
    main = routes.get("main") or next(iter(routes.values()), None)
    used = {*np.unique(np.asarray(level.terrain.faces)["surface"]).tolist()}
    used |= {level.surface_id(part.surface) for part in level.parts if isinstance(part, Plane)}
    sky = max(box[1, 2] if box is not None else 0.0, level.plane.height if level.plane else 0.0) + 1
    return LevelSummary(
        name=level.name,
        gravity=level.gravity,
        triangles=len(level.terrain.faces),
        bounds_m=None if box is None else box.round(3).tolist(),
        endless=level.plane is not None,
        surfaces=[level.surfaces[i].name for i in sorted(used)],
        spawns=list(level.spawns),
        markers=dict(level.markers),
        props=len(level.props),
        routes=routes,
        notes=notes,
        warnings=_warnings(level, sky),
        length_m=main.length_m if main else None,
        closed=main.closed if main else None,
    )


def _route_summary(route: Route) -> RouteSummary:
    ends = 0.0 if route.closed else min(_BEND_CHORD, route.length / 2)
    along = np.linspace(ends, route.length - ends, min(int(route.length) + 2, 5 * _MAX_PROBES))
    a, b, c = (route.sample(along + shift)[:, :2] @ (1, 1j) for shift in (-_BEND_CHORD, 0, _BEND_CHORD))
    curvature = float(np.abs(np.angle((c - b) * (b - a).conj())).max()) / _BEND_CHORD
    widths = route.left + route.right
    return RouteSummary(
        length_m=round(route.length, 2),
        closed=route.closed,
        min_width_m=round(float(widths.min()), 2),
        max_width_m=round(float(widths.max()), 2),
        min_radius_m=round(1 / curvature, 1) if curvature * _STRAIGHT > 1 else None,
        max_banking_deg=round(float(np.degrees(np.abs(route.banking).max())), 1),
        climb_m=round(float(np.ptp(route.points[:, 2])), 2),
    )


def _warnings(level: Level, sky: float) -> list[str]:
    faults: dict[str, list[str]] = defaultdict(list)
    placed = {"spawn": [spawn.at for spawn in level.spawns], "prop": [prop.at for prop in level.props]}
    for what, places in placed.items():
        heights = tops(level, np.array([at[:2] for at in places]).reshape(-1, 2), sky).heights
        for number, (at, top) in enumerate(zip(places, heights, strict=True), 1):
            if np.isnan(top):
                faults[f"there is no ground under {what}"].append(str(number))
            elif len(at) == 3 and level.is_solid_at(np.add(at, (0, 0, 0.1))):
                faults[f"a block or the ground encloses {what}"].append(str(number))
    warnings = [
        f"{fault} {', '.join(numbers[:10])}{', ...' * (len(numbers) > 10)}"
        for fault, numbers in faults.items()
    ]
    for name, route in level.routes.items():
        along = np.linspace(0, route.length, min(int(route.length) + 2, _MAX_PROBES))
        missing = np.isnan(tops(level, route.sample(along)[:, :2], sky).heights)
        if missing.any():
            warnings.append(
                f"route {name!r} leaves the ground {along[missing.argmax()]:.0f} m from its start"
            )
    return warnings
