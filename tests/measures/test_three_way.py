import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hans_eval
from tests.support.own_pairs import NAMES, own_pairs, predicted, says

FRAME = own_pairs().query("label != '-'").reset_index(drop=True)


def assert_equals_scikit_learn(found, gold, said):
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(gold, said))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(gold, said, average="macro"))
    confusion = [[found["confusion"][row][column] for column in NAMES] for row in NAMES]
    assert confusion == metrics.confusion_matrix(gold, said, labels=NAMES).tolist()


def test_the_figures_on_multinli_are_scikit_learns(real_data):
    path = real_data / "nli" / "multinli_1.0_dev_matched_sample.jsonl.gz"
    frame = pd.read_json(path, lines=True).query("gold_label != '-'").rename(columns={"gold_label": "label"})
    said = predicted(frame)
    assert_equals_scikit_learn(hans_eval.score(said, data=path).to_dict()["three_way"], frame.label, said)


def test_a_control_has_them_too_and_two_way_is_called_so():
    options = {"data": FRAME, "control": FRAME[:200], "label_order": NAMES, "scores": "logits", "progress": False}
    report = hans_eval.run(says, **options)
    said = [NAMES[np.argmax(says(*pair))] for pair in zip(FRAME.premise, FRAME.hypothesis)]
    assert_equals_scikit_learn(report.to_dict()["three_way"], FRAME.label, said)
    assert_equals_scikit_learn(report.to_dict()["control"]["three_way"], FRAME.label[:200], said[:200])
    assert f"two-way accuracy {100 * report.metrics['accuracy']:.1f}%" in report.render()


def test_labels_that_are_right_as_two_are_no_copy_of_the_gold(tmp_path):
    said = FRAME.label.mask((FRAME.index % 2 == 0) & (FRAME.label == "neutral"), "contradiction")
    (path := tmp_path / "said.txt").write_text("\n".join(said))
    result = hans_eval.score(path, data=FRAME).to_dict()
    assert (result["metrics"]["accuracy"], result["three_way"]["accuracy"]) == (1, np.mean(said == FRAME.label))


def test_two_labels_on_either_side_give_none():
    said = predicted(FRAME)
    merged = FRAME.replace({"neutral": "non-entailment", "contradiction": "non-entailment"})
    two_labels = [label.replace("neutral", "contradiction") for label in said]
    assert (
        "three_way"
        not in hans_eval.score(said, data=merged).to_dict() | hans_eval.score(two_labels, data=FRAME).to_dict()
    )


def test_bare_ids_count_only_where_the_gold_labels_are_such_ids():
    said = predicted(FRAME)
    ids = [NAMES.index(label) for label in said]
    by_id = hans_eval.score(ids, data=FRAME.assign(label=FRAME.label.map(NAMES.index)), gold_labels=NAMES)
    assert_equals_scikit_learn(by_id.to_dict()["three_way"], FRAME.label, said)
    by_name = hans_eval.score(ids, data=FRAME)
    assert "three_way" not in by_name.to_dict() and "label_order" in by_name.render()


def test_seeds_comparisons_and_tables_have_them():
    seeds = [predicted(FRAME, seed) for seed in range(2)]
    each = [np.mean(said == FRAME.label) for said in seeds]
    assert hans_eval.score(*seeds, data=FRAME).to_dict()["three_way"]["accuracy"] == pytest.approx(np.mean(each))
    comparison = hans_eval.compare(*seeds, data=FRAME)
    assert comparison.to_dict()["three_way"]["delta"] == pytest.approx(each[1] - each[0])
    table = hans_eval.table(dict(zip("ab", seeds)), data=FRAME)
    assert [system["three_way"]["accuracy"] for system in table.to_dict()["systems"]] == each
    assert "two-way" in table.render() and "two-way" in comparison.render()


def test_groups_by_gold_label_and_balanced_accuracy():
    frame = FRAME.assign(said=np.array(predicted(FRAME)) == "entailment", gold=FRAME.label == "entailment")
    frame["right"] = FRAME.label == predicted(FRAME)
    result = hans_eval.score(predicted(FRAME), data=FRAME, group_column="genre").to_dict()
    assert result["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(frame.gold, frame.said))
    for name, group in frame.groupby("genre"):
        assert result["groups"][name] == {
            "n": len(group),
            "entailment_accuracy": pytest.approx(group.said[group.gold].mean()),
            "non_entailment_accuracy": pytest.approx(1 - group.said[~group.gold].mean()),
            "balanced_accuracy": pytest.approx(metrics.balanced_accuracy_score(group.gold, group.said)),
            "three_way_accuracy": pytest.approx(group.right.mean()),
        }
    assert set(result["metrics"]) == {"accuracy", "entailment_accuracy", "non_entailment_accuracy", *FRAME.genre}


def test_references_with_one_label_get_a_warning():
    said = ["neutral"] * 19 + ["entailment"]
    with pytest.warns(hans_eval.HansWarning, match="Every gold label is non-entailment"):
        hans_eval.load_metric().compute(predictions=said, references=[1] * 20)
    with pytest.warns(hans_eval.HansWarning, match="Every gold label is non-entailment"):
        hans_eval.score(said, data=FRAME.query("label == 'neutral'")[:20])


@pytest.mark.parametrize("as_ids", [False, True])
def test_correct_follows_the_headline(as_ids):
    frame = FRAME[FRAME.label != "-"]
    said = predicted(frame)
    if as_ids:
        data = frame.assign(label=frame.label.map(NAMES.index))
        report = hans_eval.score(list(map(NAMES.index, said)), data=data, gold_labels=NAMES)
    else:
        report = hans_eval.score(said, data=frame)
    pairs = report.to_pandas()
    assert pairs.correct.mean() == pytest.approx(report.headline) == (frame.label == said).mean()
    assert (pairs.three_way_gold_label.tolist(), pairs.top_label.tolist()) == (frame.label.tolist(), said)
    assert (pairs.gold_label == pairs.prediction).mean() == pytest.approx(report.metrics["accuracy"])


def test_correct_is_two_way_at_a_threshold():
    frame = FRAME[FRAME.label != "-"]
    report = hans_eval.score(
        list(map(says, frame.premise, frame.hypothesis)), data=frame, label_order=NAMES, threshold=0.6
    )
    assert report.to_pandas().correct.mean() == pytest.approx(report.headline) == report.metrics["accuracy"]
