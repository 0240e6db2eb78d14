"""A command is one call of the Python function of its name, with each flag as a keyword."""

from collections.abc import Mapping
from typing import Any

import hans_eval
from hans_eval.common.errors import counted
from hans_eval.common.terminal import notify, print_result


def function_of(command: str) -> Any:
    return getattr(hans_eval, "launch_app" if command == "app" else command)


def _announce(command: str, keywords: Mapping[str, Any], returned: Any) -> None:
    """What no report says."""
    if command == "generate":
        notify(f"Wrote {len(returned):,} generated pairs to {keywords['output']}.")
    elif command == "probe" and "output" in keywords:
        notify(f"Wrote {2 * sum(returned.kinds.values()):,} pairs to {keywords['output']}.")
    elif command == "check" and "output" in keywords:
        notify(f"Wrote {counted(returned.n, 'row')} to {keywords['output']}.")
    elif command == "export":
        notify(f"Wrote {returned[0]} and {returned[1]} ({keywords.get('data', 'official')} pairs).")
        notify('In that folder, call evaluate.load("hans_accuracy") and load_dataset("hans").')
    elif command == "publish":
        is_dry_run = keywords.get("dry_run")
        for repository, files in returned.items():
            print_result("\n  ".join([repository, *(files if is_dry_run else ())]) + "\n")
        notify("Dry run: nothing was uploaded." if is_dry_run else "Published.")
    elif command == "tasks":
        print_result(f"{returned}\n")


def call(command: str, keywords: dict[str, Any]) -> None:
    returned = function_of(command)(*keywords.pop("inputs", ()), **keywords)
    _announce(command, keywords, returned)
