import random
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from audit_verdicts import on_snli
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import hans_eval
from hans_eval.commands.audit import corpus
from hans_eval.commands.audit.baseline_scores import Z_99, Scored, balanced_accuracy, mean_auc
from tests.support.data_sets import QUICK, rows


def test_the_measures_are_scikit_learns():
    draw = np.random.default_rng(0)
    labels = draw.choice(3, 500, p=[0.7, 0.2, 0.1])
    scores = draw.integers(1, 5, (500, 3)) + np.eye(3)[labels]
    probabilities, prior = scores / scores.sum(axis=1, keepdims=True), np.array([0.5, 0.3, 0.2])
    assert mean_auc(probabilities, Scored(labels, np.arange(500)[None]), [0])[0] == pytest.approx(
        roc_auc_score(labels, probabilities, multi_class="ovr")
    )
    assert balanced_accuracy(probabilities, labels, prior) == pytest.approx(
        balanced_accuracy_score(labels, (probabilities / prior).argmax(axis=1))
    )


def test_the_interval_of_the_auc_is_as_wide_as_shuffles_say_and_wider_for_repeated_premises():
    draw = np.random.default_rng(0)
    labels, probabilities = draw.choice(3, 300, p=[0.7, 0.2, 0.1]), draw.dirichlet([1, 1, 1], 300)
    shuffles = [
        mean_auc(probabilities, Scored(draw.permutation(labels), np.arange(300)[None]), [0]) for _ in range(1000)
    ]
    width = np.median([high - low for _, (low, high) in shuffles])
    assert width == pytest.approx(2 * Z_99 * np.std([auc for auc, _ in shuffles]), rel=0.07)
    _, (low, high) = mean_auc(
        probabilities.repeat(9, axis=0), Scored(labels.repeat(9), np.arange(300).repeat(9)[None]), [0]
    )
    assert high - low == pytest.approx(width, rel=0.2)


def test_imbalance_does_not_hide_a_cue_that_never_outweighs_the_prior():
    draw, made = random.Random(0), []
    for row in rows(3000):
        is_rare = draw.random() < 0.1
        cue = " zebra" if draw.random() < (0.7 if is_rare else 0.2) else ""
        made.append({"question1": row["premise"], "question2": row["hypothesis"] + cue, "is_duplicate": int(is_rare)})
    audit = hans_eval.audit(made, **QUICK)
    score = audit.baselines["hypothesis_only"]
    assert score.accuracy <= audit.majority_rate + 0.005 and score.balanced_accuracy > 0.65
    assert audit.verdict.status == "artifacts" and audit.baselines["majority"].balanced_accuracy == 0.5
    assert "Cues for is_duplicate = 1: zebra" in audit.render() and "entail" not in audit.render()


def test_a_rare_strong_cue_is_never_beside_clean():
    train = rows(3000)
    for row in [row for row in train if row["label"] == "neutral"][:30]:
        row["hypothesis"] += " zebra"
    verdict = hans_eval.audit(train, rows(600, 1), **QUICK).verdict
    assert verdict.status == "unknown" and "zebra" in verdict.explanation


@pytest.mark.parametrize("garble", [lambda text: text.replace(" ", "")[:-1] + "x", lambda text: "?!"])
def test_text_that_the_baselines_cannot_read_is_never_clean(garble):
    garbled = [{**row, "hypothesis": garble(row["hypothesis"])} for row in rows(1500, 2)]
    assert "hypothesis_only could not" in hans_eval.audit(garbled, **QUICK).verdict.headline


@pytest.mark.slow
@pytest.mark.parametrize("name", on_snli(Path(), Path()))
def test_a_cue_is_seldom_called_clean_and_a_clean_set_seldom_artifacts(real_data, name, monkeypatch):
    monkeypatch.setattr(corpus, "tokenize", cache(corpus.tokenize))  # the trials share their sentences
    files = (real_data / "nli" / "snli_train_first3000.jsonl", real_data / "nli" / "snli_train_25k.jsonl.gz")
    simulation = on_snli(*files)[name]
    verdicts = simulation.verdicts(simulation.trials // 5)
    assert simulation.is_within_bounds(verdicts), verdicts


def test_a_wide_interval_is_no_sign_of_innocence():
    audit = hans_eval.audit(rows(1500), rows(150, 1), **QUICK)
    assert audit.verdict.status == "unknown" and "leaves room" in audit.verdict.explanation


def test_a_small_set_is_scored_whole_and_its_premises_have_cues_too():
    swapped = [row | {"premise": row["hypothesis"], "hypothesis": row["premise"]} for row in rows(900, cue="zebra")]
    audit = hans_eval.audit(swapped, **QUICK)
    assert (audit.split, audit.verdict.status) == ("folds", "artifacts") and not any(audit.cues.values())
    assert "Premise cues for neutral: zebra" in audit.render()
