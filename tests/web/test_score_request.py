import gzip
import re

import pytest

import hans_eval
from hans_errors import Choice, HansError, Message
from hans_eval.web.markup import naming
from hans_eval.web.score_form_fields import FIELD_LABELS
from hans_eval.web.score_request import ScoreRequest, Upload
from tests.support.environments import ROOT
from tests.support.own_pairs import own_pairs
from tests.support.predictions import write


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))
    (tmp_path / "uploads").mkdir()
    return tmp_path / "uploads"


def test_every_option_that_reading_can_ask_for_has_a_field():
    patterns = ["hans_d[eo]*.py", "hans_inputs.py", "hans_eval/measures/set_scores.py", "hans_eval/data/nli*.py"]
    patterns += ["hans_eval/data/custom.py", "hans_eval/predictions/*.py", "hans_eval/tables/*.py"]
    patterns += ["hans_eval/runs/replies/*.py"]
    assert all(list(ROOT.glob(pattern)) for pattern in patterns)
    sources = [path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern)]
    asked = {name for source in sources for name in re.findall(r" <([a-z_]+)[=>]", source)}
    asked |= {name for source in sources for name in re.findall(r'Choice\({"([a-z_]+)"', source)}
    assert {"label_order", "partial", "encoding"} <= asked and asked <= set(FIELD_LABELS)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"html": "page.html"}, "has no option"),
        ({"data": "pairs.csv"}, "official, generated or uploaded"),
        ({"threshold": "nan"}, "not a number from 0 to 1"),
        ({"max_false_entailment": "5"}, "not a number from 0 to 1"),
    ],
)
def test_only_what_the_form_offers_reaches_score(options, expected):
    with pytest.raises(HansError, match=expected):
        ScoreRequest(pasted="entailment", options=options).result()


@pytest.mark.may_warn("constant guess")
def test_a_set_and_its_part_can_be_uploaded_together(uploads):
    frame = own_pairs()
    part = frame[:40]
    files = {"whole.csv": frame, "part.csv": part}
    pairs = [
        Upload(path=str(write(uploads, rows.to_csv(index=False), name)), name=name) for name, rows in files.items()
    ]
    pasted = "\n".join(["entailment"] * len(frame))
    with pytest.raises(HansError, match="part of a larger set"):
        ScoreRequest(pasted=pasted, pairs=pairs[1:]).result()
    report = ScoreRequest(pasted=pasted, pairs=pairs).result()
    assert report.by_set["part"].metrics["accuracy"] == part.label.eq("entailment").sum() / part.label.ne("-").sum()


def test_a_file_that_was_not_uploaded_is_not_read(uploads, tmp_path):
    other = Upload(path=str(write(tmp_path, "entailment")), name="other.csv")
    for request in (ScoreRequest(files=[other]), ScoreRequest(pasted="entailment", pairs=[other])):
        with pytest.raises(HansError, match="is no longer on the server"):
            request.result()


def test_own_pairs_have_the_limits_of_predictions(uploads):
    path = write(uploads, gzip.compress(b"premise,hypothesis,label\n" + b"a,b,e\n" * 1_100_000))
    with pytest.raises(HansError, match="more than 1,000,000 rows"):
        ScoreRequest(pasted="entailment", pairs=[Upload(path=str(path), name="pairs.csv.gz")]).result()


@pytest.mark.may_warn("averaged as seeds", "constant guess")
def test_runs_of_different_models_lead_to_the_other_answer():
    def accepts(premise, hypothesis):
        return True

    def rejects(premise, hypothesis):
        return False

    pairs = hans_eval.generate(per_subcase=1)
    report = hans_eval.score(*(hans_eval.run(model, data=pairs, progress=False) for model in (accepts, rejects)))
    assert naming(FIELD_LABELS)(report.warnings[0]).endswith('choose "Different systems".')


def test_a_tab_offers_the_choices_that_its_fields_can_take():
    refusal = Message("It is odd.", "Or give <checks=False>.", [Choice({"label_order": "c,e,n"}, "that is so")])
    assert naming({"label_order": "Order"})(refusal) == 'It is odd. If that is so, give "Order" (c,e,n).'
    assert naming({})(refusal) == "It is odd. The command line has an option for that."
