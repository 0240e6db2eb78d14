"""Remove the train rows whose hypothesis gives the label away, until it no longer does."""

import math

import numpy as np

from hans_eval.artifacts.causes import cue_words, known_words
from hans_eval.artifacts.features import bag_of_words
from hans_eval.artifacts.findings import Filtered
from hans_eval.artifacts.learners import tuned_c, without_solver_warnings
from hans_eval.artifacts.measures import (
    CROSS_VALIDATED_VARIANCE,
    Scored,
    balanced_accuracy,
    score_baseline,
    without_prior,
)
from hans_eval.artifacts.repeats import HYPOTHESIS, PREMISE, SIDE_NAMES, has_too_few, label_design_effect
from hans_eval.artifacts.verdict import Evidence, judge
from hans_eval.cleaning.cross_validation import CrossValidator
from hans_eval.terminal import progress_bar
from hans_scoring import Array

_MIN_STEP, _MAX_STEP = 0.004, 0.06  # of all rows
_MIN_KEPT = 0.2  # of each label
_MAX_ROUNDS = 40


def _noise(labels: Array, hypotheses: Array) -> float:
    """How far above chance the balanced accuracy of a clean set can be: two standard errors, or a point."""
    counts = np.unique(labels, return_counts=True)[1]
    chance = 1 / len(counts)
    variance = chance * (1 - chance) * float((1 / counts).sum())
    variance *= CROSS_VALIDATED_VARIANCE * label_design_effect(labels, hypotheses[None])
    return max(0.01, 2 * chance * math.sqrt(variance))


def _easiest(probabilities: Array, labels: Array, count: int, spare: Array) -> Array:
    """Positions of rows that the model gets right, the surest first, and of each label no more than it can spare."""
    order = np.argsort(-probabilities[np.arange(len(labels)), labels], kind="stable")
    order = order[probabilities.argmax(axis=1)[order] == labels[order]]
    allowed = np.zeros(len(order), bool)
    for label in np.unique(labels):
        allowed[np.flatnonzero(labels[order] == label)[: spare[label]]] = True
    return np.asarray(order[allowed][:count])


def _fresh_audit(validator: CrossValidator, kept: Array, rounds: int) -> Filtered:
    """With folds that no round used."""
    data = validator.data
    corpus = validator.corpus
    sentences = validator.sentences[:, kept]
    kept_labels = data.labels[kept]
    scores = {}
    known = {}
    unfit = {}
    for name, side in (("hypothesis_only", HYPOTHESIS), ("premise_only", PREMISE)):
        features = bag_of_words(corpus, (corpus.premises, corpus.hypotheses)[side])
        if has_too_few(sentences[side]):
            unfit[name] = f"There are too few different {SIDE_NAMES[side]}."
            features = features[:, :0]
        found = validator.predict_out_of_fold(features, validator.training(kept, _MAX_ROUNDS + 1, side), side=side)
        scores[name] = score_baseline(found.pooled, Scored(kept_labels, sentences, are_trained_on=True), [side])
        known[name] = known_words(corpus, side, kept[found.folds > 0], kept[found.folds == 0])
    cues = cue_words(corpus, kept, kept_labels, sentences, data.classes)
    labels = {
        data.classes[label]: {"rows": int((data.labels == label).sum()), "kept": int((kept_labels == label).sum())}
        for label in np.unique(data.labels)
    }
    verdict = judge(Evidence(scores, kept_labels, data.classes, known, cues.words, cues.strong, unfit))
    return Filtered(len(kept), scores["hypothesis_only"].balanced_accuracy, rounds, labels, verdict)


@without_solver_warnings()
def filter_easy_rows(validator: CrossValidator, show_progress: bool) -> tuple[Array, Filtered, list[str]]:
    """The rows to keep, their audit, and any warning.

    Removing rows past chance would reverse the artifact, so the steps shrink as chance comes near.
    """
    all_labels = validator.data.labels
    features = validator.hypothesis_features
    floor = np.ceil(_MIN_KEPT * np.bincount(all_labels)).astype(int)
    kept = np.arange(len(all_labels))
    c_value = tuned_c(features, validator.training(kept, 0))
    rounds = 0
    with progress_bar("Filtering", None, "round", show_progress) as bar:
        while True:
            training = validator.training(kept, rounds + 1)
            probabilities = validator.predict_out_of_fold(features, training, c_value).pooled
            noise = _noise(training.labels, validator.sentences[HYPOTHESIS, kept])
            excess = balanced_accuracy(probabilities, training.labels) - 1 / len(validator.data.label_names)
            if excess <= (0 if rounds else noise):
                break
            count = math.ceil(np.clip(excess / 2 * len(kept) / len(all_labels), _MIN_STEP, _MAX_STEP) * len(all_labels))
            spare = np.bincount(training.labels) - floor
            easiest = _easiest(without_prior(probabilities), training.labels, count, spare)
            remaining = np.delete(kept, easiest)
            if not len(easiest) or rounds + 1 == _MAX_ROUNDS or has_too_few(validator.sentences[HYPOTHESIS, remaining]):
                break
            kept = remaining
            rounds += 1
            bar.update()
    warning = (
        "Filtering stopped above chance: nearly every hypothesis gives its label away, and at least "
        f"{_MIN_KEPT:.0%} of each label is kept. This set needs new hypotheses, not fewer."
    )
    return kept, _fresh_audit(validator, kept, rounds), [warning] if excess > noise else []
