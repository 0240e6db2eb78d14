import numpy as np
import pandas as pd
import pytest
from filtered_sets import figures_of, is_within_bounds

import hans_eval
from tests.support.data_sets import QUICK, negated, rows


def planted(side="hypothesis", count=3000):
    """A word marks a fifth of the neutral rows."""
    frame = pd.DataFrame(rows(count, 2))
    is_marked = (frame.label == "neutral") & (np.random.default_rng(0).random(len(frame)) < 0.2)
    return frame.assign(**{side: frame[side].mask(is_marked, "Zebra " + frame[side].str.lower())})


@pytest.mark.parametrize("side", ["hypothesis", "premise"])
def test_the_written_file_passes_the_audit_and_keeps_its_shares_and_columns(cli, tmp_path, side):
    train = planted(side).assign(note=lambda frame: frame.index * 2)
    train.to_json(tmp_path / "train.jsonl", orient="records", lines=True)
    options = ["--baselines", "majority", "--filter-output", tmp_path / "kept.jsonl", "--format", "json"]
    filtered = cli("audit", tmp_path / "train.jsonl", *options).json()["filtered"]
    kept = pd.read_json(tmp_path / "kept.jsonl", lines=True)
    assert kept.equals(train.loc[kept.note // 2].reset_index(drop=True)) and filtered["rows"] == len(kept) > 2000
    assert {name: of["kept"] for name, of in filtered["labels"].items()} == kept.label.value_counts().to_dict()
    assert (kept.label.value_counts(normalize=True) - train.label.value_counts(normalize=True)).abs().max() < 0.002
    again = hans_eval.audit(tmp_path / "kept.jsonl", **QUICK).to_dict()
    assert filtered["verdict"] == again["verdict"] and again["verdict"]["status"] == "clean"
    assert not any([*again["cues"].values(), *again["premise_cues"].values()])
    assert hans_eval.filter_rows(train, progress=False) == (kept.note // 2).tolist()


def test_the_other_figure_is_that_of_the_written_file_on_the_eval_set(tmp_path):
    evaluation = rows(900, 1, "Zebra")
    audit = hans_eval.audit(planted(), evaluation, filter_output=tmp_path / "kept.csv", **QUICK)
    trained_on_it = hans_eval.audit(tmp_path / "kept.csv", evaluation, **QUICK).baselines["hypothesis_only"]
    assert audit.filtered.untouched_auc == trained_on_it.auc
    assert audit.filtered.unfiltered_auc == audit.baselines["hypothesis_only"].auc
    assert "use a debiasing loss" in " ".join(audit.render().split())


def test_a_clean_set_is_kept_whole(tmp_path):
    assert hans_eval.audit(rows(900), filter_output=tmp_path / "kept.csv", **QUICK).filtered.rows == 900


@pytest.mark.may_warn("The train set has the labels")
@pytest.mark.parametrize(("count", "strays"), [(1500, 1), (6000, 1), (6000, 12)])
def test_a_few_rows_of_a_rare_label_change_nothing(tmp_path, count, strays):
    train = planted(count=count).replace("contradiction", "entailment")
    train.loc[train.index[train.label == "entailment"][:strays], "label"] = "contradiction"
    audit = hans_eval.audit(train, filter_output=tmp_path / "kept.csv", **QUICK)
    kept = pd.read_csv(tmp_path / "kept.csv")
    assert audit.chance == audit.baselines["majority"].balanced_accuracy == 0.5 and "33.3" not in audit.verdict.headline
    assert kept.hypothesis.str.contains("Zebra").sum() < 0.2 * train.hypothesis.str.contains("Zebra").sum()
    assert (kept.label == "contradiction").sum() == strays


def test_a_set_that_cannot_be_cleaned_says_so_and_keeps_each_label(tmp_path):
    train = pd.DataFrame(negated(), columns=["premise", "hypothesis", "label"])
    with pytest.warns(hans_eval.HansWarning, match="still have artifacts"):
        audit = hans_eval.audit(train, filter_output=tmp_path / "kept.csv", **QUICK)
    assert audit.filtered.verdict.status == "artifacts"
    assert pd.read_csv(tmp_path / "kept.csv").label.value_counts().tolist() == [40, 40]


@pytest.mark.slow
def test_filtered_multinli_is_at_chance_also_for_scikit_learn(real_data):
    figures = figures_of(real_data / "nli" / "multinli_dev_matched_tokenised.jsonl.gz")
    assert is_within_bounds(figures), figures
