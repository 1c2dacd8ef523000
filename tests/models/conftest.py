import pytest

from rasterpipe.errors import InputError
from rasterpipe.scene.models import read_model
from tests.models.building import Gltf


@pytest.fixture
def file():
    return Gltf()


@pytest.fixture
def read(tmp_path):
    """`read(contents, name, beside)` saves files and reads the model."""

    def read(contents, name="model.glb", beside=None):
        for other, data in {name: contents, **(beside or {})}.items():
            data = data.glb() if isinstance(data, Gltf) else data
            (tmp_path / other).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / other).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_model(tmp_path / name)

    return read


@pytest.fixture
def part(read):
    """As `read`, but returns the first primitive."""
    return lambda *arguments: read(*arguments).nodes[0].primitives[0]


@pytest.fixture
def refusal(read, tmp_path):
    """As `read`, but returns the error's message after checking that it names the file."""

    def refusal(contents, name="model.glb", beside=None):
        with pytest.raises(InputError) as caught:
            read(contents, name, beside)
        assert str(caught.value).startswith(f"{tmp_path / name}: ")
        return str(caught.value)

    return refusal
