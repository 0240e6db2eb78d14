"""Feature matrices with one row for each pair of a corpus. Words stay integers throughout."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.tagging import TAGS
from hans_scoring import Array

_OVERLAP_TAGS = ("NOUN", "VERB", "ADJ", "ADV")
_ROWS_PER_JOIN = 20_000
# A smaller value means stronger regularisation. Word pairs and bigrams are many and rare, and the measures
# of overlap are few and reliable. Both were set by cross-validation within a train set.
_COMBINATION_VALUE = 0.5
_MEASURE_SCALE = 3.0


def bag_of_words(corpus: Corpus, sentences: Array) -> Any:
    return corpus.terms.present[sentences]


class WordCounts(NamedTuple):
    """How often each word occurs with each label. The arrays have a row for each word and a column for each label."""

    labels: Array  # of the columns: those that occur, in ascending order
    observed: Array  # the rows that have the word and the label
    totals: Array  # the rows that have the word, as one column
    prior: Array  # each label's share of all rows

    @property
    def expected(self) -> Array:
        """What `observed` would be if no word favoured a label."""
        return np.asarray(self.totals * self.prior)

    @property
    def z(self) -> Array:
        """By how many standard deviations it differs from that. One row of a rare word counts for at most one."""
        return np.asarray((self.observed - self.expected) / np.sqrt(np.maximum(self.expected * (1 - self.prior), 1)))


def count_words_by_label(has_word: Any, labels: Array) -> WordCounts:
    """`has_word` is a `bag_of_words` with a row for each of `labels`."""
    present = np.unique(labels)
    is_label = (labels[:, None] == present).astype(np.float64)
    observed = has_word.T @ is_label
    return WordCounts(present, observed, observed.sum(axis=1, keepdims=True), is_label.mean(axis=0))


def _ranges(starts: Array, lengths: Array) -> Array:
    """`range(start, start + length)` for each, end to end."""
    return np.asarray(np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum()))


def same_tag_pairs(corpus: Corpus, items: Array, tags: Array) -> tuple[Any, Array]:
    """Return `(matrix, id_pairs)`, with a column for each (premise item, hypothesis item) that shares a tag."""

    def side(sentences: Array) -> tuple[Array, Array]:
        positions = _ranges(corpus.starts[sentences], corpus.lengths[sentences])
        slots = np.repeat(np.arange(len(sentences)), corpus.lengths[sentences]) * len(TAGS) + tags[positions]
        present = items[positions] >= 0
        order = np.argsort(slots[present], kind="stable")
        return slots[present][order], items[positions][present][order].astype(np.int64)

    base = int(items.max(initial=0)) + 1
    keys, per_row = [], []
    for first in range(0, len(corpus), _ROWS_PER_JOIN):
        premises = corpus.premises[first : first + _ROWS_PER_JOIN]
        premise_slots, premise_items = side(premises)
        slots, hypothesis_items = side(corpus.hypotheses[first : first + _ROWS_PER_JOIN])
        start = np.searchsorted(premise_slots, slots)
        matches = np.searchsorted(premise_slots, slots, "right") - start
        keys.append(premise_items[_ranges(start, matches)] * base + np.repeat(hypothesis_items, matches))
        per_row.append(np.bincount(slots // len(TAGS), matches, len(premises)).astype(np.int64))
    distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
    row_starts = np.concatenate([[0], np.cumsum(np.concatenate(per_row))])
    matrix = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, row_starts), (len(corpus), len(distinct)))
    matrix.sum_duplicates()
    return matrix.sign() * _COMBINATION_VALUE, np.column_stack(np.divmod(distinct, base))


def cross_unigrams(corpus: Corpus, tags: Array) -> Any:
    """The hypothesis's words, and each premise-hypothesis word pair with the same tag as one feature."""
    pairs, _ = same_tag_pairs(corpus, corpus.words, tags)
    return sparse.hstack([bag_of_words(corpus, corpus.hypotheses), pairs], "csr")


def _row_sums(matrix: Any) -> Array:
    return np.asarray(matrix.sum(axis=1)).ravel()


def bleu(corpus: Corpus) -> Array:
    """BLEU-1 to BLEU-4 of the hypothesis against the premise, with add-one smoothing above unigrams."""
    length = corpus.lengths[corpus.hypotheses]
    brevity = np.exp(np.minimum(0, 1 - corpus.lengths[corpus.premises] / np.maximum(length, 1)))
    ngrams = corpus.words
    product = np.ones(len(corpus))
    scores = []
    for n in range(1, 5):
        ngrams = corpus.longer_ngrams(ngrams) if n > 1 else ngrams
        counts = corpus.count(ngrams)
        matched = _row_sums(counts[corpus.hypotheses].minimum(counts[corpus.premises]))
        smoothing = 1 if n > 1 else 0
        product *= (matched + smoothing) / np.maximum(np.maximum(length - n + 1, 0) + smoothing, 1)
        scores.append(brevity * product ** (1 / n))
    return np.column_stack(scores)


def words_in_premise(corpus: Corpus, counts: Any) -> tuple[Array, Array]:
    """Return `(shared, total)`: each hypothesis's words in `counts` that its premise has too, and all of them."""
    in_premise = bag_of_words(corpus, corpus.premises)[:, : counts.shape[1]]
    return _row_sums(counts[corpus.hypotheses].multiply(in_premise)), _row_sums(counts)[corpus.hypotheses]


def _overlap(corpus: Corpus, tags: Array) -> Array:
    by_tag = [corpus.count(np.where(tags == TAGS.index(tag), corpus.words, -1)) for tag in _OVERLAP_TAGS]
    columns = []
    for counts in (corpus.word_counts, *by_tag):
        shared, total = words_in_premise(corpus, counts)
        columns += [shared / 5, shared / np.maximum(total, 1)]
    return np.column_stack(columns)


def lexicalized(corpus: Corpus, tags: Array) -> Any:
    """The features of Bowman et al. (2015). Counts are divided down to about the scale of the shares."""
    bigrams = corpus.longer_ngrams(corpus.words)
    length_difference = (corpus.lengths[corpus.hypotheses] - corpus.lengths[corpus.premises]) / 10
    dense = np.column_stack([bleu(corpus), length_difference, _overlap(corpus, tags)]).astype(np.float32)
    parts = [
        sparse.csr_matrix(dense * _MEASURE_SCALE),
        cross_unigrams(corpus, tags),
        corpus.count(bigrams)[corpus.hypotheses].sign() * _COMBINATION_VALUE,
        same_tag_pairs(corpus, bigrams, tags)[0],  # the tag of a bigram is its second word's
    ]
    return sparse.hstack(parts, "csr")


def summed_vectors(corpus: Corpus, vectors: Array, rows: Array) -> Array:
    """Made for a few rows at a time, since all rows together can take gigabytes."""
    return np.hstack([corpus.word_counts[side[rows]] @ vectors for side in (corpus.premises, corpus.hypotheses)])
