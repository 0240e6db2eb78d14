import numpy as np
import pytest

import hans_eval

PAIRS = hans_eval.generate(per_subcase=10)
_ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])
LOGITS = np.random.default_rng(0).normal(size=(len(PAIRS), 3)) + np.outer(_ENTAILED, [3, 0, 0])
LABELS = [pair.label for pair in PAIRS]


def headline(result):
    return result.render("markdown").split("\n\n")[1].strip("*")


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({}, "on 300 pairs"),
        ({"collapse": "argmax"}, "on 300 pairs"),
        ({"threshold": 0.9}, "pairs, with threshold 0.9"),
        ({"scores": "logits"}, "pairs, with scores read as logits"),
        (
            {"collapse": "sum", "label_order": "e,c,n"},
            "pairs, with collapse rule sum and label order (entailment, contradiction, neutral)",
        ),
    ],
)
def test_a_scores_headline_ends_in_its_options(options, ending):
    assert headline(hans_eval.score(LOGITS, data=PAIRS, **options)).endswith(ending)


@pytest.mark.may_warn("has no effect")
def test_an_order_that_the_file_names_or_that_had_no_effect_is_no_option():
    named = dict(zip(("contradiction", "neutral", "entailment"), LOGITS.T[::-1]))
    assert headline(hans_eval.score(named, data=PAIRS)).endswith("pairs")
    assert headline(hans_eval.score(LABELS, data=PAIRS, label_order="c,n,e")).endswith("pairs")


def test_chosen_columns_are_named():
    columns = {"key": [pair.pair_id for pair in PAIRS], "mine": LABELS}
    report = hans_eval.score(columns, data=PAIRS, prediction_column="mine", id_column="key")
    assert headline(report).endswith("with predictions in mine and ids in key")


@pytest.mark.may_warn("constant guess")
def test_a_run_names_the_order_that_it_was_given():
    report = hans_eval.run(lambda premise, hypothesis: [0.1, 0.9], data=PAIRS, label_order="n,e", progress=False)
    assert headline(report).endswith("with label order (neutral, entailment)")


@pytest.mark.may_warn("different rules")
def test_an_option_that_not_all_systems_have_is_told_with_its_owner():
    plain, strict = hans_eval.score(LOGITS, data=PAIRS), hans_eval.score(LOGITS, data=PAIRS, threshold=0.9)
    assert headline(hans_eval.compare(plain, strict)).endswith("with threshold 0.9 for the candidate")
    assert headline(hans_eval.table({"plain": plain, "strict": strict})).endswith("with threshold 0.9 for strict")
    assert headline(hans_eval.table({"a": strict, "b": strict})).endswith("%, with threshold 0.9")


def test_chosen_thresholds_are_told_by_their_rate():
    result = hans_eval.table({"a": LOGITS, "b": 2 * LOGITS}, data=PAIRS, max_false_entailment=0.2)
    assert headline(result).endswith("with each one's own threshold for at most 20% false entailments")
