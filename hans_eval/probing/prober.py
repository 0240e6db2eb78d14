"""Parse documents a block at a time, and set the traps that each sentence allows."""

import hashlib
import heapq
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from hans_errors import HansError
from hans_eval.errors import check_whole_number, require_extra
from hans_eval.probing.clauses import Clause, Embedded, content_lemmas, read_sentence
from hans_eval.probing.documents import SENTENCE_END, Documents, Paragraph
from hans_eval.probing.traps import KINDS, RULES_VERSION, Couple, Kind, Material, couples
from hans_eval.spacy_pipelines import MIN_STOP_WORD_SHARE, default_pipeline, load_pipeline, pipeline_name
from hans_eval.terminal import progress_bar
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT

MIN_SENTENCES = 5
_CHARACTERS_PER_BLOCK = 40_000  # whose parses are in memory at once
_SENTENCES_PER_POOL = 300  # from which a sentence's partners are drawn
_PARTNER_DRAWS = 30
_MAX_PARTNER_WORDS = 16
_MAX_RESTATED = 0.5  # of a clause's content words, in another sentence of its paragraph
_WORD = re.compile(r"\w+")
_parsing = Lock()  # a pipeline has one memory zone
_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class ProbeOptions:
    """`hans_eval.probe` says what each one means."""

    context: bool = False
    sample: int | None = None
    seed: int = 0
    spacy_model: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        check_whole_number("The seed", self.seed, 0)
        if self.sample is not None:
            check_whole_number("The sample size", self.sample, 1)


class Probe(NamedTuple):
    """A row of the output."""

    pair_id: str
    premise: str
    hypothesis: str
    label: str
    heuristic: str
    subcase: str
    source: str
    sentence: str


class _Usable(NamedTuple):
    number: int  # among all sentences read
    source: str
    text: str
    parts: Clause | Embedded
    before: str  # the rest of its paragraph, if that is wanted
    after: str
    neighbours: list[frozenset[str]]  # the content words of each sentence there

    @property
    def clause(self) -> Clause:
        return self.parts.clause if isinstance(self.parts, Embedded) else self.parts

    def restates(self, clause: Clause) -> bool:
        """Whether the paragraph may assert that clause elsewhere, which would make a trap true."""
        return any(len(clause.lemmas & other) > _MAX_RESTATED * len(clause.lemmas) for other in self.neighbours)


@lru_cache(maxsize=1)
def _parser(source: str) -> Any:
    nlp = load_pipeline(source, exclude=["ner", "senter"])
    if nlp.lang != "en" or not {"parser", "lemmatizer"} <= set(nlp.pipe_names):
        problem = f"{pipeline_name(nlp)} is no English pipeline with a parser and a lemmatizer."
        raise HansError(problem, fix="Leave out <spacy_model>.")
    return nlp


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _is_english(text: str) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    words = _words(text)
    return sum(word in STOP_WORDS for word in words) >= MIN_STOP_WORD_SHARE * len(words)


def _blocks(paragraphs: Iterable[Paragraph]) -> Iterator[list[Paragraph]]:
    block: list[Paragraph] = []
    size = 0
    for paragraph in paragraphs:
        block.append(paragraph)
        size += len(paragraph.text)
        if size > _CHARACTERS_PER_BLOCK:
            yield block
            block, size = [], 0
    yield block


def _has_equal_overlap(couple: Couple) -> bool:
    in_trap, in_twin = (len(set(_words(hypothesis)) - set(_words(premise))) for premise, hypothesis in couple)
    return in_trap == in_twin


class Prober:
    """Its counts are complete once `probes` has been gone through."""

    def __init__(self, documents: Documents, options: ProbeOptions, wanted: Mapping[str, Kind] = KINDS) -> None:
        require_extra("probe", "Probing a text")
        self.documents = documents
        self.options = options
        self._wanted = wanted
        self._nlp = _parser(options.spacy_model or default_pipeline())
        self.parser_name = pipeline_name(self._nlp)
        self._digest = hashlib.sha256()
        self._seen: set[bytes] = set()
        self._last_place, self._sentences_there = "", 0
        self._characters = self._english_characters = 0
        self.read = 0
        self.used = 0
        self.kinds: Counter[str] = Counter()

    @property
    def text_hash(self) -> str:
        return self._digest.hexdigest()[:12]

    def _source(self, place: str) -> str:
        self._sentences_there = self._sentences_there + 1 if place == self._last_place else 1
        self._last_place = place
        return place if self._sentences_there == 1 else f"{place}, sentence {self._sentences_there}"

    def _is_new(self, text: str) -> bool:
        key = hashlib.blake2b(" ".join(_words(text)).encode(), digest_size=8).digest()
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _usable_in(self, paragraph: Paragraph, doc: Any) -> Iterator[_Usable]:
        sentences = list(doc.sents)
        for at, sentence in enumerate(sentences):
            self.read += 1
            source = self._source(paragraph.place_at(sentence.start_char))
            before, after = doc.text[: sentence.start_char], doc.text[sentence.end_char :]
            # Otherwise it may be the end of a sentence, or stand inside a quotation.
            starts_anew = not before or (SENTENCE_END.search(before[-6:].rstrip()) and before.count('"') % 2 == 0)
            parts = read_sentence(sentence) if starts_anew and not after[:2].strip().islower() else None
            if parts is None:
                continue
            usable = _Usable(self.read, source, sentence.text, parts, "", "", [])
            if self.options.context:
                neighbours = list(map(content_lemmas, sentences[:at] + sentences[at + 1 :]))
                usable = usable._replace(before=before, after=after, neighbours=neighbours)
            if usable.clause.lemmas and not usable.restates(usable.clause) and self._is_new(sentence.text):
                yield usable

    def _usable(self) -> Iterator[_Usable]:
        with progress_bar("Parsing", None, "sentence", self.options.progress, delay=1) as bar:
            for block in _blocks(own for own in self.documents if self._is_new("paragraph " + own.text)):
                texts = [paragraph.text.encode(errors="replace") for paragraph in block]
                self._digest.update(b"".join(text + b"\n" for text in texts))
                size = sum(map(len, texts))
                self._characters += size
                if not _is_english(" ".join(paragraph.text for paragraph in block)):
                    continue
                self._english_characters += size
                with _parsing, self._nlp.memory_zone():
                    docs = self._nlp.pipe(map(bytes.decode, texts), batch_size=64)
                    found = [usable for parsed in zip(block, docs) for usable in self._usable_in(*parsed)]
                bar.update(self.read - bar.n)
                yield from found

    def _couples_of(self, usable: _Usable, pool: Sequence[Clause]) -> dict[str, Couple]:
        uniform = random.Random(f"{self.options.seed} {usable.text}").random  # whose stream Python promises to keep

        def choose(choices: Sequence[_T]) -> _T:
            return choices[int(uniform() * len(choices))]

        own = usable.clause
        drawn = [choose(pool) for _ in range(_PARTNER_DRAWS if pool else 0)]
        others = [other for other in drawn if not other.lemmas & own.lemmas and not usable.restates(other)]
        if not others:
            return {}
        other = next((other for other in others if other.text.count(" ") < _MAX_PARTNER_WORDS), others[0])
        is_plural = own.subject and own.subject.is_plural
        alike = [other for other in others if other.subject and other.subject.is_plural == is_plural]
        made = couples(Material(usable.text, usable.parts, other, alike, choose), self._wanted)
        in_place = {
            kind: Couple(*((usable.before + premise + usable.after, hypothesis) for premise, hypothesis in couple))
            for kind, couple in made.items()
        }
        return {kind: couple for kind, couple in in_place.items() if _has_equal_overlap(couple)}

    def _all_couples(self) -> Iterator[tuple[Probe, Probe]]:
        sentences = self._usable()
        pool: list[Clause] = []
        fruitful = 0
        while batch := list(islice(sentences, _SENTENCES_PER_POOL)):
            pool = [*pool, *(usable.parts for usable in batch if isinstance(usable.parts, Clause))][
                -_SENTENCES_PER_POOL:
            ]
            for usable in batch:
                made = self._couples_of(usable, pool)
                fruitful += bool(made)
                for kind, (trap, twin) in made.items():
                    name = f"probe{RULES_VERSION}{'c' * self.options.context}-{usable.number}-{kind}"
                    about = self._wanted[kind].heuristic, kind, usable.source, usable.text
                    yield (
                        Probe(f"{name}-trap", *trap, LABELS[NON_ENTAILMENT], *about),
                        Probe(f"{name}-twin", *twin, LABELS[ENTAILMENT], *about),
                    )
        self._check_enough(fruitful)

    def _check_enough(self, fruitful: int) -> None:
        name = self.documents.name
        if 2 * self._english_characters < self._characters:
            raise HansError(f"{name} does not look like English prose, and the traps are made for that only.")
        if fruitful < MIN_SENTENCES:
            raise HansError(
                f"There is too little to probe in {name}: {fruitful} of its {self.read:,} sentence(s) can carry a "
                f"trap, and at least {MIN_SENTENCES} must.",
                fix="Give more English text, with plain statements that start with their subject.",
            )

    def probes(self) -> Iterator[Probe]:
        """In the text's order, each trap before its twin."""
        found: Iterable[tuple[Probe, Probe]] = self._all_couples()
        if self.options.sample is not None:
            uniform = random.Random(self.options.seed).random
            drawn = heapq.nsmallest(-(-self.options.sample // 2), enumerate(found), key=lambda _: uniform())
            found = [couple for _, couple in sorted(drawn)]
        last_source = None
        for trap, twin in found:
            self.used += trap.source != last_source
            last_source = trap.source
            self.kinds[trap.subcase] += 1
            yield from (trap, twin)
