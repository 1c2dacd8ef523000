"""Models, materials, lights, cameras and key frames in one scene."""

import json

import numpy as np
import pytest
from PIL import Image

import rasterpipe
from rasterpipe import scene
from tests.scene.helpers import (
    BLACK,
    BLUE,
    GREEN,
    ON_BLACK,
    RED,
    TETRAHEDRON,
    WHITE,
    only_color,
    quarters,
    write,
    write_sky,
)

PLAIN = ON_BLACK + 'samples = 1\nenvironment.tone_mapping = "none"\n'
SQUARE = "v 10 10 0\nv 14 10 0\nv 14 14 0\nv 10 14 0\nf 1 2 3 4\n"


def unlit(material, keys="", mesh="quad"):
    return f'[[objects]]\nmesh = "{mesh}"\nmaterial = {{ unlit = true, {material} }}\n{keys}\n'


def shaded(keys):
    return f'[[objects]]\nmesh = "quad"\nshader = "unlit"\n{keys}\n'


def outputs(ctx, text, frame=0, **options):
    loaded = scene.load(write("a.toml", text), scene.Options(size=(16, 16), **options))
    with scene.Renderer(ctx, loaded) as renderer:
        return renderer.outputs(frame)


def test_a_materials_colour_is_srgb(render):
    assert only_color(render(PLAIN + unlit('color = "#3377cc"'))) == (0x33, 0x77, 0xCC, 255)


def test_a_materials_texture_is_upright_and_repeats_from_the_bottom_left(render):
    Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)).save("t.png")
    texture = 'texture = { file = "t.png", filter = "nearest" }'
    assert quarters(render(PLAIN + unlit(texture))) == [RED, GREEN, BLUE, WHITE]
    assert only_color(render(PLAIN + unlit(texture + ", repeat = [0.5, 0.5]"))) == BLUE


def test_a_normal_texture_has_green_up(ctx):
    Image.new("RGB", (1, 1), (128, 218, 218)).save("n.png")
    text = PLAIN + '[[objects]]\nmesh = "quad"\nmaterial.normal_texture = "n.png"'
    assert outputs(ctx, text)["normals"][8, 8] == pytest.approx([0, 0.707, 0.707], abs=0.01)


def test_instances_with_a_material(render):
    keys = """instances.offsets = [[-0.5, 0.5, 0], [0.5, -0.5, 0]]
        instances.scales = [0.5, 0.5]
        instances.colors = ["#f00", "#00f"]"""
    assert quarters(render(PLAIN + unlit('color = "#fff"', keys))) == [RED, BLACK, BLACK, BLUE]


def test_shaders_and_materials_hide_each_other_by_depth(ctx):
    text = 'shader = "unlit"\n' + PLAIN + unlit('color = "#f00"', "position = [0, 1, 0]")
    text += shaded('color = "#0f0"\nposition = [-1, 1, 1]\ncull = "back"')
    text += shaded('color = "#00f"\nposition = [1, 0, -1]\nscissor = [0.5, 0, 0.5, 1]')
    drawn = outputs(ctx, text)
    assert quarters(drawn["color"]) == [GREEN, RED, WHITE, BLUE]
    corners = np.ix_([3, 12], [3, 12])
    assert drawn["ids"][corners].tolist() == [[2, 1], [0, 3]]
    assert drawn["depth"][corners].ravel() == pytest.approx([4, 5, np.inf, 6], abs=1e-3)
    assert drawn["normals"][corners][..., 2].tolist() == [[1, 1], [0, 1]]


def test_a_blending_object_is_drawn_over_a_material(render):
    text = PLAIN + shaded('color = "#00f3"\nposition = [0, 0, 1]') + unlit('color = "#f00"')
    assert only_color(render(text)) == (204, 0, 51, 255)


def test_depth_in_perspective_is_along_the_axis(ctx):
    depth = outputs(ctx, "camera.position = [0, 0, 2]\n" + shaded(""))["depth"]
    assert depth == pytest.approx(np.full((16, 16), 2), abs=1e-5)


def test_a_model_is_fitted_placed_and_given_a_material(render):
    write("m.obj", SQUARE)
    text = '[[models]]\nfile = "m.obj"\nfit = true\nposition = [1, 1, 0]\n'
    text += 'material = { unlit = true, color = "#0f0" }'
    assert quarters(render(PLAIN + text)) == [BLACK, GREEN, BLACK, BLACK]


def test_a_texture_on_a_model_without_coordinates_gets_a_warning():
    write("m.obj", SQUARE)
    loaded = scene.load(write("a.toml", 'models = [{ file = "m.obj", material.texture = "dots" }]'))
    assert "models[0].material: m.obj lacks texture coordinates" in loaded.warnings[0]


def test_up_turns_that_axis_to_y(ctx):
    write("m.obj", SQUARE)
    normals = outputs(ctx, 'models = [{ file = "m.obj" }]', up="Z")["normals"]
    assert normals[8, 8] == pytest.approx([0, 1, 0], abs=1e-4)


def test_a_model_as_a_mesh_for_a_shader(render):
    write("m.obj", SQUARE)
    text = (
        '[[objects]]\nmesh = "m.obj"\nshader = "normals"\nposition = [-14, -14, 0]\ncull = "back"'
    )
    assert quarters(render(ON_BLACK + text)) == [BLACK, BLACK, (128, 128, 255, 255), BLACK]


@pytest.mark.parametrize("kind", ["directional", "point", "spot"])
def test_a_light_has_its_colour_and_casts_a_shadow(render, kind):
    text = PLAIN + "environment.intensity = 0\n"
    text += f'[[lights]]\ntype = "{kind}"\nposition = [-4, 0, 4]\ncolor = "#f00"\nshadows = true\n'
    text += '[[objects]]\nmesh = "quad"\nmaterial = {}\n'
    text += '[[objects]]\nmesh = "quad"\nmaterial = {}\nposition = [-2, 1, 2]\n'
    shadow, _, lit, _ = quarters(render(text))
    assert (shadow, lit[1:3]) == (BLACK, (0, 0))
    assert lit[0] > 100
    assert quarters(render(text + "casts_shadows = false"))[0][0] > 100


def test_an_environment_lights_and_shows():
    options = {"environment": write_sky("sky.hdr"), "orbit": (0, 0), "size": (32, 32)}
    write("a.toml", 'environment.visible = true\nobjects = [{ mesh = "sphere", material = {} }]')
    pixels = rasterpipe.render("a.toml", **options).astype(int)
    blueness = pixels[..., 2] - pixels[..., 0]
    assert min(blueness[0, 0], blueness[6, 16], -blueness[25, 16], -blueness[31, 0]) > 20


def test_framing_holds_objects_with_shaders_and_whole_motions(ctx):
    text = unlit('color = "#fff"', "position = { 0s = [0, 0, 0], 1s = [0, 5, 0] }")
    text += shaded("position = [5, 0, 0]")
    for frame in (0, 30):
        ids = outputs(ctx, text, frame)["ids"]
        assert set(ids.ravel()) == {0, 1, 2}
        assert not (ids[[0, -1]].any() or ids[:, [0, -1]].any())


@pytest.mark.parametrize("camera", ["", "camera.position = [0, 0, 6]\n"])
def test_orbit_and_turntable_go_the_same_way(ctx, camera):
    text = camera + unlit('color = "#fff"', mesh="cube")
    facing = [
        outputs(ctx, text, orbit=(90, 0)),
        outputs(ctx, text, 1, orbit=(0, 0), turntable=True, frames=4),
        outputs(ctx, text, 30, set=["camera.orbit={ 0s = [0, 50], 1s = [90, 0] }"]),
    ]
    for drawn in facing:
        assert drawn["normals"][8, 8] == pytest.approx([1, 0, 0], abs=1e-4)


def test_zoom_magnifies(ctx):
    assert np.count_nonzero(outputs(ctx, ON_BLACK + shaded(""), zoom=0.5)["ids"]) == 8 * 8


def test_a_models_own_camera(ctx):
    lens = {"name": "Top", "type": "perspective", "perspective": {"yfov": 0.5, "znear": 0.1}}
    nodes = [{"camera": 0, "translation": [0, 0, 3]}]
    gltf = {"asset": {"version": "2.0"}, "cameras": [lens], "nodes": nodes}
    write("c.gltf", json.dumps(gltf | {"scenes": [{"nodes": [0]}]}))
    write("m.obj", TETRAHEDRON)
    text = (
        'models = [{ file = "m.obj", scale = 0.1, position = [0, 0, -9] }, { file = "c.gltf" }]\n'
    )
    text += "camera.position = [5, 5, 5]\n" + shaded("")
    for camera in ("Top", 0):
        assert outputs(ctx, text, camera=camera)["depth"][8, 8] == pytest.approx(3)


@pytest.mark.parametrize(
    ("keys", "reds"),
    [
        ("", [0, 0, 40, 160, 160]),
        (', ease = "smooth"', [0, 0, 25, 160, 160]),
        (', ease = "step"', [0, 0, 0, 160, 160]),
        (", loop = true", [0, 0, 40, 0, 40]),
    ],
)
def test_key_frames(ctx, keys, reds):
    text = ON_BLACK + shaded(f'color = {{ 1.5s = "#a00000", "0.5s" = "#000"{keys} }}')
    loaded = scene.load(write("a.toml", text), scene.Options(size=(2, 2), fps=4))
    with scene.Renderer(ctx, loaded) as renderer:
        assert [renderer.render(frame)[0, 0, 0] for frame in (0, 2, 3, 6, 9)] == reds


def test_uniforms_transforms_and_materials_move(render):
    source = "uniform int n; uniform vec3 c; void main() { gl_FragColor = vec4(c * n / 7., 1); }"
    uniforms = 'uniforms = { n = { 0s = 0, 2s = 15 }, c = { 0s = "#000", 1s = "#0f0" } }\n'
    assert only_color(render(f'time = 1\nshader.fragment_source = "{source}"\n{uniforms}')) == GREEN
    keys = "position = { 0s = [9, 0, 0], 1s = [1, 1, 0] }\nscale = { 0s = 5, 1s = [1, 1, 2] }"
    moving = unlit('color = { 0s = "#00f", 1s = "#f00" }', keys)
    for text in (PLAIN + moving, ON_BLACK + shaded(f'color = "#f00"\n{keys}')):
        assert quarters(render("time = 1\n" + text)) == [BLACK, RED, BLACK, BLACK]


GOLD = unlit('color = "#fd0"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (shaded("scale = { 1 = 2 }"), "objects[0].scale.1: expected a key frame's time"),
        (shaded("scale = {}"), "objects[0].scale: expected key frames"),
        (shaded("scale = { 1s = 1, 1.0s = 2 }"), "there are two key frames at 1s"),
        (shaded("position.1s = [1, 2]"), "objects[0].position.1s: expected 3 numbers, not [1, 2]"),
        (shaded('scale = { 1s = 1, ease = "smoth" }'), 'did you mean "smooth"'),
        (shaded("uniforms.u_color = { 0s = 1, 1s = [1, 2] }"), "the same count of numbers"),
        (shaded('uniforms.u_texture.0s = "dots"'), "numbers or colours, not textures"),
        (shaded('material = "gold"'), 'shader: this cannot be used together with "material"'),
        (shaded("casts_shadows = false"), 'this applies only to an object with a "material"'),
        ('[materials.gold]\n[[objects]]\nmesh = "cube"\nmaterial = "glod"', 'did you mean "gold"'),
        (unlit("metallic = 2"), "material.metallic: expected a number from 0 to 1, not 2"),
        (unlit("metallic = 1", mesh="screen"), "the screen takes a shader"),
        ("camera.fov = 20\n" + GOLD, 'camera.fov: this needs a "position"'),
        ('camera.name = "A"\n' + GOLD, "camera.name: scene.toml: the scene has no camera"),
        (GOLD + "[[lights]]\nouter_angle = 9", "lights[0].outer_angle: this is only for a spot"),
        (GOLD + "[[lights]]\nposition = [0, 0, 0]", "this is the light's own position"),
        ('models = [{ file = "no.glb" }]', "models[0].file: no.glb: no such file"),
        ('environment.file = "no.hdr"\n' + GOLD, "environment.file: no.hdr: no such file"),
    ],
    ids=range(18),
)
def test_mistakes(error, text, message):
    assert message in error(text)


def test_a_shader_alone_has_no_depth(ctx):
    with pytest.raises(rasterpipe.InputError, match="a shader alone has no depth"):
        outputs(ctx, 'shader = "unlit"')
