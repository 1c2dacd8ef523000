"""Passes, and feedback that gives the same frame however it is reached."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rasterpipe import scene
from tests.scene.helpers import BLACK, FLAT, GREEN, RED, only_color, quarters, write


def toy(value):
    return f'shader.fragment_source = "void mainImage(out vec4 c, vec2 p) {{ c = {value}; }}"\n'


def at(channel):
    return f"texture(iChannel{channel}, p / iResolution.xy)"


def named(name, body):
    return f'[[passes]]\nname = "{name}"\n{body}\n'


CHANNELS = 'uniforms = { iChannel0 = "a", iChannel1 = "b" }\n'
COUNTER = toy(f"{at(0)} / 255.") + 'uniforms.iChannel0 = "a"\n' + named("a", toy(f"{at(0)} + 1."))

# Every way to remember: itself, a later pass, depth, mipmaps, samples, and a pass that only feeds.
TANGLE = (
    toy(f"fract({at(0)} + {at(1)} + {at(3)})")
    + "size = [24, 16]\nturntable = true\nframes = 7\n"
    + 'uniforms = { iChannel0 = "a", iChannel1 = "b", iChannel2 = "b.depth", iChannel3 = "c" }\n'
    + named("seed", toy("vec4(p / 9., iTime, iFrame) * 0.03"))
    + named("a", toy(f"0.7 * {at(0)} + 0.3 * {at(1)} + 0.1 * {at(2)} + {at(3)}"))
    + 'uniforms.iChannel3 = "seed"\nscale = 0.5\nmipmaps = true\nformat = "rgba16f"\n'
    + named("b", 'samples = 4\n[[passes.objects]]\nmesh = "cube"\ntexture = "b"\nscale = 1.2')
    + "rotation = { 0s = [0, 0, 0], 1s = [200, 0, 0] }\n"
    + '[[passes.objects]]\nmesh = "sphere"\ntexture = "a"\nposition = [1, 1, 1]\ncolor = "#fff8"\n'
    + named("c", toy(f"0.5 * {at(0)}"))
)


def test_a_pass_is_a_texture_the_right_way_up(render):
    quad = (
        '[[passes.objects]]\nmesh = "quad"\nshader = "unlit"\ncolor = "#f00"\nposition = [-1, 1, 0]'
    )
    text = (
        FLAT + 'shader = "unlit"\nuniforms.u_texture = "a"\n' + named("a", quad + '\ntexture = "w"')
    )
    text += '[textures.w]\npattern = "dots"\ncolors = ["#fff", "#fff"]'
    assert quarters(render(text)) == [RED, BLACK, BLACK, BLACK]


def test_a_pass_has_its_own_size_format_and_camera(render):
    top = toy(f"{at(0)} / 255.") + 'uniforms.iChannel0 = "a"\n'
    sizes = toy("vec4(iResolution.xy, 0, 0)")
    assert only_color(render(top + named("a", sizes + "scale = 0.5"))) == (8, 8, 0, 255)
    assert only_color(render(top + named("a", sizes + "size = [3, 7]"))) == (3, 7, 0, 255)
    assert only_color(render(top + named("a", sizes + 'format = "rgba8"'))) == (1, 1, 0, 255)
    eye = toy("u_camera.xyzz").replace("void", "uniform vec3 u_camera; void")
    assert only_color(render(top + named("a", eye + "\ncamera.position = [9, 8, 7]")))[:3] == (
        9,
        8,
        7,
    )


@pytest.mark.parametrize("samples", [1, 4])
def test_a_passes_depth(render, samples):
    camera = 'camera = { projection = "orthographic", position = [0, 0, 2], near = 1, far = 6, '
    text = toy(f"{at(0)}.rrrr") + 'uniforms.iChannel0 = "a.depth"\n' + camera + "height = 2 }\n"
    text += named("a", f'samples = {samples}\nobjects = [{{ mesh = "quad" }}]')
    assert only_color(render(text)) == (51, 51, 51, 255)


def test_an_earlier_pass_is_this_frames_and_a_later_one_the_last_frames(ctx):
    text = toy(f"vec4({at(0)}.r, {at(1)}.r, 0, 0) / 255.") + CHANNELS + "size = [2, 2]\n"
    text += named("a", toy(f"{at(1)} + 1.")) + named("b", toy(f"{at(0)} * 2."))
    with scene.Renderer(ctx, scene.load(write("a.toml", text))) as renderer:
        assert [only_color(renderer.render(n))[:2] for n in range(3)] == [(1, 2), (3, 6), (7, 14)]


def test_feedback_runs_from_time_0(render):
    assert only_color(render("time = 2.3\nfps = 10\n" + COUNTER))[0] == 24
    assert scene.load("scene.toml").remembered


def test_passes_without_feedback_need_no_earlier_frames(render):
    text = toy(at(1)) + CHANNELS + "time = 1e6\n" + named("a", toy("vec4(0, 1, 0, 1)"))
    assert only_color(render(text + named("b", toy(at(0))))) == GREEN
    assert not scene.load("scene.toml").remembered


def test_a_frame_is_the_same_in_any_order(ctx):
    loaded = scene.load(write("a.toml", TANGLE))
    alone = [scene.draw(ctx, loaded, frame).tobytes() for frame in range(7)]
    assert len(set(alone)) == 7

    @settings(max_examples=12)
    @given(st.lists(st.integers(0, 6), min_size=4, max_size=8))
    def check(frames):
        with scene.Renderer(ctx, loaded) as renderer:
            for frame in frames:
                assert renderer.outputs(frame, ["ids", "color"])["color"].tobytes() == alone[frame]

    check()


@pytest.mark.parametrize("time", [0.1, 1 / 3, 0.7])
def test_a_later_start_gives_the_same_frames(ctx, time):
    def frame(number, **options):
        options = scene.Options(turntable=False, **options)
        return scene.draw(ctx, scene.load(write("a.toml", TANGLE), options), number)

    assert np.array_equal(frame(1, time=time), frame(round(time * 30) + 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (named("a", ""), "passes[0]: there is nothing to draw"),
        (named("a b", ""), "passes[0].name: expected letters, digits, _ and -"),
        (named("noise", ""), 'a pass, a texture or a pattern is already called "noise"'),
        (named("a", "") * 2, "passes[1].name: a pass, a texture or a pattern is already"),
        (named("a", "scale = 100"), "passes[0]: a picture of 80000x60000 is too large"),
        (named("a", "scale = 1\nsize = [1, 1]"), "scale: this cannot be used together"),
        (named("glow", toy(at(0)) + 'uniforms.iChannel0 = "glo"'), 'did you mean "glow"'),
        (named("a", 'objects = [{ mesh = "cube", material.texture = "a" }]'), "not by a material"),
        ("".join(named(n, 'shader = "unlit"\nsize = [8192, 8192]') for n in "abc"), "pixels in"),
    ],
    ids=range(9),
)
def test_mistakes(error, text, message):
    assert message in error('shader = "unlit"\n' + text)


def test_endless_feedback_is_refused(error):
    assert "feedback runs for at most 1,000,000 frames" in error("time = 1e6\n" + COUNTER)
