import os

import pytest

from rasterpipe import settings
from rasterpipe.jit.host import Target


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "800000 100000"}, 2),
        ("0::/hidden/by/the/container", {"cpu.max": "50000 100000"}, 1),
        (
            "5:memory:/x\n4:cpu,cpuacct:/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "400000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            4,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_threads_follow_the_tightest_quota(tmp_path, monkeypatch, own, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64))
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert settings.usable_cpus(tmp_path, tmp_path / "own") == expected


@pytest.mark.parametrize("name", ["threads", "vector_bits", "timeout"])
@pytest.mark.parametrize("text", ["0", "-1", "many", "1e999", "9" * 5000])
def test_a_bad_value_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"RASTERPIPE_{name.upper()}", text)
    with pytest.raises(settings.SettingError, match=f"RASTERPIPE_{name.upper()}"):
        getattr(settings, name)()


def test_a_width_that_the_cpu_lacks_is_an_error():
    haswell = Target("x86_64-unknown-linux-gnu", "haswell", "+avx,+avx2,-avx512f", 0)
    assert haswell.narrowed(None).bits == 256
    with pytest.raises(settings.SettingError, match="at most 256 bits"):
        haswell.narrowed(512)
