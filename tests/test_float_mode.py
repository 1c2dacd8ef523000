"""The caller's floating-point mode changes no result, and is left as it was found."""

import numpy as np
import pytest

import rasterpipe
from rasterpipe.floats import default_mode
from tools.hashes import modes, pictures

ARITHMETIC_MODES = [mode for mode in modes.MODES if mode != "trap"]


@pytest.fixture(autouse=True)
def modes_are_left_as_found():
    yield
    assert not modes.disturbed


def sensitive_results(one=1.0, tiny=5e-324):
    return np.array([one / 10, -one / 10, one / 3, tiny * 3]).tobytes()


@pytest.mark.parametrize("mode", ARITHMETIC_MODES)
def test_the_default_mode_lasts_for_the_block_even_if_it_fails(mode):
    usual = sensitive_results()
    with modes.entered([mode]):
        before = sensitive_results()
        with pytest.raises(KeyError), default_mode():
            inside = sensitive_results()
            raise KeyError
        after = sensitive_results()
    assert inside == usual != before == after


@pytest.mark.parametrize("mode", ARITHMETIC_MODES)
def test_literals_and_constants_are_compiled_in_the_default_mode(mode):
    ctx = modes.context([mode])
    shader = f"""#version 330
        out vec4 result; // A text of its own, which no cache has yet: {mode}
        void main() {{ result = vec4(0.1, 0.7, 1.0 / 3.0, 1e-39 * 2.0); }}"""
    program = ctx.program(vertex_shader=shader, varyings=["result"])
    captured = ctx.buffer(reserve=16)
    ctx.simple_framebuffer((1, 1)).use()
    ctx.vertex_array(program, []).transform(captured, vertices=1)
    expected = np.float32([0.1, 0.7, 1 / 3, np.float32(1e-39) * 2])
    assert captured.read() == expected.tobytes()
    ctx.release()


@pytest.mark.parametrize("mode", modes.MODES)
def test_an_open_scene_draws_and_saves_the_same(mode, tmp_path):
    def results():
        options = {"size": (40, 30), "turntable": True, "frames": 3, "root": pictures.ROOT}
        with rasterpipe.load(pictures.MODEL, **options) as scene:
            saved = scene.save(tmp_path / "{frame}.npy", "depth")
            drawn = [array.tobytes() for array in scene.outputs(1).values()]
        return drawn, [path.read_bytes() for path in saved]

    with modes.entered([mode]):
        found = results()
    assert found == results()
