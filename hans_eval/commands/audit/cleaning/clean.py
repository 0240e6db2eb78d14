"""`row_weights` and `filter_rows`: what to do about a data set's artifacts."""

import warnings
from typing import TYPE_CHECKING, Any

import pandas as pd

from hans_errors import HansWarning
from hans_eval.common.errors import check_whole_number, require_extra
from hans_eval.data.nli import read_nli
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import open_source

if TYPE_CHECKING:
    from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator


def cross_validator(train: Any, options: SetOptions, seed: int) -> "CrossValidator":
    require_extra("audit", "Cleaning a data set")
    from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
    from hans_eval.commands.audit.form import with_stray_spaces

    check_whole_number("The seed", seed, 0)
    source, _ = open_source(train, "train", ["train"])
    data = with_stray_spaces(read_nli(source, options, own_classes=True))
    validator = CrossValidator(data, seed)
    for note in (*data.notes, *validator.warnings):
        warnings.warn(HansWarning(note), stacklevel=3)
    return validator


def row_weights(
    train: Any,
    *,
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    encoding: str | None = None,
) -> Any:
    """Weigh each row by how little its hypothesis gives its label away.

    Args:
        train: a file, a table, or a Hub data set as NAME, NAME:SPLIT or NAME:CONFIG:SPLIT.
        seed, premise_column, hypothesis_column, label_column, gold_labels, encoding: as in `audit`.

    Returns:
        A DataFrame of the labelled rows: the position `row`, the pair, its `fold`, the out-of-fold probabilities of a
        hypothesis-only model, the `weight`, how the row stands to each HANS heuristic, its `id`, its strongest `cue`,
        and whether its pair `repeats` or `conflicts`.

    Raises:
        HansError: for bad input, or too few sentences for five folds.

    Examples:
        >>> weights = hans_eval.row_weights(hans_eval.generate(per_subcase=10).to_dataset())
        >>> len(weights), bool(weights["weight"].between(0, 1).all())
        (300, True)
    """
    options = SetOptions(premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding, role="train")
    validator = cross_validator(train, options, seed)
    from hans_eval.commands.audit.cleaning.row_table import row_columns
    from hans_eval.commands.audit.duplicates import find_duplicates

    return pd.DataFrame(row_columns(validator, find_duplicates(validator.data)))


def filter_rows(
    train: Any,
    *,
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> list[int]:
    """Remove the rows that one sentence gives away, until the others pass the audit. The labels keep their shares.

    Args:
        train, seed, premise_column, hypothesis_column, label_column, gold_labels, encoding: as in `row_weights`.
        progress: whether to show a progress bar.

    Returns:
        The positions of the rows to keep, for `Dataset.select` or `DataFrame.iloc`.

    Raises:
        HansError: for bad input, or too few sentences for five folds.

    Examples:
        >>> pairs = hans_eval.generate(per_subcase=10).to_dataset()
        >>> 0 < len(pairs.select(hans_eval.filter_rows(pairs, progress=False))) <= 300
        True
    """
    options = SetOptions(premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding, role="train")
    validator = cross_validator(train, options, seed)
    from hans_eval.commands.audit.cleaning.row_filter import filter_easy_rows

    kept = filter_easy_rows(validator, progress)
    for note in kept.warnings:
        warnings.warn(HansWarning(note), stacklevel=2)
    return list(validator.data.source_rows[kept.rows].tolist())
