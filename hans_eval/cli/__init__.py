"""The `hans-eval` command."""

import argparse
import io
import sys
import traceback
from collections.abc import Collection, Sequence
from typing import Any

from hans_errors import HansError, Message
from hans_eval.cli import flags
from hans_eval.cli.commands import call
from hans_eval.cli.messages import in_flags, tell, tell_error
from hans_eval.errors import GateError
from hans_eval.terminal import is_main_process, notify
from hans_eval.version import __version__

COMMANDS = {
    "score": "score prediction files",
    "run": "run a model on HANS and score it",
    "compare": "test a candidate against a baseline",
    "table": "make a paper's table and figure from many systems",
    "sets": "list the named sets and suites",
    "check": "check answers against their documents, sentence by sentence",
    "probe": "set HANS's traps in your own text",
    "audit": "look for annotation artifacts in an NLI data set",
    "mend": "train a classifier out of its shortcuts, and show the gain and the cost",
    "generate": "write fresh HANS-style pairs",
    "export": "write the evaluate metric and the data set to a folder",
    "publish": "upload the metric, the Space and the data set to the Hub",
    "tasks": "print the folder for lm_eval's --include_path",
    "app": "open the web app",
}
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


def build_parser(with_flags: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """A command's flags load its libraries. The docs' command reference is made from the whole parser."""
    parser = argparse.ArgumentParser(
        prog="hans-eval",
        description="Is it right for the right reasons? Score NLI models on HANS, and audit NLI data sets.",
        epilog="Exit status: 0 done, 1 a gate failed, 2 an error.",
    )
    parser.add_argument("--version", action="version", version=f"hans-eval {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,  # a flag that is not given leaves its keyword at the default
        )
        command.register("action", None, _StoreOnce)
        if name in with_flags:
            getattr(flags, name)(command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    keywords = vars(build_parser(arguments[:1]).parse_args(arguments))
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
