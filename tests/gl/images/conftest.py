import pytest

from tests.gl.images.tools import ImageCalls


@pytest.fixture
def gl(ctx):
    """Raw calls on our driver, which must leave no error behind."""
    calls = ImageCalls(ctx)
    yield calls
    assert calls.GetError() == 0


@pytest.fixture
def both(gl, reference):
    """`both(script, *args)` returns `script(gl, *args)` from our driver and from llvmpipe."""

    def run(script, *args):
        return script(gl, *args), reference(lambda ctx: script(ImageCalls(ctx), *args))

    return run
