"""`Checker`: a model that stays loaded, for a service, a test or an engine that maps batches."""

import json
import os
import sys
import threading
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from hans_errors import HansError, HansWarning, quote
from hans_eval.commands.check.answer_columns import Fields
from hans_eval.commands.check.answer_files import answers_in, as_table, refuse_places
from hans_eval.commands.check.checked_rows import COLUMNS, rows_of
from hans_eval.common.storage import StrPath
from hans_eval.models.chat.endpoint import Endpoint, choose_endpoint
from hans_eval.models.long_inputs.by_sentence import BySentence
from hans_eval.models.model_options import Loading, ModelOptions, Prompting, template_text
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.predictor import check_has_questions, predict_all
from hans_eval.models.running.saving_runner import check_has_threshold, rule_for_a_model
from hans_eval.tables.objects import from_columns
from hans_eval.tables.raw_table import RawTable
from hans_inputs import Convention, LabelOrder, read_label_order
from hans_scoring import ScoreKind

_USUAL_THRESHOLD = 0.5
_IMPORTED_IN = os.getpid()
_ADDED = [name for name in COLUMNS if name != "id"]


class LoadedModel:
    """What `check` and a `Checker` ask. It is loaded on first use."""

    def __init__(self, model: Any, options: ModelOptions, threshold: float | None, checks: bool) -> None:
        self._arguments = (model, options, threshold, checks)
        is_default = threshold is None and options.score_of is None
        self.rule = rule_for_a_model(None, _USUAL_THRESHOLD if is_default else threshold, options.score_of)
        self.needs_scores = threshold is not None
        self._reader: BySentence | None = None
        self._lock = threading.RLock()
        # In its pickle, so that `datasets` never takes cached verdicts for those of a model that has changed since.
        self._token = uuid.uuid4().hex

    @contextmanager
    def in_use(self, show_progress: bool = False) -> Iterator[BySentence]:
        """Threads take turns at a tokenizer or a function. A server is asked by all at once."""
        model, options, threshold, checks = self._arguments
        if os.getpid() != _IMPORTED_IN and "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)  # after a fork, it would wait for threads that were not copied
        with self._lock:
            if self._reader is None:
                with open_predictor(model, options, show_progress, checks) as predictor:
                    check_has_threshold(predictor, threshold, options.score_of)
                self._reader = BySentence(predictor, self.rule, Convention(has_no_labels=True))
        with nullcontext() if options.endpoint else self._lock, self._reader.in_use():
            yield self._reader

    def __reduce__(self) -> tuple[Any, ...]:
        model = self._arguments[0]
        if hasattr(getattr(model, "model", model), "parameters"):
            problem = "A Checker is pickled without weights, and this one was given a loaded model."
            raise HansError(problem, fix="Give it the model's name, or a folder that the model was saved in.")
        return _unpickled, (self._token, self._arguments)


_last_unpickled: dict[tuple[int, str], LoadedModel] = {}


def _unpickled(token: str, arguments: tuple[Any, ...]) -> LoadedModel:
    """An engine unpickles it for each task, and the tasks of one process share its weights."""
    key = (os.getpid(), token)
    if (model := _last_unpickled.get(key)) is None:
        model = LoadedModel(*arguments)
        model._token = token
        _last_unpickled.clear()
        _last_unpickled[key] = model
    return model


class Checker:
    """Checks answers as `check` does, with a model that is loaded once, on first use. Threads may share it.

    It pickles without its weights, so `datasets.map` and Ray Data's `map_batches` can send it to their workers.

    Args:
        model: as in `run`. A function has to give scores.
        premise_column, hypothesis_column, question_column: as in `check`, for a batch.
        threshold, label_order, scores, score_of, input_template, tokenizer, device, dtype, batch_size: as in `check`.
        revision, trust_remote_code, prompt, answers, answer_pattern, endpoint, api_key_env: as in `check`.
        concurrency, timeout, retries, request, encoding, checks: as in `check`.

    Examples:
        >>> checker = hans_eval.Checker(lambda premise, hypothesis: float(hypothesis in premise))
        >>> checker.check("It opens at nine.", "It opens at 10.")["verdict"]
        'unsupported'
    """

    def __init__(
        self,
        model: Any,
        *,
        premise_column: str | None = None,
        hypothesis_column: str | None = None,
        question_column: str | None = None,
        threshold: float | None = None,
        label_order: LabelOrder | None = None,
        scores: ScoreKind | None = None,
        score_of: str | None = None,
        input_template: StrPath | None = None,
        tokenizer: Any = None,
        device: Any = None,
        dtype: str | None = None,
        batch_size: int | None = None,
        revision: str | None = None,
        trust_remote_code: bool = False,
        prompt: StrPath | None = None,
        answers: str | Sequence[str] | None = None,
        answer_pattern: str | None = None,
        endpoint: str | Endpoint | None = None,
        api_key_env: str | None = None,
        concurrency: int | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        request: Mapping[str, Any] | str | None = None,
        encoding: str | None = None,
        checks: bool = True,
    ) -> None:
        options = ModelOptions(
            loading=Loading(
                tokenizer=tokenizer, device=device, dtype=dtype, revision=revision, trust_remote_code=trust_remote_code
            ),
            prompting=Prompting(prompt=template_text(prompt, encoding), answers=answers),
            endpoint=choose_endpoint(
                endpoint,
                api_key_env=api_key_env,
                concurrency=concurrency,
                timeout=timeout,
                retries=retries,
                request=request,
            ),
            answer_pattern=answer_pattern,
            label_order=read_label_order(label_order),
            scores=scores,
            score_of=score_of,
            input_template=template_text(input_template, encoding),
            batch_size=batch_size,
        )
        self.model = LoadedModel(model, options, threshold, checks)
        self._columns = {
            "premise_column": premise_column,
            "hypothesis_column": hypothesis_column,
            "question_column": question_column,
        }

    def _records(self, table: RawTable, chosen: Mapping[str, str | None]) -> list[dict[str, Any]]:
        columns = Fields([table]).columns(chosen)
        answers = answers_in(table, columns)
        refuse_places(answers)
        with self.model.in_use() as reader:
            check_has_questions(reader, table.name, columns.question is not None)
            findings = predict_all(reader.predict(answers))
            if self.model.needs_scores:
                reader.refuse_unscored(findings, "threshold")
            while reader.warnings:
                warnings.warn(HansWarning(reader.warnings.pop()), stacklevel=3)
        return [row.as_record() for row in rows_of(["row0"] * len(answers), findings, self.model.rule)]

    def check(self, document: Any, answer: str | None, question: str | None = None) -> dict[str, Any]:
        """Check one answer.

        Args:
            document: its text, a list of its passages, or a record. A passage may be a dict with its text.
            answer: the text to check, or None if there is none.
            question: what was asked.

        Returns:
            A row, as in `Check.rows`.

        Examples:
            >>> checker = hans_eval.Checker(lambda premise, hypothesis: float(hypothesis in premise))
            >>> checker.check(["It opens at nine.", "Dogs may enter."], "Sure! Dogs may enter.")["supported"]
            True
        """
        cells = as_table([document], ["" if answer is None else answer]) | {"question": [question]}
        table = RawTable("the call", list(cells), list(cells.values()))
        chosen = {"premise_column": "document", "hypothesis_column": "answer"}
        return self._records(table, chosen if question is None else chosen | {"question_column": "question"})[0]

    def __call__(self, batch: Any) -> dict[str, Any]:
        """From columns to the same columns, and one for each field of a row.

        So that each has one type in every batch, `sentences` and `skipped` are JSON, and a missing `score` is NaN.
        """
        columns = {name: batch[name] for name in batch} if hasattr(batch, "keys") else {}
        if not columns or any(isinstance(cells, str) or not hasattr(cells, "__len__") for cells in columns.values()):
            problem = f"A Checker is called with a batch of columns, and got {quote(batch)}."
            raise HansError(problem, fix="Give datasets.map batched=True. For one answer, use the method check.")
        if taken := [name for name in _ADDED if name in columns]:
            raise HansError(f"The batch has a column {taken[0]}, which the verdicts would replace. Rename it.")
        table = from_columns("the batch", columns, "index", 0)
        records = self._records(table, self._columns) if len(table) else []
        added: dict[str, Any] = {name: [record[name] for record in records] for name in _ADDED}
        added["score"] = np.array(added["score"], float)
        added |= {name: list(map(json.dumps, added[name])) for name in ("sentences", "skipped")}
        return columns | added
