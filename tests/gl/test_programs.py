"""Shader and program objects, introspection and uniforms."""

import ctypes

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw
from tests.gl.stage import FRAGMENT, GREEN, VERSION, VERTEX, Stage, as_bytes, rectangle

RICH_VERTEX = """
    layout(location = 2) in mat3x2 frame; layout(location = 6) in uvec2 ids[2]; in vec4 position;
    struct Light { vec3 colour; float falloff[2]; };
    uniform Light lights[2]; uniform mat2x3 skew = mat2x3(1, 2, 3, 4, 5, 6); uniform bvec2 flags;
    layout(std140) uniform Camera { float zoom; layout(row_major) mat3x2 view; ivec3 cells[2]; };
    out vec4 shade; out float sizes[2];
    void main() {
        Light light = lights[gl_VertexID];
        shade = vec4(light.colour * light.falloff[gl_VertexID] + skew * frame[2], ids[1].x);
        sizes = float[2](zoom, view[1].x + cells[1].x);
        gl_Position = all(flags) ? position : shade;
    }"""
RICH_FRAGMENT = """
    uniform isampler2DArray stack; uniform sampler2DRectShadow shadows[2];
    uniform usamplerBuffer raw;
    layout(std140) uniform Material { vec4 tint; } materials[2];
    in vec4 shade; layout(location = 1) out vec4 results[2];
    void main() {
        results[0] = texture(stack, shade.xyz) + materials[0].tint + materials[1].tint;
        results[1] = vec4(texture(shadows[1], shade.xyz)) + texelFetch(raw, 0);
    }"""


def active(gl, program, kind, count):
    """Return {name: (index, size, type)}."""
    found = {}
    for index in range(gl.get("GetProgramiv", program, count)):
        numbers, name = np.zeros(3, "i4"), ctypes.create_string_buffer(99)
        getattr(gl, kind)(program, index, 99, numbers, numbers[1:], numbers[2:], name)
        assert numbers[0] == len(name.value)
        found[name.value.decode()] = index, *numbers[1:].tolist()
    return found


def interface(ctx):
    stage = Stage(ctx)
    gl, found = stage.gl, {}
    program = stage.use(RICH_VERTEX, RICH_FRAGMENT, captured=["sizes", "gl_Position"])
    for name, (_, *rest) in active(gl, program, "GetActiveAttrib", GL.ACTIVE_ATTRIBUTES).items():
        found["attribute", name] = rest, gl.GetAttribLocation(program, name)
    found["captured"] = active(
        gl, program, "GetTransformFeedbackVarying", GL.TRANSFORM_FEEDBACK_VARYINGS
    )
    parts = ["SIZE", "TYPE", "NAME_LENGTH", "OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"]
    parts.append("IS_ROW_MAJOR")
    uniforms = active(gl, program, "GetActiveUniform", GL.ACTIVE_UNIFORMS)
    for name, (index, *rest) in uniforms.items():
        assert gl.get("GetUniformIndices", program, 1, [name]) == index
        assert gl.text("GetActiveUniformName", program, index) == name
        one = program, 1, np.array([index], "u4")
        rest += [gl.get("GetActiveUniformsiv", *one, getattr(GL, "UNIFORM_" + p)) for p in parts]
        found["uniform", name] = rest, stage.location(name) >= 0
    parts = ["DATA_SIZE", "NAME_LENGTH", "ACTIVE_UNIFORMS", "REFERENCED_BY_VERTEX_SHADER"]
    for index in range(gl.get("GetProgramiv", program, GL.ACTIVE_UNIFORM_BLOCKS)):
        name = gl.text("GetActiveUniformBlockName", program, index)
        assert gl.GetUniformBlockIndex(program, name) == index
        names = [getattr(GL, "UNIFORM_BLOCK_" + part) for part in parts]
        found["block", name] = [gl.get("GetActiveUniformBlockiv", program, index, n) for n in names]
    for name in ("results", "results[1]", "shade"):
        found["output", name] = (
            gl.GetFragDataLocation(program, name),
            gl.GetFragDataIndex(program, name),
        )
    found["elements"] = [gl.GetAttribLocation(program, n) for n in ("ids[1]", "ids[2]")]
    for name in [
        "shadows",
        "shadows[1]",
        "shadows[2]",
        "shadows[01]",
        "lights",
        "lights[1].falloff[1]",
    ]:
        found["location", name] = stage.location(name) >= 0
    for name in ["ACTIVE_UNIFORM", "ACTIVE_ATTRIBUTE", "TRANSFORM_FEEDBACK_VARYING"]:
        found[name] = gl.get("GetProgramiv", program, getattr(GL, name + "_MAX_LENGTH"))
    return found, gl.GetError()


def test_introspection(ctx, reference):
    assert interface(ctx) == reference(interface)


def uniform_values(ctx):
    stage = Stage(ctx)
    gl, at = stage.gl, stage.location
    program = stage.use(RICH_VERTEX, RICH_FRAGMENT)

    def read(name):
        types = {"fv": "f4", "iv": "i4"}.items()
        return [gl.get("GetUniform" + t, program, at(name), dtype=d, count=6) for t, d in types]

    found = [read("skew"), read("flags")]
    for transpose in (False, True, False):
        gl.UniformMatrix2x3fv(at("skew"), 1, transpose, np.arange(6, dtype="f4") * 1.3 - transpose)
        found.append(read("skew"))
    gl.Uniform2f(at("flags"), -0.0, 0.25)
    found.append(read("flags"))
    gl.Uniform2ui(at("flags"), 7, 0)
    gl.Uniform1fv(at("lights[0].falloff[1]"), 9, np.full(9, 2.75, "f4"))  # Only one fits.
    gl.Uniform3f(at("lights[1].colour"), 1, 2, 3)
    gl.Uniform3f(at("lights[1].colour"), 4, 5, 6)
    gl.Uniform1iv(at("shadows"), 2, np.array([4, 9], "i4"))
    gl.Uniform4f(-1, 0, 0, 0, 0)
    names = (
        "flags lights[0].falloff lights[0].falloff[1] lights[1].colour lights[1].falloff shadows[1]"
    )
    found += map(read, names.split())
    gl.LinkProgram(program)
    return found, read("skew"), read("lights[1].colour"), gl.GetError()


def test_uniform_values(ctx, reference):
    assert uniform_values(ctx) == reference(uniform_values)


def lifetimes(ctx):
    gl = Raw(ctx)
    program = gl.link(VERSION + VERTEX, VERSION + FRAGMENT)
    shaders = gl.get("GetAttachedShaders", program, 2, None, count=2)

    def alive():
        return [gl.IsProgram(program), *map(gl.IsShader, shaders)]

    found = [alive(), gl.get("GetShaderiv", shaders[0], GL.DELETE_STATUS)]
    gl.DetachShader(program, shaders[0])
    gl.UseProgram(program)
    gl.DeleteProgram(program)
    found += [alive(), gl.get("GetProgramiv", program, GL.DELETE_STATUS)]
    gl.UseProgram(0)
    return found, alive(), gl.GetError()


def test_deletion_waits_for_the_last_use(ctx, reference):
    assert lifetimes(ctx) == reference(lifetimes) == ([[1, 1, 1], 1, [1, 0, 1], 1], [0, 0, 0], 0)


def test_source_is_joined_from_counted_and_terminated_pieces(ctx):
    gl = Raw(ctx)
    shader = gl.CreateShader(GL.VERTEX_SHADER)
    pieces = ["// é\nvoid", " main() {} and more", "\n"]
    gl.ShaderSource(shader, 3, pieces, np.array([-1, 10, 2], "i4"))
    assert gl.text("GetShaderSource", shader) == "// é\nvoid main() {}\n"
    short, length = ctypes.create_string_buffer(b"?" * 8), np.zeros(1, "i4")
    gl.GetShaderSource(shader, 3, length, short)
    assert (short.raw[:4], length[0]) == (b"//\0?", 2)


def test_a_failed_link_leaves_the_program_in_use_as_it_was(ctx):
    stage = Stage(ctx)
    gl, program = stage.gl, stage.use()
    gl.AttachShader(program, gl.CreateShader(GL.GEOMETRY_SHADER))
    gl.LinkProgram(program)
    assert not gl.get("GetProgramiv", program, GL.LINK_STATUS)
    assert gl.text("GetProgramInfoLog", program)
    stage.draw(rectangle(), GREEN)
    assert stage.colours() == [as_bytes(GREEN)]


@pytest.mark.parametrize(("unit", "valid"), [(0, False), (1, True)])
def test_validation_finds_two_kinds_of_sampler_on_one_unit(ctx, unit, valid):
    stage = Stage(ctx)
    program = stage.use(
        fragment="""uniform sampler2D a; uniform sampler3D b; in vec4 shade; out vec4 result;
        void main() { result = texture(a, shade.xy) + texture(b, shade.xyz); }"""
    )
    stage.gl.Uniform1i(stage.location("b"), unit)
    stage.gl.ValidateProgram(program)
    assert stage.gl.get("GetProgramiv", program, GL.VALIDATE_STATUS) == valid


def test_geometry_layout(ctx):
    stage = Stage(ctx)
    layout = "layout(lines_adjacency) in; layout(triangle_strip, max_vertices = 7) out;"
    program = stage.use(fragment=None, geometry=layout + "void main() { EmitVertex(); }")
    names = GL.GEOMETRY_INPUT_TYPE, GL.GEOMETRY_OUTPUT_TYPE, GL.GEOMETRY_VERTICES_OUT
    found = [stage.gl.get("GetProgramiv", program, name) for name in names]
    assert found == [GL.LINES_ADJACENCY, GL.TRIANGLE_STRIP, 7]
