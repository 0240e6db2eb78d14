"""Each command turns its arguments into one call of the Python API, and returns the exit status."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any, TypeVar

import hans_eval
from hans_errors import HansError, quote
from hans_eval.analysis.gates import check_gates
from hans_eval.api.result import HTML_FILE
from hans_eval.cli.output import deliver, show, tell
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.storage import check_writable
from hans_eval.tables.reading import decode, open_file
from hans_eval.tables.table import Expected
from hans_eval.terminal import notify

GATE_FAILED = 1
_PROMPT_FILE = Expected(lambda key: False, size=16 << 20, rows=0, cells=0)
_T = TypeVar("_T")


def _keywords(function: Callable[..., Any], options: Namespace) -> dict[str, Any]:
    """The function's keywords, each set by its flag if it has one."""
    return {name: getattr(options, name, default) for name, default in (function.__kwdefaults__ or {}).items()}


def _call(function: Callable[..., _T], options: Namespace, *arguments: Any, **overrides: Any) -> _T:
    return function(*arguments, **_keywords(function, options) | overrides)


def _gates(options: Namespace) -> dict[str, float]:
    """Read KEY=VALUE. Of two gates on one key, the stricter holds."""
    gates: dict[str, float] = {}
    for text in getattr(options, "fail_under", ()):
        key, _, value = (part.strip() for part in (text.rpartition("=") if "=" in text else (text, "", "")))
        try:
            minimum = float(value[:-1] + "e-2" if value.endswith("%") else value)
        except ValueError:
            raise HansError(f"The gate {quote(text)} is not KEY=VALUE. Expected, say, accuracy=0.6.") from None
        check_gates({key: minimum}, None if options.data else HANS_SUBCASES.keys)
        gates[key] = max(minimum, gates.get(key, 0))
    return gates


def _check_before_work(options: Namespace, *other_files: object) -> None:
    _gates(options)
    if options.html:
        check_writable(options.html, (options.data, *other_files), HTML_FILE)


def _show_with_gates(result: hans_eval.Report | hans_eval.Comparison, options: Namespace) -> int:
    failures = result.failed_gates(_gates(options))
    show(result, options)
    for failure in failures:
        tell("gate failed", failure)
    return GATE_FAILED if failures else 0


def _expand(text: str) -> list[str]:
    """As a Unix shell would have, and Windows' do not."""
    if "*" not in text or os.path.exists(text):  # noqa: PTH110
        return [text]
    from glob import glob

    return sorted(glob(text)) or [text]  # noqa: PTH207


def score(options: Namespace) -> int:
    options.files = [file for text in options.files for file in _expand(text)]
    _check_before_work(options, *options.files)
    return _show_with_gates(_call(hans_eval.score, options, *options.files, doubtful_order="error"), options)


def compare(options: Namespace) -> int:
    sides = options.baseline, options.candidate
    _check_before_work(options, *sides)
    return _show_with_gates(_call(hans_eval.compare, options, *sides, doubtful_order="error"), options)


def table(options: Namespace) -> int:
    from hans_eval.predictions.systems import name_systems, paths_of

    _check_before_work(options, options.plot, *paths_of(name_systems(options.systems)))
    orders = {text.rpartition("=")[0] or None: text.rpartition("=")[2] for text in options.label_order or ()}
    if len(orders) < len(options.label_order or ()):
        raise HansError("One system has two label orders. Write each as --label-order NAME=A,B,C.")
    label_order = {name: order.split(",") for name, order in orders.items()} or None
    show(_call(hans_eval.table, options, *options.systems, label_order=label_order, doubtful_order="error"), options)
    return 0


def _request_fields(text: str | None) -> dict[str, Any]:
    import json

    try:
        fields = json.loads(text or "{}")
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise HansError(f'--request is {quote(text)}. Expected a JSON object, such as {{"max_tokens": 4096}}.')
    return fields


def run(options: Namespace) -> int:
    from hans_eval.api.run import run_options, running
    from hans_eval.models.processes import is_main_process

    *ignored, options.prompt = prompts = options.prompt or [None]
    if ignored:
        tell(
            "warning",
            f"Only the last of the {len(prompts)} prompts is used. Run once for each, and compare them with `table`.",
        )
    _check_before_work(options, options.output, options.control, *prompts)
    if options.output:
        check_writable(options.output, prompts)
    if options.fail_under:  # a gate must never be met on the fallback data
        options.data = options.data or "official"
    if options.endpoint:
        settings = {name: getattr(options, name) for name in ("api_key_env", "concurrency", "timeout", "retries")}
        options.endpoint = hans_eval.Endpoint(options.endpoint, **settings, request=_request_fields(options.request))
    # os.path, because Path raises on a long prompt that is no file name.
    if options.prompt is not None and os.path.isfile(options.prompt):  # noqa: PTH113
        options.prompt = decode(open_file(options.prompt, _PROMPT_FILE)).rstrip("\n")
    with running(
        options.model, run_options(_keywords(hans_eval.run, options))._replace(gates=_gates(options))
    ) as report:
        return _show_with_gates(report, options) if is_main_process() else 0


def audit(options: Namespace) -> int:
    from hans_eval.render.plots import PLOT_FILE, plot_format

    files = options.train, options.eval, options.hard_output, options.row_output, options.filter_output
    _check_before_work(options, *files, options.plot)
    if options.plot:
        if not options.sizes:
            raise HansError("--plot shows accuracy by training size. Give --sizes too, such as 1000,5000.")
        check_writable(options.plot, (*files, options.data), PLOT_FILE)
        plot_format(options.plot)
    result = _call(hans_eval.audit, options, options.train, options.eval)
    show(result, options)
    if options.plot:
        result.save_plot(options.plot)
    return 0


def mend(options: Namespace) -> int:
    from hans_eval.models.processes import is_main_process

    _check_before_work(options, options.model, options.keep, options.control, options.words, options.output)
    result = _call(hans_eval.mend, options, options.model, keep=options.keep, output=options.output)
    if is_main_process():
        show(result, options)
    return 0


def generate(options: Namespace) -> int:
    notify(f"Wrote {len(_call(hans_eval.generate, options)):,} generated pairs to {options.output}.")
    return 0


def export(options: Namespace) -> int:
    metric, data_set = _call(hans_eval.export, options, options.folder)
    notify(f"Wrote {metric} and {data_set} ({options.data} pairs).")
    notify('In that folder, call evaluate.load("hans_accuracy") and load_dataset("hans").')
    return 0


def publish(options: Namespace) -> int:
    for repository, files in _call(hans_eval.publish, options, options.user).items():
        deliver("\n  ".join([repository, *(files if options.dry_run else ())]) + "\n")
    notify("Dry run: nothing was uploaded." if options.dry_run else "Published.")
    return 0


def tasks(options: Namespace) -> int:
    deliver(f"{hans_eval.tasks()}\n")
    return 0


def app(options: Namespace) -> int:
    _call(hans_eval.launch_app, options)
    return 0
