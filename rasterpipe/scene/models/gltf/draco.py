"""KHR_draco_mesh_compression, through the optional DracoPy."""

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.buffers import NUMBERS, Buffers
from rasterpipe.scene.models.model import Indices


def decompress(primitive: schema.Primitive, buffers: Buffers) -> Indices | None:
    """Supply a compressed primitive's accessors, and return its triangles' corners."""
    draco = primitive.extensions.draco
    if draco is None:
        return None
    try:
        import DracoPy
    except ImportError:
        position = schema.pick(
            buffers.document.accessors, primitive.attributes["POSITION"], "accessors"
        )
        if position.buffer_view is not None:  # The file has an uncompressed copy.
            return None
        raise InputError(f'{schema.DRACO} needs: pip install "rasterpipe[draco]"') from None
    data = bytes(buffers.view(draco.buffer_view))
    try:
        mesh = DracoPy.decode(data)
    except Exception as error:  # It raises classes of its own, and those that C++'s map to.
        raise InputError(f"its Draco data is damaged: {error}") from None
    decoded = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
    for name, number in draco.attributes.items():
        if decoded.get(number) is None:
            raise InputError(f"its Draco data lacks attribute {number}, for {name}")
        if name in primitive.attributes:
            buffers.supply(primitive.attributes[name], decoded[number])
    if not isinstance(mesh, DracoPy.DracoMesh):
        return None
    faces = np.asarray(mesh.faces, np.uint32).ravel()
    buffers.source.spend(len(faces), NUMBERS)
    return faces
