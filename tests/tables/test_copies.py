import csv
import errno
import json
import math
import os

import numpy as np
import pytest

import hans_eval
from hans_eval.data.nli import open_table
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.write_rows import lines_in
from tests.support.data_sets import rows

OPTIONS = {"baselines": "majority", "progress": False}
CLEAN = [
    {name: text.replace(" ,", "") for name, text in row.items()} for row in rows(90)
]  # so the filter keeps every row


def copy(folder, source_name, content, copy_name):
    (folder / source_name).write_bytes(content.encode())
    hans_eval.audit(folder / source_name, filter_output=folder / copy_name, **OPTIONS)
    return folder / copy_name


def records():
    extras = [{"note": "-5\rdegrees", "tags": ["é", 1.10]}, {}, {"note": None}]
    return [{**row, "premise": f"- {row['premise']}", **extras[at % 3]} for at, row in enumerate(CLEAN)]


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("set.csv", "premise,hypothesis,label,n,n\r\n", '-{premise},={hypothesis},{label},007," a\rb\r\n""c"""\r\n'),
        ("set.csv", "premise;hypothesis;label;n\n", "{premise};{hypothesis};{label};1,50\n"),
        ("set.tsv", "premise\thypothesis\tlabel\n", '"{premise}\t@{hypothesis}\t{label}\n'),
        ("set.jsonl", "", '{{"premise":"{premise}", "hypothesis":"{hypothesis}", "label":"{label}", "é":1.10}}\n'),
    ],
)
def test_a_copy_in_the_same_format_has_the_same_bytes(tmp_path, name, head, line):
    content = head + "".join(line.format(**row) for row in CLEAN)
    unlabelled = line.format(**CLEAN[0] | {"label": "-"})
    assert copy(tmp_path, name, content + unlabelled, f"kept-{name}").read_bytes() == content.encode()


def test_a_copy_in_another_format_has_the_same_values(tmp_path):
    content = json.dumps(records())
    assert list(map(json.loads, copy(tmp_path, "set.json", content, "kept.jsonl").open())) == records()
    with copy(tmp_path, "set.json", content, "kept.csv").open(newline="") as stream:
        found = list(csv.DictReader(stream))
    assert [row["premise"] for row in found] == [row["premise"] for row in records()]
    assert (found[0]["note"], json.loads(found[0]["tags"])) == ("-5\rdegrees", ["é", 1.1])


def test_a_format_that_would_lose_a_column_is_refused(tmp_path):
    content = "premise,hypothesis,label,n,n\n" + "".join(
        "{premise},{hypothesis},{label},1,2\n".format(**r) for r in CLEAN
    )
    with pytest.raises(hans_eval.HansError, match='two columns named "n"'):
        copy(tmp_path, "set.csv", content, "kept.jsonl")


def test_only_our_own_unedited_copy_is_replaced_unasked(tmp_path):
    content = "".join(json.dumps(row) + "\n" for row in CLEAN)
    (tmp_path / "test.jsonl").write_text(content[: content.index("\n") + 1])
    kept = copy(tmp_path, "set.jsonl", content, "kept.jsonl")
    assert copy(tmp_path, "set.jsonl", content, "kept.jsonl").read_text() == content
    kept.write_text(content + content)
    for name in ("test.jsonl", "kept.jsonl"):
        before = (tmp_path / name).read_text()
        with pytest.raises(hans_eval.HansError, match="overwrite=True"):
            copy(tmp_path, "set.jsonl", content, name)
        assert (tmp_path / name).read_text() == before
    hans_eval.audit(tmp_path / "set.jsonl", filter_output=kept, overwrite=True, **OPTIONS)
    assert kept.read_text() == content
    with pytest.raises(hans_eval.HansError, match="also used as"):
        hans_eval.audit(kept, filter_output=kept, overwrite=True, **OPTIONS)


@pytest.mark.parametrize(
    ("name", "content", "command"),
    [
        ("mine.html", "<!doctype html><p>Mine", ["score", "said.txt", "--data", "pairs.tsv", "--html"]),
        ("mine.svg", '<?xml version="1.0"?><svg/>', ["table", "said.txt", "--data", "pairs.tsv", "--plot"]),
        ("mine.tsv", "gold_label\tsentence1\n", ["generate", "--per-subcase", 1, "--output"]),
    ],
)
def test_every_output_asks_before_it_replaces_a_file_of_its_kind(cli, tmp_path, monkeypatch, name, content, command):
    monkeypatch.chdir(tmp_path)
    pairs = hans_eval.generate(per_subcase=1, output="pairs.tsv")
    (tmp_path / "said.txt").write_text("\n".join(pair.label for pair in pairs))
    (tmp_path / name).write_text(content)
    assert "--overwrite" in cli(*command, name).err and (tmp_path / name).read_text() == content
    assert cli(*command, name, "--overwrite").status == cli(*command, name).status == 0
    assert (tmp_path / name).read_text() != content


def test_a_disk_error_names_the_file(cli, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    done = cli("generate", "--per-subcase", 1, "--output", tmp_path / "pairs.tsv")
    assert done.status == 2 and f"No space left on device: '{tmp_path / 'pairs.tsv'}'" in done.err
    assert not list(tmp_path.iterdir())


def read_back(path):
    table = open_table(path, SetOptions())
    return [dict(zip(table.header, row)) for row in zip(*table.columns)]


@pytest.mark.parametrize(
    ("head", "line", "code", "note"),
    [
        (
            "premise,hypothesis,label,code,note",
            '{premise},{hypothesis},{label},  pass,"x\r\ny\rz"',
            "  pass",
            "x\r\ny\rz",
        ),
        ("premise;hypothesis;label;code;note", '{premise};{hypothesis};{label}; 1;" ""a"" "', " 1", ' "a" '),
        ("premise, hypothesis, label, code, note", "{premise}, {hypothesis}, {label}, pass, x", "pass", "x"),
        ("premise,hypothesis,label,code,note", '{premise}, {hypothesis}, {label}, pass, " x, y"', "pass", " x, y"),
        ("premise\thypothesis\tlabel\tcode\tnote", '{premise}\t{hypothesis}\t{label}\t  pass\t"x', "  pass", '"x'),
    ],
)
def test_a_copy_keeps_spaces_and_line_ends_but_no_padding(tmp_path, head, line, code, note):
    content = "\r\n".join([head, *(line.format(**row) for row in CLEAN), ""])
    kept = copy(tmp_path, "set.txt", content, "kept.jsonl")
    assert list(map(json.loads, kept.open())) == [row | {"code": code, "note": note} for row in CLEAN]


@pytest.mark.parametrize("note", ['"say ""hi"""', '""', '"yes"', '"open'])
def test_quote_marks_in_a_tsv_are_read_back_as_they_were(tmp_path, note):
    noted = [row | {"note": note} for row in CLEAN]
    assert read_back(copy(tmp_path, "set.json", json.dumps(noted), "kept.tsv")) == noted


def test_a_tsv_stays_quoted_without_the_row_that_showed_it(tmp_path):
    lines = ['{premise}\t{hypothesis}\t{label}\t"yes"\n'.format(**row) for row in CLEAN]
    content = "".join(["premise\thypothesis\tlabel\tnote\n", *lines, 'p\th\t-\t"a ""b"""\n'])
    assert read_back(copy(tmp_path, "set.tsv", content, "kept.tsv")) == [row | {"note": "yes"} for row in CLEAN]


def test_rows_that_are_written_as_they_come_cannot_look_quoted():
    with pytest.raises(hans_eval.HansError, match=r"other text.*\.jsonl"):
        list(lines_in("tsv", ["premise"], [['"He said ""no""."']]))


def test_nan_is_null_in_json_and_an_array_is_whole_in_csv(tmp_path):
    noted = [row | {"score": math.nan, "scores": np.r_[np.arange(1200.0), math.nan]} for row in CLEAN]
    whole = [*range(1200), None]
    for name in ("kept.jsonl", "kept.csv"):
        hans_eval.audit(noted, filter_output=tmp_path / name, **OPTIONS)
    assert read_back(tmp_path / "kept.jsonl")[0] == CLEAN[0] | {"score": None, "scores": whole}
    assert json.loads(read_back(tmp_path / "kept.csv")[0]["scores"]) == whole


@pytest.mark.parametrize(
    ("value", "name", "problem"),
    [
        (b"\x89PNG", "kept.csv", "is not text"),
        ({"bytes": b"\x89PNG"}, "kept.jsonl", "is not text"),
        ([1.0, math.inf], "kept.json", "has an infinite number"),
        ("cut \ud83d", "kept.csv", "has half of a Unicode character"),
    ],
)
def test_a_value_that_a_format_cannot_hold_is_refused(tmp_path, value, name, problem):
    noted = [row | {"extra": value if at == 7 else None} for at, row in enumerate(CLEAN)]
    with pytest.raises(hans_eval.HansError, match=f"index 7: .* in extra {problem}"):
        hans_eval.audit(noted, filter_output=tmp_path / name, **OPTIONS)
    assert not list(tmp_path.iterdir())


def test_fields_beyond_the_header_are_not_dropped_from_a_copy(tmp_path):
    lines = ["{premise},{hypothesis},{label}\n".format(**row) for row in CLEAN]
    content = "".join(["premise,hypothesis,label\n", *lines, "p,h,neutral,a remark\n"])
    with pytest.raises(hans_eval.HansError, match=r"line 92: .*more fields.*\.csv"):
        copy(tmp_path, "set.csv", content, "kept.jsonl")
