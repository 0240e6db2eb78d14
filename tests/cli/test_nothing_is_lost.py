import os
import subprocess
import sys

import pandas as pd
import pytest

import hans_eval
from tests.support.chat import PAIRS, oracle
from tests.support.data_sets import rows
from tests.support.predictions import OFFICIAL_LAYOUT, write


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seeds").mkdir()
    for name in ("seed1.csv", "seed2.csv", "seeds/a.csv", "seeds/b.csv"):
        write(tmp_path, OFFICIAL_LAYOUT, name)
    os.link("seed2.csv", "link.html")
    write(tmp_path, "<html>{premise} {hypothesis} yes or no?", "prompt.txt")
    write(tmp_path, "<html></html>", "seeds/page.html")
    hans_eval.generate(per_subcase=1, output="pairs.tsv")
    pd.DataFrame({"premise": range(50), "hypothesis": "h", "label": ["e", "c"] * 25}).to_csv("train.csv", index=False)
    pd.DataFrame(rows(300, cue="zebra")).to_csv("cued.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "score --html seed1.csv seed2.csv",
        "score seed2.csv --html link.html",
        "score seeds --html seeds/page.html",
        "compare seeds seeds --html seeds/a.csv",
        "run m --prompt prompt.txt --html prompt.txt",
        "run m --prompt prompt.txt --output prompt.txt",
        "run m --output seed1.csv",
        "run m --data pairs.tsv --output ./pairs.tsv",
        "run m --output new.csv --html new.csv",
        "generate --output prompt.txt",
        "audit train.csv --baselines majority --hard-output seed1.csv",
        "audit train.csv --hard-output train.csv",
    ],
)
def test_no_output_replaces_an_input_or_a_file_of_another_kind(cli, folder, command):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    result = cli(*command.split())
    assert result.status == 2 and "Choose another" in result.err
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@pytest.mark.parametrize(
    "command",
    [
        "score seed1.csv --html page.html",
        "generate --per-subcase 1 --output new.jsonl",
        "generate --per-subcase 2 --output pairs.tsv",
        *(f"audit cued.csv --baselines majority --hard-output hard.{ending}" for ending in ("csv", "json", "jsonl")),
        *(f"audit train.csv --baselines majority --sizes 20 --plot p.{ending}" for ending in ("png", "svg", "pdf")),
    ],
)
def test_a_command_can_be_repeated_until_its_output_is_edited(cli, folder, command):
    assert [cli(*command.split()).status for _ in range(2)] == [0, 0]
    output = folder / command.split()[-1]
    edited = output.read_bytes() + b"\n"
    output.write_bytes(edited)
    refused = cli(*command.split())
    assert refused.status == 2 and "--overwrite" in refused.err and output.read_bytes() == edited
    assert cli(*command.split(), "--overwrite").status == 0 and output.read_bytes() != edited


def test_generating_the_same_pairs_again_needs_no_receipt(cli, folder):
    (folder / "pairs.tsv").rename("moved.tsv")
    assert cli("generate", "--per-subcase", 2, "--output", "moved.tsv").status == 2
    assert cli("generate", "--per-subcase", 1, "--output", "moved.tsv").status == 0


def test_an_edited_run_is_refused_before_the_work_and_kept_if_overwritten(tmp_path):
    asked, output = [], tmp_path / "out.csv"

    def model(premise, hypothesis):
        asked.append(premise)
        return len(premise) > 40

    hans_eval.run(model, data=PAIRS, output=output)
    with pytest.raises(ValueError, match="not a page"):
        hans_eval.score(output).save_html(output)
    edited = output.read_text() + "\n"
    output.write_text(edited)
    asked.clear()
    with pytest.raises(ValueError, match="edited since"):
        hans_eval.run(model, data=PAIRS, output=output)
    assert not asked and list(tmp_path.iterdir()) == [output]
    hans_eval.run(model, data=PAIRS, output=output, overwrite=True)
    assert (tmp_path / "out.csv.bak").read_text() == edited


def test_python_does_not_put_a_page_over_predictions(folder):
    with pytest.raises(ValueError, match="not a page"):
        hans_eval.score("seed1.csv").save_html("seed1.csv")


@pytest.mark.may_warn("the backup of a run")
def test_every_replaced_run_is_kept_and_a_folder_of_seeds_ignores_those(tmp_path):
    def run(length):
        hans_eval.run(lambda premise, hypothesis: len(premise) > length, data=PAIRS, output=tmp_path / "out.csv")
        return (tmp_path / "out.csv").read_text()

    first, _, second, third = map(run, (40, 40, 50, 60))
    files = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert files == {"out.csv.bak": first, "out.csv.2.bak": second, "out.csv": third}
    hans_eval.score(tmp_path).save_html(tmp_path / "report.html")
    assert hans_eval.score(tmp_path).runs == [] and hans_eval.table(f"m={tmp_path}/*").systems[0].runs == 1
    assert any("backup" in text for text in hans_eval.score(*tmp_path.glob("out.*")).warnings)


def test_a_result_that_was_not_delivered_costs_no_second_run(cli, folder, monkeypatch):
    def full(text):
        raise OSError("No space left on device")

    with oracle() as (url, attempts):
        command = ("run", "m", "--endpoint", url, "--data", "pairs.tsv")
        with monkeypatch.context() as patch:
            patch.setattr("hans_eval.formats.delivery.print_result", full)
            failed = cli(*command)
        assert failed.status == 2 and "are saved" in failed.err
        assert "Accuracy 100.0%" in cli(*command).out and sum(attempts.values()) == 30
        assert "Resuming" not in cli(*command).err


def test_a_gate_on_a_key_that_the_data_lack_is_refused_before_any_request(cli, folder):
    hans_eval.generate(per_subcase=1, subcases="lexical_overlap", output="pairs.tsv")
    with oracle() as (url, attempts):
        result = cli("run", "m", "--endpoint", url, "--data", "pairs.tsv", "--fail-under", "sn_NP/S=0.5")
    assert result.status == 2 and "cannot be checked" in result.err and not attempts


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", "- <&-"])
def test_a_closed_or_full_stream_gives_one_line(folder, redirection):
    command = ["sh", "-c", f'"$0" -m hans_eval score seed1.csv {redirection}', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONUNBUFFERED": ""})
    assert done.returncode == 2 and done.stderr.startswith("error:") and done.stderr.count("\n") == 1
