"""Arrays into Panda3D's geometry. No shader is used, so that one scene also draws with no GL at all."""

import functools
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.view import palette
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder

NodePath = Any

_GROUND_LAYERS = "fishtail-ground"
_UNLIT = np.dtype([("point", "f4", 3), ("colour", "u1", 4)])
_LIT = np.dtype([("point", "f4", 3), ("normal", "f4", 3), ("colour", "u1", 4)])


def solid(mesh: MeshBuilder, name: str = "solid") -> NodePath:
    """Shaded by the lights above it in the scene."""
    points, owners, triangles, normals, colours = mesh.packed()
    return faceted(node_of(name, points, colours[owners], triangles, normals[owners]))


def glowing(mesh: MeshBuilder, name: str = "glowing") -> NodePath:
    """In its own colours, whatever the light."""
    points, owners, triangles, _, colours = mesh.packed()
    return faceted(node_of(name, points, colours[owners], triangles))


def glazing(mesh: MeshBuilder) -> NodePath:
    node = glowing(mesh, "glass")
    node.set_two_sided(True)
    return see_through(node)


def faceted(node: NodePath) -> NodePath:
    """One colour to a triangle, which software renderers also fill faster."""
    node.set_attrib(p3d.ShadeModelAttrib.make(p3d.ShadeModelAttrib.M_flat))
    return node


def see_through(node: NodePath) -> NodePath:
    node.set_transparency(p3d.TransparencyAttrib.M_alpha)
    node.set_depth_write(False)
    return node


def on_the_ground(node: NodePath, order: int) -> None:
    """Draw a see-through layer after all that is opaque, and before glass and smoke."""
    bins = p3d.CullBinManager.get_global_ptr()
    if bins.find_bin(_GROUND_LAYERS) < 0:
        between = (bins.get_bin_sort("opaque") + bins.get_bin_sort("transparent")) // 2
        bins.add_bin(_GROUND_LAYERS, p3d.CullBinManager.BT_fixed, between)
    see_through(node).set_bin(_GROUND_LAYERS, order)
    node.set_two_sided(True)
    node.set_depth_offset(1)


def node_of(
    name: str, points: Array, colours: Array, triangles: Array, normals: Array | None = None
) -> NodePath:
    vertices = np.empty(len(points), _UNLIT if normals is None else _LIT)
    vertices["point"], vertices["colour"] = points, colours * 255 + 0.5
    layout = p3d.GeomVertexFormat.get_v3c4()
    if normals is not None:
        vertices["normal"], layout = normals, p3d.GeomVertexFormat.get_v3n3c4()
    data = p3d.GeomVertexData(name, layout, p3d.Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(vertices.view(np.uint8))
    primitive = p3d.GeomTriangles(p3d.Geom.UH_static)
    primitive.set_index_type(p3d.Geom.NT_uint32)
    primitive.modify_vertices().modify_handle().copy_data_from(np.ascontiguousarray(triangles, np.uint32))
    geom = p3d.Geom(data)
    geom.add_primitive(primitive)
    node = p3d.NodePath(p3d.GeomNode(name))
    if len(triangles):
        node.node().add_geom(geom, _vertex_colours())
    if normals is None:
        node.set_light_off(1)
    return node


def add_texture_coordinates(node: NodePath, coordinates: Array) -> None:
    data = node.node().modify_geom(0).modify_vertex_data()
    layout = p3d.GeomVertexFormat(data.format)
    layout.add_array(p3d.GeomVertexArrayFormat("texcoord", 2, p3d.Geom.NT_float32, p3d.Geom.C_texcoord))
    data.format = p3d.GeomVertexFormat.register_format(layout)
    data.modify_array_handle(1).copy_data_from(np.ascontiguousarray(coordinates, np.float32))


def recolour(node: NodePath, colour: palette.Colour) -> None:
    """Give all of a lit node from `node_of` one colour. Its copies keep theirs."""
    handle = node.node().modify_geom(0).modify_vertex_data().modify_array_handle(0)
    rows = np.frombuffer(handle.get_data(), _LIT).copy()
    rows["colour"][:, :3] = np.multiply(colour[:3], 255) + 0.5
    handle.set_data(rows.tobytes())


def triangles_in(root: NodePath, holder: NodePath) -> Array:
    """The corners of the triangles of a node from `node_of`, as (n, 3, 3) in the frame of `root`."""
    if not holder.node().get_num_geoms():
        return np.zeros((0, 3, 3))
    points, *_, triangles = arrays_of(holder.node().get_geom(0))
    matrix = np.array(holder.get_mat(root), float)
    corners: Array = (points @ matrix[:3, :3] + matrix[3, :3])[triangles]
    return corners


def arrays_of(geom: Any) -> tuple[Array, Array | None, Array, Array | None, Array]:
    """The points, normals, colours, texture coordinates and triangles of a geom from `node_of`."""
    data = geom.get_vertex_data()
    is_lit = data.has_column("normal")
    vertices, *others = (array.get_handle().get_data() for array in data.get_arrays())
    rows = np.frombuffer(vertices, _LIT if is_lit else _UNLIT)
    coordinates = np.frombuffer(others[0], np.float32).reshape(-1, 2) if others else None
    triangles = np.frombuffer(geom.get_primitive(0).get_vertices().get_handle().get_data(), np.uint32)
    normals = rows["normal"] if is_lit else None
    return rows["point"], normals, rows["colour"] / 255, coordinates, triangles.reshape(-1, 3)


class InstanceBatch:
    """Up to `capacity` copies of one shape in one draw call, rewritten on each frame."""

    def __init__(self, parent: NodePath, name: str, shape: Array, capacity: int) -> None:
        """`shape` is one copy's triangles, as indices into its own points."""
        self.points_each = int(shape.max()) + 1
        self._triangles = (shape + self.points_each * np.arange(capacity)[:, None, None]).astype(np.uint32)
        blank = np.zeros((capacity * self.points_each, 4))
        self.node = node_of(name, blank[:, :3], blank, self._triangles.reshape(-1, 3))
        self.node.reparent_to(parent)
        self.node.node().set_bounds(p3d.OmniBoundingVolume())
        self.node.node().set_final(True)
        self._vertices = np.zeros((capacity, self.points_each), [("point", "V12"), ("colour", "u4")])
        self.count = self.capacity = capacity
        self.clear()

    def clear(self) -> None:
        if self.count:
            self.show(np.zeros((0, 1, 3)), np.zeros((0, 1, 4)))

    def show(self, points: Array, colours: Array, by_point: bool = False) -> None:
        """Both have a row for each copy, or `by_point` for each point of the shape. Colours run to 255."""
        count = points.shape[by_point]
        if count == self.count == 0:
            return
        vertices = self._vertices[:count]
        # As whole items, which NumPy copies much faster than fields of three or four numbers.
        target = vertices.T if by_point else vertices
        target["point"] = np.ascontiguousarray(points, np.float32).view("V12")[..., 0]
        target["colour"] = colours.astype(np.uint8, order="C").view(np.uint32)[..., 0]
        geom = self.node.node().modify_geom(0)
        if count != self.count:
            indices = geom.modify_primitive(0).modify_vertices()
            indices.modify_handle().set_data(self._triangles[:count].tobytes())
        geom.modify_vertex_data().modify_array_handle(0).set_data(vertices.tobytes())
        geom.set_bounds(p3d.OmniBoundingVolume())
        self.count = count


@functools.cache
def lights(sun: float = 1.0) -> Any:
    """The lights that `palette.lit` stands for, with a share of the sun."""
    ambient = p3d.AmbientLight("ambient")
    ambient.color = (*palette.AMBIENT, 1)
    attrib = p3d.LightAttrib.make_all_off().add_on_light(p3d.NodePath(ambient))
    for colour, towards in (
        (palette.SKYLIGHT, palette.TO_SKY),
        (np.multiply(palette.SUNLIGHT, sun), palette.TO_SUN),
    ):
        light = p3d.DirectionalLight("daylight")
        light.color, light.direction = (*colour, 1), tuple(-towards)
        attrib = attrib.add_on_light(p3d.NodePath(light))
    return attrib


@functools.cache
def _vertex_colours() -> Any:
    return p3d.RenderState.make(p3d.ColorAttrib.make_vertex())
