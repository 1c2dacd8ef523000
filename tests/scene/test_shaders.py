"""Bare fragment shaders: their dialects, includes, macros and errors."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rasterpipe
from rasterpipe import scene
from tests.scene.helpers import BLUE, GREEN, RED, WHITE, only_color, quarters, refusal, write

BODY = "void mainImage(out vec4 c, vec2 p) { c = %s; }"
CHECK = "vec4(0, %s, 0, 0)"


def color(text, name="a.frag", **options):
    return only_color(rasterpipe.render(write(name, text), size=(4, 2), **options))


DIALECTS = [
    BODY % "vec4(0, iResolution.z, 0, 0)",
    "#define mainImage(c, p) c = vec4(0, 1, 0, 1)",
    "uniform vec2 iResolution; uniform float iTime;\n" + BODY % (CHECK % "iResolution.x == 4."),
    "#version 300 es\n" + BODY % "vec4(0, iResolution.z, 0, 0)",
    "#version 100\n" + BODY % "vec4(0, iResolution.z, 0, 0)",
    "#version 330 /* a\nb */\n" + BODY % "vec4(0, iResolution.z, 0, 0)",
    "#if 1\n#extension GL_ARB_texture_gather : enable\n#endif\n" + BODY % (CHECK % "iFrame + 1"),
    BODY % (CHECK % "iResolution.z") + "\nvoid main() { mainImage(gl_FragColor, vec2(0)); }",
    "// void main() {}\n" + BODY % (CHECK % "1") + " // The last line has no end.",
    "#ifdef GL_ES\nprecision mediump float;\n#endif\nuniform vec2 u_resolution, u_mouse;\n"
    "varying vec2 v_texcoord; uniform vec3 u_color;\n"
    "void main() { gl_FragColor = vec4(u_mouse.x, u_resolution.y - u_color.x, 0, v_texcoord.x); }",
    "#version 100\nprecision mediump float; uniform vec2 resolution; varying vec2 v_uv;\n"
    "void main() { gl_FragColor = vec4(0, resolution.y, 0, v_uv.x); }",
    "#version 300 es\nprecision mediump float; out vec4 c; void main() { c = vec4(0, 1, 0, 1); }",
    BODY % (CHECK % "unpackHalf2x16(packHalf2x16(vec2(HW_PERFORMANCE))).x"),
    "float noise2(vec2 p) { return 1.; }\n" + BODY % (CHECK % "noise2(p)"),
    "#version 120\nvoid main() { gl_FragColor = vec4(0, 1, 0, 1); }",
]


@pytest.mark.parametrize("text", DIALECTS, ids=range(len(DIALECTS)))
def test_dialects_work_on_both_drivers(text, reference):
    assert color(text, "a.GLSL") == GREEN
    loaded = scene.load("a.GLSL", scene.Options(size=(4, 2)))
    assert only_color(reference(scene.draw, loaded)) == GREEN


def test_the_uniforms_for_time():
    toy = "iTime == 1.75 && iFrame == 7 && iTimeDelta == .25 && iFrameRate == 4."
    toy += " && iDate.w == iTime && iChannelTime[3] == iTime && iMouse == vec4(0)"
    assert color(BODY % (CHECK % toy), time=1, fps=4, frame=3) == GREEN
    viewer = "uniform float u_time, u_delta, time; uniform int u_frame; void main() {"
    viewer += "gl_FragColor = vec4(u_time, u_delta, time, 0) * float(u_frame) / 255.; }"
    assert color(viewer, time=4, fps=2) == (32, 4, 32, 255)


def test_a_uniform_that_only_shares_a_name_with_ours_is_left_alone():
    text = "uniform float u_time = 1.; uniform vec3 time; void main() {"
    assert color(text + "gl_FragColor = vec4(time.x, u_time, 0, 1); }", time=0.5) == GREEN


def test_channels():
    Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)).save("t.png")
    write("toys/a.frag", BODY % "texelFetch(iChannel1, ivec2(p / iResolution.xy * 2.), 0)")
    pixels = rasterpipe.render("toys/a.frag", size=(16, 16), set=["iChannel1=t.png"])
    assert quarters(pixels) == [RED, GREEN, BLUE, WHITE]
    sizes = BODY % (
        CHECK % "iChannelResolution[1] == vec3(2, 2, 1) && iChannelResolution[0].x > 9."
    )
    assert color(sizes, set=["iChannel0=random", "iChannel1=t.png"]) == GREEN
    assert "add --set iChannel1=PICTURE" in refusal("toys/a.frag")


def test_a_shader_names_its_own_channels():
    Path("toys").mkdir()
    Image.new("RGB", (1, 1), (2, 0, 0)).save("toys/t.png")
    read = "texture(iChannel%d, vec2(0.5))"
    head = '#iChannel0 "self"\n#iChannel1 "file://t.png" // Red.\n/*\n#iChannel2 "no.png"\n*/\n'
    write("toys/sum.glsl", head + BODY % f"{read % 0} + {read % 1}")
    text = '#iChannel0 "file://toys/sum.glsl"\n#iChannel3 "self"\n'
    text += BODY % f"vec4({read % 0}.r, {read % 3}.g + {read % 0}.r, 0, 0)"
    assert color(text, frame=2) == (6, 2 + 4 + 6, 0, 255)
    assert color(text, frame=2, set=["iChannel0=toys/t.png"]) == (2, 6, 0, 255)


@pytest.mark.parametrize(
    ("name", "problem"),
    [("https://example.invalid/a.png", "is a URL"), ("file://../a.png", "outside the folder")],
)
def test_a_channel_reaches_only_what_an_include_can(name, problem):
    message = refusal(write("a.frag", f'\n#iChannel0 "{name}"\n' + BODY % "vec4(1)"))
    assert message.startswith("a.frag:2:1: error: ")
    assert problem in message


def test_glslviewers_buffers():
    text = """uniform sampler2D u_buffer0, u_doubleBuffer0;
        void main() {
        #if defined( BUFFER_0 )
            gl_FragColor = vec4(5, 0, 0, 0);
        #elif defined DOUBLE_BUFFER_0
            gl_FragColor = texture2D(u_doubleBuffer0, vec2(0)) + texture2D(u_buffer0, vec2(0));
        #else
            gl_FragColor = texture2D(u_doubleBuffer0, vec2(0)) / 255.;
        #endif
        }"""
    assert color(text, frame=3) == (20, 0, 0, 255)


def test_a_transparent_background_keeps_the_shaders_alpha():
    assert color(BODY % "vec4(1, 0, 0, 0.2)", background="transparent") == (255, 0, 0, 51)


def test_macros():
    text = "#version 330\n#if ON\n" + BODY % "vec4(0, TWICE(HALF), 0, 1)" + "\n#endif"
    assert color(text, define=["ON", "HALF=0.5", "TWICE(x)=(2. * x)"]) == GREEN


def test_includes_look_beside_the_file_and_then_in_the_folders(tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    write(library / "tints" / "green.glsl", '#version 330\n#include "../one.glsl"\n#define G ONE')
    write(library / "one.glsl", "#pragma once\nconst float ONE = 1.;")
    write(library / "near.glsl", "#error the nearer one should win")
    write("Sub Dir/near.glsl", "#include <tints/green.glsl> /* and\n on */\n#include <one.glsl>")
    write("near.glsl", '  #  include "sub dir\\NEAR.glsl" // Twice is once.\n' * 2)
    text = '#include "near.glsl"\n/*\n#include "no.glsl"\n*/' + BODY % (CHECK % "G")
    assert color(text, include=[library]) == GREEN


@pytest.mark.parametrize("macros", [[], ["A"]])
def test_includes_follow_conditions(macros):
    write("one.glsl", "const float ONE = 1.;")
    text = '#ifdef A\n#include "one.glsl"\n#endif\n#include "one.glsl"\n'
    text += '#ifdef B\n#include "no.glsl"\n#endif\n' + BODY % (CHECK % "ONE")
    assert color(text, define=macros) == GREEN
    assert refusal("a.frag", define=["B"]).startswith("a.frag:6:1: error: no.glsl: no such file")


def test_a_cycle_is_an_error_unless_it_is_guarded():
    write("b.glsl", '#include "c.glsl"')
    write("c.glsl", '\n#include "b.glsl"')
    assert refusal(write("a.frag", '#include "b.glsl"')) == (
        "c.glsl:2:1: error: the includes form a cycle: b.glsl -> c.glsl -> b.glsl"
    )
    write("b.glsl", '#ifndef B\n#define B 1\n#include "c.glsl"\n#endif')
    assert color('#include "b.glsl"\n' + BODY % (CHECK % "B")) == GREEN


def test_includes_cannot_multiply_without_end():
    for n in range(40):
        write(f"{n}.glsl", f'#if A\n#include "{n + 1}.glsl"\n#endif\n' * 2)
    assert "too many includes" in refusal(write("a.frag", '#include "0.glsl"'))


def test_an_include_stays_within_the_folders_that_are_allowed(tmp_path_factory):
    outside = write(tmp_path_factory.mktemp("outside") / "one.glsl", "#define ONE 1")
    text = f'#include "{outside}"\n' + BODY % (CHECK % "ONE")
    assert "allow its folder with --root" in refusal(write("a.frag", text))
    assert color(text, root=outside.parent) == GREEN


@pytest.mark.parametrize(
    ("main", "library", "place"),
    [
        ('\n#include "lib/b.glsl"\n' + BODY % "vec4(1)", "\n\nfloat x = y;", "lib/b.glsl:3:"),
        ('#include "lib/b.glsl"\n\n' + BODY % "vec4(iTime, y)", "\n\n\n\n", "a.frag:3:"),
        ('#version 330\n#line 70\n#include "lib/b.glsl"\nint x = y;', "#line 1", "a.frag:4:"),
        ("\n\nvoid mainImage(int wrong) {}", "", "a.frag:3:"),
    ],
)
def test_errors_point_at_the_users_line_on_both_drivers(main, library, place, reference):
    write("lib/b.glsl", library)
    assert refusal(write("a.frag", main), define=["A", "B"]).startswith(place)
    with pytest.raises(rasterpipe.InputError, match=f"^{place}"):
        reference(scene.draw, scene.load("a.frag"))


def test_a_file_of_functions_is_no_shader():
    assert refusal(write("a.glsl", "")) == "a.glsl: error: there is no main() or mainImage()"


def test_includes_as_people_save_them():
    Path("é.glsl").write_bytes(b"\xef\xbb\xbf// caf\xe9\r\n#define ONE \\\r\n 1")
    assert color('#include "é.glsl"\r\n' + BODY % (CHECK % "ONE")) == GREEN
