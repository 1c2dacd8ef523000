"""Runaway input gets an error that names the limit, and long flat input stays shallow."""

import pytest

from rasterpipe import glsl, limits
from rasterpipe.shader import ir

HEAD = "#version 430\nuniform float u; uniform int n; out vec4 o;\n"


def build(statements, declarations=""):
    shader = glsl.compile_shader("fragment", f"{HEAD}{declarations}\nvoid main() {{{statements}}}")
    return glsl.link([shader]) if shader.ok else shader


def series(first, following, count):
    return first + "".join(following.format(i + 1, i) for i in range(count))


NESTED = {
    "brackets": lambda k: (f"o.x = {'(' * k}u{' + 1.0)' * k};",),
    "calls": lambda k: (f"o.x = {'sin(' * k}u{')' * k};",),
    "negations": lambda k: (f"o.x = {'- ' * k}u;",),
    "swizzles": lambda k: (f"o = o{'.wzyx' * k};",),
    "indices": lambda k: (f"int a[2]; o.x = {'a[' * k}n{']' * k};",),
    "ifs": lambda k: (f"{'if (u > 1.0) ' * k}o.x = u;",),
    "loops": lambda k: (f"{'while (u > 1.0) ' * k}break;",),
    "switches": lambda k: (f"{'switch (n) { default: ' * k}o.x = u;{'}' * k}",),
    "macro calls": lambda k: (f"o.x = {'F(' * k}u{')' * k};", "#define F(x) x"),
    "conditions": lambda k: ("", f"#if {'(' * k}1{')' * k}\n#endif"),
    "structures": lambda k: ("", series("struct S0 { int a; };", "struct S{} {{ S{} a; }};", k)),
    "functions": lambda k: (f"f{k}();", series("void f0() {}", "void f{}() {{ f{}(); }}", k)),
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(kind):
    assert build(*NESTED[kind](limits.MAX_NESTING - 5)).ok
    assert "the limit of 1" in build(*NESTED[kind](1200)).log


DOUBLED = series(
    "struct S0 { float a[2]; }; const S0 c0 = S0(float[](1, 2));",
    "struct S{0} {{ S{1} a[2]; }}; const S{0} c{0} = S{0}(S{1}[](c{1}, c{1}));",
    14,
)
TWICE = "void f{0}() {{ f{1}(); f{1}(); }}"
GROWTH = {
    "macros": ("o.x = A30;", series("#define A0 u\n", "#define A{0} A{1} + A{1}\n", 30)),
    "arguments": (f"o.x = {'D(' * 40}u{')' * 40};", "#define D(x) x + x"),
    "pasting": (f"{'D(' * 60}u{')' * 60};", "#define P(x) x##x\n#define D(x) P(x)"),
    "inlining": ("f40();", series("void f0() {}", TWICE, 40)),
    "costly operations": ("f14();", series("void f0() { o = sin(o); }", TWICE, 14)),
    "costly initializer": (
        "",
        series("void f0() { o = sin(o); }", TWICE, 14)
        + "int g() { f14(); return 1; } int h = g();",
    ),
    "comparisons": ("float a[100000], b[100000];" + "o.x += float(a == b);" * 300, ""),
    "inlined selections": (
        "f9();",
        series("float a[9000], b[9000]; void f0() { o.x = (u > o.x ? a : b)[n]; }", TWICE, 9),
    ),
    "constructed constants": (series("", "const S14 d{} = S14(c14.a);", 100), DOUBLED),
    "listed constants": (series("", "const S14 d{} = {{{{c13, c13}}}};", 100), DOUBLED),
    "blocks": ("", series("struct S { int a; };", "uniform B{0} {{ S a{0}[4000]; }};", 3000)),
    "structures": ("", series("struct S0 { int a; };", "struct S{} {{ S{} a, b; }};", 60)),
    "one array": ("float a[100000000];", ""),
    "many arrays": (series("", "float a{}[200000];", 50), ""),
    "uniforms": ("o.x = a[n];", "uniform float a[200000];"),
    "source": (" " * limits.MAX_SOURCE_CHARACTERS, ""),
}


@pytest.mark.parametrize("kind", GROWTH)
def test_growth_is_refused(kind):
    assert "the limit of" in build(*GROWTH[kind]).log


@pytest.mark.parametrize(
    "statements",
    [
        f"o.x = {' + '.join(['u'] * 3000)};",
        f"const float k = {' + '.join(['1.0'] * 3000)}; o.x = k;",
        f"if ({' && '.join(['o.x++ > u'] * 1000)}) o.y = u;",
        " else ".join(f"if (n == {i}) o.x = {i};" for i in range(1000)),
    ],
    ids=["sum", "constant sum", "and", "else if"],
)
def test_long_chains_give_shallow_ir(statements):
    def height(node):
        return 1 + max(map(height, ir.children(node)), default=0)

    assert max(map(height, build(statements).program.fragment.module().main.body)) < 50
