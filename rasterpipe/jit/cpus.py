"""Targets for CPUs by name. llvmlite cannot list their features, so sample code reveals them.

LLVM ends the process when it is given a CPU that it cannot use, so another process asks it.
"""

from __future__ import annotations

import re
import subprocess
import sys

from rasterpipe.errors import InputError, suggest
from rasterpipe.jit import host
from rasterpipe.jit.cache import remember

_X86, _ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"

_ASK = """
import sys
import llvmlite.binding as llvm
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
machine = llvm.Target.from_triple(sys.argv[1]).create_target_machine(cpu=sys.argv[2])
print(machine.emit_assembly(llvm.parse_assembly(sys.stdin.read())))
"""

# The features that generators ask about: a type, an operation on %x and %y, and what that becomes.
_SIGNS = {
    "ssse3": ("<16 x i8>", "call T @llvm.abs(T %x, i1 false)", "pabsb"),
    "avx": ("<8 x float>", "fadd T %x, %y", "vaddps.*ymm"),
    "f16c": ("<4 x half>", "fmul T %x, %y", "vcvtph2ps|vmulph"),
    "avx2": ("<8 x i32>", "add T %x, %y", "vpaddd.*ymm"),
    "avx512f": ("<16 x i32>", "sub T %x, %y", "vpsubd.*zmm"),
    "avx512bw": ("<32 x i16>", "add T %x, %y", "vpaddw.*zmm"),
    "avx512dq": ("<8 x i64>", "mul T %x, %y", "vpmullq"),
    "avx512vl": ("<4 x i64>", "call T @llvm.abs(T %x, i1 false)", "vpabsq.*ymm"),
}


def _sample() -> str:
    return "\n".join(
        f"define T @{feature}(T %x, T %y) {{\n%z = {operation}\nret T %z\n}}".replace("T", type)
        for feature, (type, operation, _) in _SIGNS.items()
    )


def _ask(triple: str, cpu: str) -> tuple[str, str]:
    """Return the sample's assembly, or "" if LLVM cannot use the CPU, and LLVM's complaints."""
    command = [sys.executable, "-P", "-c", _ASK, triple, cpu]
    done = subprocess.run(command, input=_sample(), capture_output=True, text=True, check=False)
    is_known = done.returncode == 0 and not re.search("not a recognized|Available", done.stderr)
    return done.stdout if is_known else "", done.stderr


def named(cpu: str) -> host.Target:
    """Return a 64-bit x86 or Arm CPU, at its widest vectors. "native" is this one."""
    name = cpu.strip().lower()
    if name == "native":
        return host.host_target()
    return remember(f"cpu {name} {host.host_target()}", lambda: _find(name))


def _find(name: str) -> host.Target:
    triples = (_X86, _ARM) if host.host_target().is_x86 else (_ARM, _X86)
    for triple in triples if re.fullmatch(r"[\w.-]{1,100}", name) else ():
        assembly, _ = _ask(triple, name)
        if assembly:
            found = [f"+{each}" for each, (*_, sign) in _SIGNS.items() if re.search(sign, assembly)]
            features = ",".join(found) if triple == _X86 else "+neon"
            return host.Target(triple, name, features, 0).narrowed(None)
    listings = "".join(_ask(triple, "help")[1] for triple in triples)
    names = set(re.findall(r"Select the (\S+) processor", listings))
    hint = "" if name in names else suggest(name, names)
    hint = hint or "; try x86-64-v3, znver4 or neoverse-n1"
    raise InputError(f'LLVM knows no x86-64 or AArch64 CPU named "{name}"{hint}')
