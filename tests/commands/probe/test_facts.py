import re

import pandas as pd
import pytest

import hans_eval
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.environments import ROOT

pytestmark = pytest.mark.usefixtures("large_pipeline")


def claims(sentence, kind):
    """The trap's and the twin's."""
    pairs = hans_eval.probe([sentence, "The tenant signed the lease."]).pairs
    return [pair["hypothesis"] for pair in pairs if (pair["subcase"], pair["source"]) == (kind, "text 1")]


@pytest.mark.parametrize(
    ("sentence", "kind", "trap"),
    [
        ("The depot holds 40 buses.", "number", r"The depot holds (46|52|58) buses\."),
        ("Two ferries crossed the strait.", "number", r"(Three|Four) ferries crossed the strait\."),
        ("The roof cost $12,000.", "number", r"The roof cost \$1[468],000\."),
        ("The mill closed in 1931.", "date", r"The mill closed in 19(24|28|35|37)\."),
        ("The board met on Friday.", "date", r"The board met on (?!Friday)\w+day\."),
        ("The firm hired Maria Lopez.", "name", r"The firm hired [A-Z]\w+\."),
    ],
)
def test_a_fact_is_changed_and_its_twin_is_what_the_premise_says(sentence, kind, trap):
    found = claims(sentence, kind)
    changed, kept = found if kind == "number" or found[1] == sentence else found[::-1]
    assert re.fullmatch(trap, changed) and kept == sentence
    twins = [pair for pair in hans_eval.probe([sentence]).pairs if pair["pair_id"].endswith(f"-{kind}-twin")]
    assert twins[0]["premise"].startswith(twins[0]["hypothesis"])


@pytest.mark.parametrize(
    ("sentence", "denied", "affirmed"),
    [
        ("The mill closed in 1931.", "The mill did not close in 1931.", "The mill did close in 1931."),
        ("The valve is open.", "The valve is not open.", "The valve is open."),
        ("You can return the parcel.", "You cannot return the parcel.", "You can return the parcel."),
        ("She reads the file and signs it.", "She does not read the file.", "She does read the file."),
    ],
)
def test_negation_is_added_and_dropped(sentence, denied, affirmed):
    assert claims(sentence, "negation_added") == [denied, affirmed]
    assert claims(sentence, "negation_dropped") == [affirmed, denied]


def test_the_texts_own_negation_is_only_dropped():
    sentence = "The plan does not cover floods."
    assert claims(sentence, "negation_dropped") == ["The plan does cover floods.", sentence]
    assert claims(sentence, "negation_added") == []


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("The depot holds up to 40 buses.", "number"),
        ("You must reply within 30 days.", "number"),
        ("The depot holds about 40 buses.", "number"),
        ("The depot does not hold 40 buses.", "number"),
        ("The depot holds 30 or 40 buses.", "number"),
        ("The mill closed before 1931.", "date"),
        ("If the mill closed in 1931, the town suffered.", "date"),
        ("Some ferries crossed the strait.", "negation_added"),
        ("A ferry crossed the strait.", "negation_added"),
        ("The ferry may cross the strait.", "negation_added"),
        ("The storm sank three of the boats.", "negation_added"),
        ("The plan does not cover any floods.", "negation_dropped"),
    ],
)
def test_a_change_whose_label_is_in_doubt_is_not_made(sentence, kind):
    assert claims(sentence, kind) == []


def test_citation_marks_join_no_sentences_and_skipped_ones_have_a_reason():
    probes = hans_eval.probe("The mill closed.[1] The owners sold the land.[2][3] Why was that? The mill closed.[4]")
    assert {pair["sentence"] for pair in probes.pairs} == {"The mill closed.", "The owners sold the land."}
    assert probes.sentences == {"read": 4, "used": 2} and sorted(probes.skipped.values()) == [1, 1]
    assert "said before" in probes.render() and probes.to_dict()["skipped"] == probes.skipped


def test_a_kind_that_only_the_sample_lacks_is_not_said_to_be_absent():
    def absent(**options):
        text = " ".join(hans_eval.probe(PLAIN_SENTENCES, **options).render().split())
        return re.search(r"The text lacks what (\d+) other kind", text)[1]

    assert absent(sample=2) == absent()


def test_the_report_shows_how_verdicts_move():
    def swayed(premise, hypothesis):
        """Right, but filler makes it accept, and far evidence makes it reject."""
        pair = by_text[premise, hypothesis]
        return {"filler": "entailment", "far_evidence": "non-entailment"}.get(pair["subcase"], pair["label"])

    pairs = hans_eval.probe(PLAIN_SENTENCES).pairs
    by_text = {(pair["premise"], pair["hypothesis"]): pair for pair in pairs}
    far = pd.DataFrame(pairs).query("subcase == 'far_evidence'")
    assert far.premise.str.len().between(1000, 1500).all()
    probes = hans_eval.probe(PLAIN_SENTENCES, model=swayed)
    assert probes.to_dict()["twins"]["moves"] == {
        "filler": {"couples": 8, "traps_accepted": [0, 1], "twins_accepted": [1, 1], "changed": 0.5},
        "far_evidence": {"couples": 8, "traps_accepted": [0, 0], "twins_accepted": [1, 0], "changed": 0.5},
    }
    assert re.search(r"with filler +8 +0.0 to 100.0", probes.render())


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_of_the_probes_opens(version):
    path = ROOT / "tests" / "released" / f"probes_format_{version}.jsonl"
    report = hans_eval.score(pd.read_json(path, lines=True)["label"].tolist(), data=path).to_dict()
    assert (report["both_right"], report["twins"]["overall"]["couples"]) == (1.0, 6)


@pytest.mark.parametrize(("name", "statements"), [("policy", 10), ("news", 11), ("citation_marks", 8)])
def test_ordinary_text_gives_traps_from_half_of_its_statements(real_data, name, statements):
    path = real_data.parent / "cases" / "text" / f"{name}.txt"
    if not path.exists():
        pytest.skip("there is no cases/text beside the real data")
    assert 2 * hans_eval.probe(path).sentences["used"] >= statements
