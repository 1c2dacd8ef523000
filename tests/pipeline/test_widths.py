"""One set of generators serves every vector width and both architectures."""

import os
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import rasterpipe
from rasterpipe.jit.host import Target
from rasterpipe.jit.kernel import Kernel
from rasterpipe.pipeline.fragment import shade_fragments

SCENES = Path(__file__).parents[2] / "scenes"
AVX512 = "+ssse3,+avx,+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl"
SKYLAKE = Target("x86_64-unknown-linux-gnu", "skylake-avx512", AVX512, 0)
ARM = Target("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon", 0)

# LLVM splits vectors that are wider than the CPU's, so any CPU can run the 16-lane generators, with
# masks as AVX-512 holds them. Only the one instruction that we ask for by name needs spelling out.
SIXTEEN_LANES = """
import sys, msgspec, rasterpipe
from rasterpipe.jit import host, instructions
wide = msgspec.structs.replace(host.host_target(), bits=512)
host.host_target = lambda: wide

def start(self, *args, start=instructions.Instructions.__init__):
    start(self, *args)
    self.mask_element = "i1"

def multiply_q15(self, value):
    words = f"<{value.lanes} x i32>"
    a, b = (self.emit(f"sext {self.typed(arg, value.lanes)} to {words}") for arg in value.args)
    product = self.emit(f"mul {words} {a}, {b}")
    rounded = self.emit(f"add {words} {product}, splat (i32 16384)")
    shifted = self.emit(f"ashr {words} {rounded}, splat (i32 15)")
    return self.emit(f"trunc {words} {shifted} to {self.type_of(value)}")

instructions.Instructions.__init__ = start
instructions.Instructions.emit_multiply_q15 = multiply_q15
for scene in sys.argv[1:]:
    sys.stdout.buffer.write(rasterpipe.render(scene, size=(160, 90)).tobytes())
"""


@pytest.fixture(scope="module")
def kernels():
    """Every kernel that a textured scene uses, with its key."""
    used = {}
    modules = pkgutil.walk_packages(rasterpipe.__path__, "rasterpipe.")
    names = [each.name for each in modules if each.name.split(".")[1] in ("pipeline", "device")]
    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            for each in [k for k in vars(import_module(name)).values() if isinstance(k, Kernel)]:

                def noting(key=None, each=each, compile=each.compile):
                    used[each] = key
                    return compile(key)

                patch.setattr(each, "compile", noting)
        rasterpipe.render(SCENES / "shapes.toml", size=(33, 21))
    return used


@pytest.mark.parametrize(("bits", "widest"), [(512, "z"), (256, "y"), (128, "x")])
def test_the_fragment_kernel_uses_registers_of_the_width_asked_for(kernels, bits, widest):
    text = shade_fragments.assembly(kernels[shade_fragments], SKYLAKE.narrowed(bits))
    assert max(re.findall(r"%([xyz])mm", text)) == widest


@pytest.mark.parametrize("cpu", [SKYLAKE, ARM], ids=["avx512", "aarch64"])
def test_every_kernel_compiles_for_other_cpus(kernels, cpu):
    assert len(kernels) > 8
    for kernel, key in kernels.items():
        assert f"{kernel.generator.__name__}:" in kernel.assembly(key, cpu.narrowed(None))


def test_the_generators_for_512_bits_draw_the_same_bytes_on_this_cpu():
    scenes = [SCENES / f"{name}.toml" for name in ("shapes", "meadow", "galaxy", "filtering")]
    command = [sys.executable, "-c", SIXTEEN_LANES, *scenes]
    wide = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ).stdout
    assert wide == b"".join(rasterpipe.render(s, size=(160, 90)).tobytes() for s in scenes)
