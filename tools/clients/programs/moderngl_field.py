"""moderngl: a field of instanced rings on a textured floor, with a shadow map and 4x MSAA."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import moderngl
import numpy as np

from . import shapes

VERTEX = """
#version 330
layout(std140) uniform Camera { mat4 view_projection; mat4 light_projection; vec3 eye; };
in vec3 position, normal;
in vec2 uv;
in vec4 placement;
in vec3 tint;
out vec3 v_position, v_normal, v_tint;
out vec2 v_uv;
void main() {
    float c = cos(placement.w), s = sin(placement.w);
    mat3 tilt = mat3(c, s, 0, -s, c, 0, 0, 0, 1);
    v_position = tilt * position + placement.xyz;
    v_normal = tilt * normal;
    v_uv = 3.0 * uv;
    v_tint = tint;
    gl_Position = PROJECTION * vec4(v_position, 1);
}
"""

DEPTH_ONLY = "#version 330\nvoid main() {}"

FRAGMENT = """
#version 330
layout(std140) uniform Camera { mat4 view_projection; mat4 light_projection; vec3 eye; };
uniform sampler2D wood;
uniform sampler2DShadow shadows;
uniform vec3 sun;
in vec3 v_position, v_normal, v_tint;
in vec2 v_uv;
out vec4 color;
void main() {
    vec3 n = normalize(v_normal), halfway = normalize(sun + normalize(eye - v_position));
    vec4 seen = light_projection * vec4(v_position + 0.03 * n, 1);
    float lit = texture(shadows, seen.xyz / seen.w * 0.5 + 0.5);
    vec3 albedo = texture(wood, v_uv).rgb * v_tint;
    float shine = pow(max(dot(n, halfway), 0.0), 40.0);
    color = vec4(albedo * (0.3 + lit * max(dot(n, sun), 0.0)) + 0.5 * lit * shine, 1);
}
"""


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    ctx = moderngl.create_context(standalone=True)
    ctx.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    shade = ctx.program(VERTEX.replace("PROJECTION", "view_projection"), FRAGMENT)
    cast = ctx.program(VERTEX.replace("PROJECTION", "light_projection"), DEPTH_ONLY)

    wood = ctx.texture((256, 256), 4, shapes.planks(256))
    wood.build_mipmaps()
    shadows = ctx.depth_texture((1024, 1024))
    shadows.compare_func, shadows.filter = "<=", (moderngl.LINEAR, moderngl.LINEAR)
    shadow_target = ctx.framebuffer(depth_attachment=shadows)
    target = ctx.simple_framebuffer((width, height), samples=4)
    resolved = ctx.framebuffer(ctx.renderbuffer((width, height)))
    camera = ctx.buffer(reserve=144, dynamic=True)

    rings = [
        (x, 0.5, z, 0.4 * (x + z), 0.7 + 0.1 * x, 0.9, 0.9 + 0.15 * z)
        for x in range(-3, 4)
        for z in range(-3, 4)
    ]
    floor = [(0, 0, 0, 0, 0.8, 0.8, 0.8)]
    arrays: dict[Any, list[Any]] = {shade: [], cast: []}
    for mesh, copies in ((shapes.torus(0.3, 0.12, 32), rings), (shapes.land(9, 0, 1), floor)):
        vertices, corners = map(ctx.buffer, mesh)
        content = [
            (vertices, "3f 3f 2f", "position", "normal", "uv"),
            (ctx.buffer(np.array(copies, "f4")), "4f 3f/i", "placement", "tint"),
        ]
        for program, made in arrays.items():
            made.append(ctx.vertex_array(program, content, corners, skip_errors=True))
            made[-1].instances = len(copies)

    sun = np.array([-2, 3, 1]) / np.sqrt(14)
    shade["sun"], shade["shadows"] = tuple(sun), 1
    light = shapes.columns(shapes.perspective(50, 1, 7, 22) @ shapes.look_at(14 * sun))
    lens = shapes.perspective(45, width / height, 0.5, 30)
    for frame in count():
        eye = shapes.orbit(frame, 7.5, 5)
        view = shapes.columns(lens @ shapes.look_at(eye))
        camera.write(view + light + eye.astype("f4").tobytes())
        camera.bind_to_uniform_block(0)
        wood.use(0)
        shadows.use(1)
        for framebuffer, program in ((shadow_target, cast), (target, shade)):
            framebuffer.use()
            framebuffer.clear(0.1, 0.13, 0.2, 1)
            for array in arrays[program]:
                array.render()
        ctx.copy_framebuffer(resolved, target)
        yield {"color": np.frombuffer(resolved.read(), "u1").reshape(height, width, 3)[::-1]}
