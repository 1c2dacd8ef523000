import pytest

from rasterpipe import glsl
from rasterpipe.glsl.diagnostics import Log
from rasterpipe.glsl.preprocess import preprocess
from tests.glsl.helpers import compile_log


def expanded(source):
    return " ".join(token.text for token in preprocess("vertex", source, Log()).tokens).strip()


@pytest.mark.parametrize(
    ("source", "tokens"),
    [
        ("#define A A + 1\nA", "A + 1"),
        ("#define A B\n#define B A\nA B", "A B"),
        ("#define F(x) [x]\nF F (1) F((2, 3)) F(F(4))", "F [ 1 ] [ ( 2 , 3 ) ] [ [ 4 ] ]"),
        ("#define F (x)\nF(1)", "( x ) ( 1 )"),
        ("#define G F\n#define F(x) x x\nG(1)", "1 1"),
        ("#define F() 1\n#define G(x) <x>\nF() G()", "1 < >"),
        ("#define J(a, b) a##b\n#define X 1\n#define X2 ok\nJ(X, 2) J(, X) J(<, <)", "ok 1 <<"),
        ("#define F(x) x\nF(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
        ("#define A 1\nA\n#undef A\nA\n#define A 2\nA", "1 A 2"),
        ("#define A 1 /* two\nlines */ 2\nA", "1 2"),
        ("#define A 1 \\\n 2\nA fl\\\noat __LINE__\n__LINE__", "1 2 float 3 5"),
        ("#if 0\n#if 1/0\n'\n#endif\n#elif 2 > 1\nyes\n#elif 1/0\n#else\nno\n#endif", "yes"),
        ("#if 0 && 1/0 || -7/2 == -3 && -7%2 == -1 && 1<<4 == 020\nyes\n#endif", "yes"),
        ("#define D defined(D) && !defined U\n#if D && !UNKNOWN\nyes\n#endif", "yes"),
        ("#version 330\n#line 7 3\n__LINE__ __FILE__ __VERSION__", "7 3 330"),
        ("#version 150\n#line 7\n__LINE__ GL_core_profile", "8 1"),
        ("// first\n  #  version 300 es\nGL_ES", "1"),
        ("\ufeff#version 330\r\n// é 緑\r\n__LINE__\r__LINE__ // end", "3 4"),
    ],
)
def test_expansion(source, tokens):
    assert expanded(source) == tokens


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("#if 1", "this conditional lacks its '#endif'"),
        ("#if 1\n#else\n#elif 1\n#endif", "'#elif' cannot follow '#else'"),
        ("#if 1 +\n#endif", "expected an integer, found the end of the line"),
        ("#define A 1\n#define A 2", "macro 'A' is already defined differently"),
        ("#define F(a, b) a\nF(1)", "macro 'F' takes 2 argument(s), not 1"),
        ("#define F(a) a\nF(1", "the call of macro 'F' lacks its ')'"),
        ("#define J(a, b) a##b\nJ(+, -)", "joining '+' and '-' gives no token"),
        ("#defin A", "GLSL has no directive '#defin'; did you mean 'define'?"),
        ("#error too old", "#error too old"),
        ("/* open", "this comment never ends"),
        ("#version 100\n#if UNKNOWN\n#endif", "'UNKNOWN' is not a defined macro"),
        ("float x;\n#version 330", "'#version' must come before anything else"),
        (
            "#extension GL_NV_x : require",
            "rasterpipe does not support extension GL_NV_x in GLSL 3.30",
        ),
    ],
)
def test_errors(source, message):
    assert compile_log(source) == message


def test_enabling_an_unknown_extension_only_warns():
    shader = glsl.compile_shader("vertex", "#extension GL_NV_x : enable\nvoid main() {}")
    assert shader.ok and shader.log.startswith("0:1:12: warning: rasterpipe does not support")
