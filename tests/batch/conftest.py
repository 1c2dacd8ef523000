from pathlib import Path

import pytest

from rasterpipe import cli
from tests.batch.inputs import CLOCK, RING


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ring.toml").write_text(RING)
    Path("clock.frag").write_text(CLOCK)


@pytest.fixture
def render(capsys):
    """Run `rasterpipe render` in this process, and return its status and all that it printed."""

    def render(line):
        status = cli.run(["render", *line.split()])
        return status, "".join(capsys.readouterr())

    return render
