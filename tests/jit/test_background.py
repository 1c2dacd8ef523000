"""Code is generated on other threads; that may not show, whatever the process does meanwhile."""

import ctypes
import gc
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from rasterpipe.jit import compiler
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.types import I32

CALL = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)


@kernel(I32, result=I32)
def plus(key, x):
    return x + key


def test_an_address_taken_before_the_code_exists_reaches_it():
    codes = [plus.compile(number) for number in range(100)]
    early = [code.address for code in codes]
    compiler.finish()
    assert [CALL(address)(1) for address in early] == list(range(1, 101))
    assert [CALL(code.address)(1) for code in codes] == list(range(1, 101))


def test_code_outlives_the_code_linked_beside_it():
    kept = [plus.function(number) for number in range(200, 270)][::9]
    plus.compile.cache_clear()
    gc.collect()
    later = [plus.function(number) for number in range(300, 310)]
    assert [function(0) for function in kept + later] == [*range(200, 270, 9), *range(300, 310)]


def test_many_threads_compile_at_once():
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda number: plus.function(1000 + number // 2)(0), range(60))
    assert list(results) == [1000 + number // 2 for number in range(60)]


def test_faulty_text_is_an_error_for_its_caller_alone():
    with pytest.raises(RuntimeError):
        compiler.build(None, lambda: compiler.Source("define nonsense", ["f"]))
    assert plus.function(-1)(1) == 0


BUSY = """
import ctypes, os, signal, sys, threading
from rasterpipe.jit import codegen, compiler
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.types import I32

@kernel(I32, result=I32)
def churn(key, x):
    total = x
    for step in range(300):
        total = (total ^ total >> 3) * (2 * step + 3)
    return total + key

gate, emit = threading.Event(), codegen._emit
codegen._emit = lambda *arguments: gate.wait() and emit(*arguments)
codes = [churn.compile(number) for number in range(12)]

def check():
    compiler.finish()
    call = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)
    assert [call(code.address)(0) for code in codes] == list(range(12))
"""
ENDINGS = {
    "exit": "gate.set()",
    "fork": """
        gate.set()
        child = os.fork()
        check()
        assert churn.function(99)(0) == 99
        if child:
            assert os.waitpid(child, 0)[1] == 0
        """,
    "interrupt": """
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            compiler.finish()
        except KeyboardInterrupt:
            gate.set()
        check()
        """,
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_process_with_code_under_way_can(ending):
    script = BUSY + textwrap.dedent(ENDINGS[ending])
    environment = os.environ | {"RASTERPIPE_THREADS": "2"}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
