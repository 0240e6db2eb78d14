"""`audit`: from an NLI data set to an `Audit`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from hans_eval.api.result import Result, with_warnings
from hans_eval.artifacts.findings import BASELINES, Findings
from hans_eval.data.nli import NliOptions
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.errors import check_whole_number, require_extra
from hans_eval.render.audit import audit_document, audit_json, audit_rows
from hans_eval.render.document import Document
from hans_eval.render.plots import PLOT_FILE, learning_curve, plot_format
from hans_eval.storage import StrPath, check_writable, write_file
from hans_eval.tables import writing
from hans_scoring import HansError, LabelOrder, quote, read_label_order


class Audit(Findings, Result):
    """What simple baselines find in an NLI data set. Made by `hans_eval.audit`.

    Attributes:
        verdict: its `status` is "artifacts", "clean", or "unknown", and its `explanation` says why.
        baselines: each one's `accuracy` and 95% `interval` on the eval set.
        skipped: baselines that could not run, with the reason and the fix.
        majority_rate: the share of the eval set's most frequent label.
        cues: for each label, the hypothesis words that give it away in the train set.
        lengths: hypothesis length in words, by label.
        heuristics: the train examples that support and contradict each HANS heuristic.
        leaks: eval rows whose pair or premise is in the train set, and pairs with conflicting labels.
        rows: how many rows were used for `train` and `eval`, and how many were `dropped`.
        sizes: the baselines at each training size that was asked for.
        hans: each baseline's HANS result keys, if asked for, on the pairs that `hans_data` names.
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


def audit(
    train: Any,
    eval: Any = None,
    *,
    baselines: str | Iterable[str] | None = None,
    spacy_model: str | None = None,
    hans: bool = False,
    data: Data | None = None,
    hard_output: StrPath | None = None,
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
        sizes: also train on this many rows each.
        seed: fixes the splits and the training.
        premise_column, hypothesis_column, label_column: for columns with unusual names.
        label_order: what integer labels mean.
        config, train_split, eval_split: for Hub data sets.
        progress: whether to show progress bars.
    """
    require_extra("audit", "An audit")
    from hans_eval.artifacts.inspection import BaselineOptions, inspect
    from hans_eval.artifacts.splits import HubChoice, load_splits

    names = _baseline_names(baselines)
    check_whole_number("The seed", seed, 0)
    if data is not None and not hans:
        raise HansError("The data chooses HANS pairs.", fix="Give <hans=True> too, or <eval> for an eval set.")
    if hard_output is not None:
        check_writable(hard_output, (train, eval, data))
        writing.check_format(hard_output)
        names = _baseline_names([*names, "hypothesis_only"])
    reading = NliOptions(premise_column, hypothesis_column, label_column, read_label_order(label_order))
    train_set, eval_set, notes = load_splits(train, eval, HubChoice(config, train_split, eval_split), reading, seed)
    assert eval_set.table is not None
    if hard_output is not None:
        check_writable(hard_output, kind=writing.rows_kind(eval_set.table))
        writing.check_fits(hard_output, eval_set.table, eval_set.source_rows.tolist())
    hans_set, notice = open_with_fallback(data) if hans else (None, None)

    options = BaselineOptions(names, spacy_model, list(sizes), seed, progress)
    findings, wrong = inspect(train_set, eval_set, hans_set, options, [*notes, *filter(None, [notice])])
    if hard_output is not None:
        writing.write_rows(hard_output, eval_set.table, eval_set.source_rows[wrong["hypothesis_only"]].tolist())
    return with_warnings(Audit(**vars(findings)))
