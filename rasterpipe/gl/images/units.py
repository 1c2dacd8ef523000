"""Making, binding and deleting textures and samplers."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below, choose, invalid_enum, invalid_operation, name_of
from rasterpipe.gl.images.internal import BUFFER_FORMATS
from rasterpipe.gl.images.textures import KINDS, Sampler, Texture
from rasterpipe.gl.images.views import MAX_BUFFER_TEXELS
from rasterpipe.gl.names import name_or_zero
from rasterpipe.gl.registry import VALUES, constants, entry
from rasterpipe.limits import MAX_COMBINED_TEXTURE_IMAGE_UNITS as UNITS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_TEXTURE_BUFFER_FORMAT = 0x8C2E  # Only ARB_texture_buffer_object names it.


@entry
def glActiveTexture(ctx: Context, texture: int) -> None:
    unit = texture - GL.TEXTURE0
    if not 0 <= unit < UNITS:
        raise invalid_enum(f"with {UNITS} units from GL_TEXTURE0 on, texture", texture)
    ctx.images.active_unit = unit


@entry
def glGenTextures(ctx: Context, n: int, textures: int) -> None:
    ctx.images.textures.generate(n, textures)


@entry
def glIsTexture(ctx: Context, texture: int) -> bool:
    return texture in ctx.images.textures.objects


def _first_bound(ctx: Context, target: int, name: int) -> Texture:
    """Find the texture for a binding when the quick look-up has not."""
    kind = choose("target", target, KINDS)
    if name == 0:
        return ctx.images.default_textures[target]
    texture = ctx.images.textures.obtain(name, partial(Texture, kind=kind, core=ctx.core))
    if texture.kind is not kind:
        raise invalid_operation(
            f"texture {name} was first bound to {name_of(texture.kind.target)}; keep to that target"
        )
    return texture


@entry
def glBindTexture(ctx: Context, target: int, name: int) -> None:
    images = ctx.images
    texture = images.textures.objects.get(name)
    if texture is None or texture.kind.target != target:
        texture = _first_bound(ctx, target, name)
    units = images.bound[target]
    if units[images.active_unit] is not texture:
        units[images.active_unit] = texture
        ctx.resources = None


@entry
def glDeleteTextures(ctx: Context, n: int, textures: int) -> None:
    images = ctx.images
    for texture in images.textures.delete(n, textures):
        units = images.bound[texture.kind.target]
        while texture in units:
            units[units.index(texture)] = images.default_textures[texture.kind.target]
        images.detach(texture)
        ctx.shared.objects_changed()


@entry
def glTexBuffer(ctx: Context, target: int, internalformat: int, buffer: int) -> None:
    if target != GL.TEXTURE_BUFFER:
        raise invalid_enum("target", target, [GL.TEXTURE_BUFFER])
    internal = choose("internalformat", internalformat, BUFFER_FORMATS)
    if buffer and buffer not in ctx.shared.buffers.objects:
        raise invalid_operation(f"{buffer} does not name a buffer; generate one and bind it first")
    texture = ctx.images.texture(target)
    texture.buffer, texture.buffer_format = ctx.shared.buffers.objects.get(buffer), internal
    if texture.buffer is not None:
        texture.buffer.watched = True
    texture.changed()
    ctx.shared.objects_changed()


@entry
def glGenSamplers(ctx: Context, count: int, samplers: int) -> None:
    for name in ctx.images.samplers.generate(count, samplers):
        ctx.images.samplers.obtain(name, Sampler)


@entry
def glIsSampler(ctx: Context, sampler: int) -> bool:
    return sampler in ctx.images.samplers.objects


@entry
def glBindSampler(ctx: Context, unit: int, name: int) -> None:
    images = ctx.images
    below("unit", unit, UNITS)
    sampler = images.samplers.obtain(name, Sampler) if name else None
    if images.unit_samplers[unit] is not sampler:
        images.unit_samplers[unit] = sampler
        ctx.resources = None


@entry
def glDeleteSamplers(ctx: Context, count: int, samplers: int) -> None:
    units = ctx.images.unit_samplers
    for sampler in ctx.images.samplers.delete(count, samplers):
        while sampler in units:
            units[units.index(sampler)] = None
            ctx.resources = None


def _binding(target: int, ctx: Context) -> int:
    return ctx.images.texture(target).name


VALUES.update({kind.binding: partial(_binding, target) for target, kind in KINDS.items()})
VALUES[GL.ACTIVE_TEXTURE] = lambda ctx: GL.TEXTURE0 + ctx.images.active_unit
VALUES[GL.SAMPLER_BINDING] = lambda ctx: name_or_zero(
    ctx.images.unit_samplers[ctx.images.active_unit]
)
VALUES[GL.TEXTURE_BUFFER_DATA_STORE_BINDING] = lambda ctx: name_or_zero(
    ctx.images.texture(GL.TEXTURE_BUFFER).buffer
)
VALUES[_TEXTURE_BUFFER_FORMAT] = lambda ctx: (
    ctx.images.texture(GL.TEXTURE_BUFFER).buffer_format.name
)
constants({GL.MAX_TEXTURE_BUFFER_SIZE: MAX_BUFFER_TEXELS})
