from argparse import ArgumentParser, ArgumentTypeError, Namespace

from hans_eval.artifacts.auditing import audit
from hans_eval.artifacts.result import BASELINES
from hans_eval.cli import common
from hans_eval.render.learning_curve import plot_format
from hans_eval.storage import check_writable
from hans_scoring import HansError

_PASSED_ON = (
    "baselines", "spacy_model", "hans", "data", "hard_output", "sizes", "seed", "premise_column",
    "hypothesis_column", "label_column", "label_order", "config", "train_split", "eval_split",
)  # fmt: skip


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of row counts, such as 1000,5000") from None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("train", metavar="TRAIN", help="a file, or the name of a Hub data set")
    add("--eval", metavar="FILE", help="default: the validation split, or else a fifth of the premises")
    add("--baselines", metavar="A,B", help=f"default: all of {', '.join(BASELINES)}")
    add("--spacy-model", metavar="NAME", help="a name or folder; default: the largest installed en_core_web one")
    add("--seed", type=int, default=0, metavar="S", help="default: 0")
    add("--hans", action="store_true", help="also score each baseline on HANS")
    common.add_data(parser)
    add("--hard-output", metavar="FILE", help="write the eval rows that the hypothesis-only model gets wrong")
    add("--sizes", type=_sizes, default=(), metavar="N,M", help="also train on this many rows each")
    add("--plot", metavar="FILE", help="plot those sizes, as PNG, SVG or PDF")

    add = parser.add_argument_group("input").add_argument
    for role in ("premise", "hypothesis", "label"):
        add(f"--{role}-column", metavar="NAME", help="if its name is unusual")
    add("--label-order", metavar="A,B,C", help="what integer labels mean")
    for option in ("--config", "--train-split", "--eval-split"):
        add(option, metavar="NAME", help="of a Hub data set")
    common.add_output(parser)


def execute(options: Namespace) -> int:
    common.check_before_work(options, options.train, options.eval, options.hard_output, options.plot)
    if options.plot:
        if not options.sizes:
            raise HansError("--plot shows accuracy by training size. Give --sizes too, such as 1000,5000.")
        check_writable(options.plot, (options.train, options.eval))
        plot_format(options.plot)
    result = audit(options.train, options.eval, **{name: getattr(options, name) for name in _PASSED_ON})
    common.show(result, options)
    if options.plot:
        result.save_plot(options.plot)
    return 0
