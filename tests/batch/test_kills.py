"""A process that dies in the middle of a write, or finds the disk full, leaves nothing broken."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.batch.inputs import COMMAND, contents, started, wait_for

# The system kills a process, or fails its write, at the very byte where a file passes this size.
LIMITED = """
import resource, signal, sys
from rasterpipe.cli import main
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), int(sys.argv[1])))
main(["render", *sys.argv[3:]])
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("on this file system a killed process leaves a hidden partial file")
    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path / "cache"))


def limited(size, action, line):
    command = [sys.executable, "-B", "-c", LIMITED, str(size), action, *line.split()]
    return subprocess.run(command, capture_output=True, text=True)


def assert_whole_entries():
    """What a full run would add or mend is only what was missing."""
    before = contents("cache")
    subprocess.run([*COMMAND, "clock.frag", "--size", "8x8", "-o", "last.png"], check=True)
    assert all(name.endswith(".entry") for name in before)
    assert before.items() <= contents("cache").items()


def test_a_kill_inside_a_cache_entry():
    done = limited(10_000, "SIG_DFL", "clock.frag --size 8x8 -o out/a.png")
    assert done.returncode == -signal.SIGXFSZ
    assert contents("cache")
    assert_whole_entries()


@pytest.mark.parametrize("name", ["a.npy", "a.gif"])
def test_a_kill_inside_an_output_leaves_the_old_one(name):
    line = f"clock.frag --size 300x300 -o out/{name}"
    assert limited(2**30, "SIG_DFL", line).returncode == 0
    before = contents("out")
    size = len(before[name]) // 2
    assert limited(size, "SIG_DFL", line + " --time 2").returncode == -signal.SIGXFSZ
    assert contents("out") == before


def test_a_full_disk_costs_the_cache_only_time_and_is_an_error_for_an_output():
    assert limited(1000, "SIG_IGN", "clock.frag --size 8x8 -o out/small.png").returncode == 0
    done = limited(1000, "SIG_IGN", "clock.frag --size 64x64 -o out/large.npy")
    assert (done.returncode, "cannot write it" in done.stderr) == (2, True)
    assert_whole_entries()
    assert contents("out") == {"small.png": Path("last.png").read_bytes()}


def test_a_killed_batch_is_finished_by_the_next_run():
    line = "clock.frag --size 64x64 --frames 400 --skip-existing -o {}/{{frame}}.png"
    with started([*COMMAND, *line.format("out").split(), "--jobs", "2"], process_group=0) as batch:
        wait_for(Path("out/0003.png").exists)
        os.killpg(batch.pid, signal.SIGKILL)
    left = contents("out")
    for folder in ("out", "whole"):
        subprocess.run([*COMMAND, *line.format(folder).split()], check=True)
    whole = contents("whole")
    assert set(left.values()) <= set(whole.values())
    assert whole.items() <= contents("out").items()
