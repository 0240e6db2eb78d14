from argparse import ArgumentParser, Namespace

from hans_eval.hub.publishing import publish
from hans_eval.progress import notify


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("user", metavar="USER", help="your Hub user or organisation")
    add("--dry-run", action="store_true", help="list the files, and upload nothing")
    add("--private", action="store_true", help="create private repositories")
    add("--static", action="store_true", help="a static page, for accounts that cannot host Gradio")
    add("--data", choices=["official", "generated"], default="official", help="what the data set holds")


def execute(options: Namespace) -> int:
    names = ("dry_run", "private", "static", "data")
    for repository, files in publish(options.user, **{name: getattr(options, name) for name in names}).items():
        print(repository, *(files if options.dry_run else ()), sep="\n  ")
    notify("Dry run: nothing was uploaded." if options.dry_run else "Published.")
    return 0
