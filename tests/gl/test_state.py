"""State that is set can be read back, in every type, as llvmpipe returns it."""

import ctypes

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl import tables
from rasterpipe.gl.signatures import SIGNATURES
from rasterpipe.gl.switches import SWITCHES
from tests.gl.raw import Raw
from tests.gl.stage import Stage

NAMES = """
    VIEWPORT SCISSOR_BOX DEPTH_RANGE CLIP_ORIGIN CLIP_DEPTH_MODE FRONT_FACE CULL_FACE_MODE
    POLYGON_MODE POLYGON_OFFSET_FACTOR POLYGON_OFFSET_UNITS PROVOKING_VERTEX LINE_WIDTH POINT_SIZE
    POINT_SPRITE_COORD_ORIGIN POINT_FADE_THRESHOLD_SIZE SAMPLE_COVERAGE_VALUE DEPTH_FUNC
    SAMPLE_COVERAGE_INVERT DEPTH_WRITEMASK STENCIL_FUNC STENCIL_REF STENCIL_FAIL BLEND BLEND_COLOR
    STENCIL_PASS_DEPTH_FAIL STENCIL_PASS_DEPTH_PASS STENCIL_BACK_FUNC STENCIL_BACK_REF
    STENCIL_BACK_FAIL STENCIL_BACK_PASS_DEPTH_FAIL STENCIL_BACK_PASS_DEPTH_PASS BLEND_SRC_RGB
    BLEND_DST_RGB BLEND_SRC_ALPHA BLEND_DST_ALPHA BLEND_EQUATION_RGB BLEND_EQUATION_ALPHA
    COLOR_WRITEMASK LOGIC_OP_MODE LINE_SMOOTH_HINT FRAGMENT_SHADER_DERIVATIVE_HINT CURRENT_PROGRAM
"""
MASKS = "STENCIL_VALUE_MASK STENCIL_WRITEMASK STENCIL_BACK_VALUE_MASK STENCIL_BACK_WRITEMASK"


def change_everything(gl):
    gl.Viewport(-3, 4, 50, 99999)
    gl.Scissor(1, -2, 3, 4)
    gl.DepthRange(2, -1)
    gl.ClipControl(GL.UPPER_LEFT, GL.ZERO_TO_ONE)
    gl.FrontFace(GL.CW)
    gl.CullFace(GL.FRONT)
    gl.PolygonMode(GL.FRONT_AND_BACK, GL.LINE)
    gl.PolygonOffset(1.75, -3.25)
    gl.ProvokingVertex(GL.FIRST_VERTEX_CONVENTION)
    gl.LineWidth(2.25)
    gl.PointSize(7.75)
    gl.PointParameteri(GL.POINT_SPRITE_COORD_ORIGIN, GL.LOWER_LEFT)
    gl.PointParameterfv(GL.POINT_FADE_THRESHOLD_SIZE, np.array([3], "f4"))
    gl.SampleCoverage(0.75, True)
    gl.DepthFunc(GL.GEQUAL)
    gl.DepthMask(False)
    gl.StencilFunc(GL.LESS, 300, 0x3C)
    gl.StencilFuncSeparate(GL.BACK, GL.EQUAL, 7, 0x0F)
    gl.StencilOp(GL.INCR, GL.DECR_WRAP, GL.INVERT)
    gl.StencilOpSeparate(GL.FRONT, GL.ZERO, GL.REPLACE, GL.DECR)
    gl.StencilMask(0x11)
    gl.StencilMaskSeparate(GL.BACK, 0x22)
    gl.Enablei(GL.BLEND, 3)
    gl.BlendColor(1, 0, 0, 1)
    gl.BlendFuncSeparate(GL.DST_COLOR, GL.SRC1_ALPHA, GL.CONSTANT_ALPHA, GL.ONE)
    gl.BlendFunci(3, GL.SRC_ALPHA_SATURATE, GL.ZERO)
    gl.BlendEquationSeparate(GL.MIN, GL.FUNC_SUBTRACT)
    gl.ColorMask(1, 0, 1, 0)
    gl.ColorMaski(3, 0, 0, 0, 1)
    gl.LogicOp(GL.XOR)
    gl.Hint(GL.LINE_SMOOTH_HINT, GL.NICEST)
    for switch in SWITCHES:
        (gl.Disable if gl.IsEnabled(switch) else gl.Enable)(switch)


def read_everything(ctx, changed):
    gl, found = Stage(ctx).gl, {}
    if changed:
        change_everything(gl)
    types = {"Booleanv": "u1", "Integerv": "i4", "Floatv": "f4", "Doublev": "f8"}
    for name in (NAMES + MASKS * changed).split():
        for suffix, dtype in types.items():
            found[name, suffix] = gl.get("Get" + suffix, getattr(GL, name), dtype=dtype, count=4)
    for name in ("BLEND", "BLEND_SRC_RGB", "COLOR_WRITEMASK"):
        found[name] = [gl.get("GetIntegeri_v", getattr(GL, name), i, count=4) for i in (0, 3)]
    found["switches"] = [(gl.IsEnabled(s), gl.get("GetIntegerv", s)) for s in sorted(SWITCHES)]
    return found, gl.GetError()


@pytest.mark.parametrize("changed", [False, True])
def test_fixed_function_state(ctx, reference, changed):
    assert read_everything(ctx, changed) == reference(read_everything, changed)


def current_values(ctx):
    """Call each glVertexAttrib* setter, and read the value back."""
    gl, found = Raw(ctx), {}
    numbers = np.array([100, -128, 3, 127])
    for name in tables.CORE_FUNCTIONS:
        if not name.startswith("glVertexAttrib") or name.endswith(("Pointer", "Divisor")):
            continue
        stem, codes = name.removeprefix("glVertexAttrib"), SIGNATURES[name][2:]
        if stem.startswith("P"):
            word = np.array([0x9FF8_0203], "u4")
            arguments = [GL.INT_2_10_10_10_REV, "3" in stem, word if "v" in stem else int(word[0])]
        elif codes == "P":
            type = stem.lstrip("I1234N").removesuffix("v")
            dtype = {"f": "f4", "d": "f8", "s": "i2", "us": "u2", "b": "i1", "ub": "u1", "i": "i4"}
            arguments = [numbers.astype(dtype.get(type, "u4"))]
        else:
            arguments = numbers.tolist()[: len(codes)]
        getattr(gl, name[2:])(2, *arguments)
        getter, dtype = ("Iiv", "i4") if stem.startswith("I") else ("fv", "f4")
        value = gl.get(
            "GetVertexAttrib" + getter, 2, GL.CURRENT_VERTEX_ATTRIB, dtype=dtype, count=4
        )
        # llvmpipe leaves the last component of a short integer value as the bits of 1.0.
        found[name] = value[: int(stem[1])] if stem.startswith("I") else value
    return found


def test_current_vertex_attributes(ctx, reference):
    ours, theirs = current_values(ctx), reference(current_values)
    assert len(ours) == 64
    for name, value in ours.items():
        # Both ways to normalise a signed integer are allowed; they are half a step apart.
        step = {"4Nbv": 1 / 127, "4Nsv": 1 / 32767}.get(name.removeprefix("glVertexAttrib"), 1e-6)
        assert value == pytest.approx(theirs[name], abs=step), name


def array_state(ctx):
    stage = Stage(ctx)
    gl = stage.gl
    array = gl.gen("VertexArrays")
    existed = gl.IsVertexArray(array)
    gl.BindVertexArray(array)
    buffer = stage.buffer(GL.ARRAY_BUFFER, np.zeros(8))
    gl.VertexAttribPointer(1, GL.BGRA, GL.UNSIGNED_BYTE, True, 12, 8)
    gl.VertexAttribIPointer(2, 3, GL.SHORT, 0, 4)
    gl.VertexAttribDivisor(2, 5)
    gl.EnableVertexAttribArray(2)
    parts = ["ENABLED", "SIZE", "STRIDE", "TYPE", "NORMALIZED", "INTEGER", "DIVISOR"]
    names = [getattr(GL, "VERTEX_ATTRIB_ARRAY_" + part) for part in parts]
    found = [gl.get("GetVertexAttribiv", i, name) for i in (1, 2, 3) for name in names]
    found.append(gl.get("GetVertexAttribPointerv", 1, GL.VERTEX_ATTRIB_ARRAY_POINTER, dtype="u8"))
    found.append(gl.get("GetVertexAttribiv", 1, GL.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING) == buffer)
    gl.delete("Buffers", buffer)
    found.append(gl.get("GetVertexAttribiv", 1, GL.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING))
    found += [existed, gl.IsVertexArray(array), gl.get("GetIntegerv", GL.ARRAY_BUFFER_BINDING)]
    gl.delete("VertexArrays", array)
    return found, gl.get("GetIntegerv", GL.VERTEX_ARRAY_BINDING), gl.GetError()


def test_vertex_array_state(ctx, reference):
    assert array_state(ctx) == reference(array_state)


def buffer_state(ctx):
    stage = Stage(ctx)
    gl, target = stage.gl, GL.COPY_WRITE_BUFFER
    name = stage.buffer(target, np.arange(64, dtype="u1"))
    parts = ["SIZE", "USAGE", "ACCESS", "ACCESS_FLAGS", "MAPPED", "MAP_OFFSET", "MAP_LENGTH"]

    def parameters():
        return [gl.get("GetBufferParameteriv", target, getattr(GL, "BUFFER_" + p)) for p in parts]

    found = [parameters()]
    pointer = gl.MapBufferRange(target, 8, 4, GL.MAP_WRITE_BIT | GL.MAP_FLUSH_EXPLICIT_BIT)
    found += [parameters(), pointer % 64]
    found.append(pointer == gl.get("GetBufferPointerv", target, GL.BUFFER_MAP_POINTER, dtype="u8"))
    ctypes.memset(pointer, 200, 4)
    gl.FlushMappedBufferRange(target, 0, 4)
    found += [gl.UnmapBuffer(target), parameters()]
    gl.CopyBufferSubData(target, target, 6, 40, 8)
    gl.BufferSubData(target, 60, 2, b"ab")
    gl.BindBufferRange(GL.UNIFORM_BUFFER, 3, name, 16, 32)
    for query in (GL.UNIFORM_BUFFER_START, GL.UNIFORM_BUFFER_SIZE):
        found.append(gl.get("GetInteger64i_v", query, 3, dtype="i8"))
    found.append(stage.contents(GL.UNIFORM_BUFFER, "u1").tolist())
    gl.delete("Buffers", name)
    found += [gl.get("GetIntegeri_v", GL.UNIFORM_BUFFER_BINDING, 3), gl.IsBuffer(name)]
    return found, gl.GetError()


def test_buffer_state(ctx, reference):
    assert buffer_state(ctx) == reference(buffer_state)


def test_polygon_smoothing_is_legal_but_says_that_it_does_nothing(ctx, caplog):
    ctx.enable_direct(GL.POLYGON_SMOOTH)
    assert ctx.error == "GL_NO_ERROR"
    assert "GL_POLYGON_SMOOTH has no effect" in caplog.text


def test_a_framebuffer_can_be_made_after_the_bound_one_is_released(ctx):
    for _ in range(2):
        framebuffer = ctx.simple_framebuffer((4, 4))
        framebuffer.use()
        framebuffer.release()
    assert ctx.error == "GL_NO_ERROR"


def refused_limits(ctx):
    gl, errors = Raw(ctx), []
    gl.GetError()
    for name in GL.MAX_WIDTH, GL.MAX_LIGHTS, GL.MAX_TEXTURE_UNITS:
        gl.get("GetIntegerv", name)
        errors.append(gl.GetError())
    return errors


def test_the_limits_that_can_be_asked_for_are_those_of_llvmpipe(ctx, reference):
    assert refused_limits(ctx) == reference(refused_limits) == [GL.INVALID_ENUM, 0, 0]
