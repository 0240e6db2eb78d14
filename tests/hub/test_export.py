import json
import re
import shutil
import sys
from functools import partial

import pytest
import yaml
from packaging.requirements import Requirement

import hans_eval
from hans_eval.common.spacy_pipelines import DEFAULT_PIPELINES
from hans_eval.hub import data_set, space
from hans_eval.hub.exporting import MANIFEST
from tests.support.environments import ROOT, WITHOUT_TORCH, call

LINUX = {"sys_platform": "linux"}
LOAD = """
import json, datasets, evaluate
hans = datasets.load_dataset("hans")
val = hans["validation"]
streamed = next(iter(datasets.load_dataset("hans", split="validation", streaming=True)))
metric = evaluate.load("hans_accuracy")
result = metric.compute(predictions=val["label"], references=val["label"], subcases=val["subcase"])
sizes = {name: len(split) for name, split in hans.items()}
print(json.dumps([sizes, val[0], streamed, val.features["label"].names, result["accuracy"]]))
"""


def front_matter(path):
    return yaml.safe_load(path.read_text(encoding="utf-8").split("---")[1])


@pytest.mark.slow
def test_the_literal_calls_work_and_a_new_export_is_never_stale(official, tmp_path, monkeypatch):
    hans_eval.export(tmp_path)
    sizes, first, streamed, names, accuracy = json.loads(
        call(sys.executable, "-c", LOAD, cwd=tmp_path, env=WITHOUT_TORCH).stdout
    )
    assert sizes == dict.fromkeys(["train", "validation", "test"], 30_000)
    assert first == streamed == hans_eval.load_hans(split="validation")[0]
    assert (names, accuracy) == (["entailment", "non-entailment"], 1.0)
    assert front_matter(tmp_path / "hans" / "README.md")["license"] == "mit"
    assert "@inproceedings" in (tmp_path / "hans" / "README.md").read_text()

    edited = [(0, first | {"premise": "Edited ."})]
    monkeypatch.setattr(data_set.Hans, "examples", lambda config, split: edited)
    hans_eval.export(tmp_path)
    assert (
        json.loads(call(sys.executable, "-c", LOAD, cwd=tmp_path, env=WITHOUT_TORCH).stdout)[1]["premise"] == "Edited ."
    )
    assert len(list(tmp_path.rglob("*.parquet"))) == 4


@pytest.mark.slow
def test_without_official_files_only_the_metric_is_written(cli, tmp_path):
    result = cli("export", tmp_path)
    assert result.status == 2 and "--data generated" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["hans_accuracy"]
    (tmp_path / "hans_accuracy" / "notes.txt").write_text("mine")
    assert cli("export", tmp_path, "--data", "generated", "--static").status == 0
    assert "not the official HANS" in (tmp_path / "hans" / "README.md").read_text()
    assert front_matter(tmp_path / "hans_accuracy" / "README.md")["sdk"] == "static"
    assert (tmp_path / "hans_accuracy" / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "hans_accuracy" / "app.py").exists()


@pytest.mark.parametrize("name", ["hans", "hans_accuracy"])
def test_a_foreign_folder_is_never_touched(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "README.md").write_text("mine")
    with pytest.raises(ValueError, match="did not write"):
        hans_eval.export(tmp_path, data="generated")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


@pytest.fixture
def small_export(tmp_path, monkeypatch):
    monkeypatch.setattr(data_set, "data_set_files", lambda data: {"README.md": data.encode()})
    return partial(hans_eval.export, tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["hans/README.md", "hans_accuracy/hans_accuracy.py", "hans_accuracy/index.html"])
def test_an_edited_file_is_neither_replaced_nor_removed(small_export, tmp_path, name):
    small_export(static=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=r"edited since.*overwrite=True"):
        small_export(data="generated")
    assert contents(tmp_path) == before
    small_export(data="generated", overwrite=True)
    assert b"mine" not in contents(tmp_path).values()


def test_the_same_export_needs_no_receipts(small_export, tmp_path, monkeypatch):
    small_export(static=True)
    monkeypatch.setattr("hans_eval.common.storage.cache_dir", lambda: tmp_path / "new cache")
    small_export(static=True)
    small_export(static=True, data="generated")
    assert (tmp_path / "hans" / "README.md").read_text() == "generated"


def test_an_export_that_was_killed_at_its_first_file_can_be_repeated(small_export, tmp_path):
    (tmp_path / "hans").mkdir()
    (tmp_path / "hans" / f".{MANIFEST}.0123456789ab.tmp").write_text("{")
    small_export(static=True)
    assert sorted(path.name for path in (tmp_path / "hans").iterdir()) == [MANIFEST, "README.md"]


def test_the_space_gets_the_whole_package_and_no_stray_file(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "hans_eval", tmp_path / "hans_eval", ignore=shutil.ignore_patterns("__pycache__"))
    endings = (".py", ".txt", ".css", ".js", ".jinja", ".md", ".yaml", ".toml")
    sources = [path for path in package.rglob("*") if path.suffix in endings]
    for stray in ("notes.txt", ".env", "web/page copy.py", "web/page.css.orig", "scratch/try.py"):
        (package / stray).parent.mkdir(exist_ok=True)
        (package / stray).write_text("private")
    monkeypatch.setattr(space, "_PACKAGE", package)
    assert sorted(space._package_files()) == sorted(path.relative_to(tmp_path).as_posix() for path in sources)


def test_the_space_front_matter_and_requirements_agree_with_the_package():
    from importlib.metadata import requires

    import spacy
    from spacy.cli.download import get_model_filename

    card = front_matter(ROOT / "README.md")
    assert (card["sdk"], card["app_file"]) == ("gradio", "app.py") and len(card["short_description"]) <= 60
    assert isinstance(card["python_version"], str)
    lines = re.findall(r"(?m)^\w.*", (ROOT / "requirements.txt").read_text())
    on_space = [need for need in map(Requirement, lines) if not need.marker or need.marker.evaluate(LINUX)]
    listed = {need.name.lower().replace("_", "-"): need.specifier for need in on_space}
    (pipeline,) = (need.url for need in on_space if need.url)
    assert pipeline == f"{spacy.about.__download_url__}/{get_model_filename(DEFAULT_PIPELINES[0], '3.8.0')}"
    needs = list(map(Requirement, requires("hans-eval")))
    extras = ("models", "probe", "app")
    space = {"python_version": card["python_version"]}
    wanted = [n for n in needs if not n.marker or any(n.marker.evaluate(space | {"extra": e}) for e in extras)]
    wanted = [need for need in wanted if need.name != "accelerate"]  # for training, which the Space never does
    specifiers = {need.name.lower().replace("_", "-"): need.specifier for need in wanted}
    assert "2.13.0+cpu" in specifiers["torch"]
    narrower = {"torch": "==2.13.0+cpu", "spacy": specifiers["spacy"] & "<3.9", "en-core-web-lg": ""}
    assert listed == specifiers | narrower
    assert card["sdk_version"] in listed["gradio"]


def test_the_exported_card_stands_alone_and_its_example_runs(tmp_path):
    card = (hans_eval.export(tmp_path, data="generated")[0] / "README.md").read_text(encoding="utf-8")
    assert "docs/" not in card and "| overall | 54.8 | 50.5 | 50.3 | 50.0 |" in card and "@inproceedings" in card
    example = re.search(r"(?s)```python\n(.*?)```", card)[1]
    assert f"# {call(sys.executable, '-c', example, cwd=tmp_path, env=WITHOUT_TORCH).stdout}" in example
