"""The `hans-eval` command."""

import argparse
import io
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from hans_errors import HansError, Message
from hans_eval.cli.dispatch import call
from hans_eval.cli.flags import FLAGS
from hans_eval.cli.messages import in_flags, tell, tell_error
from hans_eval.cli.usage import COMMANDS, Command
from hans_eval.common.errors import GateError
from hans_eval.common.terminal import is_main_process, notify
from hans_eval.version import __version__

GATE_FAILED = 1
ERROR = 2
INTERRUPTED = 130


class _StoreOnce(argparse.Action):
    """argparse would keep the last value, and drop the others in silence."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, option: str | None = None
    ) -> None:
        if option and getattr(namespace, self.dest, self.default) is not self.default:
            parser.error(f"{option} takes one value, and was given twice: {getattr(namespace, self.dest)} and {values}")
        setattr(namespace, self.dest, values)


def _add_command(add_parser: Callable[..., argparse.ArgumentParser], name: str, command: Command) -> None:
    """Its help opens with an example. Its usage names only what has to be given."""
    known = FLAGS | dict(command.special_flags)
    flags = {flag: known[flag] for names in command.groups.values() for flag in names.split()}
    usage = ["hans-eval", name]
    for argument in command.arguments.values():
        usage.append(f"[{argument['metavar']}]" if argument.get("nargs") == "?" else argument["metavar"])
    usage += [f"{flag} {settings['metavar']}" for flag, settings in flags.items() if settings.get("required")]
    if flags:
        usage.append("[options]")
    example = f"hans-eval {name} {command.example}".strip()
    parser = add_parser(
        name,
        help=command.summary,
        usage=" ".join(usage),
        description=f"{command.summary[0].upper()}{command.summary[1:]}. For example:\n\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
        argument_default=argparse.SUPPRESS,  # a flag that is not given leaves its keyword at the default
    )
    parser.register("action", None, _StoreOnce)
    parser.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
    for keyword, argument in command.arguments.items():
        parser.add_argument(keyword, **argument)
    for title, names in command.groups.items():
        group = parser.add_argument_group(title)
        for flag in names.split():
            group.add_argument(flag, **flags[flag])


def build_parser() -> argparse.ArgumentParser:
    """The docs' command reference is made from it too."""
    parser = argparse.ArgumentParser(
        prog="hans-eval",
        description=f"Is NLI right for the right reasons? For example:\n\n  hans-eval run {COMMANDS['run'].example}",
        epilog="Each command has its own --help. Exit status: 0 done, 1 a gate failed, 2 an error.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hans-eval {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        _add_command(commands.add_parser, name, command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    keywords = vars(build_parser().parse_args(arguments))
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, print would write warnings among the results
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a redirected report in its own code page.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")

    try:
        with in_flags():
            call(keywords.pop("command"), keywords)
    except GateError as error:
        for failure in error.failures:
            tell("gate failed", failure)
        return GATE_FAILED if is_main_process() else 0  # or a launcher would stop the first before it has said why
    except BrokenPipeError:  # as in `| head`
        return ERROR
    except (HansError, OSError) as error:
        tell_error(error.message if isinstance(error, HansError) else Message(str(error)))
        return ERROR
    except MemoryError:
        notify("error: There is not enough memory for this input. Keep only the columns that are needed.")
        return ERROR
    except KeyboardInterrupt:
        notify("Interrupted.")
        return INTERRUPTED
    except Exception:  # a bug: show it, but do not exit with the status of a failed gate
        traceback.print_exc()
        return ERROR
    return 0
