"""Each key has the effect that the manual gives it, on pixels whose values are known."""

import numpy as np
import pytest
from PIL import Image

import rasterpipe
from rasterpipe import scene
from tests.scene.helpers import BLACK, BLUE, FLAT, GREEN, ON_BLACK, RED, WHITE, only_color, quarters


def flat(keys="", mesh='"quad"'):
    return f'[[objects]]\nmesh = {mesh}\nshader = "unlit"\n{keys}\n'


def screen(declarations, value, keys=""):
    source = f"{declarations} out vec4 color; void main() {{ color = {value}; }}"
    return f'[[objects]]\nmesh = "screen"\nshader.fragment_source = "{source}"\n{keys}\n'


def test_the_result_is_rgba_with_the_top_row_first(render):
    text = ON_BLACK + flat('color = "#f00"\nposition = [-1, 1, 0]')
    assert quarters(render(text)) == [RED, BLACK, BLACK, BLACK]
    pixels = render("size = [5, 3]\n" + text, size=None)
    assert (pixels.shape, pixels.dtype, pixels.flags.c_contiguous) == ((3, 5, 4), np.uint8, True)


def test_objects_are_scaled_then_turned_then_moved(render):
    keys = "scale = [1, 0.5, 1]\nrotation = [0, 0, 90]\nposition = [0.5, 0, 0]"
    assert quarters(render(ON_BLACK + flat(keys))) == [BLACK, WHITE, BLACK, WHITE]


def test_fov_is_the_vertical_angle(render):
    camera = 'background = "#000"\ncamera = { position = [0, 0, 2], fov = 90 }\n'
    assert np.count_nonzero(render(camera + flat(), size=(32, 16))[..., 0]) == 8 * 8


def test_a_camera_may_look_straight_down(render):
    camera = 'background = "#000"\ncamera = { position = [0, 1, 0], fov = 90 }\n'
    pixels = render(camera + flat("position = [1, 0, -1]", '"plane"'))
    assert quarters(pixels) == [BLACK, WHITE, BLACK, BLACK]


@pytest.mark.parametrize(
    "keys",
    [
        'mode = "triangle_strip", indices = [0, 1, 3, 2]',
        'mode = "triangle_fan"',
        "indices = [[0, 1, 2], [0, 2, 3]]",
        "indices = [0, 1, 2, 0, 2, 3]",
    ],
)
def test_inline_meshes_get_normals_that_follow_their_winding(render, keys):
    mesh = f"{{ positions = [[-1, -1], [1, -1], [1, 1], [-1, 1]], {keys} }}"
    text = ON_BLACK + flat('cull = "back"', mesh).replace("unlit", "normals")
    assert only_color(render(text)) == (128, 128, 255, 255)


def test_instances(render):
    keys = """instances.offsets = [[-0.5, 0.5, 0], [0.5, -0.5, 0]]
        instances.scales = [0.5, 0.5]
        instances.colors = ["#f00", [0, 0, 1]]"""
    assert quarters(render(ON_BLACK + flat(keys))) == [RED, BLACK, BLACK, BLUE]
    assert only_color(render(ON_BLACK + flat("instances = 0"))) == BLACK


def test_attributes_take_the_type_that_the_shader_declares(render):
    text = """[[objects]]
        mesh.positions = [[-1, -1], [3, -1], [-1, 3]]
        mesh.attributes.level = [10, 10, 10]
        instances.attributes.pair = [[20, 30]]
        shader.vertex_source = '''
            in vec3 in_position; in int level; in uvec2 pair; flat out vec3 v;
            void main() { v = vec3(level, pair) / 255.0; gl_Position = vec4(in_position, 1); }'''
        shader.fragment_source = "flat in vec3 v; out vec4 c; void main() { c = vec4(v, 1); }"
    """
    assert only_color(render(text)) == (10, 20, 30, 255)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("", "", RED),
        ("", 'depth_test = "off"', GREEN),
        ("", 'depth_test = "greater"', GREEN),
        ("depth_write = false", "", GREEN),
        ('depth_test = "never"', "", GREEN),
        ('cull = "front"', "", GREEN),
        ('cull = "back"', "", RED),
        ('cull = "back"\nscale = [-1, 1, 1]', "", RED),
        ('cull = "back"\nrotation = [0, 180, 0]', "", GREEN),
    ],
)
def test_depth_and_culling(render, first, second, expected):
    near = flat(f'color = "#f00"\nposition = [0, 0, 1]\n{first}')
    assert only_color(render(ON_BLACK + near + flat(f'color = "#0f0"\n{second}'))) == expected


@pytest.mark.parametrize(
    ("blend", "red"),
    [
        ("", 153),  # A translucent colour blends unless told not to.
        ('blend = "none"', 51),
        ('blend = "alpha"', 153),
        ('blend = "premultiplied"', 187),
        ('blend = "add"', 221),
        ('blend = "multiply"', 41),
        ('blend = "screen"', 214),
        ('blend = { source = "one", destination = "one", equation = "reverse_subtract" }', 153),
        ('blend = { source = "one", destination = "one", equation = "min" }', 51),
    ],
)
def test_blending(render, blend, red):
    pixels = render(FLAT + 'background = "#c00"\n' + flat(f'color = "#3005"\n{blend}'))
    assert only_color(pixels) == (red, 0, 0, 255)


def test_a_transparent_background_gives_straight_alpha(render):
    text = FLAT + 'background = "#fff0"\n' + flat('color = "#f008"\nposition = [0, 1, 0]')
    assert quarters(render(text))[1:3] == [(255, 0, 0, 136), (0, 0, 0, 0)]


def test_scissor_is_in_fractions_from_the_top_left(render):
    covered = render(ON_BLACK + flat("scissor = [0.25, 0, 0.5, 0.25]"))[..., 0] > 0
    assert covered[:4, 4:12].all()
    assert covered.sum() == 4 * 8


@pytest.mark.parametrize(
    ("declarations", "value", "uniforms"),
    [
        ("uniform vec3 u;", "vec4(u, 1)", 'u = "#00ff00"'),
        ("uniform vec4 u[2];", "u[1]", 'u = ["#f00", "#0f0"]'),
        ("uniform vec4 u[3];", "u[0]", "u = [[0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]]"),
        ("uniform mat2 u;", "vec4(u[0], 0, 1)", "u = [[0, 1], [0, 0]]"),
        ("uniform bool u; uniform uint n;", "vec4(0, u && n > 9u, 0, 1)", "u = true, n = 4e9"),
        ("struct S { float x; }; uniform S u[2];", "vec4(0, u[1].x, 0, 1)", "u = [{}, { x = 1 }]"),
        ("uniform float a, b[2], unused;", "vec4(0, 1, 0, 1)", "unused = 1, b = [1, 2]"),
    ],
)
def test_uniform_values(render, declarations, value, uniforms):
    text = screen(declarations, value, f"uniforms = {{ {uniforms} }}")
    assert only_color(render(text)) == GREEN


def test_uniforms_do_not_carry_over_to_the_next_object(render):
    shader = "uniform vec3 u = vec3(0, 0, 1); uniform float g;", "vec4(u.r, g, u.b, 1)"
    left = screen(*shader, "uniforms = { u = [1, 0, 0], g = 0 }\nscissor = [0, 0, 0.5, 1]")
    right = screen(*shader, "scissor = [0.5, 0, 0.5, 1]")
    assert quarters(render(left + right))[:2] == [RED, BLUE]
    assert quarters(render("uniforms.g = 1\n" + left + right))[:2] == [RED, (0, 255, 255, 255)]


def test_a_texture_shows_upright_and_wraps_as_told(render):
    Image.fromarray(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)).save("t.png")
    texture = 'texture = { file = "t.png", filter = "nearest", wrap = "%s" }\n'
    assert quarters(render(FLAT + flat(texture % "repeat"))) == [RED, GREEN, BLUE, WHITE]
    twice = FLAT + flat(texture + "uniforms.u_repeat = [2, 2]")
    assert tuple(render(twice % "repeat")[15, 8]) == BLUE
    assert tuple(render(twice % "clamp")[15, 8]) == WHITE


def test_mipmaps_average_a_distant_pattern(render):
    text = FLAT + flat('texture = { pattern = "checker", cells = 64, colors = ["#000", "#ccc"]%s }')
    assert only_color(render(text % "")) == (102, 102, 102, 255)
    assert only_color(render(text % ', mipmaps = false, filter = "nearest"')) == BLACK


def test_files_as_people_save_them(tmp_path):
    folder = tmp_path / "mes scènes"
    (folder / "sub dir").mkdir(parents=True)
    shader = "// d\xe9grad\xe9\r\n#version 330\r\nout vec4 c;\r\nvoid main() { c = vec4(0,1,0,1); }"
    (folder / "sub dir" / "é.frag").write_bytes(b"\xef\xbb\xbf" + shader.encode("latin-1"))
    text = "[[objects]]\r\nmesh = 'screen'\r\nshader = 'sub dir\\é.frag'\r\n"
    (folder / "a.TOML").write_bytes(text.encode("utf-8-sig"))
    assert only_color(rasterpipe.render(folder / "a.TOML", size=(2, 2))) == GREEN
    (folder / "a.TOML").write_bytes(text.encode("utf-16"))
    with pytest.raises(rasterpipe.InputError, match="save it as UTF-8"):
        rasterpipe.render(folder / "a.TOML")


def test_a_renderer_draws_the_same_picture_again(ctx, tmp_path):
    keys = "depth_write = false\nscissor = [0, 0, 0.5, 0.5]\ncolor = '#f008'"
    (tmp_path / "a.toml").write_text(FLAT + flat(mesh='"sphere"') + flat(keys))
    with scene.Renderer(
        ctx, scene.load(tmp_path / "a.toml", scene.Options(size=(16, 16)))
    ) as renderer:
        assert np.array_equal(renderer.render(), renderer.render())


def test_one_context_draws_scene_after_scene(ctx, tmp_path, capfd):
    for color, expected in (("#f00", RED), ("#0f0", GREEN), ("#00f", BLUE)):
        (tmp_path / "a.toml").write_text(FLAT + flat(f'color = "{color}"'))
        assert (
            only_color(scene.draw(ctx, scene.load(tmp_path / "a.toml", scene.Options(size=(4, 4)))))
            == expected
        )
    assert capfd.readouterr().err == ""


def test_renderers_can_share_a_context(ctx, reference, tmp_path):
    (tmp_path / "a.toml").write_text(FLAT + flat('color = "#f00"'))
    loaded = scene.load(tmp_path / "a.toml", scene.Options(size=(4, 4)))

    def interleave(ctx):
        with scene.Renderer(ctx, loaded) as renderer:
            return [scene.draw(ctx, loaded), renderer.render(), scene.draw(ctx, loaded)]

    assert only_color(np.array(interleave(ctx) + reference(interleave))) == RED
