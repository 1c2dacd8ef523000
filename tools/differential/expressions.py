"""Random GLSL: typed expressions inside divergent branches and loops, on random operands."""

import random
import re

import numpy as np

from tools.differential.case import SHADER_HEAD, SIZE, Array, Bench, Case, differences, summary

REASSOCIATION = 1e-4  # llvmpipe regroups sums and products; we keep the order that is written.
BASES = {"F": "float", "I": "int", "U": "uint", "B": "bool"}

# In a rule, {F} is any float expression of the wanted size, {F1} and {F3} have that size, {Fn} has
# one size throughout the rule, and {f} names the type. Every rule is defined for all operands.
_INTEGER_RULES = """
    ({T} + {T}) ; ({T} - {T}) ; ({T} * {T1}) ; ({T} & {T}) ; ({T} | {T1}) ; ({T} ^ {T}) ; (~{T})
    ({T} << ({U1} & 31u)) ; ({T} >> ({I} & 31)) ; min({T}, {T}) ; max({T}, {T1}) ; {t}({B})
    ({T} / (({T} & {t}(255)) + {t}(1))) ; (({T} & {t}(65535)) % (({T} & {t}(63)) + {t}(1)))
    clamp({T}, {t}(3), {t}(90)) ; ({B1} ? {T} : {T}) ; bitfieldReverse({T}) ; (-{T})
    bitfieldExtract({T}, {I1} & 15, {I1} & 15) ; bitfieldInsert({T}, {T}, {I1} & 15, {I1} & 15)
"""
# findMSB takes only unsigned operands, since llvmpipe is off by one for some negative numbers.
_RULES = {
    "F": """
        ({F} + {F}) ; ({F} - {F}) ; ({F} * {F}) ; ({F1} * {F}) ; ({F} / (abs({F}) + 0.5)) ; (-{F})
        abs({F}) ; sign({F}) ; floor({F}) ; ceil({F}) ; trunc({F}) ; roundEven({F}) ; fract({F})
        mod({F}, abs({F1}) + 0.5) ; min({F}, {F}) ; max({F}, {F1}) ; clamp({F}, -0.5, 1.25)
        mix({F}, {F}, {F}) ; mix({F}, {F}, {B}) ; step({F}, {F}) ; smoothstep(-0.75, 1.5, {F})
        sin({F}) ; cos({F}) ; tan(clamp({F}, -1.2, 1.2)) ; atan({F}) ; atan({F}, abs({F}) + 0.125)
        asin(clamp({F}, -0.9, 0.9)) ; acos(clamp({F}, -0.9, 0.9)) ; tanh({F}) ; radians({F})
        exp(min({F}, 2.0)) ; exp2(min({F}, 3.0)) ; log(abs({F}) + 0.5) ; log2(abs({F}) + 0.25)
        pow(abs({F}) + 0.5, clamp({F}, -2.0, 2.0)) ; sqrt(abs({F})) ; inversesqrt(abs({F}) + 0.5)
        {f}(dot({Fn}, {Fn})) ; {f}(length({Fn})) ; {f}(distance({Fn}, {Fn})) ; fma({F}, {F}, {F})
        normalize(abs({F}) + 0.25) ; reflect({F}, {F}) ; faceforward({F}, {F}, {F})
        {f}(cross({F3}, {F3}).zxyz) ; {f}((mat2({F4}) * {F2}).yxxy) ; {f}({F2} * mat4x2({F4}, {F4}))
        {f}(determinant(mat2({F4}))) ; {f}(transpose(outerProduct({F2}, {F4}))[{I1} & 1])
        {f}({I} & 7) ; {f}({U} >> 29) ; {f}({B}) ; ({B1} ? {F} : {F}) ; {f}({F4}[{I1} & 3])
        {f}(table[{U1} % 3u]) ; {f}(unpackUnorm4x8({U1})) ; {f}(order({F4}, {F4}))
    """,
    "I": _INTEGER_RULES.replace("{T", "{I").replace("{t", "{i")
    + "{i}({U}) ; {i}(clamp({F}, -9.0, 9.0)) ; abs({I}) ; sign({I}) ; bitCount({U}) ; findMSB({U})",
    "U": _INTEGER_RULES.replace("{T", "{U").replace("{t", "{u")
    + "{u}({I}) ; {u}(min(abs({F}), 9.0)) ; {u}(findLSB({U}))",
    "B": """
        {b}({F1} < {F1}) ; {b}({I1} >= {I1}) ; {b}({B1} && {B1}) ; {b}({B1} || {B1}) ; {b}(!{B1})
        {b}({B1} ^^ {B1}) ; {b}(lessThan({F4}, {F4})) ; {b}(greaterThanEqual({U4}, {U4}))
        {b}(any({B3})) ; {b}(all({B2})) ; {b}(({In} & 1) == ({In} & 1)) ; {b}({I} & 1)
    """,
}
RULES = {base: re.split(r"\s*[;\n]\s*", rules.strip()) for base, rules in _RULES.items()}

_PROGRAM = """uniform vec4 f3;
uniform ivec4 i2;
vec4 order(vec4 a, vec4 b) {{
    if (a.x < b.y) return b;
    a.xy = a.yx;
    return a;
}}
void main() {{
    vec4 f0 = operand(0), f1 = operand(1), f2 = operand(2);
    ivec4 i0 = floatBitsToInt(f0) * 1103515245, i1 = ivec4(f1 * 50.0);
    uvec4 u0 = floatBitsToUint(f1) * 22695477u, u1 = uvec4(abs(f2) * 50.0);
    vec4 table[3] = vec4[](f2.wzyx, f0.yxwz, f1.zwxy);
{body}
    result = uvec4(floatBitsToUint(f0.xy + f1.zw), floatBitsToUint(dot(f2, table[u1.x % 3u])),
        uint(i0.x ^ i0.z ^ i1.y ^ i1.w) + u0.y + u0.w + u1.z);
}}"""


def _type_name(base: str, size: int) -> str:
    return BASES[base] if size == 1 else f"{base.lower().strip('f')}vec{size}"


class _Writer:
    def __init__(self, code: random.Random) -> None:
        self.code = code

    def leaf(self, base: str, size: int) -> str:
        code, type = self.code, _type_name(base, size)
        if base == "B":
            return f"{type}({self.leaf('I', size)} & {1 << code.randrange(6)})"
        if code.random() < 0.1:
            return f"{type}({code.randrange(1, 40) / 8 if base == 'F' else code.randrange(1, 99)})"
        name = base.lower() + str(code.randrange({"F": 4, "I": 3, "U": 2}[base]))
        return f"{name}.{''.join(code.sample('xyzw', size))}"

    def expression(self, base: str, size: int, depth: int) -> str:
        if depth == 0 or self.code.random() < 0.15:
            return self.leaf(base, size)
        sizes = {"": size, "n": self.code.randint(1, 4), "1": 1, "2": 2, "3": 3, "4": 4}

        def fill(match: re.Match[str]) -> str:
            if match[1].islower():
                return _type_name(match[1].upper(), size)
            return self.expression(match[1], sizes[match[2]], depth - 1)

        return re.sub(r"{(\w)(\w?)}", fill, self.code.choice(RULES[base]))

    def assignment(self) -> str:
        code = self.code
        base, size = code.choice("FFFIU"), code.randint(1, 3)
        place = base.lower() + str(code.randrange(3 if base == "F" else 2))
        if base == "F" and code.random() < 0.15:
            place = f"table[{self.expression('U', 1, 1)} % 3u]"
        value = self.expression(base, size, code.randint(1, 3))
        value = f"clamp({value}, -8.0, 8.0)" if base == "F" else value
        return f"{place}.{''.join(code.sample('xyzw', size))} = {value};"

    def statement(self, depth: int, in_loop: bool) -> str:
        kinds = ["assign"] * 3 + ["if", "for", "switch"] * (depth > 0) + ["jump"] * in_loop
        kind, condition = self.code.choice(kinds), self.expression("B", 1, 1)
        if kind == "assign":
            return self.assignment()
        if kind == "jump":
            return f"if ({condition}) {self.code.choice(['break', 'continue'])};"
        first, second = (self.statement(depth - 1, in_loop or kind == "for") for _ in range(2))
        if kind == "if":
            return f"if ({condition}) {{ {first} }} else {{ {second} }}"
        count = f"({self.leaf('I', 1)} & 3)"
        if kind == "for":
            return f"for (int n = {count}; n >= 0; n--) {{ {first} {second} }}"
        cases = f"case 0: {first} case 1: {second} break; default: f0 = f0.yzwx;"
        return f"switch {count} {{ {cases} }}"


def describe(case: Case) -> str:
    writer = _Writer(case.code())
    return "".join(f"\n    {writer.statement(2, in_loop=False)}" for _ in range(5))


def draw(bench: Bench, case: Case) -> Array:
    data = case.data()
    operands = data.normal(size=(3, SIZE, SIZE, 4)).astype("f4")
    uniforms = {"f3": tuple(data.normal(size=4)), "i2": tuple(data.integers(-99, 99, 4).tolist())}
    return bench.shade(SHADER_HEAD + _PROGRAM.format(body=describe(case)), operands, uniforms)


def second_opinion(ours: Array, newer: Array, older: Array) -> Array:
    """The newer llvmpipe miscompiles some nested divergent loops and switches, for a few pixels.

    So a pixel on which it differs from us is taken from the older one, which has to agree instead.
    """
    return np.where(_wrong(ours, newer)[..., None], older, newer)


def _wrong(ours: Array, theirs: Array) -> Array:
    floats = differences(ours[..., :3].view("f4"), theirs[..., :3].view("f4"), REASSOCIATION)
    wrong: Array = floats.any(2) | (ours[..., 3] != theirs[..., 3])
    return wrong


def judge(case: Case, ours: Array, theirs: Array) -> str | None:
    return summary("pixels", _wrong(ours, theirs), ours.view("f4"), theirs.view("f4"))
