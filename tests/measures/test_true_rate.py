import pytest
from hypothesis import given
from hypothesis import strategies as st
from true_rate import CHECKERS, LABELS, coverages

from hans_eval.measures.intervals import Estimate
from hans_eval.measures.true_rate import Stratum, further_draws, true_rate


def test_one_large_stratum_gives_about_agresti_and_coulls_interval():
    assert true_rate([Stratum(10**9, 100, 90)]).interval == pytest.approx((0.8239, 0.9465), abs=1e-3)


def test_the_difference_is_newcombes_for_two_wilson_intervals():
    """56 of 70 against 48 of 80, the first example of Newcombe (1998)."""
    difference = Estimate(0.8, (0.6918, 0.8770)).minus(Estimate(0.6, (0.4905, 0.7004)))
    assert difference.interval == pytest.approx((0.0524, 0.3339), abs=2e-4)


@given(st.lists(st.lists(st.integers(1, 60), min_size=3, max_size=3), min_size=1, max_size=4))
def test_the_interval_holds_the_estimate(counts):
    value, (low, high) = true_rate([Stratum(*sorted(three, reverse=True)) for three in counts])
    assert 0 <= low <= value <= high <= 1


@given(st.lists(st.integers(1, 80), min_size=1, max_size=5), st.integers(10, 100), st.integers(0, 100))
def test_drawing_in_two_steps_gives_the_counts_of_one(sizes, first, more):
    nothing = [0] * len(sizes)
    drawn = further_draws(sizes, nothing, first)
    assert sum(drawn) == min(first, sum(sizes)) and all(min(size, 2) <= n <= size for size, n in zip(sizes, drawn))
    in_all = [n + added for n, added in zip(drawn, further_draws(sizes, drawn, first + more))]
    assert in_all == further_draws(sizes, nothing, first + more)


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("checker", CHECKERS)
def test_coverage_of_a_rate_and_of_a_difference(checker, labels):
    rates, differences = coverages(checker, labels)
    assert min(rates) >= 0.93 and min(differences) >= 0.93
