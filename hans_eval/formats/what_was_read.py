"""What a report read, in one line and in JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from hans_eval.common.errors import counted, listed
from hans_eval.data.nli_columns import describe_columns
from hans_eval.data.pairs import Origin
from hans_eval.measures.system_scores import SystemScores
from hans_eval.runs.run import Reading, Run

_ONLY_WHERE_THEY_APPLY = ("answer_format", "score_of", "part_of", "corrected_labels", "left_out")


def _columns(titles: tuple[str, ...]) -> str:
    numbers = [title.removeprefix("column ") for title in titles]
    return f"columns {','.join(numbers)}" if len(titles) > 1 and all(map(str.isdecimal, numbers)) else ", ".join(titles)


def describe(reading: Reading) -> str:
    ids = "no ids (order assumed)" if reading.assumed_order else reading.id_column and f"ids in {reading.id_column}"
    details = {
        "in": "" if reading.is_saved_run else _columns(reading.prediction_columns),
        "as": ",".join(reading.label_order),
        "for the answers": ",".join(reading.answers),
    }
    kind = f"{reading.scores} of {reading.score_of}" if reading.score_of else str(reading.scores)
    predictions = " ".join([kind, *(f"{link} {text}" for link, text in details.items() if text)])
    predictions += f", asked for as {reading.answer_format}" if reading.answer_format else ""
    predictions += f"; a part of those on {reading.part_of}" if reading.part_of else ""
    if reading.corrected_labels:
        predictions += f"; {counted(reading.corrected_labels, 'gold label')} corrected since the run"
    if reading.is_saved_run:
        return f"a saved run's {predictions}"
    return f"{ids}; {predictions}" if ids else f"the model's {predictions}"


def describe_meanings(meanings: Mapping[str, str]) -> str:
    return ", ".join(f"{value}={name}" for value, name in meanings.items())


def _origin_line(role: str, origin: Origin) -> str:
    dropped = f"; {counted(origin.dropped, 'row')} without a label or a hypothesis left out" if origin.dropped else ""
    meanings = f"; {describe_meanings(origin.vocabulary.meanings)}" if origin.vocabulary.meanings else ""
    return f"{role}: {origin.name}, with {describe_columns(origin.columns)}{meanings}{dropped}."


def origin_json(origin: Origin) -> dict[str, Any]:
    meanings = {"meanings": origin.vocabulary.meanings} if origin.vocabulary.meanings else {}
    return {"name": origin.name, "columns": origin.columns, "dropped": origin.dropped, **meanings}


def read_lines(systems: Sequence[SystemScores]) -> list[str]:
    sets = {name: scores for system in systems for name, scores in system.by_set.items()}.values()
    origins = [
        ("Control" if scores.is_control else "Data", scores.data.origin) for scores in sets if not scores.data.entry
    ]
    runs = [run for system in systems for run in system.sources if not run.is_control or len(system.by_set) == 1]
    named = [scores.data.entry.name for scores in sets if scores.data.entry and scores.data.origin]
    lines = _prediction_lines(runs) + ([f"Named sets, as published: {', '.join(named)}."] if named else [])
    if left_out := list(dict.fromkeys(name for run in runs for name in run.reading.left_out)):
        lines.append(f"Left out, as named for none of the sets: {listed(left_out, 10)}.")
    return lines + [_origin_line(role, origin) for role, origin in origins if origin]


def _prediction_lines(runs: Sequence[Run]) -> list[str]:
    """One line if all runs were read alike, and otherwise one for each way."""
    names: dict[str, list[str]] = {}
    for run in runs:
        names.setdefault(describe(run.reading), []).append(run.name)
    if len(names) == 1:
        return [f"Read: {next(iter(names))}."]
    return [
        f"Read {first} and {len(more)} more: {way}." if more else f"Read {first}: {way}."
        for way, (first, *more) in names.items()
    ]


def read_as_json(reading: Reading) -> dict[str, Any]:
    hidden = (
        "assumed_order",
        "given",
        "is_saved_run",
        *(name for name in _ONLY_WHERE_THEY_APPLY if not getattr(reading, name)),
    )
    fields = {name: value for name, value in reading._asdict().items() if name not in hidden}
    return {name: value or None for name, value in fields.items()}
