"""What the stand-ins are called, and the functions that they export."""

import zlib

from rasterpipe.egl import signatures as egl
from rasterpipe.gl import signatures as gl

# One library has all the code. The others are empty, and need it: a library has only one name.
CORE = "librasterpipe-gl.so"
SLOTS_SYMBOL = "rasterpipe_slots"
LIBRARIES = (
    *("libEGL.so", "libEGL.so.1"),
    *("libGL.so", "libGL.so.1"),
    *("libOpenGL.so", "libOpenGL.so.0"),
    *("libGLX.so", "libGLX.so.0"),
    *("libOSMesa.so", "libOSMesa.so.6", "libOSMesa.so.8"),
)

LOOKUPS = ("eglGetProcAddress", "glXGetProcAddress", "glXGetProcAddressARB", "OSMesaGetProcAddress")

# Clients use these to learn which interface made their context, so "none" is a true answer.
PROBES = (
    *("glXGetCurrentContext", "glXGetCurrentDisplay", "glXGetCurrentDrawable"),
    *("glXGetCurrentReadDrawable", "OSMesaGetCurrentContext"),
)

# A library that is linked against these must load, and a call must not reach the system's driver.
_GLX = """
    ChooseFBConfig ChooseVisual CopyContext CreateContext CreateContextAttribsARB CreateGLXPixmap
    CreateNewContext CreatePbuffer CreatePixmap CreateWindow DestroyContext DestroyGLXPixmap
    DestroyPbuffer DestroyPixmap DestroyWindow GetClientString GetConfig GetFBConfigAttrib
    GetFBConfigs GetSelectedEvent GetVisualFromFBConfig IsDirect MakeContextCurrent MakeCurrent
    QueryContext QueryDrawable QueryExtension QueryExtensionsString QueryServerString QueryVersion
    SelectEvent SwapBuffers SwapIntervalEXT SwapIntervalMESA SwapIntervalSGI UseXFont WaitGL WaitX
"""
_OSMESA = """
    ColorClamp CreateContext CreateContextAttribs CreateContextExt DestroyContext GetColorBuffer
    GetDepthBuffer GetIntegerv MakeCurrent PixelStore Postprocess
"""
REFUSED = (
    *(f"glX{name}" for name in _GLX.split()),
    *(f"OSMesa{name}" for name in _OSMESA.split()),
)

# The driver takes over the first two groups when it starts, and `early` keeps the last.
GROUPS = list(gl.SIGNATURES), list(egl.SIGNATURES), LOOKUPS, [*PROBES, *REFUSED]
ALIASES = gl.ALIASES

# Stand-ins fit any version of rasterpipe that numbers the functions alike.
STAMP = zlib.crc32(repr(GROUPS).encode())
