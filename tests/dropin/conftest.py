import os
import subprocess
import sys
import textwrap

import pytest

from rasterpipe import dropin

# It uses only the standard library, so that any Python can run it.
PROBE = """
import ctypes

def renderer():
    egl, gl = ctypes.CDLL("libEGL.so.1"), ctypes.CDLL("libGL.so.1")
    egl.eglGetDisplay.restype = egl.eglCreateContext.restype = ctypes.c_void_p
    gl.glGetString.restype = ctypes.c_char_p
    display = ctypes.c_void_p(egl.eglGetDisplay(None))
    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(0x30A2)
    core = (ctypes.c_int * 5)(0x3098, 3, 0x30FB, 3, 0x3038)
    context = ctypes.c_void_p(egl.eglCreateContext(display, None, None, core))
    egl.eglMakeCurrent(display, None, None, context)
    return (gl.glGetString(0x1F01) or b"none").decode().split()[0]

if __name__ == "__main__":
    print(renderer())
"""


class Shell:
    """Runs commands in a folder that holds probe.py, with none of our variables set."""

    def __init__(self, folder):
        self.folder = folder
        ours = {*dropin.HEADLESS_SWITCHES, "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_NUM_THREADS"}
        self.variables = {name: value for name, value in os.environ.items() if name not in ours}
        self.write("probe.py", PROBE)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def __call__(self, *command, **variables):
        environment = self.variables | {name: str(value) for name, value in variables.items()}
        return subprocess.run(
            command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def run(self, *command, **variables):
        return self(sys.executable, "-m", "rasterpipe", "run", "--", *command, **variables)

    def script(self, text, under_run=True, **variables):
        """Return the words that a script prints. It must end well and say nothing else."""
        path = self.write("script.py", text)
        done = (self.run if under_run else self)(sys.executable, path, **variables)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
