"""From a run's replies to its labels, with what a reader should know about them."""

from collections.abc import Sequence

from hans_errors import Message, quote
from hans_eval.common.errors import counted
from hans_eval.runs.replies.reply import FILTERED, Reply
from hans_eval.runs.replies.reply_reader import ANSWER_LABELS, ReplyReader
from hans_scoring import UNPARSED


def label_of(reader: ReplyReader, reply: Reply) -> int:
    """The likeliest answer, or else the one that was written. A follow-up's comes first, unless a pattern finds one."""
    if scores := reply.log_probabilities:
        return ANSWER_LABELS[len(scores)][list(scores).index(max(scores))]
    label = reader.read(reply.text, reply.ending)
    if reply.follow_up and (label == UNPARSED or not reader.pattern):
        return reader.read(reply.follow_up)
    return label


def labels_of(reader: ReplyReader, replies: Sequence[Reply]) -> list[int]:
    """Equal texts are read once."""
    written = {reply[:3]: reply for reply in replies if not reply.log_probabilities}
    labels = {key: label_of(reader, reply) for key, reply in written.items()}
    return [label_of(reader, reply) if reply.log_probabilities else labels[reply[:3]] for reply in replies]


def unparsed_warnings(unparsed: Sequence[Reply]) -> list[str]:
    warnings: list[str] = []
    if filtered := [reply.text for reply in unparsed if reply.ending == FILTERED]:
        problem = (
            f"{counted(len(filtered), 'prompt was', 'prompts were')} filtered or refused. Such answers are unparsed."
        )
        warnings.append(f"{problem} One got: {quote(filtered[0])}.")
    if odd := next((reply for reply in unparsed if reply.ending != FILTERED), None):
        fix = (
            "It hit the token limit, so raise that." if odd.ending else "<answers> or <answer_pattern> can read others."
        )
        warnings.append(Message(f"An example of an unparsed answer: {quote(odd.text)}.", fix))
    return warnings
