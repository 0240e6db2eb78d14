from argparse import ArgumentParser, Namespace

from hans_eval.hub.exporting import export
from hans_eval.progress import notify


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="default: the current folder")
    parser.add_argument("--data", choices=["official", "generated"], default="official", help="what hans/ holds")
    parser.add_argument("--static", action="store_true", help="a static page instead of the Gradio app")


def execute(options: Namespace) -> int:
    metric, data_set = export(options.folder, data=options.data, static=options.static)
    notify(f"Wrote {metric} and {data_set} ({options.data} pairs).")
    notify('In that folder, call evaluate.load("hans_accuracy") and load_dataset("hans").')
    return 0
