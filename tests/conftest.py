"""Fixtures for every test: a context on our driver, and llvmpipe to compare it with."""

import os
import signal

import pytest
from hypothesis import settings

import rasterpipe
from tools import mesa
from tools.drivers import DriverProcess

# The same examples on every run, and no deadline: an example may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with SIGINT ignored, which the commands that we interrupt inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def temporary_cache(tmp_path_factory):
    """Keep the tests, and the processes they start, away from the user's kernel cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path_factory.mktemp("kernel-cache")))
        yield


@pytest.fixture
def ctx():
    """A fresh moderngl context on rasterpipe."""
    context = rasterpipe.create_context()
    yield context
    context.release()


@pytest.fixture
def compatible():
    """A fresh moderngl context on rasterpipe, of the compatibility profile."""
    context = rasterpipe.create_context(profile="compatibility")
    yield context
    context.release()


@pytest.fixture(scope="session")
def mesa_environment():
    """The variables that make the newer llvmpipe a subprocess's system driver."""
    try:
        return mesa.environment("new")
    except mesa.MesaMissing as error:
        reason = str(error)
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(f"CI must compare with llvmpipe, but {reason}", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def reference(mesa_environment):
    """`reference(function, *args)` returns `function(ctx, *args)` as run on the newer llvmpipe.

    `reference.compatible(function, *args)` does so with a compatibility context.
    """
    with DriverProcess("new") as process:
        yield process
