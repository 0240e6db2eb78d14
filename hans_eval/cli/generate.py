from argparse import ArgumentParser, Namespace

from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE, generate
from hans_eval.progress import notify


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", required=True, metavar="FILE", help="JSONL if it ends in .jsonl, otherwise TSV")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--per-subcase", type=int, default=DEFAULT_PER_SUBCASE, metavar="N", help="default: %(default)s")
    add("--subcases", metavar="A,B", help="only these subcases or heuristics")
    add("--exclude", metavar="A,B", default=(), help="all but these subcases or heuristics")


def execute(options: Namespace) -> int:
    names = ("seed", "per_subcase", "subcases", "exclude", "output")
    pairs = generate(**{name: getattr(options, name) for name in names})
    notify(f"Wrote {len(pairs):,} generated pairs to {options.output}.")
    return 0
