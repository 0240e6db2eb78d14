"""`audit`: from an NLI data set to an `Audit`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from hans_eval.artifacts import hard_rows
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.result import BASELINES, Audit
from hans_eval.artifacts.splits import HubChoice, held_out, load_splits, premise_groups
from hans_eval.artifacts.verdict import judge, score_baseline
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import check_whole_number
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.errors import require_extra
from hans_eval.files.nli import Columns, NliData
from hans_eval.scoring import with_warnings
from hans_eval.storage import StrPath, check_writable
from hans_eval.version import __version__
from hans_scoring import SUBCASE_GOLD, TWO_WAY, Array, HansError, LabelOrder, breakdown, quote, read_label_order

if TYPE_CHECKING:
    from hans_eval.artifacts.learners import Training

TUNING_SHARE = 0.1


def _baseline_names(wanted: str | Iterable[str] | None) -> list[str]:
    names = BASELINES if wanted is None else wanted.split(",") if isinstance(wanted, str) else list(wanted)
    chosen = {name.strip() for name in names}
    if unknown := sorted(chosen - set(BASELINES)) or ([] if chosen else [""]):
        raise HansError(f"The baseline {quote(unknown[0])} is unknown. Expected some of: {', '.join(BASELINES)}.")
    return [name for name in BASELINES if name in chosen]


def _trainings(train: NliData, sizes: list[int], seed: int) -> list[Training]:
    """One for each smaller size, then the whole train set. Each is contained in the next."""
    from hans_eval.artifacts.learners import Training

    total = len(train.labels)
    for size in sizes:
        check_whole_number("A training size", size, 2)
        if size > total:
            raise HansError(f"The training size {size:,} is more than the {total:,} train rows. Ask for fewer.")
    groups = premise_groups(train.premises, seed + 1)
    order = np.argsort(groups, kind="stable")
    subsets = (np.sort(order[:size]) for size in sorted({*sizes, total}))
    return [Training(rows, train.labels[rows], held_out(groups[rows], TUNING_SHARE), seed) for rows in subsets]


def _tag(data: NliData) -> str:
    digest = hashlib.sha256(data.labels.tobytes())
    for pair in zip(data.premises, data.hypotheses):
        digest.update("\t".join([*pair, ""]).encode(errors="replace"))
    return f"{len(data.labels)}@{digest.hexdigest()[:8]}"


def _hans_scores(labels: Array, pairs: PairSet) -> dict[str, float]:
    return breakdown(TWO_WAY[labels], SUBCASE_GOLD[pairs.subcases], pairs.subcases)


def audit(
    train: Any,
    eval: Any = None,
    *,
    baselines: str | Iterable[str] | None = None,
    spacy_model: str | None = None,
    hans: bool = False,
    data: Data | None = None,
    hard_output: StrPath | None = None,
    sizes: Iterable[int] = (),
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    label_order: LabelOrder | None = None,
    config: str | None = None,
    train_split: str | None = None,
    eval_split: str | None = None,
    progress: bool = True,
) -> Audit:
    """Look for annotation artifacts by training simple baselines on `train` and scoring them on `eval`.

    Args:
        train: a file, a Hub data set's name, a `datasets.Dataset` or `DatasetDict`, or a DataFrame.
        eval: the same. The default is the data set's validation split, or else a fifth of the premises.
        baselines: which ones to run. The default is all.
        spacy_model: a pipeline's name or folder. The default is the largest installed `en_core_web` one.
        hans: also score each baseline on HANS, or on `data` as `run` takes it.
        hard_output: a .jsonl, .csv or .tsv file for the eval rows that `hypothesis_only` gets wrong.
        sizes: also train on this many rows each.
        seed: fixes the splits and the training.
        premise_column, hypothesis_column, label_column: for columns with unusual names.
        label_order: what integer labels mean.
        config, train_split, eval_split: for Hub data sets.
        progress: whether to show progress bars.
    """
    require_extra("audit", "An audit")
    from hans_eval.artifacts.baselines import Baselines
    from hans_eval.artifacts.cues import cue_words, hypothesis_lengths
    from hans_eval.artifacts.heuristics import heuristic_support
    from hans_eval.artifacts.leaks import find_leaks

    names, sizes = _baseline_names(baselines), list(sizes)
    check_whole_number("The seed", seed, 0)
    if data is not None and not hans:
        raise HansError("--data chooses the pairs for --hans. Give --hans too, or --eval for an eval set.")
    if hard_output is not None:
        check_writable(hard_output, (train, eval, data))
        hard_rows.check_format(hard_output)
        names = _baseline_names([*names, "hypothesis_only"])
    columns = Columns(premise_column, hypothesis_column, label_column)
    hub = HubChoice(config, train_split, eval_split)
    train_set, eval_set, notes = load_splits(train, eval, hub, columns, read_label_order(label_order), seed)
    if hard_output is not None:
        hard_rows.check_fits(hard_output, eval_set)
    trainings = _trainings(train_set, sizes, seed)
    hans_set, notice = open_with_fallback(data) if hans else (None, None)
    hans_pairs = hans_set.pairs if hans_set else []

    corpus = Corpus(
        [*train_set.premises, *eval_set.premises, *(pair.premise for pair in hans_pairs)],
        [*train_set.hypotheses, *eval_set.hypotheses, *(pair.hypothesis for pair in hans_pairs)],
    )
    if not corpus.vocabulary:
        raise HansError(f"The sentences of {train_set.name} have no words. Check the columns.")
    n_train, n_eval = len(train_set.labels), len(eval_set.labels)
    runner = Baselines(names, corpus, spacy_model, progress)
    predicted = runner.train_and_predict(trainings, np.arange(n_train, len(corpus)))
    premises = corpus.premises[n_train : n_train + n_eval]
    by_size = {
        len(training.rows): {
            n: score_baseline(runs[i][:n_eval] == eval_set.labels, premises) for n, runs in predicted.items()
        }
        for i, training in enumerate(trainings)
    }
    if hard_output is not None:
        wrong = predicted["hypothesis_only"][-1][:n_eval] != eval_set.labels
        hard_rows.write_rows(hard_output, eval_set, np.flatnonzero(wrong))

    label_shares = np.array([np.mean(eval_set.labels == label) for label in np.unique(train_set.labels)])
    leaks = find_leaks(corpus, train_set.labels, eval_set.labels)
    if leaks["shared_pairs"] > 0.01 * n_eval:
        notes.append(
            f"{leaks['shared_pairs']:,} of {n_eval:,} eval pairs are in the train set, which inflates every score."
        )
    fields = {"hans-eval": __version__, "train": _tag(train_set), "eval": _tag(eval_set), "seed": str(seed)}
    fields |= {"spacy": runner.pipeline_name, "hans": hans_set.tag if hans_set else ""}
    result = Audit(
        train_name=train_set.name,
        eval_name=eval_set.name,
        verdict=judge(by_size[n_train], label_shares),
        baselines=by_size[n_train],
        skipped=runner.skipped,
        majority_rate=float(label_shares.max()),
        cues=cue_words(corpus, train_set.labels),
        lengths=hypothesis_lengths(corpus, train_set.labels),
        heuristics=heuristic_support(corpus, train_set),
        leaks=leaks,
        rows={"train": n_train, "eval": n_eval, "dropped": train_set.dropped + eval_set.dropped},
        sizes=by_size if sizes else {},
        hans={name: _hans_scores(runs[-1][n_eval:], hans_set) for name, runs in predicted.items()} if hans_set else {},
        hans_data=hans_set.kind if hans_set else None,
        signature="|".join(f"{key}:{value}" for key, value in fields.items() if value),
        warnings=[*notes, *filter(None, [notice])],
    )
    return with_warnings(result)
