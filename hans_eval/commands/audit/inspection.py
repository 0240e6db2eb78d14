"""From a train set and an eval set to the findings of an audit."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.commands.audit.artifact_causes import heuristic_support, hypothesis_lengths
from hans_eval.commands.audit.audit_verdict import ONE_SIDED, Evidence, judge
from hans_eval.commands.audit.baseline_scores import BaselineScore, Scored, chance, score_baseline
from hans_eval.commands.audit.baselines import Baselines, sides_seen
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.cues import CueTests
from hans_eval.commands.audit.duplicates import duplicates_in
from hans_eval.commands.audit.features import bag_of_words
from hans_eval.commands.audit.findings import Findings
from hans_eval.commands.audit.splits import Splits, make_splits
from hans_eval.commands.audit.training_rows import Design
from hans_eval.data.nli import NliData
from hans_eval.data.pairs import PairSet
from hans_eval.measures.signature import Signature
from hans_scoring import TWO_WAY, Array, breakdown


class BaselineOptions(NamedTuple):
    names: Sequence[str]
    spacy_model: str | None
    sizes: Sequence[int]
    seed: int
    progress: bool


class Inspection(NamedTuple):
    findings: Findings
    by_hypothesis: Array | None  # the hypothesis-only baseline's label for each eval row, if it ran
    has_strong_cues: bool


def _tag(data: NliData) -> str:
    digest = hashlib.sha256(data.labels.tobytes())
    for pair in zip(data.premises, data.hypotheses):
        digest.update("\t".join([*pair, ""]).encode(errors="replace"))
    return f"{len(data.labels)}@{digest.hexdigest()[:8]}"


def _hans_scores(labels: Array, pairs: PairSet) -> dict[str, float]:
    return breakdown(TWO_WAY[labels], pairs.gold, pairs.strata, pairs.grouping.keys)


def inspect(splits: Splits, hans_set: PairSet | None, options: BaselineOptions, notes: Sequence[str]) -> Inspection:
    train_set, eval_set = splits.train, splits.evaluation
    design = Design(splits, options.names, options.sizes, options.seed)
    hans_pairs = hans_set.pairs if hans_set else []

    corpus = Corpus(
        [*train_set.premises, *eval_set.premises, *(pair.premise for pair in hans_pairs)],
        [*train_set.hypotheses, *eval_set.hypotheses, *(pair.hypothesis for pair in hans_pairs)],
    )
    if not corpus.vocabulary:
        raise HansError(f"The sentences of {train_set.name} have no words. Check the columns.")
    n_train, n_eval = design.n_train, design.n_eval
    runner = Baselines(list(design.folds), corpus, n_train + n_eval, options.spacy_model, options.progress)
    by_task = runner.train_and_predict({name: design.tasks(name, len(corpus)) for name in runner.names})
    predicted = {name: design.by_size(name, predictions) for name, predictions in by_task.items()}
    scored = Scored(eval_set.labels, design.eval_sentences, splits.in_folds)

    def score(name: str, size: int) -> BaselineScore:
        probabilities, prior = predicted[name][size]
        return score_baseline(probabilities[:n_eval], scored, sides_seen(name), prior)

    def cue_tests(side: Array) -> CueTests:
        return CueTests(bag_of_words(corpus, side[:n_train]), train_set.labels, design.train_sentences)

    by_size = {size: {name: score(name, size) for name in predicted} for size in design.sizes}
    top = {name: of_size[design.train_size].probabilities.argmax(axis=1) for name, of_size in predicted.items()}
    leaks = duplicates_in(splits).counts
    warnings = [*notes, *runner.warnings]
    if (shared := leaks["shared_pairs"] + leaks["swapped_pairs"]) > 0.01 * n_eval:
        problem = f"{shared:,} of {n_eval:,} eval pairs are in the train set"
        warnings.append(f"{problem}, which inflates the score of a model that is trained on all of it.")
    of_premises, cues = (
        tests.cues(corpus.terms.names, train_set.classes)
        for tests in map(cue_tests, (corpus.premises, corpus.hypotheses))
    )
    words, strong = cues.words + of_premises.words, cues.strong + of_premises.strong
    known = {name: design.known_words(name, corpus) for name in ONE_SIDED if name in predicted}
    evidence = Evidence(
        by_size[design.train_size],
        eval_set.labels,
        eval_set.classes,
        known,
        words,
        strong,
        design.unfit,
        shared / n_eval,
    )
    unit = "characters" if corpus.unspaced.mean() > 0.5 else "words"
    signature = Signature().add(train=_tag(train_set), eval=_tag(eval_set), seed=options.seed)
    findings = Findings(
        train_name=train_set.name,
        eval_name=eval_set.name,
        verdict=judge(evidence),
        baselines=by_size[design.train_size],
        skipped=design.unfit | runner.skipped,
        majority_rate=float(np.bincount(eval_set.labels).max() / n_eval),
        chance=chance(eval_set.labels),
        cues=cues.by_label,
        premise_cues=of_premises.by_label,
        lengths=hypothesis_lengths(corpus, train_set),
        heuristics=heuristic_support(corpus, train_set) if train_set.is_nli else {},
        repeats=splits.repeats,
        leaks=leaks,
        left_out={name: design.left_out(name) for name in predicted if sides_seen(name)},
        split=splits.kind,
        rows={"train": design.train_size, "eval": design.eval_size, "dropped": train_set.dropped + eval_set.dropped},
        sizes=by_size if options.sizes else {},
        hans={name: _hans_scores(labels[n_eval:], hans_set) for name, labels in top.items()} if hans_set else {},
        hans_data=hans_set.kind if hans_set else None,
        read={
            role: {"columns": dict(data.columns), "labels": data.label_names, "unit": unit}
            | ({"meanings": data.vocabulary.meanings} if data.vocabulary.meanings else {})
            for role, data in (("train", train_set), ("eval", eval_set))
        },
        signature=str(signature.add(spacy=runner.pipeline_name, hans=hans_set.tag if hans_set else None)),
        warnings=warnings,
    )
    return Inspection(findings, top["hypothesis_only"][:n_eval] if "hypothesis_only" in top else None, bool(strong))


def inspect_one_sided(train: NliData, evaluation: NliData | None, seed: int) -> Inspection:
    """What `audit` says of these rows, as far as its verdict goes."""
    options = BaselineOptions(sorted(ONE_SIDED, reverse=True), None, (), seed, progress=False)
    return inspect(make_splits(train, evaluation, seed), None, options, ())
