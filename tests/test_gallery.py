"""Every scene against llvmpipe, stored and live."""

import pytest

import rasterpipe
from rasterpipe import scene
from rasterpipe.compare import diff_picture, measure
from rasterpipe.images import read_image, write_png
from tools.references import FOLDER, SCENES, SIZE

LIVE_SIZE = (647, 363)  # No multiple of a tile, a vector or a quad.


def assert_close(ours, theirs, folder):
    difference = measure(ours, theirs)
    if not difference.passed:
        write_png(folder / "ours.png", ours)
        write_png(folder / "diff.png", diff_picture(ours, theirs, difference.tolerance))
    assert difference.passed, f"{difference}\nsee {folder}"


def test_every_scene_has_a_reference_and_no_tolerance_of_its_own():
    assert {path.stem for path in FOLDER.glob("*.png")} == SCENES.keys()
    assert not any("[compare]" in path.read_text() for path in SCENES.values())


@pytest.mark.parametrize("name", SCENES)
def test_scene_matches_its_stored_reference(name, tmp_path):
    ours = rasterpipe.render(SCENES[name], size=SIZE)
    assert_close(ours, read_image(FOLDER / f"{name}.png"), tmp_path)


@pytest.mark.parametrize("name", SCENES)
def test_scene_matches_llvmpipe(name, reference, tmp_path):
    theirs = reference(
        lambda ctx: scene.draw(ctx, scene.load(SCENES[name], scene.Options(size=LIVE_SIZE)))
    )
    assert_close(rasterpipe.render(SCENES[name], size=LIVE_SIZE), theirs, tmp_path)
