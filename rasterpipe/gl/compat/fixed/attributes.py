"""glPushAttrib and glPopAttrib: which state each bit saves."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from rasterpipe.gl import enums as GL
from rasterpipe.gl import fixed as core
from rasterpipe.gl import switches as core_switches
from rasterpipe.gl.compat.fixed.effects import CLIP_PLANES
from rasterpipe.gl.compat.fixed.lighting import follow_color
from rasterpipe.gl.compat.fixed.matrices import glMatrixMode
from rasterpipe.gl.compat.fixed.state import CODE, EVERYTHING, SAVED_BY
from rasterpipe.gl.compat.fixed.switches import SWITCHES, TARGETS
from rasterpipe.gl.compat.registry import VALUES, constants, entry
from rasterpipe.gl.errors import GLError
from rasterpipe.gl.images.textures import Texture

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

Restore: TypeAlias = Callable[[], object]

_DEPTH = 16

# The core's state, by the bit that saves it: fields of `Fixed`, switches, and fields of `Images`.
_FIELDS = {
    GL.COLOR_BUFFER_BIT: (
        "blending",
        "blend_equations",
        "blend_factors",
        "blend_color",
        "color_masks",
        "logic_op",
    ),
    GL.DEPTH_BUFFER_BIT: ("depth_function", "depth_write"),
    GL.ENABLE_BIT: ("blending",),
    GL.HINT_BIT: ("hints",),
    GL.LIGHTING_BIT: ("provoking_vertex",),
    GL.LINE_BIT: ("line_width",),
    GL.MULTISAMPLE_BIT: ("sample_coverage",),
    GL.POINT_BIT: ("point_size", "point_size_range", "point_origin", "point_fade_threshold"),
    GL.POLYGON_BIT: (
        "front_face",
        "cull_face",
        "polygon_mode",
        "back_polygon_mode",
        "polygon_offset",
    ),
    GL.STENCIL_BUFFER_BIT: ("stencil",),
    GL.TRANSFORM_BIT: ("clip_origin", "clip_depth_mode"),
    GL.VIEWPORT_BIT: ("depth_range",),
}
_CORE_SWITCHES = {
    GL.COLOR_BUFFER_BIT: (GL.COLOR_LOGIC_OP, GL.DITHER, GL.FRAMEBUFFER_SRGB),
    GL.DEPTH_BUFFER_BIT: (GL.DEPTH_TEST,),
    GL.ENABLE_BIT: (GL.PROGRAM_POINT_SIZE,),
    GL.LINE_BIT: (GL.LINE_SMOOTH,),
    GL.MULTISAMPLE_BIT: (
        GL.MULTISAMPLE,
        GL.SAMPLE_ALPHA_TO_COVERAGE,
        GL.SAMPLE_ALPHA_TO_ONE,
        GL.SAMPLE_COVERAGE,
    ),
    GL.POLYGON_BIT: (
        GL.CULL_FACE,
        GL.POLYGON_SMOOTH,
        GL.POLYGON_OFFSET_FILL,
        GL.POLYGON_OFFSET_LINE,
        GL.POLYGON_OFFSET_POINT,
    ),
    GL.SCISSOR_BIT: (GL.SCISSOR_TEST,),
    GL.STENCIL_BUFFER_BIT: (GL.STENCIL_TEST,),
    GL.TRANSFORM_BIT: (GL.DEPTH_CLAMP, *CLIP_PLANES),
}
_IMAGE_FIELDS = {
    GL.COLOR_BUFFER_BIT: ("clear_color", "clamp_read_color"),
    GL.DEPTH_BUFFER_BIT: ("clear_depth",),
    GL.STENCIL_BUFFER_BIT: ("clear_stencil",),
    GL.TEXTURE_BIT: ("active_unit", "lod_biases"),
}


def _chosen(table: dict[int, tuple[Any, ...]], mask: int) -> list[Any]:
    return [each for bit, group in table.items() if bit & mask for each in group]


@lru_cache(64)
def _keys(bits: int) -> list[Any]:
    return [key for key, bit in SAVED_BY.items() if bit & bits]


def _save_fixed_function(ctx: Context, mask: int) -> Restore:
    state = ctx.compat.fixed

    def is_saved(switch: int | tuple[int, int]) -> bool:
        name = switch if isinstance(switch, int) else switch[0]
        return bool(mask & (SWITCHES[name] | GL.ENABLE_BIT))

    follow_color(ctx)
    values = {key: state.values[key] for key in _keys(mask)}
    switches = set(filter(is_saved, state.switches))

    def restore() -> None:
        follow_color(ctx)
        state.values |= values
        state.switches = switches | {each for each in state.switches if not is_saved(each)}
        state.targets = {s for s in state.switches if isinstance(s, tuple) and s[0] in TARGETS}
        state.changed = EVERYTHING | CODE

    return restore


def _save_core(ctx: Context, mask: int) -> Restore:
    fields = {name: getattr(ctx.fixed, name) for name in _chosen(_FIELDS, mask)}
    image_fields = {name: getattr(ctx.images, name) for name in _chosen(_IMAGE_FIELDS, mask)}
    names = _chosen(_CORE_SWITCHES, GL.ALL_ATTRIB_BITS if mask & GL.ENABLE_BIT else mask)
    switches = {name: name in ctx.enabled for name in names}

    def restore() -> None:
        for field, value in fields.items():
            core.change(ctx, field, value)
        vars(ctx.images).update(image_fields)
        for name, on in switches.items():
            (core_switches.glEnable if on else core_switches.glDisable)(ctx, name)

    return restore


def _save_textures(ctx: Context) -> Restore:
    """The bindings, and the parameters of what is bound."""
    images = ctx.images
    bound = {target: units[:] for target, units in images.bound.items()}
    parameters = {each: each.parameters.copy() for units in bound.values() for each in set(units)}

    def surviving(texture: Texture) -> Texture:
        if images.textures.objects.get(texture.name) is texture:
            return texture
        return images.default_textures[texture.kind.target]

    def restore() -> None:
        for target, units in bound.items():
            if images.bound[target] != units or any(each.name for each in set(units)):
                images.bound[target][:] = map(surviving, units)
        ctx.resources = None
        for texture, saved in parameters.items():
            if texture.parameters != saved:
                texture.parameters = saved
                texture.changed()
                ctx.shared.objects_changed()

    return restore


def _save_buffers(field: str, which: str, ctx: Context) -> Restore:
    """The draw or read buffers go back to the framebuffer that they were chosen for."""
    framebuffer = getattr(ctx.images, which)
    saved = getattr(framebuffer, field)

    def restore() -> None:
        if getattr(framebuffer, field) != saved:
            setattr(framebuffer, field, saved)
            ctx.images.rearranged(framebuffer)

    return restore


def _save_box(call: Callable[..., None], field: str, ctx: Context) -> Restore:
    return partial(call, ctx, *getattr(ctx, field))


# The other state: a bit, and what saves it.
GROUPS: list[tuple[int, Callable[[Context], Restore]]] = [
    (GL.TEXTURE_BIT, _save_textures),
    (GL.COLOR_BUFFER_BIT, partial(_save_buffers, "draw_buffers", "draw_framebuffer")),
    (GL.PIXEL_MODE_BIT, partial(_save_buffers, "read_buffer", "read_framebuffer")),
    (GL.VIEWPORT_BIT, partial(_save_box, core.glViewport, "viewport")),
    (GL.SCISSOR_BIT, partial(_save_box, core.glScissor, "scissor")),
    (GL.TRANSFORM_BIT, lambda ctx: partial(glMatrixMode, ctx, ctx.compat.fixed.matrix_mode)),
]


@entry
def glPushAttrib(ctx: Context, mask: int) -> None:
    pushed = ctx.compat.fixed.pushed
    if len(pushed) == _DEPTH:
        raise GLError(GL.STACK_OVERFLOW, f"the stack is full at {_DEPTH} pushes; pop some")
    others = [save(ctx) for bit, save in GROUPS if bit & mask]
    pushed.append([_save_fixed_function(ctx, mask), _save_core(ctx, mask), *others])


@entry
def glPopAttrib(ctx: Context) -> None:
    pushed = ctx.compat.fixed.pushed
    if not pushed:
        raise GLError(GL.STACK_UNDERFLOW, "nothing has been pushed; call glPushAttrib first")
    for restore in pushed.pop():
        restore()


VALUES[GL.ATTRIB_STACK_DEPTH] = lambda ctx: len(ctx.compat.fixed.pushed)
constants({GL.MAX_ATTRIB_STACK_DEPTH: _DEPTH})
