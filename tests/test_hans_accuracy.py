import csv
import doctest
import json
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import datasets
import evaluate
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hans_eval
from hans_scoring import SUBCASE_GOLD, SUBCASES
from tests.support.environments import ROOT, WITHOUT_TORCH, call

E, NE = "entailment", "non-entailment"
REVERSED = ["contradiction", "neutral", "entailment"]


@pytest.fixture(scope="module")
def metric_class():
    return type(hans_eval.load_metric())


@pytest.fixture
def metric(metric_class):
    return metric_class()


@pytest.mark.parametrize(
    ("predictions", "references", "options"),
    [
        ([E, NE], [E, NE], {}),
        (["neutral", "contradiction"], [NE, NE], {}),
        (["ENTAILMENT", " entailment ", "Entails", "entailed", "e"], [E] * 5, {}),
        (["non_entailment", "not_entailment", "not entailment", "Non-Entailment"], [1] * 4, {}),
        (["nonentailment", "contradictory", "n", "c"], [1] * 4, {}),
        ([True, False, "yes", "no", 0, 1], [0, 1, 0, 1, 0, 1], {}),
        (np.array([True, False]), [0, 1], {"label_order": REVERSED}),
        (torch.tensor([True, False]), [0, 1], {}),
        ([0, 1, 2], [0, 1, 1], {}),
        ([0, 1], [0, 2], {}),
        ([1.0, 0.0], [1, 0], {}),
        (["LABEL_2", "LABEL_0"], [0, 1], {"label_order": REVERSED}),
        ([[0, 0, 9], [9, 0, 0]], [0, 1], {"label_order": REVERSED}),
        ([2, 0], [0, 1], {"label_order": dict(enumerate(REVERSED))}),
        ([2, 0], [0, 1], {"label_order": {"2": E, "0": "contradiction", "1": "neutral"}}),
        ([2, 0], [0, 1], {"label_order": {E: 2, "contradiction": 0, "neutral": 1}}),
        ([[0.93, 0.04, 0.04], [0.33, 0.33, 0.33]], [0, 1], {"threshold": 0.9}),
        ([0.7, 0.2], [0, 1], {"threshold": 0.5}),
        (torch.tensor([0.9, 0.89]), [0, 1], {"threshold": 0.9}),
        ([[0.4, 0.3, 0.3]], [E], {}),
        ([[0.4, 0.3, 0.3]], [NE], {"collapse": "sum"}),
        ([[0.5, 0.5]], [E], {}),
        ([[0.5, 0.5]], [NE], {"label_order": [NE, E], "collapse": "sum"}),
        ([[0.0, -np.inf, -np.inf]], [E], {"collapse": "sum"}),
        (pd.DataFrame([[0.1, 0.2, 0.7]], columns=REVERSED), [E], {}),
        ([{"label": "neutral", "score": 0.9}], [NE], {}),
        ([{"neutral": 0.3, E: 0.7}, {E: 0.4, "neutral": 0.6}], [E, NE], {}),
        ([[{"label": "LABEL_1", "score": 0.9}, {"label": "LABEL_0", "score": 0.1}]], [NE], {}),
    ],
)
def test_ways_to_be_right(metric, predictions, references, options):
    assert metric.compute(predictions=predictions, references=references, **options)["accuracy"] == 1.0


@pytest.mark.parametrize(
    ("predictions", "references", "options", "message"),
    [
        ([E, "banana"], [0, 0], {}, r'predictions\[1\]: "banana".*Expected entailment'),
        ([E, ""], [0, 0], {}, r"\[1\].*missing"),
        ([E, None], [0, 0], {}, r"\[1\].*None"),
        ([0, float("nan")], [0, 0], {}, r"\[1\].*nan"),
        (pd.Series([0, None], dtype="Int64"), [0, 0], {}, r"\[1\]"),
        (np.ma.array([0, 1], mask=[0, 1]), [0, 0], {}, r"\[1\]"),
        ([0, 7], [0, 0], {}, r"\[1\]: 7 .*0, 1 or 2"),
        ([0, 256], [0, 0], {}, r"\[1\]: 256"),
        ([2], [0], {"label_order": [E, NE]}, "not in the label order"),
        (["LABEL_1"], [0], {}, "needs a label order"),
        ([0.7], [0], {}, "0.7.*threshold"),
        ([[1, 2, 3], [1, 2]], [0, 0], {}, r"\[1\].*3 scores"),
        ([[1, 2, 3, 4]], [0], {}, "4 scores"),
        ([[1, 2, 3]], [0], {"label_order": [E, NE]}, "3 scores.*2 labels"),
        ([[1, float("nan"), 3]], [0], {}, "finite"),
        ([[1, None, 3]], [0], {}, "None is not a score"),
        ([{E: 0.1, "banana": 0.9}], [0], {}, "not a score for each label"),
        ([{E: 0.1, NE: 0.9}, {E: 0.1, "neutral": 0.9}], [0, 0], {}, r"\[1\].*labels of the first row"),
        ({E: 1}, [0], {}, "Expected a list"),
        ([], [], {}, "0 predictions and 0 references"),
        ([0, 1, 1], [0, 1], {}, "3 predictions but 2 references"),
        ([0], [-1], {}, "Filter unlabelled"),
        ([0], [-100], {}, "Filter unlabelled"),
        ([0], [0], {"subcases": ["ln_passive"]}, "out of step"),
        ([0], [0], {"subcases": ["nope"]}, "not a HANS subcase"),
        ([0], [0], {"threshold": 0.9}, "needs probabilities"),
        ([E], [0], {"collapse": "sum"}, "needs probabilities"),
        ([[1, 0]], [0], {"threshold": 90}, "from 0 to 1"),
        ([0], [0], {"label_order": ["LABEL_0", "LABEL_1"]}, "not an NLI label"),
        ([0], [0], {"label_order": [E, E]}, "entailment once"),
        ([0], [0], {"treshold": 0.9}, "Unknown option treshold"),
    ],
)
def test_bad_input_is_refused(metric, predictions, references, options, message):
    with pytest.raises(ValueError, match=message):
        metric.compute(predictions=predictions, references=references, **options)


@pytest.mark.parametrize(
    "wrap",
    [
        np.array,
        tuple,
        torch.tensor,
        lambda values: torch.tensor(values, dtype=torch.bfloat16, requires_grad=True),
        lambda values: [torch.tensor(value) for value in values],
        lambda values: pd.Series(values, index=[7, 3, 5]),
        lambda values: datasets.Dataset.from_dict({"x": values})["x"],
        lambda values: datasets.Dataset.from_dict({"x": values}).with_format("torch")["x"],
    ],
)
@pytest.mark.parametrize("predictions", [[0, 2, 0], [[3.0, 0, 1], [0, 1.0, 2], [1.0, 0, 0]]])
def test_every_container_gives_the_same_result(metric, wrap, predictions):
    assert metric.compute(predictions=wrap(predictions), references=wrap([0, 1, 1])) == {
        "accuracy": 2 / 3,
        "entailment_accuracy": 1.0,
        "non_entailment_accuracy": 0.5,
    }


@pytest.mark.may_warn("constant guess", "unevenly covered")
@given(
    rows=st.lists(st.tuples(st.permutations([-1.0, 0.5, 2.0]), st.integers(0, 29)), min_size=1, max_size=30),
    order=st.permutations(REVERSED),
    cuts=st.lists(st.integers(0, 30), max_size=4),
)
def test_form_order_and_batching_change_nothing(metric_class, rows, order, cuts):
    logits = np.array([scores for scores, _ in rows])
    subcases = [SUBCASES[index] for _, index in rows]
    gold = [int(SUBCASE_GOLD[index]) for _, index in rows]
    names = [order[column] for column in logits.argmax(axis=1)]
    expected = metric_class().compute(predictions=names, references=gold, subcases=subcases)
    assert expected["accuracy"] == np.mean([(name == E) == (label == 0) for name, label in zip(names, gold)])

    bounds = [0, *sorted(cuts), len(rows)]
    for form in (names, logits.argmax(axis=1), logits, torch.tensor(logits).softmax(dim=1)):
        metric = metric_class()
        for part in map(slice, bounds, bounds[1:]):
            metric.add_batch(predictions=form[part], references=gold[part], subcases=subcases[part])
        assert metric.compute(label_order=order) == expected


@pytest.mark.may_warn("unevenly covered")
def test_a_group_with_no_examples_has_no_key(metric):
    result = metric.compute(predictions=[E], references=[NE], subcases=["sn_NP/S"])
    assert result == dict.fromkeys(["accuracy", "non_entailment_accuracy", "subsequence_non_entailment", "sn_NP/S"], 0)


def test_options_at_compute_apply_to_earlier_batches(metric):
    metric.add_batch(predictions=[[1.0, 0.0, -1.0]], references=[NE])
    assert metric.compute(threshold=0.9)["accuracy"] == 1.0


def test_probabilities_are_told_from_logits_once_for_all_batches(metric):
    metric.add_batch(predictions=[[0.95, 0.05, 0.0]], references=[NE])  # logits that look like probabilities
    metric.add_batch(predictions=[[9.0, 0.0, 0.0]], references=[E])
    assert metric.compute(threshold=0.9)["accuracy"] == 1.0


def test_options_at_load_time():
    metric = hans_eval.load_metric(label_order=REVERSED, collapse="sum")
    inputs = {"predictions": [[0.3, 0.3, 0.4]], "references": [NE]}
    assert metric.compute(**inputs)["accuracy"] == 1.0
    assert metric.compute(**inputs, collapse="argmax")["accuracy"] == 0.0
    with pytest.raises(ValueError, match="Unknown option label_ordr"):
        hans_eval.load_metric(label_ordr=REVERSED)


@pytest.mark.may_warn("constant guess")
def test_rejected_input_leaves_earlier_batches_intact(metric):
    metric.add(prediction=[3, 0, 0], reference=E)
    for bad in (
        {"predictions": ["banana"]},
        {"predictions": [[1, 2]]},
        {"predictions": [0], "subcases": ["le_passive"]},
    ):
        with pytest.raises(ValueError):
            metric.add_batch(references=[0], **bad)
    with pytest.raises(ValueError):
        metric.compute(predictions=["LABEL_0"], references=[0])
    metric.add(prediction=E, reference=NE)
    assert len(metric) == 2
    assert metric.compute()["accuracy"] == 0.5
    assert len(metric) == 0


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        ([E] * 200, {}, "Every prediction is entailment"),
        ([E] * 100 + [NE] * 100, {"subcases": ["le_passive"] * 100 + ["ln_passive"] * 100}, "unevenly covered"),
    ],
)
def test_warnings_describe_the_model_and_the_set(metric, predictions, options, message):
    with pytest.warns(UserWarning, match=message):
        assert "accuracy" in metric.compute(predictions=predictions, references=[0] * 100 + [1] * 100, **options)


def test_a_sound_score_has_no_warning(metric):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = metric.compute(predictions=SUBCASE_GOLD, references=SUBCASE_GOLD, subcases=SUBCASES)
    assert len(result) == 39


@pytest.mark.may_warn("constant guess")
def test_combine(metric_class):
    combined = evaluate.combine({"top": metric_class(), "sum": metric_class(collapse="sum")})
    combined.add(prediction=[0.4, 0.3, 0.3], reference=E)
    combined.add_batch(predictions=[[0.1, 0.8, 0.1]], references=[NE])
    result = combined.compute()
    assert (result["top_accuracy"], result["sum_accuracy"]) == (1.0, 0.5)


def test_evaluator(metric, tiny_bert):
    pairs = hans_eval.generate(per_subcase=1)
    data = datasets.Dataset.from_list([pair._asdict() for pair in pairs])
    columns = {"input_column": "premise", "second_input_column": "hypothesis", "label_column": "label"}
    result = evaluate.evaluator("text-classification").compute(
        str(tiny_bert), data, metric=metric, strategy="bootstrap", n_resamples=20, random_state=0, **columns
    )
    assert result["accuracy"]["score"] == hans_eval.run(tiny_bert, data=pairs).metrics["accuracy"]


@pytest.mark.slow
def test_several_processes(tmp_path):
    script = f"""
import json, sys, evaluate
rank = int(sys.argv[1])
metric = evaluate.load({str(ROOT / "hans_accuracy.py")!r}, num_process=2, process_id=rank, cache_dir={str(tmp_path)!r})
metric.add_batch(predictions=[[1.5, 0, 0]] * (rank + 1), references=[rank] * (rank + 1),
                 subcases=[["le_passive", "ln_passive"][rank]] * (rank + 1))
print(json.dumps(metric.compute(threshold=0.9)))
"""
    with ThreadPoolExecutor(2) as pool:
        main, other = pool.map(
            lambda rank: json.loads(call(sys.executable, "-c", script, rank, env=WITHOUT_TORCH).stdout), (0, 1)
        )
    assert other is None
    assert (main["accuracy"], main["le_passive"], main["ln_passive"]) == (2 / 3, 0.0, 1.0)


def test_documented_examples(metric_class, tmp_path, monkeypatch):
    hans_eval.export(tmp_path, data="generated")
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(metric_class.__doc__, {"evaluate": evaluate}, "metric", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted and not failed


@pytest.mark.parametrize("name", ["bert_preds", "esim_heur_preds", "spinn_preds_heur", "decomp_attn_heur_preds"])
@pytest.mark.slow
def test_the_papers_models(metric, official, predictions_dir, expected_scores, name):
    by_id = dict(csv.reader((predictions_dir / f"{name}.txt").read_text().splitlines()))
    val = hans_eval.load_hans(split="validation")
    predictions = [by_id[pair_id] for pair_id in val["pair_id"][:]]
    result = metric.compute(predictions=predictions, references=val["label"], subcases=val["subcase"])
    expected = expected_scores[f"{name}.txt"]["metrics"]
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-10)
