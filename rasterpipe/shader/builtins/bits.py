"""Packing and integer functions (GLSL 4.60, sections 8.4 and 8.8)."""

from __future__ import annotations

from rasterpipe.jit import encodings, value
from rasterpipe.jit.types import F32, I32, I64, U32, U64
from rasterpipe.jit.value import Int, clamp, const, round_even, select
from rasterpipe.shader.builtins.table import GPU_SHADER5, Since, Vector, componentwise, whole

_PACKING = ("GL_ARB_shading_language_packing",)


def _declare_normalized(kind: str, count: int, since: Since) -> None:
    bits, signed = 32 // count, kind == "Snorm"
    largest = (1 << (bits - signed)) - 1

    @whole(f"uint (vec{count})", since=since, name=f"pack{kind}{count}x{bits}")
    def pack(vector: Vector) -> Int:
        word = const(0, I32)
        for position, x in enumerate(vector):
            field = round_even(clamp(x, -signed, 1.0) * largest).to(I32)
            word |= (field & ((1 << bits) - 1)) << position * bits
        return word.view(U32)

    @whole(f"vec{count} (uint)", since=since, name=f"unpack{kind}{count}x{bits}")
    def unpack(packed: Vector) -> Vector:
        word = packed[0].view(I32 if signed else U32)
        fields = [word << (32 - bits - start) >> (32 - bits) for start in range(0, 32, bits)]
        return [value.maximum(field.view(I32).to(F32) / largest, -1.0) for field in fields]


_declare_normalized("Unorm", 2, Since(400, 300, _PACKING + GPU_SHADER5.extensions))
_declare_normalized("Snorm", 2, Since(420, 300, _PACKING))
_declare_normalized("Unorm", 4, Since(400, 310, _PACKING + GPU_SHADER5.extensions))
_declare_normalized("Snorm", 4, Since(400, 310, _PACKING + GPU_SHADER5.extensions))


@whole("uint (vec2)", since=Since(420, 300, _PACKING))
def pack_half2x16(vector: Vector) -> Int:
    low, high = (encodings.to_small_float(x, 16, nearest=True) for x in vector)
    return low | high << 16


@whole("vec2 (uint)", since=Since(420, 300, _PACKING))
def unpack_half2x16(packed: Vector) -> Vector:
    return [encodings.from_small_float(half, 16) for half in (packed[0] & 0xFFFF, packed[0] >> 16)]


@componentwise("genUType (genUType, genUType, out genUType)", since=GPU_SHADER5)
def uadd_carry(a: Int, b: Int) -> tuple[Int, Int]:
    return a + b, (a + b < a).to(U32)


@componentwise("genUType (genUType, genUType, out genUType)", since=GPU_SHADER5)
def usub_borrow(a: Int, b: Int) -> tuple[Int, Int]:
    return a - b, (a < b).to(U32)


def _multiply_extended(a: Int, b: Int) -> tuple[Int, Int]:
    wide = I64 if a.type.signed else U64
    return (a.to(wide) * b.to(wide) >> 32).to(a.type), a * b


for _name, _vector in (("imulExtended", "genIType"), ("umulExtended", "genUType")):
    _signature = f"void ({_vector}, {_vector}, out {_vector}, out {_vector})"
    componentwise(_signature, since=GPU_SHADER5, name=_name)(_multiply_extended)


@componentwise("genIType (genIType, int, int)", "genUType (genUType, int, int)", since=GPU_SHADER5)
def bitfield_extract(x: Int, offset: Int, bits: Int) -> Int:
    return select(bits == 0, 0, x << (32 - bits - offset) >> (32 - bits))


@componentwise(
    "genIType (genIType, genIType, int, int)",
    "genUType (genUType, genUType, int, int)",
    since=GPU_SHADER5,
)
def bitfield_insert(base: Int, insert: Int, offset: Int, bits: Int) -> Int:
    mask = select(bits == 32, -1, (1 << bits) - 1 << offset).view(base.type)
    return base & ~mask | insert << offset & mask


@componentwise("genIType (genIType)", "genUType (genUType)", since=GPU_SHADER5)
def bitfield_reverse(x: Int) -> Int:
    return value.reverse_bits(x)


@componentwise("genIType (genIType)", "genIType (genUType)", since=GPU_SHADER5)
def bit_count(x: Int) -> Int:
    return value.count_ones(x).view(I32)


@componentwise("genIType (genIType)", "genIType (genUType)", since=GPU_SHADER5, name="findLSB")
def lowest_bit(x: Int) -> Int:
    return select(x == 0, -1, value.trailing_zeros(x).view(I32))


@componentwise("genIType (genIType)", "genIType (genUType)", since=GPU_SHADER5, name="findMSB")
def highest_bit(x: Int) -> Int:
    """For a negative number, the highest bit that is clear."""
    return value.bit_length(x ^ x >> 31 if x.type.signed else x).view(I32) - 1
