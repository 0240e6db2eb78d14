"""The Inspect task `hans_eval/hans`."""

import math
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState, generate

from hans_errors import HansError, quote
from hans_eval.data.sources import open_data
from hans_eval.harnesses.task_pairs import CELL_KEYS, accuracies, in_balanced_order
from hans_eval.models.prompt import make_prompt
from hans_eval.runs.replies.reply import ending_of
from hans_eval.runs.replies.reply_labels import are_too_many
from hans_eval.runs.replies.reply_reader import ReplyReader
from hans_scoring import LABELS, UNPARSED


# Unreduced, because averaging epochs would drop the answers that this reads.
@metric(scores="unreduced")
def hans_metrics(checks: bool) -> Metric:
    def compute(scores: list[SampleScore]) -> Any:
        answers: list[object] = [scored.score.answer for scored in scores]
        labels, subcases = (
            [(scored.sample_metadata or {})[field] for scored in scores] for field in ("label", "subcase")
        )
        found = accuracies(answers, labels, subcases) if scores else {}
        unparsed = answers.count(LABELS[UNPARSED])
        if checks and are_too_many(unparsed, len(answers)):
            found = dict.fromkeys(found, math.nan)
        shown = {key: found[key] for key in ("accuracy", *CELL_KEYS) if key in found}
        return shown | {"unparsed": unparsed / max(1, len(answers))}

    return compute


@scorer(metrics=[])
def hans_reply(answers: list[str], answer_pattern: str | None) -> Scorer:
    reader = ReplyReader(answers, answer_pattern)

    async def score(state: TaskState, target: Target) -> Score:
        reason = state.output.stop_reason if state.output.choices else "unknown"
        label = LABELS[reader.read(state.output.completion, "" if reason == "unknown" else ending_of(reason))]
        is_right = accuracies([label], [target.text], [state.metadata["subcase"]])["accuracy"]
        return Score(value=CORRECT if is_right else INCORRECT, answer=label, explanation=state.output.completion)

    return score


def _as_typed(value: Any, option: str) -> Any:
    """Inspect reads a -T value as YAML, and splits a text at its commas."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ",".join(value)
    if value is None or isinstance(value, str):
        return value
    fix = "Put it in a file, and give that." if option == "prompt" else f"Quote it twice, as in -T {option}='\"...\"'."
    raise HansError(f"Inspect read the {option} as YAML, and made {quote(value)} of it. {fix}")


@task
def hans(
    data: str = "official",
    prompt: str | list[str] | None = None,
    answers: str | list[str] | None = None,
    answer_pattern: str | list[str] | None = None,
    checks: bool = True,
) -> Task:
    """The options are those of `hans_eval.run`."""
    asked = make_prompt(_as_typed(prompt, "prompt"), _as_typed(answers, "answers"))
    pairs = open_data(_as_typed(data, "data"))
    samples = []
    for pair in in_balanced_order(pairs):
        metadata = {"label": pair.label, "subcase": pair.subcase}
        samples.append(Sample(asked.fill(pair[:2]), id=pair.pair_id, target=pair.label, metadata=metadata))
    reply_scorer = hans_reply(list(asked.answers), _as_typed(answer_pattern, "answer_pattern"))
    dataset = MemoryDataset(samples, name=pairs.tag)
    return Task(dataset, solver=generate(), scorer=reply_scorer, metrics=[hans_metrics(checks)])
