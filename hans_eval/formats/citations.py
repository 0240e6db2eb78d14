"""The papers to cite for the named sets in a report."""

from collections.abc import Iterable, Iterator

from hans_eval.data.pairs import PairSet
from hans_eval.formats.document import Block, Text


def citations(sets: Iterable[PairSet]) -> dict[str, list[str]]:
    """Each with the sets that it is for."""
    found: dict[str, list[str]] = {}
    for data in sets:
        for citation in data.entry.citations if data.entry else ():
            found.setdefault(citation, []).append(data.heading)
    return found


def citation_blocks(sets: Iterable[PairSet]) -> Iterator[Block]:
    """None for HANS alone."""
    found = citations(sets)
    if list(found.values()) not in ([], [["HANS"]]):
        yield Text("Please cite", [f"For {', '.join(names)}, cite {citation}" for citation, names in found.items()])
