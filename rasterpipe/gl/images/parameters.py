"""Setting and querying the parameters of textures and samplers."""

from __future__ import annotations

import struct
from functools import partial
from typing import TYPE_CHECKING, Any

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import choose, invalid_enum, invalid_operation, invalid_value, name_of
from rasterpipe.gl.images.textures import (
    KINDS,
    LEGACY_DEFAULTS,
    SAMPLER_DEFAULTS,
    SWIZZLES,
    WRAPS,
    Sampler,
    Texture,
)
from rasterpipe.gl.images.views import CHOICES
from rasterpipe.gl.registry import ENTRIES, Answer, Normalized, answer, constants, to_integer
from rasterpipe.gl.translate import clamp
from rasterpipe.limits import MAX_ANISOTROPY, MAX_LOD_BIAS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_TARGETS = {target: kind for target, kind in KINDS.items() if kind.dimension != "Buffer"}
_VECTORS = (GL.TEXTURE_BORDER_COLOR, GL.TEXTURE_SWIZZLE_RGBA)
_RECTANGLE_CHOICES = {
    GL.TEXTURE_MIN_FILTER: (GL.NEAREST, GL.LINEAR),
    **dict.fromkeys(WRAPS, (GL.CLAMP_TO_EDGE, GL.CLAMP_TO_BORDER, GL.CLAMP)),
}


def _texture(ctx: Context, target: int) -> Texture:
    choose("target", target, _TARGETS)
    return ctx.images.texture(target)


def _sampler(ctx: Context, name: int) -> Sampler:
    return ctx.images.samplers.obtain(name, Sampler)


def _is_removed(ctx: Context, pname: int) -> bool:
    return ctx.core and (pname in LEGACY_DEFAULTS or pname == GL.TEXTURE_RESIDENT)


def _checked(ctx: Context, owner: Texture | Sampler, pname: int, value: float) -> float:
    """Return the value that a scalar parameter takes."""
    dimension = owner.kind.dimension if isinstance(owner, Texture) else None
    if pname not in owner.parameters or pname in _VECTORS or _is_removed(ctx, pname):
        raise invalid_enum("pname", pname)
    if pname in CHOICES:
        choice = to_integer(value)
        choices = _RECTANGLE_CHOICES.get(pname) if dimension == "2DRect" else None
        allowed = choices or CHOICES[pname]
        if choice not in allowed or (choice == GL.CLAMP and ctx.core):
            raise invalid_enum(name_of(pname), choice, [n for n in allowed if n != GL.CLAMP])
        return choice
    if pname in (GL.TEXTURE_BASE_LEVEL, GL.TEXTURE_MAX_LEVEL):
        level = to_integer(value)
        if level < 0:
            raise invalid_value(f"{name_of(pname)} is {level}; it must not be negative")
        if level and pname == GL.TEXTURE_BASE_LEVEL and dimension in ("2DRect", "2DMS"):
            raise invalid_operation("this kind of texture has one level, so its base level is 0")
        return level
    if pname == GL.TEXTURE_MAX_ANISOTROPY:
        if not value >= 1:
            raise invalid_value(f"the anisotropy is {value}; it must be at least 1")
        return min(float(value), MAX_ANISOTROPY)
    return clamp(value) if pname == GL.TEXTURE_PRIORITY else float(value)


def _update(ctx: Context, owner: Texture | Sampler, values: dict[int, Any]) -> None:
    multisampled = isinstance(owner, Texture) and owner.kind.dimension == "2DMS"
    for pname, value in values.items():
        if multisampled and pname in SAMPLER_DEFAULTS:
            raise invalid_enum("for a multisample texture, pname", pname)
        if owner.parameters[pname] != value:
            owner.parameters[pname] = value
            owner.changed()
            ctx.shared.objects_changed()


def _set(find: Any, ctx: Context, which: int, pname: int, value: float) -> None:
    owner = find(ctx, which)
    _update(ctx, owner, {pname: _checked(ctx, owner, pname, value)})


def _set_vector(find: Any, form: str, ctx: Context, which: int, pname: int, pointer: int) -> None:
    owner, code = find(ctx, which), _CODES[form]
    values: dict[int, Any]
    if pname == GL.TEXTURE_BORDER_COLOR and form == "iv":
        color = [max(number / (2**31 - 1), -1.0) for number in memory.read(pointer, "i", 4)]
        values = {pname: struct.pack("4f", *color)}
    elif pname == GL.TEXTURE_BORDER_COLOR:
        values = {pname: memory.read_bytes(pointer, 16)}
    else:
        pnames = SWIZZLES if pname == GL.TEXTURE_SWIZZLE_RGBA else [pname]
        given = zip(pnames, memory.read(pointer, code, len(pnames)), strict=True)
        values = {each: _checked(ctx, owner, each, value) for each, value in given}
    _update(ctx, owner, values)


def _value(owner: Texture | Sampler, pname: int, form: str) -> Answer:
    parameters: dict[int, Any] = owner.parameters
    if pname == GL.TEXTURE_BORDER_COLOR:
        if form.startswith("I"):
            return struct.unpack(f"4{_CODES[form]}", parameters[pname])
        return tuple(Normalized(number) for number in struct.unpack("4f", parameters[pname]))
    if isinstance(owner, Texture):
        parameters = parameters | {
            GL.TEXTURE_SWIZZLE_RGBA: tuple(parameters[each] for each in SWIZZLES),
            GL.TEXTURE_IMMUTABLE_FORMAT: owner.immutable_levels > 0,
            GL.TEXTURE_IMMUTABLE_LEVELS: owner.immutable_levels,
            GL.TEXTURE_RESIDENT: True,
        }
    value: Answer = choose("pname", pname, parameters)
    return value


def _get(find: Any, form: str, ctx: Context, which: int, pname: int, pointer: int) -> None:
    owner = find(ctx, which)
    if _is_removed(ctx, pname):
        raise invalid_enum("pname", pname)
    answer(pointer, _CODES[form], _value(owner, pname, form))


_CODES = {"iv": "i", "fv": "f", "Iiv": "i", "Iuiv": "I"}
for _name, _find in (("Tex", _texture), ("Sampler", _sampler)):
    ENTRIES[f"gl{_name}Parameteri"] = ENTRIES[f"gl{_name}Parameterf"] = partial(_set, _find)
    for _form in _CODES:
        ENTRIES[f"gl{_name}Parameter{_form}"] = partial(_set_vector, _find, _form)
        ENTRIES[f"glGet{_name}Parameter{_form}"] = partial(_get, _find, _form)

constants({GL.MAX_TEXTURE_MAX_ANISOTROPY: MAX_ANISOTROPY, GL.MAX_TEXTURE_LOD_BIAS: MAX_LOD_BIAS})
