"""STL, binary or text. Its stored normals are unreliable, so faces are shaded by their shape."""

import re
from dataclasses import replace

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Model, Primitive, Singles
from rasterpipe.scene.models.plain import GREY, finite, local, plain_model
from rasterpipe.scene.models.source import Source, numbers, plain_text

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read(data: bytes, source: Source) -> Model:
    # Binary files may begin with "solid" too, but their count of triangles has a zero byte.
    if b"\0" not in data[: 4 * _HEADER] and b"solid" in data[:_HEADER].lower():
        positions, origin = local(_text(plain_text(data).lower()))
    else:
        positions, origin = local(_binary(data))
    parts = [Primitive(finite(positions, "vertex"), material=GREY)] if len(positions) else []
    return replace(plain_model({source.path.stem: parts}, origin, source), up="z")


def _binary(data: bytes) -> Singles:
    if len(data) < _HEADER:
        raise InputError("the file is cut short in its header, or is not STL")
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    size = _HEADER + count * _FACET.itemsize
    if size > len(data):
        if data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InputError("this is not UTF-8 text; save it as UTF-8")
        raise InputError(
            f"the file is cut short: {count:,} triangles need {size:,} bytes, not {len(data):,}"
        )
    return np.frombuffer(data, _FACET, count, _HEADER)["corners"].reshape(-1, 3)


def _text(text: bytes) -> Floats:
    if not re.search(rb"end ?solid", text[text.rfind(b"endfacet") + 1 :]):
        raise InputError('the file is cut short: it does not end with "endsolid"')
    text = re.sub(rb"solid.*", b"", text) if text.count(b"\n") > 1 else text  # Names are free.
    corners = re.findall(rb"vertex(\s+\S+\s+\S+\s+\S+)", text)
    facets = text.count(b"endfacet")
    if len(corners) != 3 * facets:
        raise InputError(f"{facets:,} facets need {3 * facets:,} vertices, not {len(corners):,}")
    return numbers(b"\n".join(corners)).reshape(-1, 3)
