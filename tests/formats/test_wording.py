import pytest
from hypothesis import given
from hypothesis import strategies as st

from hans_eval.common.errors import counted
from hans_eval.formats.wording import decimals_to_tell
from tests.support.environments import ROOT


@pytest.mark.parametrize(
    ("value", "bound", "shown"),
    [(0.899, 0.9, "0.899"), (0.29, 0.29, "0.29"), (0.7, 0.5, "0.70"), (0.49999, 0.5, "0.49999")],
)
def test_a_score_is_not_rounded_onto_its_threshold(value, bound, shown):
    assert f"{value:.{decimals_to_tell(value, bound)}f}" == shown


@given(st.integers(0, 10**6), st.integers(0, 1000))
def test_a_shown_score_meets_a_threshold_only_if_the_score_does(millionths, thousandths):
    value, bound = millionths / 10**6, thousandths / 1000
    assert (round(value, decimals_to_tell(value, bound)) >= bound) == (value >= bound)


def test_counts_have_real_plurals():
    assert [counted(1, "pair"), counted(1000, "pair"), counted(0, "row has", "rows have")] == [
        "1 pair",
        "1,000 pairs",
        "0 rows have",
    ]
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("hans_eval/**/*.py"))
    assert not [noun for noun in ("pair", "row", "sentence", "file", "run") if f" {noun}(s)" in sources]
