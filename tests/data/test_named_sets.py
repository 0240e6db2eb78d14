"""The catalogue, with the real files behind stand-ins for GitHub and the Hub."""

import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
from huggingface_hub import ModelCard, constants

import hans_eval
from hans_eval.data.catalogue.entries import entries, suites
from hans_eval.data.sources import open_data
from tests.support.models import MINILM, from_hub
from tests.support.named_sets import NAMES, github, multinli
from tests.support.servers import serve

# Pairs, entailed ones, and groups.
COUNTS = {
    "mnli-m": (9815, 3479, 0),
    "mnli-mm": (9832, 3463, 0),
    "mnli-hard-m": (4573, 1701, 0),
    "mnli-hard-mm": (4530, 1710, 0),
    "snli-hard": (3261, 1058, 0),
    "anli": (3200, 1070, 3),
    "breaking-nli": (8193, 982, 14),
    "counterfactual": (2000, 654, 3),
    "monli": (1676, 838, 2),
    "med": (5382, 2705, 3),
    "scone": (1200, 600, 6),
    "negated": (3000, 620, 2),
    "nan-nli": (258, 97, 0),
    "conjnli": (623, 204, 0),
    "imppres": (17100, 4500, 9),
    "fever-symmetric": (712, 356, 0),
    "vitaminc": (34481, 17306, 0),
    "qags-cnndm": (235, 113, 0),
    "qags-xsum": (239, 116, 0),
    "wice-dev": (349, 115, 0),
    "ragtruth-qa": (817, 558, 6),
    "ragtruth-summary": (900, 659, 6),
    "ragtruth-data": (900, 321, 6),
}


@pytest.fixture(scope="module")
def hub_splits(real_data):
    return multinli(real_data)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def sources(real_data, hub_splits, sets_server, home, monkeypatch):
    """The splits that the Hub has, which a test may change."""
    splits = dict(hub_splits)
    monkeypatch.setattr(datasets, "load_dataset", lambda name, config: {"nyu-mll/multi_nli": splits}[name])
    monkeypatch.setenv("HANS_DATA_DIR", str(real_data / "hans"))
    return splits


def test_every_set_is_in_a_suite_and_in_the_docs():
    assert [name for names in suites().values() for name in names] == list(entries())
    assert entries().keys() - COUNTS.keys() == {"hans", "wice"}  # whose file is left unseen
    docs = (Path(__file__).parents[2] / "docs" / "reference" / "named-sets.md").read_text()
    assert all(f"`{name}`" in docs for name in entries())


@pytest.mark.parametrize("name", COUNTS)
def test_a_set_has_its_published_counts(sources, name):
    data, entry = open_data(name), entries()[name]
    assert (len(data), int((data.gold == 0).sum()), len(data.grouping.groups)) == COUNTS[name]
    assert data.pair_id(0).startswith(f"{entry.part_of or name}-")
    assert (entry.pairs, data.origin.warnings) == (len(data), ())
    assert (data.three_way is not None) == (entry.headline == "three_way_accuracy")
    assert entry.groups.keys() <= set(data.grouping.groups)


def test_the_awkward_files_are_read_as_their_authors_meant(sources):
    assert 'jackets saying "Politie" on' in " ".join(hans_eval.load_set("counterfactual")["premise"])
    negated = hans_eval.load_set("negated")
    assert "evidence \u201dor rather" in negated[90]["premise"] and negated[240]["premise"].endswith('adventures."')
    first_of_each = hans_eval.load_set("scone")[::200]
    assert first_of_each["premise"][0] == "the man owns a dog" and first_of_each["label"] == [0, 0, 1, 1, 0, 0]
    assert Counter(hans_eval.load_set("med")["group"])["downward_monotone"] == 3272
    assert "Skip to content Media Play News" in hans_eval.load_set("wice-dev")[0]["premise"]


RECORDED = {
    "hans": (0.605500, 0.628667, 0.639533),
    "mnli-m": (0.848497, 0.848395, 0.848090),
    "mnli-mm": (0.848556, 0.848963, 0.846827),
    "snli-hard": (0.809568, 0.811714, 0.820301),
    "breaking-nli": (0.954595, 0.955816, 0.953863),
    "mnli-hard-m": (0.779794,),
    "mnli-hard-mm": (0.784327,),
}


def test_the_recorded_figures_of_real_runs_are_reproduced(sources, predictions_dir):
    folder = predictions_dir / "zhou_other_sets"
    report = hans_eval.score(folder, data=list(RECORDED), label_order="c,e,n")
    for name, recorded in RECORDED.items():
        assert tuple(round(seed.headline, 6) for seed in report.by_set[name].runs)[: len(recorded)] == recorded
    for source in (folder / "seed1", folder / "seed1" / "mnli-mm.json"):
        assert round(hans_eval.score(source, data="mnli-hard-mm", label_order="c,e,n").headline, 6) == 0.784327


def test_a_named_sets_ids_do_not_say_which_predicted_id_is_neutral(sources):
    labels = np.array(hans_eval.load_set("nan-nli")["label"])
    for order, ids in (("e,n,c", labels), ("e,c,n", np.array([0, 2, 1])[labels])):
        report = hans_eval.score(ids, data="nan-nli")
        assert "three_way" not in report.to_dict() and "Give label_order" in " ".join(report.render().split())
        assert hans_eval.score(ids, data="nan-nli", label_order=order).to_dict()["three_way"]["accuracy"] == 1


@pytest.mark.parametrize("name", ["anli", "monli", "mnli-hard-mm", "hans"])
def test_predictions_from_ones_own_code_come_back_by_their_ids(sources, name):
    pairs = hans_eval.load_set(name).shuffle(seed=0)
    labels = np.array(pairs["label"])
    said = np.where(np.arange(len(pairs)) < 100, labels == 0, labels)
    predictions = {"id": pairs["id"][:], "prediction": said}
    assert hans_eval.score(predictions, data=name).headline == 1 - 100 / len(pairs)
    if "hard" not in name:
        assert hans_eval.score(predictions).headline == 1 - 100 / len(pairs)
    with pytest.raises(hans_eval.HansError):
        hans_eval.score(predictions, data="counterfactual")


def test_ids_that_only_look_like_a_sets_name_none(sources):
    with pytest.raises(hans_eval.HansError, match="not an id of the official pairs"):
        hans_eval.score({"id": [f"med-{row}" for row in range(40)], "prediction": NAMES[:2] * 20}, partial=True)


def test_predictions_can_have_the_sources_own_ids(sources, real_data):
    rows = pd.read_json(next(real_data.glob("github/**/snli_1.0_test_hard.jsonl")), lines=True)[::-1]
    assert hans_eval.score({"pairID": rows.pairID, "prediction": rows.gold_label}, data="snli-hard").headline == 1


def overlap(premises, hypotheses):
    """Two labels, with scores."""
    shares = [
        np.mean([word in premise for word in hypothesis.split()]) for premise, hypothesis in zip(premises, hypotheses)
    ]
    return [[0.01 + 0.98 * share**2, 0.99 - 0.98 * share**2] for share in shares]


@pytest.mark.may_warn("constant guess")
def test_a_report_on_a_suite(sources):
    names = ["hans", "anli", "scone", "qags-xsum"]
    report = hans_eval.run(overlap, data=names, sample=210, output="run.csv", checks=False, progress=False)
    by_set = report.to_dict()["by_set"]
    assert [figures["headline_measure"] for figures in by_set.values()] == [*["accuracy"] * 3, "balanced_accuracy"]
    assert all(figures["n"] == 210 and figures["auc"] for figures in by_set.values())
    text = report.render()
    assert "two-way*" in next(line for line in text.splitlines() if line.startswith("anli"))
    assert "For anli, cite Nie et al. (2020)" in text and "are on samples" in text
    saved = hans_eval.score("run.csv")
    assert saved.to_dict()["by_set"] == by_set and "Nie et al." in saved.render()

    card = ModelCard(f"---\n{report.render('model-index')}---\n")
    results = {(result.dataset_type, result.metric_type): result for result in card.data.eval_results}
    for name, figures in by_set.items():
        dataset_type = {"anli": "facebook/anli", "hans": "jhu-cogsci/hans"}.get(name, f"hans-eval-{name}")
        assert results[dataset_type, figures["headline_measure"]].metric_value == figures["headline"]
    assert all("a sample of 210 pairs" in result.dataset_name for result in results.values())


@pytest.mark.may_warn("constant guess")
def test_a_model_index_says_that_pairs_are_generated():
    report = hans_eval.run(overlap, data=hans_eval.generate(per_subcase=2), progress=False)
    results = ModelCard(f"---\n{report.render('model-index')}---\n").data.eval_results
    assert {(result.dataset_type, result.dataset_name) for result in results} == {
        ("hans-eval-generated", "Generated HANS-style pairs (not the official set)")
    }


@pytest.mark.may_warn("constant guess")
def test_a_row_says_that_the_card_lists_its_set(sources, tiny_bert, tmp_path):
    (shutil.copytree(tiny_bert, tmp_path / "model") / "README.md").write_text(
        "---\ndatasets: [stanfordnlp/snli]\n---\n"
    )
    hans_eval.run("model", data="snli-hard,nan-nli", sample=30, truncate=True, output="run.csv", progress=False)
    report = hans_eval.score("run.csv")
    assert [figures["training_data"] for figures in report.to_dict()["by_set"].values()] == [True, False]
    assert "\nsnli-hard (seen) " in report.render()


def test_a_name_works_wherever_a_set_is_taken(sources):
    report = hans_eval.run(overlap, data="nan-nli", control="conjnli", checks=False, progress=False)
    assert report.control.n == 623
    audit = hans_eval.audit("counterfactual", eval="conjnli", baselines="hypothesis_only", progress=False)
    assert (audit.train_name, audit.eval_name) == ("counterfactual", "conjnli")
    assert len(hans_eval.row_weights("nan-nli")) == 258
    with pytest.raises(hans_eval.HansError, match="stands for 18 sets"):
        hans_eval.audit("robustness")
    Path("conjnli").write_text("premise,hypothesis,label\na,b,entailment\n")
    assert len(open_data("conjnli")) == 1


@pytest.mark.may_warn("constant guess", "control's accuracy fell")
@pytest.mark.slow
def test_mend_takes_names(sources, tiny_bert):
    options = {"steps": 2, "data": "hans", "sample": 30, "truncate": True, "progress": False}
    result = hans_eval.mend(tiny_bert, keep="monli", control="nan-nli", output="mended", **options)
    assert (list(result.unseen), result.to_dict()["training"]["keep"]) == (["hans", "nan-nli"], "monli")


def test_the_list_marks_what_forbids_commercial_use(cli):
    listed = cli("sets", "--format", "json").json()["sets"]
    assert [name for name, entry in listed.items() if entry["non_commercial"]] == ["anli", "imppres"]
    assert max(map(len, cli("sets").out.splitlines())) <= 80


def never_run(pairs):
    pytest.fail("The model ran.")


@pytest.mark.parametrize(("reply", "reason"), [({"status": 404}, "HTTP 404"), ({"content": b"other"}, "checksum")])
def test_a_set_that_cannot_be_had_stops_the_suite_and_says_what_to_do(home, real_data, monkeypatch, reply, reason):
    def respond(request):
        return request.reply(**reply) if "nan.csv" in request.path else github(real_data)(request)

    with serve(respond) as url:
        monkeypatch.setenv("HANS_SETS_URL", url)
        with pytest.raises(hans_eval.HansError, match=f'{reason}.* data="conjnli,scone"') as raised:
            hans_eval.run(never_run, data="conjnli,nan-nli,scone")
    (file,) = entries()["nan-nli"].files
    place = home / "hans_eval" / "sets" / file.path
    assert str(place) in str(raised.value) and not list(place.parent.iterdir())
    place.write_bytes((real_data / "github" / file.path).read_bytes())
    assert [len(open_data(name)) for name in ("nan-nli", "conjnli")] == [258, 623]


def test_a_damaged_cache_is_replaced(sources, home):
    before = open_data("nan-nli").tag
    (path,) = home.rglob("nan.csv")
    path.write_bytes(path.read_bytes().replace(b"entailment", b"neutral", 1))
    assert open_data("nan-nli").tag == before


def test_a_hub_set_that_changed_is_refused_and_not_kept(sources, home):
    whole = sources["validation_matched"]
    swapped = whole.cast_column("label", datasets.Value("int64")).cast_column(
        "label", datasets.ClassLabel(names=NAMES[::-1])
    )
    for changed in (whole.select(range(9000)), swapped):
        sources["validation_matched"] = changed
        with pytest.raises(hans_eval.HansError, match=r"has changed: its labels are .*Put its rows at"):
            open_data("mnli-m")
    assert not list(home.rglob("*.jsonl"))
    sources["validation_matched"] = whole.shuffle(seed=0)
    with pytest.raises(hans_eval.HansError, match="not in their published order"):
        open_data("mnli-hard-m")


@pytest.mark.slow
def test_a_download_that_is_killed_leaves_nothing_behind(home, real_data, monkeypatch):
    started, done = threading.Event(), threading.Event()

    def stall(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"x" * 20_000)
        started.set()
        done.wait(60)

    with serve(stall) as url:
        command = [sys.executable, "-c", "import hans_eval; hans_eval.load_set('nan-nli')"]
        with subprocess.Popen(command, env=os.environ | {"HF_HOME": str(home), "HANS_SETS_URL": url}) as process:
            assert started.wait(60)
            process.kill()
        done.set()
    assert not list(home.rglob("nan.csv"))
    with serve(github(real_data)) as url:
        monkeypatch.setenv("HANS_SETS_URL", url)
        assert len(open_data("nan-nli")) == 258
    assert [path.name for path in (home / "hans_eval").rglob("*") if path.is_file()] == ["nan.csv"]


@pytest.mark.slow
@pytest.mark.may_warn("constant guess")
def test_every_pair_of_the_small_sets_gets_the_probabilities_of_plain_transformers(sources):
    """The model is MiniLM2 with small random layers. Its tokenizer tells apart case and spacing."""
    import transformers

    transformers.set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = transformers.AutoConfig.from_pretrained(from_hub(MINILM), initializer_range=0.3, **sizes)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    names = [name for name in suites()["robustness"] if entries()[name].pairs < 2000]
    report = hans_eval.run(model, tokenizer=tokenizer, data=names, progress=False)
    plain = transformers.pipeline("text-classification", model, tokenizer=tokenizer, batch_size=32, device="cpu")
    for name in names:
        pairs = [{"text": row["premise"], "text_pair": row["hypothesis"]} for row in hans_eval.load_set(name)]
        expected = pd.DataFrame({top["label"]: top["score"] for top in row} for row in plain(pairs, top_k=None))
        found = report.by_set[name].to_pandas()
        assert expected.entailment.std() > 0.01
        assert np.allclose(found[[f"p_{label}" for label in expected]], expected, atol=1e-4)


@pytest.mark.may_warn("constant guess", "of the entailed examples")
@pytest.mark.parametrize("is_relative", [False, True])
def test_a_model_index_has_hub_ids_and_no_local_path(official, tiny_bert, monkeypatch, is_relative):
    monkeypatch.chdir(tiny_bert.parent.parent)
    model = tiny_bert.relative_to(tiny_bert.parent.parent) if is_relative else tiny_bert
    text = hans_eval.run(model, data="hans", sample=60, progress=False).render("model-index")
    card = ModelCard(f"---\n{text}---\n").data
    assert {(result.dataset_type, result.dataset_args) for result in card.eval_results} == {("jhu-cogsci/hans", None)}
    assert card.model_name == tiny_bert.name and tiny_bert.parent.name not in text and "|sample:60|" in text


def test_the_app_does_not_offer_wice():
    from hans_eval.web.offered_sets import OFFERED_SETS

    assert "hans" in OFFERED_SETS and OFFERED_SETS.keys().isdisjoint({"wice", "wice-dev"})


def test_counterfactuals_contrast_sets_are_a_pair_and_its_four_edits(sets_server):
    pairs = hans_eval.load_set("counterfactual").to_pandas()
    sets = pairs.groupby("contrast_set")
    keeps_a_sentence = (pairs.premise == sets.premise.transform("first")) | (
        pairs.hypothesis == sets.hypothesis.transform("first")
    )
    assert sets.size().tolist() == [5] * 400 and keeps_a_sentence.sum() >= 1998
    labels = ["entailment", "neutral", "contradiction"]
    said = [labels[(label + (row in (0, 400, 1999))) % 3] for row, label in enumerate(pairs.label)]
    assert hans_eval.score(said, data="counterfactual").to_dict()["consistency"] == 398 / 400


def test_a_suite_is_signed_by_its_name_and_one_hash(sets_server):
    def signed(**options):
        report = hans_eval.run(lambda premise, hypothesis: len(hypothesis) % 2 == 0, progress=False, **options)
        return dict(field.split(":", 1) for field in report.signature.split("|"))

    first, second = (signed(data="answers", sample=size) for size in (30, 40))
    assert first["data"].startswith("ragtruth-qa@") and re.fullmatch(r"answers@\w{12}", first["sets"])
    assert first["sets"] != second["sets"]
