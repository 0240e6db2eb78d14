"""From a train set and an eval set to the findings of an audit."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.analysis.signature import Signature
from hans_eval.artifacts.baselines import Baselines, Prediction
from hans_eval.artifacts.causes import cue_words, find_leaks, heuristic_support, hypothesis_lengths, known_words
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.findings import Findings
from hans_eval.artifacts.learners import TrainingRows
from hans_eval.artifacts.measures import BaselineScore, score_baseline
from hans_eval.artifacts.splits import premise_groups
from hans_eval.artifacts.verdict import Evidence, judge
from hans_eval.data.nli import NliData
from hans_eval.data.pairs import PairSet
from hans_eval.errors import check_whole_number
from hans_scoring import TWO_WAY, Array, breakdown


class BaselineOptions(NamedTuple):
    names: Sequence[str]
    spacy_model: str | None
    sizes: Sequence[int]
    seed: int
    progress: bool


def _trainings(train: NliData, sizes: Sequence[int], seed: int) -> list[TrainingRows]:
    """One for each smaller size, then the whole train set. Each is contained in the next."""
    total = len(train.labels)
    for size in sizes:
        check_whole_number("A training size", size, 2)
        if size > total:
            raise HansError(f"The training size {size:,} is more than the {total:,} train rows. Ask for fewer.")
    premise_ranks = premise_groups(train.premises, seed + 1)
    order = np.argsort(premise_ranks, kind="stable")
    subsets = (np.sort(order[:size]) for size in sorted({*sizes, total}))
    return [TrainingRows(rows, train.labels[rows], premise_ranks[rows], len(train.classes), seed) for rows in subsets]


def _tag(data: NliData) -> str:
    digest = hashlib.sha256(data.labels.tobytes())
    for pair in zip(data.premises, data.hypotheses):
        digest.update("\t".join([*pair, ""]).encode(errors="replace"))
    return f"{len(data.labels)}@{digest.hexdigest()[:8]}"


def _hans_scores(labels: Array, pairs: PairSet) -> dict[str, float]:
    return breakdown(TWO_WAY[labels], pairs.gold, pairs.strata, pairs.grouping.keys)


def inspect(
    train_set: NliData, eval_set: NliData, hans_set: PairSet | None, options: BaselineOptions, notes: Sequence[str]
) -> tuple[Findings, dict[str, Array]]:
    """The findings, and for each baseline a mask of the eval rows that it gets wrong."""
    trainings = _trainings(train_set, options.sizes, options.seed)
    hans_pairs = hans_set.pairs if hans_set else []

    corpus = Corpus(
        [*train_set.premises, *eval_set.premises, *(pair.premise for pair in hans_pairs)],
        [*train_set.hypotheses, *eval_set.hypotheses, *(pair.hypothesis for pair in hans_pairs)],
    )
    if not corpus.vocabulary:
        raise HansError(f"The sentences of {train_set.name} have no words. Check the columns.")
    n_train, n_eval = len(train_set.labels), len(eval_set.labels)
    train_rows, eval_rows = np.arange(n_train), np.arange(n_train, n_train + n_eval)
    runner = Baselines(options.names, corpus, n_train + n_eval, options.spacy_model, options.progress)
    predicted = runner.train_and_predict(trainings, np.arange(n_train, len(corpus)))

    def score(prediction: Prediction) -> BaselineScore:
        probabilities = prediction.probabilities[:n_eval]
        return score_baseline(probabilities, eval_set.labels, corpus.premises[eval_rows], prediction.prior)

    sizes = [len(training.rows) for training in trainings]
    by_size = {size: {name: score(own[at]) for name, own in predicted.items()} for at, size in enumerate(sizes)}
    top = {name: runs[-1].probabilities.argmax(axis=1) for name, runs in predicted.items()}
    leaks = find_leaks(corpus, train_set.labels, eval_set.labels)
    warnings = [*notes, *runner.warnings]
    if (shared := leaks["shared_pairs"]) > 0.01 * n_eval:
        warnings.append(f"{shared:,} of {n_eval:,} eval pairs are in the train set, which inflates every score.")
    cues = cue_words(corpus, train_rows, train_set.labels, train_set.classes)
    known = known_words(corpus, train_rows, eval_rows)
    unit = "characters" if corpus.unspaced.mean() > 0.5 else "words"
    signature = Signature().add(train=_tag(train_set), eval=_tag(eval_set), seed=options.seed)
    findings = Findings(
        train_name=train_set.name,
        eval_name=eval_set.name,
        verdict=judge(Evidence(by_size[n_train], eval_set.labels, eval_set.classes, known, cues.words, cues.strong)),
        baselines=by_size[n_train],
        skipped=runner.skipped,
        majority_rate=float(np.bincount(eval_set.labels).max() / n_eval),
        cues=cues.by_label,
        lengths=hypothesis_lengths(corpus, train_set),
        heuristics=heuristic_support(corpus, train_set) if train_set.is_nli else {},
        leaks=leaks,
        rows={"train": n_train, "eval": n_eval, "dropped": train_set.dropped + eval_set.dropped},
        sizes=by_size if options.sizes else {},
        hans={name: _hans_scores(labels[n_eval:], hans_set) for name, labels in top.items()} if hans_set else {},
        hans_data=hans_set.kind if hans_set else None,
        read={
            role: {"columns": dict(data.columns), "labels": data.label_names, "unit": unit}
            for role, data in (("train", train_set), ("eval", eval_set))
        },
        signature=str(signature.add(spacy=runner.pipeline_name, hans=hans_set.tag if hans_set else None)),
        warnings=warnings,
    )
    return findings, {name: labels[:n_eval] != eval_set.labels for name, labels in top.items()}
