"""A saved run's layout, and what it gives once its set has been edited."""

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import refusal
from tests.support.environments import ROOT
from tests.support.own_pairs import NAMES, own_pairs, says

FRAME = own_pairs().query("label != '-'").reset_index(drop=True)
SAID = np.array([NAMES[np.argmax(says(*pair))] for pair in zip(FRAME.premise, FRAME.hypothesis)])
GENERATED = hans_eval.generate(per_subcase=1)


def save(path, data=FRAME, **options):
    hans_eval.run(says, data=data, label_order=NAMES, output=path, progress=False, checks=False, **options)
    return pd.read_csv(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.csv"


def test_only_hans_pairs_get_the_authors_name_for_the_predictions(tmp_path):
    assert list(save(tmp_path / "hans.csv", GENERATED).columns[:2]) == ["pairID", "gold_label"]
    assert "gold_label" not in save(tmp_path / "both.csv", GENERATED, control=FRAME)
    saved = save(tmp_path / "mine.csv")
    assert "gold_label" not in saved
    assert (saved.prediction.tolist(), saved.true_label.tolist()) == (SAID.tolist(), FRAME.label.tolist())


def test_a_frozen_run_with_the_plain_name_opens():
    report = hans_eval.score(ROOT / "tests" / "released" / "run_format_4.csv")
    assert (report.n, report.headline) == (12, 9 / 12)


@pytest.mark.parametrize("sample", [None, 100])
@pytest.mark.parametrize("group_column", [None, "genre"])
def test_a_run_is_scored_again_on_corrected_gold_labels(path, sample, group_column):
    saved = save(path, sample=sample, group_column=group_column)
    corrected = FRAME.assign(label=np.where(FRAME.index % 9 == 0, "entailment", FRAME.label))
    rows = saved.data_row
    report = hans_eval.score(path, data=corrected)
    assert report.headline == pytest.approx((corrected.label == SAID)[rows].mean())
    assert report.to_dict()["read"]["corrected_labels"] == (corrected.label != FRAME.label)[rows].sum()
    assert "|sample:" not in report.signature and ("|pairs:sample 100" in report.signature) == bool(sample)
    assert hans_eval.compare(path, path, data=corrected).baseline.headline == report.headline


def test_neutral_corrected_to_contradiction_counts_in_a_grouped_run(path):
    save(path, group_column="genre")
    corrected = FRAME.assign(label=FRAME.label.mask((FRAME.label == "neutral") & (FRAME.index < 90), "contradiction"))
    assert hans_eval.score(path, data=corrected).headline == pytest.approx((corrected.label == SAID).mean())


def test_corrections_may_take_some_labels_away(path):
    save(path)
    corrected = FRAME.assign(label=["-"] * 3 + ["entailment"] * 7 + FRAME.label[10:].tolist())
    report = hans_eval.score(path, data=corrected)
    assert report.headline == pytest.approx((corrected.label == SAID)[3:].mean())


def test_other_sentences_or_inverted_labels_are_no_corrections(path):
    save(path)
    inverted = FRAME.assign(label=np.where(FRAME.label == "entailment", "contradiction", "entailment"))
    for data in (inverted, FRAME.assign(premise=FRAME.premise + " Twice.")):
        assert "was made on the data" in refusal(hans_eval.score, path, data=data)


@pytest.mark.parametrize("sample", [None, 100])
@pytest.mark.parametrize("options", [{}, {"group_column": "genre"}])
def test_a_regrouped_set_gives_its_new_groups_under_its_own_name(path, tmp_path, sample, options):
    FRAME.to_csv(tmp_path / "first.csv", index=False)
    rows = save(path, tmp_path / "first.csv", group_column="genre", sample=sample).data_row
    regrouped = FRAME.assign(genre=np.where(FRAME.index < 150, "early", "late"))
    regrouped.to_csv(tmp_path / "regrouped.csv", index=False)
    report = hans_eval.score(path, data=tmp_path / "regrouped.csv", **options)
    right = ((FRAME.label == "entailment") == (SAID == "entailment"))[rows]
    assert "news" not in report.metrics and report.metrics["early"] == pytest.approx(right[right.index < 150].mean())
    assert "regrouped" in report.render() and "first" not in report.render().replace(tmp_path.name, "")
