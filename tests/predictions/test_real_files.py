import pytest

import hans_eval

ORDER = "contradiction,entailment,neutral"


@pytest.mark.slow
def test_every_file_matches_the_authors_script(cli, official, predictions_dir, expected_scores):
    assert len(expected_scores) == 15
    for name, expected in expected_scores.items():
        order = ["--label-order", expected["label_order"]] if expected["label_order"] else []
        result = cli("score", predictions_dir / name, "--format", "json", "--details", *order).json()
        assert {key: result["metrics"][key] for key in expected["metrics"]} == pytest.approx(
            expected["metrics"], abs=1e-10
        )
        assert result["templates"] == expected["templates"]


def test_the_official_format_is_byte_for_byte(cli, official, real_data):
    output = cli("score", real_data / "predictions" / "bert_preds.txt", "--format", "official").out
    assert output.encode() == (real_data / "expected" / "bert_preds.official.txt").read_bytes()


@pytest.mark.parametrize(
    ("name", "expected"),
    [("minilm_logits.npy", [0.68873, 0.75470, 0.86203]), ("zhou_bert_seed1_logits.txt", [0.61720, 0.71920, 0.83898])],
)
def test_other_rules_and_auc(predictions_dir, name, expected):
    by_sum = hans_eval.score(predictions_dir / name, label_order=ORDER, collapse="sum")
    by_threshold = hans_eval.score(predictions_dir / name, label_order=ORDER, threshold=0.9)
    found = [by_sum.metrics["accuracy"], by_threshold.metrics["accuracy"], by_sum.to_dict()["auc"]["overall"]]
    assert found == pytest.approx(expected, abs=6e-6)


def test_a_wrong_order_is_refused_with_the_one_that_would_fit(cli, predictions_dir):
    path = predictions_dir / "zhou_bert_seed1_ints.txt"
    with pytest.raises(hans_eval.HansError, match=ORDER):
        hans_eval.score(path)
    for flags in ([], ["--label-order", "entailment,neutral,contradiction"]):
        result = cli("score", path, *flags)
        assert (result.status, result.out) == (2, "") and f"--label-order {ORDER}" in result.err


def test_seeds(predictions_dir):
    seeds = sorted(predictions_dir.glob("zhou_*_ints.txt"))
    report = hans_eval.score(seeds, label_order=ORDER)
    assert [report.metrics["accuracy"], report.std["accuracy"]] == pytest.approx([0.62059, 0.01698], abs=6e-6)
    comparison = hans_eval.compare(seeds[:3], seeds[3:], label_order=ORDER)
    assert comparison.differences["accuracy"].p_value == pytest.approx(0.624, abs=5e-4)


def test_the_embedded_figures_are_the_published_ones(predictions_dir):
    from hans_eval.commands.score.published import BERT_RUN_ACCURACY, PAPER_ACCURACY

    rows = (predictions_dir / "berts_of_a_feather_accuracies_by_run.csv").read_text("utf-8-sig").splitlines()[1:101]
    assert sorted(float(row.split(",")[8]) for row in rows) == pytest.approx(BERT_RUN_ACCURACY)
    files = {
        "BERT": "bert_preds",
        "SPINN": "spinn_preds_heur",
        "DA": "decomp_attn_heur_preds",
        "ESIM": "esim_heur_preds",
    }
    scores = {
        name: hans_eval.score(predictions_dir / f"{file}.txt").metrics["accuracy"] for name, file in files.items()
    }
    assert scores == PAPER_ACCURACY
