import json

import pytest

from rasterpipe import cli
from rasterpipe.jit import cache


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path))
    for name in "abc":
        cache.remember(name, lambda: bytes(5000))

    def run(*words):
        assert cli.run(["cache", *words]) == 0
        return capsys.readouterr().out

    return run


def test_it_shows_the_folder_and_its_entries(run, tmp_path):
    assert run().splitlines()[:2] == [f"Folder: {tmp_path}", "Entries: 3"]
    assert run("dir") == f"{tmp_path}\n"
    assert json.loads(run("--json")) == {
        "folder": str(tmp_path),
        "entries": 3,
        "bytes": 3 * 8192,
        "limit": 2**29,
        "unused_because": None,
    }


def test_clearing_leaves_the_users_own_files(run, tmp_path):
    own = {tmp_path / name for name in ("notes.txt", "diary.entry", "x.partial")}
    for path in own:
        path.write_text("mine")
    assert run("clear").startswith("cleared 3 entries")
    assert set(tmp_path.iterdir()) == own


def test_it_says_why_a_folder_is_not_used(run, tmp_path):
    tmp_path.chmod(0o777)
    assert "Not in use: others can write to it" in run()
