"""Every scene against llvmpipe, stored and live, and against itself at every width."""

import hashlib

import pytest

import rasterpipe
from rasterpipe import scene
from rasterpipe.compare import diff_picture, measure
from rasterpipe.images import read_image, write_png
from rasterpipe.jit.host import host_target
from tools.drivers import DriverProcess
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


def digests():
    return {
        name: hashlib.sha256(rasterpipe.render(path, size=SIZE)).hexdigest()
        for name, path in SCENES.items()
    }


@pytest.fixture(scope="module")
def usual_digests():
    return digests()


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("bits", [bits for bits in (128, 256, 512) if bits <= host_target().bits])
def test_bytes_are_the_same_at_every_width_and_thread_count(
    bits, threads, usual_digests, monkeypatch
):
    monkeypatch.setenv("RASTERPIPE_VECTOR_BITS", str(bits))
    monkeypatch.setenv("RASTERPIPE_THREADS", str(threads))
    with DriverProcess("rasterpipe") as process:
        assert f"{bits} bits" in process(lambda ctx: ctx.info["GL_RENDERER"])
        assert process.call(digests) == usual_digests
