import argparse
import inspect

import pytest

import hans_eval
from hans_eval.cli import build_parser
from hans_eval.cli.dispatch import function_of
from hans_eval.cli.usage import COMMANDS

PAIRS = hans_eval.generate(per_subcase=1)
HALF_FOOLED = ["entailment" if pair.heuristic == "constituent" else pair.label for pair in PAIRS]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_flag_is_a_keyword_of_the_commands_function(command):
    parser = build_parser()._subparsers._group_actions[0].choices[command]
    parameters = inspect.signature(function_of(command)).parameters
    for action in parser._actions[1:]:  # after --help
        if action.dest == "inputs":
            assert any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters.values())
            continue
        assert action.dest in parameters
        flag = action.dest.replace("_", "-").replace("source", "from")
        assert action.option_strings in ([], [f"--no-{flag}" if action.const is False else f"--{flag}"])
        assert action.default == argparse.SUPPRESS or action.dest == "format"


def test_a_failed_gate_raises_with_the_result_after_it_is_delivered(tmp_path, capsys):
    page = tmp_path / "report.html"
    with pytest.raises(hans_eval.GateError, match=r"accuracy is 0\.8333333, below 0\.9") as caught:
        hans_eval.score(HALF_FOOLED, data=PAIRS, fail_under="accuracy=90%", format="csv", html=page)
    report = caught.value.result
    assert (capsys.readouterr().out, page.read_text()) == (report.render("csv"), report.render("html"))
    assert hans_eval.score(HALF_FOOLED, data=PAIRS, fail_under={"accuracy": 0.8}) == report
    assert capsys.readouterr().out == ""


def test_a_gate_is_never_met_on_the_fallback_data():
    with pytest.raises(hans_eval.HansError, match="Could not download"):
        hans_eval.run(lambda premise, hypothesis: True, fail_under="accuracy=0.1")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"prediction_column": "x"}, "prediction_column"),
        ({"id_column": "x"}, "id_column"),
        ({"details": True}, "format"),
    ],
)
def test_an_option_that_cannot_apply_to_a_list_is_an_error(options, named):
    calls = [
        lambda: hans_eval.score(HALF_FOOLED, data=PAIRS, **options),
        lambda: hans_eval.compare(HALF_FOOLED, HALF_FOOLED, data=PAIRS, **options),
        lambda: hans_eval.table({"one": HALF_FOOLED}, data=PAIRS, **options),
    ]
    for call in calls:
        with pytest.raises(hans_eval.HansError) as caught:
            call()
        assert named in caught.value.message.options


@pytest.mark.parametrize(
    "options",
    [{"concurrency": 2}, {"request": "{}"}, {"truncate": True}, {"device": 0}, {"shots": 2}, {"plain": True}],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_cannot_apply_to_a_function_is_an_error(options):
    with pytest.raises(hans_eval.HansError) as caught:
        hans_eval.run(lambda premise, hypothesis: True, data=PAIRS, **options)
    assert next(iter(options)) in caught.value.message.options


def test_a_group_is_found_in_either_encoding_of_its_accent():
    rows = [
        {"premise": f"p{at}", "hypothesis": "h", "label": label, "subcase": group}
        for group in ("caf\u00e9", "tea")
        for at, label in enumerate(("entailment", "neutral"))
    ]

    def model(premise, hypothesis):
        return premise == "p0"

    report = hans_eval.run(model, data=rows, subcases=" cafe\u0301", fail_under="cafe\u0301=1", progress=False)
    assert report.n == 2 and report.metrics["caf\u00e9"] == 1


@pytest.mark.parametrize("progress", [False, True])
def test_no_bar_is_drawn_without_progress(tiny_bert, capfd, progress):
    from transformers.utils import logging

    capfd.readouterr()
    hans_eval.run(tiny_bert, data=PAIRS, progress=progress)
    shown = capfd.readouterr().err
    assert ("Loading weights" in shown) is progress and bool(shown) is progress
    assert logging.is_progress_bar_enabled()
