"""Following a refusal's advice, as a user would."""

import re
import shlex

import pytest

import hans_eval


def refusal(call, *arguments, **options):
    with pytest.raises(hans_eval.HansError) as caught:
        call(*arguments, **options)
    return caught.value.message


def advised(call, *arguments, **options):
    """The call is refused. Its result with the options of the first choice."""
    return call(*arguments, **options | dict(refusal(call, *arguments, **options).choices[0].options))


def words_to_paste(stderr):
    return [shlex.split(line) for line in re.findall(r"(?m)^    (--.*)$", stderr)]
