"""Get a train set and an eval set that have the same labels."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.artifacts.tokens import normalized
from hans_eval.data.nli import EVAL_SPLITS, NliData, NliOptions, is_hub_name, open_splits, read_nli
from hans_scoring import NON_ENTAILMENT, TWO_WAY, Array

EVAL_SHARE = 0.2


class HubChoice(NamedTuple):
    config: str | None = None
    train_split: str | None = None
    eval_split: str | None = None


class Splits(NamedTuple):
    train: NliData
    evaluation: NliData
    whole: NliData  # the train set as it was read, with any rows that became the eval set
    notes: list[str]


def premise_groups(premises: Sequence[str], seed: int) -> Array:
    """For each row, a random number that it shares with the other rows of its premise."""
    uniform = random.Random(seed).random
    draws: dict[str, float] = {}
    by_text = {text: draws.setdefault(normalized(text), uniform()) for text in dict.fromkeys(premises)}
    return np.array([by_text[text] for text in premises])


def held_out(groups: Array, share: float) -> Array:
    """A mask of about `share` of the rows, made of whole groups. It never covers all rows."""
    cut = np.sort(groups)[max(0, round(share * len(groups)) - 1)]
    return np.asarray(groups <= cut if cut < groups.max() else groups < cut)


def _pick(splits: Mapping[str, Any], wanted: str | None, usual: Sequence[str], option: str | None) -> str | None:
    name = next((name for name in ([wanted] if wanted else usual) if name in splits), None)
    if name is None and (wanted or option):
        problem = f"There is no split {wanted or usual[0]}, only {', '.join(splits)}."
        raise HansError(problem, fix=f"Give <{option or 'eval_split'}> one of those.")
    return name


def _same_classes(train: NliData, evaluation: NliData) -> NliData | None:
    """The eval set with the train set's codes, if it has no other labels."""
    code = {train.classes[label].casefold(): label for label in np.unique(train.labels)}
    recoded = np.array([code.get(name.casefold(), -1) for name in evaluation.classes], np.int8)[evaluation.labels]
    return evaluation._replace(labels=recoded, classes=train.classes) if recoded.min() >= 0 else None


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


def load_splits(train_source: Any, eval_source: Any, hub: HubChoice, options: NliOptions, seed: int) -> Splits:
    def read(role: str, source: Any, splits: Mapping[str, Any] | None, split: str | None) -> NliData:
        if splits is None or split is None:
            return read_nli(source, role, options)
        name = f"{source} ({split})" if is_hub_name(source) else f"the {split} split"
        return read_nli(splits[split], role, options)._replace(name=name)

    train_splits = open_splits(train_source, hub.config)
    eval_splits = train_splits if eval_source is None else open_splits(eval_source, hub.config)
    if train_splits is None and eval_splits is None and any(hub):
        raise HansError("Files have no configs or splits.", fix="Leave out <config>, <train_split> and <eval_split>.")
    train_split = _pick(train_splits, hub.train_split, ["train"], "train_split") if train_splits else None
    required = None if eval_source is None else "eval_split"
    eval_split = _pick(eval_splits, hub.eval_split, EVAL_SPLITS, required) if eval_splits else None

    whole = train = read("train", train_source, train_splits, train_split)
    if eval_source is not None or eval_split is not None:
        evaluation = read("eval", train_source if eval_source is None else eval_source, eval_splits, eval_split)
    else:
        mask = held_out(premise_groups(train.premises, seed), EVAL_SHARE)
        if not mask.any():
            raise HansError(f"{train.name} has only one premise, so it cannot be split.", fix="Give <eval>.")
        name = f"{mask.mean():.0%} of it, split by premise"
        evaluation = train.take(np.flatnonzero(mask))._replace(name=name, dropped=0, notes=())
        train = train.take(np.flatnonzero(~mask))
    train, evaluation, notes = _same_labels(train, evaluation)
    return Splits(train._replace(table=None), evaluation, whole, [*train.notes, *evaluation.notes, *notes])
