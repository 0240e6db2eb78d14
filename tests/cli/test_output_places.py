import json
import stat
import sys
from pathlib import Path

import pytest

import hans_eval
from hans_eval.common.storage import make_backup, write_file
from tests.support.data_sets import PLAIN_SENTENCES, rows

needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")
AUDIT = "audit train.jsonl --baselines majority"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("seeds", "docs", "set"):
        Path(name).mkdir()
    labels = "\n".join(pair.label for pair in hans_eval.generate(per_subcase=1, output="pairs.jsonl"))
    for name in ("seeds/a.txt", "seeds/b.txt", "said.txt"):
        Path(name).write_text(labels)
    for name in ("train.jsonl", "set/train.jsonl"):
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows(90)))
    Path("docs/notes.txt").write_text("\n".join(PLAIN_SENTENCES))
    Path("template.txt").write_text("{premise} {hypothesis}")
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        (f"{AUDIT} --hans --data mine=pairs.jsonl --filter-output pairs.jsonl", "also used as"),
        (f"{AUDIT} --hans --data mine=pairs.jsonl --html pairs.jsonl", "also used as"),
        (f"{AUDIT} --eval set:train --hard-output set/train.jsonl", "is in set"),
        ("audit set:train --row-output set/train.jsonl", "is in set"),
        ("score seeds/*.txt --data pairs.jsonl --html seeds/a.txt", "also used as"),
        ("score said.txt --data mine=set:train --html set/train.jsonl", "is in set"),
        ("compare said.txt seeds/* --data pairs.jsonl --html seeds/b.txt", "also used as"),
        ("probe set:train --output set/train.jsonl", "is in set"),
        ("probe docs --model m --input-template template.txt --output template.txt", "also used as"),
        ("probe docs --output docs/traps.txt", "would be read as one of the documents"),
        ("mend m --keep set/train.jsonl --output set", "which this command reads"),
        ("mend m --keep set --output set", "which this command reads"),
        ("mend m --keep train.jsonl --text docs --output docs/mended", "would be read as one of the documents"),
        ("mend m --keep train.jsonl --output -", "standard output"),
        ("generate --per-subcase 1 --output -", "standard output"),
        ("generate --per-subcase 1 --output new/", "new/ is a folder"),
        ("generate --per-subcase 1 --output new.tsv/.", "is a folder"),
        ("run m --data pairs.jsonl --output new/", "new/ is a folder"),
        ("score said.txt --data pairs.jsonl --html -", "standard output"),
        ("export - --data generated", "standard output"),
    ],
)
def test_a_bad_place_is_refused_even_with_overwrite(cli, folder, command, problem):
    before = contents(folder)
    refused = cli(*command.split(), "--overwrite")
    assert refused.status == 2 and problem in refused.err
    assert contents(folder) == before


@pytest.mark.parametrize(
    "predictions", [("said.txt", "seeds/a.txt"), ["said.txt"] * 150 + ["seeds/a.txt"], {"pairs": ["seeds/a.txt"]}]
)
def test_files_in_a_collection_are_inputs_too(folder, predictions):
    with pytest.raises(hans_eval.HansError, match="also used as"):
        hans_eval.score(predictions, data="pairs.jsonl", html="seeds/a.txt", overwrite=True)


def test_a_page_beside_the_runs_of_a_pattern_can_be_written_again(cli, folder):
    command = ("score", "seeds/*", "--data", "pairs.jsonl", "--html", "seeds/report.html")
    assert cli(*command).status == cli(*command).status == 0


@needs_unix
@pytest.mark.parametrize("output", ["said.txt", "seeds/c.txt"])
def test_a_file_that_a_folder_links_to_is_an_input(cli, folder, output):
    Path("seeds/c.txt").symlink_to("../said.txt")
    assert "is in seeds" in cli("score", "seeds", "--data", "pairs.jsonl", "--html", output, "--overwrite").err


def test_probes_among_documents_are_never_read_as_text(cli, folder):
    assert cli("probe", "docs/notes.txt", "--output", "docs/traps.txt").status == 0
    refused = cli("probe", "docs")
    assert refused.status == 2 and "traps.txt holds pairs" in refused.err


@needs_unix
@pytest.mark.parametrize(
    "command", ["generate --per-subcase 1 --output", "mend m --keep train.jsonl --output", "export --data generated"]
)
def test_a_loop_of_links_is_an_error(cli, folder, command):
    Path("loop").symlink_to("loop")
    refused = cli(*command.split(), "loop")
    assert refused.status == 2 and "loop of links" in refused.err and "Traceback" not in refused.err


@needs_unix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_file_keeps_its_mode_while_it_is_written_and_in_its_backup(tmp_path, mode):
    path = tmp_path / "private.csv"
    path.write_text("old")
    path.chmod(mode)
    modes = []

    def parts():
        modes.extend(scratch.stat().st_mode for scratch in tmp_path.glob("*.tmp"))
        yield "new"

    backup = make_backup(path)
    write_file(path, parts())
    assert list(map(stat.S_IMODE, [*modes, path.stat().st_mode, backup.stat().st_mode])) == [mode] * 3


def test_a_new_file_has_the_usual_mode(tmp_path):
    write_file(tmp_path / "ours", "text")
    (tmp_path / "usual").touch()
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_a_plot_has_the_same_bytes_on_another_day(cli, folder, monkeypatch, ending):
    for day in (1, 2):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86_400))
        assert cli("table", "said.txt", "--data", "pairs.jsonl", "--plot", f"{day}.{ending}").status == 0
    assert Path(f"1.{ending}").read_bytes() == Path(f"2.{ending}").read_bytes()


@pytest.mark.may_warn("same predictions", "pairs")
@pytest.mark.parametrize(
    "command",
    [
        "score seeds",
        "score seeds/a.txt seeds/b.txt REPORTS",
        "compare seeds seeds",
        "table seeds --plot seeds/bars.SVG",
        "table seeds/a.txt seeds/b.txt REPORTS --plot seeds/bars.png",
    ],
)
def test_a_command_can_be_repeated_with_its_report_among_the_runs(cli, folder, command):
    def output():
        as_a_shell_lists_them = " ".join(str(path) for path in Path("seeds").iterdir() if path.suffix != ".txt")
        words = command.replace("REPORTS", as_a_shell_lists_them).split()
        done = cli(*words, "--data", "pairs.jsonl", "--html", "seeds/report.html", "--format", "json")
        assert done.status == 0, done.err
        return done.out

    assert output() == output()


@needs_unix
def test_the_unfinished_run_of_a_private_file_is_private(folder):
    calls = []

    def stops_soon(premises, hypotheses):
        calls.append(premises)
        if len(calls) > 3:
            raise KeyboardInterrupt
        return ["entailment"] * len(premises)

    Path("run.csv").touch(mode=0o600)
    with pytest.raises(KeyboardInterrupt):
        hans_eval.run(stops_soon, data="pairs.jsonl", batch_size=2, output="run.csv", progress=False)
    assert stat.S_IMODE(Path("run.csv.partial").stat().st_mode) == 0o600
