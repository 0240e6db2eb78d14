import pandas as pd
import pytest

import hans_eval
from hans_eval.common.tokens import comparable
from tests.support.data_sets import QUICK, rows

ROWS = pd.DataFrame(rows(1500, 2)).replace(r" \.$", ".", regex=True)
IS_MARKED = ROWS.label == "contradiction"


@pytest.mark.parametrize(
    ("cue", "change"),
    [
        ("(no capital)", str.lower),
        ("(no full stop)", lambda text: text[:-1]),
        ('"!"', lambda text: text[:-1] + "!"),
        ("(capitals in a row)", str.upper),
        ("(a space at the start)", lambda text: f" {text}"),
        ("(a space at the end)", lambda text: f"{text} "),
        ("(a double space)", lambda text: text.replace(" ", "  ", 1)),
        ("(a space before punctuation)", lambda text: text[:-1] + " ."),
    ],
)
def test_form_alone_is_an_artifact(tmp_path, cue, change):
    marked = ROWS.assign(hypothesis=ROWS.hypothesis.mask(IS_MARKED, ROWS.hypothesis.map(change)))
    marked.to_csv(tmp_path / "train.tsv", sep="\t", index=False)
    audit = hans_eval.audit(tmp_path / "train.tsv", baselines="hypothesis_only", progress=False)
    assert audit.verdict.status == "artifacts" and cue in [found.word for found in audit.cues["contradiction"][:2]]


@pytest.mark.parametrize(
    "pair",
    [
        ("-5 degrees", "5 degrees"),
        ("$3", "\u20ac3"),
        ("x > 5", "x < 5"),
        ("1.5", "1/5"),
        ("type A-", "type A"),
        ("5%", "5"),
    ],
)
def test_a_sign_tells_two_pairs_apart(pair):
    two = [
        {"premise": "So.", "hypothesis": text, "label": label} for text, label in zip(pair, ("entailment", "neutral"))
    ]
    audit = hans_eval.audit([*rows(90), *two], baselines="majority", progress=False)
    assert audit.leaks["conflicting_duplicates"] == 0


def test_case_and_punctuation_do_not():
    assert comparable('A "T-shirt", he said!') == comparable("a t shirt he said")


def test_an_eval_set_that_is_mostly_in_train_is_never_clean():
    train = rows(3000, 2)
    with pytest.warns(hans_eval.HansWarning, match="eval pairs are in the train set"):
        verdict = hans_eval.audit(train, [*train[:900], *rows(600, 1)], **QUICK).verdict
    assert verdict.headline == "No verdict: most of the eval set is in the train set"


def test_each_group_gets_its_figure_even_where_their_habits_cancel(cli, tmp_path):
    frame = pd.DataFrame(rows(3000, 2)).assign(writer=["first", "second", "careful"] * 1000)
    frame.loc[:5, "writer"] = "new"
    for writer, label in {"first": "neutral", "second": "entailment"}.items():
        frame.loc[(frame.writer == writer) & (frame.label == label), "hypothesis"] += " zebra"
    frame.to_csv(tmp_path / "train.csv", index=False)
    command = ["audit", tmp_path / "train.csv", "--baselines", "majority", "--group-column", "writer"]
    groups = cli(*command, "--format", "json").json()["groups"]
    found = {name: group["has_artifacts"] for name, group in groups.items()}
    assert found == {"first": True, "second": True, "careful": False, "new": None}
    assert min(groups["first"]["auc"], groups["second"]["auc"]) > 0.8 and list(groups)[2:] == ["careful", "new"]
    assert f"{100 * groups['first']['auc']:.1f} (" in cli(*command).out
    assert "has no column 'author'" in cli(*command[:-1], "author").err
