"""Every kind of input is one kind of scene, and options change its keys."""

import json
import pickle
import re
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import rasterpipe
from rasterpipe import scene
from tests.scene.helpers import GREEN, RED, TETRAHEDRON, only_color, refusal, write, write_sky
from tools import scene_schema
from tools.references import ROOT, SCENES

COLORED = "uniform vec3 u_tint; void main() { gl_FragColor = vec4(u_tint, 1); }"
EXAMPLES = [
    pytest.param(suffix, text, id=f"{page}-{number}")
    for page in ("scenes.md", "shaders.md")
    for number, (suffix, text) in enumerate(
        re.findall(r"```(toml|json|glsl)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    )
]


def picture(path, **options):
    return rasterpipe.render(path, **{"size": (32, 24)} | options)


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(scene_schema.PATH.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize(("suffix", "text"), EXAMPLES)
def test_the_manuals_examples_draw_something_and_fit_the_schema(suffix, text, validator):
    write("statue.obj", TETRAHEDRON)
    write_sky("sky.hdr")
    pixels = picture(write(f"example.{suffix}", text), size=(48, 32))
    assert len(np.unique(pixels.reshape(-1, 4), axis=0)) > 3
    if suffix != "glsl":
        validator.validate((tomllib if suffix == "toml" else json).loads(text))


def test_the_published_schema_is_current():
    assert scene_schema.PATH.read_text() == scene_schema.text(), "run python -m tools.scene_schema"


def test_the_schema_takes_the_gallery_and_refuses_mistakes(validator):
    for path in SCENES.values():
        validator.validate(tomllib.loads(path.read_text()))
    for wrong in ({"colour": 1}, {"size": [1]}, {"camera": {"fov": {"soon": 1}}}, {"samples": 3}):
        assert not validator.is_valid(wrong)


def test_json_draws_what_toml_does():
    data = tomllib.loads(SCENES["shapes"].read_text())
    Path("a.JSON").write_bytes(json.dumps(data, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    assert np.array_equal(picture("a.JSON"), picture(SCENES["shapes"]))


def test_a_bare_model_is_a_scene_of_one_key():
    model = write("my model.OBJ", TETRAHEDRON)
    written = write("a.toml", 'models = [{ file = "my model.OBJ" }]')
    assert np.array_equal(picture(model), picture(written))
    assert scene.load(written).inputs == {written, model}


def test_a_loaded_scene_needs_none_of_its_files(ctx):
    files = [write("m.obj", TETRAHEDRON), write("s.frag", COLORED), write_sky("sky.hdr")]
    text = 'shader = "s.frag"\nenvironment.file = "sky.hdr"\nmodels = [{ file = "m.obj" }]'
    files.append(write("a.toml", text + '\nobjects = [{ mesh = "torus", color.0s = "#f00" }]'))
    loaded = scene.load("a.toml", scene.Options(size=(32, 24)))
    assert {path.name for path in loaded.inputs} == {path.name for path in files}
    expected, sent = scene.draw(ctx, loaded), pickle.dumps(loaded)
    for path in files:
        path.unlink()
    assert np.array_equal(scene.draw(ctx, pickle.loads(sent)), expected)


@pytest.mark.parametrize(
    "setting",
    [
        ["u_tint=#0f0"],
        ["u_tint=0,1,0"],
        ["u_tint = [0, 1, 0]"],
        ['uniforms.u_tint="#0f0"'],
        ["u_tint=1,1,1", "u_tint[0]=0", "u_tint.2=0"],
        "u_tint=#0f0",
        {"u_tint": np.array([0, 1, 0])},
        {"uniforms": {"u_tint": (0, 1, 0)}},
        ["objects.0.mesh=screen", "objects[0].shader=unlit", "objects.0.color=#0f0"],
    ],
)
def test_set(setting):
    assert only_color(picture(write("a.frag", COLORED), set=setting)) == GREEN


def test_set_finds_a_file_where_it_was_typed():
    write("deep/a.toml", 'shader = "missing.frag"\nuniforms.u_tint = "#f00"')
    write("b.frag", COLORED)
    assert only_color(picture("deep/a.toml", set=["shader=b.frag"])) == RED


def test_named_options_come_last():
    text = 'shader = "unlit"\nsize = [5, 5]\nframes = 9\nfps = 10'
    options = scene.Options(size=(2, 3), time=1, set=["size=4,4", "frames=7"])
    loaded = scene.load(write("a.toml", text), options)
    assert (loaded.size, loaded.frames, loaded.clock.instant(5).time) == ((2, 3), 7, 1.5)
    assert scene.load(write("b.frag", COLORED), scene.Options(turntable=True)).frames == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": ["u_tint"]}, 'set: expected KEY=VALUE, not "u_tint"'),
        ({"set": ["u_tnt=1"]}, 'u_tnt: this is neither a key nor a uniform; did you mean "u_tint"'),
        ({"set": ["backgrond=#fff"]}, 'did you mean "background"'),
        ({"set": ["camra.fov=3"]}, 'did you mean "camera"'),
        ({"set": ["objects.3.color=#fff"]}, 'has 0 entries, which count from 0, so "3" cannot'),
        ({"set": ["background.red=1"]}, 'background: this is "#000000" and not a table'),
        ({"set": {"u_tint": object}}, "u_tint: a scene cannot hold"),
        ({"samples": 3}, "samples: expected 1 or 4, not 3"),
        ({"frames": 0}, "frames: expected a whole number from 1 to 1000000, not 0"),
        ({"time": float("nan")}, "time: expected seconds, from 0 to 1000000, not NaN"),
        ({"zoom": -1}, "zoom: expected a number from 0.001"),
        ({"orbit": (1,)}, "orbit: expected 2 numbers, not [1]"),
        ({"up": "w"}, 'up: unknown value "w"'),
        ({"background": "#12"}, "background: expected a colour"),
        ({"camera": 0}, "camera.name: there is no model to take a camera from"),
        ({"define": ["2X"]}, '"2X" is not a name for a macro'),
    ],
)
def test_bad_options(options, message):
    assert message in refusal(write("a.frag", COLORED), **options)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"size": }', "this is not valid JSON: Expecting value: line 1 column 10"),
        ("a.json", "[1]", "expected a table of scene keys, not [1]"),
        ("a.json", '{"fps": 1, "fps": 2}', 'the key "fps" is given twice'),
        ("a.json", '{"shader": "\\ud800"}', "this is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.fbx", "Kaydara FBX\0", "this is not a scene, a model or a shader (.toml, .json, .glb"),
    ],
    ids=range(6),
)
def test_bad_files(name, text, message):
    assert re.match(f"{name}: .*{re.escape(message)}", refusal(write(name, text)))


def test_an_error_tells_which_files_were_named():
    write("s.frag", '#include "later.glsl"')
    with pytest.raises(rasterpipe.InputError) as caught:
        scene.load(write("a.toml", 'shader = "s.frag"'))
    assert {path.name for path in caught.value.inputs} == {"a.toml", "s.frag", "later.glsl"}


def test_what_has_no_effect_gets_a_warning():
    loaded = scene.load(write("a.toml", 'shader = "unlit"\n[[lights]]'))
    assert [warning.split(": ")[:2] for warning in loaded.warnings] == [["a.toml", "lights"]]
