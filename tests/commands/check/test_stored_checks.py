"""Unfinished checks go on, and what a release stored is still read."""

import json
import math
import re

import pytest

from hans_eval.models.long_inputs import by_sentence
from tests.support.advice import refusal
from tests.support.checking import ROWS, check
from tests.support.environments import ROOT

pytestmark = pytest.mark.may_warn("have an empty document")
RELEASED = ROOT / "tests" / "released"


def test_a_stopped_check_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(by_sentence, "_PAIRS_AT_ONCE", 1)
    data = [(f"Ship {number} sailed.", f"Ship {number} sailed.") for number in range(100)]
    asked, stops = [], [True]

    def model(premise, hypothesis):
        if stops[0] and "90" in premise:
            raise KeyboardInterrupt
        asked.append(premise)
        return 1.0

    with pytest.raises(KeyboardInterrupt):
        check(data, model=model, output=tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()
    stops[0], asked[:] = False, []
    assert check(data, model=model, output=tmp_path / "out.jsonl").supported == 1
    assert len(asked) == 10 + 30  # with those by which a function shows that it is the same
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


def test_a_released_unfinished_check_goes_on(tmp_path, tiny_bert):
    def run(**options):
        return check(model=tiny_bert, output=tmp_path / "out.jsonl", **options)

    def leave_unfinished(name):
        header, batch = (RELEASED / name).read_text().split("\n")
        revision = re.search(r"revision:([\w-]+)", whole.signature)[1]
        header = json.dumps(json.loads(header) | {"model": str(tiny_bert), "revision": revision})
        (tmp_path / "out.jsonl.partial").write_text(f"{header}\n{batch}")

    whole = run()
    leave_unfinished("unfinished_by_sentence_1.partial")
    assert "different by_sentence" in refusal(run) and run(restart=True).rows == whole.rows
    leave_unfinished("unfinished_by_sentence_2.partial")
    assert "different label order" in refusal(run, label_order="e,n,c")
    rows = run().rows
    assert rows[0]["score"] == pytest.approx(1 / (1 + math.exp(-2))) and rows[0]["evidence"] == "Dogs may enter."
    assert rows[1]["sentences"][0]["score"] == pytest.approx(whole.rows[1]["sentences"][0]["score"], abs=1e-5)


def test_the_output_has_every_field_that_a_release_wrote():
    now = check(ROWS[:1]).rows[0]
    for version in (1, 2):
        then = json.loads((RELEASED / f"check_format_{version}.jsonl").read_text().splitlines()[0])
        assert then == {name: now[name] for name in then} | {
            "sentences": [{name: sentence[name] for name in then["sentences"][0]} for sentence in now["sentences"]]
        }
