from argparse import ArgumentParser, Namespace

from hans_eval.cli import common
from hans_eval.scoring import score


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="predictions; several, or a folder, are seeds; - is stdin"
    )
    common.add_scoring(parser)
    common.add_reading(parser)
    common.add_output(parser, "official")


def execute(options: Namespace) -> int:
    common.check_before_work(options, *options.files)
    report = score(*options.files, **common.reading_options(options))
    return common.show_with_gates(report, options)
