"""A key means one number everywhere, and each set leads with the figure that its papers report."""

import csv
import io
import json

import matplotlib.axes
import numpy as np
import pandas as pd
import pytest

import hans_eval
from hans_eval.measures.figures import percent

NAMES = ["entailment", "neutral", "contradiction"]
PAIRS = hans_eval.generate(per_subcase=20)
pytestmark = pytest.mark.may_warn("constant guess")


def labelled(size, word="town", classes=3):
    rows = np.arange(size)
    return pd.DataFrame(
        {
            "premise": [f"The {word} has {row} bridges." for row in range(size)],
            "hypothesis": [f"The {word} has {'' if row % 4 else 'no '}bridges, {row}." for row in range(size)],
            "label": np.array(NAMES if classes == 3 else ["entailment", "non-entailment"])[rows % classes],
            "subcase": np.array(["news", "law"])[rows // 7 % 2],
            "case_id": rows // 2,
        }
    )


def probes(sentences=40):
    """Half of the sentences give each kind, and one gives a third."""
    kinds = ["consequence", "swap"] * (sentences // 2) + ["passive"]
    return pd.DataFrame(
        {
            "id": f"probe1-{row}-{kind}-{role}",
            "premise": f"Text {row}.",
            "hypothesis": f"The {role} {row}.",
            "label": label,
            "subcase": kind,
        }
        for row, kind in enumerate(kinds)
        for role, label in (("trap", "non-entailment"), ("twin", "entailment"))
    )


def gold_ids(data):
    labels = data.label if isinstance(data, pd.DataFrame) else [pair.label for pair in data]
    return np.array([NAMES.index(label.replace("non-entailment", "neutral")) for label in labels])


def logits(data, skill, seed=0):
    return np.random.default_rng(seed).normal(size=(len(data), 3)) + skill * np.eye(3)[gold_ids(data)]


def model(skills, seed=0):
    """With a skill for each set."""
    known = {}
    for data, skill in skills:
        texts = zip(data.premise, data.hypothesis) if isinstance(data, pd.DataFrame) else (pair[:2] for pair in data)
        known |= zip(texts, logits(data, skill, seed).tolist())
    return lambda pairs: [known[pair] for pair in pairs]


def run(skills, seed=0, **options):
    return hans_eval.run(model(skills, seed), label_order=NAMES, scores="logits", progress=False, **options)


def score(predictions, data, **options):
    return hans_eval.score(predictions, data=data, label_order=NAMES, scores="logits", **options)


def csv_rows(result, **options):
    return list(csv.DictReader(io.StringIO(result.render("csv", **options))))


def csv_figures(result, **options):
    return {row["key"]: float(row["accuracy"]) for row in csv_rows(result, **options)}


THREE, TWO, PROBES = labelled(300), labelled(240, "city", 2), probes()
EACH = [(PAIRS, 1.5), (THREE, 1), (TWO, 2), (PROBES, 1)]
KINDS_OF_RESULT = {
    "HANS": lambda seed: run(EACH, seed, data=PAIRS),
    "three labels": lambda seed: run(EACH, seed, data=THREE),
    "two labels": lambda seed: run(EACH, seed, data=TWO),
    "probes": lambda seed: run(EACH, seed, data=PROBES),
    "seeds": lambda seed: score([logits(THREE, 1, 10 * seed + run) for run in range(3)], THREE),
    "controls": lambda seed: run(EACH, seed, data=PAIRS, control=[THREE, TWO]),
    "several sets": lambda seed: run(EACH, seed, data=[PAIRS, THREE, PROBES], sample=200),
    "a chosen threshold": lambda seed: run(EACH, seed, data=PAIRS, control=THREE, max_false_entailment=0.1),
}


def in_json(result):
    """The figures of one set's JSON, by key."""
    found = {**result["metrics"], **result["templates"], **{part["key"]: part["accuracy"] for part in result["slices"]}}
    found |= {key: result[key] for key in ("both_right", "balanced_accuracy", "consistency") if key in result}
    for key in ("auc", "ece"):
        found |= {f"{name}.{key}".removeprefix("overall."): value for name, value in result[key].items()}
    found |= {f"three_way_{key}": result["three_way"][key] for key in ("accuracy", "macro_f1") if "three_way" in result}
    groups = result.get("groups", {})
    return found | {
        f"{name}.{key}": value
        for name, shares in groups.items()
        for key, value in shares.items()
        if key != "n" and value is not None
    }


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS_OF_RESULT)
def test_text_json_csv_and_gates_agree_on_every_key(kind, seed):
    report = KINDS_OF_RESULT[kind](seed)
    rows = csv_rows(report, details=True)
    figures = {row["key"]: float(row["accuracy"]) for row in rows}
    assert len(figures) == len(rows)
    errors = {row["key"]: figures.pop(row["key"]) for row in rows if row["measure"] == "ece"}
    assert errors and report.failed_gates(figures, errors) == []
    raised = {key: np.nextafter(value, 2) for key, value in figures.items() if value < 1}
    lowered = {key: np.nextafter(value, 0) for key, value in errors.items()}
    assert {failure.split(" is ")[0] for failure in report.failed_gates(raised, lowered)} == {*raised, *lowered}

    whole = json.loads(report.render("json", details=True))
    text = report.render(details=True)
    for name, on_set in (report.by_set or {rows[0]["set"]: report}).items():
        by_key = {row["key"].removeprefix(f"{name}:"): float(row["accuracy"]) for row in rows if row["set"] == name}
        fields = on_set.to_dict(details=True)
        assert in_json(fields).items() <= by_key.items()
        assert fields["headline"] == on_set.headline == by_key[fields["headline_measure"]]
        assert percent(on_set.headline) in text
        if report.by_set:
            summary = whole["by_set"][name]
            assert [summary[key] for key in ("headline", "accuracy", "auc")] == [
                on_set.headline,
                by_key["accuracy"],
                by_key["auc"],
            ]
        lines = on_set.render(details=True).splitlines()
        for group in set(on_set.metrics) & {line.split("  ")[0] for line in lines}:
            assert any(line.startswith(f"{group}  ") and f" {percent(by_key[group])} " in f"{line} " for line in lines)


@pytest.mark.may_warn("constant guess", "different rules")
@pytest.mark.parametrize("kind", KINDS_OF_RESULT)
def test_compare_and_table_have_the_reports_figures(kind):
    first, second = map(KINDS_OF_RESULT[kind], range(2))
    was, now = csv_figures(first), csv_figures(second)
    comparison = hans_eval.compare(first, second)
    for row in csv_rows(comparison):
        assert (float(row["baseline"]), float(row["candidate"])) == (was[row["key"]], now[row["key"]])
    assert comparison.to_dict()["headline"]["candidate"] == second.headline
    table = hans_eval.table({"first": first, "second": second})
    shared = {key: float(value) for key, value in csv_rows(table)[1].items() if key in now}
    assert len(shared) > 3 and shared.items() <= now.items()
    assert f"{percent(max(first.headline, second.headline))}%" in " ".join(table.render().split("\n\n")[0].split())


def test_a_gate_on_the_controls_holds_for_each():
    skills = [(PAIRS, 2), (THREE, 99), (TWO, -99)]
    flipped = TWO.assign(label=TWO.label[::-1].to_numpy())
    with pytest.raises(hans_eval.GateError) as raised:
        run([*skills[:2], (flipped, 99)], data=PAIRS, control=[THREE, TWO], fail_under="control_accuracy=0.9")
    assert raised.value.failures == ["control_accuracy is 0 on control (3), below 0.9"]
    figures = csv_figures(raised.value.result)
    assert [figures[key] for key in ("control:accuracy", "control (3):accuracy", "control_accuracy")] == [1, 0, 0]


def test_a_gate_without_a_sets_name_holds_for_each_set():
    report = run([(PAIRS, 99), (THREE, 0)], data=[PAIRS, THREE])
    assert [failure.split(",")[0][-8:] for failure in report.failed_gates("accuracy=0.9")] == [" on data"]
    assert report.failed_gates("generated:accuracy=0.9") == []


def test_gates_apply_at_a_chosen_threshold():
    scores = logits(PAIRS, 1) + np.array([2, 0, 0])
    assert score(scores, PAIRS).metrics["entailment_accuracy"] > 0.9
    with pytest.raises(hans_eval.GateError) as raised:
        score(scores, PAIRS, max_false_entailment=0.1, fail_under="entailment_accuracy=90%")
    report = raised.value.result
    assert report.metrics["entailment_accuracy"] == report.chosen_threshold.entailment_accuracy < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": PAIRS, "sample": 60, "max_false_entailment": 0.05}, "needs at least 144 non-entailed pairs"),
        ({"data": TWO, "fail_under": "three_way_accuracy=0.5"}, "needs three labels"),
        ({"data": THREE, "fail_under": "both_right=0.5"}, "needs probes"),
        ({"data": THREE, "sample": 100, "fail_under": "consistency=0.5"}, "needs all the pairs"),
        ({"data": [PAIRS, THREE], "fail_under": "dta:auc=0.5"}, "such as data:auc"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_before_the_model_runs(options, message):
    with pytest.raises(hans_eval.HansError, match=message):
        hans_eval.run(lambda pairs: pytest.fail("The model ran."), **options)


def test_a_margin_runs_enough_pairs_for_the_rate():
    assert run([(PAIRS, 9)], data=PAIRS, margin=0.1, max_false_entailment=0.04).n > 150


def test_a_kind_of_probe_counts_only_with_its_twin():
    fooled = ["entailment" if row.subcase == "consequence" else row.label for row in PROBES.itertuples()]
    report = hans_eval.score(fooled, data=PROBES)
    assert (report.headline, report.metrics["consequence"], report.metrics["accuracy"]) == (21 / 41, 0, 62 / 82)
    assert report.failed_gates("consequence=0.5") == ["consequence is 0, below 0.5"]
    right = hans_eval.score(PROBES.label.tolist(), data=PROBES)
    assert hans_eval.compare(report, right).differences["consequence"][:2] == (0, 1)
    for result in (report, hans_eval.compare(report, right), hans_eval.table({"a": report})):
        text = result.render(details=True)
        assert "both right" in text.split("\n\n")[0].lower() and "51.2" in text and "\npassive " not in text


def test_a_plot_leads_with_the_headline_and_its_chance(tmp_path, monkeypatch):
    drawn = {"bar": [], "hlines": []}
    for name, calls in drawn.items():
        draw = getattr(matplotlib.axes.Axes, name)
        monkeypatch.setattr(
            matplotlib.axes.Axes,
            name,
            lambda *given, draw=draw, calls=calls, **look: calls.append(given) or draw(*given, **look),
        )
    confused = THREE.label.replace({"neutral": "contradiction", "contradiction": "neutral"}).tolist()
    table = hans_eval.table({"confused": confused}, data=THREE, plot=tmp_path / "plot.png")
    assert drawn["bar"][0][2][:2] == pytest.approx([100 / 3, 100])
    assert drawn["hlines"][-1][1][:2] == pytest.approx([100 / 3, 50])
    assert table.render().splitlines()[1] == "Three-way accuracy: confused, 33.3%"


@pytest.mark.parametrize("missing", ["neutral", "contradiction"])
def test_gold_labels_that_lack_a_class_never_pass_for_plain_accuracy(missing):
    data = THREE[THREE.label != missing]
    said = data.label.replace({"neutral": "contradiction", "contradiction": "neutral"}).tolist()
    assert "wo-way accuracy 100.0%" in hans_eval.score(said, data=data).render()
    said[1] = data.label.iloc[1]
    assert hans_eval.score(said, data=data, gold_labels=NAMES).headline == 101 / 200


def test_a_tie_names_every_winner():
    same = {name: logits(PAIRS, skill) for name, skill in (("a", 9), ("b", 1), ("c", 9))}
    assert hans_eval.table(same, data=PAIRS).render().splitlines()[1] == "Highest accuracy, a tie: a, c, 100.0%"


def test_slices_are_within_each_gold_label():
    said = np.where(THREE.hypothesis.str.contains(" no "), "contradiction", THREE.label)
    slices = hans_eval.score(said, data=THREE).to_dict(details=True)["slices"]
    found = {
        (part["band"], part["gold_label"]): (part["n"], part["accuracy"])
        for part in slices
        if part["feature"] == "negation"
    }
    assert found == {("neither", label): (75, 1) for label in NAMES} | {
        ("hypothesis", label): (25, label == "contradiction") for label in NAMES
    }
    assert {part["feature"] for part in slices} == {"overlap", "negation", "premise_words", "hypothesis_words"}


def test_a_contrast_set_is_right_only_as_a_whole(tmp_path):
    report = run([(THREE, 1)], data=THREE, output=tmp_path / "run.csv")
    expected = (logits(THREE, 1).argmax(axis=1) == gold_ids(THREE)).reshape(-1, 2).all(axis=1).mean()
    assert report.to_dict()["consistency"] == hans_eval.score(tmp_path / "run.csv").to_dict()["consistency"] == expected
    assert f"Of 150 contrast sets, {percent(expected)}%" in report.render()
