"""Compile `templates.txt` into format strings, and draw pairs from them: a few draws and one `format` each."""

import itertools
import math
import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from hans_errors import HansError
from hans_eval.data.generator.lexicon import CLASSES, Classes
from hans_eval.data.generator.trees import Tree, Written, is_word, read_trees, write

_SLOT = re.compile(r"([A-Z][a-z]+)(\d+(?:_\d+)*)(?:\.(\w+))?")
_FIELD = re.compile(r"\{([^}]+)\}")
# This many repeats in a row mean that almost nothing new is left.
_MAX_MISSES = 1000


class Slot(NamedTuple):
    families: list[str]  # of each entry
    fillers: list[tuple[str, ...]]  # the strings that each entry supplies to the pattern
    word_class: str


MakeSlot: TypeAlias = Callable[[str, tuple[tuple[str, bool], ...]], Slot]  # from a class, and its forms and capitals


class RunOutError(HansError):
    """The words do not fill that many different pairs."""


class Shape(NamedTuple):
    """A template with its phrases expanded."""

    slots: list[Slot]
    pattern: str  # tab-separated: both sentences, both parses, both binary parses


class Template(NamedTuple):
    name: str
    shapes: list[Shape]

    @property
    def capacity(self) -> int:
        """An upper bound on the number of different pairs."""
        return sum(math.prod(len(slot.families) for slot in shape.slots) for shape in self.shapes)


def _slot_parts(slot: str) -> tuple[str, str, str]:
    if not (match := _SLOT.fullmatch(slot)):
        raise ValueError(f"{slot} is not a slot. Expected a class and a number, such as Person1.")
    return match[1], match[2], match[3] or ""


def _slots_in(tree: Tree) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif not is_word(tree):
        for child in tree[1:]:
            yield from _slots_in(child)


def _substitute(tree: Tree, replacements: dict[str, Tree]) -> Tree:
    if isinstance(tree, str):
        return replacements.get(tree, tree)
    return tree if is_word(tree) else [tree[0], *(_substitute(child, replacements) for child in tree[1:])]


def _expand(tree: Tree, phrases: dict[str, list[Tree]], numbers: Iterator[int]) -> Iterator[Tree]:
    """Every way to replace the phrase slots. Slots inside a phrase are renumbered to stay its own."""
    slot = next((slot for slot in _slots_in(tree) if _slot_parts(slot)[0] in phrases), None)
    if slot is None:
        yield tree
        return
    for option in phrases[_slot_parts(slot)[0]]:
        suffix = f"_{next(numbers)}"
        renumbered: dict[str, Tree] = {inner: re.sub(r"\d+", rf"\g<0>{suffix}", inner) for inner in _slots_in(option)}
        yield from _expand(_substitute(tree, {slot: _substitute(option, renumbered)}), phrases, numbers)


def _slot_maker(classes: Classes) -> MakeSlot:
    @cache
    def written(word_class: str, form: str, capital: bool) -> list[Written]:
        return [write(read_trees(entry.forms[form]), capital) for entry in classes[word_class]]

    @cache
    def slot(word_class: str, uses: tuple[tuple[str, bool], ...]) -> Slot:
        if word_class not in classes:
            raise ValueError(f"{word_class} is neither a class in lexicon.py nor a phrase.")
        columns = [written(word_class, form, capital) for form, capital in uses]
        fillers = [tuple(itertools.chain.from_iterable(row)) for row in zip(*columns)]
        return Slot([entry.family for entry in classes[word_class]], fillers, word_class)

    return slot


def _sentence(tree: Tree) -> Written:
    written = write([[*tree, [".", "."]]], capital=True)
    return written._replace(parse=f"(ROOT {written.parse})")


def _shape(premise: Tree, hypothesis: Tree, make_slot: MakeSlot) -> Shape:
    sides = _sentence(premise), _sentence(hypothesis)
    uses: dict[tuple[str, str], dict[str, tuple[str, bool]]] = {}
    for field in _FIELD.findall(sides[0].text + sides[1].text):
        word_class, number, form = _slot_parts(field.rstrip("^"))
        uses.setdefault((word_class, number), {})[field] = form, field.endswith("^")
    fields = [field for of_slot in uses.values() for field in of_slot]
    columns = [_number_fields(side[way], fields, way) for way in range(len(Written._fields)) for side in sides]
    return Shape([make_slot(name, tuple(used.values())) for (name, _), used in uses.items()], "\t".join(columns))


def _number_fields(pattern: str, fields: list[str], way: int) -> str:
    return _FIELD.sub(lambda field: f"{{{len(Written._fields) * fields.index(field[1]) + way}}}", pattern)


def compile_grammar(source: str, classes: Classes = CLASSES) -> dict[str, list[Template]]:
    """The templates of each subcase."""
    source = re.sub(r"\n\s+=>", " =>", re.sub(r"(?m)^#.*\n", "", source))
    phrases: dict[str, list[Tree]] = {}
    grammar: dict[str, list[Template]] = {}
    section = ""
    make_slot = _slot_maker(classes)
    for line in filter(None, map(str.strip, source.splitlines())):
        if line.startswith("["):
            section = line[1:-1]
        elif section == "phrases":
            name, options = line.split(" = ")
            phrases[name] = read_trees(options.replace("|", " "))
        else:
            name, sides = line.split(": ")
            pair: Tree = ["PAIR", *read_trees(sides.replace("=>", " "))]
            shapes = [_shape(tree[1], tree[2], make_slot) for tree in _expand(pair, phrases, itertools.count())]
            grammar.setdefault(section, []).append(Template(name, shapes))
    return grammar


def grammar_with(classes: Classes) -> dict[str, list[Template]]:
    return compile_grammar(Path(__file__).with_name("templates.txt").read_text(encoding="utf-8"), classes)


@cache
def built_in_grammar() -> dict[str, list[Template]]:
    return grammar_with(CLASSES)


def _fill(shape: Shape, uniform: Callable[[], float]) -> str | None:
    """The shape with words in it, or None if two related words were drawn."""
    used = set()
    strings: list[str] = []
    for families, fillers, _ in shape.slots:
        entry = int(uniform() * len(families))
        used.add(families[entry])
        strings += fillers[entry]
    return shape.pattern.format(*strings) if len(used) == len(shape.slots) else None


def draw(subcase: str, templates: list[Template], seed: int, size: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each pair's template name and its six strings.

    Every subcase has its own random stream, so neither the size nor the choice of subcases changes a pair.
    """
    too_many = RunOutError(f"The grammar cannot fill {size:,} different pairs of {subcase}. Ask for fewer.")
    is_empty = any(not slot.families for template in templates for shape in template.shapes for slot in shape.slots)
    if is_empty or size > sum(template.capacity for template in templates):
        raise too_many
    # random() is the one method whose stream Python promises to keep.
    uniform = random.Random(f"{seed} {subcase}").random
    seen = set()
    for _ in range(size):
        template = templates[int(uniform() * len(templates))]
        for _ in range(_MAX_MISSES):
            filled = _fill(template.shapes[int(uniform() * len(template.shapes))], uniform)
            strings = filled.split("\t") if filled else []
            sentences = tuple(strings[:2])
            if filled and sentences not in seen:
                break
        else:
            raise too_many
        seen.add(sentences)
        yield template.name, strings
