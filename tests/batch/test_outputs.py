"""Formats, patterns, sequences and standard output."""

import io
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import rasterpipe
import rasterpipe.scene
from rasterpipe.batch.formats import as_picture
from rasterpipe.images import read_image
from tests.batch.inputs import COMMAND, contents, red
from tests.scene.helpers import TETRAHEDRON, write

CLOCK = "clock.frag --size 32x24"


@pytest.mark.parametrize(
    ("name", "format", "error"),
    [("a.png", "PNG", 0), ("a.JPG", "JPEG", 4), ("a.webp", "WEBP", 4), ("a.gif", "GIF", 1)],
)
def test_pictures_hold_the_frame(render, name, format, error):
    status, printed = render(f"{CLOCK} -o {name}")
    assert (status, printed.splitlines()[0]) == (0, f"wrote {name} (32x24)")
    assert ("has one frame; give --frames" in printed) == (format == "GIF")
    with Image.open(name) as image:
        assert image.format == format
    expected = rasterpipe.render("clock.frag", size=(32, 24)).astype(int)
    assert np.abs(read_image(Path(name)) - expected).mean() <= error


def test_webp_is_lossless_at_full_quality_and_npy_always(render):
    assert render("ring.toml -o a.webp --quality 100")[0] == render("ring.toml -o a.npy")[0] == 0
    expected = rasterpipe.render("ring.toml")
    assert np.array_equal(read_image(Path("a.webp")), expected)
    assert np.array_equal(np.load("a.npy"), expected)


@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("-o out/{frame}.png", "out/000{}.png"),
        ("-o out/{name}_{frame:02d}.png", "out/clock_0{}.png"),
        ("-o out/{frame:1}/a.png", "out/{}/a.png"),
        ("-o out/", "out/clock-000{}.png"),
        ("", "clock-000{}.png"),
    ],
)
def test_sequences(render, option, names):
    printed = f"wrote {names.format(0)} to {names.format(2)} (3 frames, 32x24)\n"
    assert render(f"{CLOCK} --frames 3 {option}") == (0, printed)
    assert [red(names.format(frame)) for frame in range(3)] == [0, 10, 20]


def test_a_gif_loops_and_keeps_time(render):
    assert render(f"{CLOCK} --frames 6 --fps 30 -o a.gif")[0] == 0
    with Image.open("a.gif") as gif:
        assert gif.info["loop"] == 0
        frames = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    assert [frame.getpixel((0, 0))[0] for frame, _ in frames] == [0, 10, 20, 30, 40, 50]
    assert sum(duration for _, duration in frames) == 200


def test_a_transparent_gif_leaves_no_trail(render):
    write("a.obj", TETRAHEDRON)
    assert (
        render("a.obj --size 40x30 --turntable --frames 3 --background transparent -o a.gif")[0]
        == 0
    )
    options = {"size": (40, 30), "turntable": True, "frames": 3, "background": "transparent"}
    with rasterpipe.load("a.obj", **options) as scene, Image.open("a.gif") as gif:
        for ours, stored in zip(scene, ImageSequence.Iterator(gif), strict=True):
            drawn = np.asarray(stored.convert("RGBA"))[..., 3] > 0
            assert np.array_equal(drawn, ours[..., 3] >= 128)
            assert 0 < drawn.mean() < 1


def test_a_jpeg_puts_transparency_on_white_and_says_so(render):
    status, printed = render("ring.toml --background transparent -o a.jpg")
    assert (status, "warning: ring.toml: .jpg has no transparency" in printed) == (0, True)
    assert read_image(Path("a.jpg"))[0, 0].min() >= 250


def test_a_video_has_every_frame_in_its_colours(render):
    assert render("clock.frag --size 63x47 --frames 20 --fps 25 -o a.mp4")[0] == 0
    with av.open("a.mp4") as video:
        assert video.streams.video[0].average_rate == 25
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    with rasterpipe.load("clock.frag", size=(63, 47), frames=20) as scene:
        for ours, stored in zip(scene, frames, strict=True):
            assert stored.shape == (48, 64, 3)
            assert np.abs(stored[:47, :63].astype(int) - ours[..., :3]).mean() < 3


def test_depth_normals_and_ids_as_arrays_and_pictures(render):
    write("a.obj", TETRAHEDRON)
    assert render("a.obj --size 40x30 --depth d.npy --normals n.npy --ids i.npy")[0] == 0
    assert render("a.obj --size 40x30 -o out/ --depth out/ --normals out/ --ids out/")[0] == 0
    assert sorted(contents("out")) == ["a-depth.png", "a-ids.png", "a-normals.png", "a.png"]
    depth, normals, ids = (np.load(f"{letter}.npy") for letter in "dni")
    assert (depth.dtype, normals.shape, ids.dtype) == (np.float32, (30, 40, 3), np.uint32)
    assert 0 < (ids > 0).mean() < 1
    assert np.array_equal(np.isfinite(depth), ids > 0)
    for kind in ("depth", "normals", "ids"):
        assert np.array_equal(read_image(Path(f"out/a-{kind}.png"))[..., :3].any(2), ids > 0)


def test_how_data_is_shown():
    depth = np.array([[2, 3, 4, np.inf]], np.float32)
    assert as_picture("depth", depth)[0, :, 0].tolist() == [255, 155, 55, 0]
    assert as_picture("depth", depth[:, 2:])[0, :, 0].tolist() == [255, 0]
    normals = np.array([[[0, 0, 1], [0, 0, 0]]], np.float32)
    assert as_picture("normals", normals)[0].tolist() == [[128, 128, 255, 255], [0, 0, 0, 255]]
    labels = as_picture("ids", np.arange(70_000, dtype=np.uint32)[None])
    assert len(np.unique(labels.view(np.uint32))) == 70_000


def test_standard_output_carries_nothing_but_pictures(render):
    assert render(f"{CLOCK} --frames 2 -o out/")[0] == 0
    before = contents()
    done = subprocess.run([*COMMAND, *f"{CLOCK} --frames 2 -o -".split()], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"wrote standard output (2 frames, 32x24)\n")
    assert done.stdout == b"".join(contents("out").values())
    line = f"{CLOCK} --frames 2 -o - --format mp4 -q"
    with av.open(io.BytesIO(subprocess.check_output([*COMMAND, *line.split()]))) as video:
        assert len(list(video.decode(video=0))) == 2
    assert contents() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.bmp", "a.bmp: an output must end in .png"),
        ("-o out", "or in / for a folder"),
        ("-o {frames}.png", 'unknown {frames}; did you mean "frame"?'),
        ("-o {frame:x}.png", "only a number of digits"),
        ("--frames 2 -o a.png", "2 frames do not fit in one picture; put {frame} in the name"),
        ("--frames 2 --fps 60 -o a.gif", "a GIF cannot play 60 frames a second"),
        ("-o a.png --depth ./a.png", "a.png: this is already the color output of ring.toml"),
        ("-o - --ids -", "only one output can go to standard output"),
        ("-o a.jpg --quality 0", "from 1 to 100"),
        ("--frames 2 -o ring.toml/a.gif", "cannot write it"),
        ("--size 16384x1 -o a.webp", "at most 16383 pixels a side"),
        ("--orbit 30", "expected two angles"),
        ("--frames 0", "frames"),
        ("--jobs 2 --scheduler x", "not both"),
        ("clock.frag -o out/{frame}.png", "several inputs cannot share one output"),
    ],
)
def test_bad_outputs_are_refused_and_nothing_is_written(render, options, message):
    before = contents()
    status, printed = render(f"ring.toml {options}")
    assert (status, message in printed, "Traceback" in printed) == (2, True, False), printed
    assert contents() == before


@pytest.mark.parametrize(
    ("option", "extra"), [("-o a.mp4", "video"), ("--scheduler 127.0.0.1:0", "cluster")]
)
def test_a_missing_extra_is_named(render, monkeypatch, option, extra):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    status, printed = render(f"ring.toml {option}")
    assert (status, f'pip install "rasterpipe[{extra}]"' in printed) == (2, True)


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (TimeoutError, 2)])
def test_an_unfinished_movie_leaves_the_old_one(render, monkeypatch, name, error, status):
    outputs = rasterpipe.scene.Renderer.outputs

    def fail_late(self, frame, kinds):
        if frame == 15:
            raise error
        return outputs(self, frame, kinds)

    monkeypatch.setattr(rasterpipe.scene.Renderer, "outputs", fail_late)
    write(name, "old")
    before = contents()
    assert render(f"{CLOCK} --frames 20 -o {name}")[0] == status
    assert contents() == before
