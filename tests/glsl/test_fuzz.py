from tests.glsl import fuzz


def test_the_corpus_links_to_valid_ir():
    assert fuzz.attempt(list(fuzz.SOURCES.items()))


def test_mutants_give_valid_ir_or_a_tidy_error():
    linked = [fuzz.trial(seed) is not None for seed in range(500)]
    assert 10 < sum(linked) < 490
