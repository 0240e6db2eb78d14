from argparse import ArgumentParser, Namespace

from hans_eval.web.launching import launch_app


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free port from 7860")


def execute(options: Namespace) -> int:
    launch_app(port=options.port)
    return 0
