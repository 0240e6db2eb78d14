"""Several sets from one's own prediction files, and a part of a set."""

import json
import subprocess
from pathlib import Path
from shutil import which

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.measures.test_figures import NAMES, labelled, logits, model

FIRST, SECOND = labelled(90).assign(id=[f"q{row}" for row in range(90)]), labelled(90, "city")
SETS = ["first.csv", "other=second.csv"]


def said(data, skill, seed=0):
    return np.array(NAMES)[logits(data, skill, seed).argmax(axis=1)]


def accuracy(data, skill, seed=0, rows=slice(None)):
    return (said(data, skill, seed) == data.label.to_numpy())[rows].mean()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FIRST.to_csv("first.csv", index=False)
    SECOND.to_csv("second.csv", index=False)
    for seed in (1, 2):
        Path(f"mine/seed{seed}").mkdir(parents=True)
        Path(f"mine/seed{seed}/first.txt").write_text("\n".join(said(FIRST, 3, seed)))
        Path(f"mine/seed{seed}/Other.json").write_text(json.dumps(said(SECOND, 1, seed).tolist()))
        Path(f"mine/seed{seed}/notes.md").write_text("Not predictions.")


def headlines(report):
    return {name: figures["headline"] for name, figures in report.to_dict()["by_set"].items()}


def test_each_set_has_its_file_in_a_folder_or_in_each_seeds():
    assert headlines(hans_eval.score("mine/seed1", data=SETS)) == {
        "first": accuracy(FIRST, 3, 1),
        "other": accuracy(SECOND, 1, 1),
    }
    for source in ("mine", "mine/seed*", ["mine/seed1", "mine/seed2"], "mine/*/*.[tj]*"):
        report = hans_eval.score(source, data=SETS)
        assert headlines(report)["other"] == pytest.approx((accuracy(SECOND, 1, 1) + accuracy(SECOND, 1, 2)) / 2)
        assert len(report.runs) == len(report.by_set["other"].runs) == 2
    assert hans_eval.score("mine/seed1", data=SETS[1]).headline == accuracy(SECOND, 1, 1)
    assert headlines(hans_eval.score({"other": said(SECOND, 1), "first": said(FIRST, 2)}, data=SETS))[
        "first"
    ] == accuracy(FIRST, 2)


def test_no_set_and_no_seed_is_left_out_in_silence():
    Path("preds.txt").write_text("\n".join(said(FIRST, 3)))
    with pytest.raises(hans_eval.HansError, match="nothing says which of them"):
        hans_eval.score("preds.txt", data=SETS)
    Path("mine/seed2/Other.json").unlink()
    with pytest.raises(hans_eval.HansError, match=r"seed2 has no file other\.\*"):
        hans_eval.score("mine", data=SETS)
    with pytest.raises(hans_eval.HansError, match="candidate has no predictions on other"):
        hans_eval.compare("mine/seed1", "mine/seed2", data=SETS)
    Path("mine/seed1/first.csv").write_text("\n".join(said(FIRST, 1)))
    with pytest.raises(hans_eval.HansError, match="several files for first"):
        hans_eval.score("mine/seed1", data=SETS)


@pytest.mark.parametrize("option", [["--threshold", "0.5"], ["--format", "json"], ["--group-column", "subcase"]])
def test_an_option_with_one_value_cannot_be_given_twice(cli, capsys, option):
    with pytest.raises(SystemExit, match="2"):
        cli("score", "mine", "--data", SETS[0], *option, *option)
    assert f"{option[0]} takes one value, and was given twice" in capsys.readouterr().err


def test_an_output_never_replaces_a_named_set():
    with pytest.raises(hans_eval.HansError, match="is also used as"):
        hans_eval.score("mine", data=SETS, html="second.csv", overwrite=True)


def test_a_run_saves_and_resumes_all_its_sets():
    answer, asked = model([(FIRST, 3), (SECOND, 1)]), []

    def stopping(pairs):
        if len(asked) > 90 and limit:
            raise KeyboardInterrupt
        asked.extend(pairs)
        return answer(pairs)

    options = {"data": SETS, "label_order": NAMES, "output": "run.csv", "batch_size": 45, "progress": False}
    limit = True
    with pytest.raises(KeyboardInterrupt):
        hans_eval.run(stopping, **options)
    limit, asked = False, []
    report = hans_eval.run(stopping, **options)
    assert len(asked) == 45 + 2 * 30  # and some of each set, to see that it is the same function
    assert headlines(report) == {"first": accuracy(FIRST, 3), "other": accuracy(SECOND, 1)}
    assert report.to_dict()["by_set"] == hans_eval.score("run.csv").to_dict()["by_set"]
    assert headlines(hans_eval.score("run.csv", data=SETS)) == headlines(report)
    assert hans_eval.score("run.csv", data=SETS[1]).headline == accuracy(SECOND, 1)
    assert not list(Path().glob("*.partial"))


def test_a_wide_table_fits_a_terminal_and_a_page():
    sets = {f"set-number-{number}": labelled(30, f"town{number}") for number in range(14)}
    for name, data in sets.items():
        data.to_csv(f"{name}.csv", index=False)
    systems = {f"system {skill}": {name: said(data, skill) for name, data in sets.items()} for skill in (2, 3)}
    table = hans_eval.table(systems, data=[f"{name}.csv" for name in sets], baseline="system 2")
    *lines, signature = table.render().splitlines()
    assert max(map(len, lines)) <= 80 and signature == table.signature
    assert [word for line in lines if line.startswith("System") for word in line.split() if word in sets] == [*sets][
        1:
    ] + [*sets][:1]
    assert "Overfull" not in compiled(table.render("latex"))


def compiled(latex):
    if not which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    head = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\setlength{\textwidth}{16cm}"
    Path("paper.tex").write_text(rf"{head}\begin{{document}}Text.{latex}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    return subprocess.run(command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout


def test_a_papers_table_from_real_files(cli, real_data):
    files = {
        name: real_data / "nli" / f"multinli_dev_{split}_tokenised.jsonl.gz"
        for name, split in (("mnli-m", "matched"), ("mnli-mm", "mismatched"))
    }
    files["snli-hard"] = next(real_data.glob("github/m43/**/snli_1.0_test_hard.jsonl"))
    options = ["--data=hans", *(f"--data={name}={path}" for name, path in files.items()), "--label-order=c,e,n"]
    system = f"BERT={real_data / 'predictions' / 'zhou_other_sets'}"
    recorded = {
        "hans": (0.605500, 0.628667, 0.639533),
        "mnli-m": (0.848497, 0.848395, 0.848090),
        "mnli-mm": (0.848556, 0.848963, 0.846827),
        "snli-hard": (0.809568, 0.811714, 0.820301),
    }
    (found,) = json.loads(cli("table", system, *options, "--format=json").out)["systems"]
    means = {name: np.mean(seeds) for name, seeds in recorded.items()}
    assert {name: figures["headline"] for name, figures in found["by_set"].items()} == pytest.approx(means, abs=1e-6)
    latex = cli("table", system, *options, "--format=latex").out
    assert "System & mnli-m & mnli-mm & snli-hard & HANS" in latex and r"BERT (3 runs) & 84.8{\scriptsize" in latex
    assert "Overfull" not in compiled(latex)


HARD = np.arange(90) % 5 < 2


@pytest.mark.parametrize("columns", [["id"], ["premise", "hypothesis"]])
def test_predictions_on_a_whole_set_are_found_by_a_parts_keys(columns):
    FIRST[columns].assign(prediction=said(FIRST, 1)).to_csv("whole.csv", index=False)
    report = hans_eval.score("whole.csv", data=FIRST[HARD][::-1].reset_index(drop=True))
    assert (report.n, report.headline) == (36, accuracy(FIRST, 1, rows=HARD))
    assert "a part of those on a larger set" in " ".join(report.render().split())


def test_ids_that_only_count_rows_find_no_part():
    with pytest.raises(hans_eval.HansError):
        hans_eval.score({"idx": range(90), "prediction": said(FIRST, 1)}, data=SECOND[:60].assign(idx=range(20, 80)))


def test_without_ids_a_part_is_found_through_its_whole():
    SECOND[HARD].to_csv("hard.csv", index=False)
    expected = {"second": accuracy(SECOND, 1), "hard": accuracy(SECOND, 1, rows=HARD)}
    assert headlines(hans_eval.score(said(SECOND, 1), data=["second.csv", "hard.csv"])) == expected
    assert headlines(hans_eval.score("mine/seed1", data=[SETS[1], "hard.csv"]))["hard"] == accuracy(SECOND, 1, 1, HARD)
    report = hans_eval.run(model([(SECOND, 1)]), data="second.csv", label_order=NAMES, output="run.csv", progress=False)
    assert (
        hans_eval.score("run.csv", data="hard.csv").headline
        == hans_eval.score(report, data="hard.csv").headline
        == expected["hard"]
    )
    edited = pd.read_csv("hard.csv").replace("The city has 1 bridges.", "Another premise.")
    with pytest.raises(hans_eval.HansError, match=r'nearly a part of run\.csv, but 1 of its 36 .* "row1"'):
        hans_eval.score("run.csv", data=edited)
    with pytest.raises(hans_eval.HansError, match="nearly a part of second, but 1 of its 36"):
        hans_eval.score(pd.read_csv("second.csv")["label"].tolist(), data=["second.csv", edited])


def test_numbered_files_are_seeds_of_their_set():
    Path("numbered").mkdir()
    for seed, name in enumerate(["first", "first2", "first_3"]):
        Path(f"numbered/{name}.txt").write_text("\n".join(said(FIRST, 1, seed)))
    assert len(hans_eval.score("numbered", data="first=first.csv").runs) == 3


def test_a_set_that_is_given_is_never_passed_over():
    options = {"label_order": NAMES, "progress": False}
    hans_eval.run(model([(FIRST, 3), (SECOND, 0)]), data=SETS, output="both.csv", **options)
    hans_eval.run(model([(FIRST, 3)], 1), data="first.csv", output="one.csv", **options)
    refusals = {
        "has no predictions on other": lambda: hans_eval.compare("one.csv", "one.csv", data=SETS[1]),
        "No system has predictions on other": lambda: hans_eval.table("one.csv", data=SETS[1]),
        "different numbers of runs": lambda: hans_eval.score("both.csv", "one.csv", data=SETS),
        "would miss other": lambda: hans_eval.score("both.csv", "one.csv", fail_under="accuracy=0.1"),
        "gate would miss other": lambda: hans_eval.compare("both.csv", "one.csv", fail_if_worse=True),
        "needs the text of first": lambda: hans_eval.score("both.csv", fail_under="overlap_all.neutral=0.1"),
        "only 1 of the 2 sets": lambda: hans_eval.score(pd.read_csv("both.csv")[:90]),
    }
    for message, call in refusals.items():
        with pytest.raises(hans_eval.HansError, match=message):
            call()


def test_a_part_keeps_three_labels_and_has_no_contrast_sets():
    rows = (SECOND.label != "contradiction").to_numpy()
    SECOND[rows].to_csv("part.csv", index=False)
    part = hans_eval.score(said(SECOND, 1), data=["second.csv", "part.csv"]).by_set["part"].to_dict()
    assert (part["headline"], "consistency" in part) == (accuracy(SECOND, 1, rows=rows), False)


def test_a_curve_over_several_sets():
    for seed in (1, 2):
        Path(f"mine/seed{seed}").rename(f"mine/step{seed}00")
    table = hans_eval.table("mine", data=SETS, curve=True, plot="curve.svg")
    found = {row.step: row.by_set["other"].headline for row in table.systems}
    assert found == {100: accuracy(SECOND, 1, 1), 200: accuracy(SECOND, 1, 2)}
    assert "other, three-way" in Path("curve.svg").read_text()


@pytest.mark.parametrize(
    ("constant", "opening"),
    [("a", "a: "), ("c", "c: "), ("ac", "a, c: "), ("bc", "b, c: "), ("abc", "")],
)
def test_a_warning_names_the_sets_that_it_holds_for(constant, opening):
    sets = {name: labelled(90, name) for name in "abc"}
    for name, data in sets.items():
        data.to_csv(f"{name}.csv", index=False)
    predictions = {name: ["neutral"] * 90 if name in constant else said(data, 3) for name, data in sets.items()}
    with pytest.warns(hans_eval.HansWarning):
        report = hans_eval.score(predictions, data=[f"{name}.csv" for name in sets])
    assert [text.partition("Every prediction")[0] for text in report.warnings if "constant" in text] == [opening]
