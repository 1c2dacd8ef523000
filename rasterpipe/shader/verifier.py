"""A check that a module keeps the rules stated in `ir`, so that a faulty pass is caught at once."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from rasterpipe.jit.folding import represent
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.analysis import root
from rasterpipe.shader.cells import lane_types_of
from rasterpipe.shader.types import BOOL, INT, UINT, Numeric, Structure, bases, element_of

_PYTHON_TYPES = {"float": float, "int": int, "uint": int, "bool": bool}
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_UNARY = ("neg", "bitnot", "convert")
_STAGES = {ir.Discard: "fragment", ir.EmitVertex: "geometry", ir.EndPrimitive: "geometry"}


class Broken(Exception):
    """A rule that a node breaks."""

    def __init__(self, node: object, rule: str) -> None:
        span = getattr(node, "span", None)
        place = f" at line {span.line}, column {span.column}" if isinstance(span, ir.Span) else ""
        super().__init__(f"{type(node).__name__}{place}: {rule}")


def _need(holds: object, node: object, rule: str) -> None:
    if not holds:
        raise Broken(node, rule)


def _same(found: object, wanted: object, node: object, what: str) -> None:
    _need(found == wanted, node, f"{what} is {found}, but must be {wanted}")


class _Scope(Struct):
    visible: set[ir.Variable]
    function: ir.Function | None = None
    jumps: tuple[type, ...] = ()  # Those of Break and Continue that have somewhere to go.

    def inner(self, *jumps: type) -> _Scope:
        return replace(self, visible=set(self.visible), jumps=self.jumps + jumps)


def verify(module: ir.Module) -> None:
    """Raise `Broken` for the first node that breaks a rule."""
    verifier = _Verifier(module)
    verifier.statements(module.start, verifier.globals, module)
    verifier.function(module.main, module)


class _Verifier:
    def __init__(self, module: ir.Module) -> None:
        self._stage = module.stage
        self.globals = _Scope(set(module.variables))
        self._is_done: dict[ir.Function, bool] = {}

    def function(self, function: ir.Function, caller: object) -> None:
        _need(self._is_done.get(function, True), caller, f"'{function.name}' must not recurse")
        if function not in self._is_done:
            self._is_done[function] = False
            own = {parameter.variable for parameter in function.parameters}
            self.statements(function.body, _Scope(self.globals.visible | own, function), function)
            self._is_done[function] = True

    def statements(self, body: Sequence[ir.Statement], scope: _Scope, owner: object) -> None:
        """Check a list of statements, and add what it declares to the scope."""
        _need(isinstance(body, list), owner, "its statements must be a list")
        for node in body:
            _need(isinstance(node, ir.Statement), owner, f"a {type(node).__name__} is no statement")
            self._statement(node, scope)

    def _statement(self, node: ir.Statement, scope: _Scope) -> None:
        match node:
            case ir.Declare():
                variable = node.variable
                _need(variable not in scope.visible, node, f"'{variable.name}' is declared twice")
                _need(variable.type.size, node, f"'{variable.name}' has no size")
                if node.value is not None:
                    _same(_type(node.value, scope, node), variable.type, node, "the value's type")
                scope.visible.add(variable)
            case ir.Assign():
                wanted = _type(node.target, scope, node)
                _same(_type(node.value, scope, node), wanted, node, "the value's type")
                _check_place(node.target, node)
            case ir.Call():
                self._call(node, scope)
            case ir.Return():
                _need(scope.function, node, "it is outside any function")
                if scope.function and node.value is not None:
                    _same(_type(node.value, scope, node), scope.function.result, node, "its type")
            case ir.Block():
                self.statements(node.body, scope.inner(), node)
            case ir.If():
                _same(_type(node.condition, scope, node), BOOL, node, "the condition's type")
                self.statements(node.then, scope.inner(), node)
                self.statements(node.otherwise, scope.inner(), node)
            case ir.Loop():
                inner = scope.inner(ir.Break)
                self.statements(node.start, inner, node)
                self.statements(node.body, inner.inner(ir.Continue), node)
                self.statements(node.step, inner.inner(), node)
            case ir.Switch():
                is_integer = _type(node.selector, scope, node) in (INT, UINT)
                _need(is_integer, node, "the selector must be an int or a uint")
                for case in node.cases:
                    self.statements(case.body, scope.inner(ir.Break), node)
            case ir.Break() | ir.Continue():
                _need(type(node) in scope.jumps, node, "it has nowhere to jump to")
            case _:
                is_at_home = _STAGES.get(type(node)) == self._stage
                _need(is_at_home, node, f"a {self._stage} shader cannot have it")

    def _call(self, node: ir.Call, scope: _Scope) -> None:
        function = node.function
        _same(len(node.arguments), len(function.parameters), node, "the number of arguments")
        for parameter, argument in zip(function.parameters, node.arguments, strict=True):
            what = f"the type of '{parameter.variable.name}'"
            _same(_type(argument, scope, node), parameter.variable.type, node, what)
            if parameter.direction != "in":
                _check_place(argument, node)
        self.function(function, node)
        if node.result:
            _same(node.result.type, function.result, node, "the result's type")
            scope.visible.add(node.result)


def _check_place(place: ir.Expression, owner: ir.Statement) -> None:
    variable = root(place)
    is_writable = variable and variable.space in ("local", "global", "output")
    _need(is_writable, owner, "it writes to what is not a local, a global or an output")


def _type(node: ir.Expression, scope: _Scope, owner: object) -> object:
    """Check an expression, and return its type."""
    _need(isinstance(node, ir.Expression), owner, f"a {type(node).__name__} is no expression")
    try:
        _need(node.type.size, node, "its type has no size")
        _check_expression(node, scope)
    except (AttributeError, IndexError, TypeError) as error:
        raise Broken(node, f"its fields do not fit together ({error})") from None
    return node.type


def _check_expression(node: ir.Expression, scope: _Scope) -> None:
    match node:
        case ir.Constant():
            kinds = [_PYTHON_TYPES[base] for base in bases(node.type)]
            fits = list(map(type, node.values)) == kinds
            _need(fits, node, f"{node.values} are not the Python values of a {node.type}")
            for value, lane_type in zip(node.values, lane_types_of(node.type), strict=True):
                is_exact = value != value or represent(value, lane_type) == value
                _need(is_exact, node, f"{value} is not exact in 32 bits")
        case ir.Ref():
            _need(node.variable in scope.visible, node, f"'{node.variable.name}' is not in scope")
            _same(node.type, node.variable.type, node, "its type")
        case ir.Member():
            whole = _type(node.base, scope, node)
            if not isinstance(whole, Structure):
                raise Broken(node, f"{whole} is not a structure")
            _same(node.type, whole.fields[node.field].type, node, "its type")
        case ir.Index():
            _type(node.base, scope, node)
            _same(node.type, element_of(node.base.type), node, "its type")
            is_integer = _type(node.index, scope, node) in (INT, UINT)
            _need(is_integer, node, "the index must be an int or a uint")
        case ir.Swizzle():
            _type(node.base, scope, node)
            picked = tuple(bases(node.base.type)[i] for i in node.components)
            _need(bases(node.type) == picked, node, f"its components do not make a {node.type}")
        case ir.Construct():
            for part in node.parts:
                _type(part, scope, node)
            joined = tuple(base for part in node.parts for base in bases(part.type))
            _need(bases(node.type) == joined, node, f"its parts do not make a {node.type}")
        case ir.Select():
            _same(_type(node.condition, scope, node), BOOL, node, "the condition's type")
            for side in (node.if_true, node.if_false):
                _same(_type(side, scope, node), node.type, node, "a side's type")
        case ir.Op():
            types = [_type(argument, scope, node) for argument in node.arguments]
            call = f"{node.type} {node.name}({', '.join(map(str, types))})"
            _need(_is_operation(node), node, f"there is no operation {call}")
        case _:
            raise Broken(node, "it is not an expression of the IR")


def _is_operation(node: ir.Op) -> bool:
    name, types = node.name, tuple(argument.type for argument in node.arguments)
    if builtins.is_texture(name):
        return bool(types)
    if name == "not":
        return types == (node.type,) and set(bases(node.type)) == {"bool"}
    if overloads := builtins.overloads(name):
        return any(
            each.parameters[: len(each.parameters) - each.outputs] == types
            and (each.outputs or each.result == node.type)
            for each in overloads
        )
    if name not in builtins.table.IMPLEMENTATIONS or len(types) != (1 if name in _UNARY else 2):
        return False
    if name in _COMPARISONS:
        is_ordered = isinstance(types[0], Numeric) and types[0].size == 1
        return node.type == BOOL and types[0] == types[1] and (is_ordered or name in ("eq", "ne"))
    sizes = {each.size for each in types}
    sizes_fit = name == "matmul" or sizes - {1} == {node.type.size} - {1}
    alike = () if name == "convert" else types[:1] if name in ("shl", "shr") else types
    return sizes_fit and all(bases(each)[0] == bases(node.type)[0] for each in alike)
