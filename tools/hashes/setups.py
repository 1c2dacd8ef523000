"""The set-ups in which the hashes must hold, and a run of one."""

import json
import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from rasterpipe.jit.host import host_target
from tools.hashes import machines
from tools.hashes.modes import MODES
from tools.hashes.pictures import ROOT


@dataclass(frozen=True)
class SetUp:
    variables: Mapping[str, str] = field(default_factory=dict)
    mode: Sequence[str] = ()
    python: Callable[[], list[str]] = machines.native
    cache_of: str | None = None
    """The set-up whose cache this one starts with. Otherwise it starts cold."""
    emulated: bool = False


# These two switch off the routines that glibc and NumPy choose by the CPU.
_PLAIN_GLIBC = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX2,-FMA,-AVX"}


def _plain_numpy() -> dict[str, str]:
    found = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    return {"NPY_DISABLE_CPU_FEATURES": " ".join(found)}


def everything() -> dict[str, SetUp]:
    """Return the set-ups that this CPU can run, each after any whose cache it needs."""
    host = host_target()
    setups = {"default": SetUp(), "cached": SetUp(cache_of="default")}
    for count in (1, 3, 16):
        setups[f"threads-{count}"] = SetUp({"RASTERPIPE_THREADS": str(count)}, cache_of="default")
    for bits in (128, 256, 512):
        if bits < host.bits:
            setups[f"bits-{bits}"] = SetUp({"RASTERPIPE_VECTOR_BITS": str(bits)})
    for level in (0, 2, 3):
        setups[f"level-{level}"] = SetUp({"RASTERPIPE_OPT_LEVEL": str(level)})
    for mode in MODES:
        setups[f"mode-{mode}"] = SetUp(mode=[mode])
    setups["libraries-plain"] = SetUp(_plain_numpy() | _PLAIN_GLIBC, cache_of="default")
    setups["libraries-oldest"] = SetUp(python=machines.oldest)
    setups["libraries-newest"] = SetUp(python=machines.newest)
    if host.is_x86:
        # AVX2 without AVX-512; AVX without FMA or F16C; and no AVX at all.
        # Under qemu 7.2, NumPy's AVX2 routines give other results than on a real CPU.
        for cpu in ("Haswell", "SandyBridge", "Nehalem"):
            python = partial(machines.x86, cpu)
            setups[f"qemu-{cpu.lower()}"] = SetUp(_plain_numpy(), python=python, emulated=True)
    arm = partial(SetUp, python=machines.aarch64, emulated=True)
    setups["qemu-aarch64"] = arm()
    setups["qemu-aarch64-mode"] = arm(mode=["flush", "upward"], cache_of="qemu-aarch64")
    return setups


@dataclass(frozen=True)
class Outcome:
    hashes: dict[str, str]
    machine: str
    failure: str | None


def run(setup: SetUp, names: Sequence[str], cache: Path) -> Outcome:
    """Draw pictures in a new process, which inherits none of our settings."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("RASTERPIPE_")}
    variables |= {"RASTERPIPE_CACHE_DIR": str(cache), **setup.variables}
    command = [*setup.python(), "-m", "tools.hashes.pictures", " ".join(setup.mode), *names]
    done = subprocess.run(command, cwd=ROOT, env=variables, stdout=subprocess.PIPE, text=True)
    said = {
        key: value for line in done.stdout.splitlines() for key, value in json.loads(line).items()
    }
    machine, compiled = said.pop("machine", "unfinished"), said.pop("compiled", 0)
    failure = None
    if done.returncode:
        failure = f"the process ended with status {done.returncode} after {len(said)} pictures"
    elif setup.cache_of and compiled and not setup.variables:
        failure = f"{compiled} kernels were compiled that should have been in the cache"
    return Outcome(said, machine, failure)
