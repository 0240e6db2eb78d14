import numpy as np
import pytest

import hans_eval
from hans_eval.data.pairs import Grouping, PairSet
from tests.support.predictions import ENTAILED, GOLD, IDS, SCORES, lines, probabilities, write


def test_the_diagnosis_counts_false_entailments_and_top_labels():
    result = hans_eval.score(SCORES, label_order="e,n,c").to_dict()
    assert result["heuristics"]["subsequence"]["false_entailment_rate"] == np.mean(IDS[10_000:15_000] == 0)
    assert result["label_shares"]["constituent_entailment"]["neutral"] == np.mean(IDS[25_000:] == 1)
    assert result["confidence"]["accuracy"] == pytest.approx(SCORES.max(axis=1).mean())
    assert result["intervals"].keys() == result["metrics"].keys()


def test_ids_without_an_order_are_not_called_neutral_or_contradiction():
    assert list(hans_eval.score(IDS).to_dict()["label_shares"]["accuracy"]) == ["entailment", "non-entailment"]


@pytest.mark.may_warn("are unparsed", "constant guess")
@pytest.mark.parametrize(
    ("predictions", "sentence"),
    [
        (["e"] * 30_000, "Almost always follows"),
        (GOLD, "Rarely follows"),
        (["n"] * 30_000, "Rejects most"),
        (["unparsed"] * 30_000, "Too many unparsed"),
    ],
    ids=["always", "gold", "never", "unparsed"],
)
def test_each_heuristic_gets_a_fair_sentence(predictions, sentence):
    assert hans_eval.score(predictions).render().count(sentence) == 3


@pytest.mark.may_warn("are unparsed", "constant guess")
def test_unparsed_is_wrong_for_both_labels():
    assert hans_eval.score(["unparsed"] * 30_000).metrics["accuracy"] == 0


def test_failures_are_real_failing_pairs():
    pairs = hans_eval.generate(per_subcase=2)
    report = hans_eval.score(["neutral" if i == 11 else pair.label for i, pair in enumerate(pairs)], data=pairs)
    assert [failure.premise for failure in report.failures("le_relative_clause")] == [pairs[11].premise]
    assert pairs[11].hypothesis in report.render(details=True)


def test_details_without_the_official_text_say_what_is_left_out():
    report = hans_eval.score(IDS)
    assert "Templates and failing pairs are left out" in report.render(details=True)
    assert "templates" not in report.to_dict(details=True)


def test_seeds_give_mean_spread_and_range():
    runs = [probabilities(seed) for seed in range(3)]
    accuracies = [np.mean((run.argmax(axis=1) == 0) == ENTAILED) for run in runs]
    result = hans_eval.score(*runs).to_dict()
    assert result["metrics"]["accuracy"] == pytest.approx(np.mean(accuracies))
    assert result["std"]["accuracy"] == pytest.approx(np.std(accuracies, ddof=1))
    assert result["range"]["accuracy"] == [min(accuracies), max(accuracies)]
    assert [run["metrics"]["accuracy"] for run in result["runs"]] == accuracies


@pytest.mark.may_warn("same predictions")
def test_the_same_seed_twice_is_pointed_out():
    assert "same predictions" in hans_eval.score(IDS, IDS).warnings[0]


def test_runs_on_different_pairs_are_not_mixed(tmp_path):
    first, second = (write(tmp_path, lines("ex{i},{label}", rows=range(s, s + 9)), f"{s}.csv") for s in (0, 1))
    for call in (hans_eval.score, hans_eval.compare):
        with pytest.raises(ValueError, match="not about the same pairs"):
            call(first, second, partial=True)


def test_a_regression_behind_a_gain_is_named():
    candidate = probabilities(1, skill=2).argmax(axis=1)
    candidate[9000:9400] = 1
    comparison = hans_eval.compare(IDS, candidate)
    assert (comparison.test, comparison.regressions[0]) == ("mcnemar", "le_passive")
    text = " ".join(comparison.render().split())
    assert "gain hides regressions: le_passive" in text and "checkpoints, not their methods" in text
    difference = comparison.differences["le_conjunction"]
    assert difference.p_value > difference.uncorrected_p_value


def test_folders_are_compared_across_seeds(cli, tmp_path):
    for side, skill in (("old", 1), ("new", 1.5)):
        (tmp_path / side).mkdir()
        (tmp_path / side / ".DS_Store").write_text("x")
        for seed in range(3):
            np.save(tmp_path / side / f"{seed}.npy", probabilities(seed, skill))
    result = cli("compare", tmp_path / "old", tmp_path / "new", "--format", "json").json()
    assert result["test"] == "welch" and result["differences"]["accuracy"]["interval"][0] > 0
    assert "at least two seeds" in cli("compare", tmp_path / "old" / "0.npy", tmp_path / "new").err


def test_analysis_and_rendering_follow_the_sets_own_groups():
    keys = {"accuracy": [0, 1, 2], "news": [0, 1], "fiction": [2]}
    grouping = Grouping(["news", "news", "fiction"], np.array([0, 1, 0]), keys, (), {})
    pairs = hans_eval.generate(per_subcase=1)[:6]
    data = PairSet("custom", grouping, np.array([0, 0, 1, 1, 2, 2]), lambda: pairs)
    report = hans_eval.score(list("ennnee"), data=data)
    assert report.metrics == {"accuracy": 5 / 6, "news": 3 / 4, "fiction": 1.0}
    assert "news" in report.render(details=True) and "lexical" not in report.render()
    assert hans_eval.compare(report, list("nnnnee"), data=data).differences["news"].delta == -1 / 4
