"""The columns of a table of systems: each set's headline, and then what lies behind the main set's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hans_eval.commands.compare.leaderboard import Leaderboard
from hans_eval.data.result_keys import ACCURACY, AUC, LABEL_KEYS
from hans_eval.formats.wording import KEY_HEADINGS, measure_heading, measure_name

THRESHOLD = "threshold"  # as a key: the one column that is no figure
_MOST_REPEATS = 2  # of one size, in a caption
_SIDES = ("Entailment", "Non-entailment")
_HEURISTICS = {"lexical_overlap": "Lex.", "subsequence": "Subs.", "constituent": "Const."}


class Column(NamedTuple):
    set_name: str
    key: str
    group: str = ""  # the heading that it shares with its neighbours
    heading: str = ""


def set_heading(board: Leaderboard, name: str) -> str:
    """`name` tells apart two sets of one name."""
    own = board.sets[name]
    return (own.data.heading if name == own.data.name else name) + " (PARTIAL)" * own.partial


def headline_columns(board: Leaderboard) -> list[Column]:
    """By measure. The main set is last, next to its details."""
    columns = [
        Column(name, own.headline, measure_heading(own.data, own.headline), set_heading(board, name))
        for name, own in board.sets.items()
    ]
    main, *others = columns
    groups = [column.group for column in others if column.group != main.group] + [main.group]
    return sorted([*others, main], key=lambda column: groups.index(column.group))


def main_columns(board: Leaderboard) -> list[Column]:
    """Its headline, then its accuracy by gold label and by heuristic."""
    name, data, headline = board.main_name, board.main.data, board.main.headline
    plain = "" if measure_name(data) == "accuracy" else measure_heading(data, ACCURACY)
    columns = [] if headline == ACCURACY else [Column(name, headline, "", measure_heading(data, headline))]
    columns.append(Column(name, ACCURACY, plain, KEY_HEADINGS[ACCURACY]))
    if cells := data.grouping.cells:
        columns += [
            Column(name, keys[side], _SIDES[side], _HEURISTICS[own]) for side in (0, 1) for own, keys in cells.items()
        ]
    else:
        columns += [Column(name, key, plain, KEY_HEADINGS[key]) for key in LABEL_KEYS]
    return [column for column in columns if board.rows[0].figure(name, column.key)]


def last_columns(board: Leaderboard) -> list[Column]:
    name = board.main_name
    columns = [Column(name, AUC, "", "AUC")] if any(row.figure(name, AUC) for row in board.rows) else []
    return columns + ([] if board.max_false_entailment is None else [Column(name, THRESHOLD, "", "Threshold")])


def _sizes_note(board: Leaderboard, names: Iterable[str]) -> str:
    """A size that many sets share is given once."""
    sizes = {}
    for name in names:
        own = board.sets[name]
        sizes[set_heading(board, name)] = f"{own.n:,} {'sampled from' if own.sampled else 'in'}"
    ((usual, count),) = Counter(sizes.values()).most_common(1)
    is_shared = count > _MOST_REPEATS
    own_sizes = [f"{size} {name}" for name, size in sizes.items() if not (is_shared and size == usual)]
    shared = [f"{usual} each {'other ' * bool(own_sizes)}set"] if is_shared else []
    return f"Pairs: {'; '.join(own_sizes + shared)}."


def column_notes(board: Leaderboard, columns: Sequence[Column]) -> Iterator[str]:
    sets = {name: own for name, own in board.sets.items() if any(column.set_name == name for column in columns)}
    if len(sets) > 1:
        yield _sizes_note(board, sets)
    if len(board.sets) > 1 and any(column.key != sets[column.set_name].headline for column in columns):
        yield f"Columns that name no set are of {set_heading(board, board.main_name)}."
    if any(column.group in _SIDES for column in columns):
        yield "The heuristics are lexical overlap, subsequence and constituent."
    if any(column.key == ACCURACY and sets[column.set_name].data.merges_labels for column in columns):
        yield "In two-way accuracy, neutral and contradiction count as one label."
    if any(own.data.twins for own in sets.values()):
        yield "Both right counts a trap only together with its twin."
    if board.max_false_entailment is not None:
        yield (
            f"Each system is at its own threshold for at most {100 * board.max_false_entailment:g}% false entailments, "
            "on the pairs that did not choose it."
        )
