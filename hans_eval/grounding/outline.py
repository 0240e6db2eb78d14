"""A text as its sentences and fields, each with the heading, the lead-in and the sentence that it depends on."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from hans_eval.common.sentences import split_sentences
from hans_eval.grounding.markdown_blocks import Block, blocks_of, without_marks
from hans_eval.grounding.records import Field, field_of_line, json_fields, table_fields

_ANNOUNCES = re.compile(r"(?i):$|\b(?:the following|as follows|below)\W*$")
_MOST_WORDS_IN_A_TITLE = 5
_FEWEST_WORDS_IN_PROSE = 12
_LOWEST_LEVEL = Block._field_defaults["level"]


class Piece(NamedTuple):
    role: Literal["heading", "lead", "sentence", "field"]
    text: str
    headings: tuple[str, ...] = ()  # above it, the highest first
    leads: tuple[str, ...] = ()  # the words that lead to its list, such as "It is not safe for:"
    opens: bool = True  # its section or item, so that no sentence before it goes with it
    field: Field | None = None


def _is_a_title(text: str) -> bool:
    return len(text.split()) <= _MOST_WORDS_IN_A_TITLE and not text.endswith((".", "!", "?"))


def _of_fields(fields: Iterator[Field] | Sequence[Field], headings: tuple[str, ...]) -> Iterator[Piece]:
    for field in fields:
        if len(field.value.split()) >= _FEWEST_WORDS_IN_PROSE:
            for at, sentence in enumerate(split_sentences(field.value)):
                yield Piece("sentence", sentence, headings, opens=at == 0)
        elif field.is_known:
            yield from (Piece("field", text, headings, field=field) for text in [" ".join(field.statement.split())])


class _Reader:
    """What the blocks so far say about the next."""

    def __init__(self) -> None:
        self._headings: dict[int, str] = {}  # by level
        self._leads: dict[int, str] = {}  # by the depth of the list that each leads to
        self._lead_to_next = ""
        self._opens = True

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(self._headings.values())

    def heading(self, text: str, level: int) -> Piece:
        self._headings = {higher: title for higher, title in self._headings.items() if higher < level}
        piece = Piece("heading", text, self.headings)
        self._headings[level] = text.rstrip(":")
        self._leads, self._opens = {}, True
        return piece

    def _is_heading(self, block: Block, following: Block) -> bool:
        """Plain text has titles too: "Myth:" before a paragraph, or a name before its fields."""
        if block.depth or following.depth or following.kind != "text" or not _is_a_title(block.text):
            return False
        if field_of_line(block.text, ""):
            return False
        return field_of_line(following.text, "") is not None or (block.text.endswith(":") and block.text[:-1].istitle())

    def read(self, block: Block, following: Block | None) -> Iterator[Piece]:
        if following and self._is_heading(block, following):
            yield self.heading(block.text, _LOWEST_LEVEL)
            return
        self._leads = {depth: lead for depth, lead in self._leads.items() if depth <= block.depth}
        leads = (*self._leads.values(), *filter(None, [self._lead_to_next]))
        self._lead_to_next = ""
        opens_a_list = following is not None and following.depth > block.depth
        title = leads[-1].rstrip(":") if leads and _is_a_title(leads[-1]) else "".join(self.headings[-1:])
        if not opens_a_list and (field := field_of_line(block.text, title)):
            yield Piece("field", block.text, self.headings, leads, field=field)
            return
        sentences = split_sentences(block.text)
        for at, sentence in enumerate(sentences):
            opens = at == 0 and (self._opens or block.starts_item)
            piece = Piece("sentence", sentence, self.headings, leads if at == 0 else (), opens)
            if following and at == len(sentences) - 1 and self._leads_on(sentence, block, following):
                piece = piece._replace(role="lead")
            yield piece
        self._opens = self._opens and not sentences

    def _leads_on(self, sentence: str, block: Block, following: Block) -> bool:
        if following.depth > block.depth and (_ANNOUNCES.search(sentence) or _is_a_title(sentence)):
            self._leads[following.depth] = sentence
            return True
        if sentence.endswith(":") and not following.starts_item:
            self._lead_to_next = sentence if following.kind in ("text", "code") else ""
            return True
        return False


def outline(text: str, without_citations: Callable[[str], str]) -> Iterator[Piece]:
    def cleaned(block: Block) -> Block:
        rows = [[without_marks(without_citations(cell)) for cell in row] for row in block.rows]
        return block._replace(text=without_marks(without_citations(block.text)).strip(), rows=rows)

    if (fields := json_fields(text)) is not None:
        yield from _of_fields(fields, ())
        return
    blocks = [block for block in map(cleaned, blocks_of(text)) if block.rows or re.search(r"[^\W_]", block.text)]
    reader = _Reader()
    for block, following in zip(blocks, [*blocks[1:], None]):
        if block.kind == "heading":
            yield reader.heading(block.text, block.level)
        elif block.kind == "table":
            yield from _of_fields(table_fields(block.rows), reader.headings)
        elif block.kind == "code" and (fields := json_fields(block.text)) is not None:
            yield from _of_fields(fields, reader.headings)
        else:
            yield from reader.read(block, following)
