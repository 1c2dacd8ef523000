"""GLSL's operators and built-in functions, each declared once with its signatures.

Operators have no signatures, since the front end types them: add, sub, mul, div, rem, shl, shr,
bitand, bitor, bitxor, matmul, neg, bitnot, not, and, or, xor, lt, le, gt, ge, eq, ne and convert.
Where the specification leaves the order of evaluation or a result open, it is llvmpipe's.
"""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.value import Value
from rasterpipe.shader import ir
from rasterpipe.shader.builtins import (  # noqa: F401  (Importing a module declares its functions.)
    bits,
    common,
    derivatives,
    geometric,
    operators,
    table,
    textures,
    transcendental,
)
from rasterpipe.shader.builtins.table import Overload

__all__ = ["Overload", "apply", "is_texture", "overloads", "takes_derivatives"]


def is_texture(name: str) -> bool:
    return name in textures.FORMS


def overloads(name: str) -> tuple[Overload, ...]:
    if is_texture(name):
        textures.declare_signatures(name)
    return table.overloads(name)


def takes_derivatives(op: ir.Op) -> bool:
    """Whether, in a fragment shader, the result depends on the other pixels of the quad."""
    if not is_texture(op.name):
        return op.name.startswith(("dFd", "fwidth"))
    return textures.FORMS[op.name].level == "implicit"


def apply(op: ir.Op, arguments: Sequence[Sequence[Value]]) -> list[Value]:
    """Compute anything but a texture lookup, on flat components. Constants fold."""
    return table.IMPLEMENTATIONS[op.name](op, arguments)
