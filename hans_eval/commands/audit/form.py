"""How a sentence is written, apart from its words. Case, punctuation and stray spaces can give a label away too."""

from typing import Any

import regex
from scipy import sparse

from hans_eval.data.nli import NliData

# Each name stands where a cue word would.
_TRAITS = {
    "(no capital)": regex.compile(r"^\W*\p{Ll}"),
    "(no full stop)": regex.compile(r"(?r)[^\p{Sentence_Terminal}\p{Pe}\p{Pf}\"'\s][\p{Pe}\p{Pf}\"'\s]*$"),
    "(a later capital)": regex.compile(r"[\w,] +\p{Lu}"),
    "(capitals in a row)": regex.compile(r"\p{Lu}{2}"),
    "(a space at the start)": regex.compile(r"^\s"),
    "(a space at the end)": regex.compile(r"(?r)\s$"),
    "(a double space)": regex.compile(r"\S\s{2,}\S"),
    "(a space before punctuation)": regex.compile(r"\w [.,;:!?]"),
}
TRAIT_NAMES = list(_TRAITS)


def traits(sentences: list[str]) -> Any:
    """A sentence-by-trait matrix of ones."""
    found = [[bool(pattern.search(sentence)) for sentence in sentences] for pattern in _TRAITS.values()]
    return sparse.csr_matrix(found, dtype="float32").T


def with_stray_spaces(data: NliData) -> NliData:
    """Reading a set takes them off the ends of its sentences."""
    table = data.table
    assert table is not None
    titles = list(map(table.title, range(len(table.columns))))

    def as_written(sentences: list[str], role: str) -> list[str]:
        if data.columns[role] not in titles:
            return sentences
        column = table.columns[titles.index(data.columns[role])]
        cells = (column[row] for row in data.source_rows.tolist())
        return [
            cell if isinstance(cell, str) and cell.strip() == text else text for cell, text in zip(cells, sentences)
        ]

    return data._replace(
        premises=as_written(data.premises, "premise"), hypotheses=as_written(data.hypotheses, "hypothesis")
    )
