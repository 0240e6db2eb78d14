"""Bracketed trees, and the three ways in which HANS writes one."""

import re
from typing import NamedTuple, TypeAlias

# A word or slot, or [label, child, ...].
Tree: TypeAlias = "str | list[Tree]"


class Written(NamedTuple):
    text: str
    parse: str
    binary: str


def read_trees(brackets: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", brackets):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) > 1:
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            raise ValueError(f"One ) too many in {brackets}")
    if len(stack) > 1:
        raise ValueError(f"A ) is missing in {brackets}")
    return stack[0]


def is_word(tree: Tree) -> bool:
    """Whether this is a tag over a word, like (IN by). Slots start with a capital, and words do not."""
    return len(tree) == 2 and isinstance(tree[1], str) and not tree[1][0].isupper()


def write(trees: list[Tree], capital: bool = False) -> Written:
    """Write sibling trees. A slot becomes a `str.format` field, and branches nest to the right."""
    parts = [_write_one(tree, capital and position == 0) for position, tree in enumerate(trees)]
    binary = parts[-1].binary
    for part in reversed(parts[:-1]):
        binary = f"( {part.binary} {binary} )"
    return Written(" ".join(part.text for part in parts), " ".join(part.parse for part in parts), binary)


def _write_one(tree: Tree, capital: bool) -> Written:
    if isinstance(tree, str):
        field = f"{{{tree}^}}" if capital else f"{{{tree}}}"
        return Written(field, field, field)
    label, *children = tree
    if is_word(tree):
        word = str(children[0]).capitalize() if capital else str(children[0])
        return Written(word, f"({label} {word})", word)
    inner = write(children, capital)
    return inner._replace(parse=f"({label} {inner.parse})")
