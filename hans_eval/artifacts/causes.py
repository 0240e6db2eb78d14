"""Why simple baselines do well: cue words, lengths, support for the HANS heuristics, and leaks."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from hans_eval.analysis.significance import ALPHA, holm
from hans_eval.artifacts.corpus import Corpus, normalized
from hans_eval.artifacts.features import bag_of_words, words_in_premise
from hans_eval.artifacts.findings import Cue
from hans_eval.data.nli import NliData
from hans_scoring import ENTAILMENT, LABELS, Array

MAX_CUES = 25
# The z-test needs a word to be expected at least this often with the label, and without it.
_MIN_EXPECTED = 5


def cue_words(corpus: Corpus, labels: Array) -> dict[str, list[Cue]]:
    """The significant cues of each label in the first `len(labels)` rows, the highest z first."""
    present = np.unique(labels)
    is_label = (labels[:, None] == present).astype(np.float64)
    counts = bag_of_words(corpus, corpus.hypotheses[: len(labels)]).T @ is_label
    totals, prior = counts.sum(axis=1), is_label.mean(axis=0)
    words, columns = np.nonzero(np.outer(totals, np.minimum(prior, 1 - prior)) >= _MIN_EXPECTED)
    observed, expected = counts[words, columns], totals[words] * prior[columns]
    z = (observed - expected) / np.sqrt(expected * (1 - prior[columns]))
    p_values = holm(ndtr(-z))

    cues: dict[str, list[Cue]] = {LABELS[label]: [] for label in present}
    for i in np.argsort(-z, kind="stable")[: int((p_values < ALPHA).sum())]:
        word, pmi = corpus.vocabulary[words[i]], float(np.log2(observed[i] / expected[i]))
        cue = Cue(word, int(observed[i]), int(totals[words[i]]), pmi, float(z[i]), float(p_values[i]))
        cues[LABELS[present[columns[i]]]].append(cue)
    return {label: found[:MAX_CUES] for label, found in cues.items()}


def hypothesis_lengths(corpus: Corpus, labels: Array) -> dict[str, dict[str, float]]:
    lengths = corpus.lengths[corpus.hypotheses[: len(labels)]]
    return {
        LABELS[label]: {"n": len(own), "mean": float(own.mean()), "median": float(np.median(own))}
        for label in np.unique(labels)
        if len(own := lengths[labels == label])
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


def find_leaks(corpus: Corpus, train_labels: Array, eval_labels: Array) -> dict[str, int]:
    """The corpus starts with the train rows, then the eval rows. Case and punctuation are ignored."""
    ids: dict[str, int] = {}
    same = np.array([ids.setdefault(normalized(sentence), len(ids)) for sentence in corpus.sentences])
    labels = np.concatenate([train_labels, eval_labels])
    premises = same[corpus.premises[: len(labels)]]
    pairs = premises * len(ids) + same[corpus.hypotheses[: len(labels)]]
    split = len(train_labels)
    labels_per_pair = np.unique(np.unique(pairs * len(LABELS) + labels) // len(LABELS), return_counts=True)[1]
    return {
        "shared_pairs": int(np.isin(pairs[split:], pairs[:split]).sum()),
        "shared_premises": int(np.isin(premises[split:], premises[:split]).sum()),
        "conflicting_duplicates": int((labels_per_pair > 1).sum()),
    }
