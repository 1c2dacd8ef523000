"""The framebuffer formats, and choosing among them as section 3.4.1 says."""

from __future__ import annotations

from collections.abc import Collection
from itertools import product
from typing import TypeAlias

from rasterpipe.egl import enums as EGL
from rasterpipe.egl import notices
from rasterpipe.egl.calls import (
    EGLError,
    answer,
    attributes,
    bad_value,
    entry,
    name_of,
    new_handle,
    write_handles,
)
from rasterpipe.egl.displays import initialized
from rasterpipe.egl.threads import Thread
from rasterpipe.gl.images.levels import MAX_SIZE

Config: TypeAlias = dict[int, int]

_COLORS = EGL.RED_SIZE, EGL.GREEN_SIZE, EGL.BLUE_SIZE, EGL.ALPHA_SIZE
_SMALLER_FIRST = (
    *(EGL.BUFFER_SIZE, EGL.SAMPLE_BUFFERS, EGL.SAMPLES),
    *(EGL.DEPTH_SIZE, EGL.STENCIL_SIZE, EGL.CONFIG_ID),
)
_AT_LEAST = {*_COLORS, *_SMALLER_FIRST, EGL.LUMINANCE_SIZE, EGL.ALPHA_MASK_SIZE} - {EGL.CONFIG_ID}
_MASKS = EGL.SURFACE_TYPE, EGL.RENDERABLE_TYPE, EGL.CONFORMANT
# Choosing ignores these.
_DESCRIPTIVE = {
    EGL.MAX_PBUFFER_WIDTH: MAX_SIZE,
    EGL.MAX_PBUFFER_HEIGHT: MAX_SIZE,
    EGL.MAX_PBUFFER_PIXELS: MAX_SIZE**2,
    EGL.NATIVE_VISUAL_ID: 0,
    EGL.NATIVE_VISUAL_TYPE: EGL.NONE,
    EGL.TRANSPARENT_RED_VALUE: 0,
    EGL.TRANSPARENT_GREEN_VALUE: 0,
    EGL.TRANSPARENT_BLUE_VALUE: 0,
}
_COMMON = _DESCRIPTIVE | {
    EGL.RED_SIZE: 8,
    EGL.GREEN_SIZE: 8,
    EGL.BLUE_SIZE: 8,
    EGL.LUMINANCE_SIZE: 0,
    EGL.ALPHA_MASK_SIZE: 0,
    EGL.BIND_TO_TEXTURE_RGB: False,
    EGL.BIND_TO_TEXTURE_RGBA: False,
    EGL.COLOR_BUFFER_TYPE: EGL.RGB_BUFFER,
    EGL.CONFIG_CAVEAT: EGL.NONE,
    EGL.CONFORMANT: EGL.OPENGL_BIT,
    EGL.LEVEL: 0,
    EGL.MIN_SWAP_INTERVAL: 0,
    EGL.MAX_SWAP_INTERVAL: 1,
    EGL.NATIVE_RENDERABLE: False,
    EGL.RENDERABLE_TYPE: EGL.OPENGL_BIT,
    EGL.SURFACE_TYPE: (
        EGL.PBUFFER_BIT | EGL.SWAP_BEHAVIOR_PRESERVED_BIT | EGL.MULTISAMPLE_RESOLVE_BOX_BIT
    ),
    EGL.TRANSPARENT_TYPE: EGL.NONE,
}
_DEPTH_AND_STENCIL = (0, 0), (16, 0), (24, 0), (24, 8), (32, 0)
_CONFIGS: dict[int, Config] = {
    new_handle(): _COMMON
    | {
        EGL.CONFIG_ID: number,
        EGL.ALPHA_SIZE: alpha,
        EGL.BUFFER_SIZE: 24 + alpha,
        EGL.DEPTH_SIZE: depth,
        EGL.STENCIL_SIZE: stencil,
        EGL.SAMPLES: samples,
        EGL.SAMPLE_BUFFERS: int(samples > 0),
    }
    for number, (alpha, samples, (depth, stencil)) in enumerate(
        product((8, 0), (0, 4, 8), _DEPTH_AND_STENCIL), 1
    )
}

_BOOLEAN = EGL.DONT_CARE, False, True
_ALLOWED: dict[int, Collection[int] | None] = {
    **dict.fromkeys([*_COMMON, EGL.CONFIG_ID, EGL.MATCH_NATIVE_PIXMAP]),
    **dict.fromkeys(_AT_LEAST, range(EGL.DONT_CARE, 2**31)),
    EGL.BIND_TO_TEXTURE_RGB: _BOOLEAN,
    EGL.BIND_TO_TEXTURE_RGBA: _BOOLEAN,
    EGL.NATIVE_RENDERABLE: _BOOLEAN,
    EGL.COLOR_BUFFER_TYPE: (EGL.DONT_CARE, EGL.RGB_BUFFER, EGL.LUMINANCE_BUFFER),
    EGL.CONFIG_CAVEAT: (EGL.DONT_CARE, EGL.NONE, EGL.SLOW_CONFIG, EGL.NON_CONFORMANT_CONFIG),
    EGL.TRANSPARENT_TYPE: (EGL.DONT_CARE, EGL.NONE, EGL.TRANSPARENT_RGB),
}
# EGL_RENDERABLE_TYPE has no default here. It would be OpenGL ES, and programs for OpenGL leave it
# out, since other drivers' configs have both.
_DEFAULTS = {EGL.SURFACE_TYPE: EGL.WINDOW_BIT}
_ONLY_OPENGL = "there is only OpenGL (EGL_OPENGL_BIT), and no OpenGL ES or OpenVG"
_WHY_NONE = {
    EGL.SURFACE_TYPE: "there are no windows or pixmaps; ask for EGL_PBUFFER_BIT",
    EGL.RENDERABLE_TYPE: _ONLY_OPENGL,
    EGL.CONFORMANT: _ONLY_OPENGL,
}


def find_config(handle: int) -> Config:
    if handle not in _CONFIGS:
        raise EGLError(EGL.BAD_CONFIG, "this is not a config; get one from eglChooseConfig")
    return _CONFIGS[handle]


def _meets(config: Config, name: int, wanted: int) -> bool:
    if name in _AT_LEAST:
        return config[name] >= wanted
    if name in _MASKS:
        return config[name] & wanted == wanted
    return name in _DESCRIPTIVE or config.get(name, EGL.NONE) == wanted


def _request(pointer: int) -> dict[int, int]:
    request = _DEFAULTS | attributes(pointer, _ALLOWED)
    for name in (EGL.LEVEL, EGL.MATCH_NATIVE_PIXMAP):
        if request.get(name) == EGL.DONT_CARE:
            raise bad_value(name, EGL.DONT_CARE)
    request = {name: value for name, value in request.items() if value != EGL.DONT_CARE}
    return {EGL.CONFIG_ID: request[EGL.CONFIG_ID]} if EGL.CONFIG_ID in request else request


@entry
def eglChooseConfig(
    thread: Thread, display: int, list_pointer: int, pointer: int, room: int, count_pointer: int
) -> bool:
    initialized(display)
    request = _request(list_pointer)
    handles = list(_CONFIGS)
    for name, wanted in request.items():
        handles = [each for each in handles if _meets(_CONFIGS[each], name, wanted)]
        if not handles:
            why = _WHY_NONE.get(name, f"{name_of(name)} cannot be {wanted}")
            notices.once(f"eglChooseConfig found nothing: {why}")
            break

    def rank(handle: int) -> list[int]:
        config = _CONFIGS[handle]
        color_bits = sum(config[name] for name in _COLORS if request.get(name))
        return [-color_bits, *(config[name] for name in _SMALLER_FIRST)]

    return write_handles(sorted(handles, key=rank), pointer, room, count_pointer)


@entry
def eglGetConfigs(thread: Thread, display: int, pointer: int, room: int, count: int) -> bool:
    initialized(display)
    return write_handles(list(_CONFIGS), pointer, room, count)


@entry
def eglGetConfigAttrib(thread: Thread, display: int, config: int, name: int, pointer: int) -> bool:
    initialized(display)
    return answer(pointer, name, find_config(config))
