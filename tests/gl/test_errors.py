"""Error codes, which must be llvmpipe's too, and their messages."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.stage import Stage, rectangle

ENUM, VALUE, OPERATION = GL.INVALID_ENUM, GL.INVALID_VALUE, GL.INVALID_OPERATION
FRAGMENT = """
    uniform vec4 tint; uniform float weights[3];
    uniform sampler2D flat_map; uniform samplerCube sky;
    uniform Block { vec4 extra; };
    out vec4 result;
    void main() {
        result = tint * weights[2] + extra + texture(flat_map, tint.xy) + texture(sky, tint.xyz);
    }"""

# Each case is calls, separated by "; ", of which the last must fail. Enums lose their prefix.
# `program` is in use, with six vertices in a 96-byte ARRAY_BUFFER named `buffer`.
CASES = {
    ENUM: """
        Enable(0x1234)
        Disable(TEXTURE_2D)
        IsEnabled(LIGHTING)
        Enablei(DEPTH_TEST, 0)
        GetIntegerv(0x1234, out)
        GetIntegeri_v(LINE_WIDTH, 0, out)
        GetString(EXTENSIONS)
        GetStringi(VENDOR, 0)
        BindBuffer(TEXTURE_2D, buffer)
        BindBufferBase(ARRAY_BUFFER, 0, buffer)
        BufferData(ARRAY_BUFFER, 4, None, READ_ONLY)
        MapBuffer(ARRAY_BUFFER, STATIC_DRAW)
        GetBufferParameteriv(ARRAY_BUFFER, BLEND, out)
        VertexAttribPointer(0, 4, RGBA, 0, 0, None)
        VertexAttribIPointer(0, 4, FLOAT, 0, None)
        VertexAttribP4ui(0, FLOAT, 0, 0)
        GetVertexAttribiv(0, BLEND, out)
        DepthFunc(KEEP)
        StencilOp(KEEP, LESS, KEEP)
        StencilFuncSeparate(LEFT, LESS, 0, 0)
        BlendFunc(ONE, LESS)
        BlendEquation(ONE)
        LogicOp(LESS)
        CullFace(CW)
        FrontFace(BACK)
        PolygonMode(FRONT, LINE)
        ProvokingVertex(FRONT)
        ClipControl(LOWER_LEFT, LOWER_LEFT)
        Hint(LINE_SMOOTH_HINT, BLEND)
        PointParameterf(POINT_SIZE, 1)
        CreateShader(TEXTURE_2D)
        GetProgramiv(program, COMPILE_STATUS, out)
        TransformFeedbackVaryings(program, 0, None, POINTS)
        DrawArrays(0x1234, 0, 3)
        DrawArrays(QUADS, 0, 4)
        BindBuffer(ELEMENT_ARRAY_BUFFER, buffer); DrawElements(TRIANGLES, 3, FLOAT, None)
        BeginQuery(TIMESTAMP, query)
        QueryCounter(query, TIME_ELAPSED)
        FenceSync(BLEND, 0)
        DebugMessageInsert(DEBUG_SOURCE_API, DEBUG_TYPE_OTHER, 0, DEBUG_SEVERITY_LOW, -1, "x")
        ObjectLabel(BLEND, 1, -1, "x")
    """,
    VALUE: """
        Enablei(BLEND, 8)
        GetStringi(EXTENSIONS, 9999)
        GenBuffers(-1, out)
        DeleteVertexArrays(-1, out)
        BufferData(ARRAY_BUFFER, -1, None, STATIC_DRAW)
        BufferSubData(ARRAY_BUFFER, 90, 7, out)
        GetBufferSubData(ARRAY_BUFFER, -1, 4, out)
        CopyBufferSubData(ARRAY_BUFFER, ARRAY_BUFFER, 0, 8, 16)
        MapBufferRange(ARRAY_BUFFER, 0, 97, MAP_READ_BIT)
        MapBufferRange(ARRAY_BUFFER, 0, 4, 0x1001)
        BindBufferBase(UNIFORM_BUFFER, 999, buffer)
        BindBufferRange(UNIFORM_BUFFER, 0, buffer, 4, 16)
        BindBufferRange(UNIFORM_BUFFER, 0, buffer, 0, 0)
        BindBufferRange(TRANSFORM_FEEDBACK_BUFFER, 0, buffer, 0, 6)
        VertexAttribPointer(16, 4, FLOAT, 0, 0, None)
        VertexAttribPointer(0, 5, FLOAT, 0, 0, None)
        VertexAttribPointer(0, 4, FLOAT, 0, -4, None)
        VertexAttrib4f(16, 0, 0, 0, 0)
        VertexAttribDivisor(16, 1)
        Viewport(0, 0, -1, 1)
        Scissor(0, 0, 1, -1)
        LineWidth(0)
        PointSize(-1)
        PointParameteri(POINT_SPRITE_COORD_ORIGIN, FRONT)
        SampleMaski(1, 0)
        ColorMaski(8, 1, 1, 1, 1)
        CompileShader(9999)
        UseProgram(9999)
        BindAttribLocation(program, 16, "x")
        BindFragDataLocationIndexed(program, 1, 1, "x")
        GetActiveUniform(program, 99, 9, None, out, out, out)
        GetActiveUniformBlockiv(program, 1, UNIFORM_BLOCK_BINDING, out)
        GetProgramInfoLog(program, -1, None, out)
        UniformBlockBinding(program, 0, 999)
        Uniform1i(GetUniformLocation(program, "sky"), 999)
        Uniform4fv(GetUniformLocation(program, "tint"), -1, out)
        DrawArrays(TRIANGLES, 0, -1)
        DrawArraysInstanced(TRIANGLES, 0, 3, -1)
        MultiDrawArrays(TRIANGLES, out, out, -1)
        DrawRangeElements(POINTS, 2, 1, 1, UNSIGNED_INT, 0)
        BeginConditionalRender(9999, QUERY_WAIT)
        FenceSync(SYNC_GPU_COMMANDS_COMPLETE, 1)
        WaitSync(FenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0), 0, 5)
        ObjectLabel(BUFFER, 9999, -1, "x")
        ObjectLabel(BUFFER, buffer, -1, "x" * 256)
    """,
    OPERATION: """
        BindBuffer(ARRAY_BUFFER, 9999)
        BindVertexArray(9999)
        BufferData(COPY_READ_BUFFER, 4, None, STATIC_DRAW)
        UnmapBuffer(ARRAY_BUFFER)
        MapBufferRange(ARRAY_BUFFER, 0, 4, 0)
        MapBufferRange(ARRAY_BUFFER, 0, 4, MAP_READ_BIT | MAP_INVALIDATE_RANGE_BIT)
        MapBuffer(ARRAY_BUFFER, READ_ONLY); MapBuffer(ARRAY_BUFFER, READ_ONLY)
        MapBuffer(ARRAY_BUFFER, READ_ONLY); BufferSubData(ARRAY_BUFFER, 0, 4, out)
        MapBuffer(ARRAY_BUFFER, WRITE_ONLY); FlushMappedBufferRange(ARRAY_BUFFER, 0, 4)
        VertexAttribPointer(0, BGRA, UNSIGNED_BYTE, 0, 0, None)
        VertexAttribPointer(0, 3, INT_2_10_10_10_REV, 0, 0, None)
        BindBuffer(ARRAY_BUFFER, 0); VertexAttribPointer(0, 4, FLOAT, 0, 0, out)
        BindVertexArray(0); VertexAttribPointer(0, 4, FLOAT, 0, 0, None)
        BindVertexArray(0); DrawArrays(POINTS, 0, 1)
        CompileShader(program)
        UseProgram(CreateProgram())
        AttachShader(program, shader); AttachShader(program, shader)
        DetachShader(program, shader)
        BindAttribLocation(program, 0, "gl_Thing")
        GetUniformLocation(CreateProgram(), "tint")
        GetProgramiv(program, GEOMETRY_VERTICES_OUT, out)
        Uniform3f(GetUniformLocation(program, "tint"), 0, 0, 0)
        Uniform4i(GetUniformLocation(program, "tint"), 0, 0, 0, 0)
        Uniform1f(GetUniformLocation(program, "sky"), 0)
        Uniform4fv(GetUniformLocation(program, "tint"), 2, out)
        UniformMatrix2fv(GetUniformLocation(program, "tint"), 1, 0, out)
        Uniform1f(9999, 0)
        UseProgram(0); Uniform1f(0, 0)
        GetUniformfv(program, 9999, out)
        share_unit(2); DrawArrays(POINTS, 0, 1)
        BeginTransformFeedback(POINTS)
        EndTransformFeedback()
        capture(LINES); DrawArrays(POINTS, 0, 1)
        capture(LINES); UseProgram(0)
        capture(LINES); BindBufferBase(TRANSFORM_FEEDBACK_BUFFER, 0, 0)
        capture(LINES); BeginTransformFeedback(LINES)
        use_points_geometry(); DrawArrays(LINES, 0, 2)
        BeginQuery(SAMPLES_PASSED, 0)
        EndQuery(SAMPLES_PASSED)
        BeginQuery(SAMPLES_PASSED, query); BeginQuery(TIME_ELAPSED, query)
        BeginQuery(SAMPLES_PASSED, query); EndQuery(ANY_SAMPLES_PASSED)
        BeginQuery(SAMPLES_PASSED, query); GetQueryObjectiv(query, QUERY_RESULT, out)
        GetQueryObjectiv(query, QUERY_RESULT, out)
        QueryCounter(query, TIMESTAMP); BeginConditionalRender(query, QUERY_WAIT)
        EndConditionalRender()
        DebugMessageControl(DONT_CARE, DONT_CARE, DONT_CARE, 1, out, 0)
    """,
    GL.INVALID_FRAMEBUFFER_OPERATION: "BindFramebuffer(FRAMEBUFFER, 0); DrawArrays(POINTS, 0, 1)",
    GL.STACK_UNDERFLOW: "PopDebugGroup()",
}
# llvmpipe lets these pass, or reads the client's memory.
STRICTER = {
    "DrawArrays(TRIANGLES, -1, 3)": VALUE,
    "MapBuffer(ARRAY_BUFFER, READ_ONLY); DrawArrays(POINTS, 0, 1)": OPERATION,
    "DrawElements(POINTS, 1, UNSIGNED_INT, out)": OPERATION,
    "delete('Buffers', buffer); DrawArrays(POINTS, 0, 1)": OPERATION,
}


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


class Vocabulary(dict):
    def __missing__(self, name):
        return getattr(GL, name) if name.isupper() else getattr(self["gl"], name)


def error_of(ctx, case):
    stage = Stage(ctx, 4)
    gl = stage.gl
    program = stage.use(fragment=FRAGMENT)
    gl.Uniform1i(stage.location("sky"), 1)
    stage.load(rectangle())

    def share_unit(unit):
        for name in ("flat_map", "sky"):
            gl.Uniform1i(stage.location(name), unit)

    def capture(mode):
        stage.use(captured=["shade"])
        name = stage.buffer(GL.COPY_READ_BUFFER, np.zeros(64))
        gl.BindBufferBase(GL.TRANSFORM_FEEDBACK_BUFFER, 0, name)
        gl.BeginTransformFeedback(mode)

    def use_points_geometry():
        layout = "layout(points) in; layout(points, max_vertices = 1) out;"
        stage.use(fragment=None, geometry=layout + "void main() { EmitVertex(); }")

    words = Vocabulary(
        gl=gl,
        program=program,
        shader=gl.CreateShader(GL.VERTEX_SHADER),
        buffer=gl.get("GetIntegerv", GL.ARRAY_BUFFER_BINDING),
        query=gl.gen("Queries"),
        out=np.zeros(64, "u4"),
        share_unit=share_unit,
        capture=capture,
        use_points_geometry=use_points_geometry,
    )
    for call in case.split("; "):
        assert gl.GetError() == 0, f"an error came before {call}"
        eval(call, {}, words)
    errors = gl.GetError(), gl.GetError()
    # llvmpipe uses freed memory when it destroys a context whose query is still running.
    if gl.get("GetQueryiv", GL.SAMPLES_PASSED, GL.CURRENT_QUERY):
        gl.EndQuery(GL.SAMPLES_PASSED)
    return errors


@pytest.mark.parametrize(
    ("code", "case"), [(code, case) for code, text in CASES.items() for case in lines(text)]
)
def test_error_code(ctx, caplog, code, case):
    caplog.set_level("DEBUG", "rasterpipe")  # Errors that clients make by routine go there.
    assert error_of(ctx, case) == (code, 0)
    call = case.split("; ")[-1].partition("(")[0]
    assert f" in gl{call}: " in caplog.records[-1].message


def test_llvmpipe_gives_the_same_codes(reference):
    cases = [(code, case) for code, text in CASES.items() for case in lines(text)]
    assert [case for code, case in cases if reference(error_of, case) != (code, 0)] == []


@pytest.mark.parametrize("case", STRICTER)
def test_errors_that_llvmpipe_leaves_out(ctx, case):
    assert error_of(ctx, case) == (STRICTER[case], 0)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            "FrontFace(BACK)",
            "GL_INVALID_ENUM in glFrontFace: mode cannot be GL_BACK; use one of GL_CW, GL_CCW",
        ),
        (
            'Uniform1i(GetUniformLocation(program, "tint"), 0)',
            "GL_INVALID_OPERATION in glUniform1i: tint has type vec4; set it with glUniform4f",
        ),
        (
            "CreateShader(COMPUTE_SHADER)",
            "GL_INVALID_ENUM in glCreateShader: compute shaders are not supported; "
            "rasterpipe implements OpenGL 3.3",
        ),
    ],
)
def test_message(ctx, caplog, case, message):
    error_of(ctx, case)
    assert [(r.name, r.levelname, r.message) for r in caplog.records] == [
        ("rasterpipe", "WARNING", message)
    ]


def test_the_first_error_is_kept_and_a_repeat_is_not_a_warning(ctx, caplog):
    gl = Stage(ctx).gl
    for _ in range(3):
        gl.LineWidth(-1)
        gl.Enable(0)
    assert (gl.GetError(), gl.GetError()) == (VALUE, 0)
    assert len(caplog.records) == 2


def test_a_failed_look_up_returns_no_valid_location(ctx):
    gl = Stage(ctx).gl
    assert gl.GetUniformLocation(9999, "x") == gl.GetAttribLocation(9999, "x") == -1
    assert gl.ClientWaitSync(9999, 0, 0) == GL.WAIT_FAILED


def test_a_buffer_past_the_limit_is_out_of_memory_and_the_context_goes_on(ctx):
    stage = Stage(ctx)
    stage.buffer(GL.ARRAY_BUFFER, np.arange(4, dtype="f4"))
    stage.gl.BufferData(GL.ARRAY_BUFFER, 2**40, None, GL.STATIC_DRAW)
    assert stage.gl.GetError() == GL.OUT_OF_MEMORY
    assert stage.contents(GL.ARRAY_BUFFER).tolist() == [0, 1, 2, 3]
