"""Players' names over their heads, or over their vehicles' roofs."""

import math
from collections.abc import Mapping

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import SIT
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.city import on_screen
from fishtail.view.hud.widgets import GLASS, Label, show
from fishtail.world.drawing import Drawing

_RANGE = 120.0  # m
_OVERHEAD = 0.45
_SIZE = 0.05


class NameTags:
    def __init__(self, overlay: NodePath) -> None:
        self._node = overlay.attach_new_node("names")
        self._labels: list[Label] = []

    @property
    def shown(self) -> list[str]:
        return [label.text for label in self._labels if not label.node.is_hidden()]

    def update(
        self,
        names: Mapping[int, str],
        drawing: Drawing,
        render_state: CityRenderState,
        camera: NodePath,
        aspect: float,
    ) -> None:
        """Those who share a vehicle share a tag."""
        eye, tags = tuple(camera.get_pos(camera.get_top())), dict[int, tuple[Array, list[str]]]()
        for person_id, name in names.items():
            if (figure := render_state.person(person_id)) is None:
                continue
            key, (x, y, z), height = (
                person_id,
                figure["position"].tolist(),
                render_state.params.person_height / 2,
            )
            if figure["act"] == SIT and (row := drawing.layout.row_of(figure["vehicle"])) is not None:
                key, (x, y, z) = int(figure["vehicle"]), drawing.poses["position"][row].tolist()
                spec = drawing.layout.specs[row]
                height = getattr(spec, "roof_height", 0.0) - getattr(spec, "ride_height", 0.0)
            tags.setdefault(key, (np.array((x, y, z + height + _OVERHEAD)), []))[1].append(name)
        near = [
            (on_screen(camera, at, aspect), who) for at, who in tags.values() if math.dist(at, eye) < _RANGE
        ]
        placed = [(place, ", ".join(who)) for place, who in near if place]
        while len(self._labels) < len(placed):
            self._labels.append(Label(self._node, (0.0, 0.0), _SIZE, align="centre").on_card(GLASS))
        for number, label in enumerate(self._labels):
            show(label.node, number < len(placed))
        for label, ((across, up), text) in zip(self._labels, placed, strict=False):
            label.set(text)
            label.node.set_pos(across, 0, up)
