"""Shader and program objects: their lives, compiling and linking."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from rasterpipe import glsl, limits
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import (
    GLError,
    below,
    choose,
    invalid_enum,
    invalid_operation,
    not_negative,
)
from rasterpipe.gl.executable import NO_EXECUTABLE, Executable, Request
from rasterpipe.gl.names import Named, name_or_zero
from rasterpipe.gl.registry import VALUES, entry
from rasterpipe.jit import compiler

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.shader.ir import Stage

STAGES: dict[int, Stage] = {
    GL.VERTEX_SHADER: "vertex",
    GL.GEOMETRY_SHADER: "geometry",
    GL.FRAGMENT_SHADER: "fragment",
}
_LATER_STAGES = {
    GL.COMPUTE_SHADER: "compute",
    GL.TESS_CONTROL_SHADER: "tessellation",
    GL.TESS_EVALUATION_SHADER: "tessellation",
    GL.MESH_SHADER_NV: "mesh",
    GL.TASK_SHADER_NV: "task",
}


class Shader(Named):
    def __init__(self, name: int, type: int) -> None:
        super().__init__(name)
        self.type = type
        self.source = ""
        self.compiled = glsl.CompiledShader(STAGES[type], "", False, "")
        self.attachments = 0
        self.deleted = False


class Program(Named):
    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.shaders: list[Shader] = []
        self.executable = NO_EXECUTABLE  # Unless the last link succeeded.
        self.log = ""
        self.valid = False
        self.deleted = False
        # For the next link.
        self.attribute_bindings: dict[str, int] = {}
        self.output_bindings: dict[str, tuple[int, int]] = {}
        self.feedback_varyings: list[str] = []
        self.feedback_mode = GL.INTERLEAVED_ATTRIBS


T = TypeVar("T", Shader, Program)


def find(ctx: Context, name: int, kind: type[T]) -> T:
    found = ctx.shared.programs.objects.get(name)
    if isinstance(found, kind):
        return found
    wanted = kind.__name__
    code = GL.INVALID_VALUE if found is None else GL.INVALID_OPERATION
    raise GLError(code, f"{name} does not name a {wanted.lower()}; use one from glCreate{wanted}")


def linked_executable(ctx: Context, name: int) -> Executable:
    executable = find(ctx, name, Program).executable
    if executable is NO_EXECUTABLE:
        raise invalid_operation(
            f"program {name} is not linked; call glLinkProgram and see glGetProgramInfoLog"
        )
    return executable


def _profile(ctx: Context) -> glsl.Profile:
    return "core" if ctx.core else "compatibility"


def _collect_shader(ctx: Context, shader: Shader) -> None:
    if shader.deleted and not shader.attachments:
        del ctx.shared.programs.objects[shader.name]


def _detach(ctx: Context, program: Program, shader: Shader) -> None:
    program.shaders.remove(shader)
    shader.attachments -= 1
    _collect_shader(ctx, shader)


def collect_program(ctx: Context, program: Program) -> None:
    if all(user.program is not program for user in ctx.shared.contexts):
        del ctx.shared.programs.objects[program.name]
        for shader in program.shaders[:]:
            _detach(ctx, program, shader)
        ctx.shared.objects_changed()


@entry
def glCreateShader(ctx: Context, type: int) -> int:
    if type in _LATER_STAGES:
        raise GLError(
            GL.INVALID_ENUM,
            f"{_LATER_STAGES[type]} shaders are not supported; rasterpipe implements OpenGL 3.3",
        )
    choose("type", type, STAGES)
    names = ctx.shared.programs
    return names.obtain(names.reserve(), lambda name: Shader(name, type)).name


@entry
def glCreateProgram(ctx: Context) -> int:
    names = ctx.shared.programs
    return names.obtain(names.reserve(), Program).name


@entry
def glIsShader(ctx: Context, name: int) -> bool:
    return isinstance(ctx.shared.programs.objects.get(name), Shader)


@entry
def glIsProgram(ctx: Context, name: int) -> bool:
    return isinstance(ctx.shared.programs.objects.get(name), Program)


@entry
def glDeleteShader(ctx: Context, name: int) -> None:
    if name:
        shader = find(ctx, name, Shader)
        shader.deleted = True
        _collect_shader(ctx, shader)


@entry
def glDeleteProgram(ctx: Context, name: int) -> None:
    if name:
        program = find(ctx, name, Program)
        program.deleted = True
        collect_program(ctx, program)


@entry
def glShaderSource(ctx: Context, name: int, count: int, strings: int, lengths: int) -> None:
    shader = find(ctx, name, Shader)
    addresses = memory.read(strings, "P", count)
    sizes = memory.read(lengths, "i", count) if lengths else (-1,) * count
    if not all(addresses):
        raise invalid_operation("one of the strings is a null pointer")
    source = b"".join(map(memory.read_bytes, addresses, sizes))
    # Some clients count the terminator in the length.
    shader.source = memory.decode(source.partition(b"\0")[0])


@entry
def glCompileShader(ctx: Context, name: int) -> None:
    shader = find(ctx, name, Shader)
    with compiler.LOCK:
        shader.compiled = glsl.compile_shader(STAGES[shader.type], shader.source, _profile(ctx))
    if not shader.compiled.ok:
        ctx.debug.compiler_said(shader.compiled.log)


@entry
def glAttachShader(ctx: Context, program_name: int, shader_name: int) -> None:
    program, shader = find(ctx, program_name, Program), find(ctx, shader_name, Shader)
    if shader in program.shaders:
        raise invalid_operation(f"shader {shader_name} is already attached; attach it only once")
    program.shaders.append(shader)
    shader.attachments += 1


@entry
def glDetachShader(ctx: Context, program_name: int, shader_name: int) -> None:
    program, shader = find(ctx, program_name, Program), find(ctx, shader_name, Shader)
    if shader not in program.shaders:
        raise invalid_operation(f"shader {shader_name} is not attached to program {program_name}")
    _detach(ctx, program, shader)


def _own_name(pointer: int) -> str:
    name = memory.read_string(pointer)
    if name.startswith("gl_"):
        raise invalid_operation(f"{name} is a built-in name, which cannot be given a location")
    return name


@entry
def glBindAttribLocation(ctx: Context, name: int, index: int, variable: int) -> None:
    program = find(ctx, name, Program)
    below("index", index, limits.MAX_VERTEX_ATTRIBS)
    program.attribute_bindings[_own_name(variable)] = index


@entry
def glBindFragDataLocationIndexed(
    ctx: Context, name: int, color: int, index: int, variable: int
) -> None:
    program = find(ctx, name, Program)
    below("index", index, 2)
    below(
        "colorNumber",
        color,
        limits.MAX_DUAL_SOURCE_DRAW_BUFFERS if index else limits.MAX_DRAW_BUFFERS,
    )
    program.output_bindings[_own_name(variable)] = color, index


@entry
def glBindFragDataLocation(ctx: Context, name: int, color: int, variable: int) -> None:
    glBindFragDataLocationIndexed(ctx, name, color, 0, variable)


@entry
def glTransformFeedbackVaryings(
    ctx: Context, name: int, count: int, varyings: int, mode: int
) -> None:
    modes = GL.INTERLEAVED_ATTRIBS, GL.SEPARATE_ATTRIBS
    if mode not in modes:
        raise invalid_enum("bufferMode", mode, modes)
    not_negative(count=count)
    if mode == GL.SEPARATE_ATTRIBS:
        below("count", count, limits.MAX_TRANSFORM_FEEDBACK_BUFFERS + 1)
    program = find(ctx, name, Program)
    program.feedback_varyings = list(memory.read_strings(varyings, count))
    program.feedback_mode = mode


@entry
def glLinkProgram(ctx: Context, name: int) -> None:
    program = find(ctx, name, Program)
    users = [user for user in ctx.shared.contexts if user.program is program]
    for user in users:
        user.queries.check_not_capturing()
    request = Request(
        tuple(shader.compiled for shader in program.shaders),
        dict(program.attribute_bindings),
        dict(program.output_bindings),
        tuple(program.feedback_varyings),
        program.feedback_mode == GL.INTERLEAVED_ATTRIBS,
        _profile(ctx),
    )
    linked = request.link()
    if program.executable is not NO_EXECUTABLE:
        ctx.shared.objects_changed()
    program.log, program.valid = linked.log, False
    program.executable = Executable(linked, request) if linked.ok else NO_EXECUTABLE
    if linked.ok:
        for user in users:
            user.executable, user.resources = program.executable, None
    else:
        ctx.debug.compiler_said(linked.log)


@entry
def glValidateProgram(ctx: Context, name: int) -> None:
    program = find(ctx, name, Program)
    conflict = program.executable.unit_conflict()
    program.valid = program.executable is not NO_EXECUTABLE and conflict is None
    if conflict:
        program.log = conflict


@entry
def glUseProgram(ctx: Context, name: int) -> None:
    program = ctx.shared.programs.objects.get(name)
    if ctx.queries.feedback is not None:
        ctx.queries.check_not_capturing()
    if isinstance(program, Program) and program.executable is not NO_EXECUTABLE:
        executable = program.executable
    else:
        program, executable = None, linked_executable(ctx, name) if name else NO_EXECUTABLE
    if executable is not ctx.executable:
        previous = ctx.program
        ctx.program = program
        ctx.executable = executable
        ctx.resources = None
        if previous is not None and previous.deleted:
            collect_program(ctx, previous)


VALUES[GL.CURRENT_PROGRAM] = lambda ctx: name_or_zero(ctx.program)
