"""An unfinished run goes on only where that gives what a whole run would."""

import json
import shutil

import pytest
import transformers

import hans_eval
from hans_eval.common.storage import cache_dir
from hans_eval.models.predictor import short_hash
from hans_eval.runs.journal import Journal, as_in_version_3
from tests.support.chat import PAIRS, completion, oracle
from tests.support.environments import ROOT
from tests.support.models import tiny_tokenizer

pytestmark = pytest.mark.may_warn("constant guess", "of the entailed examples", "overrides the model's own")

LONG_PAIRS = [
    {
        "premise": " ".join(other.premise for other in PAIRS[row : row + 9]),
        "hypothesis": pair.hypothesis,
        "label": pair.label,
    }
    for row, pair in enumerate(PAIRS[:20])
]


@pytest.fixture
def run(tiny_bert, tmp_path, monkeypatch):
    """With a model that reads 40 tokens. A run that is `stopped` has saved all its predictions."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HOME", str(tmp_path))
    model = shutil.copytree(tiny_bert, tmp_path / "model")
    transformers.AutoTokenizer.from_pretrained(model, model_max_length=40).save_pretrained(model)

    def call(stopped=False, **options):
        options = {"data": LONG_PAIRS, "output": tmp_path / "out.csv", "checks": False, "progress": False} | options
        with monkeypatch.context() as patch:
            if stopped:
                patch.setattr(Journal, "discard", lambda _: None)
            return hans_eval.run(model, **options).to_pandas()["p_entailment"].tolist()

    return call


def to_version_3(path):
    first_line, batches = path.read_text().split("\n", 1)
    header = as_in_version_3(json.loads(first_line)) | {"hans_eval_unfinished_run": 3}
    path.write_text(f"{json.dumps(header)}\n{batches}")
    return {field: value for field, value in header.items() if field != "hans_eval_unfinished_run"}


@pytest.mark.parametrize("version", [3, 4])
def test_windows_go_on_only_in_their_label_order(run, tmp_path, version):
    whole = run(chunk=True, stopped=True)
    if version == 3:
        to_version_3(tmp_path / "out.csv.partial")
    with pytest.raises(ValueError, match=r"different label order.*restart=True"):
        run(chunk=True, label_order="e,n,c")
    assert run(chunk=True, label_order="c,n,e", batch_size=2, plain=True) == pytest.approx(whole)


def test_the_cache_keeps_a_run_for_each_label_order(run):
    expected = run(chunk=True, output=None, label_order="e,n,c")
    run(chunk=True, output=None, stopped=True)
    assert run(chunk=True, output=None, label_order="e,n,c") == pytest.approx(expected, abs=1e-5)


def test_a_run_of_version_3_is_found_in_the_cache(run, capsys):
    whole = run(chunk=True, output=None, stopped=True)
    (path,) = (cache_dir() / "runs").glob("*.partial")
    path.rename(path.with_stem(short_hash(to_version_3(path), (None, None, 0))))
    assert run(chunk=True, output=None) == whole and "Resuming: 20 " in capsys.readouterr().err


def test_whole_pairs_go_on_in_any_label_order(run):
    expected = run(truncate=True, label_order="e,n,c", output=None)
    run(truncate=True, stopped=True)
    assert run(truncate=True, label_order="e,n,c") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("reading", ["truncate", "chunk", "by_sentence"])
@pytest.mark.parametrize("change", [{"do_lower_case": False}, {"model_max_length": 50}, {"truncation_side": "left"}])
def test_another_tokenizer_is_refused_and_a_copy_is_not(run, reading, change):
    def tokenizer(**settings):
        return transformers.BertTokenizer(vocab=tiny_tokenizer().vocab, **{"model_max_length": 40} | settings)

    whole = run(stopped=True, **{reading: True})
    with pytest.raises(ValueError, match="different tokenizer"):
        run(tokenizer=tokenizer(**change), **{reading: True})
    assert run(tokenizer=tokenizer(), **{reading: True}) == whole


def test_the_frozen_run_of_version_4_opens(tmp_path):
    path = shutil.copy(ROOT / "tests" / "released" / "unfinished_format_4.csv.partial", tmp_path / "out.csv.partial")
    identity = json.loads(path.read_text().partition("\n")[0])
    assert identity.pop("hans_eval_unfinished_run") == 4
    assert {"tokenizer", "model code", "label order for its windows"} == identity.keys() - as_in_version_3(identity)
    journal = Journal(path, identity, 0)
    saved = journal.load()
    journal.close()
    assert sorted(saved) == list(range(20)) and set(map(len, saved.values())) == {3}


@pytest.mark.parametrize(("first", "second"), [(r"Verdict: (\w+)", None), (None, r"Verdict: (\w+)")])
def test_a_pattern_that_is_added_or_dropped_gives_the_result_of_a_whole_run(tmp_path, monkeypatch, first, second):
    def changes_its_mind(request, *_):
        return request.reply(completion("Yes. Verdict: yes")) if len(request.json["messages"]) == 1 else False

    with oracle(changes_its_mind) as (url, _):
        options = {"endpoint": url, "data": PAIRS, "progress": False, "checks": False}
        whole = hans_eval.run("m", answer_pattern=second, **options)
        with monkeypatch.context() as patch:
            patch.setattr(Journal, "discard", lambda _: None)
            hans_eval.run("m", answer_pattern=first, output=tmp_path / "out.csv", **options)
        resumed = hans_eval.run("m", answer_pattern=second, output=tmp_path / "out.csv", **options)
    assert resumed.metrics["accuracy"] == (0.5 if second else 1.0) and resumed.signature == whole.signature
