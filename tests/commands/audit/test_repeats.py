import numpy as np
import pandas as pd
import pytest
from audit_verdicts import on_repeats, repeated

import hans_eval
from hans_eval.commands.audit.baselines import sides_seen
from hans_eval.commands.audit.findings import BASELINES
from hans_eval.commands.audit.splits import HubChoice, load_splits
from hans_eval.commands.audit.training_rows import Design
from hans_eval.data.set_options import SetOptions
from tests.support.data_sets import QUICK


def test_remembered_claims_are_no_artifact_and_are_reported():
    audit = hans_eval.audit(repeated("hypothesis", 0, 600, (5, 5)), **QUICK)
    assert audit.verdict.status == "clean" and abs(audit.baselines["hypothesis_only"].accuracy - 0.5) < 0.1
    assert audit.to_dict()["repeats"] == {"premises": 0, "hypotheses": 1}
    assert "100.0% their hypothesis" in " ".join(audit.render().split())


@pytest.mark.slow
@pytest.mark.parametrize("name", on_repeats())
def test_repeats_are_no_artifact_and_hide_no_cue(name):
    simulation = on_repeats()[name]
    verdicts = simulation.verdicts(simulation.trials // 5)
    assert simulation.is_within_bounds(verdicts), verdicts


@pytest.mark.may_warn("eval pairs are in the train set")
@pytest.mark.parametrize("pool", [None, 60])
@pytest.mark.parametrize("shape", ["small", "large", "given"])
def test_no_baseline_trains_on_a_sentence_that_it_is_scored_on(shape, pool):
    rows = repeated("hypothesis", 1, *((6000, (1, 3)) if shape == "large" else (100, (1, 30))), pool=pool)
    train, evaluation = (rows[300:], rows[:300]) if shape == "given" else (rows, None)
    splits = load_splits(train, evaluation, HubChoice(), SetOptions(), SetOptions(), 0)
    texts = np.array(
        [splits.train.premises + splits.evaluation.premises, splits.train.hypotheses + splits.evaluation.hypotheses]
    )
    design = Design(splits, BASELINES, [], 0)
    for name in BASELINES[2:]:
        tasks = design.tasks(name, texts.shape[1])
        assert sorted(np.concatenate([task.rows for task in tasks])) == list(range(design.n_train, texts.shape[1]))
        for training, scored in tasks:
            seen = texts[sides_seen(name)]
            assert len(training.rows) > 0.2 * design.n_train
            assert not set(seen[:, training.rows].flat) & set(seen[:, scored].flat)


def test_what_a_given_eval_set_shares_is_a_finding_and_inflates_nothing():
    rows = repeated("hypothesis", 0, 1200, (4, 4))
    evaluation = [{**row, "hypothesis": row["hypothesis"].upper()} for row in rows[:1800]]
    in_train = {row["hypothesis"] for row in rows[1800:]}
    audit = hans_eval.audit(rows[1800:], evaluation, **QUICK)
    assert audit.leaks["shared_hypotheses"] == sum(row["hypothesis"] in in_train for row in rows[:1800]) > 1500
    assert audit.verdict.status == "clean" and f"{audit.leaks['shared_hypotheses']:,} by hypothesis" in audit.render()


def test_weights_and_the_filter_do_not_remember_claims():
    rows = repeated("hypothesis", 3, 200, pool=150)
    weights = hans_eval.row_weights(rows)
    assert (weights.groupby("hypothesis").fold.nunique() == 1).all() and weights.weight.mean() > 0.45
    assert len(hans_eval.filter_rows(rows, progress=False)) == len(rows)


def test_the_filter_removes_a_cue_among_repeats():
    frame = pd.DataFrame(repeated("hypothesis", 4, 400, (1, 10), cue=0.5))
    kept = frame.iloc[hans_eval.filter_rows(frame, progress=False)]
    assert kept.hypothesis.str.contains("Zebra").sum() < 0.3 * frame.hypothesis.str.contains("Zebra").sum()


def test_three_hypotheses_give_no_verdict():
    audit = hans_eval.audit(repeated("hypothesis", 1, 3, (200, 200)), **QUICK)
    assert audit.verdict.status == "unknown" and "too few different hypotheses" in audit.skipped["hypothesis_only"]


def test_so_few_hypotheses_are_not_remembered_by_the_filter_either():
    rows = repeated("hypothesis", 1, 3, (200, 200))
    with pytest.warns(hans_eval.HansWarning, match="too few different hypotheses"):
        assert len(hans_eval.filter_rows(rows, progress=False)) == len(rows)
