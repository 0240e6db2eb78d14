"""`audit`: from an NLI data set to an `Audit`."""

from collections.abc import Collection, Iterable
from typing import Any

from hans_errors import HansError, quote
from hans_eval.commands.audit.audit_report import audit_document, audit_json, audit_rows, learning_curve
from hans_eval.commands.audit.findings import BASELINES, Findings
from hans_eval.common.errors import check_whole_number, require_extra
from hans_eval.common.storage import StrPath
from hans_eval.data.custom import groups_of
from hans_eval.data.nli_labels import names_by_id
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import Data, open_one
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.plots import plot_format, plot_output
from hans_eval.formats.result import Format, Result
from hans_inputs import LabelOrder


class Audit(Findings, Result):
    """What simple baselines find in an NLI data set. Made by `hans_eval.audit`.

    Attributes:
        verdict: its `status` is "artifacts", "clean", or "unknown", and its `explanation` says why.
        baselines: on the eval set, each one's `accuracy` with its 95% `interval`, its `balanced_accuracy`, and
            its `auc` with the 99% `auc_interval`.
        skipped: baselines that could not run, with the reason and the fix.
        majority_rate: the share of the eval set's most frequent label.
        chance: the balanced accuracy of guessing on the eval set.
        cues, premise_cues: for each label, the hypothesis words and the premise words that give it away in training.
        lengths: hypothesis length by label, in the `unit` under `read`.
        heuristics: the train examples that support and contradict each HANS heuristic. Empty for labels
            that are not NLI's.
        repeats: the share of the train set's rows whose premise, and whose hypothesis, occurs in another row.
        leaks: a given eval set's rows whose pair, premise or hypothesis is in the train set, or whose pair is there
            with its sentences swapped, and the pairs that repeat or have conflicting labels.
        left_out: for each baseline, the train rows that it did without, because it is scored on their sentences.
        split: whether the eval set was "given", "held out" of the train set, or all of it in "folds". In folds,
            `rows` are those of an average one.
        rows: how many rows were used for `train` and `eval`, and how many were `dropped`.
        sizes: the baselines at each training size that was asked for.
        hans: each baseline's HANS result keys, if asked for, on the pairs that `hans_data` names.
        read: for `train` and `eval`, the `columns` and `labels` that were read, and the `unit` of text.
        filtered: with `filter_output`, the `rows` kept, their own audit's `verdict`, and the `untouched_auc` of a
            hypothesis-only model that trains on them.
        hard: with `hard_output`, its `rows` and the count of each of its `labels`.
        groups: with `group_column`, each one's `n`, hypothesis-only `auc`, and whether it `has_artifacts`.
    """

    def __repr__(self) -> str:
        return f"<Audit of {self.train_name!r}: {self.verdict.headline}>"

    def save_plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Plot accuracy against training size.

        Args:
            path: a name that ends in .png, .svg or .pdf.
            overwrite: replace a file that hans-eval did not write, or that was edited since.

        Raises:
            HansError: for another ending, a file that holds no plot, or an audit without `sizes`.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=10).to_dataset()
            >>> hans_eval.audit(pairs, baselines="hypothesis_only", sizes=[100], progress=False).save_plot("sizes.png")
        """
        _check_has_sizes(self.sizes)
        plot_output(path, overwrite).write(learning_curve(self.sizes, plot_format(path)))

    def _json(self, details: bool) -> dict[str, Any]:
        return audit_json(self)

    def _document(self, details: bool) -> Document:
        return audit_document(self, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return audit_rows(self)


def _check_has_sizes(sizes: Collection[int]) -> None:
    if not sizes:
        raise HansError("A plot shows accuracy by training size.", fix="Give <sizes> too, such as 1000 and 5000.")


def _baseline_names(wanted: str | Iterable[str] | None) -> list[str]:
    if wanted is None:
        return list(BASELINES)
    names = wanted.split(",") if isinstance(wanted, str) else wanted
    chosen = {name.strip() for name in names}
    if not chosen:
        raise HansError(f"No baseline is chosen. Expected some of: {', '.join(BASELINES)}.")
    if unknown := sorted(chosen - set(BASELINES)):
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
    row_output: StrPath | None = None,
    filter_output: StrPath | None = None,
    group_column: str | None = None,
    sizes: Iterable[int] = (),
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    eval_premise_column: str | None = None,
    eval_hypothesis_column: str | None = None,
    eval_label_column: str | None = None,
    eval_gold_labels: GoldLabels | None = None,
    label_order: LabelOrder | None = None,
    config: str | None = None,
    train_split: str | None = None,
    eval_split: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
    plot: StrPath | None = None,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Audit:
    """Look for annotation artifacts by training simple baselines on `train` and scoring them on `eval`.

    Args:
        train: a file, a Hub data set as NAME or NAME:SPLIT, a `Dataset` or `DatasetDict`, or a DataFrame.
        eval: the same. The default is the data set's validation split, or else a fifth of `train`, or for a small
            set all of it in folds.
        baselines: which ones to run. The default is all.
        spacy_model: a pipeline's name or folder. The default is the largest installed `en_core_web` one.
        hans, data: also score each baseline on HANS, or on `data` as `run` takes it.
        hard_output: a .jsonl, .csv or .tsv file for the eval rows that `hypothesis_only` gets wrong.
        row_output: such a file for what `row_weights` gives, with whether each row `leaks` and is `kept` by the filter.
        filter_output: such a file for the rows that `filter_rows` keeps.
        group_column: also give the hypothesis-only figure for each value of this column of `train`.
        sizes: also train on this many rows each.
        seed: fixes the splits and the training.
        premise_column, hypothesis_column, label_column, gold_labels: how to read both sets, as in `score`. Label ids
            may also be given names of your own.
        eval_premise_column, eval_hypothesis_column, eval_label_column, eval_gold_labels: for an eval set that differs.
        label_order: the name of each label id, which `gold_labels` takes too.
        config, train_split, eval_split: for Hub data sets.
        progress: whether to show progress bars.
        plot: a .png, .svg or .pdf file for accuracy by training size.
        encoding, format, details, html, overwrite: as in `score`.

    Returns:
        An `Audit`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, hard rows that would be no fair test, or without the `audit` extra.

    Examples:
        >>> rows = {
        ...     "premise": [f"{n} dogs run." for n in range(400)],
        ...     "hypothesis": [f"{word} dogs run {n} miles." for n in range(200) for word in ("Some", "No")],
        ...     "label": ["entailment", "contradiction"] * 200,
        ... }
        >>> hans_eval.audit(rows, baselines="hypothesis_only", progress=False).baselines["hypothesis_only"].accuracy
        1.0
    """
    require_extra("audit", "An audit")
    from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
    from hans_eval.commands.audit.cleaning.group_artifacts import group_artifacts
    from hans_eval.commands.audit.cleaning.row_files import RowFiles
    from hans_eval.commands.audit.inspection import BaselineOptions, inspect
    from hans_eval.commands.audit.splits import HubChoice, load_splits

    names = _baseline_names(baselines)
    if hard_output is not None:
        names = _baseline_names([*names, "hypothesis_only"])
    check_whole_number("The seed", seed, 0)
    options = BaselineOptions(names=names, spacy_model=spacy_model, sizes=list(sizes), seed=seed, progress=progress)
    if data is not None and not hans:
        raise HansError("The data chooses HANS pairs.", fix="Give <hans=True> too, or <eval> for an eval set.")
    if plot is not None:
        _check_has_sizes(options.sizes)
    inputs = paths_in(train, eval, data, spacy_model)
    other_files = (inputs, hard_output, row_output, filter_output)
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    delivery.check(plot, *other_files)
    if plot is not None:
        plot_output(plot, overwrite).check(*other_files)
    files = RowFiles.named(hard=hard_output, weights=row_output, filtered=filter_output, overwrite=overwrite)
    files.check_names(inputs)

    if label_order is not None and gold_labels is not None:
        raise HansError("Two options say what the labels mean.", fix="Give <gold_labels> without <label_order>.")
    gold_labels = gold_labels if label_order is None else names_by_id(label_order)
    columns = SetOptions(premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding, role="train")
    eval_columns = SetOptions(
        eval_premise_column, eval_hypothesis_column, eval_label_column, eval_gold_labels, encoding=encoding, role="eval"
    )
    hub = HubChoice(config=config, train_split=train_split, eval_split=eval_split)
    splits = load_splits(train, eval, hub, columns, eval_columns, seed)
    if hans and not splits.train.is_nli:
        labels = ", ".join(splits.train.label_names)
        raise HansError(f"HANS is about entailment, and the labels here are {labels}.", fix="Leave out <hans>.")
    notes = splits.notes + files.check_rows_fit(splits.whole, splits.evaluation)
    groups = None if group_column is None else groups_of(splits.whole, group_column)
    if not (filter_output or row_output):
        splits = splits._replace(whole=splits.whole._replace(table=None))  # it can take gigabytes
    hans_set, notice = open_one(data, SetOptions(encoding=encoding)) if hans else (None, None)
    validator = CrossValidator(splits.whole, seed) if row_output or filter_output or groups else None
    notes += [*filter(None, [notice]), *(validator.warnings if validator else ())]

    findings = files.write(splits, inspect(splits, hans_set, options, notes), validator, progress)
    if validator and groups:
        findings.groups = group_artifacts(validator, groups)
    result = Audit(**vars(findings))
    if plot is not None:
        result.save_plot(plot, overwrite=overwrite)
    return delivery.deliver(result)
