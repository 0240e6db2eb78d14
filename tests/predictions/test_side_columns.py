"""A checker's file has more in it than its verdicts. The checker is right on 30 of 40 rows."""

import json

import datasets
import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import advised

RANDOM = np.random.default_rng(0)
ROWS = np.arange(40)
ENTAILED = RANDOM.permutation(ROWS < 24)
SAID = ENTAILED ^ RANDOM.permutation(ROWS < 10)
SHUFFLE = RANDOM.permutation(ROWS)
NOISE = RANDOM.uniform(size=40)
STARS = np.where(SAID, 4, 2) + ROWS % 2
FRACTIONS = (SAID + NOISE) / 2
BY_STARS = {"score_of": "entailment", "threshold": 4}


def names(entailed):
    return np.where(entailed, "entailment", "non-entailment")


def gold(**more):
    texts = {"context": [f"Page {row} says so." for row in ROWS], "claim": [f"Claim {row} holds." for row in ROWS]}
    return pd.DataFrame(texts | {"label": names(ENTAILED)} | more)


def accuracy(predictions, data, **options):
    return hans_eval.score(predictions, data=data, **options).metrics["accuracy"]


def after_first_advice(predictions, data, **options):
    return advised(hans_eval.score, predictions, data=data, **options).metrics["accuracy"]


def batch(ids, replies):
    bodies = ({"choices": [{"message": {"content": str(reply)}, "finish_reason": "stop"}]} for reply in replies)
    return [{"custom_id": f"request-{row_id}", "response": {"body": body}} for row_id, body in zip(ids, bodies)]


def test_a_score_is_never_chosen_for_being_a_fraction():
    assert after_first_advice({"score": STARS, "latency": 8 * NOISE}, gold(), **BY_STARS) == 0.75
    assert accuracy({"prediction": STARS, "cost": NOISE}, gold(), **BY_STARS) == 0.75


def test_the_gold_labels_are_never_the_score():
    both = gold(label=1 * ENTAILED, stars=STARS)
    assert accuracy(both, both, gold_labels="1,0", **BY_STARS) == 0.75
    with pytest.raises(hans_eval.HansError, match="no column that is known to hold a score"):
        accuracy({"label": 1 * ENTAILED, "confidence": FRACTIONS}, gold(), score_of="entailment", threshold=0.5)


def test_one_column_is_not_both_gold_and_predictions():
    both = gold(label=names(SAID), human=names(ENTAILED))
    with pytest.raises(hans_eval.HansError, match="both the gold labels and the predictions"):
        accuracy(both, both, prediction_column="label")
    assert accuracy(both, both, prediction_column="label", label_column="human") == 0.75


def test_own_words_beside_the_gold_labels_are_offered():
    both = gold(verdict=np.where(SAID, "PASS", "FAIL"))
    assert after_first_advice(both, both, answers="PASS,FAIL") == 0.75


@pytest.mark.parametrize("ids", [ROWS + 1, ROWS + 1001, SHUFFLE, np.char.add("q", ROWS.astype(str))])
def test_a_batch_is_never_joined_by_order_against_its_ids(ids):
    assert after_first_advice(batch(ids, np.where(SAID, "Yes", "No"))[::-1], gold(id=ids)) == 0.75


def test_a_batch_may_hold_scores():
    assert accuracy(batch(ROWS, STARS), gold(), **BY_STARS) == 0.75


def test_a_shuffled_frames_index_is_a_key():
    frame = gold(prediction=names(SAID)).iloc[SHUFFLE]
    assert accuracy(frame.prediction, frame) == accuracy(frame, frame) == 0.75
    assert after_first_advice(frame.prediction.sort_index(), frame) == 0.75


def test_keys_of_several_columns():
    keys = {"question": ROWS // 2, "system": ROWS % 2}
    frame = pd.DataFrame(keys | {"prediction": names(SAID)})
    assert accuracy(frame.iloc[ROWS ^ 1].to_dict("list"), gold(**keys)) == 0.75
    assert accuracy(frame.iloc[SHUFFLE].set_index(list(keys)), gold(**keys)) == 0.75
    renamed = frame.iloc[SHUFFLE].rename(columns={"question": "q", "system": "s"})
    assert after_first_advice(renamed.to_dict("list"), gold(**keys)) == 0.75


def test_a_prediction_columns_class_names_decide():
    said = datasets.Dataset.from_dict({"prediction": 1 * SAID})
    said = said.cast_column("prediction", datasets.ClassLabel(names=["not_entailment", "entailment"]))
    assert accuracy(said, gold()) == 0.75


@pytest.mark.parametrize("titles", [("faithfulness", "hallucination"), ("score_1", "score_2")])
def test_separate_scores_are_not_one_for_each_class(titles):
    with pytest.raises(hans_eval.HansError, match="no name says"):
        accuracy(dict(zip(titles, (FRACTIONS, NOISE))), gold())
    assert accuracy(dict(zip(titles, (FRACTIONS, 1 - FRACTIONS))), gold()) == 0.75


def test_an_order_for_one_side_leaves_a_saved_run_as_it_was(tmp_path):
    said = dict(zip(gold().claim, np.where(SAID, 0, 1)))
    hans_eval.run(lambda pairs: [said[claim] for _, claim in pairs], data=gold(), output=tmp_path / "run.csv")
    found = hans_eval.compare(1 * SAID, tmp_path / "run.csv", data=gold(), label_order="non-entailment,entailment")
    assert found.differences["accuracy"][:2] == (0.75, 0.75)


def test_records_under_a_key_beside_other_fields(tmp_path):
    records = [{"id": int(row), "prediction": names(SAID)[row]} for row in SHUFFLE]
    (path := tmp_path / "results.json").write_text(json.dumps({"model": "mine", "results": records}))
    assert accuracy(path, gold(id=ROWS)) == 0.75


@pytest.mark.may_warn("Partial score")
def test_a_single_column_with_a_missing_score(tmp_path):
    pd.DataFrame({"score": [np.nan, *STARS[1:]]}).to_csv(path := tmp_path / "stars.csv", index=False)
    assert accuracy(path, gold(), partial=True, **BY_STARS) == np.mean((SAID == ENTAILED)[1:])
