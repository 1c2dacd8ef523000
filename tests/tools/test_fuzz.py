"""Short seeded runs of each fuzzer, and the runner's eye for each kind of fault."""

import itertools
import os
import signal
from collections import Counter

import pytest

from tools.fuzz.__main__ import FUZZERS
from tools.fuzz.case import Fuzzer
from tools.fuzz.running import Caps, trials
from tools.fuzz.shaders import CORPUS, STAGES, Shaders

DRAWS = 4


@pytest.mark.parametrize(
    ("reader", "count"), [("glsl", 300), ("scene", 200), ("gltf", 400), ("mesh", 600)]
)
def test_damaged_input_is_drawn_or_clearly_refused(reader, count, tmp_path):
    fuzzer, outcomes = FUZZERS[reader](), Counter()
    for seed in map(str, range(count)):
        outcomes[fuzzer.trial(seed, tmp_path / seed, may_draw=outcomes["drawn"] < DRAWS)] += 1
    assert outcomes["drawn"] == DRAWS
    assert min(outcomes["accepted"], outcomes["refused"]) > count // 20


def test_the_corpus_links_to_valid_ir_and_is_drawn():
    paths = [CORPUS / f"everything{suffix}" for suffix in STAGES]
    assert Shaders().attempt(paths, draw=True) == "drawn"


class Faulty(Fuzzer):
    draw_share = 0

    def __init__(self, fault):
        self.fault = fault

    def make(self, chance):
        return {"case.txt": b"the input"}

    def attempt(self, inputs, draw):
        self.fault()


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (lambda: {}[0], "KeyError"),
        (lambda: bytearray(2**36), "MemoryError"),
        (lambda: os.kill(os.getpid(), signal.SIGSEGV), "crash"),
        (lambda: all(itertools.count(1)), "too slow"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fault_is_named_and_the_run_goes_on(fault, kind):
    seconds = 0.5 if kind == "too slow" else 60
    for trial in itertools.islice(trials(Faulty(fault), 1, Caps(seconds, 2**15)), 2):
        assert trial.result.kind.startswith(kind)
        assert (trial.folder / "case.txt").read_bytes() == b"the input"
