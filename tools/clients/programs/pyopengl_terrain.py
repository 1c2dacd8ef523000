"""PyOpenGL, in the core profile: hills with contour lines, under water and a wireframe."""

import ctypes
from collections.abc import Iterator
from itertools import count
from typing import Any

from OpenGL import EGL, GL
from OpenGL.GL import shaders

from . import pbuffer, shapes

VERTEX = """
#version 330 core
uniform mat4 camera;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
out Surface { float height; vec3 normal; vec2 uv; } surface;
void main() {
    surface.height = position.y;
    surface.normal = normal;
    surface.uv = uv;
    gl_Position = camera * vec4(position, 1);
}
"""

FRAGMENT = """
#version 330 core
uniform sampler2D strata;
uniform vec4 paint;
in Surface { float height; vec3 normal; vec2 uv; } surface;
out vec4 color;
void main() {
    if (paint.a > 0.0) {
        color = paint;
        return;
    }
    float level = 8.0 * surface.height;
    float line = smoothstep(0.0, 1.5 * fwidth(level), abs(fract(level) - 0.5));
    vec3 rock = texture(strata, 4.0 * surface.uv).rgb;
    vec3 ground = mix(vec3(0.25, 0.55, 0.2), rock, smoothstep(0.0, 0.5, surface.height));
    float light = 0.3 + 0.8 * max(dot(normalize(surface.normal), vec3(-0.48, 0.8, 0.36)), 0.0);
    color = vec4(ground * light * (0.6 + 0.4 * line), 1);
}
"""


def upload(vertices: Any, corners: Any) -> tuple[int, int]:
    array = GL.glGenVertexArrays(1)
    GL.glBindVertexArray(array)
    for target, data in ((GL.GL_ARRAY_BUFFER, vertices), (GL.GL_ELEMENT_ARRAY_BUFFER, corners)):
        GL.glBindBuffer(target, GL.glGenBuffers(1))
        GL.glBufferData(target, data, GL.GL_STATIC_DRAW)
    for location, size in enumerate((3, 3, 2)):
        offset = ctypes.c_void_p(12 * location)
        GL.glVertexAttribPointer(location, size, GL.GL_FLOAT, False, 32, offset)
        GL.glEnableVertexAttribArray(location)
    return array, corners.size


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    pbuffer.open_context(
        width,
        height,
        EGL_CONTEXT_MAJOR_VERSION=3,
        EGL_CONTEXT_MINOR_VERSION=3,
        EGL_CONTEXT_OPENGL_PROFILE_MASK=EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
    )
    hills, water, net = (upload(*shapes.land(8, *each)) for each in ((0.6, 96), (0, 1), (0.6, 24)))
    program = shaders.compileProgram(
        shaders.compileShader(VERTEX, GL.GL_VERTEX_SHADER),
        shaders.compileShader(FRAGMENT, GL.GL_FRAGMENT_SHADER),
    )
    GL.glUseProgram(program)
    camera, paint = (GL.glGetUniformLocation(program, name) for name in ("camera", "paint"))
    GL.glBindTexture(GL.GL_TEXTURE_2D, GL.glGenTextures(1))
    texels = shapes.planks(256)
    GL.glTexImage2D(
        GL.GL_TEXTURE_2D, 0, GL.GL_RGB, 256, 256, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, texels
    )
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
    for switch in (GL.GL_DEPTH_TEST, GL.GL_BLEND, GL.GL_POLYGON_OFFSET_FILL):
        GL.glEnable(switch)
    GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA, GL.GL_ZERO, GL.GL_ONE)
    GL.glPolygonOffset(2, 2)
    GL.glClearColor(0.7, 0.8, 0.9, 1)
    lens = shapes.perspective(45, width / height, 1, 30)
    layers = (
        (hills, GL.GL_FILL, (0, 0, 0, 0)),
        (net, GL.GL_LINE, (1, 1, 1, 0.3)),
        (water, GL.GL_FILL, (0.1, 0.3, 0.7, 0.6)),
    )
    for frame in count():
        view = lens @ shapes.look_at(shapes.orbit(frame, 9, 6), (0, -1, 0))
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glUniformMatrix4fv(camera, 1, True, view.astype("f4"))
        for (array, corners), mode, color in layers:
            GL.glUniform4f(paint, *color)
            GL.glPolygonMode(GL.GL_FRONT_AND_BACK, mode)
            GL.glBindVertexArray(array)
            GL.glDrawElements(GL.GL_TRIANGLES, corners, GL.GL_UNSIGNED_INT, None)
        yield {"color": pbuffer.read(width, height)}
