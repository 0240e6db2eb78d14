import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score

import hans_eval

random = np.random.default_rng(0)
ENTAILED = random.random(400) < 0.5
SHARED, NEW = random.binomial(6, 0.4 + 0.25 * ENTAILED), random.integers(1, 5, 400)
PAIRS = pd.DataFrame(
    {
        "premise": [f"Row{row}: a b c d e f." for row in range(400)],
        "hypothesis": [" ".join("ABCDEF"[:shared] + "wxyz"[:new]) + "." for shared, new in zip(SHARED, NEW)],
        "label": np.where(ENTAILED, "entailment", "non-entailment"),
    }
)


def model(skill):
    entailment = 1 / (1 + np.exp(-np.random.default_rng(1).normal(skill * (ENTAILED - 0.5))))
    return np.column_stack([entailment, 1 - entailment])


def test_on_snli_they_are_scikit_learns(real_data):
    pairs = pd.read_json(real_data / "nli" / "snli_1.0_dev.jsonl.gz", lines=True).query("gold_label != '-'")
    words = CountVectorizer(token_pattern=r"\w+").fit([*pairs.sentence1, *pairs.sentence2])
    premises, hypotheses = map(words.transform, (pairs.sentence1, pairs.sentence2))
    lengths, entailed = hypotheses.sum(axis=1).A1, pairs.gold_label == "entailment"
    overlap = hypotheses.multiply(premises > 0).sum(axis=1).A1 / lengths
    found = hans_eval.score(pairs.gold_label.tolist(), data=pairs).to_dict()["baselines"]
    assert found["word_overlap"]["auc"] == pytest.approx(roc_auc_score(entailed, overlap), abs=1e-12)
    assert found["length"]["auc"] == pytest.approx(roc_auc_score(entailed, -lengths), abs=1e-12)


def test_length_goes_in_the_better_direction_and_overlap_does_not():
    flipped = PAIRS.assign(label=np.where(ENTAILED, "non-entailment", "entailment"))
    plain, other = (hans_eval.score(data.label.tolist(), data=data).baselines for data in (PAIRS, flipped))
    assert plain["length"].auc == pytest.approx(other["length"].auc) and plain["length"].auc > 0.7
    assert plain["word_overlap"].auc == pytest.approx(1 - other["word_overlap"].auc)
    assert plain["word_overlap"].auc == pytest.approx(roc_auc_score(ENTAILED, SHARED / (SHARED + NEW)))


@pytest.mark.parametrize("as_labels", [False, True])
def test_a_sentence_under_the_headline_says_what_is_not_beaten(as_labels):
    def paragraphs(skill):
        said = model(skill).argmax(axis=1).tolist() if as_labels else model(skill)
        return [" ".join(part.split()) for part in hans_eval.score(said, data=PAIRS).render().split("\n\n")]

    measure = "balanced accuracy" if as_labels else "AUC"
    assert f"not clearly beat word overlap or the hypothesis's length: its {measure} is" in paragraphs(0.7)[1]
    assert "clearly beat" not in " ".join(paragraphs(3)) and "untrained baselines: word" in " ".join(paragraphs(3))


def test_a_suite_has_the_better_one_as_a_column_also_from_a_saved_run(tmp_path):
    PAIRS.to_csv(tmp_path / "mine.csv")
    report = hans_eval.run(
        lambda premise, hypothesis: len(premise + hypothesis) % 7 / 7,
        data=[hans_eval.generate(per_subcase=1), tmp_path / "mine.csv"],
        threshold=0.5,
        output=tmp_path / "run.csv",
        progress=False,
    )
    best = max(baseline.auc for baseline in report.by_set["mine"].baselines.values())
    for shown in (report, hans_eval.score(tmp_path / "run.csv")):
        header, generated, mine = shown.render().split("\n\n")[2].splitlines()
        assert [line.split()[-1] for line in (header, generated, mine)] == ["Baseline", "-", f"{100 * best:.1f}"]
        assert "does not clearly beat word overlap on mine." in shown.render()
        assert "baselines" not in shown.to_dict() and "baselines" in shown.to_dict()["by_set"]["mine"]
