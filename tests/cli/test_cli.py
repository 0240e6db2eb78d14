import sys

import pytest

from hans_eval.cli import main
from hans_eval.cli.usage import COMMANDS
from tests.support.environments import call
from tests.support.predictions import ACCURACY, OFFICIAL_LAYOUT, lines, write


@pytest.fixture
def predictions(tmp_path):
    return write(tmp_path, OFFICIAL_LAYOUT)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"hans-eval {command}" in capsys.readouterr().out


def test_json_has_the_promised_fields(cli, predictions):
    result = cli("score", predictions, "--format", "json").json()
    assert {"format_version", "signature", "warnings", "data", "n", "metrics", "intervals"} <= result.keys()
    assert (result["data"], result["n"], result["metrics"]["accuracy"]) == ("official", 30_000, ACCURACY)


@pytest.mark.parametrize(
    ("gates", "status", "message"),
    [
        ([f"accuracy={ACCURACY}", "sn_NP/S=10%"], 0, ""),
        (["accuracy=0.1", "ln_passive=0.99"], 1, "gate failed: ln_passive"),
        (["accuracy=0.99", "accuracy=0.1"], 1, "below 0.99"),
        (["acuracy=0.1"], 2, "such as accuracy"),
        (["accuracy=55"], 2, "from 0 to 1"),
        (["accuracy=nan"], 2, "from 0 to 1"),
        (["accuracy"], 2, "KEY=VALUE"),
    ],
)
def test_gates(cli, predictions, gates, status, message):
    result = cli("score", predictions, *(f"--fail-under={gate}" for gate in gates))
    assert result.status == status and message in result.err
    assert ("Accuracy" in result.out) == (status < 2)


def test_gates_refuse_a_partial_file(cli, tmp_path):
    path = write(tmp_path, lines("ex{i},{label}", rows=range(5000, 9000)))
    result = cli("score", path, "--partial", "--fail-under", "accuracy=0.1")
    assert result.status == 2 and "partial" in result.err


def test_an_error_is_one_line(cli, tmp_path):
    result = cli("score", tmp_path / "missing.csv")
    assert (result.status, result.out) == (2, "") and result.err.startswith("error: Cannot read")


def test_an_output_never_replaces_an_input(cli, predictions):
    assert cli("score", predictions, "--html", predictions).status == 2
    assert predictions.read_text() == OFFICIAL_LAYOUT


def test_score_imports_no_heavy_library(predictions):
    script = "import sys; from hans_eval.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    loaded = set(call(sys.executable, "-c", script, "score", predictions).stderr.split())
    heavy = {"evaluate", "datasets", "pandas", "torch", "gradio", "sklearn", "spacy", "scipy", "requests", "matplotlib"}
    assert "hans_scoring" in loaded and not loaded & heavy


def test_a_pattern_that_the_shell_left_is_expanded(cli, tmp_path):
    for name in ("a.csv", "b.csv"):
        write(tmp_path, OFFICIAL_LAYOUT, name)
    assert len(cli("score", tmp_path / "*.csv", "--format", "json").json()["runs"]) == 2


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path):
    path = write(tmp_path, OFFICIAL_LAYOUT, "\u5bd2.csv")
    assert (
        path.name in call(sys.executable, "-m", "hans_eval", "score", path, env={"PYTHONIOENCODING": "cp1252"}).stdout
    )
