"""The clients' check must be able to fail: for a wrong picture, and for the wrong driver."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tools import mesa
from tools.clients import programs
from tools.clients.catalogue import CLIENTS
from tools.clients.judging import judge, picture
from tools.clients.process import OURS, ClientFailed, Process

COLOR = np.arange(100 * 100 * 3).reshape(100, 100, 3).astype(np.uint8) // 2
DEPTH = np.linspace(1, 2, 100 * 100).reshape(100, 100)


@pytest.mark.parametrize(
    ("reference", "error", "pixels", "passed"),
    [
        (COLOR, 4, 10_000, True),
        (COLOR, 5, 50, True),
        (COLOR, 5, 51, False),
        (DEPTH, 0.001, 10_000, True),
        (DEPTH, 0.03, 51, False),
        (COLOR[..., 0].astype(np.int32), 1, 51, False),
    ],
)
def test_half_a_percent_of_pixels_may_be_over_four_levels_off(reference, error, pixels, passed):
    ours = reference.copy()
    ours.reshape(10_000, -1)[:pixels] += error
    assert judge({"shot": ours}, {"shot": reference})["shot"].passed == passed


def test_no_two_labels_look_alike():
    labels = np.arange(-1, 2000)[None]
    assert len(np.unique(picture(labels, labels)[0] // 5, axis=0)) == labels.size


def test_a_blank_reference_proves_nothing():
    blank = {"color": np.zeros_like(COLOR)}
    with pytest.raises(ClientFailed, match="blank"):
        judge(blank, blank)


@pytest.mark.parametrize("library", ["libEGL.so.1", "libGL.so", "libOpenGL.so.0", "libX11.so.6"])
def test_the_systems_libraries_can_be_made_unloadable(library):
    command = [sys.executable, "-c", f"import ctypes; ctypes.CDLL({library!r})"]
    ran = subprocess.run(command, env=os.environ | mesa.unloadable(), capture_output=True)
    assert b"file too short" in ran.stderr


@pytest.mark.parametrize(
    ("renderer", "library", "message"),
    [
        ("llvmpipe (LLVM 15)", "/lib/libc.so.6", "llvmpipe .* drew in place of rasterpipe"),
        ("rasterpipe", "/lib/libgallium-26.2.3.so", "libgallium-26.2.3.so was loaded"),
    ],
)
def test_a_frame_counts_only_if_mesa_had_no_part(renderer, library, message):
    process = Process.__new__(Process)
    process.driver, process.call = OURS, {"renderer": renderer, "libraries": [library]}.get
    with pytest.raises(ClientFailed, match=message):
        process.arrays()


@pytest.mark.parametrize("name", CLIENTS)
def test_a_program_knows_nothing_of_rasterpipe(name):
    source = Path(programs.__file__).with_name(f"{CLIENTS[name].program}.py").read_text()
    assert "rasterpipe" not in source
