"""`sets` and `load_set`: the named sets, and any set as a `datasets.Dataset`."""

from typing import Any

from hans_errors import HansError, quote
from hans_eval.common.storage import StrPath, path_exists
from hans_eval.common.terminal import print_result
from hans_eval.data.catalogue.entries import entries, names_in, suites
from hans_eval.data.catalogue.rows import named_table
from hans_eval.data.nli_labels import LABELS_BY_COUNT
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import open_data
from hans_eval.formats.document import Block, Document, TableBlock, Text
from hans_eval.formats.result import Format, Result
from hans_eval.measures.signature import Signature
from hans_eval.tables.raw_table import RawTable
from hans_scoring import LABELS

_COLUMNS = (
    "id",
    "premise",
    "hypothesis",
    "label",
    "question",
    "group",
    "contrast_set",
    "heuristic",
    "subcase",
    "template",
)


class Catalogue(Result):
    """The named sets. Made by `hans_eval.sets`.

    Attributes:
        sets: for each name, what it `tests`, its `pairs`, `headline`, `licence`, `non_commercial` and `citations`.
        suites: for each name, its sets.
    """

    def __init__(self) -> None:
        super().__init__(Signature(), ())
        fields = ("tests", "pairs", "headline", "licence", "citations")
        self.sets: dict[str, dict[str, Any]] = {
            name: {field: getattr(entry, field) for field in fields} | {"non_commercial": entry.forbids_commercial_use}
            for name, entry in entries().items()
        }
        self.suites = suites()

    def _json(self, details: bool) -> dict[str, Any]:
        return {"sets": self.sets, "suites": self.suites}

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [{"name": name, **about, "citations": " ".join(about["citations"])} for name, about in self.sets.items()]

    def _document(self, details: bool) -> Document:
        blocks: list[Block] = []
        for suite, names in self.suites.items():
            rows = []
            for name in names:
                about = self.sets[name]
                mark = "*" if about["non_commercial"] else ""
                rows.append([name, about["tests"], f"{about['pairs']:,}", about["licence"] + mark])
            blocks.append(TableBlock(f"The suite {suite}", [suite, "Tests", "Pairs", "Licence"], rows, (0, 1, 3)))
        notes = ["* Non-commercial use only."]
        headline = "Give a set or a suite wherever a set is taken. Each is downloaded on first use."
        return Document(
            f"{len(self.sets)} named sets in {len(self.suites)} suites", headline, [*blocks, Text("Licences", notes)]
        )


def sets(*, format: Format | None = None) -> Catalogue:
    """List the named sets and suites. Nothing is downloaded.

    Args:
        format: also print the list in this format of `render`.

    Returns:
        A `Catalogue`.

    Raises:
        HansError: for an unknown format.

    Examples:
        >>> hans_eval.sets().sets["anli"]["pairs"]
        3200
    """
    catalogue = Catalogue()
    if format is not None:
        print_result(catalogue.render(format))
    return catalogue


def _table_of_file(path: StrPath, options: SetOptions) -> RawTable:
    data = open_data(path, options)
    names = [LABELS[label] for label in LABELS_BY_COUNT[2 if data.three_way is None else 3]]
    columns = {
        "id": [pair.pair_id for pair in data.pairs],
        "premise": [pair.premise for pair in data.pairs],
        "hypothesis": [pair.hypothesis for pair in data.pairs],
        "label": [names.index(LABELS[label]) for label in data.finest_gold.tolist()],
    }
    if data.questions:
        columns["question"] = list(data.questions)
    if data.grouping.groups:
        columns["group"] = [pair.subcase for pair in data.pairs]
    table = RawTable(data.name, list(columns), list(columns.values()))
    table.class_names = {"label": names}
    return table


def load_set(
    name: StrPath,
    *,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    encoding: str | None = None,
) -> Any:
    """A set in one layout, to train or to make predictions with one's own code.

    Args:
        name: one that `sets` lists, which is downloaded on first use. Or a file of one's own, of which the labelled
            rows are kept.
        premise_column, hypothesis_column, label_column, gold_labels, encoding: how to read such a file, as in `score`.

    Returns:
        A `datasets.Dataset` with `id`, `premise`, `hypothesis` and `label`, which is 0 for entailment, and any
        `question`, `group` and `contrast_set`. A named set's ids never change, and tell `score` which set predictions
        are on.

    Raises:
        HansError: for another name, or a set that cannot be had.

    Examples:
        >>> pairs = hans_eval.load_set("nan-nli")
        >>> predictions = {"id": pairs["id"], "prediction": pairs["label"]}
        >>> hans_eval.score(predictions).n
        258
    """
    import datasets

    options = SetOptions(premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding)
    if names_in(name):
        options.refuse_any("Named sets have their own columns and labels.")
        table = named_table(str(name))
    elif path_exists(name):
        table = _table_of_file(name, options)
    else:
        raise HansError(f"{quote(str(name))} is not a named set or a file. The names are: {', '.join(entries())}.")
    columns = {title: cells for title, cells in zip(table.header or (), table.columns) if title in _COLUMNS}
    label = datasets.ClassLabel(names=table.class_names["label"])
    features = datasets.Features({title: label if title == "label" else datasets.Value("string") for title in columns})
    return datasets.Dataset.from_dict(columns, features=features)
