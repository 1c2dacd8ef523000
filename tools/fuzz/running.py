"""Cases run in a child with capped memory and time, so that any kind of fault can be counted."""

import faulthandler
import itertools
import multiprocessing
import os
import re
import resource
import shutil
import signal
import tempfile
import time
import traceback
from collections.abc import Generator, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from tools.fuzz.case import Fuzzer

_STUCK = 20  # A child that sleeps for this many times its allowance of CPU will never wake.
_CASES_A_CHILD = 2000


class Caps(NamedTuple):
    seconds: float  # Of CPU, for one case.
    megabytes: int


class Fault(NamedTuple):
    kind: str  # The same for faults that probably have one cause.
    report: str


class Trial(NamedTuple):
    seed: str
    result: str | Fault
    folder: Path  # It holds the case until the next one is asked for.
    seconds: float


def trials(fuzzer: Fuzzer, seed: int, caps: Caps) -> Generator[Trial, None, None]:
    """Try cases for as long as they are asked for."""
    seeds = (f"{seed}-{number}" for number in itertools.count())
    with tempfile.TemporaryDirectory() as scratch:
        while True:
            yield from _in_one_child(fuzzer, seeds, caps, Path(scratch))


def _in_one_child(
    fuzzer: Fuzzer, seeds: Iterator[str], caps: Caps, scratch: Path
) -> Iterator[Trial]:
    folder, log = scratch / "case", scratch / "log"
    ours, theirs = multiprocessing.Pipe()
    arguments = (fuzzer, theirs, ours, caps, folder, log)
    child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
    child.start()
    theirs.close()
    try:
        for seed in itertools.islice(seeds, _CASES_A_CHILD):
            shutil.rmtree(folder, ignore_errors=True)
            ours.send(seed)
            if not ours.poll(_STUCK * caps.seconds):
                child.terminate()
            try:
                result, seconds = ours.recv()
            except EOFError:
                child.join()
                result, seconds = _death(child.exitcode or 0, log.read_text(errors="replace")), 0
            yield Trial(seed, result, folder, seconds)
            if isinstance(result, Fault):
                return
    finally:
        child.kill()
        child.join()


def _death(status: int, log: str) -> Fault:
    causes = {-signal.SIGPROF: "too slow", -signal.SIGTERM: "stuck"}
    cause = causes.get(status, f"crash ({status})")
    return Fault(f"{cause} in {_place(log.rpartition('Current thread')[2], 0)}", log)


def _place(stack: str, innermost: int) -> str:
    frames = re.findall(r'File ".*/((?:rasterpipe|tools)/.+?)", line \d+,? in (\S+)', stack)
    return ":".join(frames[innermost]) if frames else "no Python code"


def _serve(
    fuzzer: Fuzzer, pipe: Connection, far_end: Connection, caps: Caps, folder: Path, log: Path
) -> None:
    far_end.close()  # Or the child would outlive a parent that is killed.
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.environ["RASTERPIPE_CACHE_DIR"] = str(folder.with_name("cache"))
    os.environ["RASTERPIPE_TIMEOUT"] = "1"
    resource.setrlimit(resource.RLIMIT_DATA, (caps.megabytes << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable(2)
    for number in (signal.SIGPROF, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
        faulthandler.register(number, 2, chain=True)
    while True:
        seed = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, caps.seconds)
        start = time.process_time()
        result: str | Fault
        try:
            result = fuzzer.trial(seed, folder)
        except Exception as error:
            report = traceback.format_exc()
            result = Fault(f"{type(error).__name__} in {_place(report, -1)}", report)
        pipe.send((result, time.process_time() - start))
