"""`rate`: from a checker's verdicts and some labels to the true share of supported answers."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from hans_errors import HansError
from hans_eval.commands.check.answer_files import read_answers
from hans_eval.commands.check.answer_shares import check_gates
from hans_eval.commands.check.rating.corrected_rate import corrected_rate
from hans_eval.commands.check.rating.label_sheet import draw, find_answers, present_sheet, sheet_record, write_sheet
from hans_eval.commands.check.rating.labels import AnswerKey, Pipelines, SheetRow, read_rows
from hans_eval.commands.check.rating.results import LabelSheet, LabelsRead, Rate, RateComparison
from hans_eval.commands.check.rating.verdict_files import EXPECTED, Verdicts, read_verdicts, table_of
from hans_eval.common.errors import check_whole_number, counted
from hans_eval.common.storage import Output, StrPath, content_hash, real_path
from hans_eval.data.nli_columns import describe_columns
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.result import Format
from hans_eval.measures.gates import Bounds, read_gates
from hans_eval.measures.signature import Signature
from hans_eval.tables.write_rows import file_format

_USUAL_SAMPLE = 100
_NAMES = {1: ["the verdicts"], 2: ["the first verdicts", "the second verdicts"]}  # of those that are no files


def _each_table(given: Any) -> list[Any]:
    """From one table, or a list of them. A list of records, or of (document, answer), is one."""
    if given is None:
        return []
    if not isinstance(given, (list, tuple)) or not given:
        return [given]
    first = given[0]
    is_a_record = isinstance(first, Mapping) and any(isinstance(cell, (str, int)) for cell in first.values())
    is_a_pair = isinstance(first, (list, tuple)) and len(first) == 2 and isinstance(first[1], str)
    return [given] if is_a_record or is_a_pair else list(given)


def _check_distinct(sources: Sequence[Any]) -> None:
    keys = [real_path(source) if isinstance(source, (str, os.PathLike)) else id(source) for source in sources]
    for at, source in enumerate(sources):
        if keys[at] in keys[:at]:
            name = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "One table"
            raise HansError(f"{name} is given twice. Give each pipeline's verdicts once, and people's labels apart.")


def _signature(files: Sequence[Verdicts]) -> Signature:
    return Signature().add(
        verdicts=",".join(file.digest[:12] for file in files), n=",".join(str(len(file.by_id)) for file in files)
    )


def _with_labels(signature: Signature, rows: Mapping[AnswerKey, SheetRow]) -> Signature:
    labels = sorted((*answer, row.is_supported) for answer, row in rows.items() if row.is_supported is not None)
    return signature.add(labels=content_hash(ascii(labels).encode())[:12], labelled=len(labels))


def _count_labels(rows: Mapping[AnswerKey, SheetRow]) -> int:
    return sum(row.is_supported is not None for row in rows.values())


def _rate_of(pipelines: Pipelines, number: int, rows: Mapping[AnswerKey, SheetRow], read: LabelsRead) -> Rate:
    file = pipelines.files[number]
    of_file = {answer: row for answer, row in rows.items() if answer.pipeline == number}
    found = corrected_rate(file, {answer.id: row for answer, row in of_file.items()})
    return Rate(found, read, _with_labels(_signature([file]), of_file))


def _make_sheet(
    file: Output,
    pipelines: Pipelines,
    elsewhere: Mapping[AnswerKey, SheetRow],
    data: Sequence[Any],
    columns: Mapping[str, str | None],
    encoding: str | None,
    sample: int,
    seed: int,
) -> LabelSheet:
    """`elsewhere` has the rows of other sheets, which count towards the sample."""
    present, rows = present_sheet(file, pipelines)
    drawn = draw(pipelines, {*rows, *elsewhere}, sample, seed)
    answers, read = [], []
    for number, (source, verdicts) in enumerate(zip(data, pipelines.files)):
        given = read_answers(source, None, columns, encoding)
        answers.append(find_answers(given, verdicts, {answer.id for answer in drawn if answer.pipeline == number}))
        read.append(f"Read for {verdicts.name}: in {given.name}, {describe_columns(given.columns.by_role)}.")
    if drawn:
        write_sheet(file, present, [sheet_record(pipelines, key, answers[key.pipeline][key.id]) for key in drawn])
    signature = _signature(pipelines.files).add(sample=sample, seed=seed)
    return LabelSheet(
        os.fspath(file.path),
        read,
        signature,
        rows=len(rows) + len(drawn),
        added=len(drawn),
        labelled=_count_labels(rows),
    )


def rate(
    *verdicts: Any,
    labels: Any = None,
    data: Any = None,
    to_label: StrPath | None = None,
    sample: int | None = None,
    seed: int | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    question_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    fail_under: Bounds | None = None,
    fail_over: Bounds | None = None,
    format: Format | None = None,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Rate | RateComparison | LabelSheet:
    """Correct a checker's share of supported answers with labels from people, or draw the answers to label.

    Args:
        verdicts: of one pipeline, or of two. Each is a `Check`, or a file or table with `id` and `verdict`.
        labels: a sheet that people filled in, or any file or table with `id` and `supported`, or a list of those.
            Within each verdict, the labelled answers must be a random choice.
        data: the answers that were checked, as `check` takes them. For two pipelines, a list of two.
        to_label: write a sheet of those answers to this .csv, .tsv, .jsonl or .json file. If it exists, it gains rows.
        sample: how many answers of each pipeline the sheet and `labels` then have. The default is 100.
        seed: of that draw. The default is 0.
        premise_column, hypothesis_column, question_column, id_column: how to read `data`, as in `check`.
        fail_under, fail_over: as in `check`, on the corrected share. Of two pipelines, they gate the second.
        encoding, format, html, overwrite: as in `score`. A sheet is never overwritten.

    Returns:
        A `LabelSheet` with `to_label`. Otherwise a `Rate`, or for two pipelines a `RateComparison`.

    Raises:
        HansError: for bad input, or labels that are no grounds for a rate.
        GateError: if a share is beyond its bound.

    Examples:
        >>> verdicts = {"id": range(100), "verdict": ["supported"] * 20 + ["unconfirmed"] * 80}
        >>> labels = {"id": [3, 11, 25, 40, 62, 97], "supported": ["yes", "yes", "yes", "no", "yes", "yes"]}
        >>> result = hans_eval.rate(verdicts, labels=labels)
        >>> result.checker_supported, result.supported
        (0.2, 0.8)
    """
    if len(verdicts) == 1:
        verdicts = tuple(_each_table(verdicts[0]))
    if len(verdicts) not in _NAMES:
        raise HansError(f"`rate` takes the verdicts on one pipeline or two, and got {len(verdicts)}.")
    sheets, answer_files = _each_table(labels), _each_table(data)
    _check_distinct([*verdicts, *sheets])
    delivery = Delivery(format=format, details=False, html=html, overwrite=overwrite)
    delivery.check(verdicts, sheets, answer_files, to_label)
    gates = read_gates(fail_under, fail_over)
    check_gates(gates)
    columns = {
        "premise_column": premise_column,
        "hypothesis_column": hypothesis_column,
        "question_column": question_column,
        "id_column": id_column,
    }
    if to_label is None:
        for_a_sheet = {"data": data, "sample": sample, "seed": seed, **columns}
        if idle := next((option for option, value in for_a_sheet.items() if value is not None), None):
            raise HansError("No sheet is to be written.", fix=f"Give <to_label> its name, or leave out <{idle}>.")
        if not sheets:
            problem = "A checker's verdicts alone give no rate. That takes about 100 answers that people labelled."
            fix = "To draw them, give <data> the answers and <to_label=sheet.csv>. Then give <labels> that sheet."
            raise HansError(problem, fix=fix)
    elif gates:
        raise HansError("A sheet to label has no rate to gate.", fix="Leave out the gates or <to_label>.")
    elif len(answer_files) != len(verdicts):
        problem = f"A sheet needs the answers of {counted(len(verdicts), 'pipeline')}, and got {len(answer_files)}."
        raise HansError(problem, fix="Give <data> the answers that were checked, once for each file of verdicts.")

    names = _NAMES[len(verdicts)]
    pipelines = Pipelines([read_verdicts(source, name, encoding) for source, name in zip(verdicts, names)])
    # Only ids and labels are read, so it does no harm if a spreadsheet saved the documents in its own code page.
    expected = EXPECTED._replace(encoding=encoding, decoding_errors="replace")
    tables = [table_of(sheet, "the labels", expected) for sheet in sheets]
    rows = read_rows(tables, pipelines, one_for_each=len(tables) == len(verdicts))

    if to_label is not None:
        sample, seed = _USUAL_SAMPLE if sample is None else sample, seed or 0
        check_whole_number("The sample", sample, 1)
        check_whole_number("The seed", seed, 0)
        file = Output(to_label, "a sheet", overwrite=True)  # since all that is there is kept
        file_format(to_label)
        file.check_place(paths_in(verdicts, answer_files))
        return delivery.deliver(_make_sheet(file, pipelines, rows, answer_files, columns, encoding, sample, int(seed)))

    read = LabelsRead([table.name for table in tables], len(rows), _count_labels(rows))
    *baseline, last = (_rate_of(pipelines, number, rows, read) for number in range(len(verdicts)))
    failed = last.failed_gates(fail_under, fail_over)
    if not baseline:
        return delivery.deliver(last, failed=failed)
    comparison = RateComparison(baseline[0], last, _with_labels(_signature(pipelines.files), rows))
    return delivery.deliver(comparison, failed=[f"{pipelines.files[-1].name}: {failure}" for failure in failed])
