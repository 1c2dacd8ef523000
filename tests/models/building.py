"""Small glTF files, built from arrays."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def picture(color=(255, 0, 0, 255), size=(2, 2), format="PNG", **options):
    file = io.BytesIO()
    Image.new("RGBA" if len(color) == 4 else "RGB", size, color).save(file, format, **options)
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


class Gltf:
    """`json` is the document, for a test to change as it likes."""

    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.binary = b""

    def add(self, kind, **item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        offset = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **more)

    def accessor(self, values, kind="f4", **more):
        values = np.array(values, kind).reshape(len(values), -1)
        shape = {"count": len(values), "type": TYPES[values.shape[1]]}
        view = self.view(values.tobytes())
        return self.add(
            "accessors", bufferView=view, componentType=COMPONENTS[kind], **shape, **more
        )

    def attributes(self, **arrays):
        return {name: a if isinstance(a, int) else self.accessor(a) for name, a in arrays.items()}

    def mesh(self, positions=TRIANGLE, indices=None, attributes=None, **more):
        primitive = {"attributes": self.attributes(POSITION=positions, **attributes or {}), **more}
        if indices is not None:
            primitive["indices"] = self.accessor(indices, "u2")
        return self.add("meshes", primitives=[primitive])

    def shape(self, *arguments, **options):
        """Add a node with a mesh."""
        return self.add("nodes", mesh=self.mesh(*arguments, **options))

    def texture(self, data=None, **image):
        source = self.add("images", **image or {"bufferView": self.view(data or picture())})
        return self.add("textures", source=source)

    def textured(self, use, **material):
        """Add a triangle whose base colour map is `use`."""
        index = self.add("materials", pbrMetallicRoughness={"baseColorTexture": use}, **material)
        uvs = {"TEXCOORD_0": [[0, 0]] * 3, "TEXCOORD_1": [[1, 1]] * 3}
        return self.shape(attributes=uvs, material=index)

    def animate(self, node, path, times, values, interpolation="LINEAR", **more):
        keys = {"input": self.accessor(times), "output": self.accessor(values)}
        return self.add(
            "animations",
            channels=[{"sampler": 0, "target": {"node": node, "path": path}}],
            samplers=[{**keys, "interpolation": interpolation}],
            **more,
        )

    def text(self, **buffer):
        document = {"buffers": [{"byteLength": len(self.binary), **buffer}], **self.json}
        return json.dumps(document, indent=1).encode()

    def gltf(self):
        return self.text(uri=data_uri(self.binary))

    def glb(self):
        text = self.text()
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def everything():
    """A file with one of each thing that is read."""
    file = Gltf()
    use = {"index": file.texture(), "extensions": {"KHR_texture_transform": {"rotation": 1}}}
    file.json["textures"][0]["sampler"] = file.add("samplers", minFilter=9728, wrapS=33071)
    material = file.add("materials", normalTexture=use, emissiveFactor=[1, 0, 0], alphaMode="MASK")
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": file.view(struct.pack("<3f", 0, 0, 1))},
    }
    shift = file.add("accessors", componentType=5126, count=3, type="VEC3", sparse=sparse)
    attributes = {
        "NORMAL": [[0, 0, 1]] * 3,
        "TEXCOORD_0": [[0, 0], [1, 0], [0, 1]],
        "COLOR_0": file.accessor([[255, 0, 0, 255]] * 3, "u1", normalized=True),
        "JOINTS_0": file.accessor([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": [[0.5, 0.5, 0, 0]] * 3,
    }
    mesh = file.mesh(
        TRIANGLE, [0, 1, 2], attributes, material=material, mode=5, targets=[{"POSITION": shift}]
    )
    binds = file.accessor([np.identity(4)] * 2)
    skin = file.add("skins", joints=[1, 2], inverseBindMatrices=binds)
    file.add("nodes", mesh=mesh, skin=skin, weights=[0.5])
    lens = {"yfov": 1, "znear": 0.1, "zfar": 9, "aspectRatio": 1}
    camera = file.add("cameras", type="perspective", perspective=lens)
    file.add("nodes", children=[2], camera=camera, matrix=np.diag([2, 2, 2, 1]).ravel().tolist())
    file.add("nodes", scale=[1, 2, 1], extensions={"KHR_lights_punctual": {"light": 0}})
    light = {"type": "spot", "range": 3, "spot": {"outerConeAngle": 1}}
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
    file.animate(2, "rotation", [0, 1], [[0, 0, 0, 1], [0, 1, 0, 0]])
    file.animate(0, "weights", [0, 1], [0, 0, 0, 0, 1, 0], "CUBICSPLINE")
    file.json["scene"] = file.add("scenes", nodes=[0, 1])
    return file
