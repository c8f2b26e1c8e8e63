"""Text and flat shapes for a stage's overlay, whose x runs right and z up."""

import functools
import math
from typing import Any

from panda3d import core as p3d

from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.mesh import MeshBuilder, Span
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.palette import Colour

GLASS = palette.rgb(0x10141C, 0.68)
FAINT = palette.rgb(0xC9D1DC)

_ALIGNMENTS = {"left": p3d.TextNode.A_left, "centre": p3d.TextNode.A_center, "right": p3d.TextNode.A_right}


class Label:
    def __init__(
        self,
        parent: NodePath,
        at: Span,
        size: float,
        text: str = "",
        colour: Colour = palette.WHITE,
        align: str = "left",
    ) -> None:
        self.text_node = p3d.TextNode("label")
        self.text_node.set_font(_font(size > 0.07))
        self.text_node.set_align(_ALIGNMENTS[align])
        self.text_node.set_text_color(colour)
        self.text_node.set_shadow(0.045, 0.045)
        self.text_node.set_shadow_color(0, 0, 0, 0.7)
        self.node = parent.attach_new_node(self.text_node)
        self.node.set_pos(at[0], 0, at[1])
        self.node.set_scale(size)
        self.text = ""
        self.set(text)

    def set(self, text: str) -> None:
        if text != self.text:
            self.text = text
            # Panda3D reads some control characters as markup.
            self.text_node.set_wtext("".join(c if c.isprintable() or c == "\n" else " " for c in text))

    def on_card(self, colour: Colour) -> "Label":
        self.text_node.set_card_color(colour)
        self.text_node.set_card_as_margin(0.5, 0.5, 0.2, 0.2)
        self.node.set_transparency(True)
        return self


@functools.cache
def _font(large: bool) -> Any:
    font = p3d.TextNode.get_default_font()
    if isinstance(font, p3d.DynamicTextFont):
        font = font.make_copy()
        font.clear()
        font.set_page_size(512, 512)
        font.set_pixels_per_unit(110 if large else 34)
        font.set_minfilter(p3d.SamplerState.FT_linear)
    return font


def show(node: NodePath, shown: bool) -> None:
    node.show() if shown else node.hide()


def flat(parent: NodePath, mesh: MeshBuilder) -> NodePath:
    node = nodes.see_through(nodes.glowing(mesh))
    node.reparent_to(parent)
    return node


def panel(mesh: MeshBuilder, x: Span, z: Span, colour: Colour, rounding: float = 0.0) -> None:
    corners = ((x[1], z[1]), (x[0], z[1]), (x[0], z[0]), (x[1], z[0]))
    outline = []
    for quarter, ((cx, cz), (sx, sz)) in enumerate(
        zip(corners, ((1, 1), (-1, 1), (-1, -1), (1, -1)), strict=True)
    ):
        for step in range(4 if rounding else 1):
            angle = (quarter + step / 3) * math.pi / 2
            outline.append(
                (cx + (math.cos(angle) - sx) * rounding, 0.0, cz + (math.sin(angle) - sz) * rounding)
            )
    mesh.face(outline, colour)


def arc(mesh: MeshBuilder, at: Span, radii: Span, angles: Span, colour: Colour, steps: int = 1) -> None:
    for step in range(steps):
        start, end = (angles[0] + (angles[1] - angles[0]) * (step + i) / steps for i in (0, 1))
        corners = ((radii[0], start), (radii[1], start), (radii[1], end), (radii[0], end))
        mesh.face([(at[0] + r * math.cos(a), 0.0, at[1] + r * math.sin(a)) for r, a in corners], colour)


def line(mesh: MeshBuilder, start: Span, end: Span, width: float, colour: Colour) -> None:
    scale = width / 2 / (math.dist(start, end) or 1.0)
    dx, dz = (start[1] - end[1]) * scale, (end[0] - start[0]) * scale
    corners = ((start, 1), (end, 1), (end, -1), (start, -1))
    mesh.face([(x + dx * side, 0.0, z + dz * side) for (x, z), side in corners], colour)


class Bar:
    """A bar that fills from the left."""

    def __init__(self, parent: NodePath, x: Span, z: Span, colour: Colour) -> None:
        track, fill = MeshBuilder(), MeshBuilder()
        panel(track, x, z, palette.rgb(0xFFFFFF, 0.2))
        panel(fill, (0.0, x[1] - x[0]), z, colour)
        flat(parent, track)
        self._fill = flat(parent, fill)
        self._fill.set_x(x[0])

    def set(self, share: float) -> None:
        self._fill.set_sx(min(max(share, 1e-3), 1.0))


def half_size(parent: NodePath) -> Span:
    """Half the window's width and height, in the units of a node such as ShowBase's `aspect2d`."""
    x, _, z = parent.get_net_transform().get_scale()
    return 1 / x, 1 / z
