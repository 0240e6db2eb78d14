import numpy as np
import pytest

import hans_eval
from tests.support.own_pairs import counted, own_pairs, says
from tests.support.predictions import ENTAILED, SCORES

PAIRS, CONTROL = hans_eval.generate(per_subcase=5), own_pairs()


def run(model=says, **options):
    return hans_eval.run(model, data=PAIRS, label_order="e,n,c", progress=False, **options)


def test_the_control_is_a_plain_count_beside_the_score():
    report = run(control=CONTROL, sample=60)
    tops = [
        "entailment" if np.argmax(says(*pair)) == 0 else "neutral" for pair in CONTROL[["premise", "hypothesis"]].values
    ]
    control = report.to_dict()["control"]
    assert control.pop("three_way")["accuracy"] < control["accuracy"] and control == pytest.approx(
        {"n": (CONTROL["label"] != "-").sum(), **counted(CONTROL, tops)}
    )
    assert report.metrics == run(sample=60).metrics and "|control:custom@" in report.signature
    assert "Control accepted" in report.render() and "control_accuracy," in report.render("csv")
    assert "<img" in report.render("html") and "control" not in run().to_dict(details=True)


def test_each_row_is_what_its_threshold_gives():
    rows = run(control=CONTROL, threshold=0.42).to_dict()["thresholds"]
    assert 0.42 in [row["threshold"] for row in rows]
    for row in rows[::3]:
        at = run(control=CONTROL, threshold=row["threshold"])
        assert (row["accuracy"], row["false_entailment_rate"], row["control_entailment_accuracy"]) == (
            at.metrics["accuracy"],
            1 - at.metrics["non_entailment_accuracy"],
            at.control.metrics["entailment_accuracy"],
        )


def test_probabilities_that_sit_on_a_threshold_reach_it():
    rounded = SCORES[:, 0].round(2)
    for row in hans_eval.score(rounded.astype(np.float32), threshold=0.5).to_dict(details=True)["thresholds"]:
        assert row["accuracy"] == np.mean((rounded >= row["threshold"]) == ENTAILED) and "control_accuracy" not in row


@pytest.mark.may_warn("constant guess")
def test_labels_have_no_thresholds():
    result = run(lambda premise, hypothesis: "left" not in hypothesis, control=CONTROL).to_dict(details=True)
    assert result["control"]["accuracy"] == 1 and "thresholds" not in result


@pytest.mark.may_warn("different rules")
def test_a_threshold_without_a_control_says_what_it_may_hide():
    report = run(threshold=0.97)
    for result in (report, hans_eval.compare(run(), report), hans_eval.table(report)):
        assert "A threshold of 0.97 may reject ordinary entailed" in " ".join(result.render().split())
    assert "may accept" in run(threshold=0.2).to_dict()["caveat"]
    assert "caveat" not in run(threshold=0.97, control=CONTROL).to_dict() | run().to_dict()


def test_gates_on_the_control():
    report = run(control=CONTROL, threshold=0.9)
    kept = report.control.metrics["entailment_accuracy"]
    assert [len(report.failed_gates({"control_entailment_accuracy": kept + more})) for more in (0, 0.01)] == [0, 1]
    with pytest.raises(ValueError, match="control="):
        run().failed_gates({"control_accuracy": 0.5})
    with pytest.raises(ValueError, match="not in-distribution"):
        run(control=PAIRS)


def test_a_run_that_stops_in_its_control_goes_on_there(tmp_path):
    calls, limit = [], [len(PAIRS) + 128]

    def model(premise, hypothesis):
        if len(calls) == limit[0]:
            limit[0] = None
            raise KeyboardInterrupt
        calls.append(premise)
        return says(premise, hypothesis)

    with pytest.raises(KeyboardInterrupt):
        run(model, control=CONTROL, output=tmp_path / "run.csv")
    report = run(model, control=CONTROL, output=tmp_path / "run.csv")
    assert len(calls) == len(PAIRS) + report.control.n + 2 * 30  # with the check of what was saved
    assert report.control.metrics == run(control=CONTROL).control.metrics
    assert [path.name for path in tmp_path.iterdir()] == ["run.csv"]


def test_failing_pairs_show_their_probabilities():
    report = run()
    failure = report.failures("ln_passive")[0]
    expected = np.exp(says(failure.premise, failure.hypothesis))
    assert list(failure.probabilities.values()) == pytest.approx(expected / expected.sum())
    fields = report.to_dict(details=True)["failures"][0]
    assert "source" not in fields
    shown = fields["probabilities"]["entailment"]
    assert f"{100 * shown:.1f}% entailment" in " ".join(report.render(details=True).split())


@pytest.mark.parametrize("size", [{}, {"sample": 12}, {"margin": 0.2}])
def test_chosen_subcases_are_marked_and_saved(official, tmp_path, size):
    options = {"label_order": "e,n,c", "progress": False, "output": tmp_path / "run.csv", **size}
    report = hans_eval.run(says, subcases="LN_passive, le_passive", **options)
    assert set(report.to_pandas()["subcase"]) == {"ln_passive", "le_passive"} and report.n == {
        "sample": 12,
        "margin": 300,
    }.get(next(iter(size), ""), 2000)
    assert "ONLY 2 of 30 subcases" in report.render() and "standing" not in report.to_dict()
    saved = hans_eval.score(tmp_path / "run.csv")
    assert (saved.metrics, saved.signature, saved.partial) == (report.metrics, report.signature, False)
    assert "|only:ln_passive,le_passive|" in saved.signature


def test_top_labels_are_not_taken_for_what_a_threshold_accepts():
    assert "Top labels, without the threshold:" in hans_eval.score(SCORES, threshold=0.9).render()
    assert "Top labels:" in hans_eval.score(SCORES).render()


def test_no_threshold_is_chosen_on_a_scale_of_ones_own():
    with pytest.raises(hans_eval.HansError, match=r"only on P\(entailment\).*Leave out max_false_entailment"):
        hans_eval.score(SCORES[:, 2], score_of="non-entailment", threshold=0.5, max_false_entailment=0.1)


def test_the_top_labels_of_one_score_per_pair_do_not_move_with_the_threshold():
    shares = [hans_eval.score(SCORES[:, 0], threshold=least).to_dict()["label_shares"] for least in (0.3, 0.8)]
    assert shares[0] == shares[1] and shares[0]["accuracy"]["entailment"] == (SCORES[:, 0] >= 0.5).mean()
    assert "Labels at the threshold:" in hans_eval.score(SCORES[:, 0], threshold=0.8, score_of="entailment").render()


def test_the_half_that_did_not_choose_a_threshold_is_not_signed_as_a_sample():
    signature = hans_eval.score(SCORES, max_false_entailment=0.05).signature
    assert "|n:15000|pairs:held-out half|" in signature and "sample" not in signature and "seed" not in signature
