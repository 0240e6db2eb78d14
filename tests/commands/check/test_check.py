import csv
import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest

import hans_eval
from hans_eval.common.sentences import split_sentences
from tests.support.advice import refusal
from tests.support.checking import DOCUMENT, ROWS, check, overlap
from tests.support.models import MINILM, from_hub

pytestmark = pytest.mark.may_warn("have an empty document")


def test_each_answer_gets_a_verdict_with_its_weakest_sentence_and_the_evidence():
    with pytest.warns(hans_eval.HansWarning, match="1 of 4 answers have an empty document"):
        result = check()
    good, bad, no_document, no_answer = result.rows
    assert list(result.verdicts.values()) == [1, 2, 0, 0, 1]
    assert (result.n, result.supported, result.unsupported, result.answered) == (4, 1 / 3, 2 / 3, 3 / 4)
    assert (good["id"], good["verdict"], good["supported"], good["score"]) == (7, "supported", True, 1.0)
    assert (good["sentences"][1]["text"], good["sentences"][1]["evidence"]) == ("The shop opens at nine.",) * 2
    assert [sentence["verdict"] for sentence in bad["sentences"]] == ["supported", "unconfirmed", "unsupported"]
    assert (bad["supported"], bad["weakest_sentence"], bad["score"]) == (False, "The shop opens at 10.", 0)
    assert (bad["reason"], bad["sentences"][2]["new_words"]) == ("The document lacks the number 10.", ["10"])
    assert (no_document["supported"], no_document["score"], no_document["note"]) == (False, 0, "empty document")
    assert (no_answer["verdict"], no_answer["score"], no_answer["note"]) == ("no answer", None, "empty answer")


def test_the_headline_counts_the_verdicts_and_the_unsupported_answers_lead():
    text = " ".join(check([*ROWS, ROWS[0] | {"answer": "Hello! I don't know."}]).render().split())
    assert "verdicts on 5 answers: 2 unsupported, 1 supported, 1 no claim, 1 no answer" in text
    assert "interval" not in text and "%" not in text and "1 greeting, 1 refusal" in text
    assert text.index("8: unsupported") < text.index("Verdict Answers")


def always(score):
    return lambda premise, hypothesis: score


@pytest.mark.parametrize(
    ("answer", "if_accepted", "if_rejected"),
    [
        ("Dogs may enter.", "supported", "unconfirmed"),  # its words alone never acquit it
        ("Huge wolves roam freely.", "supported", "unsupported"),
        ("The owner is Ms. Clark.", "supported", "unsupported"),
        ("Parking costs $3 an hour.", "unsupported", "unsupported"),
        ("Yes.", "unconfirmed", "unconfirmed"),
    ],
)
def test_words_may_accuse_and_only_the_model_supports(answer, if_accepted, if_rejected):
    verdicts = [check(DOCUMENT, answer, model=always(score)).rows[0]["verdict"] for score in (1.0, 0.0)]
    assert verdicts == [if_accepted, if_rejected]


def test_a_claim_is_not_supported_by_evidence_that_lacks_its_number_or_is_turned_round():
    document = "Ann rows 4 boats. Tom sails.\nRain fell on the harbour for 9 days.\n\n## Not allowed\n\nDogs swim."
    rows = check(document, ["Ann rows, and Tom sails 9 boats.", "Dogs swim."], model=always(1.0)).rows
    assert [(row["verdict"], row["score"]) for row in rows] == [("unconfirmed", 0)] * 2


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The mill in Leeds has 4 wheels.", "unsupported"),
        ("The mill in Derby has 9 wheels.", "unsupported"),
        ("The mill in Derby has four wheels.", "unconfirmed"),
    ],
)
def test_a_name_or_a_number_from_elsewhere_in_the_document_is_a_swap(answer, verdict):
    document = "The mill in Derby has 4 wheels. A clerk saw Leeds 9 times."
    (row,) = check(document, answer).rows
    assert row["verdict"] == verdict and ("where it has" in row["reason"]) is (verdict == "unsupported")


def test_a_contradiction_accuses_only_where_the_words_are_alike():
    contradicts = always({"entailment": 0.01, "neutral": 0.01, "contradiction": 0.98})
    rows = check(DOCUMENT, ["Dogs may not enter.", "Cats may sleep."], model=contradicts).rows
    assert [row["verdict"] for row in rows] == ["unsupported", "unconfirmed"] and "contradicts" in rows[0]["reason"]
    doubts = always({"entailment": 0.1, "neutral": 0.3, "contradiction": 0.6})
    rows = check(DOCUMENT, ["Dogs may not enter.", "Dogs enter."], model=doubts).rows
    assert [row["verdict"] for row in rows] == ["unsupported", "unconfirmed"]


def test_a_classifier_supports_nothing_in_a_script_that_it_cannot_read(tiny_bert):
    rows = check(
        ["Собаки могут войти.", "The doctor ran."],
        ["Собаки могут войти.", "The doctor ran."],
        model=tiny_bert,
        threshold=0,
    ).rows
    assert [row["verdict"] for row in rows] == ["unconfirmed", "supported"] and "script" in rows[0]["reason"]


def test_the_question_picks_the_evidence_and_its_words_are_not_new():
    document = "The mill was built in Derby. Its owner moved to Leeds."
    rows = [{"query": "Where was the mill built?", "document": document, "answer": city} for city in ("Derby", "Leeds")]
    assert [row["supported"] for row in check(rows).rows] == [True, False]
    whole = {"query": "How is shipping?", "document": "Shipping takes days. We ship.", "answer": "Shipping takes days."}
    assert check([whole]).supported == 1
    asked = {"asked": "Does Mr. Clark own it?", "document": document, "answer": "The owner is Mr. Clark."}
    verdicts = [check([asked], question_column=name).rows[0]["verdict"] for name in ("asked", None)]
    assert verdicts == ["unconfirmed", "unsupported"]


@pytest.mark.parametrize(
    ("gates", "failures"),
    [
        ({"minimums": "supported=0.4"}, ["supported does not count, since only 66.7% of the answers make a claim"]),
        ({"maximums": "unsupported=0.9"}, ["unsupported does not count, since only 66.7% of the answers make a claim"]),
        ({"minimums": ["supported=0.5", "answered=0.6"]}, []),
        ({"minimums": "answered=0.7"}, ["answered is 0.6666667, below 0.7"]),
        ({"minimums": "answered=0.6", "maximums": "unsupported=0.4"}, ["unsupported is 0.5, above 0.4"]),
    ],
)
def test_to_refuse_passes_no_gate(gates, failures):
    result = check(DOCUMENT, ["Dogs may enter.", "It costs $8.", "I don't know."])
    assert [failure.partition(". ")[0] for failure in result.failed_gates(**gates)] == failures
    assert check(DOCUMENT, "I don't know.").failed_gates(["supported=0", "answered=0"]) == [
        "supported is unknown, since no answer makes a claim"
    ]


def test_evidence_may_span_two_sentences_far_apart():
    document = "Reed founded the mill. " + "Rain fell on day 5. " * 300 + "All burned down in 1931."
    (row,) = check(document, ["Reed founded the mill. Reed mill burned down in 1931."]).rows
    assert row["supported"] and row["sentences"][1]["evidence"] == "All burned down in 1931. Reed founded the mill."


def test_lists_of_strings_and_a_frame_give_the_same_rows():
    answers = [row["answer"] for row in ROWS[:2]]
    frame = pd.DataFrame({"retrieved_contexts": [[DOCUMENT]] * 2, "response": answers})
    ways = [(DOCUMENT, answers), ([DOCUMENT] * 2, answers), ([(DOCUMENT, answer) for answer in answers],), (frame,)]
    assert len({json.dumps(check(*way).rows) for way in ways}) == 1
    with pytest.raises(ValueError, match="1 document and 2 answers"):
        check([DOCUMENT], answers)


@pytest.mark.parametrize("first_row", ["source_text,bot_reply", "Which page?,What did it say?", "No dogs,Yes", "0,1"])
def test_a_first_row_that_could_be_a_header_is_neither_dropped_nor_checked(tmp_path, first_row):
    (path := tmp_path / "answers.csv").write_text(f"{first_row}\n{DOCUMENT},Dogs may enter.\n{DOCUMENT},It is shut\n")
    by_number = {"premise_column": "1", "hypothesis_column": "2"}
    with pytest.raises(hans_eval.HansError, match=r"line 1: .* could be the column names") as refusal:
        check(path, **by_number)
    with pytest.raises(hans_eval.HansError, match=r"has no usual column name|could be the column names"):
        check(path)
    assert [check(path, **choice.options).n for choice in refusal.value.message.choices] == [2] * (first_row != "0,1")

    path.write_text(f"document,answer\n{path.read_text()}")
    assert check(path).n == 3


def test_a_first_row_with_a_full_stop_is_an_answer(tmp_path):
    (path := tmp_path / "bare.csv").write_text(f"{DOCUMENT},Yes\n{DOCUMENT},Dogs may enter.\n")
    found = check(path, premise_column="1", hypothesis_column="2").rows
    assert [row["weakest_sentence"] for row in found] == ["Yes", "Dogs may enter."]


def test_verdicts_carry_the_ids_of_a_named_column(tmp_path):
    (path := tmp_path / "answers.csv").write_text(f"Ticket,Page,Reply\nT-2,{DOCUMENT},Dogs may enter.\n")
    columns = {"premise_column": "2", "hypothesis_column": "3"}
    assert [row["id"] for row in check(path, id_column="Ticket", **columns).rows] == ["T-2"]
    with pytest.raises(hans_eval.HansError, match="has no column 'Tikcet'"):
        check(path, premise_column="Page", hypothesis_column="Reply", id_column="Tikcet")
    path.write_text(f"1,{DOCUMENT},Dogs may enter.\n2,{DOCUMENT},Cats may not.\n")
    assert [row["id"] for row in check(path, id_column="1", **columns).rows] == ["1", "2"]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("The shop opens at nine and dogs may enter today.", "The shop opens at nine. [...] Dogs may enter."),
        ("Parking costs $2.50 an hour and dogs may enter today.", "Parking costs $2.50 an hour. Dogs may enter."),
    ],
)
def test_a_report_marks_the_gap_in_evidence_from_two_places(answer, shown):
    result = check(DOCUMENT, [answer], threshold=0.99)
    assert f"Found: {shown}" in " ".join(result.render().split())
    assert result.rows[0]["sentences"][0]["evidence"] == shown.replace(" [...]", "")


def test_a_threshold_that_was_given_stands_in_the_headline():
    result = check(ROWS[:2], threshold=None)
    assert "with threshold" not in result.render() and result.to_dict()["threshold_is_chosen"] is False
    assert "with threshold 0.5" in " ".join(check(ROWS[:2], threshold=0.5).render().split())


def test_run_by_sentence_gives_the_same_scores_and_saves_them(tmp_path):
    more = [ROWS[0] | {"id": 11, "answer": "I don't know."}, ROWS[0] | {"id": 12, "contexts": ["Dogs", "may enter."]}]
    rows = [row | {"question": "May dogs enter?"} for row in [*ROWS[:3], *more]]
    labelled = [row | {"supported": row["id"] != 8} for row in rows]
    report = hans_eval.run(overlap, data=labelled, by_sentence=True, threshold=0.9, output=tmp_path / "run.csv")
    checked = check(rows).rows
    assert report.to_pandas()["p_entailment"].tolist() == [
        1 if row["score"] is None else row["score"] for row in checked
    ]
    assert (report.to_pandas()["prediction"] == "entailment").tolist() == [True, False, False, True, False]
    assert "reading by sentence" in " ".join(report.render().split())
    assert "by_sentence:2+questions" in report.signature == hans_eval.score(tmp_path / "run.csv").signature


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (lambda premise, hypothesis: float(hypothesis in premise), {}),
        (lambda premise, hypothesis: [0, 20 * overlap(premise, hypothesis) - 17], {"label_order": "non-entailment,e"}),
        (lambda premise, hypothesis: {"entailment": (p := overlap(premise, hypothesis)), "non-entailment": 1 - p}, {}),
        (lambda premise, hypothesis: 100 * overlap(premise, hypothesis), {"score_of": "entailment", "threshold": 90}),
        (lambda premise, hypothesis: 1 - overlap(premise, hypothesis), {"score_of": "hallucinated", "threshold": 0.1}),
    ],
    ids=["0 and 1", "logits", "named", "own scale", "of non-entailment"],
)  # fmt: skip
def test_any_kind_of_score_works(model, options):
    rows = check(ROWS * 5, model=model, **options).rows
    assert [row["supported"] for row in rows] == [True, False, False, False] * 5
    assert [sentence["supported"] for sentence in rows[1]["sentences"]] == [True, False, False]


@pytest.mark.parametrize(
    ("returned", "message"), [(True, "needs scores"), (1, "needs scores"), (7.5, "give score_of=")]
)
def test_labels_and_unexplained_scores_are_refused(returned, message):
    with pytest.raises(ValueError, match=message):
        check(model=lambda premise, hypothesis: returned)


def test_a_longer_document_costs_the_model_no_more():
    def words_read(sentences):
        read = []
        document = " ".join(f"Ship {number} sailed from port {number % 7}." for number in range(sentences))
        check(document, ["Ship 3 left port 3."], model=lambda premise, hypothesis: read.append(premise) or 0.5)
        return len(" ".join(read).split())

    assert 0 < words_read(5000) <= 2 * words_read(50) <= 60


@pytest.mark.parametrize("ending", ["jsonl", "csv", "tsv"])
def test_the_command_writes_rows_and_applies_its_gate(cli, tiny_bert, tmp_path, ending):
    rows = [{"id": "=1+1", "document": DOCUMENT, "answer": '"=cmd()" is\nit.'}, {"id": "b", "answer": "@SUM(1)."}]
    (data := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    output = tmp_path / f"out.{ending}"
    result = cli("check", tiny_bert, data, "--output", output, "--fail-under", "supported=1", "--format", "json")
    assert (result.status, result.json()["n"]) == (1, 2) and "gate failed: supported is" in result.err
    if ending == "jsonl":
        assert json.loads(output.read_text().splitlines()[0])["id"] == "=1+1"
    else:
        cells = list(csv.reader(output.read_text().splitlines(True), delimiter="," if ending == "csv" else "\t"))
        assert len(cells) == 3 and not any(cell.startswith(("=", "@")) for row in cells for cell in row)
    assert "unknown" in cli("check", tiny_bert, data, "--fail-under", "accuracy=0.5").err


@pytest.mark.slow
def test_markup_stays_text_in_the_page(browser, tmp_path):
    evil = "<img src=x onerror=alert(1)></mark><script>x</script> &"
    check(
        [{"id": evil, "document": f"It is {evil}.", "answer": f"It is. Not 12 {evil}."}],
        threshold=1,
        html=tmp_path / "page.html",
    )
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("mark").all_inner_texts() == [f"Not 12 {evil}."] and page.locator("mark b").inner_text() == "12"
    assert page.locator("dd span").inner_text() == f"It is {evil}." and page.locator("img, script").count() == 0


@pytest.mark.may_warn("constant guess")
def test_a_model_that_rejects_long_premises_is_pointed_to_the_option():
    data = [{"premise": f"Ship {at} sailed. " * 40, "hypothesis": "Ship sailed.", "label": "e"} for at in range(9)]
    data += [data[0] | {"hypothesis": "Ship 0."}, data[0] | {"hypothesis": "No boat.", "label": "non-entailment"}]

    def short_sighted(premise, hypothesis):
        return overlap(premise, hypothesis) if len(premise) < 100 else 0.0

    with pytest.warns(hans_eval.HansWarning, match="only 0 of the 10 entailed.*by_sentence=True"):
        hans_eval.run(lambda premise, hypothesis: short_sighted(premise, hypothesis) > 0.5, data=data)
    assert hans_eval.run(short_sighted, data=data, by_sentence=True).metrics["accuracy"] == 1


@pytest.mark.long
@pytest.mark.slow
def test_copied_answers_pass_and_an_invented_sentence_is_the_one_named(sets_server):
    draw = random.Random(0)
    documents = [text for text in hans_eval.load_set("wice-dev")["premise"] if len(text.split()) > 800]
    places, things = ("Oslo", "Lima", "Accra", "Hanoi", "Perth"), ("bridge", "museum", "stadium", "clinic")
    copied, invented, padded = [], [], []
    for document in documents:
        whole = [sentence for sentence in split_sentences(document) if re.fullmatch(r"[A-Z].{40,}\w\.", sentence)]
        if len(whole) < 3 or len(copied) == 25:
            continue
        sentences = draw.sample(whole, 3)
        copied.append((document, " ".join(sentences)))
        invented.append(f"The council of {draw.choice(places)} closed its {draw.choice(things)} after a fire.")
        sentences.insert(draw.randrange(4), invented[-1])
        padded.append((document, " ".join(sentences)))
    passed = check(copied, model=from_hub(MINILM), threshold=0.5).supported
    rows = check(padded, model=MINILM, threshold=0.5).rows
    named = sum(not row["supported"] and row["weakest_sentence"] == sentence for row, sentence in zip(rows, invented))
    print(f"{passed:.0%} of the copied answers pass, and {named} invented sentences are named.")
    assert len(copied) == 25 and passed >= 0.95 and named >= 0.95 * 25


@pytest.mark.long
@pytest.mark.slow
def test_minilm_ranks_real_answers_well(sets_server):
    report = hans_eval.run(from_hub(MINILM), data="qags-xsum", by_sentence=True, progress=False)
    assert report.to_dict()["auc"]["overall"] >= 0.77


@pytest.mark.parametrize("form", [lambda p: p, lambda p: {"entailment": p, "neutral": (1 - p) / 2, "c": (1 - p) / 2}])
def test_a_score_that_equals_the_threshold_reaches_it(form):
    for least in (hundredths / 100 for hundredths in range(1, 100)):

        def model(premise, hypothesis, least=least):
            return form(least if "wet" in hypothesis else least - 0.001)

        rows = hans_eval.check(model, "It rained.", ["It is wet.", "It is dry."], threshold=least, progress=False).rows
        assert [(row["supported"], row["sentences"][0]["supported"]) for row in rows] == [(True, True), (False, False)]
        assert rows[0]["score"] == least
        pairs = {"premise": ["It rained."] * 2, "hypothesis": ["It is wet.", "It is dry."], "label": ["e", "c"]}
        assert hans_eval.run(model, data=pairs, by_sentence=True, threshold=least, progress=False).headline == 1


def test_unnamed_columns_of_a_function_need_a_label_order():
    def contradiction_first(premise, hypothesis):
        return [-2.0, 4.0, -1.0] if hypothesis == premise else [4.0, -2.0, -1.0]

    arguments = (contradiction_first, "It rained.", ["It rained.", "It was dry."])
    assert refusal(hans_eval.check, *arguments, threshold=0.5).options == ["label_order"]
    rows = hans_eval.check(*arguments, threshold=0.5, label_order="c,e,n").rows
    assert [row["supported"] for row in rows] == [True, False]


@pytest.mark.parametrize(
    "documents", ["doc.txt", Path("doc"), "my notes.md", ["a/b.pdf"], [Path("doc.txt")], "https://example.org/faq"]
)
def test_the_name_of_a_file_is_not_taken_for_the_document(documents, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my notes.md").write_text("It rained.")
    assert "read_text" in refusal(hans_eval.check, lambda premise, hypothesis: 0.9, documents, ["It rained."])


def test_a_text_may_speak_of_a_file():
    result = hans_eval.check(lambda premise, hypothesis: 0.9, "It is in setup.txt", "setup.txt", threshold=0.5)
    assert result.supported == 1
