import csv
import errno
import json
import os

import pytest

import hans_eval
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
