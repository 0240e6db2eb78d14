"""Why simple baselines do well: known words, lengths, and support for the HANS heuristics."""

import re
from collections.abc import Iterator

import numpy as np

from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.features import words_in_premise
from hans_eval.common.tokens import normalized
from hans_eval.data.nli import NliData
from hans_scoring import ENTAILMENT, Array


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
