"""Numbers and sizes at the edge of what can be written give a picture or a clear error."""

from pathlib import Path

import pytest

import rasterpipe
from tests.models.building import everything

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CUBE = '[[objects]]\nmesh = "cube"\nmaterial = {}\n'
HUGE = "0x" + "9" * 5000


@pytest.mark.parametrize("kind", ["directional", "spot"])
def test_a_light_that_is_all_but_on_its_target(render, kind):
    light = f'[[lights]]\ntype = "{kind}"\nshadows = true\nposition = [0, 1e-200, 0]'
    assert render(CUBE + light).std() > 0


@pytest.mark.parametrize("scale", [0, 1e-200])
def test_the_camera_of_a_flattened_model(error, scale):
    Path("a.glb").write_bytes(everything().glb())
    message = error(f'camera.name = 0\nmodels = [{{ file = "a.glb", scale = {scale} }}]')
    assert message.endswith('a.glb: at this scale, camera "0" can see nothing')


def test_a_model_too_small_for_single_precision():
    Path("a.obj").write_text("v 0 0 0\nv 1e-40 0 0\nv 0 1e-40 0\nf 1 2 3\n")
    assert rasterpipe.render("a.obj", size=(8, 8)).shape == (8, 8, 4)


def test_integers_too_long_to_print(error):
    assert "upgrade rasterpipe" in error(f"version = {HUGE}")
    assert "defines.A: this number is too large" in error(f"defines.A = {HUGE}\n{CUBE}")


@pytest.mark.parametrize("part", [".a", ' . "a.b"', ".'a'"])
def test_an_endless_dotted_key(error, part):
    assert error(f"a{part * 100_000} = 1").endswith("more parts than the limit of 100")
