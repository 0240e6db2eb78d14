"""`score`: from predictions to a `Report`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

from hans_errors import HansError, HansWarning, quote
from hans_eval.analysis import diagnosis
from hans_eval.analysis.gates import failed_gates
from hans_eval.analysis.scores import Scores, measure
from hans_eval.api.result import Result, with_warnings
from hans_eval.data.sources import Data, open_data
from hans_eval.predictions.extraction import Extraction
from hans_eval.predictions.reading import ReadOptions
from hans_eval.predictions.run import Run, Scoring
from hans_eval.predictions.run_file import pair_columns
from hans_eval.predictions.sources import Scored, read_runs
from hans_eval.render.document import Document
from hans_eval.render.scores import official_text, score_document, score_json, score_rows
from hans_inputs import LabelOrder, check_score_kind, read_label_order, read_rule
from hans_scoring import Collapse, ScoreKind


class Report(Result, Scored):
    """HANS scores with their diagnosis. Made by `hans_eval.score` and `hans_eval.run`.

    Attributes:
        name: the file or model.
        data: "official", "generated" or "custom".
        n: the number of pairs scored in each run.
        metrics: accuracy under each result key. With several runs, the mean.
        intervals: the 95% interval for each key.
        runs: with several runs, a report for each. Otherwise empty.
        std: with several runs, each key's sample standard deviation. Otherwise empty.
        partial: whether some pairs had no prediction.
        control: the `Report` on the control's pairs, if `run` was given some.
        signature: one line that says what makes the score comparable.
        warnings: what a reader of the score should know.
    """

    def __init__(self, runs: Sequence[Run], scores: Scores | None = None) -> None:
        Scored.__init__(self, runs)
        self._scores = scores = scores or measure(runs)
        self.name, self.data, self.n, self.partial = scores.name, scores.data, scores.n, scores.partial
        self.metrics, self.intervals, self.std = dict(scores.metrics), dict(scores.intervals), dict(scores.std)
        self.runs = [Report([run], own) for run, own in zip(runs, scores.runs)]
        self.control = Report([runs[0].control], scores.control) if scores.control and runs[0].control else None
        self.signature, self.warnings = str(scores.signature), list(scores.warnings)

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: accuracy {self.metrics['accuracy']:.5f} on {self.n} {self.data} pairs>"

    @cached_property
    def templates(self) -> dict[str, float]:
        """Accuracy per template. Downloads the official pairs if they are not at hand."""
        return diagnosis.template_accuracy(self._runs)

    def failures(self, subcase: str, count: int = 3) -> list[diagnosis.Failure]:
        """Pairs of this subcase, group or result key that the model got wrong. Downloads official pairs if need be."""
        if subcase not in (grouping := self._scores.grouping).keys:
            kind, names = (
                "a HANS subcase" if grouping.heuristics else "a group",
                grouping.groups or grouping.summary_keys,
            )
            raise HansError(f"{quote(subcase)} is not {kind}. Expected one of: {', '.join(names[:30])}.")
        return diagnosis.failures(self._runs, subcase, count)

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each pair of each run: its text, gold label, prediction and probabilities."""
        import pandas as pd

        if self._details.left_out:
            warnings.warn(
                HansWarning("The official pairs could not be downloaded, so their text is left out."), stacklevel=2
            )
        frames = [pd.DataFrame(pair_columns(run, with_text=not self._details.left_out)) for run in self._runs]
        if len(frames) == 1:
            return frames[0]
        return (
            pd.concat(frames, keys=[run.name for run in self._runs], names=["run"])
            .reset_index(0)
            .reset_index(drop=True)
        )

    def failed_gates(self, minimums: Mapping[str, float]) -> list[str]:
        """A message for each key that is below its minimum. An unknown key or a partial score is an error."""
        return failed_gates(self._scores, minimums)

    @cached_property
    def _details(self) -> diagnosis.Details:
        return diagnosis.find_details(self._runs, self._scores)

    def _figures(self, details: bool) -> tuple[Scores, diagnosis.Diagnosis, diagnosis.Details | None]:
        scores = self._scores._replace(name=self.name, warnings=tuple(self.warnings))  # a caller may set these
        return scores, diagnosis.diagnose(self._runs, scores, details), self._details if details else None

    def _json(self, details: bool) -> dict[str, Any]:
        return score_json(*self._figures(details))

    def _document(self, details: bool) -> Document:
        return score_document(*self._figures(details))

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return score_rows(self._scores, self.templates if details else {})

    def _official(self) -> str:
        return official_text(self._scores, self.templates)


def read_options(arguments: Mapping[str, Any]) -> ReadOptions:
    """From the keywords that `score` and `compare` share."""
    data, collapse, threshold, doubtful = map(arguments.get, ("data", "collapse", "threshold", "doubtful_order"))
    group_column = arguments["group_column"]
    if doubtful not in ("warn", "error"):
        raise HansError(f'doubtful_order is {doubtful!r}. Expected "warn" or "error".')
    check_score_kind(arguments["scores"])
    rule = None if collapse is None and threshold is None else read_rule(collapse, threshold)
    return ReadOptions(
        data=None
        if data is None and group_column is None
        else open_data("official" if data is None else data, group_column),
        scoring=Scoring(read_label_order(arguments["label_order"]), rule, arguments["scores"]),
        extraction=Extraction(*(arguments[name] for name in Extraction._fields)),
        partial=arguments["partial"],
        refuse_doubtful_order=doubtful == "error",
    )


def score(
    predictions: Any,
    *more: Any,
    data: Data | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    doubtful_order: Literal["warn", "error"] = "warn",
) -> Report:
    """Score predictions on HANS. Several sets of predictions are treated as seeds, and averaged.

    Args:
        predictions: a file, a folder or list of files, a table, or one label, id or score row per pair.
        data: "official", "generated", the pairs from `generate`, or any NLI set: a file, a Hub data set or a table.
            By default the ids tell, and predictions without ids are taken for official ones.
        group_column: the column of `data` that says which group each pair is in. The default is `subcase`.
        label_order: the label of each id or score column, as names, `id2label` or `label2id`.
        collapse: "argmax" (the default) takes the top label. "sum" compares P(entailment) with the rest.
        threshold: call a pair entailed when P(entailment) is at least this.
        partial: score a file that lacks some pairs.
        prediction_column: where the predictions are, if the file leaves that open. In nested records, a dotted path.
        scores: "probabilities" or "logits". By default, numbers from 0 to 1 are probabilities.
        id_column: the column that says which pair each row is, if the file leaves that open.
        answers: the words in replies for entailment and non-entailment, or for all three labels.
        answer_pattern: a regular expression whose last match in a reply is the answer.
        doubtful_order: what to do when no label order is given and the predictions contradict the default.
    """
    options = read_options(locals())
    return with_warnings(Report(read_runs([predictions, *more], options)))
