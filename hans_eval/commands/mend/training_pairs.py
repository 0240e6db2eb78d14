"""The generated pairs and the replay data that a model is mended on, and what is held out for the evaluation."""

import random
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message
from hans_eval.commands.audit.repeats import draw_ranks, has_too_few, held_out, sentence_ids
from hans_eval.common.errors import DataUnavailableError, counted
from hans_eval.common.tokens import normalized
from hans_eval.data.custom import read_custom
from hans_eval.data.generator.recipe import MAX_PER_SUBCASE, MAX_SEED, Recipe
from hans_eval.data.generator.words import WordList
from hans_eval.data.nli import open_table, read_sentences, with_chosen_paths
from hans_eval.data.nli_columns import find_columns
from hans_eval.data.nli_labels import is_unlabelled
from hans_eval.data.official import FILES, read_official
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_source
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.models.predictor import TextPair
from hans_eval.tables.cells import as_text
from hans_eval.tables.raw_table import RawTable
from hans_scoring import ENTAILMENT, LABELS, Array

MIN_REPLAY_PAIRS = 100
_FEW_REPLAY_PAIRS = 1000
_CONTROL_SHARE = 0.2
_MIN_CONTROL, _MAX_CONTROL = 20, 2000
_MIN_TRAINING_SEED = 2**32  # far from the seeds that people give `generate`


class ReplayData(NamedTuple):
    """The in-distribution pairs of the option `keep`, on which the model is held to its own predictions."""

    name: str
    pairs: list[TextPair]  # to train on, in a seeded order
    controls: tuple[PairSet, ...]
    unlabelled: list[TextPair]  # without a control, the pairs on which the two models are compared
    warnings: list[str]


def pair_key(pair: Sequence[str]) -> int:
    """Without case, punctuation and spacing. It is only ever compared within one process."""
    return hash((normalized(pair[0]), normalized(pair[1])))


def off_limits(*sets: PairSet) -> tuple[set[int], bool]:
    """The pairs of these sets and of both official files, and whether those files could be had."""
    keys = {pair_key(pair) for data in sets if not data.is_official for pair in data.pairs}
    try:
        for split in reversed(FILES):
            keys.update(map(pair_key, read_official(split)))
    except DataUnavailableError:
        return keys, False
    return keys, True


def _premise_ranks(premises: Sequence[str], seed: int) -> Array:
    """For each row, a random number that it shares with the other rows of its premise."""
    uniform = random.Random(seed).random
    draws: dict[str, float] = {}
    by_text = {text: draws.setdefault(normalized(text), uniform()) for text in dict.fromkeys(premises)}
    return np.array([by_text[text] for text in premises])


def _held_out_control(table: RawTable, rows: Sequence[int], options: SetOptions) -> tuple[PairSet | None, list[str]]:
    """With warnings. The labels are not trained on, so unreadable ones only cost the control."""
    part = table.copy()
    part.name = f"a held-out part of {table.name}"
    part.keep_rows(rows)
    try:
        return read_custom(part, options), []
    except HansError as error:
        if options.gold_labels is not None:
            raise
        problem = f"The labels were not used, so the cost in accuracy is unknown. {error.message.problem}"
        return None, [Message(problem, error.message.fix, error.message.choices)]


def read_replay_data(
    source: Any, options: SetOptions, controls: tuple[PairSet, ...], barred: Collection[int], seed: int
) -> ReplayData:
    """Without a control, some premises are held out for one."""
    if controls and (unused := {"label_column", "gold_labels"} & set(options.given)):
        problem = "Beside a control, the labels of the replay data are not read."
        raise HansError(problem, fix=f"Leave out <{options.option(min(unused))}>.")
    source, name = open_source(source, "keep", ("train",))
    table = with_chosen_paths(open_table(source, options), options)
    table.name = name or table.name
    table.refuse_long_rows()
    columns = options.advising(lambda settled: find_columns(table, settled, needs_labels=False))
    warnings = []
    subcases = table.find(["subcase"])
    if subcases is not None and set(map(as_text, table.columns[subcases])) & set(HANS_SUBCASES.names):
        problem = f"{table.name} has HANS's subcases, so its pairs are not in-distribution."
        raise HansError(problem, fix="Give <keep> pairs like those that the model was trained on.")
    pairs: list[TextPair] = list(zip(*read_sentences(table, columns, options)))
    first_rows: dict[int, int] = {}
    for row, pair in enumerate(pairs):
        if all(pair):
            first_rows.setdefault(pair_key(pair), row)
    rows = np.array([row for key, row in first_rows.items() if key not in barred], int)
    if overlap := len(first_rows) - len(rows):
        left_out = counted(overlap, "pair")
        warnings.append(f"Training left out {left_out} of {table.name}, for being in HANS or the control.")

    is_held_out = np.zeros(len(rows), bool)
    if not controls and len(rows):
        ranks = _premise_ranks([pairs[row][0] for row in rows], seed)
        is_held_out = held_out(ranks, min(_CONTROL_SHARE, _MAX_CONTROL / len(rows)))
    replay = [pairs[row] for row in rows[~is_held_out]]
    unlabelled = [pairs[row] for row in rows[is_held_out]]
    if len(replay) < MIN_REPLAY_PAIRS or (not controls and len(unlabelled) < _MIN_CONTROL):
        aside = {"are in HANS or the control": overlap, "are held out as a control": len(unlabelled)}
        raise HansError(
            f"{table.name} is too small: it has {len(replay):,} different pairs to train on."
            + "".join(f" Another {count:,} {why}." for why, count in aside.items() if count),
            fix=f"At least {MIN_REPLAY_PAIRS} must be left. Give <keep> a few thousand pairs with many premises.",
        )
    if len(replay) < _FEW_REPLAY_PAIRS:
        warnings.append(f"Only {len(replay):,} ordinary pairs hold the model in place. A few thousand do that better.")
    if columns.label >= 0:
        labelled = [row for row in rows[is_held_out] if not is_unlabelled(table.columns[columns.label][row])]
        if len(labelled) >= _MIN_CONTROL:
            control, about_labels = _held_out_control(table, labelled, options)
            warnings += about_labels
            controls, unlabelled = ((control,), []) if control else ((), unlabelled)
    random.Random(seed).shuffle(replay)
    return ReplayData(table.name, replay, controls, unlabelled, warnings)


def split_own_pairs(data: PairSet, barred: Collection[int], seed: int) -> tuple[list[tuple[str, str, str]], PairSet]:
    """Those to train on, in a seeded order, and a set of the others.

    The two share no premise and no hypothesis, except on a side with too few different sentences to divide.
    """
    labelled = [(*pair[:2], LABELS[label]) for pair, label in zip(data.pairs, data.finest_gold.tolist())]
    sentences = sentence_ids([pair.premise for pair in data.pairs], [pair.hypothesis for pair in data.pairs])
    is_held_out = held_out(draw_ranks(sentences, seed).max(axis=0), min(_CONTROL_SHARE, _MAX_CONTROL / len(data)))
    varied = [side for side in sentences if not has_too_few(side)]
    is_apart = ~np.any([is_held_out, *(np.isin(side, side[is_held_out]) for side in varied)], axis=0)
    pairs = [labelled[row] for row in np.flatnonzero(is_apart).tolist() if pair_key(labelled[row]) not in barred]
    if len(data) < (least := round(_MIN_CONTROL / _CONTROL_SHARE)):
        problem = f"{data.name} has {counted(len(data), 'pair')}."
        raise HansError(problem, fix=f"<source> needs at least {least}, since a fifth is held out.")
    if min(is_apart.sum(), is_held_out.sum()) < _MIN_CONTROL:
        problem = (
            f"So many pairs of {data.name} share a sentence that it divides into only {is_apart.sum():,} to train on "
            f"and {is_held_out.sum():,} to hold out."
        )
        raise HansError(problem, fix=f"Each part needs {_MIN_CONTROL}. Give <source> more different sentences.")
    if len(pairs) < _MIN_CONTROL:
        problem = f"Only {len(pairs):,} pairs of {data.name} are left to train on, since the others are scored."
        raise HansError(problem, fix="Give <source> other pairs than those of <data> and <control>.")
    if len({label == LABELS[ENTAILMENT] for *_, label in pairs}) < 2:
        problem = f"{data.name} does not have both gold labels, so the model would learn to give one answer."
        raise HansError(problem, fix="Give <source> entailed pairs and others.")
    random.Random(seed).shuffle(pairs)
    records = [dict(zip(Pair._fields, labelled[row])) for row in np.flatnonzero(is_held_out).tolist()]
    return pairs, read_custom(records, SetOptions(), f"a held-out part of {data.name}")


def generated_pairs(
    count: int, held: Iterable[int], words: WordList | None, barred: Collection[int], seed: int
) -> list[Pair]:
    """About `count`, equally many of each subcase that is not held out."""
    subcases = tuple(sorted(set(range(len(HANS_SUBCASES.names))) - set(held)))
    if len(set(HANS_SUBCASES.gold[list(subcases)])) < 2:
        problem = (
            "The subcases that are left do not have both gold labels, so the model would learn to give one answer."
        )
        raise HansError(problem, fix="Give <hold_out> fewer.")
    per_subcase = min(MAX_PER_SUBCASE, -(-count // len(subcases)))
    recipe = Recipe((_MIN_TRAINING_SEED + seed) % MAX_SEED, per_subcase, subcases, words)
    return [pair for pair in recipe.pairs() if pair_key(pair) not in barred]
