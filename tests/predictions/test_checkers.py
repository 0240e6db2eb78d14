"""Whatever a checker writes. This one is right about 18 of 20 supported answers, and 14 of 20 others."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hans_eval
from hans_eval.cli import main
from tests.support.advice import advised, refusal, words_to_paste

SUPPORTED = np.arange(40) % 2 == 0
ACCEPTED = np.where(SUPPORTED, np.arange(40) >= 4, np.arange(40) >= 28)
SUPPORT = np.where(ACCEPTED, 0.55, 0.05) + np.arange(40) * 7 % 40 / 100
RIGHT = {"accuracy": 0.8, "entailment_accuracy": 0.9, "non_entailment_accuracy": 0.7}
IDS = [f"case-{n}x" for n in range(40)]
PAIRS = {
    "context": [f"Locker {n // 2} opens with the blue key." for n in range(40)],
    "answer": [f"Use the {'blue' if supported else 'red'} key on {n // 2}." for n, supported in enumerate(SUPPORTED)],
}
SHUFFLED = np.random.default_rng(0).permutation(40)


def either(mask, yes, no):
    return [yes if is_yes else no for is_yes in mask]


GOLD = {"id": IDS, **PAIRS, "label": either(SUPPORTED, "supported", "unsupported")}
SAID = {"id": IDS, "prediction": either(ACCEPTED, "supported", "unsupported")}


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    """The command on files with these columns. Where it is refused, once more with the first words to paste."""
    monkeypatch.chdir(tmp_path)

    def call(said, gold, *flags):
        pd.DataFrame(said).to_csv("said.csv", index=False)
        command = ["score", "said.csv", "--format", "json", *flags]
        if gold is not None:
            pd.DataFrame(gold).to_json("gold.jsonl", orient="records", lines=True)
            command += ["--data", "gold.jsonl"]
        pasted = []
        if main(command) == 2:
            pasted = words_to_paste(capsys.readouterr().err)[0]
            replaced = {at + step for at, word in enumerate(command) if word in pasted[::2] for step in (0, 1)}
            command = [word for at, word in enumerate(command) if at not in replaced]
            assert main([*command, *pasted]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out), " ".join(pasted)

    return call


CASES = {
    "both answer the other question": (
        PAIRS | {"hallucinated": ~SUPPORTED, "prediction": ~ACCEPTED},
        None,
        "--data said.csv --answers false,true",
    ),
    "and the column is named for it": (
        PAIRS | {"hallucinated": ~SUPPORTED, "judged_hallucinated": ~ACCEPTED},
        None,
        "--data said.csv --prediction-column judged_hallucinated --answers false,true",
    ),
    "a documented question": ({"id": IDS, "hallucinated": ~ACCEPTED}, GOLD, ""),
    "true is an error": (
        PAIRS | {"error_label": ~SUPPORTED, "prediction": SAID["prediction"]},
        None,
        "--data said.csv --label-column error_label --gold-labels False,True",
    ),
    "one is supported": (
        PAIRS | {"label": SUPPORTED * 1, "pred_label": ACCEPTED * 1, "raw": SUPPORT},
        None,
        "--data said.csv --gold-labels non-entailment,entailment --label-order non-entailment,entailment",
    ),
    "ids beside gold words": ({"id": IDS, "prediction": ACCEPTED * 1}, GOLD, "--label-order non-entailment,entailment"),
    "one and minus one": (SAID, GOLD | {"label": either(SUPPORTED, 1, -1)}, "--gold-labels 1,-1"),
    "nothing was retrieved": (SAID, GOLD | {"context": either(np.arange(40) % 7, PAIRS["context"][:1], [])}, ""),
    "a risk": ({"id": IDS, "p_of_trouble": 1 - SUPPORT}, GOLD, "--score-of non-entailment --threshold 0.5"),
    "a score that is named for the other label": (
        {"id": IDS, "hallucination_score": 1 - SUPPORT},
        GOLD,
        "--score-of non-entailment --threshold 0.5",
    ),
    "a signed score": ({"id": IDS, "margin": 8 * SUPPORT - 4}, GOLD, "--score-of entailment --threshold 0"),
    "its own word": (
        {"id": IDS, "label": either(ACCEPTED, "sound", "hallucinated")},
        GOLD,
        "--answers sound,hallucinated",
    ),
    "its own numbers": ({"id": IDS, "prediction": either(ACCEPTED, 1, -1)}, GOLD, "--answers 1,-1"),
    "tags": (
        {"id": IDS, "response": either(ACCEPTED, "<bad>no</bad>", "<bad>yes</bad>")},
        GOLD,
        "--answers <bad>no</bad>,<bad>yes</bad>",
    ),
    "the words of the gold labels": (
        {"id": IDS, "prediction": either(ACCEPTED, "Fine", "Flawed")},
        {"id": IDS, "text": PAIRS["context"], "claim": PAIRS["answer"], "label": either(SUPPORTED, "FINE", "FLAWED")},
        "--premise-column text --gold-labels FINE,FLAWED",
    ),
    "a key of two columns": (
        pd.DataFrame({"doc_id": np.arange(40) // 4, "part": np.arange(40) % 4, **SAID})
        .drop(columns="id")
        .iloc[SHUFFLED],
        {
            "doc_id": np.arange(40) // 4,
            "part": np.arange(40) % 4,
            **PAIRS,
            "part_label": either(SUPPORTED, "yes", "no"),
        },
        "--label-column part_label --gold-labels yes,no",
    ),
    "ids under another name": (
        pd.DataFrame(SAID).rename(columns={"id": "case"}).iloc[SHUFFLED],
        GOLD,
        "--id-column case",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_refusal_gets_the_user_through_in_one_step(score, case):
    said, gold, advice = CASES[case]
    result, pasted = score(said, gold)
    assert (result["metrics"], result["n"], result["warnings"]) == (RIGHT, 40, [])
    assert pasted == advice


@pytest.mark.parametrize(
    ("case", "flags"),
    [
        ("one is supported", "--data said.csv --gold-labels non-entailment,entailment"),
        ("a risk", "--threshold 0.5"),
        ("a risk", "--threshold 0.5 --no-checks"),
        ("both answer the other question", "--data said.csv --no-checks"),
        ("and the column is named for it", "--data said.csv --prediction-column judged_hallucinated"),
        ("one and minus one", "--gold-labels non-entailment,entailment"),
        ("tags", r"--answer-pattern >(\w+)<"),
    ],
)
def test_half_of_the_options_are_refused_too(score, case, flags):
    result, pasted = score(*CASES[case][:2], *flags.split())
    assert pasted and result["metrics"] == RIGHT


@pytest.mark.parametrize(
    ("values", "label", "threshold"),
    [(1 - SUPPORT, "hallucinated", 0.5), (100 * SUPPORT, "entailment", 55), (-np.log(SUPPORT), "non-entailment", 0.7)],
)
def test_a_score_of_either_label_on_any_scale(values, label, threshold):
    report = hans_eval.score({"id": IDS, "x": values}, data=GOLD, score_of=label, threshold=threshold)
    assert report.metrics == RIGHT
    assert report.to_dict()["auc"]["overall"] == pytest.approx(roc_auc_score(SUPPORTED, SUPPORT))
    assert f"scores of {report.to_dict()['read']['score_of']} in x" in report.render()


def test_a_score_at_the_threshold_gets_its_label():
    stars = either(ACCEPTED, 4, 3)
    assert hans_eval.score(stars, data=GOLD, score_of="entailment", threshold=4).metrics == RIGHT
    faults = hans_eval.score(either(ACCEPTED, 0, 2), data=GOLD, score_of="non-entailment", threshold=2)
    assert faults.metrics == RIGHT and "threshold=2.0 of non-entailment" in faults.signature


@pytest.mark.parametrize(
    ("options", "option"),
    [({"score_of": "entailment"}, "threshold"), ({"score_of": "neutral", "threshold": 1}, "score_of")],
)
def test_a_score_needs_one_of_two_labels_and_a_threshold(options, option):
    assert option in refusal(hans_eval.score, SUPPORT, data=GOLD, **options).options


@pytest.mark.may_warn("Partial score")
@pytest.mark.parametrize("failed", [None, "", "NaN", "n/a"])
@pytest.mark.parametrize(
    "column", [{"p_entailment": SUPPORT}, {"prediction": SAID["prediction"]}], ids=["score", "label"]
)
def test_rows_that_the_checker_failed_on(score, column, failed):
    ((name, values),) = column.items()
    result, pasted = score({"id": IDS, name: [failed] * 4 + list(values)[4:]}, GOLD)
    assert (result["metrics"]["accuracy"], result["n"], result["partial"]) == (30 / 36, 36, True)
    assert pasted.endswith("--partial")


def test_a_key_of_several_columns_can_be_named():
    said, gold, _ = CASES["a key of two columns"]
    options = {"data": gold, "label_column": "part_label", "gold_labels": "yes,no"}
    report = hans_eval.score(said, id_column="doc_id,part", **options)
    assert report.metrics == RIGHT and "ids in doc_id,part;" in report.render()
    assert "does not tell the rows" in refusal(hans_eval.score, said, id_column="doc_id", **options)


def test_gold_ids_in_any_order_give_the_three_way_accuracy():
    gold = PAIRS | {"label": [1, 2, 1, 0] * 10}
    said = [
        "entailment",
        "neutral",
        "entailment",
        "neutral",
        "entailment",
        "contradiction",
        "entailment",
        "contradiction",
    ]
    said *= 5
    assert "gold_labels" in refusal(hans_eval.score, said, data=gold).options
    report = hans_eval.score(said, data=gold, gold_labels="neutral,entailment,contradiction").to_dict()
    assert (report["metrics"]["accuracy"], report["three_way"]["accuracy"]) == (1, 0.75)


def test_three_way_gold_labels_that_lack_a_class():
    rows = {"premise": PAIRS["context"], "hypothesis": PAIRS["answer"], "label": [0, 2] * 20}
    report = advised(hans_eval.score, rows | {"predicted_label": [0, 1, 0, 2] * 10}, data=rows)
    assert report.to_dict()["three_way"]["accuracy"] == 0.75 and "two-way accuracy 100.0%" in report.render()


def test_another_encoding_is_named_and_a_stray_byte_is_refused(cli, tmp_path):
    text = pd.DataFrame(GOLD).to_csv(index=False).replace("Locker 1 ", "\u0428\u043a\u0430\u0444 1 ")
    (path := tmp_path / "gold.csv").write_bytes(text.encode("cp1251"))
    pd.DataFrame(SAID).to_csv(said := tmp_path / "said.csv", index=False)
    refused = cli("score", said, "--data", path)
    assert refused.status == 2 and "gold.csv, line 4" in refused.err and "--encoding" in refused.err
    assert hans_eval.score(said, data=path, encoding="cp1251").to_pandas().premise[2].startswith("\u0428\u043a")
    path.write_bytes(text.encode().replace(b"Locker 3 ", b"\x93Locker 3 "))
    assert "line 8: the byte 0x93" in cli("score", said, "--data", path).err
    assert "is unknown" in cli("score", said, "--data", path, "--encoding", "klingon").err


@pytest.mark.may_warn("constant guess")
def test_a_model_is_run_on_an_empty_premise(tiny_bert):
    gold = GOLD | {"context": ["", *PAIRS["context"][1:]]}
    assert hans_eval.run(tiny_bert, data=gold, progress=False).n == 40


def test_a_functions_bare_answers_are_refused_at_once_where_the_gold_labels_differ():
    calls = []

    def flags(premises, hypotheses):
        calls.append(len(premises))
        return ["red" in hypothesis for hypothesis in hypotheses]

    message = refusal(hans_eval.run, flags, data=PAIRS | {"hallucinated": ~SUPPORTED}, batch_size=8, progress=False)
    assert "label names" in message and calls == [8]
