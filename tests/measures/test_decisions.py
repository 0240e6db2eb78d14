"""Causes, the gate on a difference, and the choice of a threshold."""

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import beta, norm

import hans_eval
from hans_eval.commands.score.failure_causes import find_causes
from hans_eval.data.sources import open_data
from hans_eval.measures.significance import auc_test
from hans_scoring import area_under_curve

PAIRS = hans_eval.generate(per_subcase=100)
DATA = open_data(PAIRS)
ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])


def labels(is_right):
    return np.where(is_right == ENTAILED, "entailment", "non-entailment").tolist()


def logits(draw, shift=0.0, skill=1.5):
    return np.column_stack([draw.normal(size=len(PAIRS)) + skill * ENTAILED + shift, np.zeros(len(PAIRS))])


def test_the_causes_in_minilms_predictions(official, predictions_dir):
    report = hans_eval.score(predictions_dir / "minilm_logits.npy", label_order="contradiction,entailment,neutral")
    causes = {(cause["group"], cause["feature"]): cause for cause in report.to_dict(details=True)["causes"]}
    assert (causes["ln_passive", "believed"]["accuracy"], causes["ln_passive", "stopped"]["accuracy"]) == (0, 1)
    by_preposition = [causes["sn_PP_on_subject", word]["accuracy"] for word in ("by", "front")]
    assert sorted(by_preposition) == pytest.approx([0.03, 0.77], abs=0.01)
    pairs = report.to_pandas().query("subcase == 'ln_passive'")
    has_word = pairs.premise.str.contains(" believed ")
    believed = causes["ln_passive", "believed"]
    assert (believed["n"], believed["others_accuracy"]) == (has_word.sum(), pairs.correct[~has_word].mean())
    assert '"believed"' in report.render(details=True) and '"stopped"' in report.render(details=True)


def test_shuffled_predictions_seldom_have_a_cause():
    draw = np.random.default_rng(0)
    rates = draw.uniform(0.1, 0.9, 30).repeat(100)
    runs = (hans_eval.score(labels(draw.random(len(PAIRS)) < rates), data=DATA)._system.main for _ in range(100))
    assert sum(bool(find_causes(run, DATA.grouping.groups[:15])) for run in runs) <= 5


def test_a_planted_cause_is_found_in_a_users_own_pairs():
    draw = np.random.default_rng(0)
    is_planted = draw.random(len(PAIRS)) < 0.05
    data = {
        "premise": [f"{pair.premise} Zebra." if planted else pair.premise for pair, planted in zip(PAIRS, is_planted)],
        "hypothesis": [pair.hypothesis for pair in PAIRS],
        "label": [pair.label for pair in PAIRS],
    }
    said = labels(draw.random(len(PAIRS)) < np.where(is_planted & ~ENTAILED, 0.2, 0.8))
    (cause,) = hans_eval.score(said, data=data).to_dict(details=True)["causes"]
    assert (cause["group"], cause["feature"], cause["n"]) == (
        "non_entailment_accuracy",
        "zebra",
        (is_planted & ~ENTAILED).sum(),
    )


def fails(baseline, candidate, margin):
    try:
        hans_eval.compare(baseline, candidate, data=DATA, fail_if_worse=margin)
    except hans_eval.GateError as error:
        return error.failures
    return []


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.slow
def test_the_gate_seldom_fails_equal_systems(seeds):
    draw = np.random.default_rng(0)
    rates = draw.uniform(0.3, 1, 30).repeat(100)

    def side():
        runs = [np.array(draw.random(len(PAIRS)) < rates) != ENTAILED for _ in range(seeds)]
        return [run.astype(int) for run in runs]

    failed = sum(bool(fails(side(), side(), True)) for _ in range(200))
    print(f"{failed} of 200 failed")
    assert failed <= 10


def test_the_gate_fails_a_fall_in_one_group_beyond_its_margin(cli, tmp_path):
    is_right = np.array([pair.subcase != "ln_passive" or at % 2 for at, pair in enumerate(PAIRS)], bool)
    good = labels(np.arange(len(PAIRS)) > 0)
    assert [text.split()[0] for text in fails(good, labels(is_right), 20)] == ["ln_passive"]
    assert not fails(good, labels(is_right), 45) and not fails(labels(is_right), good, 0)
    hans_eval.generate(per_subcase=100, output=(pairs := tmp_path / "pairs.tsv"))
    for name, said in (("old", good), ("new", labels(is_right))):
        (tmp_path / name).write_text("\n".join(said))
    command = ["compare", tmp_path / "old", tmp_path / "new", "--data", pairs]
    assert [cli(*command, *flags).status for flags in ([], ["--fail-if-worse"], ["--fail-if-worse", 45])] == [0, 1, 0]


def test_the_chosen_threshold_keeps_its_promise():
    draw = np.random.default_rng(0)
    chosen = [
        hans_eval.score(logits(draw), data=DATA, scores="logits", max_false_entailment=0.1).chosen_threshold
        for _ in range(200)
    ]
    true_rates = norm.sf(logit([choice.threshold for choice in chosen]))
    print(f"{np.mean(true_rates <= 0.1):.1%} kept it")
    assert np.mean(true_rates <= 0.1) >= 0.95 and np.mean(true_rates) > 0.07
    assert np.mean([choice.false_entailment_rate for choice in chosen]) == pytest.approx(np.mean(true_rates), abs=0.003)


def test_it_is_the_lowest_whose_bound_meets_the_target():
    scores = logits(np.random.default_rng(1))
    report = hans_eval.score(scores, data=DATA, scores="logits", max_false_entailment=0.1)
    chosen = report.to_dict()["chosen_threshold"]
    everywhere = np.count_nonzero(expit(scores[~ENTAILED, 0]) >= chosen["threshold"])
    errors = everywhere - round(750 * chosen["false_entailment_rate"])  # among the 750 that chose it
    assert beta.ppf(0.975, errors + 1, 750 - errors) <= 0.1 < beta.ppf(0.975, errors + 2, 749 - errors)
    assert f"threshold of {chosen['threshold']}." in " ".join(report.render().split())


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        (labels(np.arange(len(PAIRS)) > 0), {"max_false_entailment": 0.1}, "needs probabilities"),
        (logits(np.random.default_rng(0)), {"max_false_entailment": 0.001}, "at least 7,376 non-entailed"),
        (logits(np.random.default_rng(0)), {"max_false_entailment": 5}, "a fraction"),
        (logits(np.random.default_rng(0)), {"max_false_entailment": 0.1, "threshold": 0.5}, "already chosen"),
        (
            logits(np.random.default_rng(0), shift=50),
            {"max_false_entailment": 0.1, "scores": "logits"},
            "certain of too many",
        ),
    ],
    ids=range(5),
)
def test_a_threshold_that_cannot_be_chosen_is_refused(predictions, options, message):
    with pytest.raises(hans_eval.HansError, match=message):
        hans_eval.score(predictions, data=DATA, **options)


def test_saying_no_more_often_is_no_gain_at_each_ones_own_threshold():
    eager, shy = (logits(np.random.default_rng(0), shift) for shift in (1, -0.7))
    options = {"data": DATA, "scores": "logits"}
    plain = hans_eval.compare(eager, shy, **options)
    assert plain.differences["accuracy"].delta > 0.1 and plain.to_dict()["auc"]["delta"] == 0
    assert "AUC did not clearly rise" in " ".join(plain.render().split())
    fair = hans_eval.compare(eager, shy, max_false_entailment=0.1, **options)
    assert abs(fair.differences["accuracy"].delta) < 0.002 and fair.baseline.n == len(PAIRS) / 2
    table = hans_eval.table({"eager": eager, "shy": shy}, max_false_entailment=0.1, **options)
    assert [system.metrics for system in table.systems] == [fair.baseline.metrics, fair.candidate.metrics]


def test_delongs_interval_is_as_wide_as_resampling_says():
    draw = np.random.default_rng(0)
    old = logits(draw)[:, 0]
    new = old + logits(draw, skill=0.5)[:, 0]
    samples = (draw.integers(len(old), size=len(old)) for _ in range(300))
    changes = [area_under_curve(new[at], ENTAILED[at]) - area_under_curve(old[at], ENTAILED[at]) for at in samples]
    assert auc_test(old, new, ENTAILED).interval() == pytest.approx(
        np.mean(changes) + 1.96 * np.std(changes) * np.array([-1, 1]), abs=0.002
    )


def test_words_agree_with_numbers():
    right = np.arange(len(PAIRS)) % 100 > 4
    for gained in range(1, 12):
        comparison = hans_eval.compare(
            labels(right),
            labels(right | (np.arange(len(PAIRS)) < 100 * gained) & (np.arange(len(PAIRS)) % 100 == 0)),
            data=DATA,
        )
        assert ("not clearly" in comparison.render()) is (comparison.differences["accuracy"].p_value >= 0.05)
    draw = np.random.default_rng(0)
    sides = [[labels(draw.random(len(PAIRS)) < rate) for rate in (0.6, 0.9)] for _ in range(2)]
    text = hans_eval.compare(*sides, data=DATA).render(details=True)
    assert "too few to judge" in text and "100.0 to" not in text
    assert "so a loss there would not show" in " ".join(text.split())
