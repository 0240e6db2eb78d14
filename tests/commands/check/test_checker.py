import inspect
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import datasets
import pytest
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import hans_eval
from hans_eval.models.local import local_model
from tests.support.advice import refusal
from tests.support.chat import completion
from tests.support.servers import serve

PASSAGES = ["The doctor ran.", "The lawyer saw the actor."]
ANSWERS = ["Hello!", "The doctor ran.", "The actor saw the lawyer.", "The doctor saw 3 actors.", ""] * 4


@pytest.fixture
def expected(tiny_bert):
    return hans_eval.check(tiny_bert, [PASSAGES] * len(ANSWERS), ANSWERS, threshold=0.3, progress=False).rows


def outline(rows):
    return [(row["verdict"], row["evidence"], row["score"] and round(row["score"], 4)) for row in rows]


def test_threads_share_a_model_that_is_loaded_once_and_is_not_pickled(tiny_bert, expected, monkeypatch):
    loads, load = [], local_model.load_model
    monkeypatch.setattr(local_model, "load_model", lambda *arguments: loads.append(1) or load(*arguments))
    checker = hans_eval.Checker(tiny_bert, threshold=0.3)
    assert not loads
    with ThreadPoolExecutor(8) as threads:
        rows = list(threads.map(lambda answer: checker.check(PASSAGES, answer), ANSWERS))
    assert outline(rows) == outline(expected) and rows[0] == expected[0] and len(loads) == 1
    pickled = pickle.dumps(checker)
    assert len(pickled) < 2000
    copies = [pickle.loads(pickled) for _ in range(3)]
    assert outline(copy.check(PASSAGES, ANSWERS[1]) for copy in copies) == outline(expected[1:2]) * 3
    assert len(loads) == 2


def test_a_callers_model_stays_as_it_was(tiny_bert, expected):
    model = AutoModelForSequenceClassification.from_pretrained(tiny_bert).train()
    checker = hans_eval.Checker(model, tokenizer=AutoTokenizer.from_pretrained(tiny_bert), threshold=0.3)
    assert outline(checker.check(PASSAGES, answer) for answer in ANSWERS) == outline(expected) and model.training
    assert "without weights" in refusal(pickle.dumps, checker)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_datasets_maps_it_in_two_processes(tiny_bert, expected):
    data = datasets.Dataset.from_dict({"contexts": [PASSAGES] * len(ANSWERS), "response": ANSWERS})
    mapped = data.map(hans_eval.Checker(tiny_bert, threshold=0.3), batched=True, batch_size=1, num_proc=2)
    assert (list(mapped["verdict"]), list(mapped["response"])) == ([row["verdict"] for row in expected], ANSWERS)
    assert mapped[1]["score"] == pytest.approx(expected[1]["score"], abs=1e-5)
    assert json.loads(mapped[0]["skipped"]) == expected[0]["skipped"]


def test_the_question_and_a_record_are_read():
    checker = hans_eval.Checker(lambda premise, hypothesis: float(hypothesis in premise))
    assert checker.check("Dogs may enter.", "Yes.", "May dogs enter?")["supported"]
    assert checker.check({"name": "Kite", "span": "3 m"}, "The span of Kite is 3 m.")["supported"]
    assert checker.check([], None)["verdict"] == "no answer"


def test_a_refusal_names_only_options_that_exist():
    checker = hans_eval.Checker(lambda premise, hypothesis: 1.0)
    columns = {"document": ["It rained."], "answer": ["It rained."]}
    assert "batched=True" in refusal(checker, {"document": "It rained.", "answer": "It rained."})
    assert "Rename" in refusal(checker, columns | {"supported": [False]})
    with serve(lambda request: request.reply(completion("Hard to say."))) as url:
        refusals = [
            refusal(checker, columns | {"response": ["It is wet."]}),
            refusal(hans_eval.Checker(lambda premise, hypothesis: [1.0, 2.0, 0.5]), columns),
            refusal(
                hans_eval.check,
                "m",
                "It rained.",
                ["It rained " + "a" * n for n in range(40)],
                endpoint=url,
                concurrency=1,
            ),
        ]
    named = {option for message in refusals for option in message.options}
    assert {"hypothesis_column", "label_order", "answer_pattern"} <= named
    for function in (hans_eval.check, hans_eval.Checker):
        assert named <= inspect.signature(function).parameters.keys()
