import re

import pytest

from hans_eval.data.official import official_set
from hans_eval.data.sources import open_data
from hans_eval.web.examples import EXAMPLES
from hans_eval.web.search import find_pairs


@pytest.fixture(scope="module")
def data(real_data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANS_DATA_DIR", str(real_data / "hans"))
        pairs = official_set()
        assert pairs.pairs
    return pairs


@pytest.mark.parametrize("word", ["or", "if", "Doctor"])
def test_words_are_matched_whole(data, word):
    expected = {p.pair_id for p in data.pairs if re.search(rf"(?i)\b{word}\b", f"{p.premise} {p.hypothesis}")}
    assert {pair.pair_id for pair in find_pairs(data, word)} == expected


def test_a_part_of_a_word_finds_the_words_that_have_it(data):
    expected = {pair.pair_id for pair in data.pairs if "secretar" in f"{pair.premise} {pair.hypothesis}"}
    assert expected and {pair.pair_id for pair in find_pairs(data, "secret")} == expected


def test_a_sentence_comes_first_whatever_its_punctuation(data):
    assert find_pairs(data, "The doctor advised the president.")[0].pair_id == "ex0"


@pytest.mark.parametrize(
    ("query", "count"),
    [("sn_NP/S", 1000), ("passive", 2000), ("EX17", 1), ("zebra", 0), ("?", 30_000), ("Lexical overlap", 10_000)],
)
def test_subcases_and_ids_are_found(data, query, count):
    assert len(find_pairs(data, query)) == count


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_right_on_half_as_its_explanation_says(data, name):
    said = [(EXAMPLES[name].rule(*pair[:2]), pair) for pair in data.pairs]
    assert sum(entailed == (pair.label == "entailment") for entailed, pair in said) == 15_000
    rejected = {pair.heuristic for entailed, pair in said if not entailed}
    assert rejected == ({"lexical_overlap"} if name == "Same words in a row" else set())


def test_a_word_that_names_a_group_finds_both():
    rows = [("He drinks tea.", "rooms"), ("He has tea.", "drinks"), ("He sleeps.", "rooms")]
    data = open_data(
        [{"premise": text, "hypothesis": "So.", "label": "entailment", "group": group} for text, group in rows]
    )
    assert {pair.premise for pair in find_pairs(data, "drinks")} == {"He drinks tea.", "He has tea."}
