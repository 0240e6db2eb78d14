"""From a run's replies to its labels and scores, with what a reader should know about them."""

from collections.abc import Sequence

import numpy as np

from hans_errors import Message, quote
from hans_eval.replies.reader import ReplyReader
from hans_eval.replies.reply import FILTERED, Reply
from hans_scoring import LABELS, UNPARSED, Array


def label_of(reader: ReplyReader, reply: Reply) -> int:
    label = reader.read(reply.text, reply.ending)
    return reader.read(reply.follow_up) if label == UNPARSED and reply.follow_up else label


def label_replies(reader: ReplyReader, replies: Sequence[Reply]) -> tuple[list[str], list[str]]:
    """A label name for each reply, and warnings."""
    different = {reply[:3]: reply for reply in replies}
    labels = {key: label_of(reader, reply) for key, reply in different.items()}
    warnings: list[str] = []
    if filtered := [reply.text for reply in replies if reply.ending == FILTERED]:
        problem = f"{len(filtered):,} prompt(s) were filtered or refused, and are unparsed."
        warnings.append(f"{problem} One got: {quote(filtered[0])}.")
    unparsed = (reply for key, reply in different.items() if labels[key] == UNPARSED and reply.ending != FILTERED)
    if odd := next(unparsed, None):
        fix = (
            "It hit the token limit, so raise that." if odd.ending else "<answers> or <answer_pattern> can read others."
        )
        warnings.append(Message(f"An example of an unparsed answer: {quote(odd.text)}.", fix))
    return [LABELS[labels[reply[:3]]] for reply in replies], warnings


def scores_of(replies: Sequence[Reply], is_unparsed: Array, answers: int) -> list[Sequence[float]] | None:
    """None unless each answered pair has log-probabilities. An unparsed one gets equal scores."""
    scores = [reply.log_probabilities for reply in replies]
    if is_unparsed.all() or not all(own or unparsed for own, unparsed in zip(scores, is_unparsed.tolist())):
        return None
    undecided = np.zeros(answers).tolist()
    return [undecided if unparsed or not own else own for own, unparsed in zip(scores, is_unparsed.tolist())]
