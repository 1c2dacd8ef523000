"""The compatibility profile's state around an application's own shaders, against llvmpipe."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

SIZE = 48
VERTEX = """#version 120
uniform float gain;
void main() {
    gl_Position = ftransform();
    gl_ClipVertex = gl_Vertex.yxzw;
    gl_FrontColor = gl_Color * gain;
    gl_BackColor = gl_Color.bgra;
    gl_FrontSecondaryColor = gl_BackSecondaryColor = vec4(0.1);
    gl_TexCoord[1] = gl_Vertex * 0.25 + 0.25;
    gl_FogFragCoord = gl_Vertex.x;
}"""
GEOMETRY = """#version 150 compatibility
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_ClipVertex = gl_in[i].gl_ClipVertex;
        gl_FrontColor = gl_in[i].gl_FrontColor * 1.5;
        gl_BackColor = gl_in[i].gl_BackColor;
        gl_FrontSecondaryColor = gl_BackSecondaryColor = gl_in[i].gl_FrontSecondaryColor;
        gl_TexCoord[1] = gl_in[i].gl_TexCoord[1];
        gl_FogFragCoord = gl_in[i].gl_FogFragCoord;
        EmitVertex();
    }
}"""
FRAGMENT = """#version 120
uniform vec2 weights;
void main() {
    gl_FragColor = gl_Color * weights.x + gl_TexCoord[1] * weights.y + gl_SecondaryColor.r;
    gl_FragColor.b += 0.1 * gl_FogFragCoord;
    if (gl_FragCoord.y < 8.0) return;
    gl_FragColor.a = gl_Color.a;
}"""
# Two triangles, of which the second faces back.
CORNERS = [(-0.9, -0.9), (0.8, -0.9), (-0.9, 0.8), (0.9, 0.9), (0.9, -0.8), (-0.8, 0.9)]
COLOURS = [(1, 0, 0.2, 0.1), (0, 0.9, 0.3, 1), (0.2, 0.3, 1, 0.6)] * 2


def nothing(gl):
    pass


def alpha_test(gl):
    gl.Enable(GL.ALPHA_TEST)
    gl.AlphaFunc(GL.GEQUAL, 0.5)


def clip_planes(gl):
    for plane, equation in ((1, (1, 0.3, 0, 0.4)), (4, (0, -1, 0, 0.6))):
        gl.ClipPlane(GL.CLIP_PLANE0 + plane, np.array(equation, "f8"))
        gl.Enable(GL.CLIP_PLANE0 + plane)


def two_sided(gl):
    gl.Enable(GL.VERTEX_PROGRAM_TWO_SIDE)


def flat(gl):
    gl.ShadeModel(GL.FLAT)


def unclamped(gl):
    gl.ClampColor(GL.CLAMP_VERTEX_COLOR, GL.FALSE)


def stippled(gl):
    gl.Enable(GL.POLYGON_STIPPLE)
    gl.PolygonStipple(np.random.default_rng(1).bytes(128))


def sprites(gl):
    gl.Enable(GL.POINT_SPRITE)
    gl.PointSize(9)
    gl.ActiveTexture(GL.TEXTURE1)
    gl.TexEnvi(GL.POINT_SPRITE, GL.COORD_REPLACE, GL.TRUE)


def picture(ctx, stages, change):
    target = ctx.simple_framebuffer((SIZE, SIZE))
    target.use()
    target.clear()
    gl = Raw(ctx)
    program = gl.link(*stages)
    gl.UseProgram(program)
    gl.Uniform1f(gl.GetUniformLocation(program, "gain"), 1.6)
    gl.Uniform2f(gl.GetUniformLocation(program, "weights"), 0.5, 0.3)
    gl.Rotatef(10, 0, 0, 1)
    gl.Scalef(0.8, 0.8, 1)
    change(gl)
    gl.Begin(GL.POINTS if change is sprites else GL.TRIANGLES)
    for corner, colour in zip(CORNERS, COLOURS, strict=True):
        gl.Color4f(*colour)
        gl.Vertex2f(*corner)
    gl.End()
    assert gl.GetError() == GL.NO_ERROR
    return np.frombuffer(target.read(components=4), "u1").reshape(-1, 4).astype(int)


STAGES = {
    "both": (VERTEX, FRAGMENT),
    "geometry": (VERTEX, FRAGMENT, GEOMETRY),
    "vertex": (VERTEX, None),
    "fragment": (None, FRAGMENT),
}
CASES = [
    *(("both", each) for each in (alpha_test, clip_planes, two_sided, flat, unclamped)),
    *(("both", each) for each in (stippled, sprites)),
    *(("geometry", each) for each in (clip_planes, two_sided, unclamped)),
    *(("vertex", each) for each in (alpha_test, two_sided)),
    *(("fragment", each) for each in (clip_planes, flat)),
]


@pytest.mark.parametrize(("stages", "change"), CASES)
def test_state_acts_as_on_llvmpipe(compatible, reference, stages, change):
    wanted = reference.compatible(picture, STAGES[stages], change)
    without = reference.compatible(picture, STAGES[stages], nothing)
    assert (abs(wanted - without) > 1).any(axis=1).sum() > 100
    found = picture(compatible, STAGES[stages], change)
    assert (abs(found - wanted) > 1).any(axis=1).sum() <= 2  # An edge may round the other way.


def interface(ctx):
    gl = Raw(ctx)
    program = gl.link(VERTEX, FRAGMENT)

    def names(count, describe):
        text = np.zeros(100, "u1")
        for index in range(gl.get("GetProgramiv", program, count)):
            text[:] = 0
            describe(program, index, len(text), None, np.zeros(1, "i4"), np.zeros(1, "i4"), text)
            yield text.tobytes().rstrip(b"\0").decode()

    attributes = names(GL.ACTIVE_ATTRIBUTES, gl.GetActiveAttrib)
    uniforms = names(GL.ACTIVE_UNIFORMS, gl.GetActiveUniform)
    return (
        {name: gl.GetAttribLocation(program, name) for name in attributes},
        {name: gl.GetUniformLocation(program, name) >= 0 for name in uniforms},
    )


def test_built_ins_are_active_but_have_no_location(compatible):
    assert interface(compatible) == (
        {"gl_Vertex": -1, "gl_Color": -1},
        {"gain": True, "weights": True, "gl_ModelViewProjectionMatrix": False},
    )


def test_built_in_varyings_can_be_captured(compatible):
    names = ["gl_FrontColor", "gl_TexCoord[1]"]
    source = VERTEX.replace("gl_Color * gain", "vec4(2, -1, 0.5, 1)")
    program = compatible.program(vertex_shader=source, varyings=names)
    results = compatible.buffer(reserve=32)
    compatible.simple_framebuffer((1, 1)).use()
    gl = Raw(compatible)
    gl.UseProgram(program.glo)
    gl.BindBufferBase(GL.TRANSFORM_FEEDBACK_BUFFER, 0, results.glo)
    gl.BeginTransformFeedback(GL.POINTS)
    gl.Begin(GL.POINTS)
    gl.Vertex3f(1, 2, 3)
    gl.End()
    gl.EndTransformFeedback()
    assert np.frombuffer(results.read(), "f4").tolist() == [1, 0, 0.5, 1, 0.5, 0.75, 1, 0.5]


def test_moderngl_can_use_such_a_program(compatible):
    program = compatible.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    program["gain"] = 2.0
    assert program["gain"].value == 2.0


def test_a_bitmap_passes_by_the_vertex_shader(compatible, reference):
    def bitmap(gl):
        gl.Color4f(1, 0.5, 0, 1)
        gl.WindowPos2i(1, 30)
        gl.Bitmap(8, 8, 0, 0, 0, 0, bytes([0xA5] * 32))

    stages = VERTEX, "uniform vec2 weights; void main() { gl_FragColor = gl_Color * weights.x; }"
    wanted = reference.compatible(picture, stages, bitmap)
    assert abs(picture(compatible, stages, bitmap) - wanted).max() <= 1
