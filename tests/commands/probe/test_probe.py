import json
import re
import zlib

import numpy as np
import pandas as pd
import pytest

import hans_eval
from hans_eval.commands.probe.documents import paragraphs_of
from hans_eval.commands.probe.fact_traps import ALL_KINDS
from hans_eval.commands.probe.swappable_verbs import VERBS
from hans_eval.commands.probe.traps import KINDS
from hans_eval.data.trap_kinds import TRAP_EXPLANATIONS
from hans_eval.tables.raw_table import Content
from tests.support.data_sets import PLAIN_SENTENCES

pytestmark = pytest.mark.usefixtures("large_pipeline")


def word_overlap(premise, hypothesis):
    return set(re.findall(r"\w+", hypothesis.lower())) <= set(re.findall(r"\w+", premise.lower()))


def fickle(premise, hypothesis):
    """Right about the twins, and about the traps of half of the sentences."""
    pair = LOOKUP[premise, hypothesis]
    return pair["label"] if zlib.crc32(pair["source"].encode()) % 2 else "entailment"


LOOKUP = {}


def frame(text, **options):
    return pd.DataFrame(hans_eval.probe(text, **options).pairs)


@pytest.fixture(scope="module")
def multinli(real_data, large_pipeline, tmp_path_factory):
    path = tmp_path_factory.mktemp("probes") / "pairs.jsonl"
    probes = hans_eval.probe(real_data / "nli" / "multinli_1.0_dev_matched_sample.jsonl.gz", output=path)
    LOOKUP.update({(pair["premise"], pair["hypothesis"]): pair for pair in probes.pairs})
    return probes, path


def test_each_kind_is_made_as_it_is_described():
    pairs = frame([*PLAIN_SENTENCES, "A small dog sleeps under a wooden table.", "In 1990, Maria Lopez sold 40 cars."])
    assert set(pairs.subcase) == set(ALL_KINDS) == set(TRAP_EXPLANATIONS)
    assert pairs.groupby(["source", "subcase"]).label.agg(list).tolist() == [["non-entailment", "entailment"]] * (
        len(pairs) // 2
    )

    def of(number, kind, side):
        return pairs[(pairs.source == f"text {number}") & (pairs.subcase == kind)][side].tolist()

    assert of(2, "swap", "hypothesis") == ["The roof damaged a storm.", "A storm damaged the roof."]
    assert of(3, "to_passive", "hypothesis") == [
        "The tenant has been signed by the lease.",
        "The lease has been signed by the tenant.",
    ]
    assert of(4, "from_passive", "hypothesis") == ["The loan approved the bank.", "The bank approved the loan."]
    assert of(5, "to_passive", "hypothesis")[1] == "A parcel is being delivered by a courier."
    assert of(7, "own_condition", "premise") == [PLAIN_SENTENCES[6], "Because the valve is open, the pump must stop."]
    assert of(8, "own_report", "premise") == [PLAIN_SENTENCES[7], "The plumber proved that the pipe was old."]
    assert of(8, "own_report", "hypothesis") == ["The pipe was old."] * 2
    assert re.fullmatch(r"\w+ \w+ [a-z ]+ the kettle boils quickly\.", of(6, "inside_subject", "premise")[0])
    assert of(9, "place_swap", "hypothesis")[0] == "A wooden table sleeps under a small dog."
    assert of(9, "fronting", "hypothesis")[1] == "Under a wooden table, a small dog sleeps."
    assert of(9, "modifier_swap", "hypothesis")[0] == "A wooden dog sleeps under a small table."
    assert all(pairs.premise != pairs.hypothesis)


@pytest.mark.parametrize(
    "sentence",
    [
        "The lawyer did not pay the bill.",
        "Did the lawyer pay the bill?",
        "Every lawyer paid the bill.",
        "The lawyer may pay the bill.",
        "Paying the bill for the lawyer.",
        "The Lawyer Pays The Bill.",
        "Pay the bill before noon.",
        "Some lawyers paid the bill.",
        "The lawyer probably paid the bill.",
        "If the lawyer paid the bill, the judge would leave.",
        "Even if the lawyer pays the bill, the judge leaves.",
        "I think that the lawyer paid the bill.",
        "Der Anwalt hat die Rechnung bezahlt.",
    ],
)
def test_a_doubtful_sentence_is_not_rebuilt(sentence):
    pairs = frame([*PLAIN_SENTENCES, sentence])
    assert sentence not in set(pairs[pairs.subcase.isin(KINDS)].sentence)


@pytest.mark.parametrize("verb", ["met", "married", "resembled", "had", "debated", "adjoined"])
def test_only_listed_verbs_trade_their_arguments(verb):
    pairs = frame([*PLAIN_SENTENCES, f"The lawyer {verb} the judge."])
    assert set(pairs[pairs.source == "text 9"].heuristic) and not {"swap", "to_passive"} & set(
        pairs[pairs.source == "text 9"].subcase
    )


def test_verb_forms():
    forms = {base: (VERBS[base].third_person, VERBS[base].gerund, *VERBS[base][1:]) for base in VERBS}
    assert forms["carry"] == ("carries", "carrying", "carried", "carried")
    assert forms["employ"] == ("employs", "employing", "employed", "employed")
    assert forms["push"] == ("pushes", "pushing", "pushed", "pushed")
    assert forms["stop"] == ("stops", "stopping", "stopped", "stopped")
    assert forms["see"] == ("sees", "seeing", "saw", "seen")
    assert forms["ride"] == ("rides", "riding", "rode", "ridden")
    assert forms["write"][1] == "writing" and forms["forget"][1] == "forgetting"


def test_wrapped_lines_are_joined_and_headings_lists_and_code_are_not():
    text = (
        "# Title\nSetting up\nThe first sentence runs over the end of its line, which has a width like that of\n"
        "Most Lines here. A second.\n- An item.\n\n```\nThe code is no prose.\n```\nThe end."
    )
    found = list(paragraphs_of(text, "a.md"))
    assert [paragraph.text[:10] for paragraph in found] == ["Setting up", "The first ", "An item.", "The end."]
    assert found[1].place_at(found[1].text.index("A second")) == "a.md, line 4"


def test_a_folder_keeps_each_place_and_says_what_it_left_out(tmp_path):
    (tmp_path / "docs" / "old").mkdir(parents=True)
    (tmp_path / "docs" / "a.md").write_text("# Claims\n\n" + " ".join(PLAIN_SENTENCES[:4]))
    (tmp_path / "docs" / "old" / "b.txt").write_bytes("\r\n".join(PLAIN_SENTENCES[4:]).encode("utf-16"))
    (tmp_path / "docs" / "scan.pdf").write_bytes(b"%PDF-1.4")
    with pytest.warns(hans_eval.HansWarning, match=r"1 file.*scan\.pdf"):
        pairs = frame(tmp_path / "docs")
    sources = dict(zip(pairs.sentence, pairs.source))
    assert (sources[PLAIN_SENTENCES[1]], sources[PLAIN_SENTENCES[5]]) == (
        "a.md, line 3, sentence 2",
        "old/b.txt, line 2",
    )


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv"])
def test_a_column_gives_the_same_pairs_in_each_format(tmp_path, ending):
    rows = [{"title": "A note of some length", "note": {"body": text}} for text in PLAIN_SENTENCES]
    (source := tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    written = frame(source, text_column="note.body", output=tmp_path / f"pairs.{ending}")
    assert written.drop(columns="source").equals(frame(PLAIN_SENTENCES).drop(columns="source"))
    assert written.source[0] == "notes.jsonl, line 1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Der Anwalt hat die Rechnung bezahlt. Ein Sturm hat das Dach zerstört. " * 20, "not look like English"),
        ("保险公司支付了修理费。 " * 20, "not look like English"),
        (["Is it so?", "Call us now."], "too little.*2: no whole statement"),
        ("", "too little"),
        ("no such.txt", "does not exist"),
        (Content("scan.pdf", b"%PDF-1.4"), "not plain text"),
    ],
    ids=range(6),
)
def test_unfit_text_is_refused_and_nothing_is_written(tmp_path, text, message):
    with pytest.raises(hans_eval.HansError, match=message):
        hans_eval.probe(text, output=tmp_path / "pairs.jsonl")
    assert not list(tmp_path.iterdir())


def test_a_missing_pipeline_gives_the_install_command():
    with pytest.raises(hans_eval.HansError, match="python -m spacy download en_core_web_trf"):
        hans_eval.probe(PLAIN_SENTENCES, spacy_model="en_core_web_trf")


def test_the_seed_and_the_text_decide_the_pairs():
    first, again, other = (hans_eval.probe(PLAIN_SENTENCES, seed=seed) for seed in (1, 1, 2))
    assert first.pairs == again.pairs != other.pairs
    assert re.search(r"text:\w{12}\|rules:2\|parser:en_core_web_lg-[\d.]+\|probe_seed:1", first.signature)
    assert first.signature != hans_eval.probe(PLAIN_SENTENCES[1:], seed=1).signature
    sample = hans_eval.probe(PLAIN_SENTENCES, seed=1, sample=10)
    assert len(sample.pairs) == 10 == 2 * sum(sample.kinds.values()) and all(
        pair in first.pairs for pair in sample.pairs
    )


@pytest.mark.may_warn("constant guess")
def test_in_context_no_trap_is_made_true_by_its_paragraph():
    restated = "The baker sold the oven. Indeed, the baker sold the oven on Monday."
    paragraphs = [" ".join(PLAIN_SENTENCES[:4]), " ".join(PLAIN_SENTENCES[4:]), restated]
    probes = hans_eval.probe(paragraphs, context=True, model=lambda premise, hypothesis: True)
    pairs = pd.DataFrame(probes.pairs)
    assert not pairs.source.str.startswith("text 3").any()
    for premise in pairs[pairs.source == "text 1, sentence 2"].premise:
        assert premise.startswith(paragraphs[0])  # what follows could take a rewritten sentence for granted
        assert premise.lower().count("the insurer") == premise.lower().count("the tenant") == 1
    rebuilt = pairs[pairs.subcase == "hedge"]
    assert set(rebuilt.source) == {"text 1, sentence 4"} and all(rebuilt.premise.str.startswith(PLAIN_SENTENCES[0]))
    by_length = probes.to_dict()["twins"]["by_length"]
    assert sum(length["couples"] for length in by_length.values()) == len(pairs) // 2
    assert "Words in the" in probes.render()


@pytest.mark.slow
def test_real_text_gives_many_kinds_and_no_easy_way_out(multinli):
    probes, path = multinli
    assert sum(count >= 30 for count in probes.kinds.values()) >= 12
    result = hans_eval.run(word_overlap, data=path, progress=False).to_dict()
    assert {result["groups"][kind]["balanced_accuracy"] for kind in probes.kinds} == {0.5}
    assert {result["metrics"][kind] for kind in probes.kinds} == {0}
    audit = hans_eval.audit(path, baselines="hypothesis_only", progress=False)
    assert not any(audit.cues.values()) and audit.baselines["hypothesis_only"].auc < 0.52


@pytest.mark.slow
def test_both_right_is_a_plain_count_whose_unit_is_the_sentence(multinli, tmp_path):
    _, path = multinli
    report = hans_eval.run(fickle, data=path, output=tmp_path / "run.csv", progress=False)
    pairs, result = report.to_pandas(), report.to_dict()
    assert result["both_right"] == pairs.groupby(["source", "group"]).correct.all().mean()
    assert hans_eval.score(tmp_path / "run.csv", data=path).to_dict()["twins"] == result["twins"]
    right, sizes = pairs.groupby("source").correct.agg(["all", "size"]).to_numpy(float).T
    expected = 2 * 1.96 * np.linalg.norm(sizes * (right - result["both_right"])) / sizes.sum()  # of a ratio
    assert np.diff(result["twins"]["overall"]["interval"]) == pytest.approx(expected, rel=0.15)
    assert np.diff(report.intervals["accuracy"]) == pytest.approx(expected / 2, rel=0.15)
    difference = hans_eval.compare(report, [*pairs.gold_label[:-1], "neutral"], data=path).differences["accuracy"]
    assert np.diff(difference.interval) == pytest.approx(expected / 2, rel=0.15)
    assert hans_eval.run(fickle, data=path, sample=200, progress=False).to_dict()["twins"]["overall"]["couples"] == 100


@pytest.mark.may_warn("hold the model in place", "constant guess", "changed its label")
def test_one_command_runs_a_model_and_mend_takes_the_pairs(cli, tiny_bert, tmp_path):
    (tmp_path / "notes.txt").write_text(" ".join(PLAIN_SENTENCES))
    pairs = tmp_path / "pairs.jsonl"
    result = cli("probe", tmp_path / "notes.txt", "--model", tiny_bert, "--output", pairs, "--format", "json").json()
    assert result["sentences"] == {"read": 8, "used": 8} and result["n"] == 2 * sum(result["kinds"].values())
    assert result["both_right"] == cli("run", tiny_bert, "--data", pairs, "--format", "json").json()["both_right"]
    keep = [{"premise": f"p{at}", "hypothesis": "h"} for at in range(200)]
    options = {"source": "templates", "steps": 1, "progress": False}
    mending = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "model", data=pairs, **options)
    assert mending.before.metrics == result["metrics"] and "condition" in mending.render(details=True)


def test_probes_are_replaced_until_they_are_edited(tmp_path):
    path = tmp_path / "pairs.jsonl"
    for seed in (0, 1):
        hans_eval.probe(PLAIN_SENTENCES, output=path, seed=seed)
    path.write_text(edited := path.read_text().partition("\n")[2])
    with pytest.raises(hans_eval.HansError, match="edited since"):
        hans_eval.probe(PLAIN_SENTENCES, output=path)
    assert path.read_text() == edited
