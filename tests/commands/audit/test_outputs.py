import pandas as pd
import pytest

import hans_eval
from tests.support.data_sets import NAMES, QUICK, rows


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


@pytest.mark.may_warn("eval pairs are in the train set")
def test_each_count_leads_to_its_rows(tmp_path):
    train = list({row["hypothesis"]: row for row in rows(1200, cue="zebra")}.values())
    other_label = next(name for name in NAMES if name != train[1]["label"])
    train += [train[0], train[1] | {"label": other_label}]
    train = [row | {"uid": f"u{at}"} for at, row in enumerate(train)]
    swapped = train[3] | {"premise": train[3]["hypothesis"], "hypothesis": train[3]["premise"]}
    evaluation = [train[2], swapped, *({**row, "uid": ""} for row in rows(300, 1, "zebra"))]
    paths = {"row_output": tmp_path / "rows.jsonl", "filter_output": tmp_path / "kept.jsonl"}
    audit = hans_eval.audit(train, evaluation, **paths, **QUICK)
    found, kept = (pd.read_json(path, lines=True) for path in paths.values())
    last = len(train) - 1
    flagged = {name: found.row[found[name]].tolist() for name in ("repeats", "conflicts", "leaks")}
    assert flagged == {"repeats": [0, 1, last - 1, last], "conflicts": [1, last], "leaks": [2, 3]}
    assert [audit.leaks[name] for name in ("repeated_pairs", "shared_pairs", "swapped_pairs")] == [2, 1, 1]
    assert found.id[found.kept].tolist() == kept.uid.tolist()
    assert ((found.cue == "zebra") == (found.hypothesis.str.contains("zebra") & (found.label == "neutral"))).all()


@pytest.mark.parametrize("size", [1500, 6000])
def test_no_hard_row_is_in_the_filtered_set(tmp_path, size):
    paths = {"hard_output": tmp_path / "hard.jsonl", "filter_output": tmp_path / "kept.jsonl"}
    audit = hans_eval.audit(rows(size, cue="zebra"), **paths, **QUICK)
    hard, kept = (pd.read_json(path, lines=True) for path in paths.values())
    assert len(hard) > size / 20 and hard.merge(kept, on=["premise", "hypothesis"]).empty
    assert (
        audit.hard == (len(hard), hard.label.value_counts().to_dict()) and f"Hard rows: {len(hard)}" in audit.render()
    )


@pytest.mark.may_warn("eval pairs are in the train set")
def test_no_hard_row_is_in_a_given_train_set(tmp_path):
    train = rows(1500, cue="zebra")
    hans_eval.audit(train, [*train[:100], *rows(600, 1, "zebra")], hard_output=tmp_path / "hard.jsonl", **QUICK)
    assert pd.read_json(tmp_path / "hard.jsonl", lines=True).merge(pd.DataFrame(train)).empty


def test_hard_rows_that_are_no_fair_test_are_refused_and_nothing_is_written(tmp_path):
    two_labels = [
        row | {"label": row["label"].replace("contradiction", "entailment")} for row in rows(1500, cue="zebra")
    ]
    for train, cause in (
        (rows(900), "not clearly better than guessing"),
        (two_labels, r"no fair test: .* are neutral"),
    ):
        with pytest.raises(hans_eval.HansError, match=cause):
            hans_eval.audit(train, hard_output=tmp_path / "hard.csv", filter_output=tmp_path / "kept.csv", **QUICK)
    assert not list(tmp_path.iterdir())
