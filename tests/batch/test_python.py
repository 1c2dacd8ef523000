"""`rasterpipe.load` and `rasterpipe.render`."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rasterpipe
from rasterpipe.images import read_image, write_png
from tests.batch.inputs import RING, red
from tests.scene.helpers import TETRAHEDRON, write


def test_a_loaded_scene_draws_any_frame_without_its_files():
    with rasterpipe.load("clock.frag", size=(8, 6), frames=3) as scene:
        Path("clock.frag").unlink()
        assert (len(scene), scene.size, repr(scene)) == (3, (8, 6), "<clock.frag: 8x6, 3 frames>")
        assert [frame[0, 0, 0] for frame in scene] == [0, 10, 20]
        compiled = rasterpipe.counters().kernels_compiled
        assert scene.render(7)[0, 0, 0] == 70
        assert rasterpipe.counters().kernels_compiled == compiled
        assert scene.save("out/{frame}.png") == [Path(f"out/000{n}.png") for n in range(3)]
    assert red("out/0002.png") == 20


def test_two_scenes_can_be_open_at_once():
    with rasterpipe.load("ring.toml") as ring, rasterpipe.load("clock.frag", size=(8, 6)) as clock:
        first = ring.render()
        assert clock.render(1)[0, 0, 0] == 10
        assert np.array_equal(ring.render(), first)


def test_the_command_and_python_take_the_same_options(render):
    write("a.obj", TETRAHEDRON)
    line = "--size 24x16 --samples 1 --orbit -40,10 --zoom 1.5 --up z --background #102030"
    assert render(f"a.obj {line} --depth d.npy")[0] == 0
    options = {"size": (24, 16), "samples": 1, "orbit": (-40, 10), "zoom": 1.5, "up": "z"}
    with rasterpipe.load("a.obj", background="#102030", **options) as scene:
        arrays = scene.outputs()
    assert set(arrays) == {"color", "depth", "normals", "ids"}
    assert np.array_equal(arrays["color"], read_image(Path("a.png")))
    assert np.array_equal(arrays["depth"], np.load("d.npy"))


def test_a_notebook_shows_a_picture_or_an_animation():
    with rasterpipe.load("ring.toml") as still:
        assert still._repr_html_() is None
        assert np.array_equal(read_image(io.BytesIO(still._repr_png_())), still.render())
    with rasterpipe.load("clock.frag", size=(8, 6), frames=4) as moving:
        data = re.fullmatch('<img src="data:image/gif;base64,(.*)">', moving._repr_html_())[1]
    assert Image.open(io.BytesIO(base64.b64decode(data))).n_frames == 4


def test_mistakes_raise_input_errors():
    with pytest.raises(rasterpipe.InputError, match='unknown option "sise"; did you mean "size"'):
        rasterpipe.render("ring.toml", sise=(4, 4))
    with pytest.raises(rasterpipe.InputError, match="is a whole number"):
        rasterpipe.render("ring.toml", frame=0.5)
    write("wood.toml", RING + 'texture = "wood.png"')
    write_png(Path("wood.png"), np.full((2, 2, 4), 99, np.uint8))
    with rasterpipe.load("wood.toml") as scene:
        with pytest.raises(rasterpipe.InputError, match='no output "normal"'):
            scene.outputs(0, "normal")
        with pytest.raises(rasterpipe.InputError, match="would overwrite the input"):
            scene.save("wood.png")
        assert red("wood.png") == 99
