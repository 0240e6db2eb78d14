import csv
import json
from importlib.util import find_spec

import datasets
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

import hans_eval
from hans_eval.commands.audit import features
from hans_eval.commands.audit.baseline_scores import Scored, accuracy_interval
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.splits import HubChoice, load_splits
from hans_eval.commands.audit.tagging import TAGS
from hans_eval.data.set_options import SetOptions
from tests.support.data_sets import NAMES, QUICK, rows


def read_tsv(path):
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE)


def cross_features(premise, hypothesis, tags):
    corpus, tag_ids = Corpus([premise], [hypothesis]), np.array([TAGS.index(tag) for tag in tags.split()])
    _, pairs = features.same_tag_pairs(corpus, corpus.words, tag_ids)
    names = [*corpus.terms.names, *("__".join(corpus.vocabulary[word] for word in pair) for pair in pairs)]
    return sorted(names[column] for column in features.cross_unigrams(corpus, tag_ids)[0].indices)


def test_a_word_pair_is_one_feature():
    found = cross_features("multiple males playing", "some men sleep", "ADJ NOUN VERB DET NOUN VERB")
    assert found == sorted(["some", "men", "sleep", "males__men", "playing__sleep", "(no capital)", "(no full stop)"])


def test_hyphens_clitics_and_single_letters_survive():
    found = cross_features("A top.", "A T-shirt isn\u2019t.", "DET NOUN DET NOUN AUX PART")
    assert found == sorted(["a", "t-shirt", "is", "n't", "a__a", "top__t-shirt", "(a later capital)"])


def test_bleu_by_hand():
    found = features.bleu(Corpus(["a b c d", "x y"], ["a b a", "x y"]))
    brevity = np.exp(1 - 4 / 3)
    assert found[0, :2] == pytest.approx([brevity * 2 / 3, brevity * (2 / 3 * 2 / 3) ** 0.5])
    assert found[1] == pytest.approx(1)


def test_intervals_widen_when_rows_of_a_premise_agree():
    correct = np.arange(400) < 100
    assert accuracy_interval(correct, Scored(correct, np.arange(400)[None])) == pytest.approx(
        proportion_confint(100, 400, method="agresti_coull")
    )
    assert accuracy_interval(correct, Scored(correct, np.arange(400)[None] // 4)) == pytest.approx(
        proportion_confint(25, 100, method="agresti_coull")
    )


def test_a_planted_cue_comes_first(tmp_path):
    train = list({row["hypothesis"]: row for row in rows(1500, cue="zebra")}.values())
    evaluation = rows(600, 1, "zebra")
    audit = hans_eval.audit(train, pd.DataFrame(evaluation), hard_output=tmp_path / "hard.jsonl", **QUICK)
    cue = audit.cues["neutral"][0]
    prior = np.mean([row["label"] == "neutral" for row in train])
    assert (cue.word, audit.verdict.status) == ("zebra", "artifacts")
    assert cue.pmi == pytest.approx(np.log2(1 / prior))
    assert cue.z == pytest.approx(proportions_ztest(cue.count, cue.total, prior, prop_var=prior)[0])
    hard = list(map(json.loads, (tmp_path / "hard.jsonl").read_text().splitlines()))
    assert len(hard) == round(600 * (1 - audit.baselines["hypothesis_only"].accuracy))
    assert all(row in evaluation and "zebra" not in row["hypothesis"] for row in hard)


@pytest.mark.parametrize(
    ("name", "read"), [("hard.json", pd.read_json), ("hard.csv", pd.read_csv), ("hard.tsv", read_tsv)]
)
def test_hard_rows_open_in_other_tools(tmp_path, name, read):
    evaluation = [{**row, "premise": f'"Hi, {row["premise"]}'} for row in rows(300, 1, "zebra")]
    hans_eval.audit(
        {"train": pd.DataFrame(rows(600, cue="zebra")), "dev": evaluation}, hard_output=tmp_path / name, **QUICK
    )
    hard = read(tmp_path / name).to_dict("records")
    assert hard and all(row in evaluation for row in hard)


@pytest.mark.may_warn("The train set has the labels", "eval pairs are in the train set")
def test_no_verdict_where_clean_would_mislead():
    train = rows(1500, cue="zebra")
    assert "too small" in hans_eval.audit(train, rows(30, 1), **QUICK).verdict.headline
    assert "too small" in hans_eval.audit(train, rows(30, 1)[:1], **QUICK).verdict.headline
    told = [{**row, "hypothesis": f"{row['label']} {row['hypothesis']}"} for row in train]
    renamed = dict(zip(NAMES, np.roll(NAMES, 1)))
    rotated = [{**row, "label": renamed[row["label"]]} for row in told]
    assert "far below chance" in hans_eval.audit(told, rotated, **QUICK).verdict.headline


def test_a_common_minus_one_could_be_a_class():
    train = [{**row, "label": -1} if row["label"] == "contradiction" else row for row in rows(300)]
    with pytest.raises(hans_eval.HansError, match=r"could be a class.*-1=-"):
        hans_eval.audit(train, **QUICK)
    assert hans_eval.audit(train, gold_labels="-1=-", **QUICK).rows["dropped"] == 109
    assert hans_eval.audit(train, gold_labels="-1=contradiction", **QUICK).rows["dropped"] == 0


@pytest.mark.may_warn("eval pairs are in the train set")
def test_heuristic_support_and_leaks():
    pairs = hans_eval.generate(per_subcase=2)
    train = [pair._asdict() for pair in pairs] + [{**pairs[0]._asdict(), "label": "entailment"}]
    evaluation = [
        {"premise": pairs[3].premise.upper(), "hypothesis": pairs[3].hypothesis, "label": pairs[3].label},
        {"premise": pairs[4].premise, "hypothesis": "New.", "label": "entailment"},
        {"premise": "New.", "hypothesis": "Also new.", "label": "entailment"},
    ]
    audit = hans_eval.audit(train, evaluation, **QUICK)
    # The two sn_past_participle hypotheses are no clauses, but they are noun phrases of their premises.
    assert [list(counts.values()) for counts in audit.heuristics.values()] == [[31, 30], [20, 20], [10, 12]]
    assert audit.leaks == {
        "shared_pairs": 1,
        "shared_premises": 2,
        "shared_hypotheses": 1,
        "conflicting_duplicates": 1,
        "swapped_pairs": 0,
        "repeated_pairs": 1,
    }


def test_a_split_keeps_each_premise_together():
    triples = [{**row, "label": label} for row in rows(3000) for label in NAMES]
    train, evaluation, *_ = load_splits(triples, None, HubChoice(), SetOptions(), SetOptions(), 0)
    assert (len(train.labels), len(evaluation.labels)) == (7200, 1800)
    assert not set(train.premises) & set(evaluation.premises)


@pytest.mark.may_warn("The train set has the labels", "eval pairs are in the train set")
def test_label_sets_that_differ():
    three = rows(90)
    two = [{**row, "label": "entailment" if row["label"] == "entailment" else "not_entailment"} for row in three]
    assert list(hans_eval.audit(three, two, **QUICK).cues) == ["entailment", "non-entailment"]
    with pytest.raises(ValueError, match=r"entailment, neutral, and .* entailment, neutral, contradiction"):
        hans_eval.audit([row for row in three if row["label"] != "contradiction"], three, **QUICK)


@pytest.mark.may_warn("eval pairs are in the train set")
def test_a_data_set_by_name_uses_its_validation_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for split, count in (("train", 90), ("validation", 60)):
        datasets.Dataset.from_list(rows(count)).to_parquet(f"my_nli/{split}.parquet")
    assert hans_eval.audit("my_nli", **QUICK).rows == {"train": 90, "eval": 60, "dropped": 0}


@pytest.mark.slow
def test_without_a_pipeline_the_rest_runs_with_sizes_and_hans(cli, tmp_path):
    pd.DataFrame(rows(600, cue="zebra")).to_csv(tmp_path / "train.csv")
    options = ["--spacy-model", "xx_missing", "--sizes", "100,200", "--plot", tmp_path / "plot.png", "--hans"]
    result = cli("audit", tmp_path / "train.csv", *options, "--format", "json").json()
    assert (
        list(result["baselines"]) == list(result["hans"]) == ["majority", "random", "premise_only", "hypothesis_only"]
    )
    assert list(result["skipped"]) == ["cross_unigrams", "lexicalized", "summed_vectors"]
    assert "spacy download" in result["skipped"]["lexicalized"]
    assert list(result["sizes"]) == ["100", "200", "480"]
    assert (result["hans_data"], result["hans"]["majority"]["accuracy"]) == ("generated", 0.5)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_a_pipeline_without_vectors_skips_only_those():
    if not find_spec("en_core_web_sm"):
        pytest.skip("the spaCy pipeline en_core_web_sm is not installed")
    audit = hans_eval.audit(rows(90), spacy_model="en_core_web_sm", progress=False)
    assert list(audit.skipped) == ["summed_vectors"] and len(audit.baselines) == 6


@pytest.mark.slow
@pytest.mark.long
def test_snli(large_pipeline, real_data):
    files = (real_data / "nli" / "snli_train_25k.jsonl.gz", real_data / "nli" / "snli_1.0_dev.jsonl.gz")
    audit = hans_eval.audit(*files)
    accuracy = {name: score.accuracy for name, score in audit.baselines.items()}
    with_shared_rows = {
        "hypothesis_only": 0.599,
        "cross_unigrams": 0.667,
        "lexicalized": 0.697,
        "summed_vectors": 0.651,
    }
    assert all(abs(accuracy[name] - figure) < 0.01 for name, figure in with_shared_rows.items()), accuracy
    # The seed picks the rows that choose C, which moves this baseline by more than its distance from the target.
    by_seed = [hans_eval.audit(*files, baselines="hypothesis_only", seed=seed, progress=False) for seed in range(4)]
    accuracy["hypothesis_only"] = np.mean([seeded.baselines["hypothesis_only"].accuracy for seeded in by_seed])
    assert audit.rows == {"train": 25_000, "eval": 9842, "dropped": 158}
    assert all(abs(accuracy[name] - 1 / 3) < 0.015 for name in ("majority", "random", "premise_only"))
    targets = {"hypothesis_only": 0.595, "cross_unigrams": 0.663, "lexicalized": 0.692, "summed_vectors": 0.62}
    assert all(accuracy[name] >= target for name, target in targets.items()), accuracy
    assert {"nobody", "sleeping"} <= {cue.word for cue in audit.cues["contradiction"][:10]}
    assert "outdoors" in [cue.word for cue in audit.cues["entailment"][:10]]


@pytest.mark.slow
def test_shuffled_labels_leave_every_baseline_at_chance(large_pipeline, real_data):
    frame = pd.read_json(real_data / "nli" / "snli_train_25k.jsonl.gz", lines=True)[:6000]
    audit = hans_eval.audit(frame.assign(label=np.random.default_rng(0).permutation(frame["label"])), progress=False)
    assert len(audit.baselines) == 7 and audit.verdict.status == "clean" and not any(audit.cues.values())
    assert all(abs(score.accuracy - 1 / 3) < 0.04 for score in audit.baselines.values())


def test_a_hub_name_without_an_owner_is_told_so(monkeypatch):
    import datasets

    def refuse(*_):
        raise ValueError("Repository id must be namespace/name")

    monkeypatch.setattr(datasets, "load_dataset", refuse)
    with pytest.raises(ValueError, match="needs its owner, as in stanfordnlp/snli"):
        hans_eval.audit("snli")


def test_labels_without_a_meaning_are_said_to_leave_the_heuristics_uncounted():
    numbered = [row | {"label": NAMES.index(row["label"])} for row in rows(300)]
    assert "heuristics were not counted" in hans_eval.audit(numbered, **QUICK).render()
    assert "Not entailed" in hans_eval.audit(numbered, gold_labels=",".join(NAMES), **QUICK).render()
