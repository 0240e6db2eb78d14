"""Options and output that several commands share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from hans_eval.analysis.gates import parse_gates
from hans_eval.render.text import wrap
from hans_eval.storage import check_writable

if TYPE_CHECKING:
    from hans_eval.analysis.comparison import Comparison
    from hans_eval.analysis.report import Report
    from hans_eval.render.result import Result

GATE_FAILED = 1


def add_data(parser: ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DATA", help="official, generated, or a file in the HANS layout")


def add_scoring(parser: ArgumentParser) -> None:
    add_data(parser)
    add = parser.add_argument_group("scoring").add_argument
    add("--label-order", metavar="A,B,C", help="the label of each id or score column")
    add("--collapse", choices=["argmax", "sum"], help="top label (default), or P(entailment) against the rest")
    add("--threshold", type=float, metavar="P", help="entailed when P(entailment) is at least P")
    add("--fail-under", action="append", default=[], metavar="KEY=VALUE", help="exit with 1 below this; repeatable")


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument("--partial", action="store_true", help="score a file that lacks some pairs")
    parser.add_argument("--prediction-column", metavar="NAME", help="where the predictions are, if that is unclear")


def add_output(parser: ArgumentParser, *more_formats: str) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "--format",
        choices=["text", "json", "markdown", "latex", "csv", *more_formats],
        default="text",
        help="default: text",
    )
    add("--details", action="store_true", help="show every table, with examples")
    add("--html", metavar="FILE", help="also write a self-contained page")


def scoring_options(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("data", "label_order", "collapse", "threshold")}


def reading_options(options: Namespace) -> dict[str, Any]:
    own = {"partial": options.partial, "prediction_column": options.prediction_column, "doubtful_order": "error"}
    return scoring_options(options) | own


def check_before_work(options: Namespace, *other_files: object) -> None:
    parse_gates(getattr(options, "fail_under", []))
    if options.html:
        check_writable(options.html, (options.data, *other_files))


def _tell(message: str) -> None:
    print(*wrap(message, hanging="  "), sep="\n", file=sys.stderr)


def show(result: Result, options: Namespace) -> None:
    output = result.render(options.format, details=options.details)
    if options.html:
        result.save_html(options.html)
    sys.stdout.write(output)
    sys.stdout.flush()
    for warning in result.warnings:
        _tell(f"warning: {warning}")


def show_with_gates(result: Report | Comparison, options: Namespace) -> int:
    failures = result.failed_gates(parse_gates(options.fail_under))
    show(result, options)
    for failure in failures:
        _tell(f"gate failed: {failure}")
    return GATE_FAILED if failures else 0
