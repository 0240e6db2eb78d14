"""The label sets and layouts that an audit reads."""

import datasets
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import advised
from tests.support.data_sets import QUICK, negated
from tests.support.predictions import write

COLUMNS = ["premise", "hypothesis", "label"]


def frame(*labels, columns=COLUMNS):
    return pd.DataFrame(negated(*labels), columns=columns)


def audit(source, *more, **options):
    found = hans_eval.audit(source, *more, **QUICK, **options)
    assert found.verdict.status == "artifacts"
    return found


@pytest.mark.parametrize(
    "header", ["evidence claim label", "premise hypo gold_label", "question sentence label", "context claim label"]
)
def test_known_names_need_no_warning_and_are_reported(header):
    found = audit(frame(columns=header.split()).iloc[:, ::-1])
    assert not found.warnings and list(found.to_dict()["read"]["train"]["columns"].values()) == header.split()
    assert "Read: premises in {}, hypotheses in {}, labels in {}".format(*header.split()) in found.render()


@pytest.mark.parametrize("labels", [("entailment", "neutral"), ("same", "other"), (1, 0)])
@pytest.mark.parametrize("header", [False, ["left text", "right text", "tag"]])
@pytest.mark.parametrize("index", [False, True])
def test_other_columns_are_refused_with_advice_from_their_cells(tmp_path, header, index, labels):
    frame(*labels).to_csv(path := tmp_path / "set.tsv", sep="\t", header=header, index=index)
    found = advised(audit, path, **({"label_column": "tag" if header else 3 + index} if "same" in labels else {}))
    titles = header or [f"column {at + index}" for at in (1, 2, 3)]
    assert list(found.read["train"]["columns"].values()) == titles and sum(found.rows.values()) == 240


def test_three_columns_of_text_are_refused_with_the_headers_own_names(tmp_path):
    frame(columns=["left", "right", "tag"]).assign(why="It says so.").to_csv(path := tmp_path / "set.csv")
    with pytest.raises(ValueError, match="left, right, tag, why"):
        audit(path)
    assert len(audit(path, premise_column="left", hypothesis_column="right", label_column="tag").warnings) == 0


@pytest.mark.parametrize(
    ("name", "values"), [("genre", ("fiction", "travel")), ("prediction", ("neutral", "entailment"))]
)
def test_a_genre_or_a_prediction_is_never_taken_for_the_label(name, values):
    with pytest.raises(ValueError, match="has no labels"):
        audit(frame(*values, columns=["premise", "hypothesis", name]))


@pytest.mark.may_warn("constant guess")
def test_fevers_labels_are_nlis_and_its_rows_without_evidence_count():
    rows = [{"evidence": [p], "claim": h, "label": label} for p, h, label in negated("SUPPORTS", "REFUTES")]
    rows += [{"evidence": [], "claim": f"It rained {day} times.", "label": "NOT ENOUGH INFO"} for day in range(60)]
    found = audit(rows)
    assert list(found.cues) == ["entailment", "neutral", "contradiction"] and found.heuristics
    assert hans_eval.score(["entailment"] * 300, data=rows).metrics["accuracy"] == 0.4


@pytest.mark.parametrize(
    ("source", "options", "names"),
    [
        (frame("Agree", "disagree"), {}, ["Agree", "disagree"]),
        (frame("neutral", "positive"), {}, ["neutral", "positive"]),
        (frame(True, False, columns=["question1", "question2", "is_duplicate"]), {}, ["False", "True"]),
        (frame(4.0, 5.0), {}, ["4", "5"]),
        (frame(0, 2), {}, ["0", "2"]),
        (frame(1, 0), {"label_order": "different,paraphrase"}, ["different", "paraphrase"]),
        (
            datasets.Dataset.from_pandas(frame(1, 0)).cast_column("label", datasets.ClassLabel(names=["new", "copy"])),
            {},
            ["copy", "new"],
        ),
    ],
)
def test_other_labels_keep_their_names_without_the_parts_about_entailment(source, options, names):
    found = audit(source, **options)
    assert list(found.cues) == list(found.lengths) == names and not found.heuristics and "HANS" not in found.render()
    with pytest.raises(ValueError, match="HANS is about entailment"):
        audit(source, hans=True, **options)


@pytest.mark.may_warn("The train set has the labels", "eval pairs are in the train set")
def test_own_labels_are_matched_by_name_between_the_sets():
    train = pd.concat([frame("b", "c"), frame("a", "a")[:20].assign(hypothesis="Who knows?")])
    assert audit(train, frame("B", "C")).baselines["hypothesis_only"].accuracy == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (frame("entailment", "contradicton"), 'index 1: "contradicton" is not an NLI label'),
        (pd.concat([frame(), frame("banana", "banana")[:2]]), 'index 240: "banana" is not an NLI label'),
        (frame(0.25, 3.5), "Turn scores into classes"),
    ],
)
def test_slips_and_scores_are_no_classes(source, message):
    with pytest.raises(ValueError, match=message):
        audit(source)


def test_a_tab_inside_quotes(tmp_path):
    lines = ["\t".join(row) for row in [COLUMNS, *negated()]]
    lines[150] = '"A\tkite."\tIt hardly flew.\tcontradiction'
    assert audit(write(tmp_path, "\n".join(lines))).rows["dropped"] == 0


@pytest.mark.may_warn("eval pairs are in the train set")
def test_what_datasets_saves(tmp_path):
    labels = datasets.ClassLabel(names=["contradiction", "entailment"])
    data_set = datasets.Dataset.from_pandas(frame(1, 0)).cast_column("label", labels)
    data_set.save_to_disk(tmp_path / "one")
    datasets.DatasetDict(train=data_set).save_to_disk(tmp_path / "splits")
    frame().to_feather(tmp_path / "set.feather")
    for source in (tmp_path / "one", tmp_path / "splits", *tmp_path.glob("one/*.arrow"), tmp_path / "set.feather"):
        assert audit(source).signature == audit(frame()).signature
        assert hans_eval.score(["entailment", "neutral"] * 120, data=source).metrics["accuracy"] == 1
    assert audit(tmp_path / "splits", tmp_path / "one").rows["eval"] == 240


def test_duplicates_are_never_scored_as_entailment():
    with pytest.raises(ValueError, match="is not about entailment"):
        hans_eval.score(["entailment"] * 240, data=frame(1, 0, columns=["question1", "question2", "is_duplicate"]))


@pytest.mark.may_warn("constant guess")
@pytest.mark.may_warn("Every gold label is")
def test_both_encodings_of_an_accent_are_one_label_and_one_group():
    rows = frame("li\u00e9", "autre")
    rows.loc[rows.index[rows.label != "autre"][::2], "label"] = "lie\u0301"
    assert audit(rows).read["train"]["labels"] == ["autre", "li\u00e9"]
    pairs = rows.assign(subcase=rows.label, label="entailment")
    metrics = hans_eval.score(["entailment"] * len(pairs), data=pairs).metrics
    assert [key for key in metrics if key.startswith("li")] == ["li\u00e9"]
