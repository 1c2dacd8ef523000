"""Many inputs: names, failures, resuming, processes, and what must never be overwritten."""

import os
import pty
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasterpipe import scene
from rasterpipe.batch import painter
from rasterpipe.batch.sources import find
from rasterpipe.files import folded
from rasterpipe.images import write_png
from tests.batch.inputs import (
    CLOCK,
    COMMAND,
    RING,
    contents,
    flat,
    red,
    started,
    wait_for,
)
from tests.scene.helpers import TETRAHEDRON, write


def test_a_folder_keeps_its_shape_and_passes_over_other_files(render):
    write("in/a.frag", flat(1))
    write("in/deep/Café {frame}.FRAG", flat(2))
    write("in/noise.glsl", "float noise() { return 0.5; }")
    write("in/metadata.json", '{"author": "nobody"}')
    write("in/._a.frag", "\0")
    write("in/.git/b.frag", flat(3))
    status, printed = render("in -o out --size 8x8")
    assert (status, printed.count("passed over")) == (0, 2)
    assert "2 rendered, 0 skipped, 0 failed" in printed
    assert {n: red(f"out/{n}") for n in contents("out")} == {"a.png": 1, "deep/Café {frame}.png": 2}


@pytest.mark.parametrize("shader", ['"../a.frag"', '{"defines": {}, "fragment": "../a.frag"}'])
def test_a_json_scene_of_only_a_shader_is_found_in_a_folder(render, shader):
    write("a.frag", flat(5))
    write("in/scene.json", f'{{"shader": {shader}}}')
    write("in/material.json", '{"shader": "Standard"}')
    status, printed = render("in -o out --size 8x8")
    assert (status, printed.count("passed over"), red("out/scene.png")) == (0, 1, 5)


def test_inputs_of_the_same_name_get_outputs_of_their_own(render):
    inputs = ["x/m.frag", "y/m.frag", "n.frag", "n.glsl", "N.frag"]
    for number, name in enumerate(inputs):
        write(name, flat(number))
    assert render(f"{' '.join(inputs)} ./n.frag -o out/{{name}}.png --size 8x8")[0] == 0
    written = {name: red(f"out/{name}") for name in contents("out")}
    assert written == {
        "x/m.png": 0,
        "y/m.png": 1,
        "n.frag.png": 2,
        "n.glsl.png": 3,
        "N.frag-2.png": 4,
    }


PARTS = st.tuples(
    st.sampled_from(["", "a/", "A/", "a/b/", "../"]),
    st.sampled_from(["m", "M", "m.obj", "\u00e9", "e\u0301"]),
    st.sampled_from([".obj", ".OBJ", ".glb"]),
)


@given(st.sets(PARTS.map("".join), min_size=1))
def test_names_are_distinct_and_stay_inside_the_output_folder(paths):
    names = [source.name for source in find([Path(path) for path in sorted(paths)])]
    assert len(set(map(folded, names))) == len(paths)
    assert not any(name.startswith("/") or ".." in Path(name).parts for name in names)


def test_outputs_that_meet_by_chance_do_not_overwrite_each_other(render):
    write("a.toml", "frames = 2\n" + RING)
    write("a-0001.frag", flat(7))
    status, printed = render("a-0001.frag a.toml --size 8x8")
    assert (status, "already the color output of a-0001.frag" in printed) == (2, True)
    assert red("a-0001.png") == 7


@pytest.mark.parametrize("order", ["in/wood.frag in/z.toml", "in/z.toml in/wood.frag", "in"])
def test_no_output_overwrites_another_inputs_texture(render, order):
    write("in/wood.frag", flat(1))
    write("in/z.toml", RING + 'texture = "wood.png"')
    write_png(Path("in/wood.png"), np.full((2, 2, 4), 99, np.uint8))
    status, printed = render(f"{order} -o in --size 8x8")
    assert (status, "would overwrite the input" in printed) == (2, True)
    assert (red("in/wood.png"), Path("in/z.png").exists()) == (99, True)


@pytest.mark.parametrize(
    "line", ["wood.frag --set iChannel0=wood.png", "wood.obj", "z.obj --environment wood.png"]
)
def test_no_output_overwrites_a_file_that_is_read_in_any_way(render, line):
    write("wood.frag", "void mainImage(out vec4 c, in vec2 p) { c = texture(iChannel0, p); }")
    write("wood.obj", "mtllib wood.mtl\nusemtl wood\n" + TETRAHEDRON)
    write("wood.mtl", "newmtl wood\nmap_Kd Wood.PNG")
    write("z.obj", TETRAHEDRON)
    write_png(Path("wood.png"), np.full((2, 4, 4), 99, np.uint8))
    status, printed = render(f"{line} -o wood.png")
    assert (status, "would overwrite the input" in printed, red("wood.png")) == (2, True, 99)


@pytest.mark.parametrize("jobs", [1, 2])
def test_bad_files_are_reported_and_the_rest_go_on(render, jobs):
    write("a.glb", "glTF")
    write("b.frag", "void main() { oops; }")
    status, printed = render(f"a.glb b.frag gone.obj ring.toml -o out --size 8x8 -j {jobs}")
    assert (status, list(contents("out"))) == (2, ["ring.png"])
    for part in ("error: a.glb", "b.frag:1:15: error", "error: gone.obj", "1 rendered", "3 failed"):
        assert part in printed


def test_a_fault_of_ours_names_the_file_and_the_rest_go_on(render, monkeypatch):
    load = scene.load
    monkeypatch.setattr(scene, "load", lambda p, o: 1 / 0 if p.stem == "clock" else load(p, o))
    status, printed = render(". -o out")
    assert (status, "error: clock.frag: a fault in rasterpipe" in printed) == (3, True)
    assert list(contents("out")) == ["ring.png"]


def test_skip_existing_makes_only_what_is_missing(render):
    line = "clock.frag ring.toml --size 8x8 --frames 4 -o out/{name}/{frame}.png --skip-existing"
    assert render(line)[0] == 0
    whole = contents("out")
    Path("out/clock/0002.png").unlink()
    write("out/clock/0003.png", "")
    write("out/clock/0000.png", "kept")
    printed = "wrote out/clock/0002.png to out/clock/0003.png (2 frames, 8x8)\n"
    assert render(line) == (0, printed + "1 rendered, 1 skipped, 0 failed\n")
    assert contents("out") == whole | {"clock/0000.png": b"kept"}


def test_skip_existing_does_not_load_a_finished_still(render, monkeypatch):
    write("clock.png", "kept")
    with monkeypatch.context() as patch:
        patch.setattr(scene, "load", None)
        assert render("clock.frag --skip-existing") == (
            0,
            "skipped clock.frag: its output exists\n",
        )
    assert render("clock.frag --skip-existing --size 8x8 --frames 2")[0] == 0
    assert red("clock-0001.png") == 10


def test_encoding_overlaps_drawing(render, monkeypatch):
    """The first frame's encoder does not return until the second frame has been drawn."""
    drawn = threading.Event()
    draw, encode = painter.Painter.draw, painter.encode

    def watched(self, loaded, frame, kinds):
        arrays = draw(self, loaded, frame, kinds)
        if frame == 1:
            drawn.set()
        return arrays

    monkeypatch.setattr(painter.Painter, "draw", watched)
    monkeypatch.setattr(painter, "encode", lambda *a: encode(*a) if drawn.wait(60) else None)
    assert render("clock.frag --size 8x8 --frames 2")[0] == 0


def test_processes_give_the_same_bytes_even_if_one_is_killed(render):
    write("z.obj", TETRAHEDRON)
    line = "clock.frag z.obj --size 16x12 --frames 150 --turntable -o {}/{{name}}/{{frame}}.png"
    assert render(line.format("here"))[0] == 0
    with started([*COMMAND, *line.format("apart").split(), "--jobs", "2"]) as command:
        wait_for(Path("apart/clock/0000.png").exists)
        workers(command)[0].kill()
        assert command.wait(120) == 0
    assert contents("apart") == contents("here")


def workers(command):
    children = psutil.Process(command.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_workers_and_leaves_whole_files(interrupt):
    line = "ring.toml --size 64x64 --frames 9000 -o out/{frame}.png --depth d.gif --jobs 2"
    with started([*COMMAND, *line.split()], stderr=subprocess.PIPE) as command:
        wait_for(Path("out/0001.png").exists)
        children = workers(command)
        command.send_signal(interrupt)
        assert (command.wait(60), command.stderr.read().strip()) == (130, b"")
    assert children
    assert not any(child.is_running() for child in children)
    assert sorted(os.listdir()) == ["clock.frag", "out", "ring.toml"]
    assert all(data.endswith(b"IEND\xaeB`\x82") for data in contents("out").values())


def test_a_terminal_gets_a_progress_bar():
    write("[bold]b.frag", CLOCK)
    screen, terminal = pty.openpty()
    command = [*COMMAND, "clock.frag", "[bold]b.frag", "--size", "8x8", "--frames", "2"]
    shown = b""
    with started(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    for part in (b"file 2/2, frame 2/2", b"100%", b"wrote [bold]b-0000.png", b"2 rendered"):
        assert part in shown
