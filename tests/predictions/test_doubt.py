"""Names and options decide, and contents can only refuse. The metric, Python and the command line agree."""

import json
import random
import re
import warnings
from collections import namedtuple
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hans_eval
from hans_decisions import Scoring
from hans_doubts import Evidence, refuse_doubts
from hans_eval.data.sources import open_data
from hans_scoring import SUBCASE_GOLD, SUBCASES
from tests.support.advice import advised, refusal
from tests.support.predictions import stratified_sample, write
from tests.support.simulations import trials

PAIRS = hans_eval.generate(per_subcase=20)
IDS = [pair.pair_id for pair in PAIRS]
ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])
GOLD_IDS = np.where(ENTAILED, 0, 1)
NAMES = np.array(["entailment", "neutral", "contradiction"])
_random = np.random.default_rng(0)
# Like a real model: sure of the entailed pairs, and fooled by some subcases of the others.
LOGITS = _random.normal(size=(600, 3)) + np.outer(
    np.where(ENTAILED, 3, np.repeat(_random.normal(0, 2, 30), 20)), [1, 0, 0]
)
P = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
TOP, SHUFFLED = LOGITS.argmax(axis=1), _random.permutation(600)


def accuracy(said_entailed):
    return np.mean(said_entailed == ENTAILED)


@pytest.fixture
def score(tmp_path):
    def call(columns, header=True, rows=slice(None), **options):
        text = pd.DataFrame(columns).iloc[rows].to_csv(index=False, header=header)
        return hans_eval.score(write(tmp_path, text, "preds.csv"), data=PAIRS, **options)

    return call


def named(matrix):
    return {"pairID": IDS, **{f"p_{name}": column for name, column in zip(NAMES, matrix.T)}}


@pytest.fixture
def every_edge(cli, tmp_path):
    """The accuracy that the metric, Python and the command line all give, or the refusal that they share."""
    metric = hans_eval.load_metric()

    def call(predictions, pairs=PAIRS, **options):
        values = np.asarray(predictions).tolist()
        rows = [
            {"premise": p.premise, "hypothesis": p.hypothesis, "label": p.label, "subcase": p.subcase} for p in pairs
        ]
        data = write(tmp_path, json.dumps(rows), "pairs.json")
        flags = [
            word
            for name, value in options.items()
            for word in ([f"--{name.replace('_', '-')}", value] if value else ["--no-checks"])
        ]
        command = cli("score", write(tmp_path, json.dumps(values)), "--data", data, "--format", "json", *flags)
        columns = {"references": [pair.label for pair in pairs], "subcases": [pair.subcase for pair in pairs]}
        if command.status:
            by_metric = refusal(metric.compute, predictions=values, **columns, **options)
            by_python = refusal(hans_eval.score, values, data=rows, **options)
            cause = by_metric.problem.split(": ")[-1]
            assert cause in by_python and cause in command.err and set(by_metric.options) == set(by_python.options)
            return by_python
        found = metric.compute(predictions=values, **columns, **options)
        assert found == hans_eval.score(values, data=rows, **options).metrics == command.json()["metrics"]
        return found["accuracy"]

    return call


SIGMOID = 1 / (1 + np.exp(-LOGITS))
OTHER_ORDER = LOGITS[:, [2, 0, 1]]
LOSS = -np.log(np.where(ENTAILED, P[:, 0], 1 - P[:, 0]))


@pytest.mark.parametrize(
    ("predictions", "options", "entailed"),
    [
        (NAMES[TOP], {}, TOP == 0),
        (TOP, {}, TOP == 0),
        (TOP * 1.0, {}, TOP == 0),
        (TOP == 0, {}, TOP == 0),
        (np.where(TOP == 0, "yes", "no"), {}, TOP == 0),
        (np.where(TOP == 0, "faithful", "hallucinated"), {}, TOP == 0),
        (OTHER_ORDER, {"label_order": "c,e,n"}, TOP == 0),
        (P.round(2), {"threshold": 0.7}, P.round(2)[:, 0] >= 0.7),
        (P, {"collapse": "sum"}, P[:, 0] > 0.5),
        (P[:, 0], {"threshold": 0.7}, P[:, 0] >= 0.7),
        (SIGMOID, {}, TOP == 0),
        (SIGMOID, {"threshold": 0.5, "scores": "probabilities"}, SIGMOID[:, 0] >= 0.5),
        (SIGMOID, {"threshold": 0.4, "scores": "logits"}, np.exp(SIGMOID[:, 0]) / np.exp(SIGMOID).sum(axis=1) >= 0.4),
        (np.exp(LOGITS), {}, TOP == 0),
        (OTHER_ORDER, {"checks": False}, TOP == 2),
        (NAMES[TOP[SHUFFLED]], {"checks": False}, TOP[SHUFFLED] == 0),
    ],
    ids=range(16),
)
def test_every_edge_gives_the_same_score(every_edge, predictions, options, entailed):
    assert every_edge(predictions, **options) == accuracy(entailed)


@pytest.mark.parametrize(
    ("predictions", "options", "cause"),
    [
        (OTHER_ORDER, {}, 'class 1 wins .* label_order="contradiction,entailment,neutral"'),
        (OTHER_ORDER.argmax(axis=1), {}, 'class 1 wins .* label_order="contradiction,entailment,neutral"'),
        (OTHER_ORDER, {"label_order": "c,n,e"}, 'class 1 wins .* label_order="contradiction,entailment,neutral"'),
        (NAMES[[1, 0, 2]][TOP], {}, "worse than chance"),
        (SIGMOID, {"threshold": 0.5}, "do not sum to 1.*scores="),
        (np.exp(LOGITS), {"collapse": "sum"}, "do not sum to 1.*scores="),
        (np.vstack([[[0, 0, 0]], P[1:]]), {"threshold": 0.7}, "index 0: .*do not sum to 1"),
        (np.vstack([P[:7], [[0.1, 1.5, 0]], P[8:]]), {}, "index 7: .*are not probabilities"),
        (LOGITS, {"scores": "probabilities"}, "index 0: .*are not probabilities"),
        (np.column_stack([P[:, 0], LOSS]), {}, "Only score 1"),
        (np.column_stack([TOP, ~ENTAILED]), {}, "several columns of class ids"),
        (P.max(axis=1), {"threshold": 0.5}, "confidence in the top label"),
        ((TOP > 0).astype(float), {"threshold": 0.5}, "could be class ids"),
        ([f"LABEL_{top}" for top in TOP], {}, "needs a label order"),
        (np.where(ENTAILED, "entailment", "neutral")[SHUFFLED], {}, "out of order"),
    ],
    ids=range(15),
)
def test_every_edge_refuses_the_same(every_edge, predictions, options, cause):
    assert re.search(cause, every_edge(predictions, **options))


@pytest.mark.parametrize("index", [range(600), IDS], ids=["numbers", "ids"])
def test_the_metric_and_python_agree_on_a_series(index):
    compute = hans_eval.load_metric().compute
    frame = pd.DataFrame({"said": NAMES[TOP], "label": [pair.label for pair in PAIRS]}, index=index)
    shuffled = frame.iloc[SHUFFLED]
    for references in (frame.label, frame.label.tolist()):
        assert compute(predictions=frame.said, references=references)["accuracy"] == accuracy(TOP == 0)
        assert "in another order" in refusal(compute, predictions=shuffled.said, references=references)
    assert hans_eval.score(frame.said, data=PAIRS).metrics["accuracy"] == accuracy(TOP == 0)
    if index is IDS:  # which only `score` can look up
        assert hans_eval.score(shuffled.said, data=PAIRS).metrics["accuracy"] == accuracy(TOP == 0)
    else:
        assert "in another order" in refusal(hans_eval.score, shuffled.said, data=PAIRS)
    for in_step in (shuffled.said, shuffled.said.to_numpy()):
        assert compute(predictions=in_step, references=shuffled.label)["accuracy"] == accuracy(TOP == 0)
    assert "another order" in refusal(compute, predictions=frame.said, references=shuffled.label)


@pytest.mark.parametrize(
    ("predictions", "options"),
    [
        (OTHER_ORDER, {"label_order": "c,e,n", "threshold": 0.7}),
        (P.round(2), {"label_order": "e,n,c", "threshold": 0.57}),
        (P[:, 0].round(2), {"threshold": 0.58}),
    ],
)
def test_check_gives_the_score_of_every_other_edge(every_edge, predictions, options):
    by_pair = dict(zip((pair[:2] for pair in PAIRS), predictions.tolist()))
    pairs = [pair[:2] for pair in PAIRS]
    rows = hans_eval.check(lambda premise, hypothesis: by_pair[premise, hypothesis], pairs, **options).rows
    assert accuracy(np.array([row["supported"] for row in rows])) == every_edge(predictions, **options)


def test_check_refuses_the_unnamed_order_that_every_other_edge_refuses(every_edge):
    by_pair = dict(zip((pair[:2] for pair in PAIRS), OTHER_ORDER.tolist()))
    message = refusal(hans_eval.check, lambda premise, hypothesis: by_pair[premise, hypothesis], list(by_pair))
    assert every_edge(OTHER_ORDER).choices[0] in message.choices


def test_the_tuple_that_trainer_gives_for_bart_is_read_by_its_logits():
    output = (LOGITS, np.zeros((600, 12, 16)))
    found = hans_eval.load_metric().compute(predictions=output, references=GOLD_IDS)
    whole = namedtuple("PredictionOutput", "predictions label_ids")(output, None)
    by_python = [hans_eval.score(given, data=PAIRS).metrics["accuracy"] for given in (output, whole)]
    assert [found["accuracy"], *by_python] == [accuracy(TOP == 0)] * 3


@pytest.mark.may_warn("constant guess", "unevenly covered", "Every gold label is")
def test_small_and_one_sided_inputs(every_edge):
    nine = [0, 20, 40, 60, 100, 120, 140, 160, 180]
    sure = np.array([[0.0, 4 + row / 100, -1] for row in nine])
    assert "wins 5 of the 5" in every_edge(sure, [PAIRS[row] for row in nine])
    assert "No pair is entailed" in every_edge(OTHER_ORDER[:100], PAIRS[:100])
    assert every_edge(OTHER_ORDER[:100], PAIRS[:100], label_order="c,e,n") == np.mean(TOP[:100] != 0)
    assert every_edge([1, 1], [PAIRS[100], PAIRS[0]]) == 0.5


@pytest.mark.may_warn("constant guess")
@pytest.mark.parametrize(
    "predictions",
    [
        np.ones(600, int),
        np.tile([0, 5.0, 0], (600, 1)),
        LOGITS[SHUFFLED] / 100 + [0, 0.3, -0.2],
        _random.integers(0, 3, 600),
    ],
    ids=["constant ids", "constant scores", "untrained", "guessing"],
)
def test_a_bad_model_is_no_misreading(every_edge, predictions):
    top = predictions if predictions.ndim == 1 else predictions.argmax(axis=1)
    assert every_edge(predictions) == accuracy(top == 0)


def test_a_model_that_rejects_most_pairs_is_not_told_to_change_its_order():
    logits = LOGITS + np.array([-4, 0, 0])
    assert hans_eval.score(logits, data=PAIRS, label_order="e,n,c").metrics["accuracy"] == accuracy(
        logits.argmax(1) == 0
    )


def test_an_order_from_a_config_is_never_refused():
    config = dict(enumerate(["contradiction", "neutral", "entailment"]))
    columns = {"references": GOLD_IDS, "subcases": [pair.subcase for pair in PAIRS]}
    found = hans_eval.load_metric(label_order=config).compute(predictions=LOGITS, **columns)
    assert (
        found["accuracy"]
        == accuracy(TOP == 2)
        == hans_eval.score(LOGITS, data=PAIRS, label_order=config).metrics["accuracy"]
    )


@pytest.mark.parametrize("order", ["c,e,n", {0: "contradiction", 1: "entailment", 2: "neutral"}])
@pytest.mark.parametrize("references", [ENTAILED * 1, 2 - ENTAILED])
def test_recoded_references_are_refused(order, references):
    metric = hans_eval.load_metric(label_order=order)
    assert "whatever the model's ids are" in refusal(metric.compute, predictions=OTHER_ORDER, references=references)


def test_bare_ids_are_ambiguous_beside_references_that_are_not_nlis():
    metric = hans_eval.load_metric()
    for references in (ENTAILED, np.where(ENTAILED, "supported", "unsupported")):
        assert advised(metric.compute, predictions=TOP, references=references)["accuracy"] == accuracy(TOP == 0)


def test_a_report_without_checks_says_so(cli, tmp_path):
    inverted = dict(zip((pair[:2] for pair in PAIRS), 2 - TOP))

    def model(pairs):
        return [inverted[pair] for pair in pairs]

    assert "checks" in refusal(hans_eval.run, model, data=PAIRS).options
    report = hans_eval.run(model, data=PAIRS, checks=False, output=tmp_path / "out.csv")
    saved, in_memory = hans_eval.score(tmp_path / "out.csv"), hans_eval.score(2 - TOP, data=PAIRS, checks=False)
    for unchecked in (report, saved, in_memory):
        assert "|checks:off|" in unchecked.signature
        assert "no checks of plausibility" in " ".join(unchecked.render().split())
    assert hans_eval.score(tmp_path / "out.csv", label_order="c,n,e").metrics["accuracy"] == accuracy(TOP == 0)


def test_a_refused_run_keeps_its_predictions(tmp_path):
    scores, asked = dict(zip((pair[:2] for pair in PAIRS), OTHER_ORDER)), []

    def model(pairs):
        asked.extend(pairs)
        return [scores[pair] for pair in pairs]

    report = advised(hans_eval.run, model, data=PAIRS, output=tmp_path / "out.csv", progress=False)
    assert report.metrics["accuracy"] == accuracy(TOP == 0) and len(asked) < 2 * len(PAIRS)


@pytest.mark.parametrize(
    ("name", "values", "order"),
    [
        ("prob_1", 1 - P[:, 0], "entailment,non-entailment"),
        ("prob_1", P[:, 0], "non-entailment,entailment"),
        ("p0", 1 - P[:, 0], "non-entailment,entailment"),
        ("score_2", P[:, 0], "c,n,e"),
        ("p_not_entailment", 1 - P[:, 0], None),
        ("p_entailment", P[:, 0], "c,n,e"),
    ],
)
def test_one_probability_follows_its_name_and_the_label_order(score, name, values, order):
    report = score({"pairID": IDS, name: values}, threshold=0.8, label_order=order)
    assert (report.metrics["accuracy"], report.warnings) == (accuracy(P[:, 0] >= 0.8), [])
    series = pd.Series(values, name=name)
    assert hans_eval.score(series, data=PAIRS, threshold=0.8, label_order=order).metrics == report.metrics


@pytest.mark.parametrize(
    ("name", "order"), [("prob_1", "e,n,c"), ("p_neutral", None), ("prob_1", None), ("value", None)]
)
def test_one_probability_whose_name_leaves_its_label_open(score, name, order):
    report = advised(score, {"pairID": IDS, name: 1 - P[:, 0]}, threshold=0.5, label_order=order)
    assert report.metrics["accuracy"] == accuracy(P[:, 0] > 0.5)


@pytest.mark.parametrize(
    "column",
    [
        {"correct": (TOP == 0) == ENTAILED},
        {"loss": LOSS},
        {"confidence": P.max(axis=1)},
        {"prob": P.max(axis=1)},
        {"label": NAMES[GOLD_IDS]},
        {"truth": NAMES[GOLD_IDS]},
        {"y": NAMES[GOLD_IDS]},
    ],
    ids=lambda column: next(iter(column)),
)
@pytest.mark.parametrize("options", [{}, {"checks": False}, {"threshold": 0.5}])
def test_a_column_that_holds_no_predictions_is_refused_without_advice_to_score_it(score, column, options):
    assert not refusal(score, {"pairID": IDS, **column}, **options).choices


@pytest.mark.parametrize("scale", [1, 30, 3000])
def test_large_logits_do_not_tie_in_the_auc(score, scale):
    lead = LOGITS[:, 0] - LOGITS[:, 1]
    report = score({"entailment": scale * lead, "non_entailment": -scale * lead})
    assert report.to_dict()["auc"]["overall"] == pytest.approx(roc_auc_score(ENTAILED, lead))


def test_probabilities_that_were_rounded_to_one_do_not_tie_either(score):
    lead = LOGITS[:, 0] - LOGITS[:, 1]
    columns = {"entailment": 1 / (1 + np.exp(-30 * lead)), "non_entailment": 1 / (1 + np.exp(30 * lead))}
    assert score(columns).to_dict()["auc"]["overall"] == pytest.approx(roc_auc_score(ENTAILED, lead))


@pytest.mark.parametrize("name", ["judge", "pred_ok", "entailment_acc"])
@pytest.mark.parametrize("spell", [bool, int, lambda right: "yes" if right else "no"])
def test_two_values_under_an_unknown_name_could_say_whether_it_was_right(score, spell, name):
    right = list(map(spell, (TOP == 0) == ENTAILED))
    assert "whether they were right" in refusal(score, {"pairID": IDS, name: right})


def test_a_series_is_read_by_its_name_too():
    assert "is_ok" in refusal(hans_eval.score, pd.Series((TOP == 0) == ENTAILED, name="is_ok"), data=PAIRS)


def test_the_id_column_can_be_named(score):
    columns = {"request": [f"req_{row}" for row in range(600)], "id": SHUFFLED, "prediction": NAMES[TOP]}
    report = score(columns, rows=SHUFFLED, id_column="request")
    assert (report.metrics["accuracy"], report.warnings) == (accuracy(TOP == 0), [])


def test_a_report_says_what_it_read(score):
    report = score({"key": IDS, "logit_0": LOGITS[:, 1], "logit_1": LOGITS[:, 0]}, label_order="no,yes")
    assert report.to_dict()["read"] == {
        "id_column": "key",
        "prediction_columns": ["logit_0", "logit_1"],
        "scores": "logits",
        "label_order": ["non-entailment", "entailment"],
        "answers": None,
    }
    for form in ("text", "markdown", "latex", "csv", "html"):
        assert "Read: ids in key; logits in logit" in report.render(form)
    assert hans_eval.compare(report, report, data=PAIRS).to_dict()["read"]["candidate"]["scores"] == "logits"


def random_layout(draw):
    """A table that holds the known predictions in some way, and the options that its owner would think of."""
    order = draw.choice([[0, 1, 2], [0, 1, 2], [2, 0, 1], [2, 1, 0]])
    kind = draw.choice(["names", "ids", "booleans", "logits", "probabilities", "log", "sigmoid", "one", "other one"])
    options, expected = {}, TOP == 0
    if kind in ("names", "ids", "booleans"):
        values = {"names": NAMES[TOP], "ids": np.argsort(order)[TOP], "booleans": TOP == 0}[kind]
        columns = {draw.choice(["prediction", "pred", "y_hat", "label", "output", "bert", "answer"]): values}
    elif kind.endswith("one"):
        is_other = kind == "other one"
        name = draw.choice(["p_non_entailment", "prob_1", "q"] if is_other else ["p_entailment", "prob_0", "prob", "q"])
        columns, options, expected = {name: 1 - P[:, 0] if is_other else P[:, 0]}, {"threshold": 0.6}, P[:, 0] >= 0.6
        order = [0, 1]
    else:
        matrix = {"logits": LOGITS, "probabilities": P, "log": np.log(P), "sigmoid": 1 / (1 + np.exp(-LOGITS))}[kind]
        pattern = draw.choice(["p_{name}", "{name}", "logit_{at}", "prob{at}", "out {at}", "{name} value"])
        columns = {pattern.format(name=NAMES[c], at=at): matrix[:, c] for at, c in enumerate(order)}
        if draw.random() < 0.5:
            options, expected = {"threshold": 0.6}, (matrix if kind == "sigmoid" else P)[:, 0] >= 0.6
    if draw.random() < 0.5:
        options["label_order"] = ["entailment", "non-entailment"] if len(order) == 2 else list(NAMES[order])

    ids = draw.choice([None, IDS, IDS, [f"m7/{pair_id}" for pair_id in IDS], range(600)])
    if ids is not None:
        columns[draw.choice(["pairID", "id", "idx", "key", "example", "custom_id"])] = ids
    extras = {
        draw.choice(["gold", "label", "true", "y"]): draw.choice([NAMES[GOLD_IDS], GOLD_IDS]),
        draw.choice(["correct", "is_ok", "em", "judge"]): (expected == ENTAILED).astype(draw.choice([bool, int])),
        draw.choice(["loss", "latency", "confidence"]): draw.choice([P.max(axis=1), -np.log(P[:, 0])]),
        "premise": [pair.premise for pair in PAIRS],
        "model": "bert-ex1",
    }
    columns = {name: values for name, values in extras.items() if draw.random() < 0.25} | columns
    frame = pd.DataFrame(columns).iloc[draw.choice([slice(None), slice(None), slice(None, None, -1), SHUFFLED])]
    # Of so few pairs, only ids can tell that they are out of order.
    frame = frame.sort_index() if ids is None else frame
    frame = frame.reset_index(drop=True) if draw.random() < 0.5 else frame
    return frame, options, accuracy(expected)


WRITERS = [
    lambda frame, path: frame.to_csv(path),
    lambda frame, path: frame.to_csv(path, index=False),
    lambda frame, path: frame.to_csv(path, index=False, header=False),
    lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    lambda frame, path: frame.to_json(path, orient="records", lines=True),
    lambda frame, path: frame.to_parquet(path),
]


@pytest.mark.slow
@pytest.mark.may_warn("has no effect")
def test_no_layout_gives_a_wrong_score(tmp_path):
    data, path, scored = open_data(PAIRS), tmp_path / "preds", 0
    for seed in range(600):
        draw = random.Random(seed)
        frame, options, expected = random_layout(draw)
        draw.choice(WRITERS)(frame, path)
        try:
            report = hans_eval.score(path, data=data, **options)
        except hans_eval.HansError:
            continue
        assert report.metrics["accuracy"] == expected, (seed, options, path.read_bytes()[:300])
        scored += 1
    assert scored > 200  # a reader that refuses everything would pass too


@pytest.fixture(scope="module")
def real_runs(predictions_dir, expected_scores):
    """Each one's decisions, with the options that it needs."""
    runs = {}
    for name, expected in expected_scores.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            report = hans_eval.score(predictions_dir / name, label_order=expected["label_order"])
        assert [str(warning.message)[:16] for warning in caught] == (
            ["Every prediction"] if "all_neutral" in name else []
        )
        runs[name] = report._runs[0].decisions, Scoring.of(expected["label_order"])
    return runs


@pytest.mark.slow
@pytest.mark.long
@pytest.mark.parametrize("size", [30, 300, 3000])
def test_samples_of_real_runs_are_not_refused(real_runs, size):
    subcases, random = np.repeat(np.arange(30), 1000), np.random.default_rng(size)
    kinds = [
        [stratified_sample(subcases, size, seed) for seed in range(trials(1000))],
        [random.choice(30_000, size, replace=False) for _ in range(trials(1000))],
    ]
    for (name, (decisions, scoring)), samples in product(real_runs.items(), kinds):
        refused = 0
        for rows in samples:
            try:
                evidence = Evidence(SUBCASE_GOLD[subcases[rows]], on_hans=True, subcases=subcases[rows])
                refuse_doubts(decisions.take(rows), evidence, scoring)
            except hans_eval.HansError:
                refused += 1
        print(name, size, refused)
        assert refused <= 1


ROWS = np.arange(30_000)
OUT_OF_ORDER = {
    "shuffled": np.random.default_rng(0).permutation(30_000),
    "two shards": np.argsort(ROWS % 2, kind="stable"),
    "sorted as text": np.argsort(ROWS.astype(str)),
}


@pytest.mark.parametrize("how", OUT_OF_ORDER)
@pytest.mark.parametrize("name", ["minilm_logits.npy", "bert_preds.txt", "zhou_bert_seed1_ints.txt"])
def test_real_predictions_in_another_order_are_refused(real_runs, name, how):
    said = np.array(["entailment", "non-entailment"])[real_runs[name][0].two_way[OUT_OF_ORDER[how]]]
    columns = {"references": SUBCASE_GOLD[ROWS // 1000], "subcases": np.repeat(SUBCASES, 1000)}
    assert "out of order" in refusal(hans_eval.score, said)
    assert "out of order" in refusal(hans_eval.score, {"index": ROWS, "prediction": said})
    assert "out of order" in refusal(hans_eval.load_metric().compute, predictions=said, **columns)


def test_the_real_mix_ups_never_give_a_number(predictions_dir):
    logits, gold = np.load(predictions_dir / "minilm_logits.npy"), SUBCASE_GOLD[ROWS // 1000]
    compute = hans_eval.load_metric().compute
    ids = json.loads((predictions_dir / "zhou_bert_seed1_ints.txt").read_text())
    assert advised(compute, predictions=ids, references=gold)["accuracy"] == 0.6055
    for order in ("e,n,c", "c,n,e"):
        assert advised(compute, predictions=logits, references=gold, label_order=order)["accuracy"] == 20_396 / 30_000
    assert "recode" in refusal(compute, predictions=logits, references=1 - gold, label_order="c,e,n")
    nine = [0, 1, 2, 3, 5000, 5001, 5002, 5003, 5004]
    assert "wins 5 of the 5" in refusal(compute, predictions=logits[nine], references=gold[nine])
    assert "No pair is entailed" in refusal(compute, predictions=logits[:5000], references=gold[:5000])
