"""The columns of a table of systems: each set's headline, and then what lies behind the main set's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hans_eval.commands.compare.leaderboard import Leaderboard
from hans_eval.data.result_keys import ACCURACY, LABEL_KEYS
from hans_eval.formats.wording import KEY_HEADINGS, measure_heading, measure_name, with_notes
from hans_eval.measures.measure_table import MEASURES, beside_headline
from hans_eval.measures.set_scores import are_comparable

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
    data = board.sets[name].data
    return with_notes(data.heading if name == data.name else name, {"PARTIAL": board.sets[name].partial})


def headline_columns(board: Leaderboard) -> list[Column]:
    """By measure. The main set is last, next to its details."""
    columns = [
        Column(name, tabulated.headline, measure_heading(tabulated.data, tabulated.headline), set_heading(board, name))
        for name, tabulated in board.sets.items()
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
            Column(name, keys[side], _SIDES[side], _HEURISTICS[heuristic])
            for side in (0, 1)
            for heuristic, keys in cells.items()
        ]
    else:
        columns += [Column(name, key, plain, KEY_HEADINGS[key]) for key in LABEL_KEYS]
    return [column for column in columns if board.rows[0].figure(name, column.key)]


def measure_columns(board: Leaderboard) -> list[Column]:
    """Those that stand beside the main set's headline."""
    name = board.main_name
    keys = [key for key in beside_headline() if any(row.figure(name, key) for row in board.rows)]
    keys = [key for key in keys if are_comparable(key, board.main.scores)]
    return [Column(name, key, "", measure_heading(board.main.data, key)) for key in keys]


def last_columns(board: Leaderboard, details: bool) -> list[Column]:
    threshold = [] if board.max_false_entailment is None else [Column(board.main_name, THRESHOLD, "", "Threshold")]
    has_room = details or not board.main.data.grouping.heuristics
    return [column for column in measure_columns(board) if has_room or MEASURES[column.key].in_hans_table] + threshold


def _sizes_note(board: Leaderboard, names: Iterable[str]) -> str:
    """A size that many sets share is given once."""
    sizes = {}
    for name in names:
        tabulated = board.sets[name]
        sizes[set_heading(board, name)] = f"{tabulated.n:,} {'sampled from' if tabulated.sampled else 'in'}"
    ((usual, count),) = Counter(sizes.values()).most_common(1)
    is_shared = count > _MOST_REPEATS
    parts = [f"{size} {name}" for name, size in sizes.items() if not (is_shared and size == usual)]
    if is_shared:
        parts.append(f"{usual} each other set" if parts else f"{usual} each set")
    return f"Pairs: {'; '.join(parts)}."


def column_notes(board: Leaderboard, columns: Sequence[Column]) -> Iterator[str]:
    sets = {
        name: tabulated for name, tabulated in board.sets.items() if any(column.set_name == name for column in columns)
    }
    if len(sets) > 1:
        yield _sizes_note(board, sets)
    if len(board.sets) > 1 and any(column.key != sets[column.set_name].headline for column in columns):
        yield f"Columns that name no set are of {set_heading(board, board.main_name)}."
    if any(column.group in _SIDES for column in columns):
        yield "The heuristics are lexical overlap, subsequence and constituent."
    if any(column.key == ACCURACY and sets[column.set_name].data.merges_labels for column in columns):
        yield "In two-way accuracy, neutral and contradiction count as one label."
    if any(tabulated.data.twins for tabulated in sets.values()):
        yield "Both right counts a trap only together with its twin."
    for key, measure in beside_headline().items():
        if not measure.more_is_better and any(column.key == key for column in columns):
            yield f"In {measure.title}, less is better."
    if board.max_false_entailment is not None:
        yield (
            f"Each system is at its own threshold for at most {100 * board.max_false_entailment:g}% false entailments, "
            "on the pairs that did not choose it."
        )
