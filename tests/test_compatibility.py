"""What each release wrote. The files in released/ are their own output, and never change."""

import json
import shutil

import pytest

import hans_eval
from hans_eval.hub.exporting import MANIFEST
from tests.support.environments import ROOT

RELEASED = ROOT / "tests" / "released" / "0.1.0"
PAIRS = hans_eval.generate(per_subcase=2)


class Lengths:
    """The model of the frozen runs. As an object, its identity does not depend on Python's byte code."""

    def __init__(self, stop_after=None):
        self.stop_after, self.done = stop_after, 0

    def __call__(self, premises, hypotheses):
        if self.done == self.stop_after:
            raise KeyboardInterrupt
        self.done += len(premises)
        return [[len(p) % 5, len(h) % 4 + 0.25, 1.5] for p, h in zip(premises, hypotheses)]


def assert_contains(new, old):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_contains(new[key], value)
    elif isinstance(old, list):
        for items in zip(new, old, strict=True):
            assert_contains(*items)
    else:
        assert new == old


def test_a_saved_run_gives_every_figure_of_its_saved_report(monkeypatch):
    monkeypatch.chdir(RELEASED)
    old, new = json.loads((RELEASED / "report.json").read_text()), hans_eval.score("run.csv").to_dict(details=True)
    assert new.pop("signature") == old.pop("signature").replace("0.1.0", hans_eval.__version__)
    # The wording of findings may improve. Their figures may not move.
    for finding in old["heuristics"].values():
        del finding["sentence"]
    assert_contains(new, old)


def test_a_sampled_run_keeps_its_rule_and_its_model():
    saved = hans_eval.score(RELEASED / "run_sampled.csv")
    fresh = hans_eval.run(Lengths(), data=PAIRS, sample=30, seed=3, threshold=0.4, scores="logits")
    assert (saved.metrics, saved.signature, saved.partial) == (fresh.metrics, fresh.signature, False)


def test_an_unfinished_run_goes_on(tmp_path):
    shutil.copy(RELEASED / "unfinished.csv.partial", tmp_path)
    model = Lengths()
    report = hans_eval.run(model, data=PAIRS, label_order="e,n,c", output=tmp_path / "unfinished.csv")
    assert model.done == 20 + 30  # what was missing, and the check of what was saved
    assert report.metrics == hans_eval.score(RELEASED / "run.csv").metrics


def test_a_new_export_replaces_the_files_of_an_old_one(tmp_path):
    folder = tmp_path / "hans_accuracy"
    for name in [*json.loads((RELEASED / "export_list.json").read_text())["files"], "mine.txt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("old")
    shutil.copy(RELEASED / "export_list.json", folder / MANIFEST)
    with pytest.raises(hans_eval.HansError, match="overwrite=True"):  # it has no proof that nothing was edited
        hans_eval.export(tmp_path, data="generated")
    hans_eval.export(tmp_path, data="generated", overwrite=True)
    assert [path.name for path in folder.rglob("*") if path.is_file() and path.read_bytes() == b"old"] == ["mine.txt"]


def test_a_frozen_run_on_several_sets_opens():
    by_set = hans_eval.score(RELEASED.parent / "run_format_3.csv").to_dict()["by_set"]
    found = {name: (figures["n"], figures["headline_measure"], figures["headline"]) for name, figures in by_set.items()}
    assert found == {
        "generated": (30, "accuracy", 28 / 30),
        "mine": (12, "three_way_accuracy", 10 / 12),
        "cities": (8, "accuracy", 6 / 8),
    }
