"""Names in files find what their author meant, and nothing outside the allowed folders."""

import os

import pytest

from rasterpipe.errors import InputError
from rasterpipe.scene.models import read_model
from rasterpipe.scene.models.references import MissingFile, References
from tests.models.building import picture
from tests.models.samples import CORNERS


@pytest.fixture
def references(tmp_path, monkeypatch):
    for name in ("model/Maps/Café Wall.png", "work/near.png", "other/far.png", "model2/far.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path / "work")
    return References(tmp_path / "model/a.gltf")


@pytest.mark.parametrize(
    "name",
    [
        "Maps/Café Wall.png",
        ".\\Maps\\\\Café Wall.png",
        "Maps/Caf%C3%A9%20Wall.png",
        "MAPS%5Ccafé wall.PNG",
        "Maps/Cafe\u0301 Wall.png",
        "../MODEL/maps/Café Wall.png",
        "C:\\Users\\Artist\\maps\\Café Wall.png",
        "/Users/artist/project/Maps/Café Wall.png",
    ],
)
def test_spellings_of_one_file(references, tmp_path, name):
    assert references.find(name).samefile(tmp_path / "model/Maps/Café Wall.png")


def test_the_format_decides_between_an_escape_and_a_percent_sign(references, tmp_path):
    for name in ("a%20b", "a b"):
        (tmp_path / "model" / name).touch()
    assert references.find("a%20b").name == "a%20b"
    assert references.find("a%20b", escaped=True).name == "a b"


def test_letter_case_is_not_guessed(references, tmp_path):
    for name in ("ab", "AB"):
        (tmp_path / "model" / name).touch()
    assert references.find("AB").name == "AB"
    with pytest.raises(InputError, match="could mean AB or ab"):
        references.find("Ab")


def test_other_folders_need_root(references, tmp_path):
    (tmp_path / "model/link.png").symlink_to(tmp_path / "other/far.png")
    assert references.find("../work/near.png").name == "near.png"
    names = ["../other/far.png", "..%2Fother\\FAR.png", str(tmp_path / "other/far.png"), "link.png"]
    for name in [*names, "../model2/far.png", "../other/absent.png"]:
        with pytest.raises(InputError, match=r"outside .* --root"):
            references.find(name)
    allowed = References(references.origin, [tmp_path / "other"])
    assert all(allowed.find(name).samefile(tmp_path / "other/far.png") for name in names)


def test_what_is_no_ordinary_file(references, tmp_path):
    os.mkfifo(tmp_path / "model/pipe.stl")
    for name in ("pipe.stl", "Maps", ""):
        with pytest.raises(InputError, match="not an ordinary file"):
            references.find(name)
    with pytest.raises(InputError, match="not an ordinary file"):
        read_model(tmp_path / "model/pipe.stl")
    with pytest.raises(InputError, match="not a file name"):
        references.find("a%00b")
    with pytest.raises(MissingFile, match=r'did you mean "Café Wall\.png"'):
        references.find("Maps/Cafe Wall.png")


@pytest.mark.parametrize(
    ("name", "cause"), [("https://example.invalid/a.png", "is a URL"), ("../a.png", "--root")]
)
def test_every_reader_keeps_to_the_rules(file, refusal, name, cause):
    beside = {"a.png": picture(), "in/a.mtl": f"newmtl m\nmap_Kd {name}"}
    face = f"\nusemtl m\n{CORNERS}f 1 2 3"
    assert cause in refusal("mtllib a.mtl" + face, "in/a.obj", beside)
    assert cause in refusal(f"mtllib {name}" + face, "in/a.obj")
    file.shape()
    assert cause in refusal(file.text(uri=name), "in/a.gltf")
    file.textured({"index": file.texture(uri=name)})
    assert cause in refusal(file, "in/a.glb")
