"""Derivatives (GLSL 4.60, section 8.14.1). All are fine: each row and column has its own."""

from __future__ import annotations

from rasterpipe.jit.lanes import quad_swizzle
from rasterpipe.jit.value import Float
from rasterpipe.shader.builtins.table import Since, componentwise


def along_x(p: Float) -> Float:
    return quad_swizzle(p, (1, 1, 3, 3)) - quad_swizzle(p, (0, 0, 2, 2))


def along_y(p: Float) -> Float:
    return quad_swizzle(p, (2, 3, 2, 3)) - quad_swizzle(p, (0, 1, 0, 1))


def _width(p: Float) -> Float:
    return abs(along_x(p)) + abs(along_y(p))


_PLAIN = Since(110, 300, ("GL_OES_standard_derivatives",))
_CONTROLLED = Since(450, None, ("GL_ARB_derivative_control",))

for _name, _body in (("dFdx", along_x), ("dFdy", along_y), ("fwidth", _width)):
    for _suffix, _since in (("", _PLAIN), ("Fine", _CONTROLLED), ("Coarse", _CONTROLLED)):
        componentwise("genType (genType)", since=_since, name=_name + _suffix, fragment=True)(_body)
