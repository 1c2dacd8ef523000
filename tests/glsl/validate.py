"""An independent check that a module keeps the rules stated in `rasterpipe.shader.ir`."""

from rasterpipe.shader import analysis, ir
from rasterpipe.shader.types import BOOL, INT, UINT, bases, element_of


def validate(module):
    visible = set(module.variables)
    _statements(module.start, visible, None)
    calls = (node.function for node in analysis.walk(module) if isinstance(node, ir.Call))
    for function in {module.main, *calls}:
        parameters = {parameter.variable for parameter in function.parameters}
        _statements(function.body, visible | parameters, function)


def _statements(body, visible, function):
    """Check a list of statements, and add what it declares to `visible`."""
    for node in body:
        for child in ir.children(node):
            if isinstance(child, ir.Expression):
                _expression(child, visible)
        match node:
            case ir.Declare():
                assert node.variable not in visible and node.variable.type.size
                assert node.value is None or node.value.type == node.variable.type
                visible.add(node.variable)
            case ir.Assign():
                assert node.target.type == node.value.type
                assert analysis.root(node.target).space in ("local", "global", "output")
            case ir.Call():
                wanted = [parameter.variable.type for parameter in node.function.parameters]
                assert [argument.type for argument in node.arguments] == wanted
                visible.add(node.result)
            case ir.Return():
                assert node.value is None or node.value.type == function.result
            case ir.Block():
                _statements(node.body, set(visible), function)
            case ir.If():
                assert node.condition.type == BOOL
                _statements(node.then, set(visible), function)
                _statements(node.otherwise, set(visible), function)
            case ir.Loop():
                inner = set(visible)
                _statements(node.start, inner, function)
                _statements(node.body, set(inner), function)
                _statements(node.step, set(inner), function)
            case ir.Switch():
                for case in node.cases:
                    _statements(case.body, set(visible), function)


def _expression(node, visible):
    assert node.type.size
    for child in ir.children(node):
        _expression(child, visible)
    match node:
        case ir.Constant():
            kinds = {"float": float, "int": int, "uint": int, "bool": bool}
            assert list(map(type, node.values)) == [kinds[base] for base in bases(node.type)]
        case ir.Ref():
            assert node.variable in visible and node.type == node.variable.type
        case ir.Member():
            assert node.type == node.base.type.fields[node.field].type
        case ir.Index():
            assert node.type == element_of(node.base.type) and node.index.type in (INT, UINT)
        case ir.Swizzle():
            assert bases(node.type) == tuple(bases(node.base.type)[i] for i in node.components)
        case ir.Construct():
            assert bases(node.type) == tuple(b for part in node.parts for b in bases(part.type))
        case ir.Select():
            assert node.condition.type == BOOL
            assert node.type == node.if_true.type == node.if_false.type
