from dataclasses import replace

import numpy as np
import pytest

from tools.benchmark import registry, timing
from tools.drivers import DriverProcess


def test_filters_take_groups_names_and_patterns():
    assert len(registry.select(["core"])) == 6
    names = [each.name for each in registry.select(["msaa*", "sprites"])]
    assert names == ["sprites", "msaa", "msaa-dense-720p"]
    with pytest.raises(LookupError):
        registry.select(["nothing"])


def test_a_run_times_each_driver_and_checks_the_picture(reference):
    with DriverProcess("rasterpipe") as ours:
        result = timing.run("tiny-frame", {"rasterpipe": ours, "new": reference}, 1, seconds=0)
    assert (result.problem, result.ms.keys()) == (None, {"rasterpipe", "new"})
    assert result.differing_percent <= 0.1


def test_the_ratio_is_to_the_faster_llvmpipe():
    assert timing.Result("any", {"rasterpipe": 2, "new": 10, "old": 8}).ratio == 4


@pytest.mark.parametrize("name", [each.name for each in registry.select(["core"])])
def test_core_frames_differ_so_that_none_can_be_reused(reference, name):
    def two_frames(ctx):
        (workload,) = registry.select([name])
        stage, draw = replace(workload, size=(160, 90)).start(ctx)
        stage.frame(draw, 0)
        first = stage.pixels.copy()
        stage.frame(draw, 1)
        return first, stage.pixels

    assert not np.array_equal(*reference(two_frames))
