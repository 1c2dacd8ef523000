"""C function pointers that call Python, and lose no exception on the way.

A ctypes callback prints and drops whatever is raised in it, Ctrl-C included. Here a failure goes
to a handler, and what the handler passes on is raised in the calling thread as soon as that runs
Python again.

One compiled wrapper serves every signature, so a cold start compiles one small function. It can,
because both ABIs pass integers and floats in two independent sequences, with eight bytes for each
integer on the stack: the wrapper declares the longest of both and a descriptor says which count.
A thunk is two instructions that leave its identity in the last two float registers.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from rasterpipe.errors import carrier, has_no_caller
from rasterpipe.jit import compiler, host, modes, seats, system

Function: TypeAlias = Callable[..., int | None]
# Called as (error, index, receiver, *arguments). It returns the call's result, or else
# an exception to deliver.
Handler: TypeAlias = Callable[..., BaseException | int]

_INTEGERS, _FLOATS = 15, 6  # The most that one signature may have.
_DESCRIPTOR_SIZE = 32  # A byte for each parameter, and a zero.
_AT_EXIT = 30  # Where a descriptor has 16 bits of result for when Python is shutting down.
_HANDLER_ATTEMPTS = 4  # The handler can itself be interrupted.
_BEGUN, _ENDED = 4, 5  # Where a cell counts calls, under the GIL.
_SEAT_KEY = 6  # Where a cell has what `seats.CALL` needs, or zero.

# A descriptor byte: the number of high bits to drop, plus 1 if signed, or 2 or 4 for the rest.
_KINDS = {"f": 4, "d": 5} | {
    code: 64 - 8 * struct.calcsize(code) + (1 if code.islower() else 2) for code in "BbHhIiQqP"
}
_TO_DESCRIPTOR = bytes.maketrans("".join(_KINDS).encode(), bytes(_KINDS.values()))

_C_API = """
@_Py_NoneStruct = external global i8
declare i32 @Py_IsInitialized()
declare void @Py_IncRef(ptr)
declare void @Py_DecRef(ptr)
declare i32 @PyGILState_Ensure()
declare void @PyGILState_Release(i32)
declare void @PyErr_Fetch(ptr, ptr, ptr)
declare void @PyErr_Restore(ptr, ptr, ptr)
declare void @PyErr_NormalizeException(ptr, ptr, ptr)
declare i32 @PyException_SetTraceback(ptr, ptr)
declare i32 @PyCallable_Check(ptr)
declare ptr @PyList_GetItem(ptr, i64)
declare ptr @PyLong_FromLongLong(i64)
declare ptr @PyLong_FromUnsignedLongLong(i64)
declare i64 @PyLong_AsUnsignedLongLongMask(ptr)
declare ptr @PyFloat_FromDouble(double)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare i64 @PyThread_get_thread_ident()
declare i32 @PyThreadState_SetAsyncExc(i64, ptr)
"""

# `slots` is (error, index, receiver, arguments...), and `count` is its length.
_RECOVER = f"""
define internal i64 @recover(ptr %handler, ptr %slots, i64 %count, i64 %index) noinline {{
start:
  %type = alloca ptr
  %trace = alloca ptr
  br label %fetch
fetch:
  %attempt = phi i32 [1, %start], [%next_attempt, %retry]
  call void @PyErr_Fetch(ptr %type, ptr %slots, ptr %trace)
  call void @PyErr_NormalizeException(ptr %type, ptr %slots, ptr %trace)
  %class = load ptr, ptr %type
  %error = load ptr, ptr %slots
  %frames = load ptr, ptr %trace
  %no_frames = icmp eq ptr %frames, null
  %traceback = select i1 %no_frames, ptr @_Py_NoneStruct, ptr %frames
  call i32 @PyException_SetTraceback(ptr %error, ptr %traceback)
  call void @Py_DecRef(ptr %frames)
  %exhausted = icmp ugt i32 %attempt, {_HANDLER_ATTEMPTS}
  br i1 %exhausted, label %arm, label %handle
handle:
  %number = call ptr @PyLong_FromLongLong(i64 %index)
  %second = getelementptr ptr, ptr %slots, i64 1
  store ptr %number, ptr %second
  %carrier = call ptr @PyObject_Vectorcall(ptr %handler, ptr %slots, i64 %count, ptr null)
  call void @Py_DecRef(ptr %number)
  %failed = icmp eq ptr %carrier, null
  br i1 %failed, label %retry, label %handled
retry:
  call void @Py_DecRef(ptr %class)
  call void @Py_DecRef(ptr %error)
  %next_attempt = add i32 %attempt, 1
  br label %fetch
handled:
  call void @Py_DecRef(ptr %class)
  %is_carrier = call i32 @PyCallable_Check(ptr %carrier)
  %is_result = icmp eq i32 %is_carrier, 0
  br i1 %is_result, label %settled, label %arm
settled:
  %answer = call i64 @PyLong_AsUnsignedLongLongMask(ptr %carrier)
  br label %done
arm:
  %raised = phi ptr [%class, %fetch], [%carrier, %handled]
  %thread = call i64 @PyThread_get_thread_ident()
  call i32 @PyThreadState_SetAsyncExc(i64 %thread, ptr %raised)
  br label %done
done:
  %result = phi i64 [%answer, %settled], [0, %arm]
  %owned = phi ptr [%carrier, %settled], [%raised, %arm]
  call void @Py_DecRef(ptr %owned)
  call void @Py_DecRef(ptr %error)
  ret i64 %result
}}
"""


def _count(name: str, position: int) -> str:
    return f"""  %{name}.at = getelementptr i64, ptr %cell, i64 {position}
  %{name}.old = load i64, ptr %{name}.at
  %{name} = add i64 %{name}.old, 1
  store i64 %{name}, ptr %{name}.at"""


_CALL = f"""
define internal i64 @call(ptr %cell, i64 %index, ptr %integers, ptr %floats, i64 %key) {{
start:
  %slots = alloca [{3 + _INTEGERS + _FLOATS} x ptr]
  %fields = load <4 x ptr>, ptr %cell, align 8
  %receiver = extractelement <4 x ptr> %fields, i32 0
  %functions = extractelement <4 x ptr> %fields, i32 1
  %descriptors = extractelement <4 x ptr> %fields, i32 2
  %handler = extractelement <4 x ptr> %fields, i32 3
  %unbound = icmp eq ptr %receiver, null
  br i1 %unbound, label %nothing, label %bound
nothing:
  ret i64 0
bound:
  call void @Py_IncRef(ptr %receiver)
{_count("begun", _BEGUN)}
  %arguments = getelementptr ptr, ptr %slots, i64 2
  store ptr %receiver, ptr %arguments
  br label %next
next:
  %used = phi i64 [0, %bound], [%count, %boxed]
  %integer = phi ptr [%integers, %bound], [%integer_next, %boxed]
  %float = phi ptr [%floats, %bound], [%float_next, %boxed]
  %count = add i64 %used, 1
  %kind_at = getelementptr [{_DESCRIPTOR_SIZE} x i8], ptr %descriptors, i64 %index, i64 %used
  %byte = load i8, ptr %kind_at
  %kind = zext i8 %byte to i64
  %form = and i64 %kind, 7
  %excess = and i64 %kind, 56
  %bits = load i64, ptr %integer
  %high = shl i64 %bits, %excess
  %integer_after = getelementptr i64, ptr %integer, i64 1
  %float_after = getelementptr double, ptr %float, i64 1
  %is_unsigned = icmp eq i64 %form, 2
  br i1 %is_unsigned, label %unsigned, label %other
other:
  switch i64 %form, label %real [i64 0, label %invoke
                                 i64 1, label %signed]
unsigned:
  %natural = lshr i64 %high, %excess
  %natural_box = call ptr @PyLong_FromUnsignedLongLong(i64 %natural)
  br label %boxed
signed:
  %whole = ashr i64 %high, %excess
  %whole_box = call ptr @PyLong_FromLongLong(i64 %whole)
  br label %boxed
real:
  %is_single = icmp eq i64 %form, 4
  %single = load float, ptr %float
  %widened = fpext float %single to double
  %double = load double, ptr %float
  %value = select i1 %is_single, double %widened, double %double
  %real_box = call ptr @PyFloat_FromDouble(double %value)
  br label %boxed
boxed:
  %box = phi ptr [%natural_box, %unsigned], [%whole_box, %signed], [%real_box, %real]
  %integer_next = phi ptr [%integer_after, %unsigned], [%integer_after, %signed], [%integer, %real]
  %float_next = phi ptr [%float, %unsigned], [%float, %signed], [%float_after, %real]
  %slot = getelementptr ptr, ptr %arguments, i64 %count
  store ptr %box, ptr %slot
  %no_memory = icmp eq ptr %box, null
  br i1 %no_memory, label %failed, label %next
invoke:
  %function = call ptr @PyList_GetItem(ptr %functions, i64 %index)
  %returned = call ptr @PyObject_Vectorcall(ptr %function, ptr %arguments, i64 %count, ptr null)
  %raised = icmp eq ptr %returned, null
  br i1 %raised, label %failed, label %succeeded
failed:
  %all = add i64 %count, 2
  %recovered = call i64 @recover(ptr %handler, ptr %slots, i64 %all, i64 %index)
  br label %finished
succeeded:
  %void = icmp eq ptr %returned, @_Py_NoneStruct
  br i1 %void, label %finished, label %unbox
unbox:
  %number = call i64 @PyLong_AsUnsignedLongLongMask(ptr %returned)
  br label %finished
finished:
  %result = phi i64 [%recovered, %failed], [0, %succeeded], [%number, %unbox]
  %owned = phi ptr [null, %failed], [%returned, %succeeded], [%returned, %unbox]
{_count("ended", _ENDED)}
  call void @Py_DecRef(ptr %owned)
  br label %release
release:
  %left = phi i64 [%count, %finished], [%last, %release]
  %last = sub i64 %left, 1
  %last_at = getelementptr ptr, ptr %arguments, i64 %last
  %argument = load ptr, ptr %last_at
  call void @Py_DecRef(ptr %argument)
  %released = icmp eq i64 %last, 0
  br i1 %released, label %done, label %release
done:
  ret i64 %result
}}
"""


def _spill(name: str, type: str, count: int) -> str:
    """Store parameters in an array, which has a spare element since `call` reads one ahead."""
    lines = [f"  %{name} = alloca [{count + 1} x {type}]"]
    for i in range(count):
        lines.append(f"  %{name}.at{i} = getelementptr {type}, ptr %{name}, i64 {i}")
        lines.append(f"  store {type} %{name}.{i}, ptr %{name}.at{i}")
    return "\n".join(lines)


def _wrapper_source() -> compiler.Source:
    integers = ", ".join(f"i64 %integers.{i}" for i in range(_INTEGERS))
    floats = ", ".join(f"double %floats.{i}" for i in range(_FLOATS))
    # An exception that the caller already has in flight is put aside for the call.
    enter = f"""
define i64 @enter({integers}, {floats}, double %cell.bits, double %index.bits) {{
  %type = alloca ptr
  %value = alloca ptr
  %trace = alloca ptr
{_spill("integers", "i64", _INTEGERS)}
{_spill("floats", "double", _FLOATS)}
  %address = bitcast double %cell.bits to i64
  %cell = inttoptr i64 %address to ptr
  %index = bitcast double %index.bits to i64
  %initialized = call i32 @Py_IsInitialized()
  %exiting = icmp eq i32 %initialized, 0
  br i1 %exiting, label %nothing, label %running
nothing:
  %descriptors.at = getelementptr ptr, ptr %cell, i64 2
  %descriptors = load ptr, ptr %descriptors.at
  %last.at = getelementptr [{_DESCRIPTOR_SIZE} x i8], ptr %descriptors, i64 %index, i64 {_AT_EXIT}
  %last = load i16, ptr %last.at, align 1
  %last.result = zext i16 %last to i64
  ret i64 %last.result
running:
  %mode = call i64 @mode.enter()
  %gil = call i32 @PyGILState_Ensure()
  call void @PyErr_Fetch(ptr %type, ptr %value, ptr %trace)
  %key.at = getelementptr i64, ptr %cell, i64 {_SEAT_KEY}
  %key = load i64, ptr %key.at
  %is_bound = icmp eq i64 %key, 0
  %callee = select i1 %is_bound, ptr @call, ptr @call.seated
  %result = call i64 %callee(ptr %cell, i64 %index, ptr %integers, ptr %floats, i64 %key)
  %old.type = load ptr, ptr %type
  %old.value = load ptr, ptr %value
  %old.trace = load ptr, ptr %trace
  call void @PyErr_Restore(ptr %old.type, ptr %old.value, ptr %old.trace)
  call void @PyGILState_Release(i32 %gil)
  call void @mode.leave(i64 %mode)
  ret i64 %result
}}
"""
    guards = modes.definitions(host.host_target())
    text = _C_API + _RECOVER + _CALL + seats.CALL + guards + enter
    return compiler.Source(text, ["enter"], level=0)


@cache
def _wrapper() -> int:
    code = compiler.build("bridge", _wrapper_source)
    compiler.finish([code])
    # Clients call in even while the interpreter tears its modules down.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(code))
    return code.address


# A page of thunks: the cell's address, the wrapper's address, a shared tail, then the thunks.
_TAIL, _FIRST_THUNK = 16, 48


def _x86_code(count: int) -> bytes:
    tail = bytes.fromhex("66480f6ef8")  # movq xmm7, rax
    tail += bytes.fromhex("f30f7e35") + struct.pack("<i", 0 - (_TAIL + 13))  # movq xmm6, [cell]
    tail += bytes.fromhex("ff25") + struct.pack("<i", 8 - (_TAIL + 19))  # jmp [wrapper]
    thunks = [  # mov eax, index; jmp tail
        struct.pack("<BIBi", 0xB8, index, 0xE9, _TAIL - _FIRST_THUNK - 10 * (index + 1))
        for index in range(count)
    ]
    return tail.ljust(_FIRST_THUNK - _TAIL, b"\0") + b"".join(thunks)


def _aarch64_code(count: int) -> bytes:
    def words_back(distance: int, bits: int) -> int:
        return -distance // 4 & (1 << bits) - 1

    tail = struct.pack(
        "<4I",
        0x9E670207,  # fmov d7, x16
        0x5C000006 | words_back(_TAIL + 4 - 0, 19) << 5,  # ldr d6, cell
        0x58000010 | words_back(_TAIL + 8 - 8, 19) << 5,  # ldr x16, wrapper
        0xD61F0200,  # br x16
    )
    thunks = [
        struct.pack(
            "<2I",
            0x52800010 | index << 5,  # mov w16, index
            0x14000000 | words_back(_FIRST_THUNK + 8 * index + 4 - _TAIL, 26),  # b tail
        )
        for index in range(count)
    ]
    return tail.ljust(_FIRST_THUNK - _TAIL, b"\0") + b"".join(thunks)


class Interface:
    """Numbered C functions. A signature is its parameters, in the codes of the `struct` module.

    The result may be any integer type, a pointer or void. It is zero after an exception, and
    once Python is shutting down, unless `at_exit` has another for the function's index.
    """

    def __init__(
        self, signatures: Sequence[str], handler: Handler, at_exit: Mapping[int, int] = {}
    ) -> None:
        for signature in set(signatures):
            floats = signature.count("f") + signature.count("d")
            if floats > _FLOATS or len(signature) - floats > _INTEGERS:
                raise ValueError(f"the signature {signature} has too many parameters")
        padded = "".join(signature.ljust(_DESCRIPTOR_SIZE, "\0") for signature in signatures)
        self.descriptors = ctypes.create_string_buffer(padded.encode().translate(_TO_DESCRIPTOR))
        for index, result in at_exit.items():
            struct.pack_into("H", self.descriptors, index * _DESCRIPTOR_SIZE + _AT_EXIT, result)
        self.code = (_x86_code if host.host_target().is_x86 else _aarch64_code)(len(signatures))
        self.thunk_size = (_TAIL + len(self.code) - _FIRST_THUNK) // len(signatures)

        def recover(*arguments: Any) -> type[BaseException] | int:
            outcome = handler(*arguments)
            if not isinstance(outcome, BaseException):
                return outcome
            return 0 if has_no_caller(outcome, sys._getframe()) else carrier(outcome)

        self.recover = recover


class Thunks:
    """Addresses for an interface. They may be called for as long as this object lives.

    With `follow_seats`, a thread whose seat points at other thunks calls what those are bound to.
    """

    def __init__(self, interface: Interface, follow_seats: bool = False) -> None:
        self._is_pinned = False
        self._interface = interface
        self._bound: list[object] = [None, None]  # Keeps what the cell points to.
        descriptors = ctypes.addressof(interface.descriptors)
        self._cell = (ctypes.c_uint64 * 7)(0, 0, descriptors, id(interface.recover))
        self._cell[_SEAT_KEY] = seats.key() if follow_seats else 0
        self.cell_address = ctypes.addressof(self._cell)
        image = struct.pack("<2Q", self.cell_address, _wrapper()) + interface.code
        self._pages = system.Pages(len(image))
        self._pages.buffer.write(image)
        self._start = self._pages.address
        self.gate = (
            self._start + _TAIL
        )  # Any thunk, for a caller that puts its index in eax or w16.
        system.make_executable(self._start, len(image))

    def address(self, index: int) -> int:
        return self._start + _FIRST_THUNK + index * self._interface.thunk_size

    def bind(self, receiver: object, functions: list[Function]) -> None:
        """Make thunk i call `functions[i](receiver, *arguments)`."""
        self._cell[:2], self._bound = [id(receiver), id(functions)], [receiver, functions]

    def use(self, functions: list[Function]) -> None:
        """Change the functions alone, unless they are pinned."""
        address = id(functions)  # No call may follow the test, or another thread could pin them.
        if not self._is_pinned:
            self._cell[1] = address
            self._bound[1] = functions

    def pin(self, receiver: object, functions: list[Function]) -> None:
        """Bind them so that `use` changes nothing."""
        self._is_pinned = True
        self.bind(receiver, functions)

    def unbind(self) -> None:
        """Make every thunk return zero and do nothing."""
        self._cell[0], self._bound = 0, [None, None]

    @property
    def is_in_call(self) -> bool:
        return bool(self._cell[_BEGUN] != self._cell[_ENDED])

    def wait(self) -> None:
        """Let the call that another thread is making end."""
        begun = self._cell[_BEGUN]
        while self._cell[_ENDED] < begun:
            time.sleep(0.001)
