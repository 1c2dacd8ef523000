"""The examples and the links in the README and the docs work."""

import re

import numpy as np
import pytest

import rasterpipe
from tools.references import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language, *pages):
    return [
        pytest.param(text, id=f"{page}-{number}")
        for page in pages
        for number, text in enumerate(
            re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        )
    ]


@pytest.mark.parametrize(
    "example", examples("python", "README.md", "docs/python.md", "docs/debugging.md")
)
def test_python_examples_run(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(example, {})  # They carry their own assertions.


@pytest.mark.parametrize("example", examples("toml", "README.md"))
def test_scene_examples_draw_something(example, tmp_path):
    (tmp_path / "example.toml").write_text(example)
    pixels = rasterpipe.render(tmp_path / "example.toml", size=(48, 32))
    assert len(np.unique(pixels.reshape(-1, 4), axis=0)) > 3


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """GitHub's names for the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose(ROOT / "README.md"), re.MULTILINE)
    assert {ROOT / name for name in listed} == set(ROOT.glob("docs/*.md"))
