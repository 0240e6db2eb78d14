"""Sets as other people write them. The model is right about 16 of these 20 pairs."""

import json

import datasets
import numpy as np
import pandas as pd
import pytest

import hans_eval
from tests.support.advice import advised
from tests.support.data_sets import QUICK, rows

PASSAGES = [[f"Ferry {n} leaves at dawn.", "It calls at two islands, and it's never full."] for n in range(20)]
JOINED = [" ".join(passages) for passages in PASSAGES]
ANSWERS = [f"Ferry {n} leaves at {'dusk' if n % 2 else 'dawn'}." for n in range(20)]
SUPPORTED = np.arange(20) % 2 == 0
NAMES = np.where(SUPPORTED, "entailment", "non-entailment").tolist()
SAID = [*NAMES[1:5], *NAMES[4:]]
PLAIN = {"premise": JOINED, "hypothesis": ANSWERS, "label": NAMES}


def labelled(yes, no):
    return [yes if supported else no for supported in SUPPORTED]


def saved(folder, columns, name="set.csv"):
    frame = pd.DataFrame(columns)
    path = folder / name
    frame.to_csv(path, index=False) if name.endswith(".csv") else frame.to_json(path, orient="records", lines=True)
    return path


def assert_read_rightly(data, **options):
    report = hans_eval.score(SAID, data=data, **options)
    pairs = report.to_pandas()
    assert report.metrics["accuracy"] == 0.8
    assert (pairs.premise.tolist(), pairs.hypothesis.tolist()) == (JOINED, ANSWERS)
    return report


@pytest.mark.parametrize("name", ["set.csv", "set.jsonl"])
@pytest.mark.parametrize(
    "columns",
    [
        {"answer": ANSWERS, "passage": JOINED, "supported": labelled("yes", "no")},
        {"question": ["When is it?"] * 20, "response": ANSWERS, "contexts": PASSAGES, "is_grounded": labelled(1, 0)},
        {"doc": JOINED, "claim": ANSWERS, "hallucinated": labelled(False, True)},
        {"context": JOINED, "answer": ANSWERS, "label": labelled("faithful", "hallucinated")},
        {
            "premise": list(map(np.array, PASSAGES)),
            "hypothesis": ANSWERS,
            "label": labelled("supported", "unsupported"),
        },
    ],
    ids=lambda columns: ",".join(columns),
)
def test_grounding_data_needs_no_option_and_gets_no_warning(tmp_path, columns, name):
    assert_read_rightly(saved(tmp_path, columns, name))


@pytest.mark.parametrize("premises", [JOINED, PASSAGES])
def test_the_advice_finds_the_premise_whatever_its_place(tmp_path, premises):
    advised(assert_read_rightly, saved(tmp_path, {"gen": ANSWERS, "src": premises, "supported": labelled("yes", "no")}))


def test_two_likely_answers_are_refused():
    columns = {"context": JOINED, "answer": ANSWERS[::-1], "response": ANSWERS, "label": NAMES}
    with pytest.raises(hans_eval.HansError, match=r"any of answer, response.*hypothesis_column"):
        hans_eval.score(SAID, data=columns)
    assert_read_rightly(columns, hypothesis_column="response")


@pytest.mark.parametrize(
    ("values", "meaning"),
    [
        ((1, 0), "non-entailment,entailment"),
        ((1.0, 0.0), ["unsupported", "supported"]),
        ((2, 1), "contradiction,neutral,entailment"),
        ((1, -1), "1,-1"),
        ((1, 0), {0: "non-entailment", 1: "entailment"}),
        ((1, 0), {"entailment": 1, "not_entailment": 0}),
        (("Good", "bad"), "good,bad"),
        (("ok", "partly"), "ok,partly,wrong"),
        (("5", "2"), "5=entailment,4=entailment,2=neutral"),
        ((False, True), "false,true"),
    ],
)
def test_gold_labels_say_what_the_values_mean(tmp_path, values, meaning):
    report = assert_read_rightly(saved(tmp_path, PLAIN | {"label": labelled(*values)}), gold_labels=meaning)
    assert list(report.to_dict()["read"]["data"]["meanings"].values()).count("entailment") == 1


def test_gold_labels_take_a_data_sets_class_names():
    data = datasets.Dataset.from_dict(PLAIN | {"label": labelled(1, 0)})
    assert_read_rightly(data.cast_column("label", datasets.ClassLabel(names=["bad", "good"])), gold_labels="good,bad")


@pytest.mark.parametrize(("values", "meaning"), [((2, 0), "non-entailment,entailment"), (("a", "b"), "a,c")])
def test_a_value_that_gold_labels_leave_out_is_refused(values, meaning):
    with pytest.raises(hans_eval.HansError, match=r"index [01]: .*gold_labels="):
        hans_eval.score(SAID, data=PLAIN | {"label": labelled(*values)}, gold_labels=meaning)


@pytest.mark.parametrize(("column", "values"), [("label", (1, 0)), ("flagged", (False, True))])
def test_labels_that_nothing_names_are_refused(cli, tmp_path, column, values):
    data = saved(tmp_path, {"doc": JOINED, "claim": ANSWERS, column: labelled(*values)})
    (tmp_path / "said.txt").write_text("\n".join(SAID))
    assert "--gold-labels" in cli("score", tmp_path / "said.txt", "--data", data, "--label-column", column).err


@pytest.mark.parametrize("name", ["set.csv", "set.jsonl"])
@pytest.mark.parametrize(
    "cells",
    [
        [{"id": n, "text": text} for n, text in enumerate(JOINED)],
        [[{"rank": rank, "text": text} for rank, text in enumerate(passages)] for passages in PASSAGES],
    ],
    ids=["record", "list of records"],
)
def test_a_passage_may_be_an_object_or_be_reached_by_its_path(tmp_path, cells, name):
    data = saved(tmp_path, PLAIN | {"premise": cells}, name)
    assert_read_rightly(data)
    assert_read_rightly(data, premise_column="premise.text")


def test_a_second_set_has_its_own_options():
    control_rows = {"q": ["When?"] * 20, "retrieved": JOINED, "generated": ANSWERS, "truth": labelled(1, 0)}
    options = {"premise_column": "retrieved", "hypothesis_column": "generated", "label_column": "truth"}
    for_control = {f"control_{name}": value for name, value in options.items()}
    model = dict(zip(zip(JOINED, ANSWERS), SAID))

    def run(**more):
        return hans_eval.run(lambda premise, hypothesis: model[premise, hypothesis], data=PLAIN, progress=False, **more)

    assert run(control=control_rows, control_gold_labels="1,0", **for_control).control.metrics["accuracy"] == 0.8
    with pytest.raises(hans_eval.HansError, match="control_premise_column"):
        run(control=control_rows | {"q": JOINED})
    with pytest.raises(hans_eval.HansError, match="leave out control_premise_column"):
        run(**for_control)
    with pytest.raises(hans_eval.HansError, match="leave out label_column"):
        hans_eval.score(SAID, label_column="truth")


def test_an_audit_takes_the_same_options_and_splits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(rows(600, cue="zebra"))
    datasets.Dataset.from_pandas(frame[:450]).to_parquet("mine/train.parquet")
    datasets.Dataset.from_pandas(frame[450:]).to_parquet("mine/test.parquet")
    ids = frame[450:].label.map({"contradiction": 0, "entailment": 1, "neutral": 2})
    other = frame[450:].assign(y=ids).drop(columns="label")
    options = {"eval_label_column": "y", "eval_gold_labels": "contradiction,entailment,neutral"}
    by_name = hans_eval.audit("mine:train", "mine:test", **QUICK)
    assert hans_eval.audit(frame[:450], other, **options, **QUICK).baselines == by_name.baselines
    assert hans_eval.audit("mine:test", **QUICK).rows["train"] == 120


@pytest.mark.parametrize(
    "words", [("SUPPORTS", "REFUTES"), ("SUPPORTS", "NOT ENOUGH INFO"), ("supported", "not_supported")]
)
def test_predictions_in_the_words_of_fact_checking(tmp_path, words):
    (path := tmp_path / "said.txt").write_text("\n".join(words[label != "entailment"] for label in SAID))
    assert hans_eval.score(path, data=PLAIN).metrics["accuracy"] == 0.8


@pytest.mark.parametrize("name", ["said.csv", "said.jsonl", None])
def test_a_pipelines_labels_and_scores(tmp_path, name):
    order = {
        "entailment": ["entailment", "neutral", "contradiction"],
        "non-entailment": ["neutral", "contradiction", "entailment"],
    }
    said = [{"sequence": "Text.", "labels": order[label], "scores": [0.7, 0.2, 0.1]} for label in SAID]
    report = hans_eval.score(saved(tmp_path, said, name) if name else said, data=PLAIN)
    assert report.to_pandas().p_entailment.tolist() == [0.7 if label == "entailment" else 0.1 for label in SAID]
    assert report.metrics["accuracy"] == 0.8 and "probabilities in labels, scores" in report.render()


def test_lm_eval_samples_with_three_choices(tmp_path):
    gold = ["entailment", "neutral", "contradiction"] * 7
    data = {"premise": [*JOINED, "More."], "hypothesis": [*ANSWERS, "Less."], "label": gold}
    with (path := tmp_path / "samples.jsonl").open("w") as stream:
        for row in reversed(range(21)):
            arguments = {f"gen_args_{at}": {"arg_1": word} for at, word in enumerate([" True", " Neither", " False"])}
            likelihoods = [["-0.1" if at == min(row % 3, 1) else "-3.0", "False"] for at in range(3)]
            document = {side: data[side][row] for side in ("premise", "hypothesis")}
            print(
                json.dumps(
                    {"doc_id": 20 - row, "doc": document, "arguments": arguments, "filtered_resps": likelihoods}
                ),
                file=stream,
            )
    report = hans_eval.score(path, data=data).to_dict()
    assert (report["metrics"]["accuracy"], report["three_way"]["accuracy"]) == (1, 2 / 3)
    assert report["read"]["id_column"] == "the sentences of doc"


ORDER = np.random.default_rng(0).permutation(20)


@pytest.mark.parametrize("chosen", [False, True])
@pytest.mark.parametrize(
    ("name", "keys"),
    [("index", np.arange(20)), ("qid", 1000 + 7 * np.arange(20)), ("case", [f"k{n}z" for n in range(20)])],
)
def test_rows_are_joined_by_a_key_that_both_files_have(tmp_path, name, keys, chosen):
    data = saved(tmp_path, pd.DataFrame({name: keys, **PLAIN}).iloc[ORDER])
    said = saved(tmp_path, {name: keys, "prediction": SAID}, "said.csv")
    report = hans_eval.score(said, data=data, id_column=name if chosen else None)
    assert report.metrics["accuracy"] == 0.8 and f"ids in {name};" in report.render()


def test_a_count_of_the_predictions_is_no_key_of_a_sample(tmp_path):
    said = saved(tmp_path, {"index": range(20), "prediction": SAID}, "said.csv")
    assert hans_eval.score(said, data={"index": 3 * ORDER, **PLAIN}).metrics["accuracy"] == 0.8


def test_a_key_that_cannot_join_is_still_held_against_the_order():
    data = {"qid": np.arange(20) // 2 + 100, **PLAIN}
    said = pd.DataFrame({"question": "q", "qid": data["qid"], "prediction": SAID})
    with pytest.raises(hans_eval.HansError, match="qid"):
        hans_eval.score(said.iloc[ORDER].reset_index(drop=True), data=data)


def test_the_same_numbers_under_another_name_could_be_ids():
    data = pd.DataFrame({"number": range(20), **PLAIN}).iloc[ORDER]
    assert advised(hans_eval.score, {"index": range(20), "prediction": SAID}, data=data).metrics["accuracy"] == 0.8


def test_a_new_count_under_the_keys_name_is_refused():
    labels = ["entailment", "neutral"] * 100
    data = {"index": np.random.default_rng(0).permutation(200), "premise": JOINED * 10, "hypothesis": ANSWERS * 10}
    with pytest.raises(hans_eval.HansError, match="only counts the rows"):
        hans_eval.score({"index": range(200), "prediction": labels}, data=data | {"label": labels})
