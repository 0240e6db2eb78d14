"""Every block of the walkthroughs runs, on few rows and tiny models, and prints the wording that its page shows.

With HANS_TEST_FULL_SIZE=FOLDER they run there as they stand, which takes half an hour, and each line that a page
shows has to be printed. Training gives slightly other figures on other processors.
"""

import gzip
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.support.environments import ROOT, call
from tests.support.models import BERT_TINY, MINILM, from_hub, save_tiny_bert
from tests.support.named_sets import multinli
from tests.support.walkthroughs import not_printed, replaced, run_step, steps_of, wording_not_printed

pytestmark = [pytest.mark.slow, pytest.mark.long, pytest.mark.usefixtures("official", "sets_server")]
FULL_SIZE = os.environ.get("HANS_TEST_FULL_SIZE")
PAGES = ROOT / "docs" / "walkthroughs"


@pytest.fixture
def folder(tmp_path):
    path = Path(FULL_SIZE or tmp_path / "work")
    path.mkdir(exist_ok=True)
    return path


def follow(name, folder, smaller, varying=(), may_fail=""):
    """A step with the words `may_fail` is a gate, which a tiny model does not pass."""
    missing = []
    for step in steps_of(PAGES / name):
        is_gate = bool(may_fail) and may_fail in step.code
        printed = run_step(step, folder, {} if FULL_SIZE else smaller, (0, 1) if is_gate else (0,))
        if FULL_SIZE:
            missing += not_printed(step, printed)
        else:
            assert not wording_not_printed(replaced(step.shown, smaller), printed, varying), printed
    assert not missing


def write_snli(real_data, folder, rows):
    for name, source in {"train.jsonl": "snli_train_25k", "dev.jsonl": "snli_1.0_dev"}.items():
        lines = gzip.decompress((real_data / "nli" / f"{source}.jsonl.gz").read_bytes()).splitlines(keepends=True)
        (folder / name).write_bytes(b"".join(lines if FULL_SIZE else lines[:rows]))


def test_the_course_project(real_data, folder):
    from_hub(BERT_TINY)
    write_snli(real_data, folder, 1000)
    smaller = {"num_train_epochs=3": "num_train_epochs=1", "--output": "--sample 300 --output"}
    varying = {
        r"(Cues for \w+:) ((\(.*?\)|[^ ,]+), )*(\(.*?\)|[^ ,]+)": r"\1",
        r"warning: debiased: HANS: Every prediction is .*? guess\.": "",  # the paper's test has its wording
    }
    follow("course-project.md", folder, smaller, varying)
    assert (folder / "results.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture
def multinli_is_at_hand(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    (sets := tmp_path / "home" / "hans_eval" / "sets" / "nyu-mll" / "multi_nli").mkdir(parents=True)
    for name, split in multinli(real_data).items():
        rows = (row | {"label": split.features["label"].int2str(row["label"])} for row in split.to_list())
        (sets / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def make_it_always_say_entailment(model_folder):
    weights = load_file(model_folder / "model.safetensors")
    weights["classifier.bias"] = np.array([0, 0, 12], np.float32)
    save_file(weights, model_folder / "model.safetensors", {"format": "pt"})


def test_the_paper(folder, multinli_is_at_hand):
    """At full size, it needs the course project's files in the same folder."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    for at, method in enumerate(("plain", "debiased")):
        for seed in (1, 2, 3):
            if FULL_SIZE and not (folder / "models" / method / f"seed{seed}").exists():
                run_step(
                    steps_of(PAGES / "course-project.md")[0]._replace(code=f"python train.py {method} {seed}"), folder
                )
            elif not FULL_SIZE:
                save_tiny_bert(folder / "models" / method / f"seed{seed}", seed=3 * at + seed)
    if not FULL_SIZE:
        make_it_always_say_entailment(folder / "models" / "plain" / "seed1")
    varying = {
        "too few to judge": "# to #",
        "warning: HANS:": "warning:",  # a warning that holds for every set names none
        r"(, runs/plain/seed#\.csv)+": "",
        r"These sets clearly fell: .*?\)\.": "",
    }
    follow("paper.md", folder, {"1 2 3": "1 2", "--sample 500": "--sample 30"}, varying)
    body = r"\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    for columns in ("onecolumn", "twocolumn"):
        (folder / "paper.tex").write_text(rf"\documentclass[{columns}]{{article}}{body}")
        assert "Overfull" not in call("pdflatex", "-halt-on-error", "paper.tex", cwd=folder).stdout


def test_the_rag_checker(folder, tiny_bert):
    smaller = {MINILM: tiny_bert, '"answer"]]': '"answer"]][:130]'}
    varying = {
        r"(on # answers:) .*? (Unsupported)": r"\1 \2",
        r"Says: .*? Why: .*?\.(?= |$)": "Says: Why:",
        r"(Right, %) .*? (About)": r"\1 \2",
    }
    follow("rag-checker.md", folder, smaller, varying, may_fail="--fail-under")
