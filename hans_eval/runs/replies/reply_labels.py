"""From a run's replies to its labels, with a warning if a few hold no answer, and a refusal if many do."""

from collections.abc import Sequence

from hans_errors import HansError, Message, quote
from hans_eval.common.errors import counted
from hans_eval.runs.replies.reply import CUT_OFF, FILTERED, Reply
from hans_eval.runs.replies.reply_reader import ANSWER_LABELS, ReplyReader
from hans_scoring import UNPARSED

_FEW, _SHARE_OF_A_SMALL_RUN, _SHARE = 3, 0.1, 0.01
_FEW_SO_FAR, _SHARE_SO_FAR = 5, 0.02
_SHOWN = 3
_REMEDIES = {
    "": "For other words, give <answers> the one for entailment first, and for longer replies <answer_pattern>.",
    CUT_OFF: "Those that were cut off need a higher limit on tokens.",
    FILTERED: "Those that were filtered need other settings at the provider.",
}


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


def are_too_many(unanswered: int, total: int) -> bool:
    """Our failure to get an answer is not the model's score, so only a few replies may lack one."""
    return unanswered > max(_SHARE * total, min(_FEW, _SHARE_OF_A_SMALL_RUN * total))


def will_be_too_many(unanswered: int, so_far: int) -> bool:
    """Whether the replies so far lack an answer at a rate that is clearly above the one allowed."""
    return unanswered > _FEW_SO_FAR + _SHARE_SO_FAR * so_far


def _shown(reply: Reply) -> str:
    return quote(reply.text) + {CUT_OFF: " (cut off)", FILTERED: " (filtered)"}.get(reply.ending, "")


def unanswered_error(unanswered: Sequence[Reply], total: int) -> HansError:
    examples = ", ".join(list(dict.fromkeys(map(_shown, unanswered)))[:_SHOWN])
    problem = (
        f"{len(unanswered):,} of {total:,} replies are unparsed, so a score would not be the model's own. "
        f"They include {examples}."
    )
    endings = {reply.ending for reply in unanswered}
    remedies = [remedy for ending, remedy in _REMEDIES.items() if ending in endings]
    return HansError(problem, fix=" ".join([*remedies, "To count them as wrong, give <checks=False>."]))
