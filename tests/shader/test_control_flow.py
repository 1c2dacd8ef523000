"""Random structured programs, written in GLSL and in Python at once, must agree in every pixel."""

import random
from textwrap import indent

import moderngl
import numpy as np
import pytest

import rasterpipe

SIZE = 12
VERTEX = """#version 330
    void main() { gl_Position = vec4(gl_VertexID & 2, gl_VertexID & 1, 0, 0) * vec4(2, 4, 0, 0)
                              + vec4(-1, -1, 0, 1); }"""


class Discarded(Exception):
    pass


class Writer:
    """Values stay from 0 to 255. In Python, `g` is `G[0]`, and loops count in their header."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = self.functions = 0

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def value(self, scope, depth=2):
        pick = self.random
        if depth == 0 or pick.random() < 0.3:
            return pick.choice([*scope, *scope[-2:], "G[0]", "u", str(pick.randrange(9))])
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        if pick.random() < 0.15:
            return f"A[{a} & 3]"
        return f"(({a} {pick.choice('+*^')} {b}) & 255)"

    def condition(self, scope):
        return f"({self.value(scope, 1)} & {self.random.choice([1, 3, 6])}) == 0"

    def body(self, scope, depth, jumps):
        glsl, python, scope = [], ["pass"], list(scope)
        for _ in range(self.random.randint(1, 4)):
            first, second = self.statement(scope, depth, jumps)
            glsl.append(first)
            python.append(second)
        return "{" + "\n".join(glsl) + "}", indent("\n".join(python), " ")

    def statement(self, scope, depth, jumps):
        pick, value = self.random, self.value(scope)
        kinds = ["set", "set", "declare", "call", "jump"] + ["if", "if", "for", "do", "switch"] * (
            depth > 0
        )
        target = pick.choice([n for n in scope if n[0] == "v"] + ["G[0]", f"A[{scope[-1]} & 3]"])
        match pick.choice(kinds):
            case "declare":
                scope.append(name := self.fresh())
                return f"int {name} = {value};", f"{name} = {value}"
            case "call" if self.functions:
                other, name = pick.choice([n for n in scope if n[0] == "v"]), self.fresh()
                call = f"f{pick.randrange(self.functions)}({value}, {other})"
                scope.append(name)
                return f"int {name} = {call};", f"{name}, {other} = {call}"
            case "jump":
                (first, second), test = pick.choice(jumps)(value), self.condition(scope)
                return f"if ({test}) {first};", f"if {test}: {second}"
            case "if":
                (a, b), (c, d) = (self.body(scope, depth - 1, jumps) for _ in range(2))
                test = self.condition(scope)
                return f"if ({test}) {a} else {c}", f"if {test}:\n{b}\nelse:\n{d}"
            case "for" | "do" as kind:
                i, limit = "i" + self.fresh(), pick.choice(["3", "(u & 3)", f"({value} & 3)"])
                inner = [*jumps[:2], lambda _: ("break",) * 2, lambda _: ("continue",) * 2]
                a, b = self.body([*scope, i], depth - 1, inner)
                stop = f"{i} >= {limit}" + (f" and {i}" if kind == "do" else "")
                python = f"for {i} in range(9):\n if {stop}: break\n{b}"
                if kind == "do":
                    return f"int {i} = 0; do {a} while (++{i} < {limit});", python
                return f"for (int {i} = 0; {i} < {limit}; {i}++) {a}", python
            case "switch":
                s, inner = self.fresh(), [*jumps[:2], lambda _: ("break",) * 2]
                (a, b), (c, d), (e, f) = (self.body(scope, depth - 1, inner) for _ in range(3))
                b, d, f = (indent(part, " ") for part in (b, d, f))
                return (
                    f"switch ({value} & 3) {{ case 0: {a} default: {c} break; case 2: {e} }}",
                    f"for {s} in [{value} & 3]:\n if {s} == 0:\n{b}\n"
                    f" if {s} != 2:\n{d}\n else:\n{f}",
                )
        return f"{target} = {value};", f"{target} = {value}"

    def program(self):
        glsl = ["#version 330", "uniform int u; out ivec4 o; int G[1]; int A[4];"]
        python = []
        rarely = self.random.random() < 0.3
        for number in range(3):
            leave = [lambda value: (f"return {value}", f"return {value}, vb")] * 2
            if rarely:
                leave[1] = lambda value: (
                    f"if ({value} == 3) discard",
                    f"{value} == 3 and discard()",
                )
            a, b = self.body(["va", "vb"], 2 + (number == 2), leave)
            glsl.append(f"int f{number}(int va, inout int vb) {{ {a} return va; }}")
            python.append(f"def f{number}(va, vb):\n{b}\n return va, vb")
            self.functions += 1
        glsl.append(
            "void main() { int y = int(gl_FragCoord.y); int r = f2(int(gl_FragCoord.x), y);"
            " o = ivec4(r, y, G[0], A[0] + 3 * A[1] + 5 * A[2] + 7 * A[3]); }"
        )
        return "\n".join(glsl), "\n".join(python)


def discard():
    raise Discarded


def expected_pixel(names, x, y):
    names.update(G=[0], A=[0] * 4)
    try:
        result = names["f2"](x, y)
    except Discarded:
        return [0] * 4
    return [*result, names["G"][0], np.dot(names["A"], [1, 3, 5, 7])]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program(ctx, seed):
    draw_and_compare(ctx, seed)


@pytest.mark.parametrize("seed", range(4))
def test_probes_change_no_pixel_and_raise_no_false_alarm(ctx, seed):
    with rasterpipe.debug(ctx, pixel=(seed, 7), check=True) as report:
        pixels = draw_and_compare(ctx, seed)
    for finding in report.findings:  # The programs do read their global arrays unset.
        assert finding.kind == "unset" and finding.message.startswith(("'G[", "'A["))
    (fragment,) = report.fragments
    outputs = [output.numbers for output in fragment.run.outputs]
    assert outputs == ([] if fragment.rejected_by else [pixels[-8, seed].tolist()])


def draw_and_compare(ctx, seed):
    glsl, python = Writer(seed).program()
    names = {"u": seed * 7 % 11, "discard": discard}
    exec(python, names)
    expected = [[expected_pixel(names, x, y) for x in range(SIZE)] for y in range(SIZE)]
    program = ctx.program(vertex_shader=VERTEX, fragment_shader=glsl)
    if "u" in program:
        program["u"].value = names["u"]
    target = ctx.framebuffer(ctx.texture((SIZE, SIZE), 4, dtype="i4"))
    target.use()
    ctx.vertex_array(program, []).render(moderngl.TRIANGLES, 3)
    pixels = np.frombuffer(target.read(components=4, dtype="i4"), "i4").reshape(SIZE, SIZE, 4)
    assert pixels.tolist() == expected, glsl
    return pixels
