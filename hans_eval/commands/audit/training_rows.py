"""Which rows each baseline trains on, so that it never meets a sentence that it is scored on."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hans_errors import HansError
from hans_eval.commands.audit.artifact_causes import known_words
from hans_eval.commands.audit.baseline_scores import with_prior
from hans_eval.commands.audit.baselines import Prediction, Task, sides_seen
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.learners import TrainingRows
from hans_eval.commands.audit.repeats import FOLDS, PREMISE, SIDE_NAMES, Fold, draw_ranks, folds_apart, has_too_few
from hans_eval.commands.audit.splits import Splits
from hans_eval.common.errors import check_whole_number


class Design:
    """The corpus has the train rows, then the eval rows, then any others, which every model predicts."""

    def __init__(self, splits: Splits, names: Sequence[str], sizes: Sequence[int], seed: int) -> None:
        self._train = splits.train
        self._seed = seed
        self.n_train, self.n_eval = len(splits.train.labels), len(splits.evaluation.labels)
        # Where all rows are both trained on and scored, those of an average fold.
        self.eval_size = round(self.n_eval / FOLDS) if splits.in_folds else self.n_eval
        self.train_size = self.n_train - self.eval_size if splits.in_folds else self.n_train
        for size in sizes:
            check_whole_number("A training size", size, 2)
            if size > self.train_size:
                problem = f"The training size {size:,} is more than the {self.train_size:,} train rows."
                raise HansError(problem, fix="Ask for fewer.")
        self.sizes = sorted({*sizes, self.train_size})
        self.train_sentences, self.eval_sentences = np.hsplit(splits.sentences, [self.n_train])
        self._train_ranks, eval_ranks = np.hsplit(draw_ranks(splits.sentences, seed + 1), [self.n_train])
        self.folds: dict[str, list[Fold]] = {}
        self.unfit: dict[str, str] = {}
        for name in names:
            seen = sides_seen(name)
            folds = folds_apart(self.train_sentences[seen], self.eval_sentences[seen], eval_ranks[seen])
            few = [SIDE_NAMES[side] for side in seen if has_too_few(self.train_sentences[side])]
            is_shared = len(folds) > 1 or not folds[0].train.all()
            if (few and is_shared) or not all(fold.train.any() for fold in folds):
                self.unfit[name] = (
                    f"There are too few different {few[0] if few else 'sentences'} to score a model on some that it "
                    "never saw. If each goes with one label, that is a shortcut too."
                )
            else:
                self.folds[name] = folds

    def tasks(self, name: str, corpus_size: int) -> list[Task]:
        """A task for each size and fold. A smaller size's rows are among those of the next."""
        ranks = self._train_ranks[sides_seen(name) or [PREMISE]].max(axis=0)
        order = np.argsort(ranks, kind="stable")
        others = np.arange(self.n_train + self.n_eval, corpus_size)
        tasks = []
        for size, fold in product(self.sizes, self.folds[name]):
            rows = np.sort(order[fold.train[order]][: size if size < self.train_size else None])
            training = TrainingRows(rows, self._train.labels[rows], ranks[rows], len(self._train.classes), self._seed)
            tasks.append(Task(training, np.concatenate([self.n_train + fold.scored, others])))
        return tasks

    def by_size(self, name: str, predictions: Sequence[Prediction]) -> dict[int, Prediction]:
        count = len(self.folds[name])
        parts = (predictions[at : at + count] for at in range(0, len(predictions), count))
        return {size: self._joined(self.folds[name], of_size) for size, of_size in zip(self.sizes, parts)}

    def _joined(self, folds: Sequence[Fold], predictions: Sequence[Prediction]) -> Prediction:
        """A fold with many of one label leaves few of it to train on, so all get one prior."""
        if len(folds) == 1:
            return predictions[0]
        prior = np.mean([prediction.prior for prediction in predictions], axis=0)
        on_eval = np.zeros((self.n_eval, len(prior)))
        on_others = []
        for fold, prediction in zip(folds, predictions):
            probabilities = with_prior(prediction.probabilities, prediction.prior, prior)
            on_eval[fold.scored] = probabilities[: len(fold.scored)]
            on_others.append(probabilities[len(fold.scored) :])
        return Prediction(np.concatenate([on_eval, np.mean(on_others, axis=0)]), prior)

    def left_out(self, name: str) -> int:
        return round(float(np.mean([np.count_nonzero(~fold.train) for fold in self.folds[name]])))

    def known_words(self, name: str, corpus: Corpus) -> float:
        train, scored = self.folds[name][0]
        return known_words(corpus, sides_seen(name)[0], np.flatnonzero(train), self.n_train + scored)
