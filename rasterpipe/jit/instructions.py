"""The LLVM instructions for each kind of node. `emit_<op>` returns the name of the result.

A vector of bools is kept as all-ones integers unless the CPU has mask registers: between blocks,
LLVM would otherwise pack it into bytes and widen it again for each use.
"""

from __future__ import annotations

import struct
from typing import Any

from rasterpipe.jit.host import Target
from rasterpipe.jit.types import BOOL, F16, F32, I32, PTR, VOID, Type
from rasterpipe.jit.value import Value

_FLOAT_TESTS = {"lt": "olt", "le": "ole", "eq": "oeq", "ne": "une"}
_X86_Q15 = {
    128: "x86.ssse3.pmul.hr.sw.128",
    256: "x86.avx2.pmul.hr.sw",
    512: "x86.avx512.pmul.hr.sw.512",
}


def _vector(element: str, lanes: int) -> str:
    return element if lanes == 1 else f"<{lanes} x {element}>"


def _picks(order: Any) -> str:
    return f"<{len(order)} x i32> <" + ", ".join([f"i32 {pick}" for pick in order]) + ">"


def _literal(number: Any, type: Type, element: str) -> str:
    if type is F16:
        return "0xH" + struct.pack(">e", number).hex()
    if type.is_float:
        return "0x" + struct.pack(">d", number).hex()
    if type is BOOL:
        return ("false", "true")[number] if element == "i1" else str(-number)
    if type is PTR:
        return f"inttoptr (i64 {number} to ptr)" if number else "null"
    return str(number)


def _is_bound_by_zero(select: Value) -> bool:
    condition, x, other = select.args
    is_less = condition.op == "compare" and condition.detail == "lt"
    is_zero = other.key == (F32, "0.0", 1)
    return is_less and is_zero and {arg.key for arg in condition.args} == {x.key, other.key}


class Instructions:
    def __init__(self, target: Target, name: str) -> None:
        self.target = target
        self.function_name = name
        self.mask_element = "i1" if target.has("avx512f") else "i32"
        self.lines: list[str] = []
        self.frame: list[str] = []
        self.declarations: set[str] = set()
        self.converted: dict[tuple[str, int], str] = {}  # Splats and i1 masks made in this block.
        self.known: dict[str, bool] = {}  # What scalars must be, for control to be here.
        self.label = "entry"
        self.births: dict[str, tuple[str, int]] = {}  # The block and line that define a scalar.
        self.homes: dict[str, str] = {}  # Where in the frame a scalar is also kept.
        self.count = 0

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def emit(self, instruction: str) -> str:
        self.count += 1
        name = f"%v{self.count}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def define(self, value: Value) -> None:
        first = len(self.lines)
        value.name = getattr(self, "emit_" + value.op)(value)
        if value.lanes == 1 and len(self.lines) > first:
            self.births[value.name] = self.label, len(self.lines) - 1

    def element(self, type: Type, lanes: int) -> str:
        return self.mask_element if type is BOOL and lanes > 1 else type.llvm

    def type_of(self, value: Value, lanes: int = 0) -> str:
        lanes = lanes or value.lanes
        return _vector(self.element(value.type, lanes), lanes)

    def operand(self, value: Value, lanes: int) -> str:
        """Return the name of `value` with `lanes` lanes, spreading a scalar if need be."""
        if value.region is None and value.op != "parameter":
            element = self.element(value.type, lanes)
            if value.op == "vector":
                each = [f"{element} {_literal(n, value.type, element)}" for n in value.detail]
                return f"<{', '.join(each)}>"
            literal = _literal(value.constant, value.type, element)
            return literal if lanes == 1 else f"splat ({element} {literal})"
        if value.op == "same":  # A broadcast is made where it is used, to free its register.
            return self.operand(value.args[0], lanes)
        if value.lanes == lanes:
            return value.name
        assert value.lanes == 1, f"{value} is used with {lanes} lanes"
        if (value.name, lanes) not in self.converted:
            element, wide = self.element(value.type, lanes), self.type_of(value, lanes)
            name = self.to_spread(value)
            if element != value.type.llvm:
                name = self.emit(f"sext i1 {name} to {element}")
            first = self.emit(f"insertelement {wide} poison, {element} {name}, i32 0")
            self.converted[value.name, lanes] = self.emit(
                f"shufflevector {wide} {first}, {wide} poison, <{lanes} x i32> zeroinitializer"
            )
        return self.converted[value.name, lanes]

    def to_spread(self, value: Value) -> str:
        """Return a scalar that is about to be spread, loaded afresh if another block made it.

        A broadcast from memory needs no arithmetic unit; one from a register needs one or two.
        """
        label, line = self.births.get(value.name, (self.label, 0))
        if label == self.label or value.type.bits != 32:
            return value.name
        type = value.type.llvm
        if value.name not in self.homes:
            home = self.homes[value.name] = f"%{self.fresh()}"
            self.frame.append(f"{home} = alloca {type}")
            self.lines[line] += f"\nstore {type} {value.name}, ptr {home}"
        return self.emit(f"load {type}, ptr {self.homes[value.name]}")

    def typed(self, value: Value, lanes: int = 0) -> str:
        lanes = lanes or value.lanes
        return f"{self.type_of(value, lanes)} {self.operand(value, lanes)}"

    def predicate(self, mask: Value) -> str:
        """Return a mask as i1 lanes, with its type."""
        name, lanes = self.operand(mask, mask.lanes), mask.lanes
        if self.element(BOOL, lanes) != "i1":
            if (name, 0) not in self.converted:
                test = f"icmp slt <{lanes} x i32> {name}, zeroinitializer"
                self.converted[name, 0] = self.emit(test)
            name = self.converted[name, 0]
        return f"{_vector('i1', lanes)} {name}"

    def intrinsic(self, name: str, value: Value, arguments: list[str]) -> str:
        type, wide = value.type, self.type_of(value)
        suffix = f"v{value.lanes}" * (value.lanes > 1) + "if"[type.is_float] + str(type.bits)
        parameters = [wide if argument.startswith(wide) else "i1" for argument in arguments]
        self.declarations.add(f"declare {wide} @llvm.{name}.{suffix}({', '.join(parameters)})")
        return self.emit(f"call {wide} @llvm.{name}.{suffix}({', '.join(arguments)})")

    # Arithmetic

    def emit_same(self, value: Value) -> str:
        return "same"

    def emit_unary(self, value: Value) -> str:
        return self.emit(f"{value.detail} {self.typed(value.args[0])}")

    def emit_binary(self, value: Value) -> str:
        a, b = value.args
        lanes = value.lanes
        if value.type is BOOL and value.detail == "and":
            for known, other in ((a, b), (b, a)):
                if known.lanes == 1 and self.known.get(self.operand(known, 1)):
                    return self.operand(other, lanes)
        return self.emit(f"{value.detail} {self.typed(a, lanes)}, {self.operand(b, lanes)}")

    def emit_compare(self, value: Value) -> str:
        a, b = value.args
        test, lanes = value.detail, value.lanes
        if a.type.is_float:
            test = f"fcmp {_FLOAT_TESTS[test]}"
        else:
            test = "icmp " + ("" if test in ("eq", "ne") else "us"[a.type.signed]) + test
        bits = self.emit(f"{test} {self.typed(a, lanes)}, {self.operand(b, lanes)}")
        if self.element(BOOL, lanes) == "i1":
            return bits
        name = self.emit(f"sext <{lanes} x i1> {bits} to <{lanes} x i32>")
        self.converted[name, 0] = bits
        return name

    def emit_select(self, value: Value) -> str:
        condition, a, b = value.args
        lanes = value.lanes
        known = self.known.get(self.operand(condition, condition.lanes))
        if known is not None:
            return self.operand(a if known else b, lanes)
        if lanes > self.target.lanes and _is_bound_by_zero(value):
            return self.bound_by_zero(value)
        choices = f"{self.typed(a, lanes)}, {self.typed(b, lanes)}"
        return self.emit(f"select {self.predicate(condition)}, {choices}")

    def bound_by_zero(self, value: Value) -> str:
        """Hide the zero of a wide min or max, or LLVM makes it a compare and an `and`."""
        condition, x, _ = value.args
        self.declarations.add("@zero = private constant float 0.0")
        zero = Value("parameter", F32, (), 1, None)
        zero.name = self.emit("load float, ptr @zero")
        left, right = (x, zero) if condition.args[0] is x else (zero, x)
        lanes = value.lanes
        test = self.emit(f"fcmp olt {self.typed(left, lanes)}, {self.operand(right, lanes)}")
        return self.emit(
            f"select <{lanes} x i1> {test}, {self.typed(x, lanes)}, {self.typed(zero, lanes)}"
        )

    def emit_cast(self, value: Value) -> str:
        name = self.emit(f"{value.detail} {self.typed(value.args[0])} to {self.type_of(value)}")
        if value.detail in ("fptosi", "fptoui"):  # An idle lane may be out of range.
            return self.emit(f"freeze {self.type_of(value)} {name}")
        return name

    def emit_intrinsic(self, value: Value) -> str:
        arguments = [self.typed(arg, value.lanes) for arg in value.args]
        return self.intrinsic(value.detail, value, arguments)

    def emit_multiply_q15(self, value: Value) -> str:
        """LLVM finds neither CPU's instruction in the portable form."""
        name = _X86_Q15[self.target.bits] if self.target.is_x86 else "aarch64.neon.sqrdmulh.v8i16"
        wide = self.type_of(value)
        self.declarations.add(f"declare {wide} @llvm.{name}({wide}, {wide})")
        arguments = ", ".join(self.typed(arg, value.lanes) for arg in value.args)
        return self.emit(f"call {wide} @llvm.{name}({arguments})")

    def emit_count(self, value: Value) -> str:
        return self.intrinsic(value.detail, value, [self.typed(value.args[0]), "i1 false"])

    # Lanes

    def emit_regroup(self, value: Value) -> str:
        return self.emit(f"bitcast {self.typed(value.args[0])} to {self.type_of(value)}")

    def emit_shuffle(self, value: Value) -> str:
        sources = [self.typed(arg) for arg in value.args]
        sources.append(f"{self.type_of(value.args[0])} poison")
        return self.emit(f"shufflevector {sources[0]}, {sources[1]}, {_picks(value.detail)}")

    def emit_quad(self, value: Value) -> str:
        if value.lanes == 1:
            return self.operand(value.args[0], 1)
        order = [quad + pick for quad in range(0, value.lanes, 4) for pick in value.detail]
        sources = f"{self.typed(value.args[0])}, {self.type_of(value)} poison"
        return self.emit(f"shufflevector {sources}, {_picks(order)}")

    def emit_extract(self, value: Value) -> str:
        source, position = value.args
        lanes = self.predicate(source) if value.type is BOOL else self.typed(source)
        return self.emit(f"extractelement {lanes}, {self.typed(position, 1)}")

    def emit_build(self, value: Value) -> str:
        assert value.type is not BOOL
        return self.build(value, [self.operand(arg, 1) for arg in value.args])

    def build(self, value: Value, names: list[str]) -> str:
        whole, wide, element = "poison", self.type_of(value), value.type.llvm
        for position, name in enumerate(names):
            whole = self.emit(f"insertelement {wide} {whole}, {element} {name}, i32 {position}")
        return whole

    def emit_any(self, value: Value) -> str:
        mask = value.args[0]
        name, lanes = self.operand(mask, mask.lanes), mask.lanes
        if lanes == 1:
            return name
        element = self.mask_element
        while lanes > self.target.lanes:
            source = f"shufflevector <{lanes} x {element}> {name}, <{lanes} x {element}> poison"
            low = self.emit(f"{source}, {_picks(range(lanes // 2))}")
            high = self.emit(f"{source}, {_picks(range(lanes // 2, lanes))}")
            lanes //= 2
            name = self.emit(f"or <{lanes} x {element}> {low}, {high}")
        if element != "i1":
            name = self.emit(f"icmp slt <{lanes} x i32> {name}, zeroinitializer")
        bits = self.emit(f"bitcast <{lanes} x i1> {name} to i{lanes}")
        return self.emit(f"icmp ne i{lanes} {bits}, 0")

    def emit_keep(self, value: Value) -> str:
        mask, wanted = value.args[0], value.args[1 if value.lanes > 1 else 2]
        return self.emit(f"and {self.typed(mask)}, {self.operand(wanted, value.lanes)}")

    def emit_to_bits(self, value: Value) -> str:
        mask, word = value.args[0], value.type.llvm
        step = mask.lanes if self.mask_element == "i1" else min(mask.lanes, self.target.lanes)
        whole, total = self.typed(mask), "0"
        for first in range(0, mask.lanes, step):  # A register at a time: packing them is slower.
            part = self.predicate(mask)
            if step < mask.lanes:
                picks = _picks(range(first, first + step))
                part = self.emit(f"shufflevector {whole}, {self.type_of(mask)} poison, {picks}")
                part = self.emit(f"icmp slt <{step} x i32> {part}, zeroinitializer")
                part = f"<{step} x i1> {part}"
            bits = self.emit(f"bitcast {part} to i{step}")
            if step < value.type.bits:
                bits = self.emit(f"zext i{step} {bits} to {word}")
            total = self.emit(f"or {word} {total}, {self.emit(f'shl {word} {bits}, {first}')}")
        return total

    # Memory

    def emit_offset(self, value: Value) -> str:
        base, offset = value.args
        return self.emit(f"getelementptr i8, {self.typed(base, 1)}, {self.typed(offset, 1)}")

    def emit_load(self, value: Value) -> str:
        source = f"{self.type_of(value)}, {self.typed(value.args[0], 1)}"
        if value.detail == "atomic":
            return self.emit(f"load atomic {source} acquire, align {value.type.size}")
        return self.emit(f"load {value.detail or ''} {source}, align 1")

    def emit_store(self, value: Value) -> str:
        pointer, stored = value.args
        # LLVM turns a load, select and store into a masked store, which is slow on AMD's AVX2.
        blend = stored.op == "select" and stored.lanes > 1 and self.mask_element != "i1"
        kind = "volatile" if blend else value.detail or ""
        what = self.typed(stored, value.lanes)
        self.lines.append(f"store {kind} {what}, {self.typed(pointer, 1)}, align 1")
        return "void"

    def addresses(self, pointer: Value, offsets: Value, step: int) -> list[str]:
        """Return the address of each lane: its offset, and `step` bytes more than the last."""
        base, element, lanes = self.typed(pointer, 1), offsets.type.llvm, offsets.lanes
        names = [self.operand(offsets, lanes)]
        if lanes > 1:
            source = self.typed(offsets)
            names = [self.emit(f"extractelement {source}, i32 {i}") for i in range(lanes)]
        if offsets.type.bits < 64:
            names = [self.emit(f"zext {element} {name} to i64") for name in names]
        names = [self.emit(f"getelementptr i8, {base}, i64 {name}") for name in names]
        if step:
            names = [
                self.emit(f"getelementptr i8, ptr {name}, i64 {position * step}")
                for position, name in enumerate(names)
            ]
        return names

    def emit_gather(self, value: Value, step: int = 0) -> str:
        addresses = self.addresses(value.args[0], value.args[1], step)
        if len(addresses) == 1:
            return self.emit(f"load {self.type_of(value)}, ptr {addresses[0]}, align 1")
        loads = [self.emit(f"load {value.type.llvm}, ptr {name}, align 1") for name in addresses]
        return self.build(value, loads)

    def emit_load_column(self, value: Value) -> str:
        return self.emit_gather(value, value.type.size)

    def emit_store_column(self, value: Value) -> str:
        pointer, offsets, stored = value.args
        addresses = self.addresses(pointer, offsets, stored.type.size)
        whole = self.typed(stored)
        for position, address in enumerate(addresses):
            part = whole
            if len(addresses) > 1:
                name = self.emit(f"extractelement {whole}, {I32.llvm} {position}")
                part = f"{stored.type.llvm} {name}"
            self.lines.append(f"store volatile {part}, ptr {address}, align 1")
        return "void"

    def emit_stack(self, value: Value) -> str:
        name = f"%{self.fresh()}"
        self.frame.append(f"{name} = alloca [{value.detail} x i8], align 64")
        return name

    def emit_table(self, value: Value) -> str:
        name = f"@{self.function_name}.{self.fresh()}"
        text = "\\" + value.detail.hex("\\")
        self.declarations.add(
            f'{name} = private constant [{len(value.detail)} x i8] c"{text}", align 64'
        )
        return name

    def emit_atomic(self, value: Value) -> str:
        pointer, operand = (self.typed(arg, 1) for arg in value.args)
        return self.emit(f"atomicrmw {value.detail} {pointer}, {operand} seq_cst")

    def emit_call(self, value: Value) -> str:
        args, result = value.args, value.type.llvm
        if value.detail is None:
            callee, args = self.operand(args[0], 1), args[1:]
        else:
            callee = f"@{value.detail}"
            parameters = ", ".join(arg.type.llvm for arg in args)
            self.declarations.add(f"declare {result} {callee}({parameters})")
        text = f"call {result} {callee}({', '.join(self.typed(arg, 1) for arg in args)})"
        if value.type is not VOID:
            return self.emit(text)
        self.lines.append(text)
        return "void"
