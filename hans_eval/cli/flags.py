"""Every flag, once. Each has the name of the Python keyword that it sets, and no default of its own."""

from argparse import ArgumentTypeError
from typing import Any

FORMATS = ("text", "json", "markdown", "latex", "csv")


def _rate(text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a rate, such as 0.05 or 5%") from None


def _sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of row counts, such as 1000,5000") from None


def value(metavar: str, meaning: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": meaning, **more}


def repeatable(metavar: str, meaning: str) -> dict[str, Any]:
    return value(metavar, f"{meaning}; repeatable", action="append")


def _switch(meaning: str) -> dict[str, Any]:
    return {"action": "store_true", "help": meaning}


def one_of(choices: tuple[str, ...], meaning: str, **more: Any) -> dict[str, Any]:
    return {"choices": choices, "help": meaning, **more}


_COLUMNS = {
    "premise-column": value("NAME", "the column of premises or documents; also a dotted path"),
    "hypothesis-column": value("NAME", "the column of hypotheses or answers"),
    "label-column": value("NAME", "the column of gold labels"),
    "gold-labels": value(
        "A,B[,C]", "what the labels mean: the set's own words, entailment's first, or each id's label"
    ),
}


def columns_of(prefix: str = "") -> str:
    """The flags that say how to read a set. Those of a second set have its prefix."""
    return " ".join(f"--{prefix}{name}" for name in _COLUMNS)


_SETS = {
    "--data": repeatable("[NAME=]DATA", "a named set or suite, generated, a file or a Hub data set; default: hans"),
    **{f"--{name}": flag for name, flag in _COLUMNS.items()},
    **{
        f"--{prefix}-{name}": flag | {"dest": f"{keyword}_{name.replace('-', '_')}", "help": f"as --{name}"}
        for prefix, keyword in (("control", "control"), ("eval", "eval"), ("keep", "keep"), ("from", "source"))
        for name, flag in _COLUMNS.items()
    },
    "--group-column": value("NAME", "also score each group in this column; default: subcase or group"),
    "--control": repeatable("DATA", "ordinary labelled pairs, which show what a threshold costs"),
    "--sample": value("N", "use only about N pairs of each set, from all its groups", type=int),
    "--margin": value("M", "or use pairs until the 95%% interval is within M, such as 0.01", type=float),
    "--subcases": value("A,B", "use only these subcases, heuristics or groups"),
    "--seed": value("S", "of every random choice; default: 0", type=int),
    "--encoding": value("NAME", "of text files without a byte-order mark; default: UTF-8"),
}
_SCORING = {
    "--label-order": value("A,B,C", "the label of each id or score column, where nothing names them"),
    "--collapse": one_of(("argmax", "sum"), "entailed if that is the top label (default), or outweighs the rest"),
    "--threshold": value("P", "entailed when P(entailment) is at least P", type=float),
    "--max-false-entailment": value(
        "RATE", "choose the lowest threshold that accepts at most this share of the non-entailed pairs", type=_rate
    ),
    "--fail-under": repeatable("KEY=VALUE", "exit with 1 below this, as in accuracy=60%%"),
    "--fail-over": repeatable("KEY=VALUE", "exit with 1 above this, where less is better"),
    "--fail-if-worse": value(
        "POINTS", "exit with 1 if the candidate is clearly worse by more; default: 0", nargs="?", const=True, type=float
    ),
    "--no-checks": {"dest": "checks", "action": "store_false", "help": "score even what looks misread, and say so"},
}
_PREDICTIONS = {
    "--prediction-column": value("NAME", "where the predictions are; also a dotted path, or score columns as A,B,C"),
    "--id-column": value("A[,B]", "the columns that say which pair each row is"),
    "--score-of": value("LABEL", "for a single score on any scale: the label that it rises with"),
    "--scores": one_of(("probabilities", "logits"), "default: rows that sum to 1 are probabilities"),
    "--answers": value("A,B[,C]", "the words that stand for the labels, with the one for entailment first"),
    "--answer-pattern": value("REGEX", "its last match in a reply is the answer"),
    "--partial": _switch("score a file that lacks the predictions for some pairs"),
}
_MODELS = {
    "--by-sentence": _switch("read each hypothesis claim by claim, as check does; best for documents"),
    "--chunk": _switch("read long premises in overlapping windows, and take the best"),
    "--truncate": _switch("cut the premises that are too long for the model"),
    "--device": value("DEVICE", "cpu, cuda, cuda:1 or mps; default: the best there is"),
    "--dtype": one_of(("float32", "float16", "bfloat16"), "default: float32; the others can flip labels"),
    "--batch-size": value("N", "pairs per batch; default: by length and device", type=int),
    "--input-template": value("TEXT", "give a classifier one string, with {premise} and {hypothesis}"),
    "--revision": value("REVISION", "a branch, tag or commit on the Hub"),
    "--trust-remote-code": _switch("run code that comes with the model"),
    "--plain": _switch("turn all speed-ups off"),
    "--prompt": repeatable("TEXT", "text or a file with {premise} and {hypothesis}, or builtin"),
    "--shots": value("K", "labelled examples before each pair; default: 0", type=int),
    "--answer-format": one_of(("auto", "text", "json"), "default: auto, a JSON schema if the server obeys it"),
    "--endpoint": value("URL", "an OpenAI-compatible API, such as http://localhost:8000/v1"),
    "--api-key-env": value("NAME", "the variable with the key; default: OPENAI_API_KEY, for OpenAI alone"),
    "--concurrency": value("N", "requests at once; default: 8", type=int),
    "--timeout": value("SECONDS", "of one request; default: 120.0", type=float),
    "--retries": value("N", "of a request that failed; default: 6", type=int),
    "--request": value("JSON", 'more request fields, such as {"max_tokens": 4096}; null removes one'),
    "--restart": _switch("discard unfinished work instead of resuming it"),
}
_OUTPUT = {
    "--format": one_of(FORMATS, "default: text", default="text"),
    "--details": _switch("show every table, with examples"),
    "--html": value("FILE", "also write a page with charts, which works offline"),
    "--plot": value("FILE", "write the figure as PNG, SVG or PDF"),
    "--overwrite": _switch("replace a file that hans-eval did not write, or that was edited"),
    "--baseline": value("NAME", "give the differences from this system, and test them"),
    "--published": _switch("add the HANS paper's four models and 100 BERT runs"),
    "--curve": _switch("order the systems by the training step in their names"),
}
_TEXT = {
    "--model": value("MODEL", "run this on the traps: a Hub name or a local folder"),
    "--context": _switch("leave each sentence inside its paragraph"),
    "--text-column": value("NAME", "where a table has its text; also a dotted path"),
    "--spacy-model": value("NAME", "a pipeline's name or folder; default: the largest installed en_core_web one"),
    "--per-subcase": value("N", "default: 1000", type=int),
    "--exclude": value("A,B", "all but these subcases or heuristics"),
    "--words": value("FILE", "a TOML file with your own nouns and verbs"),
}
_AUDIT = {
    "--eval": value("FILE", "the set to score on; default: the validation split, or else a part of TRAIN"),
    "--baselines": value(
        "A,B",
        "default: all of majority, random, premise_only, hypothesis_only, cross_unigrams, lexicalized, summed_vectors",
    ),
    "--hans": _switch("also score each baseline on HANS"),
    "--hard-output": value("FILE", "write the eval rows that the hypothesis-only model gets wrong"),
    "--row-output": value("FILE", "write each train row's weight, cue and faults"),
    "--filter-output": value("FILE", "write the train set without the rows that give the label away"),
    "--sizes": value("N,M", "also train on this many rows each", type=_sizes),
    "--config": value("NAME", "the configuration of a Hub data set"),
    "--train-split": value("NAME", "its split to train on; default: train"),
    "--eval-split": value("NAME", "its split to score on"),
}
_MENDING = {
    "--keep": value("DATA", "ordinary pairs on which the model should not change; no labels needed", required=True),
    "--from": value("SOURCE", "what to train on: probes (default), templates, both, or a labelled set", dest="source"),
    "--text": value("TEXT", "what the probes are made of, as in probe; default: the sentences of --keep"),
    "--hold-out": value("A,B", "subcases, kinds of trap or heuristics to withhold, and to report apart"),
    "--steps": value("N", "default: 200", type=int),
    "--learning-rate": value("R", "default: 2e-05", type=float),
}
_HUB = {
    "--static": _switch("a static page, for accounts that cannot host Gradio"),
    "--dry-run": _switch("list the files, and upload nothing"),
    "--private": _switch("create private repositories"),
    "--port": value("PORT", "default: the first free port from 7860", type=int),
}
FLAGS = _SETS | _SCORING | _PREDICTIONS | _MODELS | _OUTPUT | _TEXT | _AUDIT | _MENDING | _HUB
