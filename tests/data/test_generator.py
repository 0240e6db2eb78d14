import json
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hans_eval
from hans_eval.data.generator import words as word_lists
from hans_eval.data.generator.grammar import compile_grammar, draw
from hans_eval.data.generator.recipe import MAX_PER_SUBCASE
from hans_eval.data.official import read_official
from hans_eval.data.pairs import content_hash
from hans_eval.data.sources import open_data
from hans_scoring import SUBCASES
from tests.support.environments import ROOT
from tests.support.predictions import write

EXAMPLE_WORDS = ROOT / "examples" / "insurance.toml"
DEFAULT_HASH = "6f1e87b91861dca0c7378bc7d2906114f0c6626298bb54551bab1c89fb00d815"


def words(sentence):
    return re.findall(r"[a-z]+", sentence.lower())


def clauses(parse):
    leaves, opened = [], []
    for label, word in re.findall(r"\((\S+)|([^\s()]+|\))", parse):
        if label:
            opened.append((label, len(leaves)))
        elif word != ")":
            leaves.append(word)
        elif (node := opened.pop())[0] == "S":
            yield words(" ".join(leaves[node[1] :]))
    assert not opened


def check(pairs):
    assert len({(pair.premise.lower(), pair.hypothesis.lower()) for pair in pairs}) == len(pairs)
    for pair in pairs:
        premise, hypothesis = words(pair.premise), words(pair.hypothesis)
        assert set(hypothesis) <= set(premise), pair
        assert (f" {' '.join(hypothesis)} " in f" {' '.join(premise)} ") == (pair.heuristic != "lexical_overlap"), pair
        assert (hypothesis in list(clauses(pair.parse_premise))) == (pair.heuristic == "constituent"), pair
        assert pair.label == ("entailment" if pair.subcase[1] == "e" else "non-entailment")
        for side in ("premise", "hypothesis"):
            sentence, parse, binary = (getattr(pair, prefix + side) for prefix in ("", "parse_", "binary_parse_"))
            assert re.findall(r"([^\s()]+)\)", parse) == sentence.split(), pair
            assert re.findall(r"[^\s()]+", binary) == sentence.split(), pair
            assert binary.count("(") == binary.count(")") == len(sentence.split()) - 1, pair
            assert sentence == sentence.capitalize() and sentence.endswith(" ."), pair


@pytest.fixture(scope="module")
def default_set():
    return hans_eval.generate()


def test_every_default_pair_has_the_properties_of_its_subcase(default_set):
    check(default_set)
    assert Counter(pair.subcase for pair in default_set) == dict.fromkeys(SUBCASES, 1000)
    assert len({(pair.subcase, pair.template) for pair in default_set}) == len({p.template for p in default_set}) == 60


@settings(max_examples=15)
@given(st.integers(0, 2**64 - 1))
def test_so_does_every_seed(seed):
    check(hans_eval.generate(seed=seed, per_subcase=20))


def test_passives_agree_in_number(default_set):
    passives = [re.search(r"\((NNS?) \w+\)\) \(VP \(VBD (was|were)\)", pair.parse_premise) for pair in default_set]
    assert {match.groups() for match in passives if match} == {("NN", "was"), ("NNS", "were")}


def test_the_default_set_is_pinned_and_the_signature_carries_it(default_set):
    assert content_hash(default_set) == DEFAULT_HASH
    report = hans_eval.score([pair.label for pair in default_set], data="generated")
    assert f"data:generated@{DEFAULT_HASH[:12]}" in report.signature
    assert "not the official" in report.render() and "standing" not in report.to_dict()


def test_no_pair_or_id_is_official(default_set, official):
    published = read_official("train") + read_official("validation")
    assert not {pair[:2] for pair in published} & {pair[:2] for pair in default_set}
    assert not {pair.pair_id for pair in published} & {pair.pair_id for pair in default_set}


def test_size_and_subcases_do_not_change_a_pair(default_set):
    few = hans_eval.generate(per_subcase=3, subcases="constituent", exclude=["cn_adverb"])
    assert len(few) == 27
    assert [pair[:2] for pair in few[:3]] == [pair[:2] for pair in default_set[20_000:20_003]]


def test_the_scarcest_subcase_fills_the_largest_size():
    assert len(hans_eval.generate(per_subcase=MAX_PER_SUBCASE, subcases="se_understood_object")) == MAX_PER_SUBCASE


@pytest.mark.parametrize(
    ("options", "message"),
    [({"per_subcase": 10**9}, "at most"), ({"per_subcase": 0}, "at least 1"), ({"subcases": "nope"}, "not a subcase")],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        hans_eval.generate(**options)


def test_a_grammar_that_runs_out_says_so():
    templates = compile_grammar("[x]\nt: (S Who1 Who2)\n  => (S Who2)")["x"]
    assert len(list(draw("x", templates, 0, 2))) == 2
    with pytest.raises(ValueError, match="cannot fill 3"):
        list(draw("x", templates, 0, 3))


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.jsonl"])
def test_predictions_on_a_written_set_are_scored_later(cli, tmp_path, name):
    path = tmp_path / name
    assert cli("generate", "--seed", 4, "--per-subcase", 5, "--exclude", "subsequence", "--output", path).status == 0
    pairs = open_data(path).pairs
    assert pairs == hans_eval.generate(seed=4, per_subcase=5, exclude="subsequence")
    rows = [f"{pair.pair_id},{'neutral' if i == 25 else pair.label}\n" for i, pair in enumerate(pairs)]
    for options in ([], ["--data", path], ["--data", "generated"]):
        result = cli("score", write(tmp_path, "".join(rows)), "--format", "json", *options).json()
        assert (result["data"], result["n"], result["metrics"]["accuracy"]) == ("generated", 100, 0.99)
    assert "--partial" in cli("score", write(tmp_path, "".join(rows[:50]))).err
    assert "not an id of the official" in cli("score", write(tmp_path, "".join(rows)), "--data", "official").err


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.tsv.bz2", "pairs.XZ", "pairs.arrow"])
def test_a_name_that_promises_another_format_is_refused(name, tmp_path):
    with pytest.raises(hans_eval.HansError, match=r"ends in \.tsv, \.txt or \.jsonl"):
        hans_eval.generate(per_subcase=1, output=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_edited_set_is_custom(tmp_path):
    path = tmp_path / "pairs.jsonl"
    hans_eval.generate(per_subcase=1, output=path)
    records = list(map(json.loads, path.read_text().splitlines()))
    records[0]["sentence1"] = "Something else ."
    path.write_text("\n".join(map(json.dumps, records)))
    assert open_data(path).kind == "custom"


def test_official_files_are_known_by_content(official):
    assert open_data(official / "heuristics_evaluation_set.jsonl.gz").kind == "official"
    assert open_data(official / "heuristics_train_set.txt").kind == "custom"


def word_file(folder, **changes):
    listed = word_lists.tomllib.loads(EXAMPLE_WORDS.read_text()) | changes
    return write(
        folder,
        "".join(f"{name} = {json.dumps(words)}\n" for name, words in listed.items() if words is not None),
        "words.toml",
    )


def test_the_example_list_has_every_property_and_replaces_its_classes(default_set):
    pairs = hans_eval.generate(words=EXAMPLE_WORDS)
    check(pairs)
    used = {word for pair in pairs for word in words(pair.premise)}
    assert (
        len(pairs) == 30_000
        and {"actuaries", "overpaid", "defaulted"} <= used
        and not {"pilot", "tickled", "sneezed"} & used
    )
    assert not any({"billed", "invoiced"} <= set(words(pair.premise)) for pair in pairs)
    assert not any(re.search(r"(ombudsmen|actuaries) was |(ombudsman|actuary) were ", pair.premise) for pair in pairs)
    assert content_hash(hans_eval.generate()) == DEFAULT_HASH


@settings(max_examples=10)
@given(st.integers(0, 2**64 - 1))
def test_so_does_every_seed_of_it(seed):
    check(hans_eval.generate(seed=seed, per_subcase=20, words=EXAMPLE_WORDS))


def test_the_smallest_list_fills_the_default_size_and_shares_no_word_with_other_classes(tmp_path):
    nouns = [
        f"{word}/{word}s"
        for word in ["patient", "market", "truck", "van", "map", "park", "soup", "tune", "memo", "quilt", "pie", "deer"]
    ]
    verbs = {
        "transitive_verbs": ["phoned", "paid", "served", "billed", "fined", "sued"],
        "intransitive_verbs": ["withdrew", "fled", "lied", "won"],
    }
    pairs = hans_eval.generate(words=word_file(tmp_path, nouns=nouns, **verbs))
    check(pairs)
    assert not any("Patient patients" in pair.premise or words(pair.premise).count("phoned") > 1 for pair in pairs)
    with pytest.raises(
        ValueError, match=r"too small for 5,000 different pairs of ln_subject/object_swap. Add nouns or trans"
    ):
        hans_eval.generate(words=tmp_path / "words.toml", per_subcase=5000)


def test_ids_and_the_signature_carry_the_lists_hash(cli, tmp_path):
    assert cli("generate", "--words", EXAMPLE_WORDS, "--per-subcase", 2, "--output", tmp_path / "pairs.tsv").status == 0
    pairs = open_data(tmp_path / "pairs.tsv").pairs
    mark = re.fullmatch(r"gen1-s0-n2-w(\w{8})-0", pairs[0].pair_id)[1]
    said = write(tmp_path, "".join(f"{pair.pair_id},{pair.label}\n" for pair in pairs[::-1]))
    result = cli("score", said, "--data", tmp_path / "pairs.tsv", "--format", "json").json()
    assert f"|words:{mark}|" in result["signature"] and result["metrics"]["ln_passive"] == 1
    assert f"word list {mark}" in cli("score", said).err
    nouns = word_lists.tomllib.loads(EXAMPLE_WORDS.read_text())["nouns"]
    assert hans_eval.generate(per_subcase=2, words=word_file(tmp_path, nouns=nouns[::-1])) == pairs
    assert mark not in hans_eval.generate(per_subcase=2, words=word_file(tmp_path, nouns=nouns[1:]))[0].pair_id


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nouns": ["cat/cats", ["dog/dogs", "pup/pups"]]}, "nouns is too small. It has 2 unrelated"),
        ({"intransitive_verbs": []}, "intransitive_verbs is too small"),
        ({"nouns": ["cat"]}, '"cat" needs its singular and its plural'),
        ({"nouns": ["cats/cat"]}, "plural first"),
        ({"nouns": ["sheep/sheep"]}, "same singular and plural"),
        ({"nouns": ["Cat/Cats"]}, "one word in lower case"),
        ({"nouns": ["a{0}/a{0}s"]}, "one word in lower case"),
        ({"nouns": [3]}, "one word in lower case"),
        ({"nouns": "cat/cats"}, "Expected a list"),
        ({"nouns": ["case/cases"]}, "templates need"),
        ({"transitive_verbs": ["audit"]}, "not a past tense"),
        ({"transitive_verbs": ["exceed"]}, "not a past tense"),
        ({"transitive_verbs": ["oversaw"]}, "differs from its participle"),
        ({"transitive_verbs": ["married"]}, "other way round"),
        ({"transitive_verbs": ["noticed"]}, "take a clause"),
        ({"intransitive_verbs": ["billed"]}, '"billed" is listed for the second time'),
        ({"verbs": ["billed"]}, '"verbs" is not a class'),
    ],
)
def test_bad_word_lists_are_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"words.toml: .*{message}"):
        hans_eval.generate(words=word_file(tmp_path, **changes))
