"""No file of a folder, no column of gold labels and no row of another set is passed over in silence."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import refusal
from tests.support.predictions import LABELS, lines

ROWS = np.arange(200)
NAMES = np.array(["entailment", "non-entailment"])
GOLD = np.where(ROWS % 5 < 2, 1, 0)
SAID = np.where(ROWS % 4 == 0, 1 - GOLD, GOLD)
SHUFFLED = np.random.default_rng(0).permutation(200)
PAIRS = pd.DataFrame(
    {"premise": [f"Bus {row} is late." for row in ROWS], "hypothesis": "A bus is.", "label": NAMES[GOLD]}
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    PAIRS.to_csv("buses.csv", index=False)
    PAIRS.assign(hypothesis="A tram is.")[:150].to_csv("trams.csv", index=False)


def save(path, labels):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(labels))


@pytest.mark.parametrize("name", ["hans_seed3_rerun.txt", "last.txt", "old/bert.txt"])
def test_a_seed_under_another_name_is_not_dropped(name):
    for path in ("hans_seed1.txt", name):
        save(f"runs/{path}", LABELS)
    message = refusal(hans_eval.score, "runs", data="hans")
    assert name in message and "data" in message.options


@pytest.mark.parametrize("name", ["buses_dev.txt", "dev.txt"])
def test_a_file_that_could_be_on_a_set_leaves_no_dash(name):
    save("runs/trams.txt", NAMES[SAID[:150]])
    save(f"runs/{name}", NAMES[SAID])
    save("other/buses.txt", NAMES[GOLD])
    assert name in refusal(hans_eval.table, "runs", "other", data=["buses.csv", "trams.csv"])


@pytest.mark.parametrize("names", [["buses", "seed2"], ["buses_seed1", "buses_seed2", "rerun"]])
def test_a_file_that_fits_among_the_seeds_is_not_dropped(names):
    for name in names:
        save(f"runs/{name}.txt", NAMES[SAID])
    assert f"{names[-1]}.txt" in refusal(hans_eval.score, "runs", data="buses=buses.csv")


def test_the_report_names_the_files_that_are_about_something_else():
    save("runs/buses.txt", NAMES[SAID])
    save("runs/trams.txt", NAMES[SAID[:150]])
    save("runs/config.json", ['{"learning_rate": 0.1}'])
    report = hans_eval.score("runs", data="buses=buses.csv")
    assert report.headline == 0.75 and report.to_dict()["read"]["left_out"] == ["config.json", "trams.txt"]
    assert "config.json, trams.txt" in " ".join(report.render().split())


def test_bare_integers_do_not_show_that_a_set_is_a_part_of_a_larger_one():
    places = np.sort(np.random.default_rng(0).choice(1000, 200, replace=False))
    part = PAIRS.assign(id=places)
    whole = pd.DataFrame({"id": range(1000), "premise": "None is.", "hypothesis": "A bus is.", "prediction": NAMES[0]})
    whole.loc[places, ["premise", "prediction"]] = np.column_stack([PAIRS.premise, NAMES[SAID]])
    for options in ({}, {"id_column": "id"}):
        assert "give data= both" in refusal(hans_eval.score, whole[["id", "prediction"]], data=part, **options)
    assert hans_eval.score(whole, data=part).headline == 0.75


@pytest.mark.parametrize("name", ["gold_labels", "Gold label id", "label_true", "human_label", "y", "annotation"])
@pytest.mark.parametrize("gold", [GOLD, NAMES[GOLD]], ids=["ids", "names"])
def test_gold_labels_under_any_name_show_that_the_rows_are_out_of_order(name, gold):
    frame = pd.DataFrame({"fold": ROWS % 2, name: gold, "prediction": NAMES[SAID]})
    assert hans_eval.score(frame, data=PAIRS).headline == 0.75
    assert name in refusal(hans_eval.score, frame.iloc[SHUFFLED].reset_index(drop=True), data=PAIRS)


def test_a_second_column_of_gold_labels_is_checked_too():
    frame = pd.DataFrame({"gold": "hidden", "true_label": GOLD[SHUFFLED], "prediction": NAMES[SAID]})
    assert "true_label" in refusal(hans_eval.score, frame, data=PAIRS)


@pytest.mark.parametrize("ids", [[f"{row:05}" for row in ROWS], ROWS], ids=["padded", "plain"])
@pytest.mark.parametrize("options", [{}, {"partial": True}])
def test_numbers_alone_do_not_make_predictions_a_part_of_hans(ids, options):
    message = refusal(hans_eval.score, pd.DataFrame({"id": ids, "prediction": NAMES[SAID]}), **options)
    assert not message.choices and message.options[0] == "data"


@pytest.mark.may_warn("Partial", "unevenly covered")
def test_a_numbered_part_of_hans_is_scored_once_the_set_is_named():
    Path("some.csv").write_text(lines("{i},{label}", "id,prediction", range(0, 30_000, 3)))
    Path("same.csv").write_text(lines("ex{i},{label}", "id,prediction", range(0, 30_000, 3)))
    by_number = hans_eval.score("some.csv", data="official", partial=True)
    assert by_number.metrics == hans_eval.score("same.csv", partial=True).metrics


def test_ids_that_lost_their_zeros_are_not_taken_for_positions():
    data = PAIRS.assign(id=[f"{row:05}" for row in SHUFFLED])
    predictions = pd.DataFrame({"id": SHUFFLED, "prediction": NAMES[SAID]})
    assert "id_column" in refusal(hans_eval.score, predictions, data=data).options
    assert hans_eval.score(predictions, data=data, id_column="id").headline == 0.75
