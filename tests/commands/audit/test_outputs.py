import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import hans_eval
from tests.support.data_sets import NAMES, QUICK, negated, rows


def scored(train, path, **options):
    hans_eval.audit(train, row_output=path, **QUICK, **options)
    return pd.read_json(path, lines=True) if path.suffix == ".jsonl" else pd.read_csv(path)


def test_each_labelled_row_gets_probabilities_and_a_weight(tmp_path):
    train = rows(1500, cue="zebra")
    train[3]["label"] = "-"
    found = scored(train, tmp_path / "rows.csv")
    assert found.row.tolist() == [row for row in range(1500) if row != 3]
    assert found.hypothesis.tolist() == [train[row]["hypothesis"] for row in found.row]
    assert found[[f"p_{name}" for name in NAMES]].sum(axis=1).to_numpy() == pytest.approx(1)
    assert found.weight.tolist() == pytest.approx([1 - row[f"p_{row.label}"] for _, row in found.iterrows()])
    has_cue = found.hypothesis.str.contains("zebra")
    assert found.weight[has_cue].mean() < 0.4 < 0.55 < found.weight[~has_cue].mean()


def test_a_premise_never_informs_its_own_rows(tmp_path):
    # Each premise has its own word and one label, so a row that saw its siblings would be easy.
    train = [{**row, "hypothesis": f"word{at} it is"} for at, row in enumerate(rows(300)) for _ in range(4)]
    found = scored(train, tmp_path / "rows.jsonl")
    assert (found.groupby("premise").fold.nunique() == 1).all() and found.fold.nunique() == 5
    assert found.weight.mean() > 0.6


def test_rows_say_which_heuristics_they_support(tmp_path):
    pairs = hans_eval.generate(per_subcase=2)
    found = scored(pairs, tmp_path / "rows.jsonl").set_index(pd.Index([pair.subcase for pair in pairs]))
    by_subcase = found[["lexical_overlap", "subsequence", "constituent"]].groupby(level=0).first()
    assert by_subcase.loc["le_passive"].tolist() == ["supporting", "none", "none"]
    assert by_subcase.loc["cn_disjunction"].tolist() == ["contradicting"] * 3


def test_filtering_removes_the_cue_and_keeps_all_columns(cli, tmp_path):
    train = pd.DataFrame(rows(3000, cue="zebra")).assign(note=lambda frame: frame.index * 2)
    train.to_json(tmp_path / "train.jsonl", orient="records", lines=True)
    options = ["--baselines", "majority", "--filter-output", tmp_path / "kept.jsonl", "--format", "json"]
    filtered = cli("audit", tmp_path / "train.jsonl", *options).json()["filtered"]
    kept = pd.read_json(tmp_path / "kept.jsonl", lines=True)
    assert kept.equals(train.loc[kept.note // 2].reset_index(drop=True)) and filtered["rows"] == len(kept) > 2200
    assert {name: of["kept"] for name, of in filtered["labels"].items()} == kept.label.value_counts().to_dict()
    assert kept.hypothesis.str.contains("zebra").sum() < 0.15 * train.hypothesis.str.contains("zebra").sum()
    assert filtered["balanced_accuracy"] == pytest.approx(1 / 3, abs=0.04)


def test_a_clean_set_is_kept_whole(tmp_path):
    assert hans_eval.audit(rows(900), filter_output=tmp_path / "kept.csv", **QUICK).filtered.rows == 900


@pytest.mark.may_warn("Filtering stopped")
def test_a_set_that_cannot_be_cleaned_says_so_and_keeps_each_label(tmp_path):
    train = pd.DataFrame(negated(), columns=["premise", "hypothesis", "label"])
    audit = hans_eval.audit(train, filter_output=tmp_path / "kept.csv", **QUICK)
    assert "stopped above chance" in audit.warnings[0] and audit.filtered.balanced_accuracy > 0.95
    assert audit.filtered.verdict.status != "clean"
    counts = pd.read_csv(tmp_path / "kept.csv").label.value_counts()
    assert counts.sum() == 96 and counts.min() >= 40


def test_an_output_replaces_no_input_and_no_other_output(tmp_path):
    pd.DataFrame(rows(90)).to_csv(train := tmp_path / "train.csv")
    (other := tmp_path / "other.csv").write_text("mine\n")
    for outputs in (
        {"filter_output": train},
        {"row_output": other},
        dict.fromkeys(["row_output", "filter_output"], tmp_path / "x.csv"),
    ):
        with pytest.raises(hans_eval.HansError, match="Choose another name"):
            hans_eval.audit(train, **outputs, **QUICK)
    assert len(scored(train, tmp_path / "x.csv")) == len(scored(train, tmp_path / "x.csv")) == 90


def test_a_cell_that_a_spreadsheet_would_run_is_guarded_only_in_the_table_of_rows(tmp_path):
    train = rows(90)
    train[0] |= {"premise": "=1+1", "hypothesis": '"@SUM(1)"\tis it'}
    hans_eval.audit(train, filter_output=tmp_path / "kept.csv", **QUICK)
    assert pd.read_csv(tmp_path / "kept.csv").premise[0] == scored(train, tmp_path / "rows.jsonl").premise[0] == "=1+1"
    assert scored(train, tmp_path / "rows.csv").premise[0] == "'=1+1"
    hans_eval.audit(train, row_output=tmp_path / "rows.tsv", **QUICK)
    assert pd.read_csv(tmp_path / "rows.tsv", sep="\t").hypothesis[0] == """'"@SUM(1)" is it"""


@pytest.mark.slow
def test_filtered_snli_teaches_other_models_little_about_untouched_pairs(real_data, tmp_path):
    path = tmp_path / "kept.jsonl"
    audit = hans_eval.audit(real_data / "nli" / "snli_train_25k.jsonl.gz", filter_output=path, baselines="majority")
    kept = pd.read_json(path, lines=True)
    dev = pd.read_json(real_data / "nli" / "snli_1.0_dev.jsonl.gz", lines=True).query("gold_label != '-'")
    assert len(kept) >= 10_000
    # With balanced classes too, since a model that names the majority would also score low.
    for model in (
        LogisticRegression(max_iter=300),
        LogisticRegression(max_iter=300, class_weight="balanced"),
        MultinomialNB(),
    ):
        fitted = make_pipeline(CountVectorizer(), model).fit(kept.hypothesis, kept.label)
        accuracy = fitted.score(dev.sentence2, dev.gold_label)
        print(len(kept), model, accuracy)
        assert 0.30 <= accuracy <= 0.40 and audit.filtered.balanced_accuracy == pytest.approx(accuracy, abs=0.05)
