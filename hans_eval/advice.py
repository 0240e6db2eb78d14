"""A refusal names all the options that are missing, so that one more try gets the user through."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from hans_errors import Choice, HansError, Message

_T = TypeVar("_T")
Attempt: TypeAlias = Callable[[Mapping[str, Any]], _T]  # is given options beyond the user's


def _both(first: Choice, second: Choice) -> Choice:
    condition = ", and ".join(filter(None, [first.condition, second.condition]))
    return Choice({**first.options, **second.options}, condition)


def _completed(refusal: Message, attempt: Attempt[Any], settled: Mapping[str, Any]) -> tuple[Message, bool]:
    """Each choice is tried, and gains the options that the next refusal asks for.

    Where some get through, the others are left out. Returns whether any did.
    """
    outcomes = []
    for choice in refusal.choices:
        options = {**settled, **choice.options}
        later, gets_through = Message(""), True
        try:
            attempt(options)
        except HansError as error:
            asks_for_more = error.message.choices and all(own.options.keys() - options for own in error.message.choices)
            later, gets_through = _completed(error.message, attempt, options) if asks_for_more else (later, False)
        outcomes.append((gets_through, later, [_both(choice, own) for own in later.choices] or [choice]))
    kept = [outcome for outcome in outcomes if outcome[0]] or outcomes
    gets_through, later, _ = kept[0]
    problem = f"{refusal.problem} {later.problem}".strip()
    fix = f"{refusal.fix} {later.fix}".strip()
    return Message(problem, fix, [choice for *_, choices in kept for choice in choices]), gets_through


def with_all_options(attempt: Attempt[_T]) -> _T:
    try:
        return attempt({})
    except HansError as error:
        if not error.message.choices:
            raise
        raise HansError(_completed(error.message, attempt, {})[0]) from None
