"""Splitting documents and answers into sentences."""

import re
from itertools import pairwise
from typing import NamedTuple

from sentencex import get_sentence_boundaries

_CITATION = r"\[(?:\^?\d{1,3}(?:[,\u2013-] ?\d{1,3})*|[a-z]|citation needed|note \d+)\]"
# After a mark or a space, or at the end of a clause. Elsewhere it may be an index, as in x[1].
CITATION_MARK = re.compile(rf"(?: |(?<!\w))(?:{_CITATION})+(?!\()|(?:{_CITATION})+(?=[.,;:](?:\s|$))")
_LINE_MARK = r"[ \t]*(?:[-*+\u2022>]|#{1,6}|\d{1,3}[.)])[ \t]+"
# The splitter would keep a whole quotation or bracket in one piece, and one stray mark can open a long one.
_HIDDEN = re.compile(r"[\"`\u201c\u201d\u2018()\r\ud800-\udfff]|(?<!\w)['\u2019]|['\u2019](?!\w)")
# The splitter reads on over a line's end. A heading, a table's row or a short line is not wrapped text.
_WHOLE_LINE = re.compile(r"(?m)^(?:[#|].*\n|.{0,59}\n(?![ \t]*[a-z]))")
_OPENING_MARKS = re.compile(r"(?<=\s)[\"`\u201c\u2018(']+$")
_WORD = re.compile(r"\S{1,20}")
_LONGEST, _PIECE = 90, 60  # words


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def _starts(text: str) -> list[int]:
    starts = {found["start_index"] for found in get_sentence_boundaries("en", _HIDDEN.sub(" ", text))}
    starts |= {line.end() for line in _WHOLE_LINE.finditer(text)}
    starts |= {mark.start() for mark in re.finditer(f"(?m)^{_LINE_MARK}", text)}
    marks = {start: _OPENING_MARKS.search(text, max(0, start - 4), start) for start in starts}
    return sorted({0, *(mark.start() if mark else start for start, mark in marks.items())})


def _pieces(text: str, start: int, end: int) -> list[Span]:
    """Without the space around it. Text that runs on, such as a page's menu, is divided evenly."""
    words = list(_WORD.finditer(text, start, end))
    count = 1 if len(words) <= _LONGEST else -(-len(words) // _PIECE)
    bounds = [len(words) * piece // count for piece in range(count + 1)]
    return [Span(words[first].start(), words[after - 1].end()) for first, after in pairwise(bounds)]


def split_sentences(text: str) -> list[Span]:
    """Each has a letter or a digit. A mere number, as in a list, belongs to what follows it."""
    spans: list[Span] = []
    start = 0
    for end in [*_starts(text)[1:], len(text)]:
        content = CITATION_MARK.sub("", text[start:end])
        if end == len(text) or not re.fullmatch(r"\s*\d{1,2}[.)] *", content):
            spans += _pieces(text, start, end) if re.search(r"[^\W_]", content) else []
            start = end
    return spans


def plain_sentence(sentence: str) -> str:
    """For a model: on one line, without the marks of lists, emphasis and citations."""
    bare = CITATION_MARK.sub("", re.sub(rf"^{_LINE_MARK}|\*\*", "", sentence))
    return " ".join(bare.encode(errors="replace").decode().split()) or sentence
