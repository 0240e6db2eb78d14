import bz2
import gzip
import io
import json
import lzma
import pickle
import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

import hans_eval
from hans_eval.predictions import run_reader
from tests.support.advice import advised
from tests.support.predictions import ACCURACY, GOLD, IDS, LABELS, NAMES, OFFICIAL_LAYOUT, SCORES, lines, write

BACKWARDS = range(29_999, -1, -1)
FRAME = pd.DataFrame({"pairID": [f"ex{i}" for i in range(30_000)], "prediction": LABELS})
SHUFFLED = np.arange(30_000) * 7 % 30_000
PIPELINE_SCORES = [[{"label": NAMES[i], "score": row[i]} for i in np.argsort(row)[::-1]] for row in SCORES]


def read_shuffled(template, header):
    return pd.read_csv(io.StringIO(lines(template, header, SHUFFLED)))


def saved(writer):
    buffer = io.BytesIO()
    writer(buffer)
    return buffer.getvalue()


READABLE = {
    "any order": lambda: lines("ex{i},{label}", "pairID,gold_label", BACKWARDS),
    "no header": lambda: lines("ex{i},{label}", rows=BACKWARDS),
    "bare ids": lambda: lines("{i},{id}", rows=BACKWARDS),
    "capital ids": lambda: lines("EX{i},{label}", rows=BACKWARDS),
    "glue": lambda: lines("{i}\t{label}", "index\tprediction", BACKWARDS),
    "one label a line": lambda: lines("{label}"),
    "labels with spaces": lambda: lines("{label}").replace("neutral", "not entailment"),
    "one id a line": lambda: lines("{id}"),
    "own header": lambda: lines("{label}", "my model"),
    "score rows": lambda: lines("{e}\t{n}\t{c}"),
    "savetxt": lambda: saved(lambda f: np.savetxt(f, SCORES)),
    "savetxt ids": lambda: saved(lambda f: np.savetxt(f, IDS)),
    "ids and scores": lambda: lines("{i} {e} {n} {c}", rows=BACKWARDS),
    "json scores": lambda: json.dumps(SCORES.tolist()),
    "json ids": lambda: json.dumps(IDS.tolist(), indent=2),
    "json by id": lambda: json.dumps({f"ex{i}": LABELS[i] for i in BACKWARDS}),
    "json columns": lambda: json.dumps({"predictions": SCORES.tolist(), "label_ids": [0] * 30_000}),
    "jsonl": lambda: lines('{{"label": "{gold}", "predicted_label": {id}, "predicted_scores": [{e}, {n}, {c}]}}'),
    "jsonl named scores": lambda: lines('{{"probs": {{"neutral": {n}, "entailment": {e}, "contradiction": {c}}}}}'),
    "gold and prediction": lambda: lines("ex{i},{gold},{label}", "pairID,gold_label,prediction"),
    "gold and scores": lambda: lines("{gold},{e},{n},{c}", "gold_label,logit_0,logit_1,logit_2"),
    "named scores": lambda: lines("{c},{n},{e}", "contradiction,neutral,entailment"),
    "prefixed scores": lambda: lines("ex{i},{n},{c},{e}", "id,prob_neutral,prob_contradiction,prob_entailment"),
    "printed lists": lambda: lines('ex{i},"[{e}, {n}, {c}]"', "id,logits"),
    "pipeline output": lambda: lines("{label},{e}", "label,score"),
    "npy": lambda: saved(lambda f: np.save(f, SCORES.astype(np.float32))),
    "npy names": lambda: saved(lambda f: np.save(f, np.array(LABELS))),
    "npy bytes": lambda: saved(lambda f: np.save(f, np.array(LABELS, "S"))),
    "ids inside keys": lambda: lines("gpt4-ex{i}/try_1,run-ex2,{label}", "custom_id,model,prediction", SHUFFLED),
    "an id in a job's name": lambda: (
        FRAME[["prediction"]].assign(run=["a-ex1", "a-ex2"] * 15_000).to_csv(index_label="idx")
    ),
    "r write.table": lambda: '"pairID" "pred"\n' + "".join(f'"{i + 1}" "ex{i}" "{LABELS[i]}"\n' for i in range(30_000)),
    "parquet": lambda: saved(FRAME[::-1].to_parquet),
    "xlsx": lambda: saved(lambda f: FRAME.to_excel(f, startrow=2)),
    "gzip": lambda: gzip.compress(OFFICIAL_LAYOUT.encode()),
    "bzip2": lambda: bz2.compress(OFFICIAL_LAYOUT.encode()),
    "xz": lambda: lzma.compress(OFFICIAL_LAYOUT.encode(), preset=1),
    "bom and crlf": lambda: OFFICIAL_LAYOUT.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda: OFFICIAL_LAYOUT.encode("utf-16"),
    "utf-16 without bom": lambda: OFFICIAL_LAYOUT.encode("utf-16-be"),
    "decimal commas": lambda: lines("ex{i};{e};{n};{c}", "pairID;entailment;neutral;contradiction").replace(".", ","),
    "decimal commas, no header": lambda: lines("{e};{n};{c}").replace(".", ","),
    "spaces after commas": lambda: OFFICIAL_LAYOUT.replace(",", ", "),
    "blank rows": lambda: OFFICIAL_LAYOUT.replace("\nex7,", "\n\n,\n  \nex7,") + ",\n,\n",
    "title": lambda: "My run, final\n\n" + OFFICIAL_LAYOUT,
    "title, no header": lambda: "My run\nDate:\t2020\n\n" + lines("{e}\t{n}\t{c}"),
    "quoted tsv": lambda: lines('"ex{i}"\t"{label}"', '"pairID"\t"gold_label"'),
    "a repeated row": lambda: OFFICIAL_LAYOUT + lines("ex{i},{label}", rows=[5]),
    "pandas index": lambda: FRAME[::-1].reset_index(drop=True).to_csv(),
    "pandas matrix": lambda: pd.DataFrame(SCORES).to_csv(),
    "pandas matrix, no index": lambda: pd.DataFrame(SCORES).to_csv(index=False),
    "pandas series": lambda: pd.Series(IDS).to_csv(),
    "pandas json": lambda: FRAME[::-1].to_json(),
    "pandas split json": lambda: FRAME[::-1].to_json(orient="split"),
    "own id name": lambda: lines("{i},{label}", "doc_id,prediction", BACKWARDS),
    "processor guids": lambda: lines("dev-ex{i},{label}", rows=BACKWARDS),
    "savetxt header": lambda: saved(lambda f: np.savetxt(f, SCORES[:, ::-1], header="p_contra p_neutral p_entail")),
    "pipeline scores": lambda: json.dumps(PIPELINE_SCORES),
    "ids and names": lambda: lines("{reversed_id},{label}", "prediction,predicted_label"),
    "a column of verdicts": lambda: lines("ex{i},{right},{label}", "id,is_correct,bert"),
    "full stops": lambda: lines("{label}."),
    "pipeline records": lambda: lines('{{"prediction": {{"label": "{label}", "score": {e}}}}}'),
    "gold under another name": lambda: lines("ex{i},{gold},{label}", "id,actual,bert"),
    "ids beside named scores": lambda: lines("{id},{c},{e},{n}", "prediction,contradiction,entailment,neutral"),
    "whole scores": lambda: saved(lambda f: np.save(f, 9 * np.eye(3, dtype=int)[IDS])),
    "sorted back by id": lambda: read_shuffled("{i},{label}", "id,prediction").sort_values("id").to_csv(),
    "r row names": lambda: '"","prediction"\n' + "".join(f'"{i + 1}","{label}"\n' for i, label in enumerate(LABELS)),
}

# Each needs an option, which the refusal gives.
ADVISED = {
    "parquet, reversed index": lambda: saved(FRAME[["prediction"]][::-1].to_parquet),
    "pandas series, no index": lambda: pd.Series(IDS).to_csv(index=False),
    "pandas shuffled index": lambda: FRAME[["prediction"]][::-1].to_csv(),
    "names called label": lambda: lines("ex{i},{label},{c},{n},{e}", "id,label,logit_0,logit_1,logit_2"),
    "gold beside unknown": lambda: lines("ex{i},{gold},{label}", "id,label,bert"),
    "three-way gold": lambda: lines("ex{i},{gold3},{label}", "id,label,bert"),
    "unknown row numbers": lambda: lines("{i},{label}", "row,prediction", SHUFFLED),
    "request ids": lambda: lines("request-{i},{label}", "custom_id,prediction", SHUFFLED),
    "a counter beside the ids": lambda: read_shuffled("{i},{label}", "orig_idx,prediction").to_csv(index_label="id"),
    "named for the other label": lambda: pd.DataFrame({"is_non_entailment": IDS > 0}).to_csv(),
    "scores under unknown names": lambda: lines("ex{i},{gold},{e},{n},{c}", "id,y,bert_a,bert_b,bert_c"),
}

REFUSED = {
    "own keys from one": (
        lambda: lines("gpt4-ex{i},{label}", rows=range(1, 9)) + "gpt4-ex30000,e",
        "line 9.*not an id",
    ),
    "typo": (lambda: OFFICIAL_LAYOUT.replace("\nex810,", "\nex810,x"), r'line 812: "x\w+" is not an NLI label'),
    "empty cell": (lambda: lines("ex{i},{label}", rows=range(9)) + "ex9,\n", "line 10.*missing"),
    "bad score": (lambda: lines("{e},{n},{c}", rows=range(9)) + "0.1,n/a,0.2\n", 'line 10: "n/a" is not a score'),
    "ragged": (lambda: lines("{e},{n},{c}", rows=range(9)) + "0.1,0.2,0.3,0.4\n", "line 10.*more than the 3"),
    "one short": (lambda: lines("{label}", rows=range(29_999)), "29,999 predictions.*30,000"),
    "missing ids": (lambda: lines("ex{i},{label}", rows=range(5, 30_000)), "5 of 30,000.*partial=True"),
    "conflict": (lambda: "ex0,neutral\nex1,neutral\nex0,entailment\n", "line 3: ex0.*line 1"),
    "unknown id": (lambda: OFFICIAL_LAYOUT + "ex30000,neutral\n", 'line 30002: "ex30000"'),
    "ids from one": (lambda: lines("{i},{label}", rows=range(1, 30_000)) + "30000,neutral\n", "start at 0"),
    "two models": (lambda: lines("ex{i},{label},{gold}", "id,bert,esim"), "bert, esim.*prediction_column="),
    "gold beside replies": (lambda: lines("ex{i},{gold},I say {label}", "id,label,reply"), "reply.*prediction_column="),
    "only verdicts": (lambda: lines("ex{i},{right}", "id,correct"), "holds no predictions"),
    "shuffled, new index": (lambda: read_shuffled("{gold},{label}", "label,prediction").to_csv(), "out of step"),
    "shuffled heuristics": (
        lambda: FRAME[["prediction"]].assign(heuristic="subsequence").to_csv(),
        "line 2.*lexical_overlap",
    ),
    "a second model called label": (
        lambda: FRAME.assign(label=np.roll(LABELS, 1)).to_csv(),
        "label is neither the gold labels nor the predictions",
    ),
    "shuffled templates": (
        lambda: FRAME.assign(template=SHUFFLED // 500).drop(columns="pairID").to_csv(),
        "template.*out of step",
    ),
    "two prediction columns": (lambda: FRAME.assign(pred=np.roll(LABELS, 1)).to_csv(), "different predictions in"),
    "npz": (lambda: saved(lambda f: np.savez(f, logits=SCORES)), "numpy.save"),
    "two id columns": (lambda: lines("{id}\t{id}"), "several columns of class ids"),
    "a loss and a confidence": (lambda: lines("{e},{n}", "loss,confidence"), "holds no predictions"),
    "fractions": (lambda: lines("{e}"), "threshold="),
    "two of three scores": (lambda: lines("{e},{c}", "entailment,contradiction"), "only two of the three"),
    "shuffled, no ids": (lambda: lines("{gold},{label}", "label,prediction", SHUFFLED), "step"),
    "backwards, no ids": (lambda: lines("{gold},{label}", "gold,prediction", BACKWARDS), "line 2.*out of step"),
    "empty": (lambda: "", "empty"),
    "header only": (lambda: "pairID,gold_label\n", "empty"),
    "pickle": (lambda: pickle.dumps(LABELS), "pickle"),
    "pickled npy": (lambda: saved(lambda f: np.save(f, np.array([{}]))), "pickled"),
    "cut-off gzip": (lambda: gzip.compress(OFFICIAL_LAYOUT.encode())[:999], "cut-off"),
    "cut-off json": (lambda: json.dumps(IDS.tolist())[:999], "line 1.*not valid JSON"),
    "cut-off parquet": (lambda: saved(FRAME.to_parquet)[:999], "damaged"),
    "repeated json key": (lambda: '{"ex0": "neutral", "ex0": "entailment"}', "twice"),
    "huge number": (lambda: f'[{{"pairID": "ex0", "prediction": {"9" * 400}}}]', "item 1: .999.*not an NLI label"),
    "huge score": (lambda: f'[{{"pairID": "ex0", "logits": [{"9" * 400}, 1]}}]', "item 1: a huge number"),
    "two columns of ids": (lambda: FRAME.assign(a=FRAME["pairID"][::-1].values).to_csv(header=False), "different ids"),
    "binary": (lambda: bytes(range(256)) * 9, "not text"),
}


@pytest.mark.parametrize("kind", READABLE)
def test_files_as_people_save_them_give_one_result(tmp_path, kind):
    assert hans_eval.score(write(tmp_path, READABLE[kind]())).metrics["accuracy"] == ACCURACY


@pytest.mark.parametrize("kind", ADVISED)
def test_files_that_leave_something_open_are_refused_with_the_option(tmp_path, kind):
    assert advised(hans_eval.score, write(tmp_path, ADVISED[kind]())).metrics["accuracy"] == ACCURACY


@pytest.mark.parametrize("frame", [pd.DataFrame(SCORES), FRAME["prediction"]])
def test_a_shuffled_index_may_or_may_not_say_which_pair_each_row_is(frame):
    assert advised(hans_eval.score, frame.iloc[SHUFFLED]).metrics["accuracy"] == ACCURACY


@pytest.mark.parametrize("kind", REFUSED)
def test_doubtful_files_are_refused_with_the_cause(tmp_path, kind):
    content, message = REFUSED[kind]
    with pytest.raises(ValueError, match=message):
        hans_eval.score(write(tmp_path, content()))


IN_MEMORY = {
    "names": LABELS,
    "ids": IDS,
    "scores": SCORES,
    "frame": FRAME[::-1],
    "matrix frame": pd.DataFrame(SCORES),
    "series by id": FRAME.set_index("pairID")["prediction"].iloc[SHUFFLED],
    "by id": dict(FRAME[::-1].values),
    "scores by id": dict(zip(FRAME["pairID"], SCORES)),
    "records": FRAME[::-1].to_dict("records"),
    "pipeline scores": PIPELINE_SCORES,
    "ids beside row numbers": np.column_stack([SHUFFLED, IDS[SHUFFLED]]),
    "from a trainer": namedtuple("PredictionOutput", "predictions label_ids metrics")(SCORES, None, {}),
    "two seeds": [SCORES, LABELS],
}


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_predictions_in_memory(kind):
    assert hans_eval.score(IN_MEMORY[kind]).metrics["accuracy"] == ACCURACY


def test_an_option_without_effect_is_said(tmp_path):
    with pytest.warns(hans_eval.HansWarning, match="has no effect"):
        hans_eval.score(write(tmp_path, OFFICIAL_LAYOUT), label_order="contradiction,neutral,entailment")


def test_ids_beside_gold_labels_are_not_taken_for_logits():
    with pytest.raises(ValueError, match="several columns of class ids"):
        hans_eval.score(np.column_stack([IDS, np.equal(GOLD, "non-entailment")]))


def test_a_seed_in_a_subfolder_is_not_left_out(tmp_path):
    write(tmp_path, OFFICIAL_LAYOUT)
    (tmp_path / "seed2").mkdir()
    with pytest.raises(ValueError, match="seed2 is a folder"):
        hans_eval.score(tmp_path)


@pytest.mark.may_warn("unevenly covered")
def test_bare_numbers_in_custom_data_are_never_guessed():
    pairs = pd.DataFrame(hans_eval.generate(per_subcase=2)).assign(pair_id=[f"ex{i}" for i in range(60)])
    shuffled, subset = pairs[::-1], pairs[30:]
    perfect = {"index": range(60), "prediction": shuffled["label"].tolist()}
    with pytest.raises(ValueError, match="positions in the data, or its ids"):
        hans_eval.score(perfect, data=shuffled)
    by_id = {"pairID": range(60), "prediction": pairs["label"].tolist()}
    by_position = {"index": range(30), "prediction": subset["label"].tolist()}
    assert hans_eval.score(by_id, data=shuffled).metrics["accuracy"] == 1.0
    assert hans_eval.score(by_position, data=subset).metrics["accuracy"] == 1.0


def test_percentages_never_get_a_softmax():
    assert hans_eval.score(SCORES * 100).to_dict()["confidence"] == pytest.approx(
        hans_eval.score(SCORES).to_dict()["confidence"]
    )
    with pytest.raises(ValueError, match="percentages"):
        hans_eval.score(SCORES * 100, threshold=0.9)


def test_the_gold_labels_score_one(tmp_path):
    assert hans_eval.score(write(tmp_path, lines("ex{i},{gold}", "pairID,gold_label"))).metrics["accuracy"] == 1.0
    assert hans_eval.score(GOLD).metrics["accuracy"] == 1.0


def test_standard_input(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(OFFICIAL_LAYOUT.encode())))
    assert cli("score", "-", "--format", "json").json()["metrics"]["accuracy"] == ACCURACY


def test_the_named_option_settles_an_ambiguous_file(tmp_path):
    path = write(tmp_path, REFUSED["two models"][0]())
    assert hans_eval.score(path, prediction_column="bert").metrics["accuracy"] == ACCURACY
    assert hans_eval.score(path, prediction_column="3").metrics["accuracy"] == 1.0


def test_label_names_reveal_the_order_of_the_scores_beside_them(tmp_path):
    path = write(tmp_path, lines('{{"prediction": "{label}", "logits": [{c}, {n}, {e}]}}'))
    assert hans_eval.score(path, threshold=0.8).metrics == hans_eval.score(SCORES, threshold=0.8).metrics


@pytest.mark.may_warn("have no prediction", "unevenly covered")
def test_a_partial_score_is_marked_everywhere(tmp_path):
    report = hans_eval.score(write(tmp_path, lines("ex{i},{label}", rows=range(10_000))), partial=True)
    assert (report.n, report.partial) == (10_000, True)
    assert "PARTIAL" in report.render() and "partial:yes" in report.signature
    assert any("unevenly" in warning for warning in report.warnings)


def test_the_report_says_when_it_assumed_the_order(tmp_path):
    assert "no ids (order assumed)" in hans_eval.score(write(tmp_path, lines("{label}"))).render()
    assert "assumed" not in hans_eval.score(write(tmp_path, OFFICIAL_LAYOUT)).render()


@pytest.mark.parametrize(
    "content",
    [
        lambda: b"0" * (2 << 20),
        lambda: gzip.compress(b"0" * (2 << 20)),
        lambda: saved(pd.DataFrame({"prediction": ["x" * 1000] * 9000}).to_parquet),
        lambda: saved(FRAME.to_excel),
    ],
    ids=["plain", "gzip", "parquet", "xlsx"],
)
def test_the_size_limit_applies_after_decompression(tmp_path, monkeypatch, content):
    monkeypatch.setattr(run_reader, "EXPECTED", run_reader.EXPECTED._replace(size=1 << 20))
    with pytest.raises(ValueError, match="limit of 1 MB"):
        hans_eval.score(write(tmp_path, content()))


def test_the_data_file_holds_no_predictions(official):
    for name in ("heuristics_evaluation_set.txt", "heuristics_evaluation_set.jsonl.gz"):
        with pytest.raises(ValueError, match="no predictions"):
            hans_eval.score(official / name)


def test_the_train_split_is_noticed_without_the_official_text(real_data):
    folder = real_data / "hans"
    train, evaluation = (
        pd.read_csv(path, sep="\t").assign(prediction=LABELS) for path in sorted(folder.glob("*.txt"))[::-1]
    )
    with pytest.raises(ValueError, match="does not match that of ex0"):
        hans_eval.score(train)
    assert hans_eval.score(evaluation).metrics["accuracy"] == ACCURACY


def test_predictions_on_the_train_split_are_not_taken_for_official_ones(official):
    train = official / "heuristics_train_set.txt"
    frame = pd.read_csv(train, sep="\t").assign(prediction=LABELS)
    with pytest.raises(ValueError, match=r"index 0.*does not match"):
        hans_eval.score(frame)
    report = hans_eval.score(frame, data=train)
    assert (report.data, report.metrics["accuracy"]) == ("custom", ACCURACY)
