"""The clients, and a virtual environment for each, since their pins conflict."""

import hashlib
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass, field
from pathlib import Path

from tools.mesa import CACHE

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True, slots=True)
class Client:
    """`switches` are what its users set to run on Mesa with no display; only Mesa gets them."""

    program: str
    requirements: tuple[str, ...]
    switches: dict[str, str] = field(default_factory=dict)
    last_python: tuple[int, int] | None = None  # The latest that its pins work with.

    @property
    def can_run(self) -> bool:
        return self.last_python is None or sys.version_info[:2] <= self.last_python

    def python(self) -> Path:
        """Return the interpreter of this client's environment, which is made if need be.

        It holds only the client's packages. Behind them it sees the checkout, and then the
        packages of the running interpreter, so it is quick to make and follows edits.
        """
        inherited = sysconfig.get_path("purelib")
        digest = hashlib.sha256(repr((self.requirements, inherited, sys.version)).encode())
        folder = (
            CACHE / "clients" / f"{self.requirements[0].split('=')[0]}-{digest.hexdigest()[:8]}"
        )
        python, finished = folder / "bin" / "python", folder / "finished"
        if not (finished.exists() and python.exists()):
            venv.create(folder, clear=True, symlinks=True)
            (packages,) = folder.glob("lib/python*/site-packages")
            (packages / "inherited.pth").write_text(f"{CHECKOUT}\n{inherited}\n")
            options = ["--quiet", "--disable-pip-version-check", "--no-warn-conflicts"]
            pip = [str(python), "-m", "pip", "install", *options, *self.requirements]
            subprocess.run(pip, check=True, stdout=sys.stderr)
            finished.touch()
        return python


_PYOPENGL = {"PYOPENGL_PLATFORM": "egl"}
# glcontext has no switch of its own, so the player changes its default from GLX.
_GLCONTEXT = {"CLIENTS_DEFAULT_TO_EGL": "1"}
_PYGLET = {"PYGLET_HEADLESS": "True"}

CLIENTS = {
    "moderngl": Client("moderngl_field", ("moderngl",), _GLCONTEXT),
    "zengl": Client("zengl_bloom", ("zengl==2.7.3",), _GLCONTEXT),
    "pyopengl": Client("pyopengl_terrain", ("PyOpenGL==4.0.0",), _PYOPENGL),
    "pyopengl-legacy": Client("pyopengl_orrery", ("PyOpenGL==3.1.10",), _PYOPENGL),
    "pyrender": Client(
        "pyrender_table", ("pyrender==0.1.45", "numpy<2"), _PYOPENGL | _PYGLET, last_python=(3, 11)
    ),
    "pyglet": Client("pyglet_dashboard", ("pyglet==2.1.19",), _PYGLET),
    "arcade": Client("arcade_level", ("arcade==3.3.3",), {"ARCADE_HEADLESS": "True"}),
    "vispy": Client("vispy_plots", ("vispy==0.17.0", "PyOpenGL==3.1.10"), _PYOPENGL),
    "pyvista": Client(
        "pyvista_flow",
        ("pyvista==0.49.3", "vtk==9.7.3"),
        {"VTK_DEFAULT_OPENGL_WINDOW": "vtkEGLRenderWindow"},
    ),
    "mujoco": Client("mujoco_arm", ("mujoco==4.2.0",), {"MUJOCO_GL": "egl"}),
}
