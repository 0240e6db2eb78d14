"""What a report says about a language model's replies."""

from collections.abc import Iterator
from typing import Any

from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores


def _bounds(scores: Scores) -> tuple[float, float]:
    accuracy = scores.metrics["accuracy"]
    return accuracy, min(1.0, accuracy + scores.unparsed)


def reply_lines(scores: Scores) -> Iterator[str]:
    answers = scores.n * (len(scores.runs) or 1)
    if scores.unparsed:
        low, high = map(percent, _bounds(scores))
        yield (
            f"{round(scores.unparsed * answers):,} of {answers:,} answers are unparsed. "
            f"Accuracy is {low}% if all of them are wrong, as they count here, and {high}% if all are right."
        )
    if scores.follow_ups:
        yield f"{scores.follow_ups:,} of {answers:,} replies held no evident answer, and got a follow-up."
    if usage := scores.usage:
        part = f", in the {usage['replies']:,} replies that it counted" if usage["replies"] < answers else ""
        read, written = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
        yield f"The server read {read:,} tokens and wrote {written:,}{part}."


def replies_json(scores: Scores) -> dict[str, Any]:
    unparsed = {"n": round(scores.unparsed * scores.n * (len(scores.runs) or 1)), "accuracy_range": _bounds(scores)}
    fields = {"unparsed": unparsed if scores.unparsed else None, "follow_ups": scores.follow_ups, "usage": scores.usage}
    return {name: value for name, value in fields.items() if value}
