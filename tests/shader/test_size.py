"""Large arrays and long shaders give the right values, from code that stays in proportion."""

import moderngl
import numpy as np
import pytest

from rasterpipe.jit import codegen

WIDTH = 40
X = np.arange(WIDTH)
VERTEX = """#version 330
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }"""


def run(ctx, declarations, body):
    """Return `o` for each `x`. The uniform array `u` holds 0, 3, 6..."""
    program = ctx.program(
        VERTEX,
        f"#version 330\nout int o; uniform int u[300]; {declarations}\n"
        f"void main() {{ int x = int(gl_FragCoord.x); {body} }}",
    )
    if "u" in program:
        program["u"].write(3 * np.arange(program["u"].array_length, dtype="i4"))
    target = ctx.framebuffer(ctx.texture((WIDTH, 1), 1, dtype="i4"))
    target.use()
    ctx.vertex_array(program, []).render(moderngl.TRIANGLES, 3)
    return np.frombuffer(target.read(components=1, dtype="i4"), "i4").tolist()


@pytest.fixture
def texts(monkeypatch):
    """The LLVM text of each fragment kernel."""
    seen, job = [], codegen.Job

    def watch(text, *arguments):
        if "@shade_fragments(" in text:
            seen.append(text)
        return job(text, *arguments)

    monkeypatch.setattr(codegen, "Job", watch)
    return seen


COPIES = {
    "initialiser": (
        "",
        "int a[N] = int[](LIST); a[x] += 1; o = a[x] + a[N - 1 - x % 2] - N;",
        X - X % 2,
    ),
    "in some lanes": (
        "",
        "int a[N], b[N]; a[x] = 5; b[x] = 7; if (x % 3 == 0) b = a; a[x] = 9; o = b[x];",
        np.where(X % 3, 7, 5),
    ),
    "parameters": (
        "void f(int a[N], inout int b[N], out int c[N], int i) { a[i]++; b[i] += a[i]; c = b; }",
        "int a[N], b[N], c[N]; a[x] = x; b[x] = 100; f(a, b, c, x); o = a[x] + b[x] + c[x];",
        3 * X + 202,
    ),
    "result": (
        "int[N] f(int i) { int a[N]; a[i] = 1; if (i < 9) return a; a[i] = 2; return a; }",
        "o = f(x)[x];",
        np.where(X < 9, 1, 2),
    ),
    "structure": (
        "struct S { bool on; ivec2 a[N]; int last; };",
        "S s[2]; s[1].a[x].y = x; s[1].last = 7; s[1].on = true;"
        "S t = s[x & 1]; s[1].last = 0; o = t.a[x].y + t.last + int(t.on);",
        X % 2 * (X + 8),
    ),
    "selection": (
        "",
        "int a[6 * N], b[6 * N]; a[x] = 5; b[x] = 7; b = x % 3 == 0 ? a : b; o = b[x];",
        np.where(X % 3, 7, 5),
    ),
    "construction": (
        "struct S { int first; int a[6 * N]; bool last; };",
        "int a[6 * N]; a[x] = x; S s = S(100, a, x < 9); o = s.first + s.a[x] + int(s.last);",
        100 + X + (X < 9),
    ),
    "comparison": (
        "struct S { bool on; float a[6 * N]; };",
        "S s, t; s.on = x == 6; s.a[6 * N - 1 - x] = x % 3; t.a[x] = -0.0;"
        "o = int(s == t) + 2 * int(s.a != t.a);",
        np.where(X % 3, 2, X != 6),
    ),
    "uniform": (
        "int f(int a[300], int i) { return a[i]; }",
        "int b[300] = u; b[x] += N; o = f(u, x + 1) + b[x] + b[299] - N;",
        6 * X + 900,
    ),
}


@pytest.mark.parametrize("name", COPIES)
def test_copying_an_array_takes_no_more_code_as_it_grows(ctx, texts, name):
    declarations, body, expected = COPIES[name]
    for length in (50, 2000):
        numbers = ", ".join(map(str, range(length)))
        defines = f"\n#define N {length}\n#define LIST {numbers}\n"
        assert run(ctx, defines + declarations, body) == expected.tolist()
    short, long = (text.count("\n") for text in texts)
    assert long < 1.5 * short


def test_many_indexed_accesses_share_their_code(ctx, texts):
    for count in (40, 80):
        steps = " ".join(f"a[(x + {i}) % 7] += u[x + {i}];" for i in range(count))
        expected = [sum(3 * (x + i) for i in range(0, count, 7)) for x in X]
        assert run(ctx, "", f"int a[7]; {steps} o = a[x % 7];") == expected
    short, long = (text.count("extractelement") for text in texts)
    assert long == short


def test_a_matrix_that_is_indexed_often_needs_no_choice_for_each_cell(ctx, texts):
    steps = " ".join(f"m[(x + {i}) % 4][u[{i}] % 4] += {i}.0;" for i in range(40))
    cell = [sum(i for i in range(40) if (x + i) % 4 == 1 and 3 * i % 4 == 2) for x in X]
    assert run(ctx, "", f"mat4 m = mat4(0); {steps} o = int(m[1][2]);") == cell
    assert texts[0].count(" select ") < 40 * 16


def test_a_long_block_is_split_without_changing_its_result(ctx, texts):
    steps, expected = "", X.astype("i4")
    for step in range(600):
        steps += f"v = (v ^ v >> {step % 13 + 3}) * {2 * step + 3};"
        expected = (expected ^ expected >> step % 13 + 3) * np.int32(2 * step + 3)
    body = f"int v = x; if (x != 3) {{ {steps} }} else v = 0; o = v;"
    assert run(ctx, "", body) == np.where(X == 3, 0, expected).tolist()
    assert "blockaddress" in texts[0]
