"""Other Pythons: with other libraries, and on emulated CPUs. Each function installs what it needs.

Each returns the command that starts its Python.
"""

import os
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

from tools.hashes.pictures import ROOT
from tools.mesa import CACHE

_OLDEST_PYTHON = "3.11"
_GLIBC_MINOR = 28  # Of the AArch64 system.
_PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--upgrade", "--only-binary", ":all:")


def _requirements() -> list[str]:
    return list(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])


def _run(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, env=os.environ | variables)


def _environment(name: str, requirements: list[str]) -> list[str]:
    folder = CACHE / f"{name}-{sys.implementation.cache_tag}"
    _run(sys.executable, "-m", "venv", folder)
    _run(folder / "bin" / "python", *_PIP_INSTALL, *requirements)
    return [str(folder / "bin" / "python")]


def native() -> list[str]:
    return [sys.executable]


def newest() -> list[str]:
    return _environment("newest", _requirements())


def oldest() -> list[str]:
    """Pin each library to its lower bound. On a later Python, most have no wheel: pin llvmlite."""
    everything = sys.version.startswith(f"{_OLDEST_PYTHON}.")
    pins = [
        each.replace(">=", "==") if everything or each.startswith("llvmlite") else each
        for each in _requirements()
    ]
    return _environment("oldest", pins)


def _qemu(architecture: str, cpu: str) -> list[str]:
    program = f"qemu-{architecture}"
    if shutil.which(program) is None:
        apt = [*["sudo"] * (os.geteuid() != 0), "apt-get", "-qq"]
        _run(*apt, "update")
        _run(*apt, "install", "--yes", "--no-install-recommends", "qemu-user")
    return [program, "-cpu", cpu]


def x86(cpu: str) -> list[str]:
    return [*_qemu("x86_64", f"{cpu},check=off"), sys.executable]


@cache
def aarch64() -> list[str]:
    """Take Python and glibc from conda-forge, and the libraries as the wheels that users get."""
    prefix, glibc = CACHE / "aarch64", f"2.{_GLIBC_MINOR}"
    python = prefix / "bin" / f"python{_OLDEST_PYTHON}"
    if not python.exists():
        _run(
            *("micromamba", "create", "--yes", "--quiet", "--no-pyc", f"--prefix={prefix}"),
            *("--platform", "linux-aarch64", "--override-channels", "--channel", "conda-forge"),
            *(f"python={_OLDEST_PYTHON}", f"sysroot_linux-aarch64={glibc}", "libstdcxx"),
            CONDA_OVERRIDE_GLIBC=glibc,
        )
    tags = ["2014", *(f"_2_{minor}" for minor in range(17, _GLIBC_MINOR + 1))]
    _run(
        *(sys.executable, *_PIP_INSTALL, "--python-version", _OLDEST_PYTHON),
        *(f"--platform=manylinux{tag}_aarch64" for tag in tags),
        f"--target={prefix}/lib/{python.name}/site-packages",
        *_requirements(),
    )
    system = prefix / "aarch64-conda-linux-gnu" / "sysroot"
    return [*_qemu("aarch64", "neoverse-n1"), "-L", str(system), str(python)]
