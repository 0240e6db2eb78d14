"""Splitting text into sentences."""

import math
import re
from itertools import pairwise

from sentencex import get_sentence_boundaries

_CITATION = r"\[(?i:(?:\^|source ?|doc ?|note )?\d{1,3}|citation needed)\]|\u3010[\d:]+\u2020[\w.]+\u3011"
# In a document. Not straight after a word, where it may be an index, and not with a comma, which may be a range.
CITATION_MARK = re.compile(rf"(?: |(?<![\w\]]))(?:{_CITATION})+(?!\()")
# The splitter would keep a whole quotation or bracket in one piece, and one stray mark can open a long one.
_HIDDEN = re.compile(r"[\"`\u201c\u201d\u2018()]|(?<!\w)['\u2019]|['\u2019](?!\w)")
_OPENING_MARKS = re.compile(r"(?<=\s)[\"`\u201c\u2018(']+$")
_NO = re.compile(r" ?No\. (?=[^\W\d])")  # which the splitter takes to be short for number
# After abbreviations that it does not know, and inside a number of tokenised text, such as "98. 7".
_GOES_ON = re.compile(r"(?<=Ms\. )|(?<=approx\. )|(?<=\d\. )(?<!\d{4}\. )(?=\d)")
_WORD = re.compile(r"\S{1,20}")
_LONGEST, _PIECE = 90, 60  # words


def _pieces(sentence: str) -> list[str]:
    """Text that runs on, such as a page's menu, is divided evenly."""
    words = list(_WORD.finditer(sentence))
    count = 1 if len(words) <= _LONGEST else math.ceil(len(words) / _PIECE)
    bounds = [len(words) * piece // count for piece in range(count + 1)]
    return [sentence[words[first].start() : words[after - 1].end()] for first, after in pairwise(bounds)]


def split_sentences(paragraph: str) -> list[str]:
    """Each has a letter or a digit, and is on one line. Marks between two sentences belong to the first."""
    text = " ".join(paragraph.encode(errors="replace").decode().split())
    starts: list[int] = []
    for found in get_sentence_boundaries("en", _HIDDEN.sub(" ", text)):
        start, end = found["start_index"], found["end_index"]
        if re.search(r"[^\W_]", text[start:end]) and not _GOES_ON.match(text, start):
            opening = _OPENING_MARKS.search(text, max(0, start - 4), start)
            starts.append(opening.start() if opening else start)
        if no := _NO.match(text, start, end):
            starts.append(no.end())
    if not starts:
        return []
    return [piece for start, end in pairwise([0, *starts[1:], len(text)]) for piece in _pieces(text[start:end])]
