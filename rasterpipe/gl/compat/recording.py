"""The function tables for while vertices are held back, and for while a list is compiled.

Both wrap the ordinary entry points by name, so those need know nothing of either mode.
"""

from __future__ import annotations

import copy
import re
import struct
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from rasterpipe.device.storage import address_of
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.array_draws import DRAWS
from rasterpipe.gl.compat.bit_rows import bitmap_size
from rasterpipe.gl.compat.current import SETTERS
from rasterpipe.gl.compat.lists import NAME_CODES
from rasterpipe.gl.errors import invalid_operation
from rasterpipe.gl.images.client import PixelStore, client_format
from rasterpipe.gl.images.textures import PROXY_TARGETS
from rasterpipe.gl.registry import Implementation, Table
from rasterpipe.gl.signatures import SIGNATURES
from rasterpipe.gl.tables import NAMES

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_Arguments: TypeAlias = tuple[Any, ...]

# These add to whichever log is open.
_LOGGED = {*SETTERS, "glBegin", "glEnd", "glArrayElement"} | {
    name for name in NAMES if name.startswith("glRect")
}
# Section 5.4 of the specification: a list holds none of these, nor any call with a result.
_NEVER_LISTED = re.compile(
    r"gl(Get|Gen[A-Z]|Generate|Delete|Bind(Buffer|Framebuffer|Renderbuffer|VertexArray)|Framebuffer"
    r"|Renderbuffer|(New|End)List|(En|Dis)able(ClientState|VertexAttribArray)|ClientActiveTexture"
    r"|(Push|Pop)(ClientAttrib|DebugGroup)|PixelStore|Flush|Finish|(Attach|Detach|Compile)Shader"
    r"|(Link|Validate)Program|CopyBufferSubData|TexBuffer|TexStorage|TexImage.DMultisample"
    r"|VertexAttribDivisor|PrimitiveRestartIndex)"
)
_VECTOR_LENGTHS = {
    **dict.fromkeys((GL.SPOT_DIRECTION, GL.COLOR_INDEXES, GL.POINT_DISTANCE_ATTENUATION), 3),
    **dict.fromkeys((GL.AMBIENT, GL.DIFFUSE, GL.AMBIENT_AND_DIFFUSE, GL.SPECULAR, GL.EMISSION), 4),
    **dict.fromkeys((GL.POSITION, GL.FOG_COLOR, GL.LIGHT_MODEL_AMBIENT, GL.TEXTURE_ENV_COLOR), 4),
    **dict.fromkeys((GL.OBJECT_PLANE, GL.EYE_PLANE, GL.COLOR), 4),
    **dict.fromkeys((GL.TEXTURE_BORDER_COLOR, GL.TEXTURE_SWIZZLE_RGBA), 4),
}


def _pointed_bytes(name: str) -> Callable[[_Arguments], int] | None:
    """For a call whose last parameter points to numbers, say how to tell their size."""
    width = 8 if name.endswith(("d", "dv", "ClipPlane")) else 2 if name.endswith("sv") else 4
    if re.match("gl(Light|Material|Fog|TexEnv|TexGen|(Tex|Sampler|Point)Parameter)", name):
        return lambda arguments: width * _VECTOR_LENGTHS.get(arguments[-2], 1)
    if match := re.fullmatch(r"glUniform(Matrix)?(\d)(?:x(\d))?\D+", name):
        size = 4 * int(match[2]) * int(match[3] or match[2] if match[1] else 1)
        return lambda arguments: size * arguments[1]
    if match := re.match(r"gl(?:Raster|Window)Pos(\d)|glClipPlane|gl(Load|Mult)\w*Matrix", name):
        size = width * (16 if match[2] else int(match[1] or 4))
        return lambda arguments: size
    if name.startswith("glClearBuffer"):
        return lambda arguments: 4 * _VECTOR_LENGTHS.get(arguments[0], 1)
    if name == "glDrawBuffers":
        return lambda arguments: 4 * min(arguments[0], 64)
    if name == "glCallLists":
        return lambda arguments: arguments[0] * struct.calcsize(NAME_CODES.get(arguments[1], ""))
    return None


def _unpacked(ctx: Context, name: str, arguments: _Arguments) -> tuple[bytes | None, PixelStore]:
    """Copy the image that a call would read now, and say how the copy is laid out."""
    store, pointer = ctx.images.unpack, arguments[-1]
    if name in ("glBitmap", "glPolygonStipple") or "Compressed" in name:
        size = arguments[-2] if "Compressed" in name else bitmap_size(store, *arguments[:-1][:2])
        address = store.address(ctx, pointer, max(size, 0))
        return memory.read_bytes(address, max(size, 0)) if address else None, copy.copy(store)
    if name == "glDrawPixels":
        axes, sides = 2, arguments[:2]
    else:
        axes = int(name[-2])
        sides = arguments[2 + (axes if "Sub" in name else 1) :][:axes]
    width, height, depth, *_ = (*[max(side, 0) for side in sides], 1, 1)
    client = client_format(arguments[-3], arguments[-2], legacy=True)
    box = store.locate(ctx, client, (width, height, depth), axes, pointer)
    tight = PixelStore(store.buffer_target)
    tight.alignment, tight.swap_bytes = 1, store.swap_bytes
    return box.array((width, height, depth)).tobytes() if box else None, tight


def _listed_image(name: str, function: Implementation) -> Implementation:
    def run(ctx: Context, data: bytes | None, store: PixelStore, *arguments: Any) -> None:
        images, target = ctx.images, store.buffer_target
        saved = images.unpack, ctx.buffers[target]
        images.unpack, ctx.buffers[target] = store, None
        try:
            function(ctx, *arguments, 0 if data is None else address_of(data))
        finally:
            images.unpack, ctx.buffers[target] = saved

    def add(ctx: Context, *arguments: Any) -> None:
        assert ctx.compat.draft is not None
        if "TexImage" in name and arguments[0] in PROXY_TARGETS:
            function(ctx, *arguments)
        else:
            ctx.compat.draft.add(ctx, run, (*_unpacked(ctx, name, arguments), *arguments[:-1]))

    return add


def _listed(function: Implementation, size: Callable[[_Arguments], int] | None) -> Implementation:
    def run(ctx: Context, data: bytes, *arguments: Any) -> None:
        function(ctx, *arguments, address_of(data))

    def add(ctx: Context, *arguments: Any) -> None:
        assert ctx.compat.draft is not None
        if size is None:
            return ctx.compat.draft.add(ctx, function, arguments)
        data = memory.read_bytes(arguments[-1], max(size(arguments), 0))
        ctx.compat.draft.add(ctx, run, (data, *arguments[:-1]))

    return add


def _never_listed(function: Implementation) -> Implementation:
    def call(ctx: Context, *arguments: Any) -> int | None:
        draft = ctx.compat.draft
        if draft is not None and draft.mode == GL.COMPILE_AND_EXECUTE:
            draft.close_log(ctx)
        return function(ctx, *arguments)

    return call


def _compiling(name: str, function: Implementation) -> Implementation:
    signature = SIGNATURES[name]
    if name in _LOGGED or name in DRAWS or name == "glGetError":
        return function
    if signature[0] != "v" or _NEVER_LISTED.match(name):
        return _never_listed(function)
    if "P" not in signature:
        return _listed(function, None)
    if re.match("gl(Bitmap|PolygonStipple|DrawPixels|(Compressed)?Tex(Sub)?Image)", name):
        return _listed_image(name, function)
    size = _pointed_bytes(name)
    return _listed(function, size) if size else _never_listed(function)


def _holding(name: str, function: Implementation) -> Implementation:
    def after_drawing(ctx: Context, *arguments: Any) -> int | None:
        if ctx.compat.stream.log:
            ctx.compat.stream.settle(ctx)
        return function(ctx, *arguments)

    def between_primitives(ctx: Context, *arguments: Any) -> None:
        mode = ctx.compat.stream.pause(ctx)
        try:
            function(ctx, *arguments)
        finally:
            if mode is not None:
                ctx.compat.stream.begin(ctx, mode)

    def get_error(ctx: Context) -> int | None:
        """glBegin has found any error already, and PyOpenGL asks after every call."""
        if ctx.compat.stream.mode is not None:
            raise invalid_operation("glGetError may not come between glBegin and glEnd")
        return function(ctx)

    if name in _LOGGED or name in ("glCallList", "glCallLists"):
        return function
    if name == "glGetError":
        return get_error
    return between_primitives if name.startswith("glMaterial") else after_drawing


@cache
def holding_table() -> Table:
    from rasterpipe.gl.compat import TABLE

    return list(map(_holding, NAMES, TABLE))


@cache
def compiling_table() -> Table:
    return list(map(_compiling, NAMES, holding_table()))
