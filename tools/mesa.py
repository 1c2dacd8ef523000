"""Choose which llvmpipe a process gets: conda-forge's newer one or the system's older one.

    python -m tools.mesa install           put the newer one in place, with micromamba
    python -m tools.mesa new COMMAND...    run a command on the newer one
    python -m tools.mesa old COMMAND...    run a command on the system's
    python -m tools.mesa hidden COMMAND... run a command that can load no system driver

Both load through the system's libEGL (libglvnd), which reads the vendor file that we name.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".ci" / "cache"
SYSTEM_VENDOR_FILE = Path("/usr/share/glvnd/egl_vendor.d/50_mesa.json")
NEWER_PACKAGE = "mesalib>=26.2"

HIDDEN = {
    "__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull,
    "GLCONTEXT_LINUX_LIBEGL": os.devnull,
    "GLCONTEXT_LINUX_LIBGL": os.devnull,
}
# Mesa, and the dispatcher and X11 that it stands on. A program may do without any of these.
SUPPORT = ("GLdispatch", "EGL_mesa", "GLX_mesa", "gallium", "glapi", "X11")
# The libraries that programs open, for which `rasterpipe run` has stand-ins.
FRONTS = ("EGL", "GL", "GLX", "OpenGL", "GLESv2", "OSMesa")


class MesaMissing(Exception):
    """The llvmpipe that was asked for is not installed; the message says how to get it."""


def prefix() -> Path:
    """Return the conda environment that holds the newer Mesa."""
    return Path(os.environ.get("RASTERPIPE_MESA_PREFIX") or CACHE / "mesa").absolute()


def environment(version: str) -> dict[str, str]:
    """Return the variables that give a new process the "new" or the "old" llvmpipe."""
    if not SYSTEM_VENDOR_FILE.exists():
        raise MesaMissing(
            "the system has no Mesa: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1"
        )
    vendor_file = SYSTEM_VENDOR_FILE if version == "old" else _newer_vendor_file()
    return {
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(vendor_file),
        "GALLIUM_DRIVER": "llvmpipe",
        # Each version resizes a shared cache's mapped index, which kills the other with SIGBUS.
        "MESA_SHADER_CACHE_DIR": str(CACHE / f"mesa-shaders-{version}"),
    }


def unloadable() -> dict[str, str]:
    """Return variables under which the system's GL and X11 libraries fail to load.

    Empty files of their names come first on the search path, and the loader stops at those.
    """
    folder = CACHE / "unloadable"
    folder.mkdir(parents=True, exist_ok=True)
    for name in SUPPORT + FRONTS:
        for version in ("", ".0", ".1", ".2", ".6", ".8"):
            (folder / f"lib{name}.so{version}").touch()
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
    return {"LD_LIBRARY_PATH": path, "__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull}


def parts_among(libraries: list[str]) -> list[str]:
    """Return those of a process's libraries that belong to Mesa, its dispatcher or X11."""
    starts = tuple(f"lib{name}{after}" for name in SUPPORT for after in ".-")
    return [path for path in libraries if Path(path).name.startswith(starts)]


def _newer_library() -> Path:
    return prefix() / "lib" / "libEGL_mesa.so.0"


def _newer_vendor_file() -> Path:
    """Write a vendor file with a full path; the package's own would find the system's library."""
    library = _newer_library()
    if not library.exists():
        raise MesaMissing(
            f"the newer Mesa is not in {prefix()}: run `python -m tools.mesa install`, "
            "or set RASTERPIPE_MESA_PREFIX"
        )
    path = CACHE / f"egl-vendor-{hashlib.sha256(bytes(library)).hexdigest()[:12]}.json"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        vendor = {"file_format_version": "1.0.0", "ICD": {"library_path": str(library)}}
        partial.write_text(json.dumps(vendor))
        partial.replace(path)
    return path


def install() -> None:
    """Install conda-forge's Mesa, unless it is already there."""
    if _newer_library().exists():
        return
    if shutil.which("micromamba") is None:
        raise MesaMissing("installing the newer Mesa needs micromamba on PATH")
    channel = ["--override-channels", "--channel", "conda-forge"]
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix()), *channel]
    subprocess.run([*command, NEWER_PACKAGE], check=True)


def main(arguments: list[str]) -> None:
    match arguments:
        case ["install"]:
            install()
        case ["hidden", program, *rest]:
            os.execvpe(program, [program, *rest], os.environ | HIDDEN)
        case ["new" | "old" as version, program, *rest]:
            os.execvpe(program, [program, *rest], os.environ | environment(version))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except MesaMissing as error:
        sys.exit(f"error: {error}")
