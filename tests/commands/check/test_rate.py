import csv
import io
import re

import pandas as pd
import pytest

import hans_eval
from hans_eval import GateError, HansError, HansWarning
from hans_eval.formats.wording import span
from tests.support.environments import ROOT
from tests.support.rating import TRUTH, USUAL, label, pipeline, read_sheet, save_sheet, write_lines


@pytest.fixture
def one(tmp_path):
    return pipeline(tmp_path)


@pytest.fixture
def sheet(tmp_path, one):
    hans_eval.rate(one.verdicts, data=one.data, to_label=tmp_path / "sheet.csv")
    label(tmp_path / "sheet.csv")
    return tmp_path / "sheet.csv"


def tables(**verdicts):
    """From each verdict's size, labels and labels that say yes."""
    rows = [
        {"id": f"{name}{at}", "verdict": name, "supported": at < yes if at < labelled else None}
        for name, (size, labelled, yes) in verdicts.items()
        for at in range(size)
    ]
    frame = pd.DataFrame(rows)
    return frame[["id", "verdict"]], frame[["id", "supported"]]


def test_each_verdict_counts_by_its_share_of_the_answers():
    verdicts, labels = tables(supported=(200, 10, 9), unsupported=(100, 40, 10), unconfirmed=(700, 10, 8))
    result = hans_eval.rate(verdicts, labels=labels)
    assert (result.supported, result.checker_supported, result.labelled, result.n) == (0.765, 0.2, 60, 1000)
    assert [counts.right for counts in result.by_verdict.values()] == [0.9, 0.75, None]


def test_text_json_csv_and_the_chart_say_the_same(one, sheet, cli, tmp_path):
    fields = cli("rate", one.verdicts, "--labels", sheet, "--format", "json").json()
    assert fields["interval"][0] < TRUTH < fields["interval"][1] and fields["checker_supported"] == 0.25
    assert (fields["n"], fields["labelled"], fields["answered"]) == (408, 100, 400 / 408)
    assert {verdict: counts["n"] for verdict, counts in fields["by_verdict"].items()} == {
        verdict: sum(both) for verdict, both in USUAL.items()
    }
    text = cli("rate", one.verdicts, "--labels", sheet, "--html", tmp_path / "page.html").out
    share, interval = f"{100 * fields['supported']:.1f}", span(fields["interval"])
    for said in (f"{share}% of the answers", interval, "alone says 25.0%", "Answered: 98.0%"):
        assert said in text
    assert f"About {fields['labels_to_halve']} more labels" in text
    page = (tmp_path / "page.html").read_text()
    assert re.findall(r'<span class="r">(.*?)<', page) == [share, "25.0"] and f'95% interval {interval}">' in page
    first = next(csv.DictReader(io.StringIO(cli("rate", one.verdicts, "--labels", sheet, "--format", "csv").out)))
    assert [float(first[name]) for name in ("supported", "low", "high")] == [fields["supported"], *fields["interval"]]


def test_the_further_labels_do_about_halve_the_interval(one, sheet):
    first = hans_eval.rate(one.verdicts, labels=sheet)
    hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=100 + first.labels_to_halve)
    label(sheet)
    low, high = hans_eval.rate(one.verdicts, labels=sheet).interval
    assert (high - low) / (first.interval[1] - first.interval[0]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("words", "saving"),
    [
        (("Yes ", "NO"), {"encoding": "cp1252"}),
        (("TRUE", "FALSE"), {"delimiter": ";", "encoding": "utf-8-sig"}),
        (("1", "0"), {"delimiter": "\t", "encoding": "utf-16"}),
        (("1.0", "0.0"), {"quoting": csv.QUOTE_ALL}),
        ((True, False), None),
    ],
)
def test_a_partly_filled_sheet_is_read_as_people_save_it(one, sheet, words, saving):
    rows = read_sheet(sheet)
    expected = hans_eval.rate(one.verdicts, labels=rows[:60])
    for at, row in enumerate(rows):
        row.update(supported=words[row["supported"] == "no"] if at < 60 else "", note="caf\u00e9")
    if saving is None:
        pd.DataFrame(rows).astype({"id": int}).to_excel(sheet := sheet.with_suffix(".xlsx"), index=False)
    else:
        save_sheet(sheet, rows, **saving)
    result = hans_eval.rate(one.verdicts, labels=sheet)
    assert (result.supported, result.interval, result.labelled) == (expected.supported, expected.interval, 60)


def test_a_sheet_holds_for_its_verdicts_in_any_format_and_order(one, sheet, tmp_path):
    pd.read_json(one.verdicts, lines=True)[::-1].to_csv(tmp_path / "copy.csv")
    signatures = {hans_eval.rate(name, labels=sheet).signature for name in (one.verdicts, tmp_path / "copy.csv")}
    assert len(signatures) == 1


def test_verdicts_under_other_names_give_a_rate_but_no_share_of_the_checkers():
    verdicts, labels = tables(PASS=(60, 10, 10), fail=(40, 10, 5))
    result = hans_eval.rate(verdicts, labels=labels)
    assert (result.supported, result.checker_supported) == (0.8, None) and "alone" not in result.render()


def test_the_first_format_of_check_is_read_by_its_column_supported():
    labels = {"id": [7, 8], "supported": ["yes", "no"]}
    result = hans_eval.rate(ROOT / "tests" / "released" / "check_format_1.jsonl", labels=labels)
    counts = {verdict: counts.n for verdict, counts in result.by_verdict.items()}
    assert counts == {"supported": 1, "not supported": 2, "no answer": 1} and result.answered == 0.75


def test_a_rare_verdict_without_labels_widens_the_interval_and_a_common_one_is_refused():
    verdicts, labels = tables(supported=(95, 95, 76), unsupported=(5, 0, 0))
    with pytest.warns(HansWarning, match="unsupported has 5 answers"):
        assert hans_eval.rate(verdicts, labels=labels).interval == pytest.approx((0.76, 0.81))
    verdicts, labels = tables(supported=(94, 94, 76), unsupported=(6, 0, 0))
    with pytest.raises(HansError, match=r"verdict unsupported, as 6\.0% .* index 94"):
        hans_eval.rate(verdicts, labels=labels)
    with pytest.raises(HansError, match="to_label"):
        hans_eval.rate(verdicts, labels=labels.dropna())


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (None, "alone give no rate"),
        ({"id": [1, 2], "supported": ["", ""]}, "has a label yet"),
        ({"id": [1, 9999], "supported": ["yes", "no"]}, 'index 1: the id "9999" is not in'),
        ({"id": [1, ""], "supported": ["yes", "no"]}, "this label has no id"),
        ({"id": [1, 1], "supported": ["yes", "no"]}, "opposite label"),
        ({"id": [1, 2], "supported": ["yes", "maybe"]}, 'index 1: "maybe" does not say'),
        ({"id": [1, 2], "hallucinated": ["yes", "no"]}, "needs the columns id and supported"),
        (ROOT / "tests" / "released" / "check_format_2.jsonl", "the checker's opinion"),
    ],
)
def test_labels_that_are_no_grounds_are_refused(one, labels, cause):
    with pytest.raises(HansError, match=cause):
        hans_eval.rate(one.verdicts, labels=labels)


@pytest.mark.parametrize(
    ("verdicts", "cause"),
    [
        ({"id": [1, 1], "verdict": ["a", "b"]}, "occurs twice"),
        ({"id": [1, 2], "score": [0.1, 0.2]}, "needs the columns id and verdict"),
        ({"id": range(30), "verdict": [at / 30 for at in range(30)]}, "30 different verdicts"),
        ({"id": [1, 2], "verdict": ["no_claim", "No answer"]}, "makes a claim"),
    ],
)
def test_verdicts_that_cannot_be_rated_are_refused(verdicts, cause):
    with pytest.raises(HansError, match=cause):
        hans_eval.rate(verdicts, labels={"id": [1, 2], "supported": [1, 0]})


def test_one_pipelines_sheet_does_not_rate_another(one, sheet, tmp_path):
    two = pipeline(tmp_path, "two")
    with pytest.raises(HansError, match="not drawn from the verdicts in"):
        hans_eval.rate(two.verdicts, labels=sheet)
    with pytest.raises(HansError, match=r"No answer of .*two\.jsonl"):
        hans_eval.rate(one.verdicts, two.verdicts, labels=sheet)
    rows = read_sheet(sheet)
    with pytest.raises(HansError, match="does not belong to this row's code"):
        hans_eval.rate(one.verdicts, labels=[rows[0] | {"id": rows[1]["id"]}, *rows[1:]])
    with pytest.raises(HansError, match="either answer"):
        hans_eval.rate(one.verdicts, two.verdicts, labels=[row | {"code": ""} for row in rows])
    with pytest.raises(HansError, match="given twice"):
        hans_eval.rate(sheet, labels=sheet)


def test_two_pipelines_may_each_have_a_sheet_and_gates_check_the_second(tmp_path, cli):
    files = []
    for name, yes in {"old": 20, "new": 36}.items():
        for table, ending in zip(tables(supported=(500, 40, yes)), ("", "_labels")):
            files.append(tmp_path / f"{name}{ending}.csv")
            table.to_csv(files[-1])
    command = ["rate", files[0], files[2], "--labels", files[1], "--labels", files[3]]
    fields = cli(*command, "--format", "json").json()
    assert fields["difference"]["delta"] == pytest.approx(0.4) and fields["candidate"]["supported"] == 0.9
    passed = cli(*command, "--fail-under", "supported=0.9", "--fail-over", "unsupported=0.1")
    assert passed.status == 0 and "+40.0 points" in passed.out
    failed = cli(*command, "--fail-under", "supported=0.91")
    assert failed.status == 1 and "new.csv: supported is 0.9," in failed.err


def test_refusing_to_answer_passes_no_gate():
    verdicts, labels = tables(supported=(10, 10, 10), **{"no claim": (90, 0, 0)})
    with pytest.raises(GateError, match=r"only 10\.0% of the answers make a claim"):
        hans_eval.rate(verdicts, labels=labels, fail_under="supported=0.9")
    assert hans_eval.rate(verdicts, labels=labels, fail_under={"supported": 0.9, "answered": 0.1}).supported == 1


def test_labels_on_answers_without_a_claim_do_not_count():
    verdicts, labels = tables(supported=(10, 10, 5), **{"no claim": (10, 10, 10)})
    with pytest.warns(HansWarning, match="10 labels are left out"):
        assert hans_eval.rate(verdicts, labels=labels).supported == 0.5


@pytest.mark.parametrize(
    "flags", [["--sample", 5], ["--data", "answers.jsonl"], ["--to-label", "s.csv", "--fail-under", "supported=1"]]
)
def test_an_option_that_cannot_act_is_an_error(one, sheet, cli, flags):
    result = cli("rate", one.verdicts, "--labels", sheet, *flags)
    assert result.status == 2 and "--to-label" in result.err


def test_compare_points_here(one, cli, tmp_path):
    other = write_lines(tmp_path / "other.jsonl", [{"id": f"row{at}", "verdict": "pass"} for at in range(3)])
    for file in (one.verdicts, other, *(ROOT / "tests" / "released").glob("check_format_*")):
        result = cli("compare", file, file)
        assert result.status == 2 and "use `rate`" in result.err
