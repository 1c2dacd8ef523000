"""Custom passes, the verifier, and the promise that built-in passes change no pixel."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

import rasterpipe
from rasterpipe import glsl, passes
from rasterpipe.inspection import catalogue
from rasterpipe.jit import modules
from rasterpipe.jit import passes as graph_passes
from rasterpipe.passes import ir, types
from rasterpipe.pipeline.fragment import shade_fragments
from tools.references import ROOT

PAGE = (ROOT / "docs/inspecting.md").read_text()
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
GREY = "void main() {\n    gl_FragColor = vec4(0.2);\n}"
# Dropping the dead write to `zero`, or the dead index into `table`, would make a literal zero of
# either. That absorbs infinity, where a variable gives NaN.
AWKWARD = """
uniform int n = 3;
uniform float none;
float twice(float x) { return x * 2.0; x = 1.0; }
void main() {
    float zero = 0.0, step = 0.37, sum = 0.0, product = 0.0, table[2] = float[](1.0, 1.0);
    bool off = step > 1.0;
    int first = 0;
    table[0] = 0.0;
    if (off) zero = 1.0;
    float idle = table[first];
    if (!off) sum += sin(step); else discard;
    for (int i = 0; i < n; i++) {
        product += zero * (1.0 / none);
        sum += twice(step * float(n)) * (off ? 0.0 : 1.0);
        if (gl_FragCoord.x < float(i)) { break; sum = 0.0; }
    }
    vec2 shades = fract(sum * vec2(1.0, 65536.0) + gl_FragCoord.y / 8.0);
    gl_FragColor = vec4(shades, float(isnan(product)) / 2.0, 1.0);
    gl_FragColor.b += float(isnan(table[0] * (1.0 / none))) / 4.0;
}
"""


def draw(folder, text):
    (folder / "drawn.frag").write_text(text)
    return rasterpipe.render(folder / "drawn.frag", size=(8, 8))


def replacing(kind, make):
    def swap(module):
        if module.stage == "fragment":
            passes.rewrite(module, lambda node: make(node) if isinstance(node, kind) else None)

    return swap


def test_the_example_counts_and_folds_in_real_rendering(folder):
    text = """uniform uint n; uniform int i; uniform float x;
    void main() { gl_FragColor = vec4(n >= 0u, i <= i, x == x, n >= 1u); }"""
    plain, scope = draw(folder, text), {}
    exec(EXAMPLE, scope)
    assert np.array_equal(draw(folder, text), plain)
    assert scope["counts"] == {"seen": 4, "folded": 2}


def test_the_pages_commands_work(shader, folder):
    (folder / "comparisons.py").write_text(EXAMPLE)
    (folder / "sky.txt").write_text((folder / "sky.frag").read_text())
    commands = re.findall(r"^rasterpipe shader ([^#\n]*sky[^#\n]*)", PAGE, re.MULTILINE)
    *_, last = [shader(words) for words in commands]
    assert "ge(" in shader("sky.frag --passes= --emit ir").out
    assert "glow.x = add" in last.out and "ge(" not in last.out
    assert "fold-comparisons" in shader("--list-passes --load comparisons.py").out


def test_editing_what_a_pass_reads_never_gives_stale_code(folder):
    level = [1.0]
    passes.register(replacing(ir.Constant, lambda node: replace(node, values=(level[0],) * 4)))
    assert draw(folder, GREY)[0, 0, 0] == 255
    level[0] = 0.25
    assert draw(folder, GREY)[0, 0, 0] == 64
    passes.unregister("swap")
    assert draw(folder, GREY)[0, 0, 0] == 51


def test_a_pass_may_add_a_discard(folder):
    passes.register(replacing(ir.Assign, lambda node: [node, ir.Discard(node.span)]))
    assert draw(folder, GREY)[0, 0, 0] == 0


def _stranger(node):
    return ir.Ref(node.type, node.span, ir.Variable("stranger", node.type, "local", node.span))


@pytest.mark.parametrize(
    ("kind", "make", "message"),
    [
        (
            ir.Constant,
            lambda node: ir.Constant(types.FLOAT, node.span, (0.5,)),
            "Assign at line 3, column .*: the value's type is float, but must be vec4",
        ),
        (ir.Constant, lambda node: replace(node, values=(1,) * 4), "not the Python values"),
        (ir.Constant, lambda node: replace(node, values=(0.1,) * 4), "not exact in 32 bits"),
        (ir.Constant, _stranger, "'stranger' is not in scope"),
        (ir.Constant, lambda node: ir.Op(node.type, node.span, "sine", (node,)), "no operation"),
        (ir.Constant, lambda node: ir.Op(node.type, node.span, "add", (node,)), "no operation"),
        (ir.Constant, lambda node: ir.Swizzle(node.type, node.span, node, (9,) * 4), "Swizzle"),
        (ir.Constant, lambda node: 0.5, "a float is no expression"),
        (ir.Assign, lambda node: node.value, "a Constant is no statement"),
        (ir.Assign, lambda node: ir.Break(node.span), "nowhere to jump"),
        (ir.Assign, lambda node: ir.EmitVertex(node.span), "cannot have it"),
        (ir.Ref, lambda node: setattr(node.variable, "location", 5), "must stay as they were"),
    ],
)
def test_the_verifier_names_the_pass_and_the_node(kind, make, message):
    passes.register(replacing(kind, make), "faulty")
    with pytest.raises(passes.PassError, match=f'"faulty" broke a fragment shader: .*{message}'):
        glsl.link([glsl.compile_shader("fragment", f"#version 120\n{GREY}")])


def test_a_faulty_pass_is_raised_to_the_caller(shader, folder):
    passes.register(lambda module: 1 / 0, "divide")
    with pytest.raises(ZeroDivisionError):
        draw(folder, GREY)
    assert 'the pass "divide" failed' in shader("sky.frag --emit ir", 2).err
    passes.register(replacing(ir.Assign, lambda node: ir.Break(node.span)), "divide")
    with pytest.raises(passes.PassError):
        draw(folder, GREY)


def test_bad_registrations_are_refused():
    for arguments in [(lambda module: None,), (print, "sroa"), (print, "a,b"), ("fold",)]:
        with pytest.raises(rasterpipe.InputError):
            passes.register(*arguments)
    with pytest.raises(rasterpipe.InputError, match="not registered"):
        passes.unregister(print)


@pytest.mark.parametrize("name", ["awkward", "first", "planet", "mountains"])
def test_the_ir_passes_change_no_pixel(folder, name):
    def picture():
        if name == "awkward":
            return draw(folder, AWKWARD)
        return rasterpipe.render(ROOT / f"scenes/{name}.toml", size=(32, 24))

    plain = picture()
    passes.register(passes.fold)
    passes.register(passes.dead_code)
    assert np.array_equal(picture(), plain)


@pytest.mark.parametrize("name", ["hoist", *modules.PIPELINES, *modules.PASSES])
def test_no_later_pass_changes_a_pixel(folder, monkeypatch, name):
    plain, original, written = draw(folder, AWKWARD), shade_fragments.source, []

    def source(key, target):
        if catalogue.BUILT_IN[name].layer == "graph":
            monkeypatch.delitem(graph_passes.PASSES, name)  # It runs by default.
        written.append(original(key, target))
        if catalogue.BUILT_IN[name].layer == "graph":
            return written[-1]
        return replace(written[-1], text=modules.run_pass(name, written[-1].text, target)[0])

    passes.register(lambda module: None, f"{name}-key")  # So that the kernel is a new one.
    monkeypatch.setattr(shade_fragments, "source", source)
    assert np.array_equal(draw(folder, AWKWARD), plain)
    assert written
