from argparse import ArgumentParser, Namespace

from hans_eval.cli import common
from hans_eval.scoring import compare


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help="a prediction file, or a folder with one file per seed")
    parser.add_argument("candidate", metavar="CANDIDATE", help="the same; gates apply to this side")
    common.add_scoring(parser)
    common.add_reading(parser)
    common.add_output(parser)


def execute(options: Namespace) -> int:
    common.check_before_work(options, options.baseline, options.candidate)
    comparison = compare(options.baseline, options.candidate, **common.reading_options(options))
    return common.show_with_gates(comparison, options)
