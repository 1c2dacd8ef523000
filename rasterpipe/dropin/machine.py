"""The stand-ins' machine code. It is assembled here, since loading LLVM would take too long.

An exported function leaves its index where `jit.bridge` expects it, and jumps through the gate of
its group. While that is zero, the call is laid out as a frame, and takes this way:

    if the process has no Python: say so, once; return 0
    if Python is shutting down: return 0
    if there is no handler: run the script, which may set one
    if there is one: give it the frame
    return the frame's result, which starts as 0
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

from rasterpipe.dropin.elf import CODE, SLOTS

GROUP_SHIFT = 16
FRAME_WORDS = 7  # Five arguments, the group and index, and the result.
HANDLER, HANDLE = 4, 5  # Their slots. Those before them are the gates.
LOOK_UP = "rasterpipe_look_up"  # `dlsym` in this library, once its handle is in the slot.
IMPORTS = (
    "dlsym",
    "Py_IsInitialized",
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyRun_SimpleStringFlags",
)
_SLOT_NAMES = (
    *(f"gate {group}" for group in range(HANDLER)),
    "handler",
    "handle",
    "told",
    *IMPORTS,
)
SLOT_ADDRESSES = {name: SLOTS + 8 * number for number, name in enumerate(_SLOT_NAMES)}


class _Assembler:
    def __init__(self) -> None:
        self.code = bytearray()
        self.labels = dict(SLOT_ADDRESSES)
        self._references: list[tuple[int, str]] = []

    @property
    def here(self) -> int:
        return CODE + len(self.code)

    def label(self, name: str) -> None:
        self.labels[name] = self.here

    def text(self, name: str, text: bytes) -> None:
        self.label(name)
        self.code += text + bytes(16 - len(text) % 16)

    def refer(self, label: str) -> None:
        """Have the last four bytes completed with the distance to a label."""
        self._references.append((len(self.code) - 4, label))

    def resolved(self) -> bytes:
        for at, label in self._references:
            (word,) = struct.unpack_from("<I", self.code, at)
            word |= self.distance_bits(self.labels[label] - CODE - at)
            struct.pack_into("<I", self.code, at, word)
        return bytes(self.code)

    def distance_bits(self, distance: int) -> int:
        raise NotImplementedError


class _X86(_Assembler):
    def distance_bits(self, distance: int) -> int:
        return distance - 4 & 0xFFFFFFFF

    def emit(self, digits: str, operand: int | str | None = None) -> None:
        self.code += bytes.fromhex(digits)
        if isinstance(operand, str):
            self.code += bytes(4)
            self.refer(operand)
        elif operand is not None:
            self.code += struct.pack("<i", operand)

    def function(self, index: int, group_at: int) -> None:
        # mov eax, index; jmp group
        self.code += struct.pack("<BIBi", 0xB8, index, 0xE9, group_at - self.here - 10)

    def group(self, group: int) -> None:
        self.emit("4c8b1d", f"gate {group}")  # mov r11, [gate]
        self.emit("4d85db 7403 41ffe3")  # test r11, r11; jz +3; jmp r11
        self.emit("448d88", group << GROUP_SHIFT)  # lea r9d, [rax + group]
        self.emit("e9", "early")  # jmp

    def early(self, message_size: int) -> None:
        emit = self.emit
        emit("53 6a00 6a00")  # push rbx, 0, 0
        emit("4151 4150 51 52 56 57")  # push r9, r8, rcx, rdx, rsi, rdi
        emit("488b05", "Py_IsInitialized")  # mov rax, []
        emit("4885c0 0f84", "no Python")  # test rax, rax; jz
        emit("ffd0 85c0 0f84", "fail")  # call rax; test eax, eax; jz
        emit("488b05", "handler")  # mov rax, []
        emit("4885c0 0f85", "leave")  # test rax, rax; jnz
        emit("ff15", "PyGILState_Ensure")  # call []
        emit("89c3 488d3d", "script")  # mov ebx, eax; lea rdi, []
        emit("31f6 ff15", "PyRun_SimpleStringFlags")  # xor esi, esi; call []
        emit("89df ff15", "PyGILState_Release")  # mov edi, ebx; call []
        emit("488b05", "handler")  # mov rax, []
        emit("e9", "leave")  # jmp
        self.label("no Python")
        emit("b8", 1)  # mov eax, 1: the flag, and the number of `write`
        emit("89c1 870d", "told")  # mov ecx, eax; xchg [], ecx
        emit("85c9 0f85", "fail")  # test ecx, ecx; jnz
        emit("bf", 2)  # mov edi, 2
        emit("488d35", "message")  # lea rsi, []
        emit("ba", message_size)  # mov edx, size
        emit("0f05")  # syscall
        self.label("fail")
        emit("31c0")  # xor eax, eax
        self.label("leave")
        emit("4885c0 7405 4889e7 ffd0")  # test rax, rax; jz +5; mov rdi, rsp; call rax
        emit("488b442430 4883c440 5b c3")  # mov rax, [rsp + 48]; add rsp, 64; pop rbx; ret

    def look_up(self) -> None:
        self.emit("4889fe 488b3d", "handle")  # mov rsi, rdi; mov rdi, []
        self.emit("ff25", "dlsym")  # jmp []


class _AArch64(_Assembler):
    _LOAD, _CALL = 0x58000011, 0xD63F0220  # ldr x17, label; blr x17
    _BRANCH = 0x5400000E  # b.al label
    _JUMP = 0xD61F0220  # br x17

    def distance_bits(self, distance: int) -> int:
        return (distance // 4 & 0x7FFFF) << 5

    def emit(self, *words: int | str) -> None:
        """A label belongs to the instruction before it."""
        for word in words:
            if isinstance(word, str):
                self.refer(word)
            else:
                self.code += struct.pack("<I", word)

    def function(self, index: int, group_at: int) -> None:
        back = self.distance_bits(group_at - self.here - 4)
        self.emit(0x52800010 | index << 5, self._BRANCH | back)  # mov w16, index

    def group(self, group: int) -> None:
        self.emit(self._LOAD, f"gate {group}", 0xB4000051, self._JUMP)  # cbz x17, +8
        self.emit(0x11400205 | group << GROUP_SHIFT - 12 << 10)  # add w5, w16, group
        self.emit(self._BRANCH, "early")

    def early(self, message_size: int) -> None:
        emit, load, call = self.emit, self._LOAD, self._CALL
        emit(0xA9BB7BFD)  # stp x29, x30, [sp, -80]!
        emit(0xA90107E0, 0xA9020FE2, 0xA90317E4)  # stp x0 to x5, from [sp, 16]
        emit(0xF90023FF)  # str xzr, [sp, 64]
        emit(load, "Py_IsInitialized", 0xB4000011, "no Python")  # cbz x17
        emit(call, 0x34000000, "fail")  # cbz w0
        emit(load, "handler", 0xB5000011, "leave")  # cbnz x17
        emit(load, "PyGILState_Ensure", call, 0xF90027E0)  # str x0, [sp, 72]
        emit(0x10000000, "script", 0xD2800001)  # adr x0; mov x1, 0
        emit(load, "PyRun_SimpleStringFlags", call, 0xF94027E0)  # ldr x0, [sp, 72]
        emit(load, "PyGILState_Release", call)
        emit(load, "handler", self._BRANCH, "leave")
        self.label("no Python")
        emit(0x10000001, "told", 0xF9400020)  # adr x1; ldr x0, [x1]
        emit(0xB5000000, "fail", 0xF9000021)  # cbnz x0; str x1, [x1]
        emit(0xD2800040, 0x10000001, "message")  # mov x0, 2; adr x1
        emit(0xD2800002 | message_size << 5)  # mov x2, size
        emit(0xD2800808, 0xD4000001)  # mov x8, the number of `write`; svc 0
        self.label("fail")
        emit(0xD2800011)  # mov x17, 0
        self.label("leave")
        emit(0xB4000071, 0x910043E0, call)  # cbz x17, +12; add x0, sp, 16
        emit(0xF94023E0, 0xA8C57BFD, 0xD65F03C0)  # ldr x0, [sp, 64]; ldp x29, x30, [sp], 80; ret

    def look_up(self) -> None:
        self.emit(0xAA0003E1, 0x58000000, "handle")  # mov x1, x0; ldr x0
        self.emit(self._LOAD, "dlsym", self._JUMP)


def assemble(
    machine: str, groups: Sequence[Sequence[str]], script: bytes, message: bytes
) -> tuple[bytes, dict[str, int]]:
    """Return the code, and the address of each name in the groups."""
    assembler = _X86() if machine == "x86_64" else _AArch64()
    assembler.text("script", script)
    assembler.text("message", message)
    assembler.label("early")
    assembler.early(len(message))
    addresses = {LOOK_UP: assembler.here}
    assembler.look_up()
    for group, names in enumerate(groups):
        group_at = assembler.here
        assembler.group(group)
        for index, name in enumerate(names):
            addresses[name] = assembler.here
            assembler.function(index, group_at)
    return assembler.resolved(), addresses
