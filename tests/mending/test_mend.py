import gc
import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from huggingface_hub import ModelCard
from safetensors import SafetensorError
from safetensors.torch import load_file
from scipy.special import rel_entr, softmax
from statsmodels.stats.contingency_tables import mcnemar

import hans_eval
from hans_eval.data.official import read_official
from hans_eval.mending import job, training, training_pairs
from hans_eval.mending.training import Example, example_losses
from hans_eval.mending.workspace import RECORD, Workspace
from hans_eval.models.local_model import load_model
from hans_eval.models.options import Loading
from tests.support.data_sets import NAMES, PLAIN_SENTENCES
from tests.support.environments import ROOT
from tests.support.models import (
    make_tiny_language_model,
    needs_safe_torch,
    plain_logits,
    save_tiny_bert,
    tiny_tokenizer,
)

pytestmark = pytest.mark.may_warn(
    "Without the official files",
    "are in HANS or the control",
    "changed its label",
    "constant guess",
    "control's accuracy fell",
    "hold the model in place",
    "was mended",
)

HELD_OUT = ["ln_passive", "le_passive"]
QUICK = {
    "source": "templates",
    "data": "generated",
    "sample": 300,
    "steps": 10,
    "learning_rate": 0.003,
    "progress": False,
}


def ordinary(count, seed=0):
    draw, words = random.Random(seed), sorted(tiny_tokenizer().vocab)[10:]
    return [
        {
            "premise": " ".join(draw.choices(words, k=draw.randint(4, 12))),
            "hypothesis": " ".join(draw.choices(words, k=4)),
            "label": draw.choice(["entailment", "neutral", "contradiction"]),
        }
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def keep(tmp_path_factory):
    pd.DataFrame(ordinary(1500)).to_csv(path := tmp_path_factory.mktemp("keep") / "keep.csv", index=False)
    return path


@pytest.fixture(scope="module")
def mended(tiny_bert, keep, tmp_path_factory):
    output = tmp_path_factory.mktemp("mended") / "model"
    return hans_eval.mend(tiny_bert, keep=keep, output=output, hold_out=HELD_OUT, **QUICK | {"steps": 150}), output


@pytest.fixture
def trained_on(monkeypatch):
    """The examples of each training."""
    seen, train = [], job.train
    monkeypatch.setattr(job, "train", lambda *arguments: (seen.extend(arguments[2]), train(*arguments)))
    return seen


def command(tiny_bert, keep, output, steps):
    options = [
        "--from",
        "templates",
        "--data",
        "generated",
        "--sample",
        60,
        "--steps",
        steps,
        "--learning-rate",
        0.003,
        "--format",
        "json",
    ]
    return list(map(str, ["-m", "hans_eval", "mend", tiny_bert, "--keep", keep, "--output", output, *options]))


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux, to see what is mapped")
def test_no_weights_are_mapped_when_their_folder_is_renamed(tiny_bert, keep, tmp_path, monkeypatch):
    mapped, publish = [], Workspace.publish

    def watched(self, *arguments):
        mapped.extend(line for line in Path("/proc/self/maps").read_text().splitlines() if str(tmp_path) in line)
        publish(self, *arguments)

    monkeypatch.setattr(Workspace, "publish", watched)
    gc.disable()  # or it could come by chance
    try:
        result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", checks=False, **QUICK)
    finally:
        gc.enable()
    assert mapped == [] and "checks:off" in result.signature


@pytest.mark.may_warn("are in HANS or the control")
def test_own_pairs_are_trained_on_and_a_part_is_held_out(tiny_bert, keep, tmp_path, trained_on):
    own = [row | {"label": NAMES[len(row["hypothesis"]) % 3]} for row in ordinary(400, seed=5)]
    own += [row | {"hypothesis": row["hypothesis"] + " too"} for row in own]
    result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", **QUICK | {"source": own, "steps": 40})
    labelled = [example for example in trained_on if example.entailed is not None]
    held_out = result._evaluation.unseen["held-out pairs"]
    assert (held_out.n, len({example.premise for example in labelled})) == (160, 320)
    label_of = {(row["premise"], row["hypothesis"]): row["label"] for row in own}
    for example in labelled:  # the model's order is contradiction, neutral, entailment
        said = "entailment" if example.entailed else NAMES[::-1][int(np.argmax(example.logits))]
        assert said == label_of[example[:2]]
    text = " ".join(result.render().split())
    assert text.index("on your held-out pairs went from") < text.index("Never seen") < text.index("lexical overlap")
    later = hans_eval.run(tmp_path / "out", data="generated", sample=30, progress=False)
    assert "mended:pairs" in later.signature and "HANS's constructions" not in str(later)


def test_the_default_is_probes(tiny_bert, keep, tmp_path, large_pipeline):
    options = {name: value for name, value in QUICK.items() if name != "source"}
    result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", text=PLAIN_SENTENCES, **options)
    assert result.to_dict()["training"]["source"] == "probes"
    with pytest.raises(ValueError, match='source="templates"'):
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "other", hold_out="ln_passive", **options)


def test_non_entailment_is_the_sum_of_the_other_labels():
    logits = torch.tensor([[2.0, -1.0, 0.5]] * 3, requires_grad=True)
    examples = [Example("", "", False, None, 1), Example("", "", True, None, 3), Example("", "", None, [0, 1, 3], 2)]
    losses, p = example_losses(logits, examples, 2), softmax([2.0, -1.0, 0.5])
    assert losses.tolist() == pytest.approx(
        [-np.log(1 - p[2]), -3 * np.log(p[2]), 2 * rel_entr(softmax([0, 1, 3]), p).sum()], 1e-5
    )
    losses[0].backward()
    assert (logits.grad[0, :2] < 0).all()  # neither of the two is pushed down


def test_the_shorter_last_layer_gives_the_same_gradients(tiny_bert):
    local, rows = load_model(str(tiny_bert), Loading()), pd.DataFrame(ordinary(5))
    encoded = local.tokenizer(list(rows.premise), list(rows.hypothesis), padding=True, return_tensors="pt")
    lean, weights = training._without_unread_tokens(local).model, list(local.model.parameters())
    assert lean.base_model(**encoded).last_hidden_state.shape[1] == 1
    torch.testing.assert_close(
        *(torch.autograd.grad(model(**encoded).logits.square().sum(), weights) for model in (lean, local.model)),
        atol=1e-4,
        rtol=1e-3,
    )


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


def test_nothing_that_is_scored_or_official_is_trained_on(tiny_bert, official, tmp_path, trained_on):
    control = ordinary(100, 1)
    barred = [pair[:2] for split in ("train", "validation") for pair in read_official(split)[::3000]]
    barred += [(row["premise"], row["hypothesis"]) for row in control]
    shouted = [{"premise": premise.upper(), "hypothesis": hypothesis} for premise, hypothesis in barred]
    result = hans_eval.mend(
        tiny_bert, keep=shouted + ordinary(100), control=control, output=tmp_path / "m", hold_out="subsequence", **QUICK
    )
    assert "120 pair(s)" in result.warnings[0]
    assert {example.premise for example in trained_on if example.logits} == {row["premise"] for row in ordinary(100)}
    assert all((example.entailed is None) != (example.logits is None) for example in trained_on)


def test_held_out_subcases_and_barred_pairs_are_not_generated():
    pairs = training_pairs.generated_pairs(280, [3, 9], None, (), 0)
    assert len(pairs) == 280 and not {pair.subcase for pair in pairs} & set(HELD_OUT)
    assert training_pairs.generated_pairs(280, [3, 9], None, {training_pairs.pair_key(pairs[0])}, 0) == pairs[1:]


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


def test_a_given_label_order_is_saved_as_names(keep, tmp_path):
    source = save_tiny_bert(tmp_path / "source", labels={0: "LABEL_0", 1: "LABEL_1"})
    result = hans_eval.mend(source, keep=keep, output=tmp_path / "m", label_order="non-entailment,entailment", **QUICK)
    assert ", with label order (non-entailment, entailment)" in " ".join(str(result).split())
    assert transformers.AutoConfig.from_pretrained(tmp_path / "m").id2label == {0: "non-entailment", 1: "entailment"}


def test_only_its_own_folder_is_replaced(mended, tiny_bert, keep, tmp_path):
    own = shutil.copytree(mended[1], tmp_path / "own")
    for source, output in ((tiny_bert, tiny_bert), (tiny_bert, tiny_bert / "in"), (own, own), (own, tmp_path)):
        with pytest.raises(hans_eval.HansError, match="would overlap"):
            hans_eval.mend(source, keep=keep, output=output, **QUICK)
    (own / "notes.txt").write_text("mine")
    for output in (own, shutil.copytree(tiny_bert, tmp_path / "other")):
        with pytest.raises(hans_eval.HansError, match="which mend did not write"):
            hans_eval.mend(tiny_bert, keep=keep, output=output, **QUICK)
    shutil.copytree(tiny_bert, tmp_path / "new.partial")
    with pytest.raises(hans_eval.HansError, match="in the way"):
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "new", restart=True, **QUICK)
    (own / "notes.txt").unlink()
    old_record = shutil.copy(ROOT / "tests" / "released" / "0.2.0" / RECORD, own)
    with pytest.raises(hans_eval.HansError, match="overwrite=True"):  # it has no proof that nothing was edited
        hans_eval.mend(tiny_bert, keep=keep, output=own, **QUICK)
    was = Path(old_record).read_text()
    for overwrite in (True, False):
        hans_eval.mend(tiny_bert, keep=keep, output=own, overwrite=overwrite, **QUICK)
    assert json.loads((own / RECORD).read_text())["training"]["steps"] == 10
    assert [(backup / RECORD).read_text() for backup in tmp_path.glob("own.*")] == [was]


@pytest.mark.parametrize("name", ["README.md", "config.json", "model.safetensors", RECORD])
def test_an_edit_to_any_file_of_the_folder_is_refused(mended, tiny_bert, keep, name):
    path = mended[1] / name
    written = path.read_bytes()
    path.write_bytes(written + b" ")
    try:
        with pytest.raises(hans_eval.HansError, match=f"holds {name}, .* edited since"):
            hans_eval.mend(tiny_bert, keep=keep, output=mended[1], **QUICK)
    finally:
        path.write_bytes(written)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ordinary(60)}, "too small: it has 48 different pairs"),
        ({"keep": ordinary(3) * 500}, "too small"),
        ({"keep": ordinary(300), "control": ordinary(300)}, "300 are in HANS or the control"),
        ({"keep": hans_eval.generate(per_subcase=10)}, "not in-distribution"),
        ({"hold_out": "ln_pasive"}, "is not a subcase"),
        ({"hold_out": "lexical_overlap,subsequence,constituent"}, "both gold labels"),
        ({"data": ordinary(50)}, "no HANS subcases"),
        ({"steps": 0}, "at least 1"),
        ({"learning_rate": float("nan")}, "small positive number"),
    ],
)
def test_bad_input_is_refused_before_any_work(tiny_bert, keep, tmp_path, options, message):
    with pytest.raises(hans_eval.HansError, match=message):
        hans_eval.mend(tiny_bert, **QUICK | {"keep": keep, "output": tmp_path / "m"} | options)
    assert not list(tmp_path.iterdir())


def test_a_subcase_that_an_earlier_mending_saw_cannot_be_held_out(mended, keep, tmp_path):
    with pytest.raises(hans_eval.HansError, match="mended on sn_NP/Z before"):
        hans_eval.mend(mended[1], keep=keep, output=tmp_path / "m", hold_out="ln_passive,sn_NP/Z", **QUICK)


@pytest.mark.slow
def test_a_prompted_model_is_refused(keep, tmp_path):
    for part in make_tiny_language_model():
        part.save_pretrained(tmp_path / "lm")
    with pytest.raises(hans_eval.HansError, match="is a prompted model"):
        hans_eval.mend(tmp_path / "lm", keep=keep, output=tmp_path / "m", **QUICK)


@needs_safe_torch
@pytest.mark.slow
def test_a_killed_training_goes_on_to_the_same_weights(tiny_bert, keep, tmp_path, cli):
    arguments, work = command(tiny_bert, keep, tmp_path / "m", 200), tmp_path / "m.partial"
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(work.glob("checkpoint-80/*")):
            time.sleep(0.002)
        process.kill()
    assert work.is_dir() and not (tmp_path / "m").exists()
    assert "differs in its schedule or seed" in cli(*arguments[2:], "--seed", 1).err
    resumed = cli(*arguments[2:])
    assert "Resuming the training from step" in resumed.err and not work.exists()
    whole = cli(*command(tiny_bert, keep, tmp_path / "whole", 200)[2:])
    assert "Training" in whole.err and "Writing model shards" not in whole.err
    assert resumed.json()["after"]["metrics"] == whole.json()["after"]["metrics"]
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("m", "whole")))


def test_a_stop_after_the_training_does_not_repeat_it(tiny_bert, keep, tmp_path, monkeypatch, trained_on):
    with monkeypatch.context() as patch:
        patch.setattr(job, "evaluate_mending", lambda *arguments: 1 / 0)
        for restart in (False, True):
            with pytest.raises(ZeroDivisionError):
                hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", restart=restart, **QUICK)
            assert trained_on and not (tmp_path / "m").exists()
            trained_on.clear()
    hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", **QUICK)
    assert not trained_on and (tmp_path / "m" / "model.safetensors").is_file()


@pytest.mark.slow
def test_two_processes_mend_one_model(tiny_bert, keep, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    launcher += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    done = subprocess.run([*launcher, *command(tiny_bert, keep, tmp_path / "m", 30)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    fresh = hans_eval.run(tmp_path / "m", data="generated", sample=60)
    assert json.loads(done.stdout)["after"]["metrics"] == fresh.metrics
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_an_unfinished_mending_of_the_first_format_is_read(tiny_bert, keep, tmp_path):
    (work := tmp_path / "m.partial").mkdir()
    shutil.copy(ROOT / "tests" / "released" / "0.2.0" / "hans_eval_unfinished_mend.json", work)
    with pytest.raises(hans_eval.HansError, match="differs in its model"):  # which is compared last
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", **QUICK)


@pytest.mark.may_warn("The labels were not used")
def test_replay_data_needs_only_its_sentences(tiny_bert, tmp_path):
    stars = [
        {"b": row["premise"], "a": row["hypothesis"], "label": at % 5 + 0.5} for at, row in enumerate(ordinary(400))
    ]
    options = {"keep_premise_column": "b", "keep_hypothesis_column": "a", **QUICK}
    result = hans_eval.mend(tiny_bert, keep=stars, output=tmp_path / "model", **options)
    assert result.after.control is None and any("keep_gold_labels" in warning for warning in result.warnings)

    (card := tmp_path / "model" / "README.md").write_text("My own card")
    with pytest.raises(hans_eval.HansError, match=r"README\.md.*overwrite=True"):
        hans_eval.mend(tiny_bert, keep=stars, output=card.parent, **options)
    hans_eval.mend(tiny_bert, keep=stars, output=card.parent, overwrite=True, **options)
    assert (tmp_path / "model.bak" / "README.md").read_text() == "My own card" != card.read_text()


def test_probes_hold_no_template_and_a_held_out_kind_leads_the_report(
    tiny_bert, keep, tmp_path, trained_on, large_pipeline
):
    options = QUICK | {"source": "probes", "text": PLAIN_SENTENCES, "hold_out": "hedge"}
    controls = [ordinary(60, 1), ordinary(80, 2)]
    result = hans_eval.mend(tiny_bert, keep=keep, control=controls, output=tmp_path / "m", **options)
    fields, premises = result.to_dict(), [example.premise for example in trained_on if not example.logits]
    assert fields["training"]["generated_pairs"] == 0 and fields["training"]["probe_pairs"] > 50
    assert not [premise for premise in premises if premise.startswith(("Perhaps", "Maybe", "In fact", "Certainly"))]
    assert len(fields["unseen"]) == 4 and str(result).index("held-out kinds") < str(result).index("lexical overlap")
    marked = hans_eval.run(tmp_path / "m", data="generated", sample=30)
    assert "mended:probes" in marked.signature and "trained-on-probes" in (tmp_path / "m" / "README.md").read_text()


def test_both_sources_are_mixed(tiny_bert, keep, tmp_path, large_pipeline):
    options = QUICK | {"source": "both", "text": PLAIN_SENTENCES}
    result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", **options)
    training = result.to_dict()["training"]
    assert training["generated_pairs"] >= 90 and training["probe_pairs"] == 100
    assert "trained on HANS's constructions" in (tmp_path / "m" / "README.md").read_text()


def test_a_lora_adapter_is_mended(tiny_bert, keep, tmp_path):
    import peft

    base = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_bert)
    settings = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)
    peft.get_peft_model(base, settings).save_pretrained(tmp_path / "adapter")
    result = hans_eval.mend(tmp_path / "adapter", keep=keep, output=tmp_path / "m", **QUICK)
    old, new = (side.to_pandas().p_entailment for side in (result.before, result.after))
    assert (old - new).abs().max() > 0.01


def test_a_full_disk_is_an_error_in_words(tiny_bert, keep, tmp_path, cli, monkeypatch):
    def fail(*_, **__):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(transformers.PreTrainedModel, "save_pretrained", fail)
    failed = cli(*command(tiny_bert, keep, tmp_path / "m", 5)[2:])
    assert failed.status == 2 and "is the disk full?" in failed.err and not (tmp_path / "m").exists()


@pytest.mark.parametrize("source", ["templates", "probes"])
def test_probes_leave_the_lowest_third_of_the_layers_as_it_was(source, tiny_bert, keep, tmp_path, large_pipeline):
    config = transformers.AutoConfig.from_pretrained(tiny_bert, num_hidden_layers=3)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(tmp_path / "deep")
    transformers.AutoTokenizer.from_pretrained(tiny_bert).save_pretrained(tmp_path / "deep")
    text = PLAIN_SENTENCES if source == "probes" else None
    hans_eval.mend(tmp_path / "deep", keep=keep, text=text, output=tmp_path / "m", **QUICK | {"source": source})
    load = transformers.AutoModelForSequenceClassification.from_pretrained
    old, new = (load(tmp_path / name).state_dict() for name in ("deep", "m"))
    changed = " ".join(name for name in old if not torch.equal(old[name], new[name]))
    assert [f"layer.{at}." in changed for at in range(3)] == [source == "templates", True, True]
    assert "classifier" in changed
