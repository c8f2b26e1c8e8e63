"""A glTF file's JSON, and the arrays behind it, however they are packed.

No Python loader reads all of sparse, quantised, Draco and meshopt data, so accessors are followed here, and
the two codecs are left to their libraries. Nothing is opened or decoded until it is asked for.
"""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import numpy as np
from numpy.typing import NDArray

from fishtail.common.errors import FileError, FishtailError, LevelError, brief
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes, read_text
from fishtail.compute.records import Floats
from fishtail.level.importers.mesh_scene import MAX_MESH_BYTES

MAX_DECODED_BYTES = 2**31

Table = dict[str, Any]

_DRACO = "KHR_draco_mesh_compression"
_MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_UNDERSTOOD = (_DRACO, *_MESHOPT, "KHR_mesh_quantization", "EXT_mesh_gpu_instancing", "KHR_node_visibility")
# The families of extensions that change how a scene looks or moves, and not its shape at rest.
_COSMETIC = ("materials", "texture", "lights", "techniques", "animation", "xmp")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@contextmanager
def opened(path: Path, content: bytes | None = None) -> Iterator["Document"]:
    """Open a glTF file, or a GLB's `content`. Any error while reading it is reported as a damaged file."""
    try:
        yield Document(path, content)
    except FishtailError:
        raise
    except Exception as error:  # A damaged file can trip any lookup, here or in a codec.
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise FileError(f"{path}: not valid glTF, or cut short ({cause})") from None


class Document:
    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """With `content`, which may be a stranger's, `path` is only a name and no file is opened."""
        self.path = path
        self.files: list[Path] = []  # the others that it has read
        self.header, self._attached = _unpacked(path) if content is None else _chunks(path, content)
        self._buffers: dict[int, memoryview] = {}
        self.views: dict[int, memoryview] = {}  # those that have been read
        self._file_room, self._decoded_room = MAX_MESH_BYTES, MAX_DECODED_BYTES
        asset = self.header.get("asset", {})
        if not str(version := asset.get("version", "2.0")).startswith("2"):
            raise FileError(f"{path}: it is glTF {brief(version)}; export it as glTF 2")
        parts = (*self.header.get("buffers", ()), *self.header.get("images", ()))
        if content is not None and any("uri" in part for part in parts):
            raise FileError(f"{path}: it refers to other files")
        for name in self.header.get("extensionsRequired", ()):
            if name not in _UNDERSTOOD and name.partition("_")[2].partition("_")[0] not in _COSMETIC:
                raise LevelError(f"it needs the unknown extension {brief(name)}; export it without that")

    def entry(self, section: str, index: int) -> Table:
        if not 0 <= index < len(self.header.get(section, ())):
            raise IndexError(f"{section} has no entry {index}")
        found: Table = self.header[section][index]
        return found

    def accessor(self, index: int) -> Floats:
        """A row for each element."""
        accessor = self.entry("accessors", index)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        self._reserve(8 * count * width)
        kind = _COMPONENTS[accessor["componentType"]]
        rows = self._rows(accessor, kind, count, width) if "bufferView" in accessor else None
        values = np.zeros((count, width), kind) if rows is None else rows
        if sparse := accessor.get("sparse"):
            places, values = sparse["indices"], values.copy()
            changed = self._rows(places, _COMPONENTS[places["componentType"]], sparse["count"], 1)
            values[changed[:, 0]] = self._rows(sparse["values"], kind, sparse["count"], width)
        return _as_floats(values, accessor)

    def primitive(self, primitive: Table, wanted: set[str]) -> dict[str, Floats]:
        """Those of the `wanted` attributes that it has, and its `indices` if it has any."""
        accessors = {name: index for name, index in primitive["attributes"].items() if name in wanted}
        arrays = self._draco(primitive, accessors) if is_draco(primitive) else {}
        if "indices" in primitive:
            accessors["indices"] = primitive["indices"]
        return {name: self.accessor(i) for name, i in accessors.items() if name not in arrays} | arrays

    def view(self, index: int) -> memoryview:
        if index not in self.views:
            view = self.entry("bufferViews", index)
            packed = [table for name, table in view.get("extensions", {}).items() if name in _MESHOPT]
            self.views[index] = self._meshopt(packed[0]) if packed else self._slice(view)
        return self.views[index]

    def content(self, uri: str) -> bytes:
        """Of a buffer or an image."""
        if uri.startswith("data:"):
            kind, _, data = uri.partition(",")
            return base64.b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data)
        name = unquote(uri).replace("\\", "/")
        if "://" in uri or Path(name).is_absolute():
            raise LevelError(f"{brief(uri)} must be a file given relative to it")
        self.files.append(self.path.parent / name)
        content = read_bytes(self.files[-1], self._file_room)
        self._file_room -= len(content)
        return content

    def _rows(self, source: Table, kind: str, count: int, width: int) -> NDArray[Any]:
        size = np.dtype(kind).itemsize
        stride = self.entry("bufferViews", source["bufferView"]).get("byteStride") or size * width
        view = self.view(source["bufferView"])
        return np.ndarray((count, width), kind, view, source.get("byteOffset", 0), (stride, size))

    def _slice(self, view: Table) -> memoryview:
        if (index := view["buffer"]) not in self._buffers:
            uri = self.entry("buffers", index).get("uri")
            self._buffers[index] = self._attached if uri is None else memoryview(self.content(uri))
        start, length = view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + length <= len(self._buffers[index]):
            raise IndexError(f"a view runs past the end of buffer {index}")
        return self._buffers[index][start : start + length]

    def _meshopt(self, packed: Table) -> memoryview:
        require_extra("formats", "meshopt")
        import meshopt

        count, stride = packed["count"], packed["byteStride"]
        self._reserve(count * stride)
        source = bytes(self._slice(packed))
        rows = meshopt.decode_gltf_buffer(source, count, stride, packed["mode"], packed.get("filter"))
        return memoryview(rows.tobytes())

    def _draco(self, primitive: Table, accessors: dict[str, int]) -> dict[str, Floats]:
        require_extra("formats", "DracoPy")
        import DracoPy

        packed = primitive["extensions"][_DRACO]
        mesh = DracoPy.decode(bytes(self.view(packed["bufferView"])))
        arrays = {"indices": np.asarray(mesh.faces, np.float64).reshape(-1, 1)}
        for name in accessors.keys() & packed["attributes"].keys():
            values = mesh.get_attribute_by_unique_id(packed["attributes"][name])["data"]
            arrays[name] = _as_floats(values, self.entry("accessors", accessors[name]))
        self._reserve(sum(array.nbytes for array in arrays.values()))
        return arrays

    def _reserve(self, size: int) -> None:
        self._decoded_room -= max(size, 0)
        if self._decoded_room < 0:
            raise LevelError(f"it unpacks to more than the limit of {MAX_DECODED_BYTES // 2**30} GiB")


def is_draco(primitive: Table) -> bool:
    return _DRACO in primitive.get("extensions", ())


def _as_floats(values: NDArray[Any], accessor: Table) -> Floats:
    if accessor.get("normalized") and values.dtype.kind != "f":
        scaled: Floats = np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1.0)
        return scaled
    return values.astype(np.float64)


def _unpacked(path: Path) -> tuple[Table, memoryview]:
    """The JSON, and the buffer that follows it in a GLB."""
    content = read_bytes(path, MAX_MESH_BYTES)
    if content.startswith(b"version https://git-lfs"):
        raise FileError(f"{path}: it is a Git LFS pointer; fetch the file itself")
    if not content.startswith(b"glTF"):
        return json.loads(read_text(path, MAX_MESH_BYTES), parse_float=_number), memoryview(b"")
    return _chunks(path, content)


def _chunks(path: Path, content: bytes) -> tuple[Table, memoryview]:
    if not content.startswith(b"glTF"):
        raise FileError(f"{path}: not a binary glTF file")
    version, _, length = struct.unpack_from("<III", content, 4)
    if version != 2:
        raise FileError(f"{path}: it is glTF {version}; export it as glTF 2")
    return json.loads(content[20 : 20 + length], parse_float=_number), memoryview(content)[28 + length :]


def _number(text: str) -> float:
    """glTF lets an index be written as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**31 else value
