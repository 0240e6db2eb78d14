from collections import Counter

import numpy as np
import pytest

import hans_eval
from hans_eval.data.few_shot import draw_examples
from hans_eval.data.generator.recipe import MAX_SEED
from hans_eval.data.official import official_set
from hans_eval.data.sampling import balanced_order
from hans_eval.data.sources import open_data
from hans_eval.models.prompt import make_prompt, offered_answers
from tests.support.predictions import stratified_sample


@pytest.mark.parametrize("count", [1, 8, 31])
def test_examples_are_balanced_seeded_and_never_scored(count):
    scored = open_data(hans_eval.generate(seed=MAX_SEED, per_subcase=45))  # most of the pool itself
    first, again, other = (draw_examples(scored, count, seed).pairs for seed in (0, 0, 1))
    assert first == again != other and len(first) == count
    assert abs(2 * sum(pair.label == "entailment" for pair in first) - count) <= 1
    assert len({pair.subcase for pair in first}) == min(count, 30)
    assert not {pair[:2] for pair in first} & {pair[:2] for pair in scored.pairs}


def test_official_pairs_get_examples_from_the_train_split(official):
    examples = draw_examples(official_set(), 2, 0)
    assert (
        examples.tag == "2-train-seed0"
        and examples.pairs[0].premise in (official / "heuristics_train_set.txt").read_text()
    )
    with pytest.raises(ValueError, match="need two answers"):
        make_prompt(None, "yes,maybe,no", examples)


@pytest.mark.parametrize(
    ("template", "answers"),
    [
        ("Maybe the judge ran . The judge ran . no\nAnswer yes or no. {premise} {hypothesis}", "yes,no"),
        ("Yes, no or maybe? {premise} {hypothesis}", "yes,maybe,no"),
        ("{premise} {hypothesis}\n- yes\n- maybe\n- no", "yes,maybe,no"),
        ("No doctor said yes to it . {premise} {hypothesis} True or False?", "true,false"),
    ],
)
def test_words_inside_examples_do_not_change_the_answers(template, answers):
    assert ",".join(offered_answers(template)) == answers


def test_any_head_of_the_balanced_order_is_balanced():
    data = official_set()
    order = balanced_order(data.strata, data.gold)
    assert np.array_equal(np.sort(order[:300]), stratified_sample(data.strata, 300, 0))
    for size in (6, 12, 48):
        assert set(Counter((data.strata[order[:size]] // 5).tolist()).values()) == {size // 6}
