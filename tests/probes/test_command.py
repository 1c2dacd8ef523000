import json
import os
import subprocess
import sys

import pytest

LIBRARY = "// Directions.\nvec3 away(vec2 p) {\n  return normalize(vec3(p, 0));\n}\n"
TOY = """#include "away.glsl"
const float STEPS[3] = float[](0.0, 0.5, 1.0);
void mainImage(out vec4 color, in vec2 p) {
  color = vec4(away(floor(p) - vec2(2, 1)), 1);
  color.b = STEPS[int(p.x) / 2];
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "away.glsl").write_text(LIBRARY)
    (tmp_path / "toy.frag").write_text(TOY)
    return tmp_path


def check(*arguments, **settings):
    """Return the report of a check that must find something."""
    command = [sys.executable, "-m", "rasterpipe", "debug", "--check", *arguments]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    return done.stdout


def test_one_command_finds_a_nan_and_a_bad_index_in_the_users_own_files(folder):
    found = json.loads(check("toy.frag", "--size", "8x4", "--json"))["findings"]
    assert [(f["file"], f["line"], f["kind"], f["count"], f["pixel"]) for f in found] == [
        ("away.glsl", 3, "nan", 1, [2, 2]),
        ("toy.frag", 5, "index", 8, [6, 0]),
    ]


MESH = """
size = [160, 160]
[[objects]]
mesh = { shape = "sphere", segments = [200, 100] }
shader.vertex_source = '''
in vec3 in_position; out float h;
void main() { h = sqrt(in_position.y); gl_Position = vec4(in_position, 1); }'''
shader.fragment_source = '''
in float h; out vec4 color;
void main() { color = vec4(log(gl_FragCoord.x - 70.0)); if (h > 0.7) discard; }'''
"""


def test_the_report_is_the_same_for_any_threads_and_width(folder):
    (folder / "mesh.toml").write_text(MESH)
    reports = [
        check("mesh.toml", RASTERPIPE_THREADS=threads, RASTERPIPE_VECTOR_BITS=bits)
        for threads, bits in [("1", "128"), ("5", "")]
    ]
    assert reports[0] == reports[1]
    assert reports[0].count("NaN") == 3
