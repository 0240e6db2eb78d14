"""From a chat model's replies to decisions, and to what a run says about them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hans_decisions import Decisions, decide
from hans_errors import HansError
from hans_eval.runs.replies.reply import Reply
from hans_eval.runs.replies.reply_labels import labels_of, unparsed_warnings
from hans_eval.runs.replies.reply_reader import ANSWER_LABELS, ReplyReader
from hans_eval.runs.replies.unanswered import are_too_many, unanswered_error
from hans_eval.runs.run import Run
from hans_eval.runs.run_file import REPLY_NOT_SAVED
from hans_inputs import read_predictions
from hans_scoring import LABELS, UNPARSED, Rule


def decide_replies(reader: ReplyReader, predictions: Sequence[Any], rule: Rule, needs_scores: bool) -> Decisions:
    """Where scores are needed, a reply that lacks them has no answer."""
    replies = [Reply(**fields) for fields in predictions]
    labels = labels_of(reader, replies)
    names = [reply.text if reply.ending == REPLY_NOT_SAVED else LABELS[label] for reply, label in zip(replies, labels)]
    is_unscored = np.array([not reply.log_probabilities for reply in replies])
    is_unparsed = np.array(names) == LABELS[UNPARSED]
    if not needs_scores and (is_unscored.all() or (is_unscored & ~is_unparsed).any()):
        return decide(read_predictions(names), None, Rule())
    undecided = [0.0] * len(reader.answers)
    scores = read_predictions([reply.log_probabilities or undecided for reply in replies])
    return decide(scores, ANSWER_LABELS[len(undecided)], rule, "logits").keeping_unparsed(is_unscored)


def with_replies(run: Run, predictions: Sequence[Any], checks: bool) -> Run:
    replies = [Reply(**fields) for fields in predictions]
    is_unparsed = (run.decisions.two_way == UNPARSED).tolist()
    unparsed = [reply for reply, lacks_answer in zip(replies, is_unparsed) if lacks_answer]
    if checks and are_too_many(len(unparsed), len(replies)):
        raise HansError(unanswered_error(unparsed, len(replies)).message.at(run.data.heading))
    warnings = unparsed_warnings(unparsed)
    formats = Counter(reply.asked_as or "text" for reply, lacks_answer in zip(replies, is_unparsed) if not lacks_answer)
    if len(formats) > 1:
        counts = ", ".join(f"{count:,} as {name}" for name, count in formats.most_common())
        warning = f"The replies came in several formats: {counts}."
        if run.log_odds is None and "logprobs" in counts:
            warning += " An AUC needs probabilities for each."
        warnings.append(warning)
    counted = [reply.tokens for reply in replies if reply.tokens]
    usage = dict(zip(("prompt_tokens", "completion_tokens"), map(sum, zip(*counted))))
    answer_format = ",".join(sorted(formats))
    return run._replace(
        replies=tuple(replies),
        follow_ups=sum(reply.follow_up is not None for reply in replies),
        usage=usage | {"replies": len(counted)} if counted else {},
        system=run.system._replace(answer_format=answer_format),
        reading=run.reading._replace(
            scores="replies" if run.log_odds is None else "logits", answer_format=answer_format or None
        ),
        warnings=(*run.warnings, *warnings),
    )


def signed_alike(runs: Sequence[Run]) -> list[Run]:
    """Each with all that the server did on any set, since a signature has only what the runs share."""
    used = {
        field: ",".join(sorted({name for run in runs for name in getattr(run.system, field).split(",") if name}))
        for field in ("adapted", "answer_format")
    }
    return [run._replace(system=run.system._replace(**used)) for run in runs]
