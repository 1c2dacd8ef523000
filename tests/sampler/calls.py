"""Call sampler routines directly, with no shader."""

import ctypes

import numpy as np

from rasterpipe.device.storage import Image, Storage, address_of
from rasterpipe.jit import compiler
from rasterpipe.pipeline.formats import FORMATS
from rasterpipe.shader import lookups

LANES = 64
_ROUTINE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int32)


def image(format, texels):
    """`texels` is indexed [layer, y, x], and then by channel if there are several."""
    texels = np.ascontiguousarray(texels)
    layers, height, width = texels.shape[:3]
    made = Image(FORMATS[format], width, height, layers)
    made.texels(made.storage.array)[:, 0] = texels.view("u1").reshape(layers, height, width, -1)
    return made


def look_up(texture, lookup, rows, dtype="f4"):
    """Return the results as [row, lane]. `rows` maps rows to lanes, which are repeated to fill."""
    operands = Storage(lookups.ROWS * lookups.ROW_BYTES)
    table = operands.array.view("u4").reshape(lookups.ROWS, LANES)
    for row, values in rows.items():
        array = np.asarray(values)
        table[row] = np.resize(array.astype("f4" if array.dtype.kind == "f" else "i4"), LANES).view(
            "u4"
        )
    descriptor, routine = texture.descriptor(), texture.routine(lookup)
    compiler.finish()
    _ROUTINE(routine.address)(address_of(descriptor), operands.address, LANES)
    return table[: lookup.results].view(dtype)
