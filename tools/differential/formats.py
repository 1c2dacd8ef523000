"""Sized internal formats, each with a client format that carries its texels unchanged."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tools.differential.case import Array

_TYPES = {
    "u1": "UNSIGNED_BYTE",
    "i1": "BYTE",
    "u2": "UNSIGNED_SHORT",
    "i2": "SHORT",
    "u4": "UNSIGNED_INT",
    "i4": "INT",
    "f2": "HALF_FLOAT",
    "f4": "FLOAT",
}


class Format(NamedTuple):
    name: str
    client: str
    type: str
    dtype: str
    parts: int  # Of `dtype`, for each texel.

    @property
    def prefix(self) -> str:
        """What GLSL puts before `vec4` and `sampler`."""
        return "u" if self.name.endswith("UI") else "i" if self.name.endswith("I") else ""

    @property
    def is_depth(self) -> bool:
        return self.client.startswith("DEPTH")

    def random_texels(self, data: np.random.Generator, shape: tuple[int, ...]) -> Array:
        shape = (*shape, self.parts)
        if self.dtype[0] == "f":
            return data.uniform(0 if self.is_depth else -1, 1, shape).astype(self.dtype)
        limits = np.iinfo(self.dtype)
        lowest = limits.min + (limits.min < 0)  # The lowest signed value is a second -1.
        texels: Array = data.integers(lowest, limits.max, shape, self.dtype, endpoint=True)
        texels &= _BELOW_TWO.get(self.name, ~texels.dtype.type(0))
        return texels


# Clearing the top bit of each exponent keeps these finite.
_BELOW_TWO = {"R11F_G11F_B10F": 0x7FDFFBFF, "RGB9_E5": 0x7FFFFFFF}


def _formats() -> Iterator[Format]:
    for suffix, dtype in (
        *(("8", "u1"), ("16", "u2"), ("8_SNORM", "i1"), ("16_SNORM", "i2")),
        *(("16F", "f2"), ("32F", "f4"), ("8I", "i1"), ("16I", "i2"), ("32I", "i4")),
        *(("8UI", "u1"), ("16UI", "u2"), ("32UI", "u4")),
    ):
        for channels in ("R", "RG", "RGB", "RGBA"):
            client = ("RED" if channels == "R" else channels) + "_INTEGER" * suffix.endswith("I")
            yield Format(channels + suffix, client, _TYPES[dtype], dtype, len(channels))
    yield Format("SRGB8", "RGB", "UNSIGNED_BYTE", "u1", 3)
    yield Format("SRGB8_ALPHA8", "RGBA", "UNSIGNED_BYTE", "u1", 4)
    yield Format("RGB565", "RGB", "UNSIGNED_SHORT_5_6_5", "u2", 1)
    yield Format("RGBA4", "RGBA", "UNSIGNED_SHORT_4_4_4_4", "u2", 1)
    yield Format("RGB5_A1", "RGBA", "UNSIGNED_SHORT_5_5_5_1", "u2", 1)
    yield Format("RGB10_A2", "RGBA", "UNSIGNED_INT_2_10_10_10_REV", "u4", 1)
    yield Format("RGB10_A2UI", "RGBA_INTEGER", "UNSIGNED_INT_2_10_10_10_REV", "u4", 1)
    yield Format("R11F_G11F_B10F", "RGB", "UNSIGNED_INT_10F_11F_11F_REV", "u4", 1)
    yield Format("RGB9_E5", "RGB", "UNSIGNED_INT_5_9_9_9_REV", "u4", 1)
    yield Format("DEPTH_COMPONENT16", "DEPTH_COMPONENT", "UNSIGNED_SHORT", "u2", 1)
    yield Format("DEPTH_COMPONENT24", "DEPTH_COMPONENT", "UNSIGNED_INT", "u4", 1)
    yield Format("DEPTH_COMPONENT32F", "DEPTH_COMPONENT", "FLOAT", "f4", 1)
    yield Format("DEPTH24_STENCIL8", "DEPTH_STENCIL", "UNSIGNED_INT_24_8", "u4", 1)


FORMATS = {format.name: format for format in _formats()}
