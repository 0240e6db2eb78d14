"""A report claims only what its pairs can show."""

import numpy as np
import pytest

import hans_eval
from tests.support.predictions import IDS, probabilities

PAIRS = hans_eval.generate(per_subcase=1)


@pytest.mark.may_warn("constant guess")
def test_a_few_pairs_name_no_habit_and_no_weakest_subcase():
    report = hans_eval.score(["entailment"] * 30, data=PAIRS)
    assert report.render().count("Too few pairs to judge") == 3 and "follows" not in report.render()
    assert "Weakest" not in report.render()
    enough = hans_eval.score(["entailment"] * 300, data=hans_eval.generate(per_subcase=10)).render()
    assert enough.count("Almost always follows") == 3 and "Weakest" in enough


@pytest.mark.parametrize(
    ("fooled", "words"), [(3, "Rarely"), (5, "Sometimes"), (19, "Sometimes"), (45, "Almost always")]
)
def test_the_wording_agrees_with_the_number_beside_it(fooled, words):
    pairs = hans_eval.generate(per_subcase=10)
    said = ["entailment" if row < fooled else pair.label for row, pair in enumerate(pairs)]
    sentence = f"{words} follows the lexical overlap heuristic: {fooled / 50:.1%} false entailments."
    assert sentence in hans_eval.score(said, data=pairs).render()


def test_a_sample_is_ranked_by_its_interval(official):
    data = hans_eval.score(IDS)._runs[0].data
    right = {pair[:2]: pair.label if row < 4000 else "entailment" for row, pair in enumerate(data.pairs)}
    sampled, whole = (hans_eval.run(lambda pairs: [right[p] for p in pairs], sample=size) for size in (30, None))
    assert sampled.metrics["accuracy"] == whole.metrics["accuracy"] == pytest.approx(19 / 30)
    assert "Above 100 of 100" in whole.render() and "100 of 100" not in sampled.render()
    assert sampled.to_dict()["standing"]["bert_runs_below"] < 100


@pytest.mark.parametrize("rule", [{"threshold": 0.7}, {"collapse": "sum"}])
def test_a_chosen_rule_gets_no_rank(rule):
    report = hans_eval.score(probabilities(skill=3), **rule)
    assert "of 100" not in report.render("html") and "no rank" in report.render()
    assert report.to_dict()["standing"]["bert_runs_below"] is None


def saved_run(folder, name, length):
    def model(premise, hypothesis):
        return len(premise) > length

    model.__name__ = name
    hans_eval.run(model, data=PAIRS, output=folder / f"{length}.csv")
    return folder / f"{length}.csv"


@pytest.mark.may_warn("averaged as seeds")
def test_runs_of_different_models_are_not_averaged_in_silence(tmp_path):
    bert, other_seed, roberta = map(saved_run, [tmp_path] * 3, ("bert-seed1", "bert-seed2", "roberta"), (30, 40, 50))
    assert "differ in model (bert-seed1, roberta)" in hans_eval.score(bert, roberta).warnings[0]
    assert not any("differ" in text for text in hans_eval.score(bert, other_seed).warnings)
    signature = hans_eval.compare(bert, roberta).signature
    assert f"baseline:{bert}|baseline_model:bert-seed1|candidate:{roberta}|candidate_model:roberta" in signature


@pytest.mark.may_warn("averaged as seeds")
def test_several_folders_are_not_averaged_in_silence(tmp_path):
    for seed in range(4):
        (tmp_path / "ab"[seed // 2]).mkdir(exist_ok=True)
        np.save(tmp_path / "ab"[seed // 2] / f"{seed}.npy", probabilities(seed))
    for sources in ([tmp_path / "a", tmp_path / "b"], sorted(tmp_path.glob("*/*"))):
        (warning,) = hans_eval.score(*sources).warnings
        assert "differ in folder" in warning and "table" in warning
    assert not hans_eval.score(tmp_path / "a").warnings
    assert not hans_eval.score(tmp_path / "a" / "0.npy", tmp_path / "b" / "2.npy").warnings


def test_a_model_that_escapes_one_trap_is_not_said_to_fall_for_all():
    said = ["non-entailment"] + ["entailment"] * 29_999
    assert "lexical overlap heuristic: >99.9% false entailments." in hans_eval.score(said).render()
