"""From saved runs with controls to a paper's table."""

import csv
import io
import subprocess
import zlib
from shutil import which

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.environments import ROOT
from tests.support.own_pairs import NAMES, own_pairs

PAIRS = hans_eval.generate(per_subcase=5)
FRAME = own_pairs(300)
LABELLED = FRAME[FRAME.label != "-"]
GOLD = {pair[:2]: pair.label.replace("non-entailment", "neutral") for pair in PAIRS}
GOLD |= dict(zip(zip(FRAME.premise, FRAME.hypothesis), FRAME.label))


def logits(skill, pair):
    noise = np.random.default_rng([zlib.crc32("".join(pair).encode()), int(10 * skill)]).normal(size=3)
    return (noise + np.where(np.array(NAMES) == GOLD[pair], skill, 0)).tolist()


def run(skill, **options):
    def model(pairs):
        return [logits(skill, pair) for pair in pairs]

    return hans_eval.run(model, label_order=NAMES, scores="logits", progress=False, **{"data": PAIRS} | options)


def three_way(skill):
    said = [NAMES[np.argmax(logits(skill, pair))] for pair in zip(LABELLED.premise, LABELLED.hypothesis)]
    return np.mean(said == LABELLED.label)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Two runs, whose control's file is gone."""
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("mnli_dev.csv", index=False)
    reports = [run(skill, control="mnli_dev.csv", output=f"{name}.csv") for name, skill in (("weak", 1), ("strong", 3))]
    (tmp_path / "mnli_dev.csv").unlink()
    return reports


def test_a_saved_run_keeps_its_control(saved):
    ran, read = saved[0].to_dict(), hans_eval.score("weak.csv").to_dict()
    assert all(read[field] == ran[field] for field in ("signature", "metrics", "control", "controls", "thresholds"))
    assert (read["controls"][0]["name"], read["control"]["three_way"]["accuracy"]) == ("mnli_dev", three_way(1))
    at_threshold = hans_eval.score("weak.csv", threshold=0.7).control.metrics
    assert at_threshold == run(1, control=FRAME, threshold=0.7).control.metrics
    assert pd.read_csv("weak.csv").pairID.is_unique


def test_the_table_has_a_column_for_each_set_and_compiles(saved, tmp_path):
    table = hans_eval.table("weak.csv", "strong.csv", baseline="weak")
    result = table.to_dict()
    assert result["sets"] == ["generated", "mnli_dev"]
    for system, report, skill in zip(result["systems"], saved, (1, 3)):
        assert system["by_set"]["mnli_dev"]["three_way"]["accuracy"] == three_way(skill)
        assert system["by_set"]["generated"]["accuracy"] == report.to_pandas().correct.mean()
    latex = table.render("latex")
    assert f"weak & {100 * three_way(1):.1f} & {100 * saved[0].metrics['accuracy']:.1f} &" in latex
    assert rf"& +{100 * (three_way(3) - three_way(1)):.1f}\rlap{{$^*$}} &" in latex
    if not which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True, stdin=subprocess.DEVNULL
    )


def test_a_comparison_has_each_set_and_its_auc(saved):
    by_set = hans_eval.compare("weak.csv", "strong.csv").to_dict()["by_set"]
    assert by_set["mnli_dev"]["three_way"]["delta"] == pytest.approx(three_way(3) - three_way(1))
    assert by_set["generated"]["auc"]["candidate"] == saved[1].to_dict()["auc"]["overall"]


def test_runs_on_different_sets_are_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(1, output="a.csv")
    run(1, data=FRAME, output="a_own.csv")
    run(3, data=FRAME, output="b_own.csv")
    table = hans_eval.table("b=b_own.csv", "a=a.csv", "a=a_own.csv", baseline="a")
    assert {system.name: list(system.by_set) for system in table.systems} == {"a": ["generated", "data"], "b": ["data"]}
    rows = list(csv.DictReader(io.StringIO(table.render("csv"))))
    assert [float(row["data:three_way_accuracy"]) for row in rows] == [three_way(1), three_way(3)]
    assert all(table.render(name, details=True) for name in ("text", "html", "latex", "markdown"))


@pytest.mark.parametrize("sample", [None, 100])
def test_a_saved_run_remembers_its_set_and_its_groups(tmp_path, sample):
    data = FRAME.replace("news", "-news")
    report = run(1, data=data, group_column="genre", sample=sample, output=(path := tmp_path / "run.csv"))
    pd.read_csv(path).sample(frac=1, random_state=0).to_csv(path, index=False)
    for options in ({}, {"data": data}, {"data": data, "group_column": "genre"}):
        again = hans_eval.score(path, **options)
        assert (again.metrics, again.signature) == (report.metrics, report.signature)
        assert ("failures" in again.to_dict(details=True)) is bool(options)
        assert not hans_eval.compare(report, path, **options).differences["-news"].delta
    pd.read_csv(path)[1:].to_csv(path, index=False)
    with pytest.raises(hans_eval.HansError, match=r"1 of the \d+ pairs that were saved"):
        hans_eval.score(path)


def test_controls_can_be_several(tmp_path):
    report = run(1, control=[FRAME, FRAME[:100]], output=tmp_path / "run.csv")
    controls = hans_eval.score(tmp_path / "run.csv").to_dict()["controls"]
    assert controls == report.to_dict()["controls"] and [control["n"] for control in controls] == [
        len(LABELLED),
        len(LABELLED.loc[:99]),
    ]


def test_the_libraries_versions_are_recorded(tiny_bert, tmp_path):
    import torch
    import transformers

    report = hans_eval.run(tiny_bert, data=PAIRS, output=tmp_path / "run.csv", progress=False)
    read = hans_eval.score(tmp_path / "run.csv")
    versions = {"transformers": transformers.__version__, "torch": torch.__version__}
    assert report.to_dict()["versions"] == read.to_dict()["versions"] == versions


def test_a_frozen_run_with_a_control_opens():
    report = hans_eval.score(ROOT / "tests" / "released" / "run_format_2.csv")
    assert (report.n, report.control.n, report.control.metrics["accuracy"]) == (30, 11, 9 / 11)


@pytest.mark.parametrize("names", [("risk", "risk_low", "risk_high"), ("name", "runs", "signature")])
def test_a_groups_name_is_never_a_columns(names):
    report = run(1, data=FRAME.replace(dict(zip(["news", "legal", "chat"], names))), group_column="genre")
    (row,) = csv.DictReader(io.StringIO(hans_eval.table({"mine": report}).render("csv")))
    assert (row["name"], row["runs"]) == ("mine", "1")
    for name in names:
        assert (float(row[f"group[{name}]"]), float(row[f"group[{name}]_low"])) == (
            report.metrics[name],
            report.intervals[name][0],
        )


def test_a_name_that_no_font_has_gets_a_warning(tmp_path):
    table = hans_eval.table({"\U0002a6d6": run(1)})
    with pytest.warns(hans_eval.HansWarning, match="No font has") as caught:
        table.save_plot(tmp_path / "plot.png")
    assert len(caught) == 1  # and none of matplotlib's


@pytest.mark.parametrize(
    "systems", [["seed1", "seed2"], ["."], ["seed*/step*.csv"], ["step10=seed*/step10.csv", "step20=seed*/step20.csv"]]
)
def test_a_curve_averages_folders_of_seeds(tmp_path, monkeypatch, systems):
    monkeypatch.chdir(tmp_path)
    accuracy = {}
    for seed, step in [(1, 10), (1, 20), (2, 10), (2, 20)]:
        (tmp_path / f"seed{seed}").mkdir(exist_ok=True)
        report = run(step / 10 + seed / 10, output=f"seed{seed}/step{step}.csv")
        accuracy.setdefault(step, []).append(report.metrics["accuracy"])
    found = {row.step: row.metrics["accuracy"] for row in hans_eval.table(*systems, curve=True).systems}
    assert found == pytest.approx({step: np.mean(by_seed) for step, by_seed in accuracy.items()})
