"""Our failure to get an answer is not the model's score, so only a few replies may lack one."""

from collections.abc import Sequence

from hans_errors import HansError, quote
from hans_eval.runs.replies.reply import CUT_OFF, FILTERED, Reply

_FEW, _SHARE_OF_A_SMALL_RUN, _SHARE = 3, 0.1, 0.01
_FEW_SO_FAR, _SHARE_SO_FAR = 5, 0.02
_SHOWN = 3
_REMEDIES = {
    "": "For other words, give <answers> the one for entailment first, and for longer replies <answer_pattern>.",
    CUT_OFF: "Those that were cut off need a higher limit on tokens.",
    FILTERED: "Those that were filtered need other settings at the provider.",
}


def are_too_many(unanswered: int, total: int) -> bool:
    return unanswered > max(_SHARE * total, min(_FEW, _SHARE_OF_A_SMALL_RUN * total))


def will_be_too_many(unanswered: int, so_far: int) -> bool:
    """At a rate that is clearly above the one allowed."""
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
