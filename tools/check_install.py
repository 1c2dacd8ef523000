"""Install the project outside the checkout, and render every scene there with Mesa hidden.

    python -m tools.check_install [wheel] [git]

"wheel" builds the working tree, through a source distribution; "git" installs the last commit.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from tools import mesa
from tools.references import FOLDER, ROOT, SCENES, SIZE

# Hiding covers moderngl's way to a driver. This covers every other way.
LOADS_NO_SYSTEM_DRIVER = r"""
import re, sys, rasterpipe
assert rasterpipe.__file__.startswith(sys.prefix), rasterpipe.__file__
rasterpipe.render("scenes/first.toml", size=(64, 64))
loaded = re.findall(r"/lib(?:E?GL|OpenGL|OSMesa|X11|gallium)\S*", open("/proc/self/maps").read())
assert not loaded, loaded
"""


def requirement(source: str, folder: Path) -> str:
    if source == "git":
        return f"git+{ROOT.as_uri()}"
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    return str(wheel)


def check(source: str, folder: Path) -> None:
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    install = [str(programs / "pip"), "install", "--quiet", requirement(source, folder)]
    subprocess.run(install, check=True, cwd=folder)
    for name in ("scenes", "shaders"):
        shutil.copytree(ROOT / name, folder / name)
    # With no other PATH, no compiler can be found either.
    environment = os.environ | mesa.HIDDEN | {"PATH": str(programs), "PYTHONPATH": ""}
    environment["RASTERPIPE_CACHE_DIR"] = str(folder / "cache")

    def run(*command: str) -> None:
        subprocess.run(command, check=True, cwd=folder, env=environment)

    run("python", "-c", LOADS_NO_SYSTEM_DRIVER)
    run("rasterpipe", "info", "-B")
    for name in SCENES:
        run("rasterpipe", "render", f"scenes/{name}.toml", "--size", f"{SIZE[0]}x{SIZE[1]}")
        run("rasterpipe", "compare", f"{name}.png", str(FOLDER / f"{name}.png"))


def main(sources: list[str]) -> None:
    if set(sources) - {"wheel", "git"}:
        sys.exit(__doc__)
    for source in sources or ["wheel", "git"]:
        with tempfile.TemporaryDirectory() as folder:
            check(source, Path(folder))
        print(f"{source}: all {len(SCENES)} scenes match their references")


if __name__ == "__main__":
    main(sys.argv[1:])
