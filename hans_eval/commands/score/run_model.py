"""`run`: from a model to a report."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hans_errors import HansError
from hans_eval.commands.score.score import Report
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import OnProgress, notify
from hans_eval.data.few_shot import draw_examples
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import Data, open_controls, open_with_fallback
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.result import Format
from hans_eval.measures.chosen_threshold import check_rate
from hans_eval.measures.gates import Bounds, failed_gates, read_gates
from hans_eval.measures.run_warnings import AboutAll
from hans_eval.measures.system_scores import score_system
from hans_eval.models.chat.chat_model import WantedFormat
from hans_eval.models.chat.endpoint import Endpoint, choose_endpoint
from hans_eval.models.model_options import Loading, ModelOptions, Prompting, template_text
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.prompt import each_prompt
from hans_eval.models.running.pair_selection import PairSelection
from hans_eval.models.running.processes import join_processes
from hans_eval.models.running.saving_runner import check_has_threshold, rule_for_a_model, saving_runner
from hans_eval.models.running.workload import Workload
from hans_eval.runs.run_file import RUN_FILE, write_runs
from hans_inputs import LabelOrder, read_label_order
from hans_scoring import Collapse, ScoreKind

_NOT_OFFICIAL = "These are GENERATED pairs, not the official HANS."


def _outputs(output: StrPath | None, count: int, overwrite: bool) -> list[Output | None]:
    """One for each prompt."""
    if output is None:
        return [None] * count
    Output(output, RUN_FILE).check_place()
    path = Path(output)
    names = [path.with_name(f"{path.stem}.prompt{number}{path.suffix}") for number in range(1, count + 1)]
    return [Output(name, RUN_FILE, overwrite) for name in ([output] if count == 1 else names)]


def run(
    model: Any,
    *,
    data: Data | Sequence[Data] | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    group_column: str | None = None,
    subcases: str | Sequence[str] | None = None,
    control: Data | Sequence[Data] | None = None,
    control_premise_column: str | None = None,
    control_hypothesis_column: str | None = None,
    control_label_column: str | None = None,
    control_gold_labels: GoldLabels | None = None,
    truncate: bool = False,
    chunk: bool = False,
    by_sentence: bool = False,
    sample: int | None = None,
    margin: float | None = None,
    seed: int = 0,
    output: StrPath | None = None,
    restart: bool = False,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    max_false_entailment: float | None = None,
    scores: ScoreKind | None = None,
    score_of: str | None = None,
    input_template: StrPath | None = None,
    tokenizer: Any = None,
    device: Any = None,
    dtype: str | None = None,
    batch_size: int | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    prompt: StrPath | Sequence[StrPath] | None = None,
    answers: str | Sequence[str] | None = None,
    shots: int = 0,
    answer_pattern: str | None = None,
    answer_format: WantedFormat | None = None,
    plain: bool = False,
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
    fail_under: Bounds | None = None,
    fail_over: Bounds | None = None,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Report:
    """Run a model on HANS and score it. If the run stops, the same call goes on from what was saved.

    Args:
        model: a Hub name, a folder, a transformers model or pipeline, the name of a model at `endpoint`, or a
            function from lists of premises and hypotheses to a list of predictions.
        data, premise_column, hypothesis_column, label_column, gold_labels, group_column: as in `score`. The default
            is the official pairs. If those cannot be had, and there is no gate, it is generated ones.
        subcases: run only these subcases, heuristics or groups of the main set.
        control: labelled in-distribution pairs, or a list of such sets, which are all scored too.
        control_premise_column, control_hypothesis_column, control_label_column, control_gold_labels: how to read it,
            as in `score`.
        truncate: cut the premises of pairs that are too long for the model, instead of refusing them.
        chunk: read such premises in overlapping windows instead, and take the highest P(entailment).
        by_sentence: read the hypothesis claim by claim, as `check` reads an answer, and take the weakest claim's
            score. A column of questions is used too.
        sample: run this many pairs of each set. On HANS, that is rounded up to equally many per subcase.
        margin: run pairs until the 95% interval of overall accuracy has at most this half-width.
        seed: picks the sample.
        output: a CSV file for the predictions.
        restart: discard an unfinished run instead of resuming it.
        label_order, collapse, threshold, max_false_entailment: as in `score`. A classifier's config gives the
            default order.
        scores: whether a function returns "probabilities" or "logits".
        score_of: for a model or function with one output, the label that it rises with. `threshold` is then on that
            output's own scale, and for a logit it is 0 by default.
        input_template: a text or a file with {premise} and {hypothesis}, for a classifier that takes one string.
        tokenizer: a tokenizer or its name, for a model that does not come with one.
        device, dtype, revision, trust_remote_code: how to load a named model. The default dtype is float32.
        batch_size: pairs per batch.
        prompt: for language models, a text or a file with {premise} and {hypothesis}. For the mean and range over
            several, a list of them, or "builtin". Each is then saved under its own name, such as OUTPUT.prompt1.csv.
        answers: the words for entailment and non-entailment, or for entailment, neutral and contradiction.
        shots: how many labelled examples come before each pair. `seed` picks them.
        answer_pattern: for an endpoint, a regular expression whose last match in a reply is the answer.
        answer_format: for an endpoint, "json" for a schema of the answers, "text" for free replies, or by default
            "auto" for whichever the server turns out to take. Unless it is "text", probabilities are asked for too.
        plain: turn all speed-ups off.
        endpoint: the base URL of an OpenAI-compatible API, or an `Endpoint`.
        api_key_env, concurrency, timeout, retries, request: as in `Endpoint`. `request` may be JSON text.
        progress: whether to show a bar, or a function that is given the pairs done and their total.
        distributed: under a launcher, share the work. Every process must then make this call.
        encoding, checks, fail_under, fail_over, format, details, html, overwrite: as in `score`.

    Returns:
        A `Report`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, a model that cannot be run, or an option that cannot apply to it.
        GateError: if a score is beyond its bound. Its `result` is the report.

    Examples:
        >>> def word_overlap(premise, hypothesis):
        ...     words = set(premise.lower().split())
        ...     return "entailment" if words >= set(hypothesis.lower().split()) else "non-entailment"
        >>> report = hans_eval.run(word_overlap, data="generated", sample=300, progress=False)
        >>> report.metrics["lexical_overlap_non_entailment"]
        0.0
    """
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    gates = read_gates(fail_under, fail_over)
    prompts = each_prompt(prompt)
    inputs = paths_in(model, data, control, prompts, input_template)
    delivery.check(inputs, output)
    outputs = _outputs(output, len(prompts), overwrite)
    for output_file in filter(None, outputs):
        output_file.check(inputs)
    if margin is not None and prompts[1:]:
        raise HansError("A margin would give each prompt other pairs.", fix="Give <sample> instead of <margin>.")
    columns = SetOptions(
        premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding, group_column=group_column
    )
    control_columns = SetOptions(
        control_premise_column,
        control_hypothesis_column,
        control_label_column,
        control_gold_labels,
        encoding=encoding,
        role="control",
    )
    selection = PairSelection(sample=sample, margin=margin, seed=seed, subcases=subcases)
    rule = rule_for_a_model(collapse, threshold, score_of)
    check_rate(max_false_entailment, rule)
    if gates and data is None:  # a gate must never be met on the fallback data
        data = "official"

    with join_processes(distributed) as processes:
        (pairs, *more_data), fallback_notice = open_with_fallback(data, columns)
        if fallback_notice:
            processes.notify(fallback_notice)
        workload = Workload(
            data=pairs,
            selection=selection,
            more_data=tuple(more_data),
            controls=open_controls(control, control_columns),
            rule=rule,
            max_false_entailment=max_false_entailment,
            truncate=truncate,
            chunk=chunk,
            by_sentence=by_sentence,
            checks=checks and not isinstance(label_order, Mapping),
        )
        workload.check_request(gates)
        options = ModelOptions(
            loading=Loading(
                tokenizer=tokenizer, device=device, dtype=dtype, revision=revision, trust_remote_code=trust_remote_code
            ),
            prompting=Prompting(answers=answers),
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
            answer_pattern=answer_pattern,
            answer_format=answer_format,
            plain=plain,
        )
        examples = draw_examples(pairs, shots, seed) if shots else None
        runs, discards = [], []
        with ExitStack() as open_run:
            for number, (one_prompt, run_file) in enumerate(zip(prompts, outputs), 1):
                open_run.close()  # one model at a time is in memory
                with_prompt = options.asking(one_prompt, encoding, examples)
                predictor = open_predictor(model, with_prompt, progress is True and processes.is_first, checks)
                opened = open_run.enter_context(predictor)
                check_has_threshold(opened, threshold, score_of)
                if len(opened.order or ()) == 2 or score_of or by_sentence:
                    workload.check_request(gates, has_three_labels=False)
                saving = saving_runner(model, opened, workload, processes, run_file and run_file.path, restart)
                runner = open_run.enter_context(saving)
                given = {
                    "label_order": label_order,
                    "scores": scores,
                    "answers": answers,
                    "answer_pattern": answer_pattern,
                }
                finished = runner.run(progress=progress)
                finished = [on_set.read_with(**given)._replace(is_checked=checks) for on_set in finished]
                if run_file and processes.is_first and (backup := write_runs(run_file, finished)):
                    notify(f"What was in {run_file.path} is kept as {backup}.")
                if fallback_notice:
                    finished[0] = finished[0]._replace(warnings=(AboutAll(_NOT_OFFICIAL), *finished[0].warnings))
                if len(prompts) > 1:
                    finished = [on_set._replace(name=f"prompt {number}") for on_set in finished]
                runs += finished
                discards.append(runner.discard_saved)
                del runner, opened, saving
            system = score_system(runs, max_false_entailment, by_prompt=True)
            return delivery.among(processes).deliver(Report(system), discards, failed_gates(system, gates))
