import pytest

import rasterpipe


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Render TOML text as `scene.toml`, in a temporary working folder."""
    monkeypatch.chdir(tmp_path)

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
