import csv
import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from statsmodels.stats.multitest import multipletests

import hans_eval
from hans_eval.commands.compare.system_names import name_systems
from hans_eval.commands.compare.training_steps import find_steps
from tests.support.environments import call
from tests.support.predictions import ENTAILED, GOLD, IDS, LABELS, SCORES, lines, probabilities, write

HOSTILE = "_=1+1 <img src=x> \\input{/x} $\\frac$ 100% a_b & |*\u00e9* \x1b[31m " + "long" * 12


def accuracy(scores):
    return np.mean((scores.argmax(axis=1) == 0) == ENTAILED)


@pytest.fixture(scope="module")
def methods():
    skills = {"plain": 1, "slightly better": 1.02, HOSTILE: 2}
    return {
        name: [probabilities(seed + int(100 * skill), skill) for seed in range(3)] for name, skill in skills.items()
    }


@pytest.fixture(scope="module")
def table(methods):
    return hans_eval.table(methods, baseline="plain", published=True)


def test_the_papers_table_in_one_command(cli, predictions_dir, expected_scores):
    files = {
        "BERT": "bert_preds",
        "SPINN": "spinn_preds_heur",
        "DA": "decomp_attn_heur_preds",
        "ESIM": "esim_heur_preds",
    }
    systems = [f"{name}={predictions_dir / file}.txt" for name, file in files.items()]
    options = ["--label-order", "contradiction,entailment,neutral", "--published", "--format", "json"]
    result = cli("table", *systems, f"zhou={predictions_dir}/zhou_*_ints.txt", *options).json()
    *singles, zhou = result["systems"]
    assert [(row["name"], row["runs"]) for row in result["systems"]] == [*((name, 1) for name in files), ("zhou", 6)]
    for row, published, file in zip(singles, result["published"], files.values()):
        expected = expected_scores[f"{file}.txt"]["metrics"]
        assert {key: row["metrics"][key] for key in expected} == pytest.approx(expected, abs=1e-10)
        assert published["metrics"].items() <= row["metrics"].items()
    assert [zhou["metrics"]["accuracy"], zhou["std"]["accuracy"]] == pytest.approx([0.62059, 0.01698], abs=6e-6)
    assert result["warnings"] == []

    runs = pd.read_csv(predictions_dir / "berts_of_a_feather_accuracies_by_run.csv", nrows=100).iloc[
        :, [8, 2, 5, 3, 6, 4, 7]
    ]
    hundred = result["published"][-1]
    assert [*hundred["metrics"].values(), *hundred["std"].values()] == pytest.approx(
        [*runs.mean(), *runs.std()], abs=1e-6
    )


def test_systems_can_have_different_orders_and_formats(cli, tmp_path):
    np.save(tmp_path / "cen.npy", SCORES[:, [2, 0, 1]])
    np.save(tmp_path / "lr=3.npy", SCORES[:, ::-1])
    write(tmp_path, lines("{n},{c},{e}", "neutral,contradiction,entailment"), "named.csv")
    write(tmp_path, lines("{label}"), "names.txt")
    orders = ["--label-order", "c,e,n", "--label-order", "lr=3=c,n,e"]
    result = cli("table", *sorted(tmp_path.iterdir()), *orders, "--format", "json").json()
    assert {row["name"]: row["metrics"]["accuracy"] for row in result["systems"]} == dict.fromkeys(
        ["cen", "lr=3", "named", "names"], accuracy(SCORES)
    )
    assert not result["warnings"]
    assert "--label-order contradiction,entailment,neutral" in cli("table", tmp_path / "cen.npy").err
    assert 'order for "lr=3"' in cli("table", tmp_path / "cen.npy", *orders).err


def test_systems_must_cover_the_same_pairs_and_have_their_own_names(tmp_path):
    whole, part = write(tmp_path, lines("ex{i},{label}"), "a.csv"), write(tmp_path, lines("ex{i},{label}", rows=[1, 2]))
    with pytest.raises(ValueError, match="not about the same pairs"):
        hans_eval.table(whole, part, partial=True)
    with pytest.raises(ValueError, match="Two systems are named"):
        hans_eval.table(f"x={whole}", f"x={part}", partial=True)
    with pytest.raises(ValueError, match='No system is named "b"'):
        hans_eval.table(whole, baseline="b")
    with pytest.raises(ValueError, match="lacks the predictions for some pairs"):
        hans_eval.table(part, partial=True, published=True)


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for name in ("a/preds.csv.gz", "b/preds.csv", "b/v1.5"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(name_systems(sorted(tmp_path.glob("*/*")))) == ["a/preds", "b/preds", "v1.5"]


def test_one_system_beside_the_baseline_gets_the_figures_of_compare():
    other = probabilities(1, 1.2)
    row = hans_eval.table({"old": SCORES, "new": other}, baseline="old").to_dict()["systems"][1]
    compared = hans_eval.compare(SCORES, other).to_dict()
    assert row["differences"] == compared["differences"] | {key: compared[key] for key in ("auc", "ece")}


def test_p_values_are_corrected_for_systems_and_keys(table, methods):
    first, *others = table.to_dict()["systems"]
    assert "differences" not in first and first["std"]["accuracy"] == np.std(
        list(map(accuracy, methods["plain"])), ddof=1
    )
    keys = others[0]["differences"]
    by_gold_label = [key for key in keys if key.endswith(("_accuracy", "_entailment"))]
    subcases = keys.keys() - {"accuracy", "auc", "ece", *by_gold_label}
    for names, size in ((["accuracy"], 2), (["auc"], 2), (["ece"], 2), (by_gold_label, 16), (subcases, 60)):
        family = [row["differences"][key] for row in others for key in names]
        corrected = multipletests([change["uncorrected_p_value"] for change in family], method="holm")[1]
        assert [change["p_value"] for change in family] == pytest.approx(corrected) and len(family) == size
    marked = [line.count("*") for line in table.render().splitlines() if line.startswith("  difference")]
    assert marked == [0, 5]  # overall, the three non-entailed columns and the AUC


@pytest.mark.may_warn("No test compares")
def test_one_run_against_seeds_gets_no_test(methods):
    table = hans_eval.table({"one": SCORES, "seeds": methods[HOSTILE]}, baseline="one")
    difference = table.to_dict()["systems"][1]["differences"]["accuracy"]
    assert difference["delta"] > 0.1 and difference["p_value"] is None
    assert "not tested" in table.warnings[0] and "*" not in table.render()


@pytest.mark.may_warn("constant guess")
def test_the_best_is_bold_but_never_a_published_row():
    table = hans_eval.table({"gold": GOLD, "never": ["n"] * 30_000, "model": IDS}, published=True)
    rows = [line for line in table.render("markdown").splitlines() if line.startswith("|")]
    assert [row.count("**") // 2 for row in rows[2:]] == [7, 3] + [0] * 8
    assert "McCoy, Min and Linzen (2020)" in rows[-2]


def test_every_format_keeps_names_as_text(table, tmp_path):
    text = table.render(details=True)
    assert max(map(len, text.splitlines()[:-1])) <= 80 and "\x1b" not in text and "ln_passive" in text
    assert "ln_passive" not in table.render()
    html = MarkdownIt().enable("table").render(table.render("markdown", details=True))
    assert "&lt;img src=x" in html and "<img" not in html
    assert "<img src=x" not in table._repr_html_() and 'class="heat"' in table._repr_html_()
    rows = list(csv.DictReader(io.StringIO(table.render("csv"))))
    assert [float(row["accuracy"]) for row in rows[:3]] == [row.metrics["accuracy"] for row in table.systems]
    assert json.loads(table.render("json"))["systems"][2]["name"] == HOSTILE
    for ending, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        table.save_plot(tmp_path / f"plot.{ending}")
        assert (tmp_path / f"plot.{ending}").read_bytes().startswith(start)


@pytest.mark.slow
@pytest.mark.parametrize("preamble", ["", r"\usepackage{booktabs}\setlength{\textwidth}{16cm}", r"\textwidth=345pt"])
def test_the_latex_is_one_table_that_fits_a_wide_or_narrow_page(table, tmp_path, preamble):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    assert table.render("latex").count(r"\begin{tab") == 2  # the float and its tabular
    body = table.render("latex", details=True)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    )
    assert (
        "Overfull"
        not in call("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex", cwd=tmp_path).stdout
    )


def test_a_plot_never_replaces_predictions(cli, tmp_path):
    path = write(tmp_path, lines("{label}"), "preds.svg")
    assert cli("table", f"a={path}", "--plot", path).status == cli("table", f"a={path}", "--html", path).status == 2
    assert path.read_text() == lines("{label}")


def test_a_curve_is_in_the_numerical_order_of_its_steps(cli, tmp_path):
    for step in (500, 1000, 20_000):
        (tmp_path / f"checkpoint-{step}").mkdir()
        np.save(tmp_path / f"checkpoint-{step}" / "logits.npy", probabilities(0, step / 1000))
    for systems in (
        sorted(tmp_path.glob("checkpoint-*")),
        sorted(tmp_path.glob("*/*.npy")),
        [f"gpt2={tmp_path}/*/*.npy"],
    ):
        result = cli("table", *systems, "--curve", "--plot", tmp_path / "c.svg", "--format", "json")
        found = [(row["step"], row["metrics"]["accuracy"]) for row in result.json()["systems"]]
        assert found == [(step, accuracy(probabilities(0, step / 1000))) for step in (500, 1000, 20_000)]


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("bert_step147264_3way", 147_264),
        ("v2/epoch3-ckpt_10k", 10_000),
        ("seed4-250", 250),
        ("epoch 2", 2),
        ("0", 0),
        ("step-2M", 2_000_000),
    ],
)
def test_the_step_in_a_name(name, step):
    assert find_steps({name: None}) == {name: step}


@pytest.mark.parametrize(
    "names",
    [
        ["final"],
        ["seed1"],
        ["v2-500"],
        ["epoch1.5"],
        ["step-10,000"],
        ["step5/ckpt6"],
        ["a-500", "b-500"],
        ["step_2e4"],
        ["epoch-1", "step-9"],
    ],
)
def test_an_ambiguous_step_is_an_error(names):
    with pytest.raises(ValueError, match="ambiguous"):
        find_steps(dict.fromkeys(names))


def log(folder, **by_step):
    folder.mkdir()
    history = [{"step": int(step[1:]), "hans_accuracy": value} for step, value in by_step.items()]
    return write(folder, json.dumps({"log_history": [{"step": 1, "loss": 2}, *history]}), "trainer_state.json")


def test_logs_are_merged_or_averaged_but_never_mixed_up(tmp_path):
    early, late, other = log(tmp_path / "a", s5=0.5), log(tmp_path / "b", s5=0.5, s10=0.6), log(tmp_path / "c", s5=0.7)
    assert [row.metrics for row in hans_eval.table(early, late.parent, curve=True).systems] == [
        {"accuracy": 0.5},
        {"accuracy": 0.6},
    ]
    seeds = hans_eval.table({"m": [late, other]}, curve=True, plot=tmp_path / "c.png").systems
    assert [(row.step, row.runs, row.metrics["accuracy"], row.intervals) for row in seeds] == [
        (5, 2, 0.6, {}),
        (10, 1, 0.6, {}),
    ]
    for systems, options, message in (
        ([late, other], {"curve": True}, "step 5 is ambiguous"),
        ([{"m": [early, late]}], {"curve": True}, "no seeds"),
        ([late, log(tmp_path / "e", s7=0.9)], {"curve": True}, "another training"),
        ([late], {}, "curve=True"),
        ([late], {"curve": True, "threshold": 0.5}, "already scored"),
        ([log(tmp_path / "d")], {"curve": True}, "no HANS scores"),
    ):
        with pytest.raises(ValueError, match=message):
            hans_eval.table(*systems, **options)


def test_a_report_gives_its_pairs_as_a_frame(official):
    frame = hans_eval.score(SCORES[:, ::-1], label_order="c,n,e").to_pandas()
    assert (frame["gold_label"].tolist(), frame["top_label"].tolist()) == (GOLD, LABELS)
    assert frame[["p_entailment", "p_neutral", "p_contradiction"]].to_numpy().tolist() == SCORES.tolist()
    assert frame["correct"].tolist() == (frame["prediction"] == frame["gold_label"]).tolist()
    assert frame.loc[0, ["pair_id", "hypothesis"]].tolist() == ["ex0", "The doctor advised the president ."]
    seeds = hans_eval.score(SCORES, LABELS).to_pandas()
    assert seeds.groupby("run")["correct"].mean().to_dict() == dict.fromkeys(["run 1", "run 2"], accuracy(SCORES))


def test_without_the_official_text_the_frame_says_what_it_lacks():
    with pytest.warns(hans_eval.HansWarning, match="text is left out"):
        frame = hans_eval.score(IDS).to_pandas()
    assert "premise" not in frame and frame["subcase"].nunique() == 30


def test_advice_on_one_systems_label_order_leaves_the_others_alone():
    systems = {"usual": probabilities(1, 2), "reversed": probabilities(2, 2)[:, ::-1]}
    given = ["entailment,neutral,contradiction"]
    with pytest.raises(hans_eval.HansError) as refusal:
        hans_eval.table(systems, label_order=given)
    (choice,) = refusal.value.message.choices
    assert choice.options == {"label_order": "reversed=contradiction,neutral,entailment"}
    for order in ([*given, choice.options["label_order"]], choice.options["label_order"]):
        rows = csv.DictReader(io.StringIO(hans_eval.table(systems, label_order=order).render("csv")))
        found = [float(row["accuracy"]) for row in rows]
        assert found == pytest.approx([accuracy(probabilities(seed, 2)) for seed in (1, 2)])
