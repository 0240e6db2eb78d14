"""The baselines: which features go into which learner."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from threadpoolctl import threadpool_limits

from hans_eval.commands.audit import features, learners
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.learners import Predict, TrainingRows
from hans_eval.commands.audit.repeats import HYPOTHESIS, PREMISE
from hans_eval.commands.audit.tagging import find_pipeline, release_pipeline, tag_words, word_vectors
from hans_eval.common.terminal import progress_bar
from hans_eval.common.threads import map_unordered
from hans_scoring import Array

_NEED_TAGS = ("cross_unigrams", "lexicalized")
_NEEDS_VECTORS = "summed_vectors"


_SEEN = {"majority": [], "random": [], "premise_only": [PREMISE], "hypothesis_only": [HYPOTHESIS]}


class Task(NamedTuple):
    training: TrainingRows
    rows: Array  # to predict


class Prediction(NamedTuple):
    probabilities: Array
    prior: Array  # their mean on train rows


# For each baseline, one for each of its tasks.
Predicted: TypeAlias = dict[str, list[Prediction]]


def sides_seen(baseline: str) -> list[int]:
    return _SEEN.get(baseline, [PREMISE, HYPOTHESIS])


class Baselines:
    def __init__(
        self, names: Sequence[str], corpus: Corpus, user_rows: int, spacy_model: str | None, show_progress: bool
    ) -> None:
        """The corpus starts with `user_rows` rows of the user's sets. Any HANS pairs follow."""
        self._corpus = corpus
        self._show_progress = show_progress
        self.skipped: dict[str, str] = {}
        self.pipeline_name = ""
        self.warnings: list[str] = []
        if set(names) & {*_NEED_TAGS, _NEEDS_VECTORS}:
            pipeline = find_pipeline(spacy_model, corpus, user_rows)
            problems = dict.fromkeys(_NEED_TAGS, pipeline.no_tags) | {_NEEDS_VECTORS: pipeline.no_vectors}
            self.skipped = {name: problem for name in names if (problem := problems.get(name))}
            self.pipeline_name = pipeline.name
            self.warnings = [pipeline.doubt] if pipeline.doubt else []
        self.names = [name for name in names if name not in self.skipped]
        if _NEEDS_VECTORS in self.names:
            self._vectors = word_vectors(pipeline, corpus)
        if set(self.names) & set(_NEED_TAGS):
            self._tags = tag_words(pipeline, corpus, show_progress)
        release_pipeline()

    def _learner(self, name: str, on_epoch: Callable[[], object]) -> Callable[[TrainingRows], Predict]:
        corpus = self._corpus
        if name in ("majority", "random"):
            return learners.majority if name == "majority" else learners.stratified_guess
        if name == _NEEDS_VECTORS:
            vectors_of_rows = partial(features.summed_vectors, corpus, self._vectors)
            return partial(learners.perceptron, vectors_of_rows, on_epoch=on_epoch)
        matrix = {
            "premise_only": lambda: features.bag_of_words(corpus, corpus.premises),
            "hypothesis_only": lambda: features.bag_of_words(corpus, corpus.hypotheses),
            "cross_unigrams": lambda: features.cross_unigrams(corpus, self._tags),
            "lexicalized": lambda: features.lexicalized(corpus, self._tags),
        }[name]()
        return partial(learners.logistic_regression, matrix)

    def train_and_predict(self, tasks: Mapping[str, Sequence[Task]]) -> Predicted:
        bar = progress_bar("Training", sum(len(tasks[name]) for name in self.names), "model", self._show_progress)

        def work(names: list[str]) -> Predicted:
            predicted: Predicted = {}
            for name in names:
                learner = self._learner(name, bar.refresh)
                for training, rows in tasks[name]:
                    predict = learner(training)
                    prior = training.prior_of(predict)
                    predicted.setdefault(name, []).append(Prediction(predict(rows), prior))
                    bar.update()
                del learner, predict  # with them go the features, before the next ones are made
            return predicted

        # The regressions share one thread, so that only one's features are in memory.
        regressions = [name for name in self.names if name != _NEEDS_VECTORS]
        perceptrons = [name for name in self.names if name == _NEEDS_VECTORS]
        lanes = [regressions, perceptrons]
        with bar, threadpool_limits(1 if all(lanes) else None), learners.without_solver_warnings():
            done = list(map_unordered(work, lanes, 2, wait_on_exit=False))
        return {name: lane[name] for name in self.names for lane in done if name in lane}
