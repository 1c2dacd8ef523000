import pytest

import rasterpipe


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def render(tmp_path):
    """Render TOML text as `scene.toml`."""

    def render(text, size=(16, 16)):
        (tmp_path / "scene.toml").write_text(text, encoding="utf-8")
        return rasterpipe.render("scene.toml", size=size)

    return render


@pytest.fixture
def error(render):
    """Return the message with which TOML text is refused."""

    def error(text):
        with pytest.raises(rasterpipe.InputError) as caught:
            render(text, size=None)
        return str(caught.value)

    return error
