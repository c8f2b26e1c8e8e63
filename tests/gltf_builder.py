"""Small glTF files, put together by the format's specification."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
CUBE = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


class Gltf:
    def __init__(self):
        self.header, self.data = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}, b""

    def add(self, section, **entry):
        self.header.setdefault(section, []).append(entry)
        return len(self.header[section]) - 1

    def view(self, content):
        start, self.data = len(self.data), self.data + content + bytes(-len(content) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(content))

    def accessor(self, values, kind="float32", **more):
        rows = np.array(values, kind).reshape(len(values), -1)
        shape = {"componentType": COMPONENTS[kind], "count": len(rows), "type": TYPES[rows.shape[1]]}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **shape, **more)

    def node(self, *primitives, is_root=True, **entry):
        if primitives:
            entry["mesh"] = self.add("meshes", primitives=list(primitives))
        self.header["scenes"][0]["nodes"] += [len(self.header.get("nodes", ()))] * is_root
        return self.add("nodes", **entry)

    def block(self, name, at, size, uv=(0, 0), **more):
        points = CUBE * size
        attributes = {
            "POSITION": self.accessor(points, min=points.min(0).tolist(), max=points.max(0).tolist()),
            "TEXCOORD_0": self.accessor(uv + 0.1 * CUBE[:, :2]),
        }
        indices = self.accessor(SIDES[:, [0, 1, 2, 0, 2, 3]].ravel(), "uint16")
        return self.node({"attributes": attributes, "indices": indices, **more}, name=name, translation=at)

    def save(self, path):
        text = json.dumps(self.header | {"buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path


def cart(wheels=("wheel_FL", "wheel_FR", "wheel_RL", "wheel_RR"), image_format="PNG"):
    """4 m long, facing +z: a red body, a green cabin toward the rear, and blue wheels, all by one texture.

    The fixtures `cart-*.glb` are this file, packed by gltfpack and by Draco's own encoder.
    """
    gltf, stored = Gltf(), io.BytesIO()
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
    Image.fromarray(quarters.repeat(6, 0).repeat(6, 1)).save(stored, image_format, lossless=True)
    gltf.add(
        "images",
        uri=f"data:image/{image_format.lower()};base64,{base64.b64encode(stored.getvalue()).decode()}",
    )
    gltf.add("textures", source=0)
    gltf.add("materials", pbrMetallicRoughness={"baseColorTexture": {"index": 0}})
    gltf.block("body", (0, 0.6, 0), (1.6, 0.6, 4), (0.25, 0.25), material=0)
    gltf.block("cabin", (0, 1.2, -1), (1.4, 0.6, 1.6), (0.75, 0.25), material=0)
    for name, (x, z) in zip(wheels, [(0.9, 1.3), (-0.9, 1.3), (0.9, -1.3), (-0.9, -1.3)], strict=True):
        gltf.block(name, (x, 0.3, z), (0.2, 0.6, 0.6), (0.25, 0.75), material=0)
    return gltf


def yard(folder, name="yard.gltf"):
    """40 m square and y up, in three files: a textured floor, a magenta wall, a plain block and a tree."""
    gltf = cart()
    del gltf.header["nodes"], gltf.header["meshes"]
    gltf.header["scenes"][0]["nodes"] = []
    (folder / "floor.png").write_bytes(base64.b64decode(gltf.header["images"][0]["uri"].partition(",")[2]))
    gltf.header["images"][0]["uri"] = "floor.png"
    gltf.add("materials", name="Wall", pbrMetallicRoughness={"baseColorFactor": [1, 0, 1, 1]})
    gltf.add("materials", name="Grass")
    gltf.block("floor", (0, -0.5, 0), (40, 1, 40), (0.25, 0.25), material=0)
    gltf.block("wall", (10, 1, 0), (4, 2, 4), material=1)
    gltf.block("block", (-10, 1, 0), (4, 2, 4), material=2)
    gltf.block("Tree", (0, 1, -10), (4, 2, 4), (0.25, 0.75), material=0)
    (folder / "yard.bin").write_bytes(gltf.data)
    buffers = [{"uri": "yard.bin", "byteLength": len(gltf.data)}]
    (folder / name).write_text(json.dumps(gltf.header | {"buffers": buffers}))
    return folder / name
