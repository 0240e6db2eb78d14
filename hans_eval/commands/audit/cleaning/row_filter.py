"""Remove the train rows that one sentence gives away, until the kept ones are at chance in folds of their own."""

from typing import NamedTuple

import numpy as np

from hans_eval.commands.audit.baseline_scores import Scored, judged_labels, mean_auc
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.cues import CueTests
from hans_eval.commands.audit.features import bag_of_words
from hans_eval.commands.audit.findings import Findings
from hans_eval.commands.audit.inspection import inspect_one_sided
from hans_eval.commands.audit.learners import without_solver_warnings
from hans_eval.commands.audit.repeats import HYPOTHESIS, PREMISE, has_too_few
from hans_eval.common.terminal import progress_bar
from hans_scoring import Array

LEAST_KEPT = 1 / 3
_LEAST_STEP, _MOST_STEP = 0.005, 0.025  # of the kept rows, in one round
_LEAST_LEANING = 2.5  # the z-score from which a word counts for or against a row
_AT_CHANCE = 0.51
_C = 0.1
_ROUNDS_FOR_THE_AUDIT = 3  # beyond chance, since more would reverse the artifact


class Kept(NamedTuple):
    rows: Array
    rounds: int
    audit: Findings  # of those rows
    warnings: list[str]


class _Filter:
    """Each round takes the same share of every label. The rows of a very rare one are left alone."""

    def __init__(self, validator: CrossValidator) -> None:
        self._validator = validator
        self._labels = validator.data.labels
        is_judged = np.isin(self._labels, judged_labels(self._labels))
        self._rows, self._rare_rows = np.flatnonzero(is_judged), np.flatnonzero(~is_judged)
        self._sizes = np.bincount(self._labels[is_judged])
        self._random = np.random.default_rng(validator.seed)
        corpus = validator.corpus
        self._has_word = {
            side: bag_of_words(corpus, sentences)
            for side, sentences in {PREMISE: corpus.premises, HYPOTHESIS: corpus.hypotheses}.items()
            if not has_too_few(validator.sentences[side])
        }
        self._share = 1.0
        self.rounds = 0

    @property
    def kept(self) -> Array:
        return np.union1d(self._rows, self._rare_rows)

    @property
    def can_go_on(self) -> bool:
        return bool(self._has_word) and self._share > LEAST_KEPT

    def _remove(self, easiness: Array, step: float) -> None:
        self._share = max(LEAST_KEPT, self._share * (1 - step))
        hardest_first = self._rows[np.argsort(easiness, kind="stable")]
        by_label = (
            hardest_first[self._labels[hardest_first] == label][: max(1, round(self._share * size))]
            for label, size in enumerate(self._sizes)
        )
        self._rows = np.sort(np.concatenate(list(by_label)))
        self.rounds += 1

    def weaken_cues(self) -> bool:
        """Returns whether there were any. Small steps keep a cue from turning into one for another label."""
        labels, sentences = self._labels[self._rows], self._validator.sentences[:, self._rows]
        sides = [CueTests(has_word[self._rows], labels, sentences) for has_word in self._has_word.values()]
        if not any(tests.is_cue.any() for tests in sides):
            return False
        favour = sum(
            tests.of_each_row(tests.z * np.abs(tests.z) * (np.abs(tests.z) > _LEAST_LEANING)) for tests in sides
        )
        self._remove(favour + self._random.normal(size=len(labels)), _LEAST_STEP)
        return True

    def _out_of_fold(self, side: int) -> tuple[float, Array]:
        """Return `(auc, easiness)`, by models of that side and of the other folds."""
        validator, rows = self._validator, self._rows
        found = validator.out_of_fold(lambda _: self._has_word[side], _C, rows, side, self.rounds).without_priors
        auc, _ = mean_auc(found, Scored(self._labels[rows], validator.sentences[:, rows]), [side])
        return auc, np.log(found[np.arange(len(rows)), self._labels[rows]] + 1e-9)

    def remove_easiest(self, even_at_chance: bool = False) -> bool:
        """Returns whether it did. The noise keeps it from fitting the quirks of one model."""
        auc, easiness = max(map(self._out_of_fold, self._has_word), key=lambda found: found[0])
        if auc <= _AT_CHANCE and not even_at_chance:
            return False
        noise = easiness.std() * self._random.normal(size=len(easiness))
        self._remove(easiness + noise, float(np.clip(auc - 0.5, _LEAST_STEP, _MOST_STEP)))
        return True


@without_solver_warnings()
def filter_easy_rows(validator: CrossValidator, show_progress: bool) -> Kept:
    """A set in which the audit finds neither artifacts nor strong cues is kept whole."""
    data, state = validator.data, _Filter(validator)
    audited = inspect_one_sided(data, None, validator.seed)
    with progress_bar("Filtering", None, "round", show_progress) as bar:
        for extra_rounds in range(1 + _ROUNDS_FOR_THE_AUDIT):
            is_flawed = audited.findings.verdict.status == "artifacts" or audited.has_strong_cues
            if not (is_flawed and state.can_go_on):
                break
            if extra_rounds:
                state.remove_easiest(even_at_chance=True)
            while state.can_go_on and (state.weaken_cues() or state.remove_easiest()):
                bar.update()
            audited = inspect_one_sided(data.take(state.kept), None, validator.seed)
    warnings = []
    if audited.findings.verdict.status == "artifacts":
        why = "more rounds would only reverse them" if state.can_go_on else "at least a third of the rows stay"
        warnings.append(f"The kept rows still have artifacts. Filtering stopped, since {why}. This set needs new rows.")
    return Kept(state.kept, state.rounds, audited.findings, warnings)
