"""The old extensions, through which many PyOpenGL programs reach shaders and framebuffers."""

import ctypes
from xml.etree.ElementTree import parse

import pytest

from rasterpipe.gl import compat, tables, unsupported
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.promoted import EXTENSIONS
from rasterpipe.gl.signatures import ALIASES
from tests.gl.raw import Raw
from tools.gl_registry import DEFAULT_REGISTRY

PROGRAM_OBJECT, SHADER_OBJECT, OBJECT_TYPE = 0x8B40, 0x8B48, 0x8B4E


@pytest.mark.skipif(not DEFAULT_REGISTRY.exists(), reason="needs Debian's khronos-api")
def test_every_call_of_an_advertised_extension_is_implemented():
    extensions = {node.get("name"): node for node in parse(DEFAULT_REGISTRY).iter("extension")}
    calls = [
        command.get("name")
        for name in EXTENSIONS
        for part in extensions[name].findall("require")
        if part.get("api", "gl") == "gl"
        for command in part.findall("command")
    ]
    functions = dict(zip(tables.NAMES, compat.TABLE, strict=True))
    absent = None, unsupported.LATER, unsupported.NOT_IN_CORE
    assert "glGenFramebuffersEXT" in calls
    assert [call for call in calls if functions.get(ALIASES.get(call, call)) in absent] == []


def life_of_handles(ctx):
    gl = Raw(ctx)
    program = gl.link("void main() { gl_Position = ftransform(); }")
    broken = gl.CreateShader(GL.FRAGMENT_SHADER)
    gl.ShaderSource(broken, 1, ["void main() { nonsense; }"], None)
    gl.CompileShader(broken)
    gl.UseProgram(program)
    attached = gl.get("GetAttachedObjectsARB", program, 1, None)
    seen = [
        gl.GetHandleARB(PROGRAM_OBJECT) == program,
        gl.get("GetObjectParameterivARB", program, OBJECT_TYPE),
        gl.get("GetObjectParameterivARB", attached, OBJECT_TYPE),
        gl.get("GetObjectParameterivARB", program, GL.LINK_STATUS),
        gl.get("GetObjectParameterivARB", broken, GL.COMPILE_STATUS),
        gl.get("GetObjectParameterfvARB", broken, GL.SHADER_TYPE, dtype="f4"),
        "nonsense" in gl.text("GetInfoLogARB", broken),
        gl.text("GetInfoLogARB", program),
    ]
    gl.UseProgram(0)
    for handle in (program, broken):
        gl.DeleteObjectARB(handle)
    seen += gl.IsProgram(program), gl.IsShader(broken), gl.GetError()
    gl.get("GetObjectParameterivARB", program, OBJECT_TYPE)
    return [*seen, gl.GetError()]


def test_a_handle_names_a_shader_or_a_program(compatible, reference):
    expected = [True, PROGRAM_OBJECT, SHADER_OBJECT, 1, 0, GL.FRAGMENT_SHADER, True, ""]
    expected += 0, 0, GL.NO_ERROR, GL.INVALID_VALUE
    assert life_of_handles(compatible) == expected
    assert reference.compatible(life_of_handles) == expected


def test_the_names_are_listed_where_pyopengl_looks(compatible):
    names = ctypes.string_at(Raw(compatible).GetString(GL.EXTENSIONS)).split()
    assert {b"GL_ARB_shader_objects", b"GL_EXT_framebuffer_object"} <= set(names)


def test_looking_there_in_the_core_profile_is_an_error_but_no_warning(ctx, caplog):
    assert Raw(ctx).GetString(GL.EXTENSIONS) is None
    assert (ctx.error, caplog.text) == ("GL_INVALID_ENUM", "")


def test_no_call_is_refused_for_being_outside_the_core_profile(compatible):
    assert unsupported.NOT_IN_CORE not in Raw(compatible).loader.context.table


def test_points_report_their_range_under_its_older_name(compatible):
    names = GL.ALIASED_POINT_SIZE_RANGE, GL.POINT_SIZE_RANGE
    old, new = (Raw(compatible).get("GetFloatv", name, dtype="f4", count=2) for name in names)
    assert old == new == [1, 255]
