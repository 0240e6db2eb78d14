"""Part-of-speech tags and word vectors from a spaCy pipeline."""

from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

import joblib
import numpy as np

from hans_errors import Message
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.common.errors import MissingExtraError, install_hint
from hans_eval.common.spacy_pipelines import MIN_STOP_WORD_SHARE, default_pipeline, load_pipeline, pipeline_name
from hans_eval.common.terminal import progress_bar
from hans_scoring import Array

TAGS = (
    "X", "NOUN", "VERB", "ADJ", "ADV", "ADP", "AUX", "CCONJ", "DET", "INTJ",
    "NUM", "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM",
)  # fmt: skip
_TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
_GET_LARGE = "Run: python -m spacy download en_core_web_lg"

_SENTENCES_PER_TASK = 2000
_MIN_SENTENCES_PER_WORKER = 5000  # each worker has to load the pipeline
_MAX_WORKERS = 4  # and holds its own copy of the vectors


class Pipeline(NamedTuple):
    source: str
    name: str  # with its version
    no_tags: str | None  # why not, with the fix
    no_vectors: str | None
    doubt: str | None = None  # a warning


@lru_cache(maxsize=1)
def _load(source: str) -> Any:
    return load_pipeline(source, exclude=["parser", "senter", "ner", "lemmatizer"])


def release_pipeline() -> None:
    _load.cache_clear()


def _is_english(corpus: Corpus, rows: int) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    return corpus.word_share(np.array([word in STOP_WORDS for word in corpus.vocabulary]), rows) >= MIN_STOP_WORD_SHARE


def find_pipeline(source: str | None, corpus: Corpus, rows: int) -> Pipeline:
    """Find the pipeline, and check that it suits the language of the corpus's first `rows` rows."""
    if find_spec("spacy") is None:
        problem = f"spaCy is not installed. {install_hint('audit')}"
        return Pipeline("", "", problem, problem)
    is_english = _is_english(corpus, rows)
    if source is None and not is_english:
        problem = Message("The text does not look like English.", "Give <spacy_model> a pipeline for its language.")
        return Pipeline("", "", problem, problem)
    source = source or default_pipeline()
    try:
        nlp = _load(source)
    except MissingExtraError as error:
        return Pipeline(source, "", str(error), str(error))
    name = pipeline_name(nlp)
    no_tags = None if nlp("Dogs bark.").has_annotation("POS") else f"{name} has no tagger. {_GET_LARGE}"
    no_vectors = None if nlp.vocab.vectors.size else f"{name} has no word vectors. {_GET_LARGE}"
    doubt = f"The text does not look like English, and {name} is for English. Its tags and vectors may mean little."
    return Pipeline(source, name, no_tags, no_vectors, doubt if nlp.lang == "en" and not is_english else None)


def word_vectors(pipeline: Pipeline, corpus: Corpus) -> Array:
    """A vector for each word of the vocabulary. A word that the pipeline lacks gets zeros."""
    vocab = _load(pipeline.source).vocab
    forms = (word if vocab.has_vector(word) else word.capitalize() for word in corpus.vocabulary)
    return np.array([vocab.get_vector(form) for form in forms], np.float32)


def _tag(source: str, tokens: list[str], bounds: list[int]) -> Array:
    from spacy.tokens import Doc

    nlp = _load(source)
    docs = (Doc(nlp.vocab, words=tokens[start:end]) for start, end in pairwise(bounds))
    return np.array([_TAG_IDS.get(token.pos_, 0) for doc in nlp.pipe(docs, batch_size=64) for token in doc], np.int8)


def tag_words(pipeline: Pipeline, corpus: Corpus, show_progress: bool) -> Array:
    """The tag at each word position of the corpus."""
    total = len(corpus.sentences)

    def tasks() -> Iterator[Any]:
        for first in range(0, total, _SENTENCES_PER_TASK):
            bounds = corpus.token_starts[first : first + _SENTENCES_PER_TASK + 1]
            tokens = [corpus.token_texts[token] for token in corpus.tokens[bounds[0] : bounds[-1]].tolist()]
            yield joblib.delayed(_tag)(pipeline.source, tokens, (bounds - bounds[0]).tolist())

    workers = max(1, min(joblib.cpu_count(), _MAX_WORKERS, total // _MIN_SENTENCES_PER_WORKER))
    if workers > 1:
        release_pipeline()
    parts = []
    with progress_bar("Tagging", total, "sentence", show_progress) as bar:
        for tags in joblib.Parallel(workers, return_as="generator", batch_size=1, idle_worker_timeout=10)(tasks()):
            parts.append(tags)
            bar.update(min(_SENTENCES_PER_TASK, total - bar.n))
    return np.asarray(np.concatenate(parts)[corpus.is_word])
