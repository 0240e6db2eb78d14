"""`score`: from predictions to a `Report`."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from hans_errors import HansError, HansWarning, quote
from hans_eval.commands.score import diagnosis
from hans_eval.commands.score.model_index import model_index
from hans_eval.commands.score.pair_columns import pair_columns
from hans_eval.commands.score.score_fields import figure_rows, official_text, score_json
from hans_eval.commands.score.score_report import score_document
from hans_eval.commands.score.suite_report import suite_document
from hans_eval.common.errors import listed
from hans_eval.common.storage import StrPath
from hans_eval.data.pairs import group_name
from hans_eval.data.set_options import GoldLabels
from hans_eval.data.sources import Data
from hans_eval.formats.delivery import Delivery, predictions_at_risk
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.measures.chosen_threshold import check_rate
from hans_eval.measures.gates import Bounds, failed_gates, read_gates
from hans_eval.measures.system_scores import SystemScores, score_system
from hans_eval.measures.text_slices import template_figures
from hans_eval.measures.untrained_baselines import Baseline
from hans_eval.predictions.read_options import ReadKeywords, ReadOptions
from hans_eval.predictions.run_reader import HasRuns, check_has_sets, check_same_seeds, read_runs
from hans_eval.predictions.set_files import without_reports
from hans_eval.runs.run import Run, check_same_pairs, with_shared_groups
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind


class Report(Result, HasRuns):
    """HANS scores with their diagnosis. Made by `hans_eval.score` and `hans_eval.run`.

    Like every result, it can be pickled and copied, and only its name and warnings can be set.

    Attributes:
        name: the file or model.
        data: "official", "generated" or "custom".
        n: the number of pairs scored in each run.
        metrics: accuracy under each result key. With several runs, the mean.
        headline: the figure that papers report for the set: three-way accuracy, both right, or accuracy.
        by_set: with several sets, a `Report` for each, by its name. The other figures are then of the main set.
        intervals: the 95% interval for each key.
        runs: with several runs, a report for each. Otherwise empty.
        std: with several runs, each key's sample standard deviation. Otherwise empty.
        partial: whether some pairs had no prediction.
        controls: a `Report` for each control that `run` was given. `control` is the first, or None.
        chosen_threshold: with `max_false_entailment`, the `threshold`, with its `false_entailment_rate` and
            `entailment_accuracy`.
        signature: one line that says what makes the score comparable.
        warnings: what a reader of the score should know.
    """

    def __init__(self, system: SystemScores) -> None:
        super().__init__(system.signature, system.warnings)
        scores = system.main
        self._system = system
        self._runs = tuple(system.sources)
        self.name = scores.name
        self.data = scores.data.kind
        self.n = scores.n
        self.partial = system.partial
        self.metrics = dict(scores.metrics)
        self.intervals = dict(scores.intervals)
        self.std = scores.std
        self.headline = scores.headline.value
        self.runs = list(map(Report, system.seeds))
        several = system.by_set.items() if len(system.by_set) > 1 else ()
        self.by_set = {name: Report(SystemScores({name: on_set})) for name, on_set in several}
        self.controls = [self.by_set[name] for name in system.controls]
        self.control = self.controls[0] if self.controls else None
        self.chosen_threshold = system.chosen_threshold

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: accuracy {self.metrics['accuracy']:.5f} on {self.n} {self.data} pairs>"

    @property
    def baselines(self) -> dict[str, Baseline]:
        """The `auc` of `word_overlap` and of `length`. Empty for HANS, for probes, and for one gold label."""
        return dict(self._system.main.baselines)

    @cached_property
    def templates(self) -> dict[str, float]:
        """Accuracy per template. Downloads the official pairs if they are not at hand."""
        return {name: figure.value for name, figure in template_figures(self._system.main).items()}

    def failures(self, subcase: str, count: int = 3) -> list[diagnosis.Failure]:
        """Pairs that the model got wrong. Downloads the official pairs if they are not at hand.

        Args:
            subcase: a subcase, a group or a result key.
            count: the most to return.

        Returns:
            For each pair, its `pair_id`, `subcase`, `premise`, `hypothesis`, `gold_label` and what was `predicted`.
            Those labels are three-way where the headline is. With scores, also the `probabilities` by label.

        Raises:
            HansError: if the pairs have no such subcase.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> report = hans_eval.score(["entailment"] * 30, data=pairs)
            >>> report.failures("ln_passive")[0].gold_label
            'non-entailment'
        """
        grouping = self._system.main.grouping
        if group_name(subcase) not in grouping.keys:
            kind = "a HANS subcase" if grouping.heuristics else "a group"
            names = listed(grouping.groups or grouping.summary_keys)
            raise HansError(f"{quote(subcase)} is not {kind}. Expected one of: {names}.")
        return diagnosis.failures(self._system.main, group_name(subcase), count)

    def to_pandas(self) -> Any:
        """The main set's pairs, for an analysis of one's own.

        Returns:
            A DataFrame with a row for each pair of each run. Its columns are `pair_id`, `premise`, `hypothesis`,
            `template`, `heuristic`, `subcase`, the two-way `gold_label` and `prediction`, `top_label` and `correct`.
            A set with three labels adds `three_way_gold_label`, and `correct` is three-way where the headline is.
            Probes add their headline, `both_right`.
            Scores add `p_entailment` and the other probabilities, seeds `run`, and a chat model `reply`.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> int(hans_eval.score([pair.label for pair in pairs], data=pairs).to_pandas()["correct"].sum())
            30
        """
        import pandas as pd

        runs = self._system.main.sources
        has_text = diagnosis.lack_of_text(runs[0]) is None
        if not has_text:
            problem = "The pairs are not at hand, so their text is left out."
            warnings.warn(HansWarning(problem), stacklevel=2)
        headline = self._system.main.headline.measure
        frames = [pd.DataFrame(pair_columns(run, headline, has_text)) for run in runs]
        if len(frames) == 1:
            return frames[0]
        joined = pd.concat(frames, keys=[run.name for run in runs], names=["run"])
        return joined.reset_index(0).reset_index(drop=True)

    def failed_gates(self, minimums: Bounds | None = None, maximums: Bounds | None = None) -> list[str]:
        """Check the scores against bounds.

        Args:
            minimums: by result key, or as texts such as "accuracy=60%".
            maximums: likewise, for measures in which less is better.

        Returns:
            A message for each key that is beyond its bound.

        Raises:
            HansError: for an unknown key, a bound on the wrong side of its measure, or a partial score.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> hans_eval.score(["entailment"] * 30, data=pairs).failed_gates({"accuracy": 0.6})
            ['accuracy is 0.5, below 0.6']
        """
        return failed_gates(self._system, read_gates(minimums, maximums))

    @cached_property
    def _details(self) -> diagnosis.Details:
        return diagnosis.find_details(self._system.main)

    def _figures(self, details: bool) -> tuple[SystemScores, diagnosis.Diagnosis, diagnosis.Details | None]:
        system = self._system.named(self.name)
        found = diagnosis.diagnose(system.main, list(system.controls.values()), details)
        return system, found, self._details if details else None

    def _json(self, details: bool) -> dict[str, Any]:
        return score_json(*self._figures(details))

    def _document(self, details: bool) -> Document:
        return (suite_document if self._system.is_suite else score_document)(*self._figures(details))

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return figure_rows(self._system, details)

    def _for_scores_only(self, format: Format) -> str:
        if format == "model-index":
            return model_index(self._system.named(self.name))
        if self._system.is_suite:
            raise HansError("The official format is for one set.", fix="Choose another <format>.")
        return official_text(self._system.main, self.templates)


def score(
    predictions: Any,
    *more: Any,
    data: Data | Sequence[Data] | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    score_of: str | None = None,
    max_false_entailment: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    encoding: str | None = None,
    checks: bool = True,
    fail_under: Bounds | None = None,
    fail_over: Bounds | None = None,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Report:
    """Score predictions on HANS. Several sets of predictions are treated as seeds, and averaged.

    Args:
        predictions: a file, a folder, pattern or list of files, a table, or one label, id or score row per pair.
        more: further seeds.
        data: a set or suite that `sets` lists, "official", "generated", the pairs from `generate`, or any NLI set: a
            file, a Hub data set or a table. "NAME=PATH" names it. By default the ids tell, and predictions without ids
            are taken for official ones. For a list of sets, give folders with a file SET.* for each, or a mapping
            from the sets' names.
        premise_column, hypothesis_column, label_column: columns of `data` with unusual names, or dotted paths.
        gold_labels: what its labels mean: the label of each id; or its own words, for entailment and non-entailment or
            for entailment, neutral and contradiction; or a mapping from values to labels, also as "VALUE=LABEL,...".
        group_column: the column of `data` that says which group each pair is in. The default is `subcase`, or
            else `group`.
        label_order: the label of each id or score column, as names, `id2label` or `label2id`.
        collapse: "argmax" (the default) takes the top label. "sum" compares P(entailment) with the rest.
        threshold: call a pair entailed when P(entailment) is at least this.
        score_of: "entailment" or "non-entailment", for a single score on any scale that rises with that label. A
            pair gets the label when its score is at least `threshold`.
        max_false_entailment: score at the lowest threshold that keeps false entailments under this rate. Half of the
            pairs choose it, and the figures are on the others.
        partial: score a file that lacks some pairs, or whose prediction is empty in some rows.
        prediction_column: where the predictions are, if the file leaves that open. In nested records, a dotted path.
        scores: "probabilities" or "logits". By default, rows that sum to 1 are probabilities.
        id_column: what says which pair each row is, if no name does. Several columns are separated by commas.
        answers: the predictions' own words, for entailment and non-entailment, or for all three labels.
        answer_pattern: a regular expression whose last match in a reply is the answer.
        encoding: of text files without a byte-order mark. The default is UTF-8.
        checks: False skips the tests of plausibility, for a model that is truly that odd. The report says so.
        fail_under: minimums by any key that CSV prints, or texts such as "accuracy=60%".
        fail_over: maximums, for measures in which less is better.
        format: also print the result in this format of `render`.
        details: print every table, with examples.
        html: also write a page to this file.
        overwrite: let an output replace a file that hans-eval did not write, or that was edited since.

    Returns:
        A `Report`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, a reading that is in doubt, or an option that cannot apply.
        GateError: if a score is beyond its bound. Its `result` is the report.

    Examples:
        >>> pairs = hans_eval.generate(per_subcase=1)
        >>> labels = ["entailment" if pair.heuristic == "constituent" else pair.label for pair in pairs]
        >>> report = hans_eval.score(labels, data=pairs, fail_under={"accuracy": 0.8})
        >>> report.metrics["constituent_non_entailment"]
        0.0
    """
    keywords = ReadKeywords(
        data=data,
        premise_column=premise_column,
        hypothesis_column=hypothesis_column,
        label_column=label_column,
        gold_labels=gold_labels,
        group_column=group_column,
        label_order=label_order,
        collapse=collapse,
        threshold=threshold,
        score_of=score_of,
        partial=partial,
        prediction_column=prediction_column,
        scores=scores,
        id_column=id_column,
        answers=answers,
        answer_pattern=answer_pattern,
        encoding=encoding,
        checks=checks,
    )
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    gates = read_gates(fail_under, fail_over)
    sources = without_reports([predictions, *more])
    delivery.check(data, predictions_at_risk(html, *sources))

    def read(options: ReadOptions) -> list[Run]:
        check_rate(max_false_entailment, options.scoring.rule)
        runs = read_runs(sources, options)
        options.check_applied_to(runs)
        check_has_sets(runs, options.sets, "There are no")
        check_same_seeds(runs, options.sets)
        if not options.sets[1:]:  # then each file is a seed
            first_of_each: dict[str, Run] = {}
            for run in runs:
                first_of_each.setdefault(run.name, run)
            check_same_pairs(list(first_of_each.values()))
        return runs

    runs = keywords.advising(read)
    system = score_system(with_shared_groups(runs, runs), max_false_entailment)
    return delivery.deliver(Report(system), failed=failed_gates(system, gates))
