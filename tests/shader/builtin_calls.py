"""Evaluate one built-in over arrays of 32-bit words: as a kernel, as constants, or as GLSL."""

import moderngl
import numpy as np

from rasterpipe.jit.flow import span
from rasterpipe.jit.folding import reinterpret
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import BOOL, I32, PTR, U32
from rasterpipe.jit.value import broadcast, const
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.cells import LANE_TYPES
from rasterpipe.shader.types import VOID, Field, Structure, bases

SPAN = ir.Span(0, 1, 1)


def inputs_of(overload):
    return overload.parameters[: len(overload.parameters) - overload.outputs]


def outputs_of(overload):
    outs = overload.parameters[len(inputs_of(overload)) :]
    return outs if overload.result == VOID else (overload.result, *outs)


def flat_bases(types):
    return [base for type in types for base in bases(type)]


def _apply(name, overload, words):
    words = iter(words)

    def typed(base):
        return next(words) != 0 if base == "bool" else next(words).view(LANE_TYPES[base])

    results = outputs_of(overload)
    whole = Structure("results", tuple(Field("result", type) for type in results))
    arguments = tuple(ir.Expression(type, SPAN) for type in inputs_of(overload))
    op = ir.Op(whole if overload.outputs else overload.result, SPAN, name, arguments)
    values = builtins.apply(op, [list(map(typed, bases(each.type))) for each in arguments])
    assert [value.type for value in values] == [LANE_TYPES[b] for b in flat_bases(results)]
    return [value.to(U32) if value.type is BOOL else value for value in values]


@kernel(PTR, PTR, I32)
def _call(key, source, destination, size):
    name, overload = key
    lanes = target().lanes
    for at in span(0, size, 4 * lanes):
        rows = range(len(flat_bases(inputs_of(overload))))
        words = [load(source + size * row + at, U32, lanes) for row in rows]
        for row, value in enumerate(_apply(name, overload, words)):
            store(destination + size * row + at, broadcast(value, lanes))


def as_kernel(name, overload, words):
    """`words` has a row for each input component, and a multiple of 16 columns."""
    words = np.ascontiguousarray(words)
    results = np.zeros((len(flat_bases(outputs_of(overload))), words.shape[1]), "u4")
    _call.function((name, overload))(words.ctypes.data, results.ctypes.data, 4 * words.shape[1])
    return results


def as_constants(name, overload, words):
    columns = [_apply(name, overload, [const(int(w), U32) for w in column]) for column in words.T]
    rows = [[reinterpret(v.constant, v.type, U32) for v in column] for column in columns]
    return np.array(rows, "u4").T


def as_glsl(ctx, name, overload, words):
    rows = iter(range(len(words)))
    readers = {"float": "uintBitsToFloat", "int": "int", "uint": "uint", "bool": "bool"}
    arguments = [
        f"{type}({', '.join(f'{readers[base]}(word({next(rows)}))' for base in bases(type))})"
        for type in inputs_of(overload)
    ]
    results = outputs_of(overload)
    names = [f"r{number}" for number in range(len(results))]
    call = f"{name}({', '.join(arguments + names[len(names) - overload.outputs :])})"
    components = []
    for variable, type in zip(names, results, strict=True):
        writer = "floatBitsToUint" if type.base == "float" else "uint"
        for column, row in np.ndindex(type.columns, type.rows):
            place = f"[{column}]" * (type.columns > 1) + f"[{row}]" * (type.rows > 1)
            components.append(f"{writer}({variable}{place})")
    program = ctx.program(
        "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 0.25)"
        " - vec4(0.25, 0.25, 0, 0); }",
        f"""#version 450
        uniform usampler2D words;
        out uint result;
        uint word(int row) {{ return texelFetch(words, ivec2(gl_FragCoord.x, row), 0).r; }}
        void main() {{
            {" ".join(f"{type} {variable};" for variable, type in zip(names, results, strict=True))}
            {"" if overload.result == VOID else "r0 = "}{call};
            result = uint[]({", ".join(components)})[int(gl_FragCoord.y)];
        }}""",
    )
    shape = (len(components), words.shape[1])
    texture = ctx.texture(words.shape[::-1], 1, words.tobytes(), dtype="u4")
    texture.filter = (moderngl.NEAREST, moderngl.NEAREST)
    texture.use()
    target = ctx.texture(shape[::-1], 1, dtype="u4")
    ctx.framebuffer(target).use()
    ctx.vertex_array(program, []).render(vertices=3)
    return np.frombuffer(target.read(), "u4").reshape(shape)
