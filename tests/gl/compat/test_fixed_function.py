"""Fixed-function state: its pictures, queries and errors, beside llvmpipe's."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed import maths
from rasterpipe.gl.compat.registry import VALUES
from tests.gl.raw import Raw
from tools.fixed_function import case, differences, run

ENUM, VALUE, OPERATION = GL.INVALID_ENUM, GL.INVALID_VALUE, GL.INVALID_OPERATION
# Calls separated by "; ", of which the last must fail. Enums lose their prefix.
ERRORS = {
    ENUM: """
        MatrixMode(LIGHT0)
        Lightf(LIGHT0 + 8, SPOT_EXPONENT, 1)
        Lightfv(LIGHT0, EMISSION, out)
        GetLightfv(FRONT, DIFFUSE, out)
        Materialfv(LIGHT0, DIFFUSE, out)
        GetMaterialfv(FRONT_AND_BACK, DIFFUSE, out)
        LightModeli(LIGHT_MODEL_COLOR_CONTROL, FLAT)
        ColorMaterial(FRONT, SHININESS)
        ShadeModel(FILL)
        TexEnvi(TEXTURE_ENV, TEXTURE_ENV_MODE, SUBTRACT)
        TexEnvi(TEXTURE_ENV, COMBINE_ALPHA, DOT3_RGB)
        TexEnvi(TEXTURE_ENV, OPERAND0_ALPHA, SRC_COLOR)
        TexEnvi(TEXTURE_2D, TEXTURE_ENV_MODE, REPLACE)
        TexGeni(R, TEXTURE_GEN_MODE, SPHERE_MAP)
        TexGeni(Q, TEXTURE_GEN_MODE, NORMAL_MAP)
        Fogi(FOG_MODE, NEAREST)
        AlphaFunc(KEEP, 0)
        ClipPlane(CLIP_PLANE0 + 8, out)
        Hint(FOG_HINT, FLAT)
        Enable(0x1234)""",
    VALUE: """
        Ortho(1, 1, 0, 1, 0, 1)
        Frustum(0, 1, 0, 1, 0, 1)
        Lightf(LIGHT0, SPOT_CUTOFF, 91)
        Lightf(LIGHT0, SPOT_EXPONENT, 129)
        Lightf(LIGHT0, LINEAR_ATTENUATION, -1)
        Materialf(FRONT, SHININESS, 129)
        TexEnvf(TEXTURE_ENV, RGB_SCALE, 3)
        Fogf(FOG_DENSITY, -1)
        PointParameterf(POINT_SIZE_MIN, -1)""",
    OPERATION: "ActiveTexture(TEXTURE8); TexGeni(S, TEXTURE_GEN_MODE, EYE_LINEAR)",
    GL.STACK_UNDERFLOW: """
        PopMatrix()
        PushMatrix(); MatrixMode(PROJECTION); PopMatrix()
        PopAttrib()""",
    GL.STACK_OVERFLOW: "[PushMatrix() for _ in range(32)]\n[PushAttrib(1) for _ in range(17)]",
}
REFUSALS = {
    "RenderMode(SELECT)": "selection",
    "FeedbackBuffer(4, 0x600, out)": "feedback mode",
    "Enable(MAP2_VERTEX_3)": "evaluators",
    "EvalCoord1f(0)": "evaluators",
    "Accum(LOAD, 1)": "accumulation",
    "PixelMapfv(PIXEL_MAP_R_TO_R, 1, out)": "pixel maps",
}


class Names(dict):
    def __init__(self, gl):
        super().__init__(vars(GL), out=np.zeros(64, "f4"), range=range)
        self.gl = gl

    def __missing__(self, name):
        return getattr(self.gl, name)


def perform(ctx, calls):
    gl = Raw(ctx)
    names = Names(gl)
    exec(calls.strip(), {name: names[name] for name in ("PushMatrix", "PushAttrib")}, names)
    return gl.GetError()


def canvas(ctx):
    framebuffer = ctx.simple_framebuffer((16, 16))
    framebuffer.use()
    return Raw(ctx), lambda: np.frombuffer(framebuffer.read(), "u1").reshape(16, 16, 3)


@pytest.mark.parametrize("seed", range(16))
def test_a_random_state_draws_and_reads_back_as_on_llvmpipe(compatible, reference, seed):
    calls = case(seed)
    assert not differences(run(compatible, calls), reference.compatible(run, calls))


@pytest.mark.parametrize(
    ("code", "calls"),
    [(code, line.strip()) for code, text in ERRORS.items() for line in text.strip().splitlines()],
)
def test_an_error_has_the_code_that_llvmpipe_gives(compatible, reference, code, calls):
    assert perform(compatible, calls) == reference.compatible(perform, calls) == code


@pytest.mark.parametrize(("calls", "feature"), REFUSALS.items())
def test_what_is_left_out_is_refused_by_name(compatible, caplog, calls, feature):
    assert perform(compatible, calls) == OPERATION
    assert feature in caplog.text


def answers(ctx, names):
    gl = Raw(ctx)
    gl.Disable(GL.POINT_SPRITE)
    return {name: gl.get("GetFloatv", name, dtype="f4", count=16) for name in names}


def test_the_first_state_is_that_of_llvmpipe(compatible, reference):
    limits = {value for name, value in vars(GL).items() if name.startswith("MAX_")}
    names = sorted(set(VALUES) - limits - {GL.POINT_SIZE_MAX, GL.ALIASED_POINT_SIZE_RANGE})
    assert answers(compatible, names) == reference.compatible(answers, names)


def popped(ctx, bit, names):
    """Change state of every group, and say which values a pop leaves changed."""
    gl, _ = canvas(ctx)
    before = answers(ctx, names)
    gl.PushAttrib(bit)
    changes = """
        Enable(LIGHTING); Enable(FOG); Enable(NORMALIZE); Enable(TEXTURE_2D)
        Enable(ALPHA_TEST); Enable(BLEND); Enable(CULL_FACE); Enable(DEPTH_TEST)
        Enable(SCISSOR_TEST); Enable(STENCIL_TEST); Enable(CLIP_PLANE1); Enable(POINT_SMOOTH)
        Enable(LINE_STIPPLE); Enable(POLYGON_STIPPLE); Disable(MULTISAMPLE); Enable(TEXTURE_GEN_T)
        ShadeModel(FLAT); Fogf(FOG_END, 3); AlphaFunc(LESS, 0.5); BlendFunc(ZERO, ONE)
        DepthFunc(EQUAL); ClearDepth(0.5); ClearColor(1, 1, 0, 0); StencilFunc(LESS, 0, 3)
        Scissor(1, 2, 3, 4); Viewport(1, 2, 3, 4); DepthRange(0.25, 1); MatrixMode(PROJECTION)
        PointSize(3); LineWidth(2); LineStipple(2, 5); PolygonMode(BACK, LINE); FrontFace(CW)
        Hint(FOG_HINT, NICEST); BindTexture(TEXTURE_2D, 7); Color3f(0, 1, 0); ListBase(3)"""
    assert perform(ctx, "; ".join(line.strip() for line in changes.strip().splitlines())) == 0
    gl.PopAttrib()
    return [name for name, value in answers(ctx, names).items() if value != before[name]]


@pytest.mark.parametrize("bit", [*(1 << n for n in range(20)), GL.MULTISAMPLE_BIT, 2**32 - 1])
def test_each_attribute_bit_restores_what_it_does_on_llvmpipe(compatible, reference, bit):
    names = sorted(compatible.mglo._context.context.values.keys() - {GL.TIMESTAMP})
    assert set(popped(compatible, bit, names)) == set(reference.compatible(popped, bit, names))


def uniform_values(ctx, seed, expressions):
    """Return what a client's shader reads of each `vec4` expression in a random state."""
    run(ctx, case(seed))
    gl = Raw(ctx)
    source = f"""#version 130
        out vec4 seen[{len(expressions)}];
        void main() {{
            gl_Position = gl_Vertex;
            {"".join(f"seen[{i}] = {each};" for i, each in enumerate(expressions))}
        }}"""
    program = gl.link(
        source,
        before_link=lambda name: gl.TransformFeedbackVaryings(
            name, 1, ["seen"], GL.INTERLEAVED_ATTRIBS
        ),
    )
    buffer = ctx.buffer(reserve=16 * len(expressions))
    gl.UseProgram(program)
    for light in (0, 3, 6):  # Until then, llvmpipe has no half vector.
        gl.Lightfv(GL.LIGHT0 + light, GL.POSITION, np.array([1, 2, light, seed], "f4"))
    gl.BindBufferBase(GL.TRANSFORM_FEEDBACK_BUFFER, 0, buffer.glo)
    gl.BeginTransformFeedback(GL.POINTS)
    gl.Begin(GL.POINTS), gl.Vertex2f(0, 0), gl.End()
    gl.EndTransformFeedback()
    assert gl.GetError() == 0
    return np.frombuffer(buffer.read(), "f4").reshape(-1, 4)


UNIFORMS = {
    "matrices": [
        f"gl_{name}Matrix{form}{index} * vec4(1, 2, 3, 4)"
        for name, index in (("ModelView", ""), ("ModelViewProjection", ""), ("Texture", "[2]"))
        for form in ("", "Inverse", "Transpose", "InverseTranspose")
    ],
    "normals": ["vec4(gl_NormalMatrix * vec3(1, 2, 3), 0)", "gl_ProjectionMatrix[2]"],
    "lights": [
        *(f"gl_LightSource[{i}].{f}" for i in (0, 3) for f in ("diffuse", "position")),
        *(f"gl_LightSource[{i}].halfVector" for i in (0, 3, 6)),
        *(
            f"gl_FrontLightProduct[{i}].{f}.rgbb"
            for i in (0, 3, 6)
            for f in ("ambient", "specular")
        ),
        "gl_BackLightModelProduct.sceneColor",
        "gl_LightModel.ambient",
        "gl_BackMaterial.diffuse * gl_FrontMaterial.shininess",
    ],
    "others": [
        "vec4(gl_Fog.density, gl_Fog.start, gl_Fog.end, gl_Fog.scale)",
        "gl_Fog.color",
        *(f"gl_TextureEnvColor[{i}] + gl_EyePlaneS[{i}] + gl_ObjectPlaneR[{i}]" for i in range(8)),
        *(f"gl_ClipPlane[{i}] + gl_ClipPlane[{i + 4}]" for i in range(4)),
        "vec4(gl_Point.size, gl_Point.sizeMin, gl_Point.distanceLinearAttenuation, 0)",
    ],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", UNIFORMS)
def test_shaders_read_the_state_as_on_llvmpipe(compatible, reference, kind, seed):
    theirs = reference.compatible(uniform_values, seed, UNIFORMS[kind])
    ours = uniform_values(compatible, seed, UNIFORMS[kind])
    np.testing.assert_allclose(ours, theirs, 1e-4, 1e-4)


def test_a_lone_fragment_shader_keeps_its_uniforms_as_the_state_changes(compatible):
    gl, picture = canvas(compatible)
    program = gl.link(None, "uniform float gain; void main() { gl_FragColor = gain * gl_Color; }")
    gl.UseProgram(program)
    gl.Color3f(1, 0.5, 0)
    gl.Materialfv(GL.FRONT, GL.EMISSION, np.array([-1, -1, 1, 1], "f4"))
    for left, gain, switch in ((-1, 0.4, gl.Disable), (-0.5, 0.2, gl.Enable), (0, 0.8, gl.Disable)):
        switch(GL.LIGHTING)
        gl.Uniform1f(gl.GetUniformLocation(program, "gain"), gain)
        gl.Rectf(left, -1, left + 0.5, 1)
    assert picture()[0, :12:4].tolist() == [[102, 51, 0], [0, 0, 51], [204, 102, 0]]


def test_a_shader_sees_the_changes_made_while_another_was_drawing(compatible):
    gl, picture = canvas(compatible)
    for step in range(4):
        (gl.Enable if step % 2 else gl.Disable)(GL.FOG)
        gl.Rectf(-1, -1, -0.75, 1)
        gl.Translatef(0.5, 0, 0)
    assert picture()[0, :, 0].tolist() == [255, 255, 0, 0] * 4


def test_values_and_lights_make_no_new_programs(compatible):
    gl, _ = canvas(compatible)
    ctx = gl.loader.context
    gl.Enable(GL.LIGHTING)
    first = ctx.compat.prepare(ctx, GL.TRIANGLES)
    gl.Enable(GL.LIGHT5)
    gl.Lightf(GL.LIGHT5, GL.SPOT_CUTOFF, 30)
    gl.Lightfv(GL.LIGHT5, GL.POSITION, np.ones(4, "f4"))
    gl.Materialf(GL.FRONT, GL.SHININESS, 9)
    gl.Rotatef(10, 1, 0, 0)
    assert ctx.compat.prepare(ctx, GL.TRIANGLES) is first


def test_a_pop_restores_materials_planes_and_every_switch(compatible):
    """llvmpipe is no reference for these."""
    gl = Raw(compatible)
    changes = "Materialf(FRONT, SHININESS, 3); Enable(COLOR_SUM); Enable(LIGHT2)"
    gl.PushAttrib(GL.LIGHTING_BIT | GL.TRANSFORM_BIT | GL.FOG_BIT)
    gl.ClipPlane(GL.CLIP_PLANE1, np.ones(4))
    assert perform(compatible, changes) == 0
    gl.PopAttrib()
    assert gl.get("GetMaterialfv", GL.FRONT, GL.SHININESS, dtype="f4") == 0
    assert gl.get("GetClipPlane", GL.CLIP_PLANE1, dtype="f8", count=4) == [0] * 4
    assert (gl.IsEnabled(GL.COLOR_SUM), gl.IsEnabled(GL.LIGHT2)) == (0, 0)


def test_the_material_keeps_the_colour_that_it_last_tracked(compatible):
    gl = Raw(compatible)
    calls = (
        "Enable(COLOR_MATERIAL); Color4f(0, 0.5, 1, 1); Disable(COLOR_MATERIAL); Color3f(1, 0, 0)"
    )
    assert perform(compatible, calls) == 0
    assert gl.get("GetMaterialfv", GL.BACK, GL.DIFFUSE, dtype="f4", count=4) == [0, 0.5, 1, 1]


def points_on_corners(ctx, size):
    gl, picture = canvas(ctx)
    gl.Disable(GL.POINT_SPRITE)
    gl.PointSize(size)
    gl.Ortho(0, 16, 0, 16, -1, 1)
    gl.Begin(GL.POINTS), gl.Vertex2i(4, 4), gl.Vertex2f(11.5, 11.5), gl.End()
    return picture()


@pytest.mark.parametrize("size", [1, 1.5, 2, 2.7])
def test_plain_points_are_rounded_and_break_ties_as_on_llvmpipe(compatible, reference, size):
    theirs = reference.compatible(points_on_corners, size)
    assert np.array_equal(points_on_corners(compatible, size), theirs)


@pytest.mark.parametrize("fragment", [None, "void main() { gl_FragColor = vec4(1); }"])
def test_a_smooth_point_is_a_disc_with_a_soft_edge(compatible, fragment):
    gl, picture = canvas(compatible)
    gl.UseProgram(gl.link(None, fragment) if fragment else 0)
    setup = "Disable(POINT_SPRITE); Enable(POINT_SMOOTH); Enable(BLEND); BlendFunc(SRC_ALPHA, ONE)"
    assert perform(compatible, f"{setup}; PointSize(12); Begin(POINTS); Vertex2f(0, 0); End()") == 0
    away, red = np.hypot(*(np.indices((16, 16)) - 7.5)), picture()[..., 0]
    assert np.array_equal(red == 255, away < 5)
    assert np.array_equal(red == 0, away > 6)


@pytest.mark.parametrize("vertex", [None, "gl_Position = gl_Vertex; gl_PointSize = 1.0;"])
def test_a_small_smooth_point_between_pixels_still_shows(compatible, vertex):
    gl, picture = canvas(compatible)
    source = f"void main() {{ gl_FrontColor = gl_Color; {vertex} }}"
    gl.UseProgram(gl.link(source) if vertex else 0)
    setup = "Disable(POINT_SPRITE); Enable(POINT_SMOOTH); Enable(PROGRAM_POINT_SIZE)"
    assert perform(compatible, f"{setup}; Begin(POINTS); Vertex2f(0, 0); End()") == 0
    assert picture().any()


def biased(ctx):
    gl, picture = canvas(ctx)
    gl.ActiveTexture(GL.TEXTURE0 + 9)
    gl.Enable(GL.TEXTURE_2D)
    for level, side in enumerate((4, 2, 1)):
        texels = np.full(64, 100 * level, "u1")
        gl.TexImage2D(
            GL.TEXTURE_2D, level, GL.RGBA, side, side, 0, GL.RGBA, GL.UNSIGNED_BYTE, texels
        )
    program = gl.link(
        None,
        "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, gl_FragCoord.xy / 4.); }",
    )
    gl.UseProgram(program)
    gl.Uniform1i(gl.GetUniformLocation(program, "s"), 9)
    for bias in (0, 1):
        gl.TexEnvf(GL.TEXTURE_FILTER_CONTROL, GL.TEXTURE_LOD_BIAS, bias)
        gl.Rectf(bias - 1, -1, bias, 1)
    return picture()[0, ::8, 0].tolist()


def test_the_bias_of_any_unit_reaches_shaders(compatible, reference):
    assert biased(compatible) == reference.compatible(biased) == [0, 100]


def dashes(ctx, mode, factor):
    gl = Raw(ctx)
    framebuffer = ctx.simple_framebuffer((128, 128))
    framebuffer.use()
    gl.Ortho(0, 128, 0, 128, -1, 1)
    gl.Enable(GL.LINE_STIPPLE)
    gl.LineStipple(factor, 0x1C47)
    for radius in (60, 45):
        gl.Begin(mode)
        for angle in np.arange(22) * 0.28:
            gl.Vertex2f(64 + radius * math.cos(angle), 64 + radius * math.sin(angle))
        gl.End()
    for y, shift in ((60, 0), (68, 0.5)):
        gl.Begin(mode), gl.Vertex2f(30 + shift, y + 0.5), gl.Vertex2f(90 + shift, y + 0.5), gl.End()
    return np.frombuffer(framebuffer.read(), "u1")[::3].reshape(128, 128) > 0


@pytest.mark.parametrize("factor", [1, 3])
@pytest.mark.parametrize("mode", [GL.LINES, GL.LINE_STRIP, GL.LINE_LOOP])
def test_dashes_run_on_along_a_strip_as_on_llvmpipe(compatible, reference, mode, factor):
    ours, theirs = dashes(compatible, mode, factor), reference.compatible(dashes, mode, factor)
    both, either = (ours & theirs).sum(), (ours | theirs).sum()
    assert both > 0.9 * either  # llvmpipe rasterizes each dash as a line of its own.
    assert np.array_equal(ours[60:69, 25:95], theirs[60:69, 25:95])


def test_a_stipple_is_unpacked_and_packed_by_the_pixel_store(compatible):
    gl = Raw(compatible)
    given, returned = np.random.default_rng(1).integers(0, 256, (34, 8), "u1"), np.zeros(128, "u1")
    for name, value in {"ROW_LENGTH": 64, "SKIP_ROWS": 2, "SKIP_PIXELS": 3, "LSB_FIRST": 1}.items():
        gl.PixelStorei(getattr(GL, f"UNPACK_{name}"), value)
    gl.PolygonStipple(given)
    gl.GetPolygonStipple(returned)
    expected = np.unpackbits(given, axis=1, bitorder="little")[2:, 3:35]
    assert np.array_equal(np.unpackbits(returned).reshape(32, 32), expected)


@given(st.floats(-1e4, 1e4))
def test_the_sine_and_cosine_are_accurate(degrees):
    radians = math.radians(degrees)
    assert maths.sincos(degrees) == pytest.approx((math.sin(radians), math.cos(radians)), abs=1e-12)


@given(st.lists(st.floats(width=32), min_size=16, max_size=16))
def test_no_number_makes_matrix_arithmetic_raise(values):
    matrix = maths.floats(values)
    assert len(maths.inverse(matrix)) == len(maths.rotated(matrix, *values[:4])) == 16
    assert not maths.normal_scale(matrix) < 0
