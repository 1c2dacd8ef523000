"""The one device, a display for each way of asking for it, and the objects that displays own."""

from __future__ import annotations

from typing import TypeVar

from rasterpipe.egl import enums as EGL
from rasterpipe.egl import threads
from rasterpipe.egl.calls import (
    ATTRIB,
    INT,
    EGLError,
    answer,
    attributes,
    bad_attribute,
    entry,
    name_of,
    new_handle,
    write,
    write_handles,
)
from rasterpipe.egl.threads import Thread
from rasterpipe.gl.get import lasting

_CLIENT_EXTENSIONS = (
    "EGL_EXT_client_extensions",
    "EGL_EXT_device_base",
    "EGL_EXT_device_enumeration",
    "EGL_EXT_device_query",
    "EGL_EXT_platform_base",
    "EGL_EXT_platform_device",
    "EGL_KHR_client_get_all_proc_addresses",
    "EGL_MESA_platform_surfaceless",
)
_DISPLAY_EXTENSIONS = (
    "EGL_KHR_create_context",
    "EGL_KHR_fence_sync",
    "EGL_KHR_get_all_proc_addresses",
    "EGL_KHR_gl_colorspace",
    "EGL_KHR_no_config_context",
    "EGL_KHR_surfaceless_context",
    "EGL_KHR_wait_sync",
)
_CLIENT_STRINGS = {EGL.VERSION: "1.5 rasterpipe", EGL.EXTENSIONS: " ".join(_CLIENT_EXTENSIONS)}
_DISPLAY_STRINGS = _CLIENT_STRINGS | {
    EGL.VENDOR: "rasterpipe",
    EGL.CLIENT_APIS: "OpenGL",
    EGL.EXTENSIONS: " ".join(_DISPLAY_EXTENSIONS),
}
_DEVICE_STRINGS = {
    EGL.EXTENSIONS: "EGL_EXT_device_query_name EGL_MESA_device_software",
    EGL.VENDOR: "rasterpipe",
    EGL.RENDERER_EXT: "rasterpipe",
}
_NO_WINDOWS = "there is no window system; use the default, the device or the surfaceless display"
_DEVICE = new_handle()


class Resource:
    """A context, a surface or a sync. One that is destroyed lasts for as long as it is current."""

    error: int  # For a handle that is not of this kind.

    def __init__(self, display: Display) -> None:
        self.display, self.handle = display, new_handle()
        self.thread: Thread | None = None  # That it is current to.
        display.resources[self.handle] = self

    def destroy(self) -> bool:
        self.display.resources.pop(self.handle, None)
        self.free_if_unused()
        return True

    def free_if_unused(self) -> None:
        if self.thread is None and self.handle not in self.display.resources:
            self.free()

    def free(self) -> None:
        pass


R = TypeVar("R", bound=Resource)


class Display:
    def __init__(self) -> None:
        self.handle = new_handle()
        self.is_initialized = False
        self.resources: dict[int, Resource] = {}

    def find(self, kind: type[R], handle: int) -> R:
        found = self.resources.get(handle)
        if not isinstance(found, kind):
            noun = kind.__name__.lower()
            raise EGLError(kind.error, f"this display has no such {noun}, or it was destroyed")
        return found


_SURFACELESS, _OF_DEVICE = Display(), Display()
_DISPLAYS = {display.handle: display for display in (_SURFACELESS, _OF_DEVICE)}


def any_display(handle: int) -> Display:
    if handle not in _DISPLAYS:
        raise EGLError(EGL.BAD_DISPLAY, "this is not a display; get one from eglGetDisplay")
    return _DISPLAYS[handle]


def initialized(handle: int) -> Display:
    display = any_display(handle)
    if not display.is_initialized:
        raise EGLError(EGL.NOT_INITIALIZED, "the display is not initialised; call eglInitialize")
    return display


def _check_device(handle: int, code: int = EGL.BAD_DEVICE_EXT) -> None:
    if handle != _DEVICE:
        raise EGLError(code, "this is not a device; get one from eglQueryDevicesEXT")


def _string(name: int, strings: dict[int, str]) -> int:
    if name not in strings:
        raise EGLError(EGL.BAD_PARAMETER, f"there is no string {name_of(name)}")
    return lasting(strings[name])


@entry
def eglGetDisplay(thread: Thread, native: int) -> int:
    if native:
        raise EGLError(EGL.SUCCESS, _NO_WINDOWS)  # This call has no error codes.
    return _SURFACELESS.handle


@entry
def eglGetPlatformDisplay(
    thread: Thread, platform: int, native: int, pointer: int, code: str = ATTRIB
) -> int:
    if platform == EGL.PLATFORM_DEVICE_EXT:
        _check_device(native, EGL.BAD_PARAMETER)
    elif platform != EGL.PLATFORM_SURFACELESS_MESA or native:
        raise EGLError(EGL.BAD_PARAMETER, _NO_WINDOWS)
    attributes(pointer, {}, code)
    return (_OF_DEVICE if native else _SURFACELESS).handle


@entry
def eglGetPlatformDisplayEXT(thread: Thread, platform: int, native: int, pointer: int) -> int:
    return eglGetPlatformDisplay(thread, platform, native, pointer, INT)


@entry
def eglInitialize(thread: Thread, display: int, major: int, minor: int) -> bool:
    any_display(display).is_initialized = True
    for pointer, number in ((major, 1), (minor, 5)):
        if pointer:
            write(pointer, number)
    return True


@entry
def eglTerminate(thread: Thread, handle: int) -> bool:
    display = any_display(handle)
    threads.clear_up(thread)
    display.is_initialized = False
    for resource in list(display.resources.values()):
        resource.destroy()
    return True


@entry
def eglQueryString(thread: Thread, display: int, name: int) -> int:
    if not display and name in _CLIENT_STRINGS:
        return _string(name, _CLIENT_STRINGS)
    initialized(display)
    return _string(name, _DISPLAY_STRINGS)


@entry
def eglQueryDevicesEXT(thread: Thread, room: int, pointer: int, count_pointer: int) -> bool:
    if pointer and room <= 0:
        raise EGLError(EGL.BAD_PARAMETER, "there is no room for a device")
    return write_handles([_DEVICE], pointer, room, count_pointer)


@entry
def eglQueryDeviceStringEXT(thread: Thread, device: int, name: int) -> int:
    _check_device(device)
    return _string(name, _DEVICE_STRINGS)


@entry
def eglQueryDeviceAttribEXT(thread: Thread, device: int, name: int, pointer: int) -> bool:
    _check_device(device)
    raise bad_attribute(name)


@entry
def eglQueryDisplayAttribEXT(thread: Thread, display: int, name: int, pointer: int) -> bool:
    initialized(display)
    return answer(pointer, name, {EGL.DEVICE_EXT: _DEVICE}, ATTRIB)
