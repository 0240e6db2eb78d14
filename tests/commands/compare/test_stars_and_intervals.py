"""What `table` stars, which tests are corrected together, and that an interval is what its label says."""

import csv
import io

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import hans_eval

PAIRS = hans_eval.generate(per_subcase=100)
ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])
CELL = "subsequence_non_entailment"
IN_CELL = np.array([pair.heuristic == "subsequence" for pair in PAIRS]) & ~ENTAILED


def seed_with(share_in_cell, seed):
    draw = np.random.default_rng(seed)
    is_right = draw.random(len(PAIRS)) < 0.8
    is_right[IN_CELL] = draw.permutation(IN_CELL.sum()) < round(share_in_cell * IN_CELL.sum())
    return np.where(is_right == ENTAILED, "entailment", "non-entailment").tolist()


LOW, HIGH = (0.06, 0.088, 0.12), (0.252, 0.27, 0.288)
SEEDS = {
    "plain": [seed_with(share, seed) for seed, share in enumerate(LOW)],
    "ours": [seed_with(share, seed) for seed, share in enumerate(HIGH, 3)],
}


def test_a_gain_in_the_auc_alone_gets_its_star():
    noise = np.random.default_rng(0).normal(size=len(PAIRS)) + ENTAILED - 0.5
    sharper = noise * np.where((noise > 0) == ENTAILED, 2, 1)  # with the same signs
    systems = {name: np.column_stack([odds, 0 * odds]) for name, odds in {"old": noise, "new": sharper}.items()}
    table = hans_eval.table(systems, data=PAIRS, scores="logits", baseline="old")
    (compared,) = hans_eval.compare(*systems.values(), data=PAIRS, scores="logits").by_set.values()
    assert table.systems[1].differences["auc"] == compared.auc and compared.auc.p_value < 0.001
    gain = f"{100 * compared.auc.delta:+.1f}"
    assert f"{gain}*" in table.render() and rf"{gain}\rlap{{$^*$}}" in table.render("latex")
    assert "+0.0*" not in table.render() and "for AUC by DeLong's test" in " ".join(table.render().split())
    assert table.to_dict()["systems"][1]["differences"]["auc"]["p_value"] == compared.auc.p_value


def test_the_subcases_are_corrected_apart_from_the_columns_of_a_papers_table():
    table = hans_eval.table(SEEDS, data=PAIRS, baseline="plain")
    found = table.systems[1].differences
    assert found[CELL].uncorrected_p_value == pytest.approx(stats.ttest_ind(HIGH, LOW, equal_var=False).pvalue)
    assert found[CELL].p_value < 0.05 < 38 * found[CELL].uncorrected_p_value
    subcases = list(dict.fromkeys(pair.subcase for pair in PAIRS))
    by_gold_label = [key for key in found if key != "accuracy" and key not in subcases]
    assert len(by_gold_label) == 8 and found == hans_eval.compare(*SEEDS.values(), data=PAIRS).differences
    for family in (subcases, by_gold_label, ["accuracy"]):
        expected = multipletests([found[key].uncorrected_p_value for key in family], method="holm")[1]
        assert [found[key].p_value for key in family] == pytest.approx(expected)


@pytest.mark.parametrize("details", [False, True])
def test_every_format_has_the_same_stars(details):
    table = hans_eval.table(SEEDS, data=PAIRS, baseline="plain")
    marks = {"text": "+18.1*", "markdown": "+18.1\\*", "latex": r"+18.1\rlap{$^*$}"}
    assert all(mark in table.render(format, details=details) for format, mark in marks.items())
    _, ours = csv.DictReader(io.StringIO(table.render("csv", details=details)))
    assert float(ours[f"{CELL}_p_value"]) == table.systems[1].differences[CELL].p_value
    assert ("number of systems and subcases" in " ".join(table.render(details=details).split())) is details


def test_an_interval_is_the_plain_one_whatever_its_star():
    differences = hans_eval.compare(*SEEDS.values(), data=PAIRS).differences
    assert differences[CELL].interval == pytest.approx(
        stats.ttest_ind(HIGH, LOW, equal_var=False).confidence_interval()
    )
    unstarred = [difference for difference in differences.values() if not difference.is_significant]
    assert any(difference.interval[0] > 0 for difference in unstarred)
