"""The examples in the README and the docs work."""

import re

import numpy as np
import pytest

import rasterpipe
from tools.references import ROOT


def examples(language, *pages):
    return [
        pytest.param(text, id=f"{page}-{number}")
        for page in pages
        for number, text in enumerate(
            re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        )
    ]


@pytest.mark.parametrize("example", examples("python", "README.md", "docs/python.md"))
def test_python_examples_run(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example, {})  # They carry their own assertions.


@pytest.mark.parametrize("example", examples("toml", "README.md"))
def test_scene_examples_draw_something(example, tmp_path):
    (tmp_path / "example.toml").write_text(example)
    pixels = rasterpipe.render(tmp_path / "example.toml", size=(48, 32))
    assert len(np.unique(pixels.reshape(-1, 4), axis=0)) > 3
