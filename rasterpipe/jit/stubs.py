"""Addresses for functions that are not compiled yet: each is a jump through a pointer."""

from __future__ import annotations

import ctypes
import mmap
import struct
from functools import partial

from rasterpipe.jit import host, lifetimes, system

# A page of stubs is followed by a page of their pointers, so all stubs are the same bytes.
_PAGE = mmap.PAGESIZE
_X86 = struct.pack("<2si2s", b"\xff\x25", _PAGE - 6, b"\xcc\xcc")  # jmp [pointer]
_AARCH64 = struct.pack("<2I", 0x58000010 | _PAGE // 4 << 5, 0xD61F0200)  # ldr x16, pointer; br x16

_free: list[int] = []


class Stub:
    def __init__(self) -> None:
        if not _free:
            _add_page()
        self.address = _free.pop()
        lifetimes.after(self, partial(_free.append, self.address))

    def point_at(self, function: int) -> None:
        ctypes.c_void_p.from_address(self.address + _PAGE).value = function


def _add_page() -> None:
    stub = _X86 if host.host_target().is_x86 else _AARCH64
    pages = system.Pages(2 * _PAGE)
    pages.buffer[:_PAGE] = stub * (_PAGE // len(stub))
    system.make_executable(pages.address, _PAGE)
    system.keep_forever(pages)
    _free.extend(range(pages.address, pages.address + _PAGE, len(stub)))
