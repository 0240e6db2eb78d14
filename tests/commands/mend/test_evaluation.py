"""What a mending reports, and what the new model says about itself."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import transformers
from huggingface_hub import ModelCard
from statsmodels.stats.contingency_tables import mcnemar

import hans_eval
from hans_eval.commands.mend.workspace import RECORD
from tests.support.environments import ROOT
from tests.support.mending import HELD_OUT, QUICK, USUAL_WARNINGS, ordinary
from tests.support.models import plain_logits

pytestmark = USUAL_WARNINGS


def test_plain_transformers_loads_the_result_and_gets_its_figures(mended, tiny_bert):
    result, output = mended
    assert result.seen.candidate > result.seen.baseline + 0.1
    assert [path.name for path in output.parent.iterdir()] == ["model"]
    assert not [path for path in output.iterdir() if path.suffix in (".bin", ".pt", ".pth")]
    assert (output / "model.safetensors").stat().st_mode == (output / "config.json").stat().st_mode
    assert result.after.control.signature.split("|")[1].removeprefix("data:") in result.signature
    for report, folder in ((result.before, tiny_bert), (result.after, output)):
        model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
        frame = report.to_pandas()
        logits = plain_logits(
            model, transformers.AutoTokenizer.from_pretrained(folder), zip(frame.premise, frame.hypothesis)
        )
        entailed = [model.config.id2label[top] == "entailment" for top in logits.argmax(axis=1)]
        assert report.metrics["accuracy"] == np.mean(entailed == (frame.gold_label == "entailment"))


def test_the_proof_is_a_plain_count(mended):
    result, output = mended
    fields, (old, new) = result.to_dict(), (side.to_pandas() for side in (result.before, result.after))
    for side, frame in (("before", old), ("after", new)):
        is_held = frame.subcase.isin(HELD_OUT)
        assert fields[side]["held_out_accuracy"] == frame.correct[is_held].mean()
        assert fields[side]["seen_accuracy"] == frame.correct[~is_held].mean()
        assert fields[side]["control"]["n"] == 300
    exact = mcnemar(pd.crosstab(old.correct, new.correct)).pvalue
    assert fields["differences"]["accuracy"]["p_value"] == pytest.approx(exact)
    change = new.groupby("subcase").correct.mean() - old.groupby("subcase").correct.mean()
    assert set(fields["worse_subcases"]) == set(change.index[change < 0])
    old, new = (side.control.to_pandas() for side in (result.before, result.after))
    assert result.agreement == (old.top_label == new.top_label).mean()
    assert json.loads((output / RECORD).read_text())["after"] == fields["after"]


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html", "csv"])
def test_every_format_has_the_held_out_figure(mended, format):
    result, _ = mended
    figure = str(result.held_out.candidate) if format == "csv" else f"{100 * result.held_out.candidate:.1f}"
    assert figure in result.render(format, details=True)


def test_the_card_says_what_the_model_saw(mended):
    result, output = mended
    card = ModelCard.load(output / "README.md")
    assert (
        "trained on HANS's constructions" in card.text and f"{100 * result.after.metrics['accuracy']:.1f}" in card.text
    )
    assert card.data.base_model is None  # a folder


def test_a_mended_score_is_never_a_plain_one(mended, tiny_bert, official, tmp_path):
    runs = [
        hans_eval.run(model, sample=60, output=tmp_path / name)
        for model, name in ((tiny_bert, "a.csv"), (mended[1], "b.csv"))
    ]
    assert runs[0].to_dict()["standing"]["bert_runs_below"] is not None
    for report in (runs[1], hans_eval.score(tmp_path / "b.csv")):
        assert any("not comparable" in warning for warning in report.warnings)
        assert report.to_dict()["standing"]["bert_runs_below"] is None
        assert "mended:all subcases but ln_passive,le_passive" in report.signature and "MENDED" in report.render()
    assert hans_eval.table(tmp_path / "a.csv", tmp_path / "b.csv").render("latex").count("(mended)") == 1
    assert not any("comparable" in warning for warning in hans_eval.run(mended[1], data=ordinary(50)).warnings)


def test_the_mark_of_the_first_format_is_read(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    config, frozen = json.loads((folder / "config.json").read_text()), ROOT / "tests" / "released" / "0.2.0"
    (folder / "config.json").write_text(json.dumps(config | json.loads((frozen / "mended_config.json").read_text())))
    assert "mended:all subcases but ln_passive" in hans_eval.run(folder, data="generated", sample=30).signature


def test_without_labels_agreement_is_reported(tiny_bert, tmp_path, trained_on):
    rows = [{"premise": row["premise"], "hypothesis": row["hypothesis"]} for row in ordinary(200)]
    result = hans_eval.mend(
        tiny_bert, keep=rows, output=tmp_path / "m", words=ROOT / "examples" / "insurance.toml", **QUICK | {"steps": 20}
    )
    fields = result.to_dict()
    assert fields["after"]["control"] is None and fields["agreement"]["n"] == 40
    assert len({example.premise for example in trained_on if example.logits}) == 160
    assert any("insurer" in example.premise for example in trained_on)
    assert any("changed its label" in warning for warning in result.warnings)


def test_a_falling_control_gets_a_warning(tiny_bert, keep, tmp_path):
    frame = hans_eval.run(tiny_bert, data=ordinary(300, 1)).to_pandas()
    control = frame[["premise", "hypothesis"]].assign(label=frame.top_label)
    for rate, falls in ((0.01, True), (1e-9, False)):
        result = hans_eval.mend(
            tiny_bert, keep=keep, control=control, output=tmp_path / "m", **QUICK | {"learning_rate": rate}
        )
        assert any("control's accuracy fell" in warning for warning in result.warnings) == falls
