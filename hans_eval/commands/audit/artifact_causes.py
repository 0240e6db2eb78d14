"""Why simple baselines do well: cue words, lengths, support for the HANS heuristics, and leaks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtr

from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.features import bag_of_words, count_words_by_label, words_in_premise
from hans_eval.commands.audit.findings import Cue
from hans_eval.commands.audit.repeats import count_inflation
from hans_eval.commands.audit.splits import Splits
from hans_eval.common.tokens import normalized
from hans_eval.data.nli import NliData
from hans_eval.measures.significance import ALPHA, holm
from hans_scoring import ENTAILMENT, Array

MAX_CUES = 25
# The z-test needs a word to be expected at least this often with the label, and without it.
_MIN_EXPECTED = 5
_STRONG_ALPHA = 0.001


class Cues(NamedTuple):
    by_label: dict[str, list[Cue]]  # the highest z first
    words: list[str]  # the cues of all labels, the highest z first
    strong: list[str]


def cue_words(corpus: Corpus, side: int, labels: Array, sentences: Array, classes: Sequence[str]) -> Cues:
    """The significant cue words of the premises or the hypotheses. `labels` are those of the corpus's first rows."""
    has_word = bag_of_words(corpus, (corpus.premises, corpus.hypotheses)[side][: len(labels)])
    counts = count_words_by_label(has_word, labels)
    totals, prior = counts.totals.ravel(), counts.prior
    inflation = count_inflation(has_word, labels, sentences)
    words, columns = np.nonzero(np.outer(totals / inflation, np.minimum(prior, 1 - prior)) >= _MIN_EXPECTED)
    observed = counts.observed[words, columns]
    expected = counts.expected[words, columns]
    z = (observed - expected) / np.sqrt(expected * (1 - prior[columns]) * inflation[words])
    p_values = holm(ndtr(-z))

    cues = Cues({classes[label]: [] for label in counts.labels}, [], [])
    for i in np.argsort(-z, kind="stable")[: int((p_values < ALPHA).sum())]:
        word = corpus.terms.names[words[i]]
        count, total = int(observed[i]), int(totals[words[i]])
        of_label = cues.by_label[classes[counts.labels[columns[i]]]]
        if len(of_label) < MAX_CUES:
            of_label.append(
                Cue(word, count, total, float(np.log2(count / expected[i])), float(z[i]), float(p_values[i]))
            )
            cues.words.append(word)
            # By the exact test, since the z-test overstates the far tail of a rare label.
            hits, trials = round(count / inflation[words[i]]), round(total / inflation[words[i]])
            if bdtrc(hits - 1, trials, prior[columns[i]]) * len(z) < _STRONG_ALPHA:
                cues.strong.append(word)
    return cues


def known_words(corpus: Corpus, side: int, train_rows: Array, scored_rows: Array) -> float:
    """The share of an average scored sentence's words that a model of that side met in training."""
    train, scored = ((corpus.premises, corpus.hypotheses)[side][rows] for rows in (train_rows, scored_rows))
    known = corpus.word_counts[scored] @ (corpus.word_counts[train].getnnz(axis=0) > 0)
    return float(np.mean(known / np.maximum(corpus.lengths[scored], 1)))


def hypothesis_lengths(corpus: Corpus, train: NliData) -> dict[str, dict[str, float]]:
    lengths = corpus.lengths[corpus.hypotheses[: len(train.labels)]]
    by_label = {train.classes[label]: lengths[train.labels == label] for label in np.unique(train.labels)}
    return {
        name: {"n": len(of_label), "mean": float(of_label.mean()), "median": float(np.median(of_label))}
        for name, of_label in by_label.items()
    }


def _letters(text: str) -> str:
    return normalized(text).replace(" ", "")  # a parser may split words differently


def _constituents(parse: str) -> Iterator[str]:
    """The letters under each bracket, of a labelled or a binary parse."""
    leaves: list[str] = []
    opened = []
    for token in re.findall(r"\([^\s()]*|\)|[^\s()]+", re.sub(r"-[LR][RSC]B-", "", parse)):
        if token.startswith("("):
            opened.append(len(leaves))
        elif token != ")":
            leaves.append(token)
        elif opened:
            yield _letters(" ".join(leaves[opened.pop() :]))


def heuristic_rows(corpus: Corpus, train: NliData) -> dict[str, list[int]]:
    """The rows that fit each HANS heuristic. As in McCoy et al. (2019), each subsequence is also a lexical overlap."""

    def is_subsequence(row: int) -> bool:
        premise, hypothesis = (corpus.sentence_words(side[row]) for side in (corpus.premises, corpus.hypotheses))
        return any(premise[start : start + len(hypothesis)] == hypothesis for start in range(len(premise)))

    shared, total = (counts[: len(train.labels)] for counts in words_in_premise(corpus, corpus.word_counts))
    rows = {"lexical_overlap": np.flatnonzero((shared == total) & (total > 0)).tolist()}
    rows["subsequence"] = list(filter(is_subsequence, rows["lexical_overlap"]))
    if parses := train.parses:
        rows["constituent"] = [
            r for r in rows["subsequence"] if _letters(train.hypotheses[r]) in _constituents(parses[r])
        ]
    return rows


def heuristic_support(corpus: Corpus, train: NliData) -> dict[str, dict[str, int]]:
    rows = heuristic_rows(corpus, train)
    entailed = {name: int((train.labels[found] == ENTAILMENT).sum()) for name, found in rows.items()}
    return {name: {"supporting": entailed[name], "contradicting": len(rows[name]) - entailed[name]} for name in rows}


def find_leaks(splits: Splits) -> dict[str, int]:
    """An eval set that was split off shares nothing with the rows that a baseline trains on."""
    labels = np.concatenate([splits.train.labels, splits.evaluation.labels])
    premises, hypotheses = splits.sentences
    pairs = premises * (hypotheses.max() + 1) + hypotheses
    classes = int(labels.max()) + 1
    labels_per_pair = np.unique(np.unique(pairs * classes + labels) // classes, return_counts=True)[1]

    def shared(ids: Array) -> int:
        in_train, in_eval = np.split(ids, [len(splits.train.labels)])
        return 0 if splits.is_split_off else int(np.isin(in_eval, in_train).sum())

    return {
        "shared_pairs": shared(pairs),
        "shared_premises": shared(premises),
        "shared_hypotheses": shared(hypotheses),
        "conflicting_duplicates": int((labels_per_pair > 1).sum()),
    }
