"""From covered pixels to stored values: interpolation, tests, blending and multisampling."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl import translate
from tests.gl.stage import GREEN, WHITE, Stage, as_bytes, assert_alike, rectangle, scatter


def in_perspective(count):
    positions, colours = scatter(count)
    return positions * np.random.default_rng(2).uniform(0.5, 4, (count, 1)), colours


@pytest.mark.parametrize("samples", [0, 4])
def test_interpolation_qualifiers(ctx, reference, samples):
    def draw(ctx):
        stage = Stage(ctx, 64, samples)
        ports = "{0} float r; noperspective {0} float g; flat {0} float b; centroid {0} float a;"
        stage.use(
            f"""in vec4 position; in vec4 colour; {ports.format("out")}
            void main() {{ gl_Position = position; r = g = b = colour.r; a = colour.a; }}""",
            f"{ports.format('in')} out vec4 result; void main() {{ result = vec4(r, g, b, a); }}",
        )
        stage.draw(*in_perspective(18))
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


@pytest.mark.parametrize(
    "layout", ["", "layout(origin_upper_left, pixel_center_integer) in vec4 gl_FragCoord;"]
)
def test_built_in_inputs(ctx, reference, layout):
    def draw(ctx):
        stage = Stage(ctx, formats=[GL.RGBA32F] * 2)
        stage.use(
            fragment=layout
            + """out vec4 results[2];
            void main() {
                results[0] = gl_FragCoord;
                results[1] = vec4(gl_FrontFacing, gl_PrimitiveID, 0, 1);
            }"""
        )
        stage.draw(*in_perspective(18))
        return [stage.pixels(slot, GL.FLOAT) for slot in (0, 1)]

    assert_alike(draw(ctx), reference(draw), levels=1e-6)


def test_a_shader_that_writes_depth_and_discards(ctx, reference):
    def draw(ctx):
        stage = Stage(ctx, 64)
        stage.use(
            fragment="""in vec4 shade; out vec4 result;
            void main() {
                if (shade.g < 0.3) discard;
                gl_FragDepth = 2 * shade.r - 0.5; result = shade;
            }"""
        )
        stage.gl.Enable(GL.DEPTH_TEST)
        stage.draw(*scatter(24))
        return np.dstack([stage.pixels(), stage.depth() * 1e5])

    assert_alike(draw(ctx), reference(draw), levels=1)


@pytest.mark.parametrize("function", translate.COMPARISONS)
def test_depth_and_stencil_comparisons(ctx, function):
    """Three columns hold values below, equal to and above the incoming one."""
    stage = Stage(ctx, 12)
    gl = stage.gl
    gl.Enable(GL.SCISSOR_TEST)
    for column in range(3):
        gl.Scissor(4 * column, 0, 4, 12)
        gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 0.25 * column, 0x40 + column)
    gl.Disable(GL.SCISSOR_TEST)
    gl.DepthFunc(function)
    gl.DepthMask(False)
    gl.StencilFunc(function, 0x81, 0x0F)
    for test in (GL.DEPTH_TEST, GL.STENCIL_TEST):
        gl.Clear(GL.COLOR_BUFFER_BIT)
        gl.Enable(test)
        stage.draw(rectangle(z=-0.5))
        gl.Disable(test)
        # The enum's low bits say whether greater, equal and less pass.
        assert stage.pixels()[0, ::4, 0].tolist() == [255 * (function >> i & 1) for i in (2, 1, 0)]


@pytest.mark.parametrize("start", [0, 254])
def test_stencil_operations_by_face(ctx, reference, start):
    def draw(ctx):
        stage = Stage(ctx, 64)
        gl, operations = stage.gl, list(translate.STENCIL_OPS)
        gl.ClearStencil(start)
        stage.clear()
        gl.Enable(GL.DEPTH_TEST)
        gl.Enable(GL.STENCIL_TEST)
        pictures = []
        for seed, chosen in enumerate((operations[2:], operations[::-1])):
            gl.StencilOpSeparate(GL.FRONT, *chosen[:3])
            gl.StencilOpSeparate(GL.BACK, *chosen[3:6])
            gl.StencilFuncSeparate(GL.FRONT, GL.NOTEQUAL, 0x35, 3)
            gl.StencilFuncSeparate(GL.BACK, GL.GEQUAL, 200, 0xFF)
            gl.StencilMaskSeparate(GL.BACK, 0xFF >> seed)
            stage.draw(*scatter(45, seed))
            pictures.append(np.dstack([stage.pixels(), stage.stencil()]))
        return pictures

    assert_alike(draw(ctx), reference(draw))


DUAL = """in vec4 shade;
    layout(location = 0, index = 0) out vec4 first;
    layout(location = 0, index = 1) out vec4 second;
    void main() { first = shade; second = shade.gbar * 0.75; }"""
FACTORS = list(translate.BLEND_FACTORS)


@pytest.mark.parametrize("format", ["RGBA8", "RGBA32F"])
@pytest.mark.parametrize("turn", range(7))
def test_every_blend_factor_and_equation(ctx, reference, format, turn):
    def draw(ctx):
        stage = Stage(ctx, formats=[getattr(GL, format)])
        gl, equations = stage.gl, list(translate.BLEND_OPS)
        stage.clear((0.2, 0.4, 0.9, 0.6))
        stage.use(fragment=DUAL)
        gl.Enable(GL.BLEND)
        gl.BlendColor(0.3, 0.8, 0.5, 0.7)
        gl.BlendFuncSeparate(*[FACTORS[(turn + 5 * i) % len(FACTORS)] for i in range(4)])
        # Min and max ignore the factors, so they come only after five turns have used them all.
        chosen = (turn % 3, (turn + 1) % 3) if turn < 5 else (turn - 2, 9 - turn)
        gl.BlendEquationSeparate(*[equations[i] for i in chosen])
        stage.draw(rectangle(), scatter(6)[1])
        return stage.pixels(type=GL.FLOAT) * 255

    assert_alike(draw(ctx), reference(draw), levels=1.001 if format == "RGBA8" else 1e-3)


def test_logic_operations(ctx):
    stage = Stage(ctx, 4)
    stage.gl.Enable(GL.COLOR_LOGIC_OP)
    stage.gl.Enable(GL.BLEND)  # It gives way.
    for table in range(16):
        stage.clear((0b0101 / 255,) * 4)
        stage.gl.LogicOp(GL.CLEAR + table)
        stage.draw(rectangle(), (0b0011 / 255,) * 4)
        assert stage.colours() == [[table | 0xF0 * (table >> 3)] * 4]


def test_eight_targets_each_with_its_own_mask_and_blending(ctx, reference):
    def draw(ctx):
        formats = [
            "RGBA8",
            "R8",
            "RG16",
            "RGB10_A2",
            "RGBA16F",
            "R11F_G11F_B10F",
            "RGB8",
            "RGBA32F",
        ]
        stage = Stage(ctx, formats=[getattr(GL, name) for name in formats])
        stage.use(
            fragment="""in vec4 shade; out vec4 results[8];
            void main() { for (int i = 0; i < 8; i++) results[i] = shade * (i + 2) / 8; }"""
        )
        stage.clear((0.25, 0.5, 0.125, 1))
        stage.gl.BlendFunc(GL.DST_ALPHA, GL.ONE_MINUS_SRC_COLOR)
        stage.gl.BlendFunci(4, GL.ONE, GL.ONE)
        for slot in (0, 3, 4, 6):
            stage.gl.Enablei(GL.BLEND, slot)
        for slot in (0, 2, 5, 7):
            stage.gl.ColorMaski(slot, slot & 1, slot & 2, slot & 4, True)
        stage.draw(rectangle(), scatter(6)[1])
        return [stage.pixels(slot, GL.FLOAT) * 255 for slot in range(8)]

    assert_alike(draw(ctx), reference(draw), levels=1.001)


@pytest.mark.parametrize("encoded", [False, True])
def test_srgb_targets_are_encoded_and_blended_only_when_asked(ctx, reference, encoded):
    def draw(ctx):
        stage = Stage(ctx, formats=[GL.SRGB8_ALPHA8])
        if encoded:
            stage.gl.Enable(GL.FRAMEBUFFER_SRGB)
        stage.clear((0.5, 0.2, 0.1, 1))
        stage.gl.Enable(GL.BLEND)
        stage.draw(rectangle(), scatter(6)[1])
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


@pytest.mark.parametrize("samples", [4, 8])
@pytest.mark.parametrize("mode", ["POINTS", "LINES", "TRIANGLES"])
def test_multisampled_coverage_and_depth(ctx, reference, samples, mode):
    def draw(ctx):
        stage = Stage(ctx, 64, samples)
        stage.gl.Enable(GL.DEPTH_TEST)
        stage.gl.PointSize(2.5)
        stage.draw(*scatter(18, reach=0.9), getattr(GL, mode))
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


def test_with_multisampling_off_a_pixel_is_covered_whole_or_not_at_all(ctx):
    stage = Stage(ctx, 64, 4)
    stage.gl.Disable(GL.MULTISAMPLE)
    stage.draw(scatter(9)[0], GREEN)
    assert stage.colours() == [[0] * 4, as_bytes(GREEN)]


@pytest.mark.parametrize(
    ("switch", "call", "share"),
    [
        (GL.SAMPLE_MASK, ("SampleMaski", 0, 0b1101), 0.75),
        (GL.SAMPLE_COVERAGE, ("SampleCoverage", 0.25, False), 0.25),
        (GL.SAMPLE_COVERAGE, ("SampleCoverage", 0.25, True), 0.75),
    ],
)
@pytest.mark.parametrize("samples", [0, 4])
def test_sample_masks_need_samples(ctx, switch, call, share, samples):
    stage = Stage(ctx, 8, samples)
    stage.gl.Enable(switch)
    getattr(stage.gl, call[0])(*call[1:])
    stage.draw(rectangle(), WHITE)
    assert stage.colours() == [as_bytes([share if samples else 1] * 4)]


def test_alpha_to_coverage_and_to_one(ctx, reference):
    def draw(ctx):
        stage = Stage(ctx, 32, 4)
        stage.gl.Enable(GL.SAMPLE_ALPHA_TO_COVERAGE)
        stage.gl.Enable(GL.SAMPLE_ALPHA_TO_ONE)
        corners = rectangle()
        stage.draw(corners, [(1, 1, 1, 0.6 * x + 0.5) for x in corners[:, 0]])
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw))
