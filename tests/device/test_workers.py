"""The worker pool. Its settings are read once, so each case has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ENDLESS = """
import moderngl, rasterpipe
ctx = rasterpipe.create_context()
program = ctx.program(
    vertex_shader="#version 330\\nvoid main() { gl_Position = vec4(0, 0, 0, 1); VERTEX }",
    fragment_shader="#version 330\\nout vec4 o; void main() { o = vec4(1); FRAGMENT }",
)
target = ctx.simple_framebuffer((200, 200))
target.use()
ctx.point_size = 200
try:
    ctx.vertex_array(program, []).render(moderngl.POINTS, 5000)
    target.read()
    print("finished")
except TimeoutError as error:
    print(error)
"""

FRAME = """
import hashlib, rasterpipe
from tests.device.test_frames import mixed_frame
ctx = rasterpipe.create_context()
for _ in range(3):
    picture, counts = mixed_frame(ctx)
    print(hashlib.sha256(picture).hexdigest(), counts)
"""


def run(script, **settings):
    environment = os.environ | {f"RASTERPIPE_{name}": str(v) for name, v in settings.items()}
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=environment, cwd=root, text=True, timeout=120)


@pytest.mark.parametrize(
    ("vertex", "fragment"),
    [
        ("while (gl_Position.x < 1.0) gl_Position.y++;", ""),
        ("", "for (;;) for (int i = 0; i < 9; i++) { o.y++; if (gl_FragCoord.x < 0.0) return; }"),
    ],
)
def test_the_timeout_ends_an_endless_shader(vertex, fragment):
    script = ENDLESS.replace("VERTEX", vertex).replace("FRAGMENT", fragment)
    assert "RASTERPIPE_TIMEOUT" in run(script, TIMEOUT=0.2, THREADS=3)


def test_many_more_threads_than_cores_draw_the_same_frame_every_time():
    lines = (run(FRAME, THREADS=1) + run(FRAME, THREADS=24)).splitlines()
    assert len(lines) == 6
    assert len(set(lines)) == 1
