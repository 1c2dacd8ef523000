import re

import pytest

from tools.references import ROOT

EXAMPLES = [
    example
    for page in ("README.md", "docs/python.md")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
]


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_python_examples_run(example, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(example, names)
    assert "rasterpipe" in names
