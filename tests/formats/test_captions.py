"""A table goes into a paper with its caption, so the caption has to be true and short."""

import pytest

import hans_eval
from tests.support.own_pairs import own_pairs

pytestmark = pytest.mark.may_warn("same predictions")


def test_a_caption_says_what_is_not_corrected_and_gives_a_shared_size_once(tmp_path):
    sets = [f"set{at}={tmp_path}/{at}.csv" for at in range(4)]
    for at in range(4):
        own_pairs(100 + at).to_csv(tmp_path / f"{at}.csv", index=False)
    for name, word in (("a", "agreed"), ("b", "left")):
        hans_eval.run(
            lambda premise, hypothesis, word=word: word in hypothesis or "1" in premise,
            data=sets, sample=40, output=tmp_path / f"{name}.csv", progress=False, checks=False,
        )  # fmt: skip
    text = " ".join(hans_eval.table(tmp_path / "a.csv", tmp_path / "b.csv", baseline="a").render().split())
    assert "Pairs: 40 sampled from each set." in text and "no correction for the number of sets" in text
    assert "Columns that name no set are of set0." in text  # a terminal shows no table's title
    assert "Read: a saved run's label names" in text and "gold_label" not in text
