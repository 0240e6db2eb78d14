"""Parse documents a block at a time, and set the traps that each sentence allows."""

import hashlib
import heapq
import random
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from threading import Lock
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hans_errors import HansError
from hans_eval.commands.probe.clauses import Clause, Embedded, content_lemmas, read_sentence
from hans_eval.commands.probe.documents import SENTENCE_END, Documents, Paragraph
from hans_eval.commands.probe.fact_traps import ALL_KINDS, FACT_KINDS, STRAINS, Choose, fact_couples, strained
from hans_eval.commands.probe.facts import Facts, is_statement, read_facts
from hans_eval.commands.probe.traps import RULES_VERSION, Couple, Kind, Material, couples
from hans_eval.common.errors import check_whole_number, counted, require_extra
from hans_eval.common.spacy_pipelines import MIN_STOP_WORD_SHARE, default_pipeline, load_pipeline, pipeline_name
from hans_eval.common.terminal import progress_bar
from hans_eval.data.trap_kinds import FAR_EVIDENCE
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT

# Why a sentence gives no trap.
NO_STATEMENT = "no whole statement, such as a heading, a question or a command"
REPEATED = "said before"
NOTHING_SAFE = "no change to it has a sure label"
GIVEN_BACK = "the rest of its paragraph could make the trap true"
_CHARACTERS_PER_BLOCK = 40_000  # whose parses are in memory at once
_SENTENCES_PER_POOL = 300  # from which a sentence's partners are drawn
_PARTNER_DRAWS = 30
_SENTENCES_TO_FILL = 40  # that are tried for the text before far evidence
_MAX_PARTNER_WORDS = 16
_MAX_RESTATED = 0.5  # of a clause's content words, in another sentence of its paragraph
_WORD = re.compile(r"\w+")
_parsing = Lock()  # a pipeline has one memory zone
_T = TypeVar("_T")
_Made: TypeAlias = dict[str, tuple[str, Couple]]  # each with its kind, by its name in an id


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
    parts: Clause | Embedded | None
    facts: Facts | None
    lemmas: frozenset[str]  # of its content words
    before: str  # the rest of its paragraph, if that is wanted
    after: str
    neighbours: list[frozenset[str]]  # the content words of each sentence there

    def restates(self, lemmas: frozenset[str]) -> bool:
        """Whether the paragraph may assert those words elsewhere, which would make a trap true."""
        return any(len(lemmas & other) > _MAX_RESTATED * len(lemmas) for other in self.neighbours)

    def in_place(self, couple: Couple) -> Couple | None:
        """A sentence that was rewritten may not be followed by any, which could take the old one for granted."""
        is_as_written = couple.trap[0].startswith(self.text)
        if self.after.strip() and not is_as_written:
            return None
        if not self.after.strip():
            return Couple(*((self.before + premise, hypothesis) for premise, hypothesis in couple))
        if not couple.twin[0].startswith(self.text):
            return None
        paragraph = (self.before + self.text + self.after).rstrip()
        return Couple(*((paragraph + premise[len(self.text) :], hypothesis) for premise, hypothesis in couple))


@lru_cache(maxsize=1)
def _parser(source: str) -> Any:
    nlp = load_pipeline(source, exclude=["ner", "senter"])
    if nlp.lang != "en" or not {"parser", "lemmatizer"} <= set(nlp.pipe_names):
        problem = f"{pipeline_name(nlp)} is no English pipeline with a parser and a lemmatizer."
        raise HansError(problem, fix="Leave out <spacy_model>.")
    return nlp


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _stop_words() -> set[str]:
    from spacy.lang.en.stop_words import STOP_WORDS

    return STOP_WORDS


def _is_english(text: str) -> bool:
    words = _words(text)
    stop_words = _stop_words()
    return sum(word in stop_words for word in words) >= MIN_STOP_WORD_SHARE * len(words)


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

    def __init__(self, documents: Documents, options: ProbeOptions, wanted: Mapping[str, Kind] = ALL_KINDS) -> None:
        require_extra("probe", "Probing a text")
        self.documents = documents
        self.options = options
        self._wanted = wanted
        self._wants_facts = not wanted.keys().isdisjoint(FACT_KINDS)
        self._nlp = _parser(options.spacy_model or default_pipeline())
        self.parser_name = pipeline_name(self._nlp)
        self._digest = hashlib.sha256()
        self._seen: set[bytes] = set()
        self._last_place, self._sentences_there = "", 0
        self._characters = self._english_characters = 0
        self.read = 0
        self.used = 0
        self.kinds: Counter[str] = Counter()
        self.possible: set[str] = set()  # the kinds that the text gave, before any sample
        self.skipped: Counter[str] = Counter()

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
            if not (starts_anew and not after[:2].strip().islower() and is_statement(sentence)):
                self.skipped[NO_STATEMENT] += 1
                continue
            facts = read_facts(sentence) if self._wants_facts else None
            lemmas = content_lemmas(sentence)
            usable = _Usable(self.read, source, sentence.text, read_sentence(sentence), facts, lemmas, "", "", [])
            if self.options.context:
                neighbours = list(map(content_lemmas, sentences[:at] + sentences[at + 1 :]))
                usable = usable._replace(before=before, after=after, neighbours=neighbours)
            if not lemmas or not (usable.parts or usable.facts):
                self.skipped[NOTHING_SAFE] += 1
            elif usable.restates(lemmas):
                self.skipped[GIVEN_BACK] += 1
            elif not self._is_new(sentence.text):
                self.skipped[REPEATED] += 1
            else:
                yield usable

    def _usable(self) -> Iterator[_Usable]:
        with progress_bar("Parsing", None, "sentence", self.options.progress, delay=1) as bar:
            new = (paragraph for paragraph in self.documents if self._is_new("paragraph " + paragraph.text))
            for block in _blocks(new):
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

    def _of_clause(self, usable: _Usable, pool: Sequence[_Usable], choose: Any) -> dict[str, Couple]:
        if usable.parts is None:
            return {}
        clause = usable.parts.clause if isinstance(usable.parts, Embedded) else usable.parts
        clauses = [other.parts for other in pool if isinstance(other.parts, Clause)]
        if not clauses:
            return {}
        drawn = [choose(clauses) for _ in range(_PARTNER_DRAWS)]
        others = [other for other in drawn if not other.lemmas & clause.lemmas and not usable.restates(other.lemmas)]
        if not others or not clause.lemmas or usable.restates(clause.lemmas):
            return {}
        other = next((other for other in others if other.text.count(" ") < _MAX_PARTNER_WORDS), others[0])
        is_plural = clause.subject and clause.subject.is_plural
        alike = [other for other in others if other.subject and other.subject.is_plural == is_plural]
        return couples(Material(usable.text, usable.parts, other, alike, choose), self._wanted)

    def _strained(self, made: Mapping[str, Couple], usable: _Usable, pool: Sequence[_Usable], choose: Choose) -> _Made:
        """Repeat one couple, preferably a changed fact, under each strain. In a paragraph, evidence is far already."""
        if not made or not self._wanted.keys() >= STRAINS.keys():
            return {}
        base = choose([kind for kind in made if kind in FACT_KINDS] or list(made))
        # Only statements that share no name, number or other content word with the claims.
        claims = {word for _, hypothesis in made[base] for word in _words(hypothesis)} - _stop_words()
        start = bisect_right(pool, usable.number, key=lambda other: other.number)
        others = islice(chain(pool[start:], pool[:start]), _SENTENCES_TO_FILL)
        unrelated = [
            other.text for other in others if not other.lemmas & usable.lemmas and claims.isdisjoint(_words(other.text))
        ]
        found = strained(made[base], unrelated, choose)
        return {
            f"{base}_{kind}": (kind, couple)
            for kind, couple in found.items()
            if not (kind == FAR_EVIDENCE and self.options.context)
        }

    def _couples_of(self, usable: _Usable, pool: Sequence[_Usable]) -> _Made:
        uniform = random.Random(f"{self.options.seed} {usable.text}").random  # whose stream Python promises to keep

        def choose(choices: Sequence[_T]) -> _T:
            return choices[int(uniform() * len(choices))]

        alone = self._of_clause(usable, pool, choose)
        if usable.facts:
            alone |= fact_couples(usable.text, usable.facts, usable.before + usable.text + usable.after, choose)
        in_place = {kind: usable.in_place(couple) for kind, couple in alone.items() if kind in self._wanted}
        safe = {kind: couple for kind, couple in in_place.items() if couple and _has_equal_overlap(couple)}
        if not safe:
            self.skipped[GIVEN_BACK if None in in_place.values() else NOTHING_SAFE] += 1
        made = {kind: (kind, couple) for kind, couple in safe.items()} | self._strained(safe, usable, pool, choose)
        return {name: (kind, couple) for name, (kind, couple) in made.items() if _has_equal_overlap(couple)}

    def _groups_of(self, usable: _Usable, pool: Sequence[_Usable]) -> Iterator[list[tuple[Probe, Probe]]]:
        """Each group is a couple with its strained repeats, which say nothing without it."""
        groups: dict[str, list[tuple[Probe, Probe]]] = {}
        context_mark = "c" if self.options.context else ""
        for name, (kind, (trap, twin)) in self._couples_of(usable, pool).items():
            self.possible.add(kind)
            start = f"probe{RULES_VERSION}{context_mark}-{usable.number}-{name}"
            about = self._wanted[kind].heuristic, kind, usable.source, usable.text
            groups.setdefault(name.removesuffix(f"_{kind}"), []).append(
                (
                    Probe(f"{start}-trap", *trap, LABELS[NON_ENTAILMENT], *about),
                    Probe(f"{start}-twin", *twin, LABELS[ENTAILMENT], *about),
                )
            )
        yield from groups.values()

    def _all_groups(self) -> Iterator[list[tuple[Probe, Probe]]]:
        sentences = self._usable()
        pool: list[_Usable] = []
        while batch := list(islice(sentences, _SENTENCES_PER_POOL)):
            pool = [*pool, *batch][-_SENTENCES_PER_POOL:]
            for usable in batch:
                yield from self._groups_of(usable, pool)
        self._check_enough()

    def _check_enough(self) -> None:
        name = self.documents.name
        if 2 * self._english_characters < self._characters:
            raise HansError(f"{name} does not look like English prose, and the traps are made for that only.")
        if not self.possible:
            reasons = "".join(f" {count:,}: {reason}." for reason, count in self.skipped.most_common())
            problem = f"There is too little to probe in {name}: no trap fits its {counted(self.read, 'sentence')}."
            raise HansError(problem + reasons, fix="Give more English text, with plain statements.")

    def _couples(self) -> Iterator[tuple[Probe, Probe]]:
        if self.options.sample is None:
            return chain.from_iterable(self._all_groups())
        wanted = -(-self.options.sample // 2)
        uniform = random.Random(self.options.seed).random
        drawn = heapq.nsmallest(wanted, enumerate(self._all_groups()), key=lambda _: uniform())
        placed = [((number, at), couple) for number, group in drawn for at, couple in enumerate(group)]
        return (couple for _, couple in sorted(placed[:wanted]))

    def probes(self) -> Iterator[Probe]:
        """In the text's order, each trap before its twin."""
        last_source = None
        for trap, twin in self._couples():
            if trap.source != last_source:
                self.used += 1
            last_source = trap.source
            self.kinds[trap.subcase] += 1
            yield from (trap, twin)
