"""Every mistake names its file and key. Messages are compared whole."""

from pathlib import Path

import pytest

import rasterpipe

CUBE = '[[objects]]\nmesh = "cube"\n'
POINTS = "positions = [[0, 0], [1, 0], [0, 1]]"


def mesh(keys):
    return f"[[objects]]\nmesh = {{ {keys} }}"


def shaded(declarations, value, keys=""):
    source = f"{declarations} out vec4 color; void main() {{ color = vec4({value}); }}"
    return f'{CUBE}shader.fragment_source = "{source}"\n{keys}'


# fmt: off
MISTAKES = [
    ("", 'there is nothing to draw; add [[objects]], [[models]] or a "shader"'),
    ("backgrond = 1", 'backgrond: unknown key; did you mean "background"?'),
    ("Size = [1, 1]", 'Size: unknown key; did you mean "size"?'),
    (CUBE + 'colour = "#fff"', 'objects[0].colour: unknown key; did you mean "color"?'),
    ("[meshes.ring]\nthicknes = 1", 'meshes.ring.thicknes: unknown key; did you mean "thickness"?'),
    ("[compare]\nx = 1", "compare.x: unknown key; the choices are allowed_percent, threshold"),
    ("[[objects]]", 'objects[0]: the key "mesh" is missing'),
    ('[objects]\nmesh = "cube"', "objects: expected a list of tables, each under a header in "
     "[[double brackets]], not a table"),
    ("version = 2\nlights = []",
     "version: this release reads scene formats up to 1, not 2; upgrade rasterpipe"),
    ('size = "800x600"', 'size: expected [width, height], not "800x600"'),
    ("size = [0, 5]", "size[0]: expected a whole number from 1 to 16384, not 0"),
    ("size = [16384, 16384]", "size: a picture of 16384x16384 is too large: "
     "at most 16384 pixels a side and 67,108,864 in all"),
    ('background = "red"', 'background: expected a colour: "#rrggbb", "#rrggbbaa", '
     'or 3 or 4 numbers from 0 to 1, not "red"'),
    ("background = [255, 0, 0]", "background[0]: expected a number from 0 to 1, not 255"),
    (CUBE + "position = [0, nan, 0]", "objects[0].position[1]: expected a finite number, not NaN"),
    (CUBE + "scale = [1, 2]", "objects[0].scale: expected 1 or 3 numbers, not [1, 2]"),
    (CUBE + "depth_write = 1", "objects[0].depth_write: expected true or false, not 1"),
    (CUBE + "cull = true", 'objects[0].cull: expected one of "none", "back", "front", not true'),
    (CUBE + 'blend = "alfa"', 'objects[0].blend: unknown value "alfa"; did you mean "alpha"?'),
    (CUBE + 'blend.source = "one"', 'objects[0].blend: the key "destination" is missing'),
    (CUBE + "[camera]\ntarget = [3, 2.2, 4]", "camera.target: this is the camera's own position"),
    (CUBE + "[camera]\nfar = 0.1", 'camera.far: this must be greater than "near", which is 0.1'),
    (CUBE + "[camera]\nheight = 2", "camera.height: this applies only to an orthographic camera"),
    ('[[objects]]\nmesh = "spere"',
     'objects[0].mesh: there is no mesh "spere"; did you mean "sphere"?'),
    (CUBE + 'shader = "unlt"',
     'objects[0].shader: there is no shader "unlt"; did you mean "unlit"?'),
    (CUBE + 'texture = "wod"\n[textures.wood]\npattern = "noise"',
     'objects[0].texture: there is no texture "wod"; did you mean "wood"?'),
    (CUBE + 'texture = "wood.png"', "objects[0].texture: wood.png: no such file"),
    (CUBE + 'texture = "scene.toml"', "objects[0].texture: scene.toml: this is not a picture "
     "(PNG, JPEG, WEBP, GIF, BMP, TIFF, TGA)"),
    (CUBE + 'texture = { pattern = "dots", seed = 1 }',
     "objects[0].texture.seed: this applies only to bricks, noise, random"),
    (mesh(""), 'objects[0].mesh: a mesh needs "shape", "file" or "positions"'),
    (mesh('shape = "cube", thickness = 1'),
     "objects[0].mesh.thickness: this does not apply to a cube"),
    (mesh('shape = "cube", segments = [2, 3]'),
     "objects[0].mesh.segments: a cube takes one number, so that its faces' edges meet"),
    (mesh(f'shape = "cube", {POINTS}'),
     'objects[0].mesh.positions: this cannot be used together with "shape"'),
    (mesh("positions = []"), 'objects[0].mesh.positions: the mode "triangles" needs 3, '
     "or a multiple of 3, but there are 0"),
    (mesh(f"{POINTS}, indices = [[1, 2, 3]]"),
     "objects[0].mesh.indices[0]: there is no vertex 3: the 3 positions count from 0"),
    (mesh(f"{POINTS}, uvs = [[0, 0]]"),
     "objects[0].mesh.uvs: expected one entry per position: 3, not 1"),
    (mesh(f"{POINTS}, attributes.a = [1, 2, [3, 4]]"),
     "objects[0].mesh.attributes.a[2]: expected as many numbers as in the first entry: 1"),
    (CUBE + "instances = { count = 2, scales = [1] }",
     "objects[0].instances.scales: expected one entry per instance: 2, not 1"),
    (mesh('shape = "cube", segments = 4096'), "objects[0].mesh: this makes 201,326,592 triangles "
     "in built-in shapes; a scene's limit is 33,554,432"),
    (CUBE + "instances = 4000000000",
     "objects[0].instances: this makes 4,000,000,000 instances; a scene's limit is 16,777,216"),
    (mesh('shape = "knot"') + "\ninstances = 1000000",
     "objects[0]: this makes 24,576,000,000 triangles drawn; a scene's limit is 1,073,741,824"),
    ("a = " + "[" * 5000 + "]" * 5000, "lists or tables are nested too deeply"),
    (CUBE + "uniforms.u_glos = 1",
     'objects[0].uniforms.u_glos: the shader has no uniform "u_glos"; did you mean "u_gloss"?'),
    (CUBE + "uniforms.sun = 1\n", None),
    (CUBE + "uniforms.in_uv = 1\n", None),
    (CUBE + "[uniforms]\nu_ligt = 1",
     'uniforms.u_ligt: the shader has no uniform "u_ligt"; did you mean "u_light"?'),
    (CUBE + "uniforms.u_light = [1, 2]",
     "objects[0].uniforms.u_light: the shader's uniform takes 3 numbers, not 2"),
    (CUBE + "uniforms.u_gloss = [1, 2]",
     "objects[0].uniforms.u_gloss: the shader's uniform takes 1 number, not 2"),
    (CUBE + "uniforms.u_gloss = inf", "objects[0].uniforms.u_gloss: expected finite numbers, "
     "a colour or a texture, not Infinity"),
    (CUBE + 'uniforms.u_gloss = "dots"',
     "objects[0].uniforms.u_gloss: this is not a sampler, so it needs numbers and not a texture"),
    (shaded("uniform int n;", "n", "uniforms.n = 0.5"),
     "objects[0].uniforms.n: the shader takes whole numbers from -2147483648 to 2147483647"),
    (shaded("uniform float a[2];", "a[1]", "uniforms.a = [1, 2, 3]"),
     "objects[0].uniforms.a: the shader's uniform takes 2 numbers, not 3"),
    (shaded("uniform sampler2D s;", "texture(s, vec2(0))"),
     'objects[0]: the shader\'s sampler "s" is given no texture'),
    (shaded("uniform sampler2D s;", "texture(s, vec2(0))", "uniforms.s = 0"),
     "objects[0].uniforms.s: this is a sampler, so it needs the name of a texture"),
    (shaded("", "1", 'texture = "dots"'), None),
    (CUBE + 'shader.vertex_source = "in vec4 in_postion; void main() { gl_Position = in_postion; }"'
     '\nshader.fragment_source = "void main() {}"', 'objects[0]: the vertex shader reads '
     '"in_postion", which the mesh does not have; did you mean "in_position"?'),
]
# fmt: on


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_mistake(error, text, message):
    if message is None:  # The suggestion depends on which uniforms the driver keeps.
        assert "the shader has no uniform" in error(text)
    else:
        assert error(text) == f"scene.toml: {message}"


def test_a_syntax_error_gives_its_line(error):
    assert error("\nsize = ?") == (
        "scene.toml: this is not valid TOML: Invalid value (at line 2, column 8)"
    )


def test_a_missing_file_suggests_its_neighbour(error):
    Path("glows.frag").touch()
    assert error(CUBE + 'shader = "glow.frag"') == (
        'scene.toml: objects[0].shader: glow.frag: no such file; did you mean "glows.frag"?'
    )


def test_oversized_and_deeply_nested_input_is_refused(error):
    assert error("#" * 2**24 + "\n") == "scene.toml: the file is larger than the limit of 16 MiB"
    assert "nested more than 16 deep" in error(CUBE + "uniforms." + "a." * 50 + "b = 1")


BROKEN = "out vec4 color;\nvoid main() {\n    color = missing;\n}\n"


@pytest.mark.parametrize(
    ("start", "line"),
    [("", 3), ("#version 330\n", 4), ("\n\n#version 330\n", 6), ('// #include "a.glsl"\n', 4)],
)
def test_a_compile_error_points_into_the_users_file(error, start, line):
    Path("bad.frag").write_text(start + BROKEN)
    first, source, caret, *_ = error(CUBE + 'shader = "bad.frag"').splitlines()
    assert first.startswith(f"bad.frag:{line}:13: error: ")
    assert source.strip() == "color = missing;"
    assert caret.index("^") == source.index("missing")


def test_a_compile_error_in_inline_text_names_its_key(error):
    message = error(f'{CUBE}shader = "glow"\n[shaders.glow]\nfragment_source = """\n{BROKEN}"""')
    assert message.startswith("scene.toml: shaders.glow.fragment_source:3:13: error: ")


def test_a_link_error_names_both_stages(error):
    message = error(shaded("in vec2 v_color;", "v_color, 0, 1"))
    assert message.startswith(
        "scene.toml: objects[0].shader: the built-in mesh.vert and "
        "scene.toml: objects[0].shader.fragment_source do not link:\n"
    )
    assert "v_color" in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": (0, 5)}, "a picture of 0x5 is empty"),
        ({"size": "64x64"}, "size must be"),
        ({"size": (1.5, 2)}, "size must be"),
        ({"driver": "sytem"}, 'did you mean "system"'),
    ],
)
def test_bad_options(tmp_path, options, message):
    (tmp_path / "a.toml").write_text(CUBE)
    with pytest.raises(rasterpipe.InputError, match=message):
        rasterpipe.render(tmp_path / "a.toml", **options)
