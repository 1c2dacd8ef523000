"""What the front end spells out, run on the driver: order of effects, scopes and constructors."""

import numpy as np
import pytest

from tests.glsl.helpers import versioned

PRELUDE = """
    in int zero;  // Keeps the values from being known while compiling.
    flat out ivec4 result;
    int count = 0;
    int next() { return ++count; }
    void set(out int first, out int second) { first = 7; second = 1; }
"""


def run(ctx, statements, zero=0):
    source = versioned(f"{PRELUDE}\nvoid main() {{ {statements} }}", 430)
    program = ctx.program(vertex_shader=source, varyings=["result"])
    vertices = ctx.buffer(np.int32(zero).tobytes())
    captured = ctx.buffer(reserve=16)
    ctx.simple_framebuffer((1, 1)).use()
    array = ctx.vertex_array(program, [(vertices, "i", "zero")])
    array.transform(captured, ctx.POINTS, 1)
    return np.frombuffer(captured.read(), "i4").tolist()


@pytest.mark.parametrize(
    ("statements", "wanted"),
    [
        ("result = ivec4(count, next(), count, next()) + zero;", [0, 1, 1, 2]),
        ("int i = zero; result = ivec4(i++, i, ++i, i + (i = 9));", [0, 1, 2, 11]),
        ("int i = zero; result[i++] += 5; result[i] = ++i; result.w = i;", [5, 2, 0, 2]),
        ("int i = zero; set(result[i], i); result.w = i;", [7, 0, 0, 1]),
        ("result.x = zero; result.w = (result[result.x] = 2);", [2, 0, 0, 2]),
        ("float f; int i; set(f, i); result = ivec4(f * 1.5, i, zero, 0);", [10, 1, 0, 0]),
        (
            "bool no = zero > 0 && next() > 0, yes = zero > 0 || next() > 0;"
            "result = ivec4(no, yes, zero == 0 ? next() : next() + 10, count);",
            [0, 1, 2, 2],
        ),
        ("int x = zero + 1; { int x = x + 1; result.x = x; } result.y = x;", [2, 1, 0, 0]),
        (
            "for (int i = zero; i < 2; i++)"
            "    switch (i) { case 0: int k = 4; default: result[i] = ++k; }",
            [5, 1, 0, 0],
        ),
        (
            "int i = zero; do { if (i == 1) continue; result[i] = 3; } while (++i < 3);",
            [3, 0, 3, 0],
        ),
        ("for (int i = zero; bool go = i < 2; i += int(go)) result[i] = 1;", [1, 1, 0, 0]),
        ("mat3 m = mat3(mat2(2 + zero)); result = ivec4(m[0].xy, m[2].yz);", [2, 0, 0, 1]),
        ("mat2 m = mat2(mat3(zero, 1, 2, 3, 4, 5, 6, 7, 8)); result = ivec4(m);", [0, 1, 3, 4]),
        ("int a[]; a[2] = 5 + zero; result = ivec4(a[0], a[2], 0xFFFFFFFF, 010);", [0, 5, -1, 8]),
    ],
)
def test_statements(ctx, statements, wanted):
    assert run(ctx, statements) == wanted


@pytest.mark.parametrize("value", [0, 11, 12, 24, 39, 40])
def test_a_long_chain_takes_the_first_branch_that_holds(ctx, value):
    chain = " else ".join(f"if (zero < next()) result.x += {i};" for i in range(40))
    found = run(ctx, f"{chain} else result.y = 1; result.z = count;", zero=value)
    assert found == ([value, 0, value + 1, 0] if value < 40 else [0, 1, 40, 0])


def test_a_long_sum_keeps_every_term(ctx):
    total = " + ".join(f"(zero ^ {i})" for i in range(300))
    assert run(ctx, f"result.x = {total};", zero=5)[0] == sum(5 ^ i for i in range(300))
