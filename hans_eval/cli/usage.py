"""What each command takes, in the order of its help."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hans_eval.cli.flags import FORMATS, columns_of, one_of, repeatable, value


class Command(NamedTuple):
    summary: str
    example: str
    arguments: Mapping[str, Mapping[str, Any]] = {}
    groups: Mapping[str, str] = {}  # each title with its flags, the common ones first
    special_flags: Mapping[str, Mapping[str, Any]] = {}  # that only this command has, or that mean more here


_COMMON = "common options"
_MINILM = "cross-encoder/nli-MiniLM2-L6-H768"
_MODEL = {"model": value("MODEL", "a Hub name, a local folder, or the model's name at --endpoint")}
_RULE = "--threshold --max-false-entailment --collapse"
_OWN_SET = {"how to read a set of your own": f"{columns_of()} --group-column"}
_READING = {
    "from scores to labels": _RULE,
    "how to read the predictions": "--prediction-column --id-column --score-of --scores --answers --answer-pattern "
    "--partial",
    **_OWN_SET,
}
_LOCAL_MODEL = "--label-order --device --dtype --batch-size --score-of --input-template --revision --trust-remote-code"
_ENDPOINT = {"models behind an API": "--endpoint --api-key-env --concurrency --timeout --retries --request"}
_GATES = "--fail-under --fail-over"
_REPORT = "--format --details --html"
_RARE = "rarely needed"
_SCORE_FORMAT = {"--format": one_of((*FORMATS, "official", "model-index"), "default: text", default="text")}
_DATA_OF_FILES = {
    "--data": repeatable("[NAME=]DATA", "the set that was predicted; default: what the ids or the saved run say")
}
_ANSWER_COLUMNS = "--premise-column --hypothesis-column --question-column --id-column"
_OF_ANSWERS = {
    "--fail-under": repeatable("KEY=SHARE", "exit with 1 below this share that is supported or answered"),
    "--fail-over": repeatable("KEY=SHARE", "exit with 1 above this share that is unsupported"),
    "--question-column": value("NAME", "the column of questions; default: one such as question"),
    "--id-column": value("NAME", "the column that names each answer; default: one such as id"),
}
_EXPORTED = {"--data": one_of(("official", "generated"), "the pairs of the data set; default: official")}

COMMANDS = {
    "score": Command(
        "score prediction files",
        "preds.csv --html report.html",
        {"inputs": value("FILE", "predictions; several, or a folder, are seeds; - is stdin", nargs="+")},
        {
            _COMMON: f"--data --label-order {_GATES} {_REPORT}",
            **_READING,
            _RARE: "--encoding --no-checks --overwrite",
        },
        _SCORE_FORMAT | _DATA_OF_FILES,
    ),
    "run": Command(
        "run a model on HANS or other sets, and score it",
        f"{_MINILM} --sample 300 --output run.csv",
        _MODEL,
        {
            _COMMON: f"--data --sample --output {_GATES} {_REPORT}",
            "which pairs": "--margin --subcases --control --seed",
            "long premises": "--by-sentence --chunk --truncate",
            "from scores to labels": _RULE,
            "local models": f"{_LOCAL_MODEL} --plain",
            "prompted models": "--prompt --answers --shots --answer-pattern --answer-format",
            **_ENDPOINT,
            **_OWN_SET,
            "how to read the control": columns_of("control-"),
            _RARE: "--restart --encoding --no-checks --overwrite",
        },
        _SCORE_FORMAT | {"--output": value("FILE", "save the predictions as CSV; for HANS alone, under gold_label")},
    ),
    "compare": Command(
        "test whether a candidate is better than a baseline",
        "runs/plain runs/debiased",
        {
            "baseline": value("BASELINE", "a prediction file, or a folder with one file per seed"),
            "candidate": value("CANDIDATE", "the same; gates apply to this side"),
        },
        {
            _COMMON: f"--data --label-order --fail-if-worse {_GATES} {_REPORT}",
            **_READING,
            _RARE: "--encoding --no-checks --overwrite",
        },
        _DATA_OF_FILES,
    ),
    "table": Command(
        "make a paper's table and figure from many systems",
        "Plain=runs/plain Ours=runs/ours --baseline Plain --format latex",
        {"inputs": value("SYSTEM", "a file, a folder of seeds, or NAME=PATH; PATH may be a pattern", nargs="+")},
        {
            _COMMON: f"--data --baseline --plot --published --curve --label-order {_REPORT}",
            **_READING,
            _RARE: "--encoding --no-checks --overwrite",
        },
        _DATA_OF_FILES | {"--label-order": repeatable("[NAME=]A,B,C", "the label of each id, for one system or all")},
    ),
    "sets": Command("list the named sets and suites", "--format markdown", groups={_COMMON: "--format"}),
    "check": Command(
        "check answers against their documents, claim by claim",
        f"{_MINILM} answers.jsonl --html answers.html",
        _MODEL | {"data": value("DATA", "a file or a Hub data set with documents and answers; it needs no labels")},
        {
            _COMMON: f"--threshold --output {_GATES} {_REPORT}",
            "how to read the file": f"{_ANSWER_COLUMNS} --encoding",
            "local models": _LOCAL_MODEL,
            "prompted models": "--prompt --answers --answer-pattern",
            **_ENDPOINT,
            _RARE: "--restart --no-checks --overwrite",
        },
        {
            "--threshold": value("P", "the least score of a supported claim; default: 0.5", type=float),
            "--output": value("FILE", "write a row for each answer, as .jsonl, .json, .csv or .tsv"),
            **_OF_ANSWERS,
            "--prompt": value("TEXT", "text or a file with {premise}, {hypothesis} and any {question}"),
        },
    ),
    "rate": Command(
        "say how many answers are really supported, from verdicts and some labels",
        "verdicts.jsonl --data answers.jsonl --to-label sheet.csv",
        {"inputs": value("VERDICTS", "a file with id and verdict; a second is another pipeline to compare", nargs="+")},
        {
            _COMMON: f"--data --to-label --sample --labels {_GATES} --format --html",
            "how to read --data": _ANSWER_COLUMNS,
            _RARE: "--seed --encoding --overwrite",
        },
        {
            "--data": value("FILE", "the answers that were checked, for each VERDICTS", nargs="+", action="extend"),
            "--to-label": value("SHEET", "write this .csv file for people to label, or add rows to it"),
            "--sample": value("N", "its answers of each pipeline; default: 100", type=int),
            "--labels": repeatable("SHEET", "rows of id and supported, which is yes, no or empty"),
            **_OF_ANSWERS,
        },
    ),
    "probe": Command(
        "set traps in your own text, and see which a model falls for",
        f"documents/ --model {_MINILM} --sample 600",
        {"text": value("TEXT", "a text file, a folder of them, a table, or a Hub data set; - is stdin")},
        {
            _COMMON: f"--model --output --sample {_REPORT}",
            "the text": "--text-column --context --seed --spacy-model",
            "the model (for its other options, use run --data)": "--label-order --threshold --by-sentence --chunk "
            "--score-of --input-template",
            _RARE: "--encoding --overwrite",
        },
        {
            "--output": value("FILE", "write the pairs as .jsonl, .json, .csv or .tsv"),
            "--sample": value("N", "keep only this many pairs, half of them traps", type=int),
        },
    ),
    "audit": Command(
        "look for annotation artifacts in an NLI data set",
        "train.jsonl --eval dev.jsonl --html audit.html",
        {"train": value("TRAIN", "a file, or a Hub data set as NAME or NAME:SPLIT")},
        {
            _COMMON: f"--eval --baselines {_REPORT}",
            "acting on the findings": "--hard-output --filter-output --row-output",
            "more findings": "--group-column --hans --data --sizes --plot",
            "how to read the sets": f"{columns_of()} --label-order",
            "how to read an eval set that differs": columns_of("eval-"),
            "Hub data sets": "--config --train-split --eval-split",
            _RARE: "--spacy-model --seed --encoding --overwrite",
        },
        {
            "--data": value("DATA", "the pairs for --hans: hans (default), generated, or a file"),
            "--group-column": value("NAME", "give the hypothesis-only figure for each source, genre or annotator"),
            "--plot": value("FILE", "plot accuracy against those sizes, as PNG, SVG or PDF"),
            "--label-order": value("A,B,C", "the name of each label id, as --gold-labels takes it too"),
        },
    ),
    "mend": Command(
        "train a classifier out of its shortcuts, and show the gain and the cost",
        f"{_MINILM} --keep train.jsonl --output mended",
        {"model": value("MODEL", "a sequence classifier's Hub name or folder")},
        {
            _COMMON: f"--keep --output --from --control {_REPORT}",
            "training": "--text --text-column --hold-out --words --seed --steps --learning-rate",
            "scoring before and after": "--data --sample --max-false-entailment --truncate",
            "the model": "--label-order --revision --trust-remote-code",
            "how to read --data": columns_of(),
            "how to read a set in --from": columns_of("from-"),
            "how to read --keep": columns_of("keep-"),
            "how to read the control": columns_of("control-"),
            _RARE: "--restart --encoding --no-checks --overwrite",
        },
        {
            "--output": value("DIR", "the folder for the new model", required=True),
            "--control": repeatable("DATA", "ordinary labelled pairs, which show the cost; default: a part of --keep"),
            "--data": repeatable("DATA", "the sets that show the gain; default: hans"),
        },
    ),
    "generate": Command(
        "write fresh HANS-style pairs",
        "--per-subcase 100 --seed 1 --output pairs.jsonl",
        groups={
            _COMMON: "--output --per-subcase --seed --words",
            "which subcases": "--subcases --exclude",
            _RARE: "--encoding --overwrite",
        },
        special_flags={"--output": value("FILE", "JSONL if it ends in .jsonl, otherwise TSV", required=True)},
    ),
    "export": Command(
        "write the evaluate metric and the data set to a folder",
        "my-project/",
        {"folder": value("DIR", "default: the current folder", nargs="?")},
        {_COMMON: "--data --static --overwrite"},
        _EXPORTED,
    ),
    "publish": Command(
        "upload the metric, the Space and the data set to the Hub",
        "my-name --dry-run",
        {"user": value("USER", "your Hub user or organisation")},
        {_COMMON: "--dry-run --private --static --data"},
        _EXPORTED,
    ),
    "tasks": Command("print the folder to give lm_eval as --include_path", ""),
    "app": Command("open the web app", "--port 7860", groups={_COMMON: "--port"}),
}
