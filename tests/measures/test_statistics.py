import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import hans_eval
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.measures.intervals import across_runs, key_intervals, stratified_interval
from hans_eval.measures.significance import holm, paired_test, seeds_test
from hans_eval.models.running.pair_selection import PairSelection
from hans_scoring import CELLS, area_under_curve, tally
from tests.support.predictions import stratified_sample


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("right", "total"), [(0, 10), (10, 10), (3, 10), (541, 1000), (0, 1)])
def test_one_stratum_is_agresti_coull(right, total):
    expected = proportion_confint(right, total, method="agresti_coull")
    assert stratified_interval(np.array([right]), np.array([total])) == pytest.approx(expected)


def test_strata_at_the_extremes_still_have_width():
    low, high = stratified_interval(np.array([0, 10] * 15), np.full(30, 10))
    assert 0.47 < low < 0.499 and 0.501 < high < 0.53
    assert stratified_interval(np.full(30, 10), np.full(30, 10))[0] < 0.99


def test_the_interval_across_runs_is_students():
    values = [0.6, 0.62, 0.65, 0.58]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert across_runs(values, [(v, v) for v in values]) == pytest.approx(tuple(expected))
    assert across_runs([1.0, 1.0], [(0.99, 1.0)] * 2) == (0.99, 1.0)


@pytest.mark.parametrize("size", [12, 1000, 30_000])
def test_mcnemar(random, size):
    before, after = random.random(size) < 0.5, random.random(size) < 0.52
    table = [[np.sum((before == a) & (after == b)) for b in (0, 1)] for a in (0, 1)]
    evidence = paired_test(before, after)
    assert evidence.p_value == pytest.approx(mcnemar(table, exact=True).pvalue)
    if size > 100:
        paired = stats.ttest_rel(after.astype(float), before.astype(float)).confidence_interval()
        assert evidence.interval() == pytest.approx(tuple(paired), abs=1e-3)


def test_welch(random):
    before, after = random.random((3, 500)) < 0.5, random.random((5, 500)) < 0.55
    expected = stats.ttest_ind(after.mean(axis=1), before.mean(axis=1), equal_var=False)
    evidence = seeds_test(before, after)
    assert (evidence.p_value, *evidence.interval()) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


def test_seeds_without_spread_do_not_give_certainty():
    assert seeds_test(np.zeros((3, 9), bool), np.ones((3, 9), bool)).p_value == 0.1
    assert seeds_test(np.ones((3, 9), bool), np.ones((3, 9), bool)).p_value == 1.0


def test_holm(random):
    values = random.random(38) ** 4
    assert holm(values) == pytest.approx(multipletests(values, method="holm")[1])


def test_auc_with_ties(random):
    scores, positive = random.random(500).round(1), random.random(500) < 0.4
    assert area_under_curve(scores, positive) == pytest.approx(roc_auc_score(positive, scores))


@pytest.fixture(scope="module")
def report(predictions_dir):
    return hans_eval.score(predictions_dir / "minilm_logits.npy", label_order="c,e,n")


@pytest.fixture(scope="module")
def minilm(report):
    return report._runs[0]


@pytest.mark.slow
def test_coverage_on_samples_of_300(minilm, report):
    correct, subcases, truth = minilm.correct, minilm.strata, report.metrics
    samples = (stratified_sample(subcases, 300, seed) for seed in range(2000))
    intervals = [key_intervals(*tally(correct[rows], subcases[rows]), HANS_SUBCASES) for rows in samples]
    coverage = {key: np.mean([i[key][0] <= truth[key] <= i[key][1] for i in intervals]) for key in ("accuracy", *CELLS)}
    half_width = np.mean([np.ptp(interval["accuracy"]) / 2 for interval in intervals])
    print(coverage, half_width)
    assert 0.93 <= coverage["accuracy"] <= 0.97 and half_width <= 0.03
    assert min(coverage.values()) >= 0.93


@pytest.mark.slow
def test_coverage_survives_the_stopping_rule(minilm, report):
    correct, subcases, truth = minilm.correct, minilm.strata, report.metrics["accuracy"]
    samples = [PairSelection(margin=0.01, seed=seed).rows(minilm.data, correct.__getitem__) for seed in range(1000)]
    intervals = [key_intervals(*tally(correct[rows], subcases[rows]), HANS_SUBCASES)["accuracy"] for rows in samples]
    coverage, sizes = np.mean([low <= truth <= high for low, high in intervals]), list(map(len, samples))
    print(coverage, min(sizes), np.median(sizes), max(sizes))
    assert coverage >= 0.93 and max(sizes) <= 3000
    assert max(high - low for low, high in intervals) <= 0.02
