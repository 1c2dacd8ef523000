"""The folder of stand-ins. Programs run what is in it, so nobody else may be able to change it."""

from __future__ import annotations

import os
import stat
import zlib
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from rasterpipe import files, settings
from rasterpipe.dropin import elf, exports, machine
from rasterpipe.errors import CannotInstall

_MACHINES = "x86_64", "aarch64"
_DRIVER_PACKAGES = "rasterpipe", "llvmlite", "msgspec", "numpy", "platformdirs"
_NO_PYTHON = (
    b"rasterpipe: this program has no OpenGL: the driver runs only inside Python programs. "
    b"Start it outside `rasterpipe run`, or without rasterpipe's folder on LD_LIBRARY_PATH\n"
)


def _source(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def _script() -> bytes:
    origins = {name: spec.origin for name in _DRIVER_PACKAGES if (spec := find_spec(name))}
    homes = {name: str(Path(origin).parent.parent) for name, origin in origins.items() if origin}
    call = f"main({exports.STAMP}, {EXTENSION_SUFFIXES[0]!a}, {homes!a})"
    source = _source("bootstrap.py") + call.encode()
    return f"exec({source!r}, {{'__name__': 'rasterpipe_bootstrap'}})".encode()


def contents(processor: str) -> dict[str, bytes]:
    """Return the folder's files by name."""
    if processor not in _MACHINES:
        raise CannotInstall(f"rasterpipe runs on x86-64 and AArch64, not on {processor}")
    code, addresses = machine.assemble(processor, exports.GROUPS, _script(), _NO_PYTHON)
    addresses |= {alias: addresses[name] for alias, name in exports.ALIASES.items()}
    addresses[exports.SLOTS_SYMBOL] = elf.SLOTS
    imports = {name: machine.SLOT_ADDRESSES[name] for name in machine.IMPORTS}
    core = elf.library(processor, exports.CORE, code=code, exports=addresses, imports=imports)
    return {
        exports.CORE: core,
        **{name: elf.library(processor, name, needs=[exports.CORE]) for name in exports.LIBRARIES},
        "sitecustomize.py": _source("sitecustomize.py"),
    }


def _check_ancestors(folder: Path) -> None:
    """Libraries are opened by path for as long as the command runs, so the whole path counts."""
    if set(":;$") & set(str(folder)):
        raise OSError("a search path cannot hold a name with a colon, a semicolon or a dollar")
    owners = 0, os.geteuid(), os.stat("/").st_uid  # In a user namespace, root has another number.
    for each in folder.parents:
        status = each.stat()
        is_open = status.st_mode & 0o022 and not status.st_mode & stat.S_ISVTX
        if is_open or status.st_uid not in owners:
            raise OSError(f"others can write to {each}")


def _fill(parent: Path, name: str, wanted: dict[str, bytes]) -> Path:
    parent = parent.resolve()
    folder = parent / name
    if reason := files.distrust(parent):
        raise OSError(reason)
    _check_ancestors(folder)
    if os.statvfs(parent).f_flag & os.ST_NOEXEC:
        raise OSError("its file system does not allow programs")
    if reason := files.distrust(folder):
        raise OSError(reason)
    for file_name, data in wanted.items():
        path = folder / file_name
        if not (path.is_file() and not files.flaw(path.lstat()) and path.read_bytes() == data):
            with files.atomic(path, 0o600) as file:
                file.write(data)
    return folder


def _parents() -> Iterator[Path]:
    yield settings.cache_dir()
    for temporary in dict.fromkeys([os.environ.get("TMPDIR") or "/tmp", "/tmp", "/dev/shm"]):
        yield Path(temporary, f"rasterpipe-{os.geteuid()}")


def prepare() -> str:
    """Write whatever is missing or damaged, in the first place that will do, and return it."""
    wanted = contents(os.uname().machine)
    name = f"stand-ins-{zlib.crc32(b''.join(wanted.values())):08x}"
    reasons = []
    for parent in _parents():
        try:
            return str(_fill(parent, name, wanted))
        except OSError as error:
            reasons.append(f"  {parent}: {error.strerror or error}")
    advice = "there is no folder for the stand-in libraries; set RASTERPIPE_CACHE_DIR to one"
    raise CannotInstall("\n".join([advice, *reasons]))
