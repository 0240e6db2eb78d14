import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.calibration import calibration_curve

import hans_eval
from tests.support.own_pairs import NAMES


def by_scikit_learn(right, confidence):
    accuracy, mean_confidence = calibration_curve(right, confidence, n_bins=15)
    sizes = pd.cut(confidence, np.linspace(0, 1, 16), include_lowest=True).value_counts().to_numpy()
    return np.average(np.abs(accuracy - mean_confidence), weights=sizes[sizes > 0])


def calibrated(size=2000, seed=0, spread=1.5):
    """Logits, and pairs whose labels were drawn by them."""
    random = np.random.default_rng(seed)
    logits = random.normal(0, spread, (size, 3))
    gold = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    pairs = {"premise": [f"Pair {row}." for row in range(size)], "hypothesis": "It is.", "label": np.take(NAMES, gold)}
    return logits, pd.DataFrame(pairs), gold


LOGITS, PAIRS, GOLD = calibrated()


def score(logits=LOGITS, data=PAIRS, **options):
    return hans_eval.score(logits, data=data, label_order=NAMES, **options)


def test_it_is_three_way_where_the_headline_is():
    expected = by_scikit_learn(LOGITS.argmax(axis=1) == GOLD, softmax(LOGITS, axis=1).max(axis=1))
    fields = score().to_dict()
    assert fields["ece"]["overall"] == pytest.approx(expected) and fields["ece_interval"][0] == 0


@pytest.mark.parametrize("threshold", [0.2, 0.9])
def test_with_two_labels_it_takes_the_predicted_ones_probability_even_below_a_half(threshold):
    entailment = softmax(LOGITS, axis=1)[:, 0]
    accepted = entailment >= threshold
    expected = by_scikit_learn(accepted == (GOLD == 0), np.where(accepted, entailment, 1 - entailment))
    assert score(threshold=threshold).to_dict()["ece"]["overall"] == pytest.approx(expected)


def test_on_real_logits_it_is_scikit_learns_and_tripling_them_shows(official, predictions_dir, cli, tmp_path):
    logits, order = np.load(predictions_dir / "minilm_logits.npy"), "contradiction,entailment,neutral"
    report = hans_eval.score(logits, label_order=order)
    pairs = report.to_pandas()
    confidence = np.where(logits.argmax(axis=1) == 1, pairs.p_entailment, 1 - pairs.p_entailment)
    assert report.to_dict()["ece"]["overall"] == pytest.approx(by_scikit_learn(pairs.correct, confidence), abs=1e-6)
    assert "confidence changed" in hans_eval.compare(logits, 3 * logits, label_order=order).render()


def test_compare_says_that_only_the_confidence_changed_and_a_gate_fails(cli, tmp_path):
    PAIRS.to_csv(tmp_path / "pairs.csv")
    files = [tmp_path / "plain.npy", tmp_path / "tripled.npy"]
    for file, factor in zip(files, (1, 3)):
        np.save(file, factor * LOGITS)
    options = ["--data", tmp_path / "pairs.csv", "--label-order", ",".join(NAMES)]
    said = " ".join(cli("compare", *files, *options).out.split())
    assert re.search(r"The confidence changed \(ECE \S+ to \S+\), and the ranking hardly changed", said)
    assert "confidence changed" not in cli("compare", files[0], files[0], *options).out
    assert [cli("score", file, *options, "--fail-over", "ece=0.05").status for file in files] == [0, 1]


def test_a_better_ranking_is_not_called_a_change_of_confidence():
    better = (LOGITS + 2 * np.eye(3)[GOLD]) / 3
    comparison = hans_eval.compare(LOGITS, better, data=PAIRS, label_order=NAMES)
    assert comparison.to_dict()["ece"]["p_value"] < 0.05 and "confidence changed" not in comparison.render()


@pytest.mark.may_warn("different rules")
def test_a_three_way_error_is_not_set_beside_a_two_way_one():
    three, two = score(), score(threshold=0.5)
    assert hans_eval.compare(three, two).to_dict()["ece"] is None
    assert "ECE" not in hans_eval.table({"three": three, "two": two}, baseline="three").render()


@pytest.mark.parametrize("factor", [1, 1.2, 3])
def test_the_interval_covers_the_error_of_a_large_set(factor):
    logits, pairs, gold = calibrated(200_000)
    truth = 0 if factor == 1 else by_scikit_learn(logits.argmax(axis=1) == gold, softmax(factor * logits, 1).max(1))
    parts = [slice(start, start + 300) for start in range(0, 30_000, 300)]
    intervals = [score(factor * logits[part], pairs[part]).to_dict()["ece_interval"] for part in parts]
    assert sum(low <= truth <= high for low, high in intervals) >= 93


def test_the_page_has_a_reliability_diagram_of_the_same_bins():
    report = score(3 * LOGITS)
    bins = report.to_dict(details=True)["reliability"]
    error = sum(one["n"] * abs(one["accuracy"] - one["confidence"]) for one in bins) / len(PAIRS)
    assert error == pytest.approx(report.to_dict()["ece"]["overall"])
    diagram = report.render("html").partition("Reliability diagram")[2].partition("</section>")[0]
    marks = re.findall(r'class="reference" style="left: ([\d.]+)%', diagram)
    assert marks == [f"{100 * one['confidence']:.2f}" for one in bins]
