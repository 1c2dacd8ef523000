"""The matrix stacks."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.fixed import maths
from rasterpipe.gl.compat.fixed.maths import IDENTITY, Matrix, floats, product, transposed
from rasterpipe.gl.compat.fixed.parameters import active_unit
from rasterpipe.gl.compat.fixed.state import Stack
from rasterpipe.gl.compat.registry import ENTRIES, VALUES, entry
from rasterpipe.gl.errors import GLError, choose, invalid_value

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


def _texture_stack(ctx: Context) -> Stack:
    return ctx.compat.fixed.texture_matrices[active_unit(ctx)]


@entry
def glMatrixMode(ctx: Context, mode: int) -> None:
    state = ctx.compat.fixed
    stacks = {GL.MODELVIEW: state.modelview, GL.PROJECTION: state.projection, GL.TEXTURE: None}
    state.stack = choose("mode", mode, stacks)
    state.matrix_mode = mode


@entry
def glPushMatrix(ctx: Context) -> None:
    stack = ctx.compat.fixed.stack or _texture_stack(ctx)
    if len(stack.below) + 1 == stack.limit:
        raise GLError(GL.STACK_OVERFLOW, f"the stack is full at {stack.limit} matrices; pop some")
    stack.below.append(stack.top)


@entry
def glPopMatrix(ctx: Context) -> None:
    state = ctx.compat.fixed
    stack = state.stack or _texture_stack(ctx)
    if not stack.below:
        raise GLError(GL.STACK_UNDERFLOW, "no matrix has been pushed; call glPushMatrix first")
    stack.top = stack.below.pop()
    state.changed |= stack.topic


def _declare(name: str, operation: Callable[..., Matrix], *suffixes: str) -> None:
    """Declare a call that replaces the current matrix by `operation(matrix, *arguments)`."""

    def call(ctx: Context, *arguments: float) -> None:
        state = ctx.compat.fixed
        stack = state.stack or _texture_stack(ctx)
        stack.top = operation(stack.top, *arguments)
        state.changed |= stack.topic

    for suffix in suffixes or ("",):
        ENTRIES[name + suffix] = call


def _extents(*bounds: float) -> list[float]:
    extents = [high - low for low, high in zip(bounds[::2], bounds[1::2], strict=True)]
    if not all(extents):
        raise invalid_value("left and right, bottom and top, and near and far must each differ")
    return extents


def _ortho(matrix: Matrix, *bounds: float) -> Matrix:
    left, right, bottom, top, near, far = bounds
    width, height, depth = _extents(*bounds)
    columns = (
        *(2 / width, 0, 0, 0),
        *(0, 2 / height, 0, 0),
        *(0, 0, -2 / depth, 0),
        *(-(right + left) / width, -(top + bottom) / height, -(far + near) / depth, 1),
    )
    return product(matrix, floats(columns))


def _frustum(matrix: Matrix, *bounds: float) -> Matrix:
    left, right, bottom, top, near, far = bounds
    width, height, depth = _extents(*bounds)
    if near <= 0 or far <= 0:
        raise invalid_value(f"near is {near} and far is {far}; both must be above 0")
    columns = (
        *(2 * near / width, 0, 0, 0),
        *(0, 2 * near / height, 0, 0),
        *((right + left) / width, (top + bottom) / height, -(far + near) / depth, -1),
        *(0, 0, -2 * far * near / depth, 0),
    )
    return product(matrix, floats(columns))


def _declare_given(code: str) -> None:
    layout = struct.Struct(f"16{code}")
    unpack, size = layout.unpack, layout.size

    def read(pointer: int) -> Matrix:
        return floats(unpack(memory.view(pointer, size)))

    _declare("glLoadMatrix", lambda _, pointer: read(pointer), code)
    _declare("glLoadTransposeMatrix", lambda _, pointer: transposed(read(pointer)), code)
    _declare("glMultMatrix", lambda top, at: product(top, unpack(memory.view(at, size))), code)
    _declare("glMultTransposeMatrix", lambda top, at: product(top, transposed(read(at))), code)


def _declare_values(name: str, stack: Callable[[Context], Stack]) -> None:
    by_name: dict[str, Callable[[Context], float | tuple[float, ...]]] = {
        f"{name}_MATRIX": lambda ctx: tuple(stack(ctx).top),
        f"TRANSPOSE_{name}_MATRIX": lambda ctx: tuple(transposed(stack(ctx).top)),
        f"{name}_STACK_DEPTH": lambda ctx: len(stack(ctx).below) + 1,
        f"MAX_{name}_STACK_DEPTH": lambda ctx: ctx.compat.fixed.modelview.limit,
    }
    VALUES.update({getattr(GL, each): value for each, value in by_name.items()})


_declare("glLoadIdentity", lambda _: IDENTITY)
_declare("glTranslate", maths.translated, "f", "d")
_declare("glScale", maths.scaled, "f", "d")
_declare("glRotate", maths.rotated, "f", "d")
_declare("glOrtho", _ortho)
_declare("glFrustum", _frustum)
_declare_given("f")
_declare_given("d")
_declare_values("MODELVIEW", lambda ctx: ctx.compat.fixed.modelview)
_declare_values("PROJECTION", lambda ctx: ctx.compat.fixed.projection)
_declare_values("TEXTURE", _texture_stack)
VALUES[GL.MATRIX_MODE] = lambda ctx: ctx.compat.fixed.matrix_mode
