"""How many training examples teach each HANS heuristic, and how many teach against it."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hans_eval.artifacts.corpus import Corpus, normalized
from hans_eval.artifacts.features import words_in_premise
from hans_eval.files.nli import NliData
from hans_scoring import ENTAILMENT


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


def heuristic_support(corpus: Corpus, train: NliData) -> dict[str, dict[str, int]]:
    """The three are nested, as in McCoy et al. (2019): each subsequence is also a lexical overlap."""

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
    entailed = {name: int((train.labels[found] == ENTAILMENT).sum()) for name, found in rows.items()}
    return {name: {"supporting": entailed[name], "contradicting": len(rows[name]) - entailed[name]} for name in rows}
