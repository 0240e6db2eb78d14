import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.predictions import stratified_sample

SUBCASES = np.repeat(np.arange(30), 20)


@given(st.integers(1, 700), st.integers(0, 2**32))
def test_samples_are_even_rounded_up_and_nested(size, seed):
    rows = stratified_sample(SUBCASES, size, seed)
    assert set(np.bincount(SUBCASES[rows])) == {min(20, -(-size // 30))}
    assert set(rows) <= set(stratified_sample(SUBCASES, size + 30, seed))


def test_a_saved_run_can_rely_on_the_same_sample_for_ever():
    assert stratified_sample(SUBCASES, 30, 0)[:5].tolist() == [15, 35, 40, 75, 97]
