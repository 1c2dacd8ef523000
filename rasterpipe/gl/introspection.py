"""What a client can ask about shaders and programs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, choose, invalid_operation, not_negative
from rasterpipe.gl.executable import type_enum
from rasterpipe.gl.programs import Program, Shader, find, linked_executable
from rasterpipe.gl.registry import Answer, answer, entry
from rasterpipe.glsl.reflection import Linked, Port, Uniform, UniformBlock

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

T = TypeVar("T")

_GEOMETRY_PARAMETERS = (GL.GEOMETRY_VERTICES_OUT, GL.GEOMETRY_INPUT_TYPE, GL.GEOMETRY_OUTPUT_TYPE)


def _interface(ctx: Context, name: int) -> Linked:
    """Return a program's interface, which is empty if it is not linked."""
    return find(ctx, name, Program).executable.linked


def _item(items: Sequence[T], index: int) -> T:
    below("index", index, len(items))
    return items[index]


def _longest(names: Iterable[str]) -> int:
    return max(map(memory.stored_size, names), default=0)


def _split_index(name: str) -> tuple[str, int | None]:
    """Take a last subscript off a name."""
    stem, bracket, digits = name.removesuffix("]").rpartition("[")
    plain = digits.isascii() and digits.isdecimal() and len(digits) < 10
    if bracket and name.endswith("]") and plain and digits == str(int(digits)):
        return stem, int(digits)
    return name, None


@entry
def glGetShaderiv(ctx: Context, name: int, parameter: int, output: int) -> None:
    shader = find(ctx, name, Shader)
    parameters = {
        GL.SHADER_TYPE: shader.type,
        GL.DELETE_STATUS: shader.deleted,
        GL.COMPILE_STATUS: shader.compiled.ok,
        GL.INFO_LOG_LENGTH: memory.stored_size(shader.compiled.log),
        GL.SHADER_SOURCE_LENGTH: memory.stored_size(shader.source),
    }
    answer(output, "i", choose("pname", parameter, parameters))


@entry
def glGetShaderInfoLog(ctx: Context, name: int, size: int, length: int, text: int) -> None:
    memory.write_string(find(ctx, name, Shader).compiled.log, size, length, text)


@entry
def glGetShaderSource(ctx: Context, name: int, size: int, length: int, text: int) -> None:
    memory.write_string(find(ctx, name, Shader).source, size, length, text)


@entry
def glGetProgramInfoLog(ctx: Context, name: int, size: int, length: int, text: int) -> None:
    memory.write_string(find(ctx, name, Program).log, size, length, text)


@entry
def glGetAttachedShaders(ctx: Context, name: int, most: int, count: int, output: int) -> None:
    not_negative(maxCount=most)
    shaders = find(ctx, name, Program).shaders[:most]
    memory.write(output, "I", *[shader.name for shader in shaders])
    memory.write(count, "i", len(shaders))


def _geometry_parameter(linked: Linked, parameter: int) -> int:
    layout = linked.program.geometry_layout if linked.program else None
    if layout is None:
        raise invalid_operation("the program has no linked geometry shader to ask about")
    values = layout.max_vertices, vars(GL)[layout.input.upper()], vars(GL)[layout.output.upper()]
    return int(values[_GEOMETRY_PARAMETERS.index(parameter)])


@entry
def glGetProgramiv(ctx: Context, name: int, parameter: int, output: int) -> None:
    program = find(ctx, name, Program)
    linked = program.executable.linked
    if parameter in _GEOMETRY_PARAMETERS:
        return answer(output, "i", _geometry_parameter(linked, parameter))
    names: dict[int, Iterable[str]] = {
        GL.ACTIVE_ATTRIBUTE_MAX_LENGTH: (port.name for port in linked.attributes),
        GL.ACTIVE_UNIFORM_MAX_LENGTH: (uniform.name for uniform in linked.uniforms),
        GL.ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH: (block.name for block in linked.blocks),
        GL.TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH: (port.name for port in linked.feedback),
    }
    if parameter in names:
        return answer(output, "i", _longest(names[parameter]))
    parameters = {
        GL.DELETE_STATUS: program.deleted,
        GL.LINK_STATUS: linked.ok,
        GL.VALIDATE_STATUS: program.valid,
        GL.INFO_LOG_LENGTH: memory.stored_size(program.log),
        GL.ATTACHED_SHADERS: len(program.shaders),
        GL.ACTIVE_ATTRIBUTES: len(linked.attributes),
        GL.ACTIVE_UNIFORMS: len(linked.uniforms),
        GL.ACTIVE_UNIFORM_BLOCKS: len(linked.blocks),
        GL.TRANSFORM_FEEDBACK_VARYINGS: len(linked.feedback),
        GL.TRANSFORM_FEEDBACK_BUFFER_MODE: program.feedback_mode,
    }
    answer(output, "i", choose("pname", parameter, parameters))


def _describe(
    variable: Port | Uniform, room: int, length: int, size: int, type: int, text: int
) -> None:
    memory.write_string(variable.name, room, length, text)
    memory.write(size, "i", variable.length or 1)
    memory.write(type, "I", type_enum(variable.type))


@entry
def glGetActiveAttrib(ctx: Context, name: int, index: int, *outputs: int) -> None:
    _describe(_item(_interface(ctx, name).attributes, index), *outputs)


@entry
def glGetActiveUniform(ctx: Context, name: int, index: int, *outputs: int) -> None:
    _describe(_item(_interface(ctx, name).uniforms, index), *outputs)


@entry
def glGetTransformFeedbackVarying(ctx: Context, name: int, index: int, *outputs: int) -> None:
    _describe(_item(_interface(ctx, name).feedback, index), *outputs)


def _locate(ports: Sequence[Port], pointer: int) -> tuple[int, int]:
    """Return the location and the index of a name or an element, or -1 for both."""
    stem, element = _split_index(memory.read_string(pointer))
    for port in () if stem.startswith("gl_") else ports:
        if port.name == stem and port.location >= 0 and (element is None or element < port.length):
            return port.location + (element or 0) * port.type.columns, port.index
    return -1, -1


@entry
def glGetAttribLocation(ctx: Context, name: int, variable: int) -> int:
    return _locate(linked_executable(ctx, name).linked.attributes, variable)[0]


@entry
def glGetFragDataLocation(ctx: Context, name: int, variable: int) -> int:
    return _locate(linked_executable(ctx, name).linked.outputs, variable)[0]


@entry
def glGetFragDataIndex(ctx: Context, name: int, variable: int) -> int:
    return _locate(linked_executable(ctx, name).linked.outputs, variable)[1]


@entry
def glGetUniformLocation(ctx: Context, name: int, variable: int) -> int:
    executable = linked_executable(ctx, name)
    indices, text = executable.uniform_indices, memory.read_string(variable)
    stem, element = (text, None) if text in indices else _split_index(text)
    if stem in indices:
        uniform = executable.linked.uniforms[indices[stem]]
        if uniform.location >= 0 and (element is None or element < uniform.length):
            return uniform.location + (element or 0)
    return -1


@entry
def glGetUniformIndices(ctx: Context, name: int, count: int, variables: int, output: int) -> None:
    executable = find(ctx, name, Program).executable
    indices = executable.uniform_indices | {
        uniform.name: index for index, uniform in enumerate(executable.linked.uniforms)
    }
    names = memory.read_strings(variables, count)
    memory.write(output, "I", *[indices.get(text, GL.INVALID_INDEX) for text in names])


@entry
def glGetActiveUniformName(ctx: Context, name: int, index: int, *output: int) -> None:
    memory.write_string(_item(_interface(ctx, name).uniforms, index).name, *output)


def _uniform_parameter(uniform: Uniform, parameter: int) -> int:
    default = uniform.block is None
    parameters = {
        GL.UNIFORM_TYPE: type_enum(uniform.type),
        GL.UNIFORM_SIZE: uniform.length or 1,
        GL.UNIFORM_NAME_LENGTH: memory.stored_size(uniform.name),
        GL.UNIFORM_BLOCK_INDEX: -1 if uniform.block is None else uniform.block,
        GL.UNIFORM_OFFSET: -1 if default else uniform.offset,
        GL.UNIFORM_ARRAY_STRIDE: -1 if default else uniform.array_stride,
        GL.UNIFORM_MATRIX_STRIDE: -1 if default else uniform.matrix_stride,
        GL.UNIFORM_IS_ROW_MAJOR: uniform.row_major,
    }
    return choose("pname", parameter, parameters)


@entry
def glGetActiveUniformsiv(
    ctx: Context, name: int, count: int, indices: int, parameter: int, output: int
) -> None:
    uniforms = _interface(ctx, name).uniforms
    chosen = [_item(uniforms, index) for index in memory.read(indices, "I", count)]
    answer(output, "i", tuple(_uniform_parameter(uniform, parameter) for uniform in chosen))


@entry
def glGetUniformBlockIndex(ctx: Context, name: int, block_name: int) -> int:
    text = memory.read_string(block_name)
    for index, block in enumerate(_interface(ctx, name).blocks):
        if block.name in (text, text + "[0]"):
            return index
    return GL.INVALID_INDEX


@entry
def glGetActiveUniformBlockName(ctx: Context, name: int, index: int, *output: int) -> None:
    memory.write_string(_item(_interface(ctx, name).blocks, index).name, *output)


@entry
def glGetActiveUniformBlockiv(
    ctx: Context, name: int, index: int, parameter: int, output: int
) -> None:
    executable = find(ctx, name, Program).executable
    block: UniformBlock = _item(executable.linked.blocks, index)
    parameters: dict[int, Answer] = {
        GL.UNIFORM_BLOCK_BINDING: executable.bindings[index],
        GL.UNIFORM_BLOCK_DATA_SIZE: block.size,
        GL.UNIFORM_BLOCK_NAME_LENGTH: memory.stored_size(block.name),
        GL.UNIFORM_BLOCK_ACTIVE_UNIFORMS: len(block.uniforms),
        GL.UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES: block.uniforms,
        GL.UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER: "vertex" in block.stages,
        GL.UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER: "geometry" in block.stages,
        GL.UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER: "fragment" in block.stages,
    }
    answer(output, "i", choose("pname", parameter, parameters))
