import os

import pytest

from rasterpipe.jit import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path / "cache é"))
    return tmp_path / "cache é"


def test_an_entry_is_made_once_and_kept_private(folder):
    assert cache.remember("a", lambda: 1) == 1
    assert cache.remember("a", lambda: 2) == 1
    assert cache.remember("b", lambda: 3) == 3
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b[:-2] + b"\1.", lambda b: b""])
def test_a_damaged_entry_is_made_again(folder, damage):
    cache.remember("a", lambda: 7)
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.remember("a", lambda: 8) == 8
    assert cache.remember("a", lambda: 9) == 8


def test_a_folder_that_others_can_write_to_is_not_used(folder):
    folder.mkdir()
    folder.chmod(0o777)
    assert [cache.remember("a", lambda n=n: n) for n in (1, 2)] == [1, 2]
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("a file")
    assert cache.remember("a", lambda: 1) == 1


def test_trimming_drops_the_entries_used_longest_ago(folder):
    paths = []
    for number in range(4):
        cache.remember(str(number), lambda: bytes(1000))
        (new,) = set(folder.iterdir()) - set(paths)
        os.utime(new, (number, number))
        paths.append(new)
    cache.trim(folder, 2500)
    assert set(folder.iterdir()) == set(paths[2:])
