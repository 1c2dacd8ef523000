import os

import pytest

PRELUDE = """
import numpy as np
import pytest

def noise(seed=0, height=6, width=8):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
"""


class Project:
    """A user's repository, whose tests run in this process unless they need their own."""

    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        self.report = self.path / "rasterpipe-report"

    def write(self, source, name="test_a"):
        path = self.path / f"{name}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(PRELUDE + source, encoding="utf-8")

    def run(self, *arguments):
        return self.pytester.runpytest("-p", "rasterpipe.pytest_plugin", *arguments)

    def update(self, *arguments):
        result = self.run("--rasterpipe-update", *arguments)
        assert result.ret == 0
        return result

    def golden(self, name):
        return self.path / "__goldens__" / "test_a" / name

    def goldens(self):
        return sorted(os.listdir(self.golden("")))


@pytest.fixture
def project(pytester, monkeypatch):
    # pytester forgets the modules that a run imports, and extension modules load only once.
    import numpy.random  # noqa: F401
    import PIL.Image

    import rasterpipe.pytest_plugin.golden  # noqa: F401

    PIL.Image.init()
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Tests rewrite files within a second.
    return Project(pytester)
