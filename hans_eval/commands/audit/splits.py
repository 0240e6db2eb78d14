"""Get a train set and an eval set that have the same labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.commands.audit.baseline_scores import judged_labels
from hans_eval.commands.audit.form import with_stray_spaces
from hans_eval.commands.audit.repeats import (
    FOLDS,
    draw_ranks,
    held_out,
    label_design_effect,
    repeated_shares,
    sentence_ids,
)
from hans_eval.data.hub_sets import EVAL_SPLITS, is_hub_name, open_splits
from hans_eval.data.nli import NliData, read_nli
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import hub_parts
from hans_scoring import NON_ENTAILMENT, TWO_WAY, Array

EVAL_SHARE = 0.2
_ENOUGH_EVAL_ROWS = 1000  # independent ones


class HubChoice(NamedTuple):
    config: str | None = None
    train_split: str | None = None
    eval_split: str | None = None


class _Source(NamedTuple):
    table: Any
    name: str | None  # of a split


class Splits(NamedTuple):
    train: NliData
    evaluation: NliData
    whole: NliData  # the train set as it was read, with any rows that became the eval set
    sentences: Array  # the `sentence_ids` of the train rows, and then of the eval rows
    repeats: dict[str, float]  # in `whole`
    fifth: Array | None  # a mask of the rows of `whole` that can be set apart, if the eval set is a part of it
    notes: list[str]

    @property
    def is_split_off(self) -> bool:
        return self.fifth is not None

    @property
    def in_folds(self) -> bool:
        """Whether the eval set and the train set are both all of `whole`."""
        return self.is_split_off and len(self.evaluation.labels) == len(self.whole.labels)

    @property
    def kind(self) -> Literal["given", "held out", "folds"]:
        if self.in_folds:
            return "folds"
        return "held out" if self.is_split_off else "given"


def _pick(splits: Mapping[str, Any], wanted: str | None, usual: Sequence[str], option: str | None) -> str | None:
    candidates = [wanted] if wanted else usual
    name = next((name for name in candidates if name in splits), None)
    if name is None and (wanted or option):
        problem = f"There is no split {wanted or usual[0]}, only {', '.join(splits)}."
        raise HansError(problem, fix=f"Give <{option or 'eval_split'}> one of those.")
    return name


def _same_classes(train: NliData, evaluation: NliData) -> NliData | None:
    """The eval set with the train set's codes, if it has no other labels, or only a few rows of such."""
    code = {name.casefold(): label for label, name in enumerate(train.classes)}
    recoded = np.array([code.get(name.casefold(), -1) for name in evaluation.classes], np.int8)[evaluation.labels]
    fits = recoded.min() >= 0 and np.isin(judged_labels(recoded), train.labels).all()
    return evaluation._replace(labels=recoded, classes=train.classes) if fits else None


def _same_labels(train: NliData, evaluation: NliData) -> tuple[NliData, NliData, list[str]]:
    in_train, in_eval = (", ".join(data.label_names) for data in (train, evaluation))
    both = f"The train set has the labels {in_train}, and the eval set has {in_eval}"
    notes = []
    used = set(np.unique(np.concatenate([train.labels, evaluation.labels])).tolist())
    if train.is_nli and evaluation.is_nli and NON_ENTAILMENT in used and len(used) > 2:
        notes.append(f"{both}. All were mapped to entailment or non-entailment.")
        train, evaluation = (data._replace(labels=TWO_WAY[data.labels]) for data in (train, evaluation))
    if len(train.label_names) < 2 or (recoded := _same_classes(train, evaluation)) is None:
        raise HansError(f"{both}. The train set needs at least two labels, and all those of the eval set.")
    if recoded.label_names != train.label_names:
        notes.append(f"{both}.")
    return train, recoded, notes


def _split_off(whole: NliData, sentences: Array, seed: int) -> tuple[Array, bool]:
    """Return `(fifth, in_folds)`, for a data set that has no eval set. In folds, all rows are scored."""
    # By the higher rank, so that the fifth uses few sentences of either side, and most are left to train on.
    ranks = draw_ranks(sentences, seed).max(axis=0)
    fifth = held_out(ranks, EVAL_SHARE)
    if not fifth.any():
        raise HansError(f"{whole.name} has too few different sentences to be split.", fix="Give <eval>.")
    is_small = EVAL_SHARE * len(ranks) / label_design_effect(whole.labels, sentences) < _ENOUGH_EVAL_ROWS
    return fifth, is_small and len(np.unique(ranks)) >= FOLDS


def _only_one(option: str, given: str | None, in_name: str | None) -> str | None:
    if given and in_name and given != in_name:
        raise HansError(f"The data set's name says {in_name}, and an option {given}.", fix=f"Leave out <{option}>.")
    return given or in_name


def _open_sets(train_source: Any, eval_source: Any, hub: HubChoice) -> tuple[_Source, _Source | None]:
    def one_of(source: Any, splits: Mapping[str, Any] | None, split: str | None) -> _Source:
        if splits is None or split is None:
            return _Source(source, None)
        return _Source(splits[split], f"{source} ({split})" if is_hub_name(source) else f"the {split} split")

    train_source, train_config, train_split = hub_parts(train_source)
    eval_source, eval_config, eval_split = hub_parts(eval_source)
    train_split = _only_one("train_split", hub.train_split, train_split)
    eval_split = _only_one("eval_split", hub.eval_split, eval_split)
    train_splits = open_splits(train_source, _only_one("config", hub.config, train_config))
    eval_splits = train_splits if eval_source is None else open_splits(eval_source, eval_config or hub.config)
    if train_splits is None and eval_splits is None and any(hub):
        raise HansError("Files have no configs or splits.", fix="Leave out <config>, <train_split> and <eval_split>.")
    train_split = _pick(train_splits, train_split, ["train"], "train_split") if train_splits else None
    train = one_of(train_source, train_splits, train_split)
    if eval_source is not None:
        eval_split = _pick(eval_splits, eval_split, EVAL_SPLITS, "eval_split") if eval_splits else None
        return train, one_of(eval_source, eval_splits, eval_split)
    others = [name for name in EVAL_SPLITS if name != train_split]
    eval_split = _pick(eval_splits, eval_split, others, None) if eval_splits else None
    return train, None if eval_split is None else one_of(train_source, eval_splits, eval_split)


def _read(source: _Source, options: SetOptions) -> NliData:
    data = with_stray_spaces(read_nli(source.table, options, own_classes=True))
    return data._replace(name=source.name or data.name)


def make_splits(whole: NliData, evaluation: NliData | None, seed: int) -> Splits:
    train, fifth = whole, None
    if evaluation is None:
        in_whole = sentence_ids(whole.premises, whole.hypotheses)
        fifth, in_folds = _split_off(whole, in_whole, seed)
        train_rows, eval_rows = np.flatnonzero(~fifth | in_folds), np.flatnonzero(fifth | in_folds)
        name = "all of it, in folds that share no sentence"
        if not in_folds:
            name = f"{fifth.mean():.0%} of it, split by sentence"
        train = whole.take(train_rows)
        evaluation = whole.take(eval_rows)._replace(name=name, dropped=0, notes=())
        sentences = in_whole[:, np.concatenate([train_rows, eval_rows])]
    else:
        sentences = sentence_ids(train.premises + evaluation.premises, train.hypotheses + evaluation.hypotheses)
        in_whole = sentences[:, : len(train.labels)]
    train, evaluation, notes = _same_labels(train, evaluation)
    return Splits(
        train=train._replace(table=None),
        evaluation=evaluation,
        whole=whole,
        sentences=sentences,
        repeats=repeated_shares(in_whole),
        fifth=fifth,
        notes=[*train.notes, *evaluation.notes, *notes],
    )


def load_splits(
    train_source: Any, eval_source: Any, hub: HubChoice, options: SetOptions, eval_options: SetOptions, seed: int
) -> Splits:
    """The eval set is read with `options` too, wherever its own say nothing."""
    for_train, for_eval = _open_sets(train_source, eval_source, hub)
    whole = _read(for_train, options)
    if for_eval is None:
        eval_options.refuse_any("There is no eval set of its own.")
        return make_splits(whole, None, seed)
    inherited = {name: getattr(options, name) for name in options.given if name not in eval_options.given}
    return make_splits(whole, _read(for_eval, replace(eval_options, **inherited)), seed)
