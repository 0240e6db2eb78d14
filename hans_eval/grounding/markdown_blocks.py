"""Markdown, or plain text, as a list of headings, paragraphs, code and tables."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Characters for private use. They keep links apart from other text, and code's brackets apart from citations.
LINK_START, LINK_END, _CODE_BRACKET = "\ue001", "\ue002", "\ue000"
_BOLD = "\ue003"
# Plain text is indented and underlined for other reasons than Markdown's.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "lheading"])
_ITEM_NUMBER = re.compile(r"(?m)^([ \t]*)(\d{1,9})([.)])(?=\s|$)(?=([ \t]*\S)?)")
_FIELD = re.compile(r"[^:.!?]{1,40}: \S")
_FULL_LINE, _WIDEST_WRAPPING = 0.75, 80  # of a paragraph's width; characters
_MOST_WORDS_IN_A_HEADING = 10


class Block(NamedTuple):
    kind: Literal["heading", "text", "code", "table"]
    text: str
    depth: int = 0  # in lists
    starts_item: bool = False
    level: int = 7  # of a heading. One that is only bold is below all others.
    rows: Sequence[Sequence[str]] = ()  # of a table, with its header first


def without_marks(text: str) -> str:
    return text.replace(LINK_START, "").replace(LINK_END, "").replace(_CODE_BRACKET, "[")


def _with_facts_escaped(text: str) -> str:
    """Only a number that could be a list's next is a mark. Any other is a fact, as in "1990." or "99. Refunds"."""
    highest = 0

    def escaped(found: re.Match[str]) -> str:
        nonlocal highest
        indent, number, mark, item = found.groups()
        if item and 1 <= int(number) <= highest + 1:
            highest = max(highest, int(number))
            return found[0]
        return f"{indent}{number}\\{mark}"

    return _ITEM_NUMBER.sub(escaped, text)


def _inline(tokens: Sequence[Token]) -> str:
    marks = {"link_open": LINK_START, "link_close": LINK_END, "strong_open": _BOLD, "strong_close": _BOLD}
    parts = []
    in_a_product = False  # such as 2*3*4
    for at, token in enumerate(tokens):
        follows_a_digit = at > 0 and tokens[at - 1].content[-1:].isdecimal()
        if token.type == "code_inline":
            parts.append(token.content.replace("[", _CODE_BRACKET))
        elif token.type.endswith("break"):
            parts.append("\n")
        elif token.markup.startswith("*") and (in_a_product or (token.nesting > 0 and follows_a_digit)):
            in_a_product = token.nesting > 0
            parts.append(token.markup)
        else:
            parts.append(marks.get(token.type, token.content))
    return re.sub(r"(?i)<br ?/?>", " ", "".join(parts))


def _goes_on(before: str, line: str, width: int) -> bool:
    """A line that stops early is a title or an entry, unless it ends in a comma or the next one starts small."""
    if _FIELD.match(line) and (_FIELD.match(before) or len(before) < _FULL_LINE * _WIDEST_WRAPPING):
        return False
    is_full = len(before) + len(line.partition(" ")[0]) > _FULL_LINE * max(min(width, _WIDEST_WRAPPING), 30)
    return not before.endswith((":", _BOLD)) and (is_full or before.endswith(",") or line[0].islower())


def _unwrapped(paragraph: str) -> list[str]:
    lines = list(filter(None, map(str.strip, paragraph.split("\n"))))
    width = max(map(len, lines), default=0)
    joined: list[list[str]] = []
    for line in lines:
        if joined and _goes_on(joined[-1][-1], line, width):
            joined[-1].append(line)
        else:
            joined.append([line])
    return [" ".join(parts) for parts in joined]


def _is_a_bold_title(line: str) -> bool:
    is_all_bold = re.fullmatch(f"{_BOLD}[^{_BOLD}]*[^{_BOLD}.!]{_BOLD}:?", line)
    return bool(is_all_bold) and len(line.split()) <= _MOST_WORDS_IN_A_HEADING


def blocks_of(text: str) -> Iterator[Block]:
    bulleted = re.sub(r"(?m)^([ \t]*)[\u2022\u25e6\u25aa\u25cf][ \t]*", r"\1- ", text.removeprefix("\ufeff"))
    tokens = _PARSER.parse(_with_facts_escaped(bulleted))
    depth, starts_item = 0, False
    rows: list[list[str]] = []
    for at, token in enumerate(tokens):
        if token.type.startswith("list_item"):
            depth += token.nesting
            starts_item = token.nesting > 0
        elif token.type == "fence":
            yield Block("code", token.content.replace("[", _CODE_BRACKET), depth)
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            yield Block("table", "", depth, rows=rows)
            rows = []
        elif token.type == "inline":
            content, opening = _inline(token.children or ()), tokens[at - 1]
            if rows:
                rows[-1].append(content.replace(_BOLD, ""))
            elif opening.type == "heading_open":
                yield Block("heading", content.replace(_BOLD, ""), depth, level=len(opening.markup))
            else:
                for line in _unwrapped(content):
                    is_title = not depth and _is_a_bold_title(line)
                    yield Block("heading" if is_title else "text", line.replace(_BOLD, ""), depth, starts_item)
                    starts_item = False
