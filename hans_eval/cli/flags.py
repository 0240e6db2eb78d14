"""The flags of each command. Each has the name of the Python keyword that it sets, and no default of its own."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from hans_eval.cli.messages import flag_name

_FORMATS = ("text", "json", "markdown", "latex", "csv")
_CHUNK_HELP = "read long premises in overlapping windows, and take the highest P(entailment)"
_BY_SENTENCE_HELP = "check each sentence against a few short passages, and take the weakest one's score"
_MODEL_HELP = "a Hub name, a local folder, or the endpoint's model name"
_ANSWERS_HELP = "words for entailment,non-entailment or entailment,neutral,contradiction"
_ORDER_HELP = "the label of each output, if its config does not say"
_PIPELINE_HELP = "a name or folder; default: the largest installed en_core_web one"


def _add_columns(parser: ArgumentParser, of: str, prefix: str = "") -> None:
    """Those of a second set are the same with its prefix, so their help says no more."""
    group = parser.add_argument_group(f"how to read {of}")

    def add(keyword: str, metavar: str, meaning: str) -> None:
        dest = prefix + keyword
        group.add_argument(f"--{flag_name(dest)}", dest=dest, metavar=metavar, help=None if prefix else meaning)

    for role in ("premise", "hypothesis", "label"):
        add(f"{role}_column", "NAME", "a name, or a dotted path")
    add(
        "gold_labels", "A,B[,C]", "the label of each id; or the set's own words, entailment's first; or VALUE=LABEL,..."
    )


def _add_overwrite(add: Callable[..., object]) -> None:
    add("--overwrite", action="store_true", help="replace a file that hans-eval did not write, or that was edited")


def _add_rate(add: Callable[..., object]) -> None:
    add("--max-false-entailment", type=_rate, metavar="RATE", help="choose the lowest threshold that keeps to this")


def _rate(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a rate, such as 0.05 or 5%") from None


def _add_scoring(parser: ArgumentParser, per_system: bool = False) -> None:
    meaning = "a named set or suite, generated, or any NLI file or Hub data set; repeatable"
    parser.add_argument("--data", action="append", metavar="[NAME=]DATA", help=meaning)
    _add_columns(parser, "your own data")
    parser.add_argument("--group-column", metavar="NAME", help="the groups of your own data; default: subcase")
    add = parser.add_argument_group("scoring").add_argument
    if per_system:
        add("--label-order", action="append", metavar="[NAME=]A,B,C", help="for one system, or all; repeatable")
    else:
        add("--label-order", metavar="A,B,C", help="the label of each id or score column")
        add("--fail-under", action="append", metavar="KEY=VALUE", help="exit with 1 below this; repeatable")
    add("--collapse", choices=["argmax", "sum"], help="top label (default), or P(entailment) against the rest")
    add("--threshold", type=float, metavar="P", help="entailed when P(entailment) is at least P")
    _add_rate(add)


def _add_encoding(add: Callable[..., object]) -> None:
    add("--encoding", metavar="NAME", help="of text files without a byte-order mark; default: UTF-8")


def _add_checks(add: Callable[..., object]) -> None:
    add("--no-checks", dest="checks", action="store_false", help="skip the tests of plausibility, and say so")


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how to read the predictions").add_argument
    add("--prediction-column", metavar="NAME", help="where they are; also a dotted path, or score columns as A,B,C")
    add("--id-column", metavar="A[,B]", help="what says which pair each row is")
    add("--score-of", metavar="LABEL", help="the label that one score rises with, on any scale; it needs --threshold")
    add("--scores", choices=["probabilities", "logits"], help="default: rows that sum to 1 are probabilities")
    add("--answers", metavar="A,B[,C]", help="the predictions' own words, with the one for entailment first")
    add("--answer-pattern", metavar="REGEX", help="its last match in a reply is the answer")
    add("--partial", action="store_true", help="score a file that lacks the predictions for some pairs")
    _add_encoding(add)
    _add_checks(add)


def _add_output(parser: ArgumentParser, *more_formats: str) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=[*_FORMATS, *more_formats], default="text", help="default: text")
    add("--details", action="store_true", help="show every table, with examples")
    add("--html", metavar="FILE", help="also write a self-contained page")
    _add_overwrite(add)


def _add_source(add: Callable[..., object]) -> None:
    add("--revision", help="a branch, tag or commit on the Hub")
    add("--trust-remote-code", action="store_true", help="run code that comes with the model")


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of row counts, such as 1000,5000") from None


def score(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="FILE", help="predictions; several, or a folder, are seeds; - is stdin")
    _add_scoring(parser)
    _add_reading(parser)
    _add_output(parser, "official", "model-index")


def _add_checker(add: Callable[..., object]) -> None:
    add("--score-of", metavar="LABEL", help="the label that a model's one output rises with")
    add("--input-template", metavar="TEXT", help="give a classifier one string, with {premise} and {hypothesis}")


def _add_local_model(add: Callable[..., object]) -> None:
    add("--device", help="cpu, cuda, cuda:1 or mps; default: the best there is")
    add("--dtype", choices=["float32", "float16", "bfloat16"], help="default: float32; the others can flip labels")
    add("--batch-size", type=int, metavar="N", help="pairs per batch; default: by length and device")
    _add_checker(add)
    _add_source(add)


def _add_endpoint(add: Callable[..., object]) -> None:
    from hans_eval.models.endpoint import Endpoint

    add("--endpoint", metavar="URL", help="an OpenAI-compatible API, such as http://localhost:8000/v1")
    add("--api-key-env", metavar="NAME", help="the variable with the key; default: OPENAI_API_KEY, for OpenAI alone")
    add("--concurrency", type=int, metavar="N", help=f"default: {Endpoint.concurrency}")
    add("--timeout", type=float, metavar="SECONDS", help=f"default: {Endpoint.timeout}")
    add("--retries", type=int, metavar="N", help=f"default: {Endpoint.retries}")
    add("--request", metavar="JSON", help='more request fields, such as {"max_tokens": 4096}; null removes one')


def run(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=_MODEL_HELP)
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--sample", type=int, metavar="N", help="a stratified sample of each set; on HANS, a multiple of 30"
    )
    size.add_argument("--margin", type=float, metavar="M", help="draw pairs until the 95%% interval is within M")
    parser.add_argument("--seed", type=int, metavar="S", help="of the sample and the examples; default: 0")
    parser.add_argument("--subcases", metavar="A,B", help="only these subcases, heuristics or groups")
    parser.add_argument("--control", action="append", metavar="FILE", help="also score this labelled set; repeatable")
    parser.add_argument("--output", metavar="FILE", help="save the predictions as CSV")
    parser.add_argument("--restart", action="store_true", help="discard an unfinished run instead of resuming it")
    _add_encoding(parser.add_argument)
    _add_checks(parser.add_argument)
    _add_scoring(parser)
    _add_columns(parser, "the control", "control_")

    add = parser.add_argument_group("long premises").add_argument
    add("--by-sentence", action="store_true", help=_BY_SENTENCE_HELP)
    add("--chunk", action="store_true", help=_CHUNK_HELP)
    add("--truncate", action="store_true", help="cut the premises of pairs that are too long for the model")

    add = parser.add_argument_group("local models").add_argument
    _add_local_model(add)
    add("--plain", action="store_true", help="turn all speed-ups off")

    add = parser.add_argument_group("prompted models").add_argument
    add(
        "--prompt",
        action="append",
        metavar="TEXT",
        help="text or a file with {premise} and {hypothesis}, or builtin; repeatable",
    )
    add("--answers", metavar="A,B[,C]", help=_ANSWERS_HELP)
    add("--shots", type=int, metavar="K", help="labelled examples before each pair; default: 0")
    add("--answer-pattern", metavar="REGEX", help="its last match in a reply of an endpoint is the answer")
    add("--answer-format", choices=["auto", "text", "json"], help="default: auto, a JSON schema if the server obeys it")
    _add_endpoint(add)
    _add_output(parser, "official", "model-index")


def check(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=_MODEL_HELP)
    add("data", metavar="DATA", help="a file or a Hub data set with documents and answers; it needs no labels")
    add("--output", metavar="FILE", help="write a row for each answer, as .jsonl, .json, .csv or .tsv")
    add("--threshold", type=float, metavar="P", help="the least score of a supported sentence; default: 0.5, unchosen")
    add("--fail-under", action="append", metavar="supported=SHARE", help="exit with 1 below this")
    add("--premise-column", metavar="NAME", help="where the documents are; also a dotted path")
    add("--hypothesis-column", metavar="NAME", help="where the answers are")
    add("--restart", action="store_true", help="discard an unfinished check instead of resuming it")
    _add_encoding(add)
    _add_checks(add)
    _add_output(parser)

    add = parser.add_argument_group("local models").add_argument
    add("--label-order", metavar="A,B,C", help=_ORDER_HELP)
    _add_local_model(add)

    add = parser.add_argument_group("prompted models").add_argument
    add("--prompt", metavar="TEXT", help="text or a file with {premise} and {hypothesis}")
    add("--answers", metavar="A,B[,C]", help=_ANSWERS_HELP)
    _add_endpoint(add)


def compare(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", metavar="BASELINE", help="a prediction file, or a folder with one file per seed")
    parser.add_argument("candidate", metavar="CANDIDATE", help="the same; gates apply to this side")
    gate = "exit with 1 if it is clearly worse, overall or in a group, by more than this; default: 0"
    parser.add_argument("--fail-if-worse", nargs="?", const=True, type=float, metavar="POINTS", help=gate)
    _add_scoring(parser)
    _add_reading(parser)
    _add_output(parser)


def table(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="SYSTEM", help="a file, a folder of seeds, or NAME=PATH; PATH may have a *")
    add("--baseline", metavar="NAME", help="give the differences from this system, and test them")
    add("--published", action="store_true", help="add the HANS paper's four models and 100 BERT runs")
    add("--curve", action="store_true", help="order by the step in the names, or read a trainer_state.json")
    add("--plot", metavar="FILE", help="write the figure as PNG, SVG or PDF")
    _add_scoring(parser, per_system=True)
    _add_reading(parser)
    _add_output(parser)


def sets(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=_FORMATS, default="text", help="default: text")


def probe(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", help="a text file, a folder of them, a table, or a Hub data set; - is stdin")
    add("--output", metavar="FILE", help="write the pairs as .jsonl, .json, .csv or .tsv")
    add("--context", action="store_true", help="leave each sentence inside its paragraph")
    add("--text-column", metavar="NAME", help="where a table has its text; also a dotted path")
    _add_encoding(add)
    add("--sample", type=int, metavar="N", help="keep only this many pairs, half of them traps")
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--spacy-model", metavar="NAME", help=_PIPELINE_HELP)

    add = parser.add_argument_group("a model (for its other options, use run --data)").add_argument
    add("--model", metavar="MODEL", help="run this on the pairs: a Hub name or a local folder")
    add("--label-order", metavar="A,B,C", help=_ORDER_HELP)
    add("--threshold", type=float, metavar="P", help="entailed when P(entailment) is at least P")
    add("--by-sentence", action="store_true", help=_BY_SENTENCE_HELP)
    add("--chunk", action="store_true", help=_CHUNK_HELP)
    _add_checker(add)
    _add_output(parser)


def audit(parser: ArgumentParser) -> None:
    from hans_eval.artifacts.findings import BASELINES

    add = parser.add_argument
    add("train", metavar="TRAIN", help="a file, or a Hub data set as NAME or NAME:SPLIT")
    add("--eval", metavar="FILE", help="default: the validation split, or else a held-out fifth")
    add("--baselines", metavar="A,B", help=f"default: all of {', '.join(BASELINES)}")
    add("--spacy-model", metavar="NAME", help=_PIPELINE_HELP)
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--hans", action="store_true", help="also score each baseline on HANS")
    add("--data", metavar="DATA", help="the pairs for --hans: hans (default), generated, or a file")
    add("--hard-output", metavar="FILE", help="write the eval rows that the hypothesis-only model gets wrong")
    add("--row-output", metavar="FILE", help="write each train row's hypothesis-only probabilities and weight")
    add("--filter-output", metavar="FILE", help="write the train set without the rows that give the label away")
    add("--sizes", type=_sizes, metavar="N,M", help="also train on this many rows each")
    add("--plot", metavar="FILE", help="plot those sizes, as PNG, SVG or PDF")

    _add_columns(parser, "the sets")
    _add_columns(parser, "an eval set that differs", "eval_")
    add = parser.add_argument_group("input").add_argument
    add("--label-order", metavar="A,B,C", help="the name of each label id, as --gold-labels takes it too")
    _add_encoding(add)
    for option in ("--config", "--train-split", "--eval-split"):
        add(option, metavar="NAME", help="of a Hub data set")
    _add_output(parser)


def mend(parser: ArgumentParser) -> None:
    from hans_eval.mending.schedule import Schedule

    add = parser.add_argument
    add("model", metavar="MODEL", help="a sequence classifier's Hub name or folder")
    add("--keep", required=True, metavar="FILE", help="replay data: pairs on which it should not change; no labels")
    add("--output", required=True, metavar="DIR", help="the folder for the new model")
    add("--restart", action="store_true", help="discard an unfinished mending instead of resuming it")
    _add_encoding(add)
    _add_checks(add)

    add = parser.add_argument_group("training").add_argument
    add("--from", dest="source", metavar="SOURCE", help="probes (default), templates, both, or a labelled set")
    add("--text", metavar="TEXT", help="what the probes are made of, as in probe; default: the sentences of --keep")
    add("--text-column", metavar="NAME", help="where a table has that text")
    add("--hold-out", metavar="A,B", help="subcases, kinds of probe or heuristics to withhold, and to report apart")
    add("--words", metavar="FILE", help="a TOML file with your own nouns and verbs")
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--steps", type=int, metavar="N", help=f"default: {Schedule.steps}")
    add("--learning-rate", type=float, metavar="R", help=f"default: {Schedule.learning_rate}")

    add = parser.add_argument_group("evaluation").add_argument
    add("--control", action="append", metavar="FILE", help="a labelled set; repeatable; default: a part of --keep")
    _add_rate(add)
    add(
        "--data", action="append", metavar="DATA", help="hans (default), generated, or such pairs or probes; repeatable"
    )
    add("--sample", type=int, metavar="N", help="score a stratified sample instead of all pairs")
    add("--truncate", action="store_true", help="cut the premises of pairs that are too long for the model")

    _add_columns(parser, "--data")
    _add_columns(parser, "a set in --from", "source_")
    _add_columns(parser, "the replay data", "keep_")
    _add_columns(parser, "the control", "control_")

    add = parser.add_argument_group("the model").add_argument
    add("--label-order", metavar="A,B,C", help=_ORDER_HELP)
    _add_source(add)
    _add_output(parser)


def generate(parser: ArgumentParser) -> None:
    from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE

    add = parser.add_argument
    add("--output", required=True, metavar="FILE", help="JSONL if it ends in .jsonl, otherwise TSV")
    add("--seed", type=int, metavar="S", help="default: 0")
    add("--per-subcase", type=int, metavar="N", help=f"default: {DEFAULT_PER_SUBCASE}")
    add("--subcases", metavar="A,B", help="only these subcases or heuristics")
    add("--words", metavar="FILE", help="a TOML file with your own nouns and verbs")
    _add_encoding(add)
    add("--exclude", metavar="A,B", help="all but these subcases or heuristics")
    _add_overwrite(add)


def export(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="default: the current folder")
    parser.add_argument("--data", choices=["official", "generated"], help="what hans/ holds; default: official")
    parser.add_argument("--static", action="store_true", help="a static page instead of the Gradio app")
    _add_overwrite(parser.add_argument)


def publish(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("user", metavar="USER", help="your Hub user or organisation")
    add("--dry-run", action="store_true", help="list the files, and upload nothing")
    add("--private", action="store_true", help="create private repositories")
    add("--static", action="store_true", help="a static page, for accounts that cannot host Gradio")
    add("--data", choices=["official", "generated"], help="what the data set holds; default: official")


def tasks(parser: ArgumentParser) -> None:
    parser.epilog = 'As in: lm_eval --tasks hans --include_path "$(hans-eval tasks)" --model hf ...'


def app(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free port from 7860")
