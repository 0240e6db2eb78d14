"""The check that holds a walkthrough's output against a run on other data can fail."""

import pytest

from tests.support.walkthroughs import wording_not_printed

SHOWN = """\
System          dev    hard
plain         [74.8]   54.3
  difference   -4.8*   +5.3*
...
It accepts 57.1% of the 1,200 entailed ones. Without a threshold, the model
  accepts <0.1%.
Cues: no, sleeping
"""
PRINTED = """\
Two sets
System         dev   hard
plain          9.0  [35.7]
  difference  +1.3   -0.3
A line that the page cuts.
It accepts 5.0% of the 20 entailed ones. Without a threshold, the model accepts
  100.0%.
Cues: inside
"""
CUES = {r"(Cues:) \w+(, \w+)*": r"\1"}


def test_figures_marks_line_breaks_and_named_words_may_differ():
    assert not wording_not_printed(SHOWN, PRINTED, CUES)


def test_words_may_differ_only_where_they_are_named():
    assert wording_not_printed(SHOWN, PRINTED) == [SHOWN.partition("...")[2].strip()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("System", "Model"),
        ("System", "MySystem"),
        ("dev   hard", "hard   dev"),
        ("hard", "hard   AUC"),
        ("9.0", ""),
        ("9.0", "nan"),
        ("  difference", "another 1.0 2.0\n  difference"),
        ("the model", "a model"),
        ("5.0%", "0.05"),
        ("Cues:", "Hints:"),
    ],
)
def test_any_other_change_is_found(old, new):
    assert wording_not_printed(SHOWN, PRINTED.replace(old, new), CUES)


def test_passages_come_in_the_order_of_the_page():
    assert wording_not_printed("First\n...\nSecond\n", "Second\nFirst\n") == ["Second"]
