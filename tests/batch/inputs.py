"""Small inputs, and ways to run the command as a process of its own."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from rasterpipe.images import read_image

RING = 'size = [40, 30]\n[[objects]]\nmesh = "torus"\n'
# Red is ten times the frame's number.
CLOCK = """
void mainImage(out vec4 color, in vec2 place) {
    color = vec4(float(iFrame) * 10.0 / 255.0, place.y / iResolution.y, 0.25, 1.0);
}
"""
COMMAND = [sys.executable, "-m", "rasterpipe", "render"]


def flat(red):
    return f"void mainImage(out vec4 c, in vec2 p) {{ c = vec4({red}.0 / 255.0, 0, 0, 1); }}"


def red(name):
    return int(read_image(Path(name))[0, 0, 0])


def contents(folder="."):
    """Return every file's bytes, hidden ones too."""
    files = (path for path in sorted(Path(folder).rglob("*")) if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@contextmanager
def started(command, **settings):
    with subprocess.Popen(command, **settings) as process:
        try:
            yield process
        finally:
            process.kill()
