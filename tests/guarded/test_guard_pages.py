"""No kernel reaches outside its memory, whatever its indices and coordinates."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rasterpipe.jit.host import host_target
from tests.guarded.memory import SIDES
from tests.guarded.work import WORK
from tests.pipeline.test_widths import SIXTEEN_LANES


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("bits", [128, 256, 512])
def test_wild_work_stays_between_guard_pages(bits):
    code = "from tests.guarded.__main__ import main; main()"
    if bits <= host_target().bits:
        done = python(code, RASTERPIPE_VECTOR_BITS=str(bits))
    elif bits == 512 and host_target().bits == 256:
        done = python(SIXTEEN_LANES + code)
    else:
        pytest.skip(f"this CPU has no {bits}-bit vectors")
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) == len(WORK)


@pytest.mark.parametrize(("side", "offset"), list(zip(SIDES, (-1, 5), strict=True)))
def test_one_byte_too_far_is_a_crash(side, offset):
    code = f"""if True:
        import ctypes, resource
        from tests.guarded.memory import fenced
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        array = fenced(5, "{side}")
        print(len(ctypes.string_at(array.ctypes.data, 5)), flush=True)
        ctypes.string_at(array.ctypes.data + {offset}, 1)"""
    done = python(code)
    assert (done.stdout, done.returncode) == ("5\n", -signal.SIGSEGV)
