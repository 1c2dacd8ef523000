"""A quick share of `python -m tools.hashes`; .ci/full runs the rest."""

import pytest

from tools.hashes import modes, pictures, record, setups

SETUPS = setups.everything()
SCENES = ["small/scene/*", "small/model/*"]
# Between them: textures, blending, depth, several samples, half floats and awkward numbers.
FEW = ["small/scene/blending", "small/work/post-blur", "small/work/msaa", "awkward/f4"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Return the cache that drawing all the small pictures fills, and what was drawn."""
    folder = tmp_path_factory.mktemp("hashes")
    return folder, setups.run(SETUPS["default"], pictures.names(["small/*"]), folder)


def assert_recorded(outcome):
    assert outcome.failure is None
    assert outcome.hashes
    assert record.read().differing(outcome.hashes) == [], record.ADVICE


def test_every_picture_has_a_hash():
    assert list(record.read().hashes) == pictures.names(), record.ADVICE


def test_the_changelog_names_this_edition_of_the_pictures():
    assert record.read().mention in (pictures.ROOT / "CHANGELOG.md").read_text()


def test_only_a_changed_hash_makes_a_new_edition():
    old = record.Record(3, {"kept": "a", "gone": "b"})
    names = ["kept", "new"]
    assert old.updated({"new": "c"}, names) == record.Record(3, {"kept": "a", "new": "c"})
    assert old.updated({"kept": "d"}, names) == record.Record(4, {"kept": "d"})


def test_the_small_pictures_have_their_hashes(cache):
    assert_recorded(cache[1])


@pytest.mark.parametrize("name", ["cached", "threads-1", "threads-3", "libraries-plain"])
def test_they_hold_from_the_cache(name, cache):
    assert_recorded(setups.run(SETUPS[name], pictures.names(SCENES + FEW), cache[0]))


@pytest.mark.parametrize("name", [name for name in SETUPS if name.startswith("bits-")])
def test_they_hold_at_each_narrower_width(name, tmp_path):
    outcome = setups.run(SETUPS[name], pictures.names(SCENES + FEW), tmp_path)
    assert_recorded(outcome)
    assert f"{name.removeprefix('bits-')} bits" in outcome.machine


@pytest.mark.parametrize("name", ["level-0", "level-3"])
def test_they_hold_at_other_optimisation_levels(name, tmp_path):
    assert_recorded(setups.run(SETUPS[name], pictures.names(FEW), tmp_path))


def test_they_hold_in_a_mode_that_flushes_rounds_down_and_traps(tmp_path):
    mode = [each for each in modes.MODES if each not in ("upward", "toward-zero")]
    names = pictures.names([*FEW, "small/model/*"])
    assert_recorded(setups.run(setups.SetUp(mode=mode), names, tmp_path))
