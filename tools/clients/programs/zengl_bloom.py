"""zengl: a chain of glowing rings, drawn with 4x MSAA, then blurred and composed."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import zengl

from . import shapes

CHAIN_VERTEX = """
#version 330 core
layout(std140) uniform Common { mat4 camera; vec4 eye; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
out vec3 v_normal, v_view, v_color;
void main() {
    float angle = float(gl_InstanceID) * 6.2831853 / 24.0;
    vec3 outward = vec3(cos(angle), 0, sin(angle)), along = vec3(-outward.z, 0, outward.x);
    vec3 up = normalize(vec3(0, 1, 0) + (gl_InstanceID % 2 == 0 ? outward : -outward));
    mat3 turn = mat3(along, up, cross(along, up));
    vec3 place = turn * position + 2.4 * outward;
    v_normal = turn * normal;
    v_view = eye.xyz - place;
    v_color = 0.55 + 0.45 * cos(angle + vec3(0, 2, 4));
    gl_Position = camera * vec4(place, 1);
}
"""

CHAIN_FRAGMENT = """
#version 330 core
in vec3 v_normal, v_view, v_color;
layout(location = 0) out vec4 color;
void main() {
    vec3 n = normalize(v_normal);
    float rim = pow(1.0 - abs(dot(n, normalize(v_view))), 3.0);
    color = vec4(v_color * (0.55 + 0.45 * n.y) + 0.6 * rim, 1);
}
"""

COVER = """
#version 300 es
precision highp float;
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0, 1);
}
"""

BLUR = """
#version 300 es
precision highp float;
uniform sampler2D source;
uniform vec2 stride;
in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    vec4 sum = vec4(0);
    for (int i = -4; i <= 4; i++)
        sum += exp(-float(i * i) / 8.0) * vec4(texture(source, uv + float(i) * stride).rgb, 1);
    color = sum / sum.a;
}
"""


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    zengl.init(zengl.loader(headless=True))
    ctx = zengl.context()
    size = (width, height)
    image, depth = (ctx.image(size, kind, samples=4) for kind in ("rgba8unorm", "depth24plus"))
    image.clear_value = (0.02, 0.02, 0.06, 1.0)
    output = ctx.image(size, "rgba8unorm")
    glow = ctx.image((width // 2, height // 2), "rgba16float")
    common = ctx.buffer(size=80, uniform=True)
    vertices, corners = shapes.torus(0.42, 0.1, 48)
    chain = ctx.pipeline(
        vertex_shader=CHAIN_VERTEX,
        fragment_shader=CHAIN_FRAGMENT,
        layout=[{"name": "Common", "binding": 0}],
        resources=[{"type": "uniform_buffer", "binding": 0, "buffer": common}],
        framebuffer=[image, depth],
        cull_face="back",
        vertex_buffers=zengl.bind(ctx.buffer(vertices), "3f 3f 2f", 0, 1, -1),
        index_buffer=ctx.buffer(corners, index=True),
        vertex_count=corners.size,
        instance_count=24,
    )

    def blur(source: Any, target: Any, stride: list[float], blend: Any = None) -> Any:
        edges = {"wrap_x": "clamp_to_edge", "wrap_y": "clamp_to_edge"}
        return ctx.pipeline(
            vertex_shader=COVER,
            fragment_shader=BLUR,
            layout=[{"name": "source", "binding": 0}],
            resources=[{"type": "sampler", "binding": 0, "image": source, **edges}],
            uniforms={"stride": stride},
            blend=blend,
            framebuffer=[target],
            vertex_count=3,
        )

    across = blur(output, glow, [3 / width, 0])
    down = blur(glow, output, [0, 3 / height], {"src_color": "one", "dst_color": "one"})
    for frame in count():
        eye = shapes.orbit(frame, 5, 3.5)
        camera = zengl.camera(tuple(eye), (0, -0.4, 0), (0, 1, 0), aspect=width / height, fov=45)
        ctx.new_frame()
        common.write(camera + np.append(eye, 1).astype("f4").tobytes())
        image.clear()
        depth.clear()
        chain.render()
        image.blit(output)
        across.render()
        down.render()
        pixels = output.read()
        ctx.end_frame()
        yield {"color": np.frombuffer(pixels, "u1").reshape(height, width, 4)[::-1]}
