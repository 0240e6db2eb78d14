"""`check`: from answers and their documents, without labels, to a verdict on each."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from hans_errors import HansError
from hans_eval.commands.check.answer_files import GivenAnswers, read_answers
from hans_eval.commands.check.answer_shares import ANSWERED, check_gates, failed_share_gates, shares_of
from hans_eval.commands.check.check_loop import CheckLoop
from hans_eval.commands.check.check_report import Outcome, check_document, check_json, check_warnings
from hans_eval.commands.check.checked_rows import COLUMNS, read_records
from hans_eval.commands.check.checker import Checker
from hans_eval.commands.check.tally import Tally
from hans_eval.common.storage import Output, StrPath, file_hash, is_a_stream, real_path
from hans_eval.common.terminal import OnProgress, progress_updates
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.grounding.verdicts import SUPPORTED, UNSUPPORTED
from hans_eval.measures.gates import Bounds, read_gates
from hans_eval.measures.signature import Signature
from hans_eval.models.chat.endpoint import Endpoint
from hans_eval.models.predictor import check_has_questions
from hans_eval.models.running.processes import join_processes
from hans_eval.models.running.runner import discard_journals
from hans_eval.models.running.saving_runner import open_journal, saying_where_it_is_saved
from hans_eval.tables.write_rows import file_format, guarded_lines_in
from hans_inputs import LabelOrder
from hans_scoring import ScoreKind


class SavedRows(NamedTuple):
    path: Path
    format: str
    hash: str

    def read(self) -> list[dict[str, Any]]:
        if not self.path.is_file() or file_hash(self.path) != self.hash:
            raise HansError(f"The rows are read from {self.path}, which has changed or is gone. Check them again.")
        return read_records(self.path, self.format)


class Check(Result):
    """A verdict on each answer. Made by `hans_eval.check`. Its shares are the checker's opinion, and no true rates.

    Attributes:
        n: the number of answers.
        verdicts: how many are "supported", "unsupported" and "unconfirmed", and have "no claim" and "no answer".
        supported, unsupported: those shares of the answers that make a claim, or None if none does.
        answered: the share of the answers that make a claim.
    """

    def __init__(
        self, outcome: Outcome, saved: SavedRows | None, signature: Signature, warnings: Sequence[str]
    ) -> None:
        super().__init__(signature, [*warnings, *check_warnings(outcome.tally)])
        self._outcome = outcome
        self._saved = saved
        self.n = outcome.tally.n
        self.verdicts = dict(outcome.tally.verdicts)
        shares = shares_of(self.verdicts)
        self.supported, self.unsupported, self.answered = shares[SUPPORTED], shares[UNSUPPORTED], shares[ANSWERED]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items() if count)
        return f"<Check of {self.n} answers: {counts}>"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A record for each answer, in the data's order. Over 1,000 are read back from `output`, if there is one."""
        if (rows := self._outcome.tally.all_rows) is not None:
            return [row.as_record() for row in rows]
        assert self._saved is not None
        return self._saved.read()

    def failed_gates(self, minimums: Bounds | None = None, maximums: Bounds | None = None) -> list[str]:
        """Test bounds on the shares.

        Args:
            minimums, maximums: as `fail_under` and `fail_over`.

        Returns:
            A message for each that is not met.

        Examples:
            >>> result = hans_eval.check(lambda premise, hypothesis: 0.2, "It rained.", ["It is dry."])
            >>> result.failed_gates({"supported": 0.9})
            ['supported is 0, below 0.9']
        """
        return failed_share_gates(shares_of(self.verdicts), read_gates(minimums, maximums))

    def _json(self, details: bool) -> dict[str, Any]:
        return check_json(self._outcome) | ({"rows": self.rows} if details else {})

    def _document(self, details: bool) -> Document:
        return check_document(self._outcome, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [{name: value for name, value in row.items() if not isinstance(value, list)} for row in self.rows]


def _columns_read(given: GivenAnswers) -> dict[str, str]:
    read = {"premise": given.columns.document, "hypothesis": given.columns.answer, "question": given.columns.question}
    return {role: path for role, path in read.items() if path is not None}


def _save(records: Iterator[dict[str, Any]], file: Output | None) -> SavedRows | None:
    """It is written as the records come."""
    if file is None:
        deque(records, maxlen=0)
        return None
    wanted = file_format(file.path)
    file.write(guarded_lines_in(wanted, COLUMNS, records))
    return None if is_a_stream(file.path) else SavedRows(real_path(file.path), wanted, file_hash(Path(file.path)))


def check(
    model: Any,
    data: Any,
    responses: Sequence[str] | str | None = None,
    *,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    question_column: str | None = None,
    id_column: str | None = None,
    output: StrPath | None = None,
    threshold: float | None = None,
    fail_under: Bounds | None = None,
    fail_over: Bounds | None = None,
    restart: bool = False,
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
    progress: bool | OnProgress = True,
    distributed: bool = True,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Check:
    """Check each claim of some answers against their documents. If it stops, the same call goes on.

    Args:
        model: as in `run`. A function has to give scores.
        data: a file, a table or a Hub data set with documents and answers, or a list of (document, answer). Beside
            `responses`, a list of documents, or one text for all. A document may be a list of passages.
        responses: the answers to check, as strings.
        premise_column, hypothesis_column: where a table has the documents and the answers, if their names are unusual.
        question_column: where it has the questions, if not under a name such as "question" or "user_input".
        id_column: where it has the ids that the verdicts should carry, if not under a name such as "id".
        output: a .jsonl, .json, .csv or .tsv file with a row for each answer.
        threshold: the least P(entailment) of a supported claim. The default is 0.5.
        fail_under: the least shares that are "supported" or "answered", as in {"supported": 0.9}.
        fail_over: the highest share that is "unsupported". Where under 95% are answered, the other gates fail, unless
            that share has one of its own.
        restart, label_order, scores, score_of, input_template, tokenizer, device, dtype, batch_size: as in `run`.
        revision, trust_remote_code, prompt, answers, answer_pattern, endpoint, api_key_env: as in `run`.
        concurrency, timeout: as in `run`.
        retries, request, encoding, checks, progress, distributed, format, details, html, overwrite: as in `run`.

    Returns:
        A `Check`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, or a function that gives no scores.
        GateError: if a share is beyond its bound. Its `result` is the check.

    Examples:
        >>> def overlap(premise, hypothesis):
        ...     words = hypothesis.lower().split()
        ...     return sum(word in premise.lower().split() for word in words) / len(words)
        >>> document = "The shop opens at nine. It closes at five."
        >>> result = hans_eval.check(overlap, document, ["It closes at five. Parking costs $7."], threshold=0.9)
        >>> result.rows[0]["verdict"], result.rows[0]["weakest_sentence"]
        ('unsupported', 'Parking costs $7.')
    """
    checker = Checker(
        model,
        threshold=threshold,
        label_order=label_order,
        scores=scores,
        score_of=score_of,
        input_template=input_template,
        tokenizer=tokenizer,
        device=device,
        dtype=dtype,
        batch_size=batch_size,
        revision=revision,
        trust_remote_code=trust_remote_code,
        prompt=prompt,
        answers=answers,
        answer_pattern=answer_pattern,
        endpoint=endpoint,
        api_key_env=api_key_env,
        concurrency=concurrency,
        timeout=timeout,
        retries=retries,
        request=request,
        encoding=encoding,
        checks=checks,
    )
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    gates = read_gates(fail_under, fail_over)
    check_gates(gates)
    inputs = paths_in(model, data if responses is None else None, prompt, input_template)
    delivery.check(inputs, output)
    file = None if output is None else Output(output, "a file of checked answers", overwrite)
    if file:
        file_format(file.path)
        file.check(inputs)
    chosen = {
        "premise_column": premise_column,
        "hypothesis_column": hypothesis_column,
        "question_column": question_column,
        "id_column": id_column,
    }
    rule, needs_scores = checker.model.rule, checker.model.needs_scores

    with join_processes(distributed) as processes, ExitStack() as stack:
        given = read_answers(data, responses, chosen, encoding)
        reader = stack.enter_context(checker.model.in_use(progress is True and processes.is_first))
        check_has_questions(reader, given.name, given.columns.question is not None)
        identity = {**reader.identity, "data": given.tag, **reader.setup}
        if any(other != identity for other in processes.gather(identity)):
            raise HansError("The processes have different models or answers. Give the same to all.")
        journal = open_journal(model, output, None, processes.rank, identity)
        journals = [stack.enter_context(closing(journal))] if journal else []
        stack.enter_context(saying_where_it_is_saved(journals, processes))
        if restart:
            discard_journals(journals, processes)
        file = file if processes.is_first else None
        tally = Tally(keeps_all=file is None or is_a_stream(file.path))
        with progress_updates(processes.is_first and progress, "Checking", "answer") as on_progress:
            windows = CheckLoop(reader, journal, processes, needs_scores).windows(given, on_progress)
            saved = _save((row.as_record() for window in windows for row in tally.add(*window, rule)), file)
        outcome = Outcome(
            tally, reader.system.model, given.name, _columns_read(given), rule, needs_scores, reader.versions
        )
        signature = Signature().add(data=given.tag, n=given.n, checks=None if checks else "off", collapse=rule)
        signature = signature.add(**reader.system_as_used.known())
        result = Check(outcome, saved, signature, [*given.warnings, *reader.warnings])
        failed = result.failed_gates(fail_under, fail_over)
        return delivery.among(processes).deliver(result, [partial(discard_journals, journals, processes)], failed)
