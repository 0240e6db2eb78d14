"""What a mending trains on, and how."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy.special import rel_entr, softmax

import hans_eval
from hans_eval.commands.mend import fine_tuning, training_pairs
from hans_eval.commands.mend.fine_tuning import Example, example_losses
from hans_eval.data.official import read_official
from hans_eval.models.local.local_model import load_model
from hans_eval.models.model_options import Loading
from tests.support.data_sets import NAMES, PLAIN_SENTENCES
from tests.support.mending import HELD_OUT, QUICK, USUAL_WARNINGS, ordinary
from tests.support.models import make_tiny_language_model, save_tiny_bert

pytestmark = USUAL_WARNINGS


def test_own_pairs_are_trained_on_and_a_part_is_held_out(tiny_bert, keep, tmp_path, trained_on):
    source = [row | {"label": NAMES[len(row["hypothesis"]) % 3]} for row in ordinary(400, seed=5)]
    source += [row | {"hypothesis": row["hypothesis"] + " too"} for row in source]
    result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", **QUICK | {"source": source, "steps": 40})
    labelled = [example for example in trained_on if example.entailed is not None]
    held_out = result._evaluation.unseen["held-out pairs"]
    assert (held_out.n, len({example.premise for example in labelled})) == (160, 320)
    label_of = {(row["premise"], row["hypothesis"]): row["label"] for row in source}
    for example in labelled:  # the model's order is contradiction, neutral, entailment
        said = "entailment" if example.entailed else NAMES[::-1][int(np.argmax(example.logits))]
        assert said == label_of[example[:2]]
    text = " ".join(result.render().split())
    assert text.index("on your held-out pairs went from") < text.index("Never seen") < text.index("lexical overlap")
    later = hans_eval.run(tmp_path / "out", data="generated", sample=30, progress=False)
    assert "mended:pairs" in later.signature and "HANS's constructions" not in str(later)


@pytest.mark.parametrize(
    ("pairs", "is_control", "message"),
    [(60, False, "has 60 pairs.*at least 100"), (150, True, "Only 0 pairs .* the others are scored")],
)
def test_too_few_pairs_to_train_on_are_refused_with_the_cause(tiny_bert, keep, tmp_path, pairs, is_control, message):
    source = [row | {"label": NAMES[at % 3]} for at, row in enumerate(ordinary(pairs, seed=5))]
    options = QUICK | {"source": source} | ({"control": [source]} if is_control else {})
    with pytest.raises(hans_eval.HansError, match=message):
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", **options)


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
    lean, weights = fine_tuning._without_unread_tokens(local).model, list(local.model.parameters())
    assert lean.base_model(**encoded).last_hidden_state.shape[1] == 1
    torch.testing.assert_close(
        *(torch.autograd.grad(model(**encoded).logits.square().sum(), weights) for model in (lean, local.model)),
        atol=1e-4,
        rtol=1e-3,
    )


def test_nothing_that_is_scored_or_official_is_trained_on(tiny_bert, official, tmp_path, trained_on):
    control = ordinary(100, 1)
    barred = [pair[:2] for split in ("train", "validation") for pair in read_official(split)[::3000]]
    barred += [(row["premise"], row["hypothesis"]) for row in control]
    shouted = [{"premise": premise.upper(), "hypothesis": hypothesis} for premise, hypothesis in barred]
    result = hans_eval.mend(
        tiny_bert, keep=shouted + ordinary(100), control=control, output=tmp_path / "m", hold_out="subsequence", **QUICK
    )
    assert "120 pairs" in result.warnings[0]
    assert {example.premise for example in trained_on if example.logits} == {row["premise"] for row in ordinary(100)}
    assert all((example.entailed is None) != (example.logits is None) for example in trained_on)


def test_held_out_subcases_and_barred_pairs_are_not_generated():
    pairs = training_pairs.generated_pairs(280, [3, 9], None, (), 0)
    assert len(pairs) == 280 and not {pair.subcase for pair in pairs} & set(HELD_OUT)
    assert training_pairs.generated_pairs(280, [3, 9], None, {training_pairs.pair_key(pairs[0])}, 0) == pairs[1:]


def test_a_given_label_order_is_saved_as_names(keep, tmp_path):
    source = save_tiny_bert(tmp_path / "source", labels={0: "LABEL_0", 1: "LABEL_1"})
    result = hans_eval.mend(source, keep=keep, output=tmp_path / "m", label_order="non-entailment,entailment", **QUICK)
    assert ", with label order (non-entailment, entailment)" in " ".join(str(result).split())
    assert transformers.AutoConfig.from_pretrained(tmp_path / "m").id2label == {0: "non-entailment", 1: "entailment"}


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
