"""The CPU that kernels are compiled for."""

from __future__ import annotations

from functools import cache

import llvmlite.binding as llvm
from msgspec import Struct

from rasterpipe import settings

# The features that each x86 width needs.
_X86_WIDTHS = {512: ("avx512f", "avx512bw", "avx512dq", "avx512vl"), 256: ("avx2",), 128: ()}
# Switching a feature off also switches off all that build on it.
_X86_NEXT_WIDER = {256: "avx512f", 128: "avx"}


class Target(Struct, frozen=True):
    triple: str
    cpu: str
    features: str  # In LLVM's form: "+avx2,-avx512f".
    bits: int
    llvm_version: str = ".".join(map(str, llvm.llvm_version_info))

    @property
    def lanes(self) -> int:
        """How many 32-bit lanes one register holds."""
        return self.bits // 32

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def has_half(self) -> bool:
        """Whether conversions from and to F16 are instructions."""
        return not self.is_x86 or self.has("f16c", "avx")

    def has(self, *features: str) -> bool:
        present = self.features.split(",")
        return all(f"+{name}" in present and f"-{name}" not in present for name in features)

    def narrowed(self, bits: int | None) -> Target:
        """Return this CPU with no register wider than `bits`; None means its widest."""
        widths = [128]
        if self.is_x86:
            widths = [width for width, needs in _X86_WIDTHS.items() if self.has(*needs)]
        if bits is not None and bits not in widths:
            raise settings.SettingError(
                f"RASTERPIPE_VECTOR_BITS is {bits}, but the vectors of this CPU ({self.cpu}) "
                f"have at most {widths[0]} bits"
            )
        chosen = bits or widths[0]
        features = self.features
        if self.is_x86 and chosen < widths[0]:
            wider = _X86_NEXT_WIDER[chosen]
            kept = [name for name in features.split(",") if not name.startswith(f"+{wider}")]
            features = ",".join([*kept, f"-{wider}"])
        return Target(self.triple, self.cpu, features, chosen)


@cache
def host_target() -> Target:
    features = llvm.get_host_cpu_features().flatten()
    whole = Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features, 0)
    return whole.narrowed(settings.vector_bits())
