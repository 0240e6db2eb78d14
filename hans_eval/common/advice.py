"""Complete a refusal with all the options that are missing, so that one more try gets the user through."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hans_errors import Choice, HansError, Message

_T = TypeVar("_T")
Attempt: TypeAlias = Callable[[Mapping[str, Any]], _T]  # is given options beyond the user's

_MOST_CHOICES = 6
_BELOW_CHANCE = "Other readings would put the model below chance. If one of those is right, add <checks=False>."


class _Outcome(NamedTuple):
    """What came of trying a choice."""

    gets_through: bool
    later: Message = Message("")  # the next refusal, with the choices that complete this one
    is_implausible: bool = False


def _both(first: Choice, second: Choice) -> Choice:
    condition = ", and ".join(filter(None, [first.condition, second.condition]))
    return Choice({**first.options, **second.options}, condition)


def _tried(attempt: Attempt[Any], options: Mapping[str, Any]) -> _Outcome:
    try:
        attempt(options)
    except HansError as error:
        refusal = error.message
        further = [choice for choice in refusal.choices if choice.options.keys() - options]
        if not further:
            return _Outcome(False, is_implausible="checks" in refusal.options)
        return _completed(Message(refusal.problem, refusal.fix, further), attempt, options)
    return _Outcome(True)


def _added_options(choices: Iterable[Choice]) -> list[str]:
    """The options of these choices that say how to read the files."""
    return list(dict.fromkeys(option for choice in choices for option in choice.options if option != "checks"))


def _completed(refusal: Message, attempt: Attempt[Any], settled: Mapping[str, Any]) -> _Outcome:
    """Each choice is tried, and gains the options that the next refusal asks for.

    Where some get through, the others are left out. Each answer to this refusal comes first with its plainest
    completion, and the other completions follow only if they make a short list.
    """
    outcomes = [(choice, _tried(attempt, {**settled, **choice.options})) for choice in refusal.choices]
    kept = [(choice, outcome) for choice, outcome in outcomes if outcome.gets_through] or outcomes
    completions = [[_both(choice, more) for more in outcome.later.choices] or [choice] for choice, outcome in kept]
    choices = [plainest for plainest, *_ in completions]
    others = [choice for _, *rest in completions for choice in rest]
    (_, usual), (_, first) = outcomes[0], kept[0]
    fixes = [refusal.fix, first.later.fix]
    if len(choices) + len(others) <= _MOST_CHOICES:
        choices += others
    elif assumed := _added_options(more for _, outcome in kept for more in outcome.later.choices):
        names = " and ".join(f"<{option}>" for option in assumed)
        fixes.append(f"If only the first part of a condition holds, change {names} to what is true of your files.")
    if usual.is_implausible and usual is not first and "checks" not in refusal.options:
        fixes.append(_BELOW_CHANCE)
    later_problem = first.later.problem if _added_options(first.later.choices) else ""
    message = Message(
        f"{refusal.problem} {later_problem}".strip(), " ".join(filter(None, dict.fromkeys(fixes))), choices
    )
    return _Outcome(first.gets_through, message, all(outcome.is_implausible for _, outcome in outcomes))


def with_all_options(attempt: Attempt[_T]) -> _T:
    try:
        return attempt({})
    except HansError as error:
        if not error.message.choices:
            raise
        raise HansError(_completed(error.message, attempt, {}).later) from None
