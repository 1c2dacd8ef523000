import pytest

from rasterpipe import cli
from rasterpipe.shader import custom

SKY_VERTEX = """#version 330
in vec3 place;
out vec2 uv;
void main() { uv = place.xy; gl_Position = vec4(place, 1.0); }
"""
SKY_FRAGMENT = """#version 330
uniform uint layers;
uniform float haze;
in vec2 uv;
out vec4 colour;
void main() {
    float gain = 2.0, unused = sin(haze);
    vec2 glow = uv * (gain + 1.0);
    for (uint i = 0u; i < layers; i++) glow *= haze * 2.0;
    if (layers >= 0u) glow.x += 0.25;
    if (gain > 3.0) discard;
    colour = vec4(glow, 0.5, 1.0);
}
"""


@pytest.fixture(autouse=True)
def no_passes(monkeypatch):
    monkeypatch.setattr(custom, "registered", {})


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with a pair of shaders in it."""
    (tmp_path / "sky.vert").write_text(SKY_VERTEX)
    (tmp_path / "sky.frag").write_text(SKY_FRAGMENT)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def shader(folder, capsys):
    """Run the command, check its status, and return what it printed."""

    def run(words, status=0):
        found = cli.run(["shader", *words.split()])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run
