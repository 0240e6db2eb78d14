"""All the sentences of an audit, each distinct one tokenised once and stored as word ids."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hans_eval.commands.audit.form import TRAIT_NAMES, traits
from hans_eval.common.tokens import is_unspaced, is_word, tokenize
from hans_scoring import Array


class Terms(NamedTuple):
    """What a bag of words holds."""

    present: Any  # a sentence-by-term matrix of ones
    names: list[str]


def _number(values: Any, ids: dict[str, int]) -> Array:
    return np.fromiter((ids.setdefault(value, len(ids)) for value in values), np.int32)


class Corpus:
    """Row `i` is the pair of sentences `premises[i]` and `hypotheses[i]`.

    Tokens keep their case and punctuation, for the tagger. Words are the tokens with a letter or digit, in
    lower case. Both are stored end to end, with the position at which each sentence starts.
    """

    def __init__(self, premises: Sequence[str], hypotheses: Sequence[str]) -> None:
        sentence_ids: dict[str, int] = {}
        self.premises, self.hypotheses = _number(premises, sentence_ids), _number(hypotheses, sentence_ids)
        self.sentences = list(sentence_ids)

        lengths = []

        def counted(sentence: str) -> list[str]:
            tokens = tokenize(sentence)
            lengths.append(len(tokens))
            return tokens

        token_ids: dict[str, int] = {}
        self.tokens = _number(chain.from_iterable(map(counted, self.sentences)), token_ids)
        self.token_starts = np.concatenate([[0], np.cumsum(lengths)])
        self.token_texts = list(token_ids)

        word_ids: dict[str, int] = {}
        word_of = [word_ids.setdefault(t.lower(), len(word_ids)) if is_word(t) else -1 for t in token_ids]
        as_words = np.array(word_of, np.int32)[self.tokens]
        self.is_word = as_words >= 0
        self.words = as_words[self.is_word]
        self.vocabulary = list(word_ids)
        self.starts = np.concatenate([[0], np.cumsum(self.is_word)])[self.token_starts]
        self.lengths = np.diff(self.starts)

    def __len__(self) -> int:
        return len(self.premises)

    def sentence_words(self, sentence: int) -> list[int]:
        return list(self.words[self.starts[sentence] : self.starts[sentence + 1]].tolist())

    def count(self, items: Array) -> Any:
        """A sentence-by-item matrix from one item for each word position. A negative item is left out."""
        present = items >= 0
        starts = np.concatenate([[0], np.cumsum(present)])[self.starts]
        shape = len(self.sentences), int(items.max(initial=0)) + 1
        matrix = sparse.csr_matrix((np.ones(int(present.sum()), np.float32), items[present], starts), shape=shape)
        matrix.sum_duplicates()
        return matrix

    @cached_property
    def word_counts(self) -> Any:
        return self.count(self.words)

    def longer_ngrams(self, shorter: Array) -> Array:
        """From the id of the n-gram that ends at each word position to that of the (n + 1)-gram. -1 means none."""
        before = np.roll(shorter, 1).astype(np.int64)
        before[self.starts[:-1][self.lengths > 0]] = -1
        exists = before >= 0
        ids = np.full(len(shorter), -1, np.int32)
        ids[exists] = np.unique(before[exists] * len(self.vocabulary) + self.words[exists], return_inverse=True)[1]
        return ids

    @cached_property
    def unspaced(self) -> Array:
        """A mask of the word positions that hold one character of a script without spaces."""
        return np.asarray(np.array(list(map(is_unspaced, self.vocabulary)), bool)[self.words])

    @cached_property
    def terms(self) -> Terms:
        """The words, the signs and the traits of form. In a script without spaces, runs of characters too."""
        parts = [self.word_counts]
        names = list(self.vocabulary)
        if self.unspaced.any():
            continues = self.unspaced & (np.diff(np.flatnonzero(self.is_word), prepend=-2) == 1)
            ngrams = np.where(self.unspaced, self.words, -1)
            for length in (2, 3):
                ngrams = np.where(continues, self.longer_ngrams(ngrams), -1)
                ends = np.flatnonzero(ngrams >= 0)
                _, first, ngrams[ends] = np.unique(ngrams[ends], return_index=True, return_inverse=True)
                spans = self.words[ends[first, None] + np.arange(1 - length, 1)].tolist()
                names += ["".join(self.vocabulary[word] for word in span) for span in spans]
                parts.append(self.count(ngrams)[:, : len(first)])
        signs = [number for number, text in enumerate(self.token_texts) if not is_word(text) and text != "."]
        shape = len(self.sentences), len(self.token_texts)
        tokens = sparse.csr_matrix((np.ones(len(self.tokens), np.float32), self.tokens, self.token_starts), shape)
        parts += [tokens[:, signs], traits(self.sentences)]
        names += [*(f'"{self.token_texts[sign]}"' for sign in signs), *TRAIT_NAMES]
        present = sparse.hstack(parts, "csr")
        present.sum_duplicates()
        return Terms(present.sign(), names)

    def word_share(self, words: Array, rows: int) -> float:
        """Of the words in the first rows, the share that a mask over the vocabulary covers."""
        sentences = np.concatenate([self.premises[:rows], self.hypotheses[:rows]])
        counts = self.word_counts.T @ np.bincount(sentences, minlength=len(self.sentences))
        return float(counts[words].sum() / max(counts.sum(), 1))
