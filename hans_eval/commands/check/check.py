"""`check`: from answers and their documents, without labels, to a verdict on each."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from hans_eval.commands.check.answers import read_answers
from hans_eval.commands.check.check_report import verdict_warnings, verdicts_document, verdicts_json
from hans_eval.commands.check.verdicts import Verdict, Verdicts, check_gates
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import OnProgress
from hans_eval.data.pairs import Origin
from hans_eval.data.set_options import SetOptions
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.measures.gates import Bounds, read_gates
from hans_eval.measures.signature import sign
from hans_eval.models.chat.endpoint import Endpoint, choose_endpoint
from hans_eval.models.model_options import Loading, ModelOptions, Prompting, template_text
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.running.processes import join_processes
from hans_eval.models.running.saving_runner import check_has_threshold, rule_for_a_model, saving_runner
from hans_eval.models.running.workload import Workload
from hans_eval.tables.write_rows import file_format, guarded_lines_in
from hans_inputs import LabelOrder, read_label_order
from hans_scoring import ScoreKind

_UNCHOSEN_THRESHOLD = 0.5


class Check(Result):
    """A verdict on each answer. Made by `hans_eval.check`.

    Attributes:
        n: the number of answers.
        supported: the share of them whose every sentence is supported.
        interval: that share's 95% interval.
    """

    def __init__(self, verdicts: Verdicts, origin: Origin, is_chosen: bool) -> None:
        run = verdicts.run
        super().__init__(sign([run]), [*origin.warnings, *run.warnings, *verdict_warnings(verdicts, is_chosen)])
        self._about = verdicts, origin, is_chosen
        self._verdicts = verdicts
        self.n = len(run.rows)
        self.supported = verdicts.share
        self.interval = verdicts.interval

    def __repr__(self) -> str:
        return f"<Check of {self.n} answers: {self.supported:.5f} supported>"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A record for each answer, in the data's order, as `output` has them."""
        return [verdict.as_record() for verdict in self._verdicts.rows()]

    def failed_gates(self, minimums: Bounds | None = None, maximums: Bounds | None = None) -> list[str]:
        """Test a lower bound on the share of supported answers.

        Args:
            minimums, maximums: as `fail_under` and `fail_over`.

        Returns:
            A message if it is not met.

        Examples:
            >>> result = hans_eval.check(lambda premise, hypothesis: 0.2, "It rained.", ["It is dry."], threshold=0.5)
            >>> result.failed_gates({"supported": 0.9})
            ['supported is 0, below 0.9']
        """
        check_gates(gates := read_gates(minimums, maximums))
        return [failure for gate in gates for failure in gate.failures(self.supported)]

    def _json(self, details: bool) -> dict[str, Any]:
        return verdicts_json(*self._about, details)

    def _document(self, details: bool) -> Document:
        return verdicts_document(*self._about, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [{name: value for name, value in row.items() if name != "sentences"} for row in self.rows]


def check(
    model: Any,
    data: Any,
    responses: Sequence[str] | str | None = None,
    *,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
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
    """Check each sentence of some answers against their documents. If it stops, the same call goes on.

    Args:
        model: as in `run`. It has to give scores.
        data: a file, a table or a Hub data set with documents and answers, or a list of (document, answer). Beside
            `responses`, a list of documents, or one for all.
        responses: the answers to check, as strings.
        premise_column, hypothesis_column: where a table has the documents and the answers, if their names are unusual.
        id_column: where it has the ids that the verdicts should carry, if not under a name such as "id".
        output: a .jsonl, .json, .csv or .tsv file with a row for each answer.
        threshold: the least P(entailment) of a supported sentence. The default of 0.5 was chosen on nothing, so choose
            one with `run` and `by_sentence`.
        fail_under: the least share of supported answers, as in {"supported": 0.9}.
        fail_over: as in `score`.
        restart, label_order, scores, score_of, input_template, tokenizer, device, dtype, batch_size: as in `run`.
        revision, trust_remote_code, prompt, answers, endpoint, api_key_env, concurrency, timeout: as in `run`.
        retries, request, encoding, checks, progress, distributed, format, details, html, overwrite: as in `run`.

    Returns:
        A `Check`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, or a model that gives no scores.
        GateError: if too few answers are supported. Its `result` is the check.

    Examples:
        >>> def overlap(premise, hypothesis):
        ...     words = hypothesis.lower().split()
        ...     return sum(word in premise.lower().split() for word in words) / len(words)
        >>> document = "The shop opens at nine. It closes at five."
        >>> result = hans_eval.check(overlap, document, ["It closes at five. Parking is free."], threshold=0.9)
        >>> result.rows[0]["supported"], result.rows[0]["weakest_sentence"]
        (False, 'Parking is free.')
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
    rule = rule_for_a_model(None, _UNCHOSEN_THRESHOLD if is_default else threshold, score_of)
    columns = SetOptions(premise_column=premise_column, hypothesis_column=hypothesis_column, encoding=encoding)

    with join_processes(distributed) as processes:
        read = read_answers(data, responses, columns, id_column)
        workload = Workload(data=read.data, rule=rule, by_sentence=True)
        with open_predictor(model, options, progress is True and processes.is_first, checks) as predictor:
            check_has_threshold(predictor, threshold, score_of)
            with saving_runner(model, predictor, workload, processes, output, restart) as runner:
                (run,) = runner.run("Checking", progress)
                verdicts = Verdicts(run._replace(is_checked=checks), read.ids)
                if file and processes.is_first:
                    records = (verdict.as_record() for verdict in verdicts.rows())
                    file.write(guarded_lines_in(file_format(file.path), Verdict._fields, records))
                result = Check(verdicts, read.origin, is_chosen=threshold is not None)
                failed = result.failed_gates(fail_under, fail_over)
                return delivery.among(processes).deliver(result, [runner.discard_saved], failed)
