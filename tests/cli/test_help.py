import shlex

import pytest

from hans_eval.cli import build_parser, main
from hans_eval.cli.flags import FLAGS
from hans_eval.cli.usage import COMMANDS
from hans_eval.commands.audit.findings import BASELINES
from hans_eval.commands.mend.schedule import Schedule
from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE
from hans_eval.models.chat.endpoint import Endpoint


@pytest.mark.parametrize("command", COMMANDS)
def test_help_opens_with_an_example_that_parses_and_then_the_common_options(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage, _, example, *groups = capsys.readouterr().out.split("\n\n")
    assert len(usage) < 80 and build_parser().parse_args(shlex.split(example)[1:]).command == command
    titles = [group.partition(":")[0] for group in groups if "\n  --" in group]
    assert titles[:1] == ([] if command == "tasks" else ["common options"])


def test_the_defaults_in_the_help_are_the_real_ones():
    defaults = {
        "--concurrency": Endpoint.concurrency,
        "--timeout": Endpoint.timeout,
        "--retries": Endpoint.retries,
        "--steps": Schedule.steps,
        "--learning-rate": Schedule.learning_rate,
        "--per-subcase": DEFAULT_PER_SUBCASE,
        "--baselines": f"all of {', '.join(BASELINES)}",
    }
    assert {flag: FLAGS[flag]["help"].partition("default: ")[2] for flag in defaults} == {
        flag: str(value) for flag, value in defaults.items()
    }


def test_every_flag_is_used_by_a_command():
    assert set(FLAGS) <= {
        flag for command in COMMANDS.values() for flags in command.groups.values() for flag in flags.split()
    }
