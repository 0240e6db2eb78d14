import json
from collections import Counter
from itertools import pairwise

import pytest

import hans_eval
from hans_eval import HansError
from tests.support.environments import ROOT
from tests.support.rating import label, pipeline, read_sheet, save_sheet, write_lines


@pytest.fixture
def one(tmp_path):
    return pipeline(tmp_path)


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "sheet.csv"


def test_it_has_two_of_each_verdict_and_the_rest_in_proportion_and_hides_them(one, sheet, cli):
    result = cli("rate", one.verdicts, "--data", one.data, "--to-label", sheet, "--sample", 86)
    assert result.status == 0 and "86 new" in result.out and "--labels" in result.out
    rows = read_sheet(sheet)
    assert list(rows[0]) == ["code", "id", "question", "document", "answer", "supported"]
    verdicts = [one.verdict_of[row["id"]] for row in rows]
    assert Counter(verdicts) == {"supported": 22, "unsupported": 32, "unconfirmed": 32}
    assert sum(first != second for first, second in pairwise(verdicts)) > 40
    for row in rows:
        assert row == one.answers[int(row["id"])] | {"id": row["id"], "code": row["code"], "supported": ""}


def test_each_answer_of_a_verdict_is_drawn_as_often(tmp_path):
    few = pipeline(tmp_path, counts={"supported": (4, 4)})
    drawn = Counter()
    for seed in range(120):
        hans_eval.rate(few.verdicts, data=few.data, to_label=tmp_path / f"{seed}.csv", sample=2, seed=seed)
        drawn.update(row["id"] for row in read_sheet(tmp_path / f"{seed}.csv"))
    assert len(drawn) == 8 and 15 <= min(drawn.values()) <= max(drawn.values()) <= 45


def test_two_pipelines_get_codes_that_trace_in_either_order(tmp_path, one, sheet, cli):
    two = pipeline(tmp_path, "two", {"supported": (390, 10)})
    assert cli("rate", one.verdicts, two.verdicts, "--data", one.data, two.data, "--to-label", sheet).status == 0
    rows = label(sheet)
    assert len({row["id"] for row in rows}) == 200 and all(row["id"] == row["code"] for row in rows)
    assert 30 < sum(" one " in row["answer"] for row in rows[:100]) < 70
    save_sheet(sheet, [{"id": row["id"], "supported": row["supported"]} for row in rows])
    forward = hans_eval.rate(one.verdicts, two.verdicts, labels=sheet)
    assert forward.difference.interval[0] > 0.15 and forward.baseline.labelled == 100
    assert hans_eval.rate(two.verdicts, one.verdicts, labels=sheet).difference.delta == -forward.difference.delta


def test_pipelines_with_the_same_verdicts_are_told_apart(tmp_path, sheet):
    bad, good = (pipeline(tmp_path, name, {"unconfirmed": n}) for name, n in {"bad": (0, 9), "good": (9, 0)}.items())
    hans_eval.rate(bad.verdicts, good.verdicts, data=[bad.data, good.data], to_label=sheet)
    label(sheet)
    assert hans_eval.rate(good.verdicts, bad.verdicts, labels=sheet).difference.delta == -1


@pytest.mark.parametrize("overwrite", [False, True])
def test_asking_for_more_adds_rows_and_keeps_labels_and_notes(one, sheet, overwrite):
    hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=30)
    rows = [row | {"My note": f"seen {at}"} for at, row in enumerate(label(sheet, 20))][::-1]
    edited = save_sheet(sheet, rows, delimiter=";").read_bytes()
    result = hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=86, overwrite=overwrite)
    assert (result.rows, result.added, result.labelled) == (86, 56, 20)
    now = read_sheet(sheet)
    assert now[:30] == rows and len({row["id"] for row in now}) == 86
    assert sorted(Counter(one.verdict_of[row["id"]] for row in now).values()) == [22, 32, 32]
    assert sheet.with_suffix(".csv.bak").read_bytes() == edited
    before = sheet.read_bytes()
    assert not hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=10, overwrite=overwrite).added
    assert sheet.read_bytes() == before


def test_a_second_sheet_leaves_out_the_rows_of_the_first(one, sheet, tmp_path):
    hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=30)
    first = label(sheet)
    hans_eval.rate(one.verdicts, data=one.data, labels=sheet, to_label=tmp_path / "more.csv", sample=400)
    assert len({row["id"] for row in first + label(tmp_path / "more.csv")}) == 400
    assert hans_eval.rate(one.verdicts, labels=[sheet, tmp_path / "more.csv"]).interval == (255 / 400, 255 / 400)


@pytest.mark.parametrize(
    "content",
    [
        b"My notes\n",
        b"id,supported\n9999,yes\n",
        b"id,supported,note\n1,yes,caf\xe9\n",
        b"id,supported,a,a\n1,no,b,c\n",
    ],
)
def test_a_file_that_cannot_gain_rows_is_never_replaced(one, sheet, content):
    sheet.write_bytes(content)
    with pytest.raises(HansError, match="never replaced"):
        hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, overwrite=True)
    assert sheet.read_bytes() == content


def test_a_sheet_replaces_no_input(one):
    for name in (one.data, one.verdicts):
        with pytest.raises(HansError, match="also used"):
            hans_eval.rate(one.verdicts, data=one.data, to_label=name)


def test_text_stays_text_and_a_long_document_goes_on_in_more_cells(sheet):
    documents = ["-" + "word " * 20_000 + "end", "\U0001f600" * 20_000, ['One, "two".\n3', "Caf\u00e9"]]
    answers = {"id": ["=1+1", "007", "1-2"], "document": documents, "answer": ["=cmd() yes", "@home no", "+1 yes"]}
    verdicts = {"id": answers["id"], "verdict": ["pass"] * 3}
    hans_eval.rate(verdicts, data=answers, to_label=sheet)
    assert sheet.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = sorted(label(sheet), key=lambda row: row["id"])
    cells = [cell for row in rows for cell in row.values()]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    wholes = ["".join(cell for name, cell in row.items() if name.startswith("document")) for row in rows]
    assert wholes == ["'" + documents[0], documents[1], "\n\n".join(documents[2])]
    assert list(rows[0])[3:8] == ["document", "document_2", "document_3", "document_4", "answer"]
    rows[1]["id"], rows[2]["id"] = "7", "02-Jan"  # as Excel saves them
    assert hans_eval.rate(verdicts, labels=save_sheet(sheet, rows)).supported == 2 / 3


def test_another_pipelines_answers_under_the_same_ids_are_refused(sheet):
    def checked(answer):
        rows = [("It costs 5 euros. | Pool | 2 |", answer)] * 4
        return hans_eval.check(lambda premise, hypothesis: 0.9, rows, progress=False), rows

    (old, old_answers), (new, new_answers) = checked("It costs 6 euros."), checked("|Item|Price|\n|-|-|\n|Pool|2|")
    with pytest.raises(HansError, match="about other answers"):
        hans_eval.rate(old, new, data=[new_answers, old_answers], to_label=sheet)
    assert hans_eval.rate(old, new, data=[old_answers, new_answers], to_label=sheet).rows == 8


def test_answers_that_lack_an_id_are_refused(one, sheet):
    with pytest.raises(HansError, match=r'lacks 1 of the ids .* "0"'):
        hans_eval.rate(one.verdicts, data=write_lines(one.data, one.answers[1:]), to_label=sheet)
    assert not sheet.exists()


def test_a_sheet_as_json_lines_gains_rows_too(one, tmp_path):
    sheet = tmp_path / "sheet.jsonl"
    hans_eval.rate(one.verdicts, data=one.data, to_label=sheet, sample=10)
    rows = [json.loads(line) | {"supported": True} for line in sheet.read_text().splitlines()]
    hans_eval.rate(one.verdicts, data=one.data, to_label=write_lines(sheet, rows), sample=12)
    assert [json.loads(line) for line in sheet.read_text().splitlines()][:-2] == rows


def test_a_released_sheet_is_still_traced():
    released = ROOT / "tests" / "released"
    result = hans_eval.rate(released / "check_format_1.jsonl", labels=released / "sheet_format_1.csv")
    assert (result.labelled, result.supported) == (3, 1 / 3)
