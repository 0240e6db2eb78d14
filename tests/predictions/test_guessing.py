"""A reading is evident, or it gets a warning or a refusal. The wrong number never comes alone."""

import random

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hans_eval
from hans_doubts import cautions, label_order_doubt
from hans_eval.data.sources import open_data
from hans_eval.predictions.table_to_run import NoEffect
from hans_eval.runs.run import Answers, Scoring
from hans_inputs import read_predictions
from hans_scoring import SUBCASE_GOLD
from tests.support.predictions import stratified_sample, write

pytestmark = pytest.mark.may_warn("worse than chance")

PAIRS = hans_eval.generate(per_subcase=20)
IDS = [pair.pair_id for pair in PAIRS]
ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])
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


@pytest.mark.may_warn("not probabilities that sum")
@pytest.mark.parametrize("odd", [[0, 0, 0], [-1, -1, -1], [0.1, 1.5, 0]])
def test_one_odd_row_does_not_change_how_the_others_are_read(score, odd):
    matrix = np.vstack([P[:7], [odd], P[8:]])
    report = score(named(matrix), threshold=0.7)
    assert report.metrics["accuracy"] == accuracy(matrix[:, 0] >= 0.7)
    assert len(report.warnings) == 1 and "line 9" in report.warnings[0] and report.warnings[0].options


@pytest.mark.may_warn("not probabilities that sum")
def test_numbers_from_0_to_1_get_a_softmax_only_on_request(score):
    sigmoid = 1 / (1 + np.exp(-LOGITS))
    guessed, given = (score(named(sigmoid), threshold=0.5, scores=kind) for kind in (None, "probabilities"))
    assert guessed.metrics["accuracy"] == given.metrics["accuracy"] == accuracy(sigmoid[:, 0] >= 0.5)
    assert "scores" in guessed.warnings[0].options and not given.warnings
    softmax = np.exp(sigmoid[:, 0]) / np.exp(sigmoid).sum(axis=1)
    assert score(named(sigmoid), threshold=0.4, scores="logits").metrics["accuracy"] == accuracy(softmax >= 0.4)
    with pytest.raises(ValueError, match=r"line 2: .* are not probabilities"):
        score(named(LOGITS), scores="probabilities")


@pytest.mark.may_warn("not probabilities that sum")
def test_the_metric_and_functions_read_scores_alike():
    matrix, metric = np.vstack([[[0, 0, 0]], P[1:]]), hans_eval.load_metric()
    inputs = {"predictions": matrix, "references": [pair.label for pair in PAIRS], "threshold": 0.7}
    with pytest.warns(UserWarning, match=r"predictions\[0\].*scores="):
        assert metric.compute(**inputs)["accuracy"] == accuracy(matrix[:, 0] >= 0.7)
    softmax = np.exp(matrix[:, 0]) / np.exp(matrix).sum(axis=1)
    assert metric.compute(**inputs | {"threshold": 0.5}, scores="logits")["accuracy"] == accuracy(softmax >= 0.5)
    by_pair = dict(zip((pair[:2] for pair in PAIRS), matrix))
    report = hans_eval.run(lambda pairs: [by_pair[pair] for pair in pairs], data=PAIRS, threshold=0.7)
    assert report.metrics["accuracy"] == accuracy(matrix[:, 0] >= 0.7) and IDS[0] in report.warnings[0]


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


@pytest.mark.may_warn("was taken for entailment")
def test_one_probability_that_leaves_entailment_open(score):
    for name, order in (("prob_1", "e,n,c"), ("p_neutral", None), ("prob_1", None)):
        with pytest.raises(ValueError, match=name):
            score({"pairID": IDS, name: P[:, 1]}, threshold=0.5, label_order=order)
    assert score({"pairID": IDS, "prob_1": P[:, 0]}, threshold=0.5).warnings[0].options == ["label_order"]
    assert score({"pairID": IDS, "value": 1 - P[:, 0]}, threshold=0.5).warnings[0].startswith("The AUC is 0.")


@pytest.mark.parametrize("scale", [1, 30, 3000])
def test_large_logits_do_not_tie_in_the_auc(score, scale):
    lead = LOGITS[:, 0] - LOGITS[:, 1]
    report = score({"entailment": scale * lead, "non_entailment": -scale * lead})
    assert report.to_dict()["auc"]["overall"] == pytest.approx(roc_auc_score(ENTAILED, lead))


def test_probabilities_that_were_rounded_to_one_do_not_tie_either(score):
    lead = LOGITS[:, 0] - LOGITS[:, 1]
    columns = {"entailment": 1 / (1 + np.exp(-30 * lead)), "non_entailment": 1 / (1 + np.exp(30 * lead))}
    assert score(columns).to_dict()["auc"]["overall"] == pytest.approx(roc_auc_score(ENTAILED, lead))


@pytest.mark.may_warn("read as logits")
def test_unnamed_numbers_of_different_kinds_are_doubted(score):
    loss = -np.log(np.where(ENTAILED, P[:, 0], 1 - P[:, 0]))
    assert "may not be one score per label" in score({"id": IDS, "p": P[:, 0], "loss": loss}, header=False).warnings[0]
    assert "none is negative" in score(np.exp(LOGITS), header=False).warnings[0]


@pytest.mark.may_warn("do not depend on the subcase")
def test_shuffled_rows_get_a_warning_with_or_without_fresh_ids(score):
    for ids in ({}, {"index": range(600)}, {"pairID": IDS}):
        assert any("out of order" in text for text in score(ids | {"prediction": NAMES[TOP[SHUFFLED]]}).warnings)


@pytest.mark.may_warn("do not depend on the subcase", "looks like the gold labels")
@pytest.mark.parametrize("gold", [(~ENTAILED).astype(int), NAMES[(~ENTAILED).astype(int)]], ids=["ids", "names"])
def test_gold_labels_under_any_name_reveal_a_shuffle(score, gold):
    columns = {"zzz": gold, "prediction": NAMES[TOP], "fold": np.arange(600) % 2}
    assert any("zzz looks like the gold labels" in text for text in score(columns, rows=SHUFFLED).warnings)
    assert not score(columns).warnings


@pytest.mark.may_warn("could also say whether", "of the entailed examples")
@pytest.mark.parametrize("spell", [bool, int, lambda right: "yes" if right else "no"])
def test_two_values_under_an_unknown_name_could_be_verdicts(score, spell):
    columns = {"pairID": IDS, "judge": list(map(spell, (TOP == 0) == ENTAILED))}
    assert [text.options for text in score(columns).warnings if "judge" in text] == [["prediction_column"]]
    assert not any("judge" in text for text in score(columns, prediction_column="judge").warnings)


def test_the_id_column_can_be_named(score):
    columns = {"request": [f"req_{row}" for row in range(600)], "id": SHUFFLED, "prediction": NAMES[TOP]}
    report = score(columns, rows=SHUFFLED, id_column="request")
    assert (report.metrics["accuracy"], report.warnings) == (accuracy(TOP == 0), [])


@pytest.mark.may_warn("of the entailed examples", "read as logits")
def test_a_wrong_label_order_shows_in_a_small_sample():
    pairs = hans_eval.generate(per_subcase=2)
    right = {pair[:2]: [0, 3, 1] if pair.label == "entailment" else [1, -1, 0] for pair in pairs}
    report = hans_eval.run(lambda batch: [right[pair] for pair in batch], data=pairs, label_order="e,n,c")
    assert any("contradiction,entailment,neutral would fit" in text for text in report.warnings)


def test_names_that_were_made_with_a_wrong_order_get_a_warning(score):
    assert "worse than chance" in score({"prediction": NAMES[[1, 0, 2]][TOP]}).warnings[0]


def test_the_metric_notices_references_in_the_models_order():
    with pytest.warns(UserWarning, match="gold label 0 means entailment"):
        hans_eval.load_metric().compute(predictions=LOGITS[:, [2, 0, 1]], references=ENTAILED * 1, label_order="c,e,n")


@pytest.mark.may_warn("Class 0 was taken", "have no prediction", "unevenly covered")
@pytest.mark.may_warn("Every gold label is")
def test_an_order_that_the_data_leave_open_is_a_guess(score):
    report = score({"pairID": IDS, "prediction": TOP}, rows=~ENTAILED, partial=True)
    assert any("Class 0 was taken for entailment" in text for text in report.warnings)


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
        columns, options, expected = {name: abs(is_other - P[:, 0])}, {"threshold": 0.6}, P[:, 0] >= 0.6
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
        draw.choice(["gold", "label", "true", "y"]): draw.choice([NAMES[(~ENTAILED) * 1], (~ENTAILED) * 1]),
        draw.choice(["correct", "is_ok", "em", "judge"]): draw.choice([bool, int])(1) * (expected == ENTAILED),
        draw.choice(["loss", "latency", "confidence"]): draw.choice([P.max(axis=1), -np.log(P[:, 0])]),
        "premise": [pair.premise for pair in PAIRS],
        "model": "bert-ex1",
    }
    columns = {name: values for name, values in extras.items() if draw.random() < 0.25} | columns
    frame = pd.DataFrame(columns).iloc[draw.choice([slice(None), slice(None), slice(None, None, -1), SHUFFLED])]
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


@pytest.mark.may_warn(
    "could also say whether",
    "do not depend on the subcase",
    "has no effect",
    "looks like the gold labels",
    "not probabilities that sum",
    "of the entailed examples",
    "unnamed index",
    "was taken for entailment",
)
def test_no_layout_gives_a_wrong_score_in_silence(tmp_path):
    data, path, quiet = open_data(PAIRS), tmp_path / "preds", 0
    for seed in range(600):
        draw = random.Random(seed)
        frame, options, expected = random_layout(draw)
        draw.choice(WRITERS)(frame, path)
        try:
            report = hans_eval.score(path, data=data, **options)
        except hans_eval.HansError:
            continue
        doubts = [text for text in report.warnings if not isinstance(text, NoEffect)]
        assert doubts or report.metrics["accuracy"] == expected, (seed, options, path.read_bytes()[:300])
        quiet += not doubts
    assert quiet > 200  # a reader that doubts everything would pass too


@pytest.mark.may_warn("constant guess")
def test_the_real_files_get_no_needless_warning(predictions_dir, expected_scores):
    for name, expected in expected_scores.items():
        found = hans_eval.score(predictions_dir / name, label_order=expected["label_order"]).warnings
        assert [text[:16] for text in found] == (["Every prediction"] if "all_neutral" in name else [])


@pytest.mark.may_warn("do not depend on the subcase")
def test_real_predictions_in_any_other_order_get_a_warning(predictions_dir):
    for name in ("bert_preds.txt", "esim_heur_preds.txt"):
        labels = pd.read_csv(predictions_dir / name).iloc[:, 1]
        for seed in range(5):
            assert "out of order" in hans_eval.score(labels.sample(frac=1, random_state=seed).tolist()).warnings[-1]


@pytest.mark.slow
def test_samples_of_a_real_model_seldom_get_a_warning_and_shuffled_ones_mostly_do(predictions_dir):
    logits, subcases = np.load(predictions_dir / "minilm_logits.npy"), np.repeat(np.arange(30), 1000)

    def is_doubted(scores, rows):
        decisions, _, log_odds, doubt = Answers.of(read_predictions(scores), Scoring((3, 0, 2)))
        gold = SUBCASE_GOLD[subcases[rows]]
        return bool(doubt or label_order_doubt(decisions, gold) or cautions(decisions, gold, subcases[rows], log_odds))

    samples, shuffle = (
        [stratified_sample(subcases, 300, seed) for seed in range(1000)],
        np.random.default_rng(0).permutation,
    )
    alarms = sum(is_doubted(logits[rows], rows) for rows in samples)
    caught = sum(is_doubted(logits[shuffle(rows)], rows) for rows in samples)
    print(alarms, caught)
    assert alarms < 10 and caught > 900


@pytest.mark.may_warn("could also say whether")
@pytest.mark.parametrize("name", ["pred_ok", "entailment_acc", "is_ok"])
def test_a_name_that_only_mentions_predictions_does_not_settle_it(score, name):
    right = (TOP == 0) == ENTAILED
    assert name in score({"pairID": IDS, name: right}).warnings[0]
    assert name in hans_eval.score(pd.Series(right, name=name), data=PAIRS).warnings[0]
    assert not score({"pairID": IDS, "bert_pred": TOP == 0}).warnings


@pytest.mark.may_warn("it is never low")
def test_the_top_labels_confidence_is_not_taken_for_p_entailment_in_silence(score):
    assert "never low" in score({"pairID": IDS, "prob": P.max(axis=1)}, threshold=0.5).warnings[0]
    assert not score({"pairID": IDS, "prob": P[:, 0]}, threshold=0.5).warnings


@pytest.mark.may_warn("Every gold label is")
def test_the_metric_notices_references_with_no_zero():
    with pytest.warns(UserWarning, match="never 0"):
        hans_eval.load_metric().compute(predictions=LOGITS[:, [2, 0, 1]], references=2 - ENTAILED, label_order="c,e,n")


@pytest.mark.may_warn("change abruptly")
def test_real_predictions_that_were_sharded_or_sorted_get_a_warning(predictions_dir):
    logits, rows = np.load(predictions_dir / "minilm_logits.npy"), np.arange(30_000)
    for order in (
        np.argsort(rows % 2, kind="stable"),
        np.argsort(rows % 4, kind="stable"),
        np.argsort(rows.astype(str)),
    ):
        assert "out of order" in hans_eval.score(logits[order], label_order="c,e,n").warnings[0]


@pytest.mark.may_warn("of the entailed examples")
def test_a_saved_run_of_ids_takes_its_label_order_later(tmp_path):
    ids = dict(zip((pair[:2] for pair in PAIRS), 2 - TOP))
    hans_eval.run(lambda pairs: [ids[pair] for pair in pairs], data=PAIRS, output=tmp_path / "out.csv")
    assert hans_eval.score(tmp_path / "out.csv", label_order="c,n,e").metrics["accuracy"] == accuracy(TOP == 0)
