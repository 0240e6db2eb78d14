"""Draw distinct pairs from the grammar."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator

from hans_eval.data.generator.grammar import Shape, Template
from hans_scoring import HansError

# This many repeats in a row mean that almost nothing new is left.
_MAX_MISSES = 1000


def _fill(shape: Shape, uniform: Callable[[], float]) -> str | None:
    """The shape with words in it, or None if two related words were drawn."""
    used = set()
    strings: list[str] = []
    for families, fillers in shape.slots:
        entry = int(uniform() * len(families))
        used.add(families[entry])
        strings += fillers[entry]
    return shape.pattern.format(*strings) if len(used) == len(shape.slots) else None


def draw(subcase: str, templates: list[Template], seed: int, size: int) -> Iterator[tuple[str, list[str]]]:
    """Yield each pair's template name and its six strings.

    Every subcase has its own random stream, so neither the size nor the choice of subcases changes a pair.
    """
    too_many = HansError(f"The grammar cannot fill {size:,} different pairs of {subcase}. Ask for fewer.")
    if size > sum(template.capacity for template in templates):
        raise too_many
    # random() is the one method whose stream Python promises to keep.
    uniform = random.Random(f"{seed} {subcase}").random
    seen = set()
    for _ in range(size):
        template = templates[int(uniform() * len(templates))]
        for _ in range(_MAX_MISSES):
            filled = _fill(template.shapes[int(uniform() * len(template.shapes))], uniform)
            if filled and (sentences := tuple((strings := filled.split("\t"))[:2])) not in seen:
                break
        else:
            raise too_many
        seen.add(sentences)
        yield template.name, strings
