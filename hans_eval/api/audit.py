"""`audit`: from an NLI data set to an `Audit`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hans_errors import HansError, quote
from hans_eval.api.result import Result, with_warnings
from hans_eval.artifacts.findings import BASELINES, Findings
from hans_eval.data.nli import NliData, NliOptions
from hans_eval.data.nli_labels import read_id_names
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.errors import check_whole_number, require_extra
from hans_eval.render.audit import audit_document, audit_json, audit_rows
from hans_eval.render.document import Document
from hans_eval.render.plots import PLOT_FILE, learning_curve, plot_format
from hans_eval.storage import FileKind, StrPath, check_writable, write_file
from hans_eval.tables import writing
from hans_eval.tables.table import Table
from hans_inputs import LabelOrder
from hans_scoring import Array

_ROW_FILE = FileKind("an audit's scores of rows", rb"\W*row\W.*premise.*fold.*weight")


class Audit(Findings, Result):
    """What simple baselines find in an NLI data set. Made by `hans_eval.audit`.

    Attributes:
        verdict: its `status` is "artifacts", "clean", or "unknown", and its `explanation` says why.
        baselines: on the eval set, each one's `accuracy` with its 95% `interval`, its `balanced_accuracy`, and
            its `auc` with the 99% `auc_interval`.
        skipped: baselines that could not run, with the reason and the fix.
        majority_rate: the share of the eval set's most frequent label.
        cues: for each label, the hypothesis words that give it away in the train set.
        lengths: hypothesis length by label, in the `unit` under `read`.
        heuristics: the train examples that support and contradict each HANS heuristic. Empty for labels
            that are not NLI's.
        leaks: eval rows whose pair or premise is in the train set, and pairs with conflicting labels.
        rows: how many rows were used for `train` and `eval`, and how many were `dropped`.
        sizes: the baselines at each training size that was asked for.
        hans: each baseline's HANS result keys, if asked for, on the pairs that `hans_data` names.
        read: for `train` and `eval`, the `columns` and `labels` that were read, and the `unit` of text.
        filtered: with `filter_output`, the `rows` kept, also per label, and a fresh audit of them.
    """

    __setattr__ = object.__setattr__  # a caller may rename the sets before rendering

    def __repr__(self) -> str:
        return f"<Audit of {self.train_name!r}: {self.verdict.headline}>"

    def save_plot(self, path: StrPath) -> None:
        """Plot accuracy against training size, as PNG, SVG or PDF by the file's name."""
        if not self.sizes:
            raise HansError("A plot needs several training sizes.", fix="Give <sizes>, such as 1000 and 5000.")
        write_file(path, learning_curve(self.sizes, plot_format(path)), PLOT_FILE)

    def _json(self, details: bool) -> dict[str, Any]:
        return audit_json(self)

    def _document(self, details: bool) -> Document:
        return audit_document(self, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return audit_rows(self)


def _baseline_names(wanted: str | Iterable[str] | None) -> list[str]:
    names = BASELINES if wanted is None else wanted.split(",") if isinstance(wanted, str) else list(wanted)
    chosen = {name.strip() for name in names}
    if unknown := sorted(chosen - set(BASELINES)) or ([] if chosen else [""]):
        raise HansError(f"The baseline {quote(unknown[0])} is unknown. Expected some of: {', '.join(BASELINES)}.")
    return [name for name in BASELINES if name in chosen]


def _check_copy(path: StrPath | None, data: NliData) -> list[str]:
    """Before the work: whether the set's rows can be written there, and what the copy loses."""
    if path is None or data.table is None:
        return []
    check_writable(path, kind=writing.rows_kind(data.table))
    writing.check_fits(path, data.table, data.source_rows.tolist())
    names = data.table.class_names.get(data.columns["label"])
    return [f"{path} has the label ids without their names, which are {','.join(names)}."] if names else []


def _write_copy(path: StrPath, data: NliData, rows: Array) -> None:
    assert data.table is not None
    writing.write_rows(path, data.table, data.source_rows[rows].tolist())


def audit(
    train: Any,
    eval: Any = None,
    *,
    baselines: str | Iterable[str] | None = None,
    spacy_model: str | None = None,
    hans: bool = False,
    data: Data | None = None,
    hard_output: StrPath | None = None,
    row_output: StrPath | None = None,
    filter_output: StrPath | None = None,
    sizes: Iterable[int] = (),
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    label_order: LabelOrder | None = None,
    config: str | None = None,
    train_split: str | None = None,
    eval_split: str | None = None,
    progress: bool = True,
) -> Audit:
    """Look for annotation artifacts by training simple baselines on `train` and scoring them on `eval`.

    Args:
        train: a file, a Hub data set's name, a `datasets.Dataset` or `DatasetDict`, or a DataFrame.
        eval: the same. The default is the data set's validation split, or else a fifth of the premises.
        baselines: which ones to run. The default is all.
        spacy_model: a pipeline's name or folder. The default is the largest installed `en_core_web` one.
        hans: also score each baseline on HANS, or on `data` as `run` takes it.
        hard_output: a .jsonl, .csv or .tsv file for the eval rows that `hypothesis_only` gets wrong.
        row_output: such a file for each row of `train`: out-of-fold probabilities, a weight and the HANS heuristics.
        filter_output: such a file for `train` without the rows whose hypothesis gives the label away.
        sizes: also train on this many rows each.
        seed: fixes the splits and the training.
        premise_column, hypothesis_column, label_column: for columns with unusual names.
        label_order: what integer labels mean: NLI's labels, or names of your own.
        config, train_split, eval_split: for Hub data sets.
        progress: whether to show progress bars.
    """
    require_extra("audit", "An audit")
    from hans_eval.artifacts.filtering import filter_rows
    from hans_eval.artifacts.inspection import BaselineOptions, inspect
    from hans_eval.artifacts.out_of_fold import CrossValidation, row_table
    from hans_eval.artifacts.splits import HubChoice, load_splits

    names = _baseline_names(baselines)
    check_whole_number("The seed", seed, 0)
    if data is not None and not hans:
        raise HansError("The data chooses HANS pairs.", fix="Give <hans=True> too, or <eval> for an eval set.")
    outputs = [path for path in (hard_output, row_output, filter_output) if path is not None]
    for at, path in enumerate(outputs):
        check_writable(path, (train, eval, data, *outputs[:at]))
        writing.check_format(path)
    if hard_output is not None:
        names = _baseline_names([*names, "hypothesis_only"])
    reading = NliOptions(premise_column, hypothesis_column, label_column, read_id_names(label_order))
    hub = HubChoice(config, train_split, eval_split)
    train_set, eval_set, whole, notes = load_splits(train, eval, hub, reading, seed)
    if hans and not train_set.is_nli:
        labels = ", ".join(train_set.label_names)
        raise HansError(f"HANS is about entailment, and the labels here are {labels}.", fix="Leave out <hans>.")
    notes += _check_copy(hard_output, eval_set) + _check_copy(filter_output, whole)
    if row_output is not None:
        check_writable(row_output, kind=_ROW_FILE)
        texts = Table(whole.name, None, [whole.premises, whole.hypotheses], (whole.source_rows + 1).tolist())
        writing.check_fits(row_output, texts, range(len(texts)))
    whole = whole if filter_output else whole._replace(table=None)  # it can take gigabytes
    hans_set, notice = open_with_fallback(data) if hans else (None, None)
    validation = CrossValidation(whole, seed) if row_output or filter_output else None

    options = BaselineOptions(names, spacy_model, list(sizes), seed, progress)
    findings, wrong = inspect(train_set, eval_set, hans_set, options, [*notes, *filter(None, [notice])])
    if hard_output is not None:
        _write_copy(hard_output, eval_set, wrong["hypothesis_only"])
    if validation and row_output:
        writing.write_rows(row_output, table := row_table(validation), range(len(table)))
    if validation and filter_output:
        kept, filtered, more_notes = filter_rows(validation, progress)
        _write_copy(filter_output, whole, kept)
        findings = replace(findings, filtered=filtered, warnings=[*findings.warnings, *more_notes])
    return with_warnings(Audit(**vars(findings)))
