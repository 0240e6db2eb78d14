"""Splitting documents and answers into sentences."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sentencex import get_sentence_boundaries

_CITATION = r"\[(?i:(?:\^|source ?|doc ?|note )?\d{1,3}|citation needed)\]|\u3010[\d:]+\u2020[\w.]+\u3011"
# Not straight after a word, where it may be an index, and not with a comma in it, which may be a range.
CITATION_MARK = re.compile(rf"(?: |(?<![\w\]]))(?:{_CITATION})+(?!\()")
_LINE_MARK = re.compile(r"[ \t]*(?:[-*+\u2022]|(?P<heading>#{1,6}|>)|(?P<number>\d{1,3})[.)])[ \t]+")
_MARK_OF_NO_MEANING = re.compile(r"^(?:[*\u2022>]|#{1,6}|[-+](?!\s+\d))\s+|(?<!\w)\*\*(?=\S)|(?<=\S)\*\*(?!\w)")
# The splitter would keep a whole quotation or bracket in one piece, and one stray mark can open a long one.
_HIDDEN = re.compile(r"[\"`\u201c\u201d\u2018()\r\n\ud800-\udfff]|(?<!\w)['\u2019]|['\u2019](?!\w)")
_OPENING_MARKS = re.compile(r"(?<=\s)[\"`\u201c\u2018(']+$")
_WORD = re.compile(r"\S{1,20}")
_LONGEST, _PIECE = 90, 60  # words
_FULL_LINE, _WIDEST_WRAPPING = 0.75, 80  # of a paragraph's width; characters


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Sentence(NamedTuple):
    span: Span
    lead: Span | None = None  # the words before its list, such as "It is not safe for:"

    @property
    def spans(self) -> list[Span]:
        return [self.lead, self.span] if self.lead else [self.span]

    def plain(self, text: str) -> str:
        """For a model: on one line, without the marks of lists, emphasis and citations."""
        parts = (CITATION_MARK.sub("", _MARK_OF_NO_MEANING.sub("", span.of(text))) for span in self.spans)
        return " ".join(" ".join(parts).encode(errors="replace").decode().split()) or self.span.of(text)


class _Block(NamedTuple):
    """Lines that belong together, such as a wrapped paragraph or one item of a list."""

    span: Span
    is_item: bool


def _goes_on(before: str, line: str, width: int) -> bool:
    """A line that stops early is a heading or an entry, unless it ends in a colon or the next one starts small."""
    is_full = len(before) + len(line.partition(" ")[0]) > _FULL_LINE * min(width, _WIDEST_WRAPPING)
    return not before.startswith(("#", "|")) and (is_full or before.endswith((":", ",")) or line[0].islower())


def _blocks(text: str) -> Iterator[_Block]:
    last_number = 0
    for paragraph in re.finditer(r"(?m)(?:^[^\S\n]*\S.*\n?)+", text):
        lines = list(re.compile(r"[^\n]+").finditer(text, *paragraph.span()))
        width = max(len(line[0].strip()) for line in lines)
        blocks: list[_Block] = []
        for at, line in enumerate(lines):
            mark = _LINE_MARK.match(line[0])
            start = line.start()
            if mark and mark["number"]:  # only a list's next number is a mark. Any other is a fact.
                if int(mark["number"]) in (1, last_number + 1):
                    last_number = int(mark["number"])
                    start += mark.end()
                else:
                    mark = None
            if not mark and blocks and _goes_on(lines[at - 1][0].strip(), line[0].strip(), width):
                blocks[-1] = blocks[-1]._replace(span=Span(blocks[-1].span.start, line.end()))
            else:
                blocks.append(_Block(Span(start, line.end()), bool(mark and not mark["heading"])))
        yield from blocks


def _pieces(text: str, start: int, end: int) -> list[Span]:
    """The span without the space around it. Text that runs on, such as a page's menu, is divided evenly."""
    words = list(_WORD.finditer(text, start, end))
    count = 1 if len(words) <= _LONGEST else -(-len(words) // _PIECE)
    bounds = [len(words) * piece // count for piece in range(count + 1)]
    return [Span(words[first].start(), words[after - 1].end()) for first, after in pairwise(bounds)]


def _sentences_in(text: str, block: Span) -> list[Span]:
    """Each sentence has a letter or a digit. Marks between two sentences belong to the first."""
    block_text = block.of(text)
    starts: list[int] = []
    for found in get_sentence_boundaries("en", _HIDDEN.sub(" ", block_text)):
        start, end = found["start_index"], found["end_index"]
        if not re.search(r"[^\W_]", CITATION_MARK.sub("", block_text[start:end])):
            continue
        if not starts:
            start = 0
        elif opening := _OPENING_MARKS.search(block_text, max(0, start - 4), start):
            start = opening.start()
        starts.append(block.start + start)
    return [piece for start, end in pairwise([*starts, block.end]) for piece in _pieces(text, start, end)]


def split_sentences(text: str) -> list[Sentence]:
    """An item of a list is read after the words that lead to the list, and those are not read alone."""
    sentences: list[Sentence] = []
    lead = None
    for block in _blocks(text):
        spans = _sentences_in(text, block.span)
        if not block.is_item:
            lead = None
        elif spans and sentences and sentences[-1].span.of(text).rstrip("*").endswith(":"):
            # A list inside a list keeps the outer lead, as a sentence of its own.
            lead = (sentences[-1] if sentences[-1].lead else sentences.pop()).span
        sentences += [Sentence(span, None if at else lead) for at, span in enumerate(spans)]
    return sentences
