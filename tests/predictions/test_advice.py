"""What a refusal offers: the plainest reading first, also for a model that is worse than chance."""

import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import advised, refusal

ROWS = np.arange(240)
SAME_IDS = "the predicted ids mean the same as the gold ones"


def pairs(labels):
    return pd.DataFrame(
        {"premise": [f"Ann has {row} cats." for row in ROWS], "hypothesis": "She has one.", "label": labels}
    )


@pytest.mark.parametrize("as_scores", [False, True])
def test_a_model_that_fails_a_challenge_set_gets_its_score_after_one_refusal(as_scores):
    gold = ROWS % 2
    said = np.where(ROWS < 12, gold, 1 - gold)
    predictions = np.eye(3)[said] * 6 - 2 if as_scores else said
    first = refusal(hans_eval.score, predictions, data=pairs(gold)).choices[0]
    assert SAME_IDS in first.condition and "worse than chance" in first.condition
    assert hans_eval.score(predictions, data=pairs(gold), **first.options).headline == 0.05


def test_the_same_ids_lead_where_the_gold_labels_are_named_too():
    gold = ROWS % 2
    options = {"data": pairs(gold), "gold_labels": "entailment,non-entailment"}
    said = np.where(ROWS < 12, gold, 1 - gold)
    plainest, *others = refusal(hans_eval.score, said, **options).choices
    assert hans_eval.score(said, **options, **plainest.options).headline == 0.05
    assert [choice.condition for choice in others] == ["the predicted class 1 is entailment"]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
@pytest.mark.parametrize("wrong_rows", [48, 228])
def test_three_gold_ids_are_one_question(order, wrong_rows):
    gold = np.array(order)[ROWS % 3]
    said = np.where(wrong_rows > ROWS, (gold + 1) % 3, gold)
    message = refusal(hans_eval.score, said, data=pairs(gold))
    assert len({choice.options["gold_labels"] for choice in message.choices}) == len(message.choices) == 6
    for choice in message.choices:
        assert hans_eval.score(said, data=pairs(gold), **choice.options).headline == (240 - wrong_rows) / 240


def test_advice_that_left_out_the_usual_reading_says_why():
    gold = ROWS % 2
    said = np.array(["non-entailment", "entailment"])[gold]
    message = refusal(hans_eval.score, said, data=pairs(gold))
    assert "below chance" in message.fix and "checks" in message.options


def test_ids_that_take_neutral_for_contradiction_get_no_three_way_figure():
    gold = ROWS % 3
    said = np.array([0, 2, 1])[np.where(ROWS < 24, (gold + 1) % 3, gold)]
    options = {"data": pairs(gold), "gold_labels": "entailment,neutral,contradiction"}
    report = hans_eval.score(said, **options)
    assert "three_way" not in report.to_dict() and "Give label_order" in " ".join(report.render().split())
    assert hans_eval.score(said, **options, label_order="e,c,n").headline == 0.9
    assert advised(hans_eval.score, np.where(ROWS < 24, 0, gold), data=pairs(gold)).headline == 224 / 240
