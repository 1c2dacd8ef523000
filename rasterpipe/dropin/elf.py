"""Shared libraries, written with no compiler or linker. They have only what the loader reads.

The headers, the code and the symbol tables are one read-only segment. The other is writable, and
ends in zeroed 8-byte slots. Code and slots have fixed addresses, so the code can be made first.
"""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence

CODE = 0x200
SLOTS = 0x80000  # Within the reach of AArch64's loads.

_WRITABLE = 0x60000
_LARGEST_PAGE = 0x10000
_SLOT_BYTES = 256
_MACHINES = {"x86_64": (62, 6), "aarch64": (183, 1025)}  # e_machine, and the GLOB_DAT relocation.
_WEAK, _GLOBAL_OBJECT, _GLOBAL_FUNCTION = 0x20, 0x11, 0x12
_BUCKETS, _BLOOM_WORDS, _BLOOM_SHIFT = 509, 256, 14

_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_READ_EXECUTE, _READ_WRITE = 5, 6
_DT_NEEDED, _DT_STRTAB, _DT_SYMTAB, _DT_RELA, _DT_RELASZ, _DT_RELAENT = 1, 5, 6, 7, 8, 9
_DT_STRSZ, _DT_SYMENT, _DT_SONAME, _DT_RUNPATH = 10, 11, 14, 29
_DT_GNU_HASH, _DT_FLAGS_1, _DF_1_NODELETE = 0x6FFFFEF5, 0x6FFFFFFB, 8

_SYMBOL, _RELOCATION = struct.Struct("<IBxHQQ"), struct.Struct("<QIIq")


def _hash(name: str) -> int:
    value = 5381
    for byte in name.encode():
        value = value * 33 + byte
    return value & 0xFFFFFFFF


def _hash_table(names: Sequence[str], first: int) -> tuple[list[str], bytes]:
    """Return the names in the order that a GNU hash table needs, and that table."""
    hashes = {name: _hash(name) for name in names}
    ordered = sorted(names, key=lambda name: hashes[name] % _BUCKETS)
    bloom, buckets = [0] * _BLOOM_WORDS, [0] * _BUCKETS
    chain: list[int] = []
    for number, name in enumerate(ordered, first):
        value = hashes[name]
        bloom[value // 64 % _BLOOM_WORDS] |= 1 << value % 64 | 1 << (value >> _BLOOM_SHIFT) % 64
        if buckets[value % _BUCKETS]:
            chain[-1] &= ~1  # The low bit marks the last of a bucket.
        else:
            buckets[value % _BUCKETS] = number
        chain.append(value | 1)
    layout = f"<4I{_BLOOM_WORDS}Q{_BUCKETS + len(chain)}I"
    header = _BUCKETS, first, _BLOOM_WORDS, _BLOOM_SHIFT
    return ordered, struct.pack(layout, *header, *bloom, *buckets, *chain)


def _headers(machine: int, dynamic_at: int, dynamic_size: int) -> bytes:
    address = _WRITABLE + dynamic_at % _LARGEST_PAGE
    dynamic = dynamic_at, address, address, dynamic_size
    segments = [
        (_PT_LOAD, _READ_EXECUTE, 0, 0, 0, dynamic_at, dynamic_at, _LARGEST_PAGE),
        (_PT_LOAD, _READ_WRITE, *dynamic, SLOTS + _SLOT_BYTES - address, _LARGEST_PAGE),
        (_PT_DYNAMIC, _READ_WRITE, *dynamic, dynamic_size, 8),
        (_PT_GNU_STACK, _READ_WRITE, 0, 0, 0, 0, 0, 16),
    ]
    identity = b"\x7fELF\2\1\1"  # 64 bits, little-endian, version 1.
    shared_object, size, segment_size = 3, 64, 56
    header = struct.pack(
        "<16sHHI8xQ12x3H6x",
        *(identity, shared_object, machine, 1, size, size, segment_size, len(segments)),
    )
    return header + b"".join(struct.pack("<2I6Q", *segment) for segment in segments)


def library(
    machine: str,
    name: str,
    *,
    needs: Sequence[str] = (),
    code: bytes = b"",
    exports: Mapping[str, int] = {},
    imports: Mapping[str, int] = {},
) -> bytes:
    """Return a library that stays loaded once it is, and finds those it `needs` beside itself.

    `exports` gives addresses. `imports` gives the slot for each symbol's address, which stays
    zero in a process that lacks the symbol.
    """
    machine_number, fill_slot = _MACHINES[machine]
    image, strings = bytearray(CODE) + code, bytearray(1)

    def string(text: str) -> int:
        start = len(strings)
        strings.extend(text.encode() + b"\0")
        return start

    def place(table: bytes | bytearray) -> int:
        image.extend(bytes(-len(image) % 8) + table)
        return len(image) - len(table)

    ordered, hash_table = _hash_table(list(exports), 1 + len(imports))
    symbols = [bytes(_SYMBOL.size)]
    symbols += [_SYMBOL.pack(string(symbol), _WEAK, 0, 0, 0) for symbol in imports]
    for symbol in ordered:
        kind = _GLOBAL_FUNCTION if exports[symbol] < SLOTS else _GLOBAL_OBJECT
        symbols.append(_SYMBOL.pack(string(symbol), kind, 1, exports[symbol], 0))
    relocations = b"".join(
        _RELOCATION.pack(slot, fill_slot, number, 0)
        for number, slot in enumerate(imports.values(), 1)
    )
    entries = [
        *((_DT_NEEDED, string(needed)) for needed in needs),
        (_DT_SONAME, string(name)),
        (_DT_RUNPATH, string("$ORIGIN")),
        (_DT_FLAGS_1, _DF_1_NODELETE),
        (_DT_GNU_HASH, place(hash_table)),
        (_DT_SYMTAB, place(b"".join(symbols))),
        (_DT_SYMENT, _SYMBOL.size),
        (_DT_STRTAB, place(strings)),
        (_DT_STRSZ, len(strings)),
        (_DT_RELA, place(relocations)),
        (_DT_RELASZ, len(relocations)),
        (_DT_RELAENT, _RELOCATION.size),
        (0, 0),
    ]
    dynamic = b"".join(struct.pack("<2Q", *entry) for entry in entries)
    headers = _headers(machine_number, place(dynamic), len(dynamic))
    image[: len(headers)] = headers
    return bytes(image)
