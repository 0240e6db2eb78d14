import re
import shutil

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.environments import call
from tests.support.own_pairs import own_pairs, predicted

FRAME = own_pairs(900).query("label != '-'").rename(columns={"genre": "group"})
OTHER = FRAME[:300].assign(premise=FRAME.premise[:300] + " Twice.", group=["east", "west"] * 150)
RIGHT = FRAME.label.tolist()
SWAPPED = {"neutral": "contradiction", "contradiction": "neutral"}
MIXED_UP = FRAME.label.mask(FRAME.group == "legal", FRAME.label.replace(SWAPPED)).tolist()
LEGAL = (FRAME.label[FRAME.group == "legal"] == "entailment").mean()


def test_a_loss_that_two_labels_hide_shows_in_compare_and_fails_its_gate():
    with pytest.raises(hans_eval.GateError, match=r"legal\.three_way_accuracy fell") as caught:
        hans_eval.compare(RIGHT, MIXED_UP, data=FRAME, fail_if_worse=30)
    comparison = caught.value.result
    assert comparison.differences["legal"].delta == 0
    assert comparison.differences["legal.three_way_accuracy"].candidate == pytest.approx(LEGAL)
    text = comparison.render()
    assert f"Regressions: legal ({100 * (LEGAL - 1):+.1f})" in text and "Largest changes, three-way" in text


def test_a_table_has_them_in_every_format():
    table = hans_eval.table({"right": RIGHT, "mixed": MIXED_UP}, data=FRAME, baseline="right")
    assert re.search(rf"\nlegal +\[100\.0\] +{100 * LEGAL:.1f} +-\S+\*", table.render())
    mixed = table.to_dict()["systems"][1]
    assert mixed["by_set"]["data"]["groups"]["legal"]["three_way_accuracy"] == pytest.approx(LEGAL)
    assert mixed["differences"]["legal.three_way_accuracy"]["p_value"] < 0.001
    assert "legal.three_way_accuracy_p_value" in table.render("csv")


def test_details_have_the_groups_of_every_set(tmp_path):
    sets = []
    for name, frame in {"first": FRAME, "second": OTHER}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
        sets.append(tmp_path / f"{name}.csv")
    old, new = ({"first": predicted(FRAME, seed), "second": predicted(OTHER, seed)} for seed in (0, 1))
    west = np.mean((OTHER.label == new["second"])[OTHER.group == "west"])
    for result in (hans_eval.compare(old, new, data=sets), hans_eval.table({"old": old, "new": new}, data=sets)):
        assert "west" not in result.render() and re.search(rf"\nwest .*{100 * west:.1f}", result.render(details=True))
        assert "second:west.three_way_accuracy" in result.render("csv", details=True)


def test_examples_come_from_each_cell_under_their_real_label():
    report = hans_eval.score(predicted(FRAME), data=FRAME)
    quoted = pd.DataFrame(report.to_dict(details=True)["failures"])
    assert quoted.groupby(["gold_label", "predicted"]).size().tolist() == [2] * 6
    assert quoted.gold_label.tolist() == FRAME.set_index("uid").label[quoted.pair_id].tolist()
    assert "Failing pairs: neutral, predicted as contradiction" in report.render(details=True)
    assert hans_eval.score(MIXED_UP, data=FRAME).failures("legal")[0].gold_label in SWAPPED


def test_a_warning_stands_once_with_all_that_it_holds_for():
    def warnings_of(*sides):
        with pytest.warns(hans_eval.HansWarning):
            return [
                text.partition(": Every prediction is")[0] for text in hans_eval.compare(*sides, data=FRAME).warnings
            ]

    constant = [["neutral"] * len(FRAME), ["contradiction"] * len(FRAME)]
    assert warnings_of(constant, constant) == ["Baseline, Candidate"]
    assert warnings_of([constant[0], RIGHT], [constant[0], RIGHT]) == ["Baseline, Candidate: run 1"]
    assert warnings_of(constant, [RIGHT, constant[0]]) == ["Baseline, Candidate (run 2)"]


def test_breaking_nlis_categories_as_latex(predictions_dir, sets_server, cli, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    files = [predictions_dir / "zhou_other_sets" / seed / "breaking-nli.json" for seed in ("seed1", "seed2")]
    options = ["--data", "breaking-nli", "--label-order", "contradiction,entailment,neutral", "--format", "latex"]
    latex = cli("table", f"A={files[0]}", f"B={files[1]}", *options).out
    pairs = hans_eval.load_set("breaking-nli").to_pandas()
    right = pairs.label == pd.read_json(files[0])[0].map({0: 2, 1: 0, 2: 1})
    assert f"vegetables & {100 * right[pairs.group == 'vegetables'].mean():.1f} &" in latex
    assert "data:breaking-nli@" in latex and "custom" not in latex
    assert re.findall(r"\\label\{(.*)\}", latex) == [
        "tab:breaking-nli-accuracy",
        "tab:breaking-nli-three-way-accuracy-by-group",
    ]
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{latex}\end{{document}}")
    assert "multiply defined" not in call("pdflatex", "-halt-on-error", "paper.tex", cwd=tmp_path).stdout
