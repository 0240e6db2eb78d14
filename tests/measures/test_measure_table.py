"""The measure that docs/reference/extending.md adds, which is better when lower, in every command, format and gate."""

import csv
import io
import re

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import hans_eval
from hans_eval.measures import measure_table
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.environments import ROOT
from tests.support.mending import QUICK, USUAL_WARNINGS, ordinary

PAIRS = hans_eval.generate(per_subcase=20)
ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])
PEOPLES_FORMATS = ("text", "markdown", "latex", "html")


@pytest.fixture(autouse=True)
def documented_measure(monkeypatch):
    page = (ROOT / "docs" / "reference" / "extending.md").read_text()
    function, entry = re.findall(r"```python\n(.*?)```", page.partition("## A measure")[2], re.DOTALL)[:2]
    names = {**vars(measure_table), "np": np}
    exec(function, names)
    ((key, measure),) = eval(f"{{{entry}}}", names).items()
    monkeypatch.setitem(measure_table.MEASURES, key, measure)


def probabilities(skill, seed=0):
    entailment = expit(np.random.default_rng(seed).normal(size=len(PAIRS)) + skill * (ENTAILED - 0.5))
    return np.column_stack([entailment, 1 - entailment])


def squared_errors(said):
    return (said[:, 0] - ENTAILED) ** 2


BAD, GOOD = probabilities(1), probabilities(3, seed=1)
BAD_SCORE, GOOD_SCORE = squared_errors(BAD).mean(), squared_errors(GOOD).mean()


def csv_rows(result, key="key"):
    return {row[key]: row for row in csv.DictReader(io.StringIO(result.render("csv")))}


def test_a_report_has_it_in_every_format():
    report = hans_eval.score(GOOD, data=PAIRS)
    for format in ("text", "markdown", "html"):
        assert f"Brier score {100 * GOOD_SCORE:.1f}: " in " ".join(report.render(format).split())
    assert f"overall & {100 * GOOD_SCORE:.1f}" in report.render("latex", details=True)
    assert report.to_dict()["brier"]["overall"] == pytest.approx(GOOD_SCORE)
    assert float(csv_rows(report)["brier"]["accuracy"]) == pytest.approx(GOOD_SCORE)
    assert "name: Brier score" in report.render("model-index")
    assert "brier" not in hans_eval.score([pair.label for pair in PAIRS], data=PAIRS).render("json")


def test_a_run_has_it_for_each_set_and_the_worst_control():
    by_pair = {pair[:2]: (BAD if at % 20 < 10 else GOOD)[at].tolist() for at, pair in enumerate(PAIRS)}
    halves = [[pair for at, pair in enumerate(PAIRS) if (at % 20 < 10) == is_bad] for is_bad in (False, True)]
    good, bad = ([pair._asdict() | {"subcase": ""} for pair in half] for half in halves)

    def run(**options):
        return hans_eval.run(lambda premise, hypothesis: by_pair[premise, hypothesis], progress=False, **options)

    report = run(data=PAIRS, control=[good, bad])
    on_controls = [control["brier"] for control in report.to_dict()["controls"]]
    assert float(csv_rows(report)["control_brier"]["accuracy"]) == max(on_controls) > min(on_controls)
    assert all("Brier score" in run(data=[good, bad]).render(format) for format in PEOPLES_FORMATS)
    with pytest.raises(hans_eval.GateError, match="control_brier is"):
        run(data=PAIRS, control=[good, bad], fail_over={"control_brier": np.mean(on_controls)})


def test_compare_tests_it():
    comparison = hans_eval.compare(BAD, GOOD, data=PAIRS)
    (on_set,) = comparison.by_set.values()
    exact = stats.ttest_rel(squared_errors(GOOD), squared_errors(BAD)).confidence_interval()
    assert on_set.brier.delta == pytest.approx(GOOD_SCORE - BAD_SCORE) and on_set.brier.p_value < 0.001
    assert on_set.brier.interval == pytest.approx(tuple(exact), abs=0.005)
    assert comparison.to_dict()["brier"]["delta"] == float(csv_rows(comparison)["brier"]["delta"]) == on_set.brier.delta
    assert all("Brier score" in comparison.render(format) for format in PEOPLES_FORMATS)


def test_seeds_get_welchs_test():
    sides = [[probabilities(skill, seed + first) for seed in range(3)] for skill, first in ((1, 0), (1.2, 3))]
    (on_set,) = hans_eval.compare(*sides, data=PAIRS).by_set.values()
    by_seed = ([squared_errors(seed).mean() for seed in side] for side in sides)
    assert on_set.brier.p_value == pytest.approx(stats.ttest_ind(*by_seed, equal_var=False).pvalue)


def test_a_table_stars_it_and_marks_the_lowest(tmp_path):
    table = hans_eval.table({"bad": BAD, "good": GOOD}, data=PAIRS, baseline="bad", plot=tmp_path / "bars.svg")
    markdown = table.render("markdown")
    assert f"| **{100 * GOOD_SCORE:.1f}** |\n" in markdown and f"| {100 * BAD_SCORE:.1f} |\n" in markdown
    assert f"| {100 * (GOOD_SCORE - BAD_SCORE):+.1f}\\* |\n" in markdown
    assert all("In Brier score, less is better" in " ".join(table.render(form).split()) for form in PEOPLES_FORMATS)
    assert float(csv_rows(table, "name")["good"]["brier_p_value"]) < 0.001
    good = table.to_dict()["systems"][1]
    assert good["brier"] == good["by_set"]["generated"]["brier"] == table.systems[1].by_set["generated"].brier
    assert "Brier score" in (tmp_path / "bars.svg").read_text()


def test_its_gate_is_an_upper_bound(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hans_eval.generate(per_subcase=20, output="pairs.jsonl")
    for name, said in {"bad.txt": BAD, "good.txt": GOOD}.items():
        np.savetxt(name, said)
    gate = ["--data", "pairs.jsonl", "--fail-over", f"brier={(BAD_SCORE + GOOD_SCORE) / 2:.2f}"]
    assert [cli("score", name, *gate).status for name in ("good.txt", "bad.txt")] == [0, 1]
    assert cli("compare", "bad.txt", "good.txt", *gate).status == 0
    assert f"brier is {BAD_SCORE:.7g}, above" in cli("compare", "good.txt", "bad.txt", *gate).err
    for wrong, right in {
        "--fail-under brier=0.2": "--fail-over brier=0.2",
        "--fail-over auc=0.9": "--fail-under",
    }.items():
        refused = cli("score", "good.txt", "--data", "pairs.jsonl", *wrong.split())
        assert refused.status == 2 and f"Give {right}" in refused.err and not refused.out


def test_a_gate_on_the_wrong_side_is_refused_before_the_model_runs():
    def model(premise, hypothesis):
        pytest.fail("it ran")

    with pytest.raises(hans_eval.HansError, match="Less is better in brier"):
        hans_eval.run(model, data=PAIRS, fail_under="brier=0.2")
    with pytest.raises(hans_eval.HansError, match="More is better in supported"):
        hans_eval.check(model, "It rained.", "It rained.", fail_over="supported=0.2")


def test_no_group_can_take_its_name():
    rows = [pair._asdict() | {"subcase": "brier" if at % 2 else "other"} for at, pair in enumerate(PAIRS)]
    with pytest.raises(hans_eval.HansError, match='the group "brier" has the name of a result key'):
        hans_eval.score(GOOD, data=rows)


@pytest.mark.may_warn("constant", "every pair")
def test_probes_have_it(large_pipeline):
    probes = hans_eval.probe(PLAIN_SENTENCES, model=lambda premise, hypothesis: 0.5, threshold=0.5)
    assert probes.to_dict()["brier"]["overall"] == pytest.approx(0.25) and "Brier score 25.0" in " ".join(
        probes.render().split()
    )


@USUAL_WARNINGS
def test_a_mending_has_it(tiny_bert, tmp_path):
    mending = hans_eval.mend(tiny_bert, keep=ordinary(300), output=tmp_path / "mended", **QUICK)
    found = mending.to_dict()
    assert found["by_set"]["generated"]["brier"]["candidate"] == found["after"]["brier"] != found["before"]["brier"]
    assert all("Brier score" in mending.render(format) for format in PEOPLES_FORMATS)
