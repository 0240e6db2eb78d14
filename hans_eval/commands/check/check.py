"""`check`: from answers and their documents, without labels, to a verdict on each."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any

from hans_errors import HansError
from hans_eval.commands.check.answer_files import GivenAnswers, read_answers
from hans_eval.commands.check.answer_shares import ANSWERED, check_gates, failed_share_gates, shares_of
from hans_eval.commands.check.check_loop import findings_of
from hans_eval.commands.check.check_report import Outcome, check_document, check_json, check_warnings
from hans_eval.commands.check.checked_rows import COLUMNS, row_of
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import OnProgress, progress_updates
from hans_eval.data.set_options import SetOptions
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.grounding.verdicts import SUPPORTED, UNSUPPORTED, Findings
from hans_eval.measures.gates import Bounds, read_gates
from hans_eval.measures.signature import Signature
from hans_eval.models.chat.endpoint import Endpoint, choose_endpoint
from hans_eval.models.long_inputs.by_sentence import BySentence, token_usage
from hans_eval.models.model_options import Loading, ModelOptions, Prompting, template_text
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.predictor import check_has_questions, short_hash
from hans_eval.models.running.processes import join_processes
from hans_eval.models.running.runner import discard_journals
from hans_eval.models.running.saving_runner import (
    check_has_threshold,
    open_journal,
    rule_for_a_model,
    saying_where_it_is_saved,
)
from hans_eval.tables.write_rows import file_format, guarded_lines_in
from hans_inputs import Convention, LabelOrder, read_label_order
from hans_scoring import Rule, ScoreKind

_USUAL_THRESHOLD = 0.5


class Check(Result):
    """A verdict on each answer. Made by `hans_eval.check`. Its shares are the checker's opinion, and no true rates.

    Attributes:
        n: the number of answers.
        verdicts: how many are "supported", "unsupported" and "unconfirmed", and have "no claim" and "no answer".
        supported, unsupported: those shares of the answers that make a claim, or None if none does.
        answered: the share of the answers that make a claim.
    """

    def __init__(self, outcome: Outcome, signature: Signature, warnings: Sequence[str]) -> None:
        super().__init__(signature, [*warnings, *check_warnings(outcome.rows)])
        self._outcome = outcome
        self.n = len(outcome.rows)
        self.verdicts = outcome.counts
        shares = shares_of(self.verdicts)
        self.supported, self.unsupported, self.answered = shares[SUPPORTED], shares[UNSUPPORTED], shares[ANSWERED]

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts.items() if count)
        return f"<Check of {self.n} answers: {counts}>"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A record for each answer, in the data's order, as `output` has them."""
        return [row.as_record() for row in self._outcome.rows]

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
        return check_json(self._outcome, details)

    def _document(self, details: bool) -> Document:
        return check_document(self._outcome, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [{name: value for name, value in row.items() if not isinstance(value, list)} for row in self.rows]


def _outcome(
    given: GivenAnswers, findings: Sequence[Findings], reader: BySentence, rule: Rule, is_chosen: bool
) -> Outcome:
    return Outcome(
        rows=[row_of(answer_id, found, rule) for answer_id, found in zip(given.ids, findings)],
        model=reader.system.model,
        data=given.name,
        columns=given.columns,
        rule=rule,
        is_chosen=is_chosen,
        is_scored=all(found.is_scored for found in findings),
        usage=token_usage(findings),
        versions=reader.versions,
    )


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
            `responses`, a list of documents, or one for all.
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
        revision, trust_remote_code, prompt, answers, endpoint, api_key_env, concurrency, timeout: as in `run`.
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
        >>> result = hans_eval.check(overlap, document, ["It closes at five. Parking costs $5."], threshold=0.9)
        >>> result.rows[0]["verdict"], result.rows[0]["weakest_sentence"]
        ('unsupported', 'Parking costs $5.')
    """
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
        label_order=read_label_order(label_order),
        scores=scores,
        score_of=score_of,
        input_template=template_text(input_template, encoding),
        batch_size=batch_size,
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
    is_default = threshold is None and score_of is None
    rule = rule_for_a_model(None, _USUAL_THRESHOLD if is_default else threshold, score_of)
    columns = SetOptions(premise_column, hypothesis_column, encoding=encoding)

    with join_processes(distributed) as processes, ExitStack() as stack:
        given = read_answers(data, responses, columns, id_column, question_column)
        predictor = stack.enter_context(open_predictor(model, options, progress is True and processes.is_first, checks))
        check_has_threshold(predictor, threshold, score_of)
        check_has_questions(predictor, given.name, "question" in given.columns)
        reader = BySentence(predictor, rule, Convention(has_no_labels=True))
        tag = f"answers@{short_hash(*map(short_hash, given.answers))}"
        identity = {**reader.identity, "data": tag, **reader.setup}
        if any(other != identity for other in processes.gather(identity)):
            raise HansError("The processes have different models or answers. Give the same to all.")
        journal = open_journal(model, output, None, processes.rank, identity)
        journals = [stack.enter_context(closing(journal))] if journal else []
        stack.enter_context(saying_where_it_is_saved(journals, processes))
        if restart:
            discard_journals(journals, processes)
        with progress_updates(processes.is_first and progress, "Checking", "answer") as on_progress:
            findings = findings_of(reader, given.answers, journal, processes, on_progress, threshold is not None)
        outcome = _outcome(given, findings, reader, rule, is_chosen=threshold is not None)
        if file and processes.is_first:
            file.write(guarded_lines_in(file_format(file.path), COLUMNS, (row.as_record() for row in outcome.rows)))
        signature = Signature().add(data=tag, n=len(findings), checks=None if checks else "off", collapse=rule)
        result = Check(outcome, signature.add(**reader.system_as_used.known()), [*given.warnings, *reader.warnings])
        failed = result.failed_gates(fail_under, fail_over)
        return delivery.among(processes).deliver(result, [lambda: discard_journals(journals, processes)], failed)
