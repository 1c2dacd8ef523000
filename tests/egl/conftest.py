"""A process has one libEGL, so each driver gets its own."""

import os
from functools import partial

import pytest

import rasterpipe
from tests.egl.client import observe
from tools.drivers import DriverProcess


@pytest.fixture(scope="session")
def ours():
    """`ours(steps)` returns what `steps(client)` yields on our EGL."""
    with DriverProcess("rasterpipe") as process:
        process.call(rasterpipe.install)
        yield partial(process.call, observe)


@pytest.fixture(scope="session")
def theirs(mesa_environment):
    with DriverProcess("new") as process:
        process.call(lambda: os.environ.update(mesa_environment))
        yield partial(process.call, observe)
