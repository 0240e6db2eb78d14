"""Draw answers at random within each verdict, and write them into a sheet that hides where each came from."""

import random
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hans_errors import HansError, quote
from hans_eval.commands.check.answer_files import GivenAnswers
from hans_eval.commands.check.rating.labels import CODE, AnswerKey, Pipelines, SheetRow, read_rows
from hans_eval.commands.check.rating.verdict_files import EXPECTED, Verdicts, id_of, table_of
from hans_eval.common.storage import Output, make_backup
from hans_eval.data.answers import Answer
from hans_eval.grounding.verdicts import SUPPORTED
from hans_eval.measures.true_rate import LEAST_OF_A_VERDICT, further_draws
from hans_eval.tables.raw_table import RawTable, column_key
from hans_eval.tables.write_rows import file_format, guarded_lines_in

_TEXTS = ("question", "document", "answer")
_CELL_LENGTH = 32_000  # Excel's limit is 32,767, in UTF-16
_MOST_MISQUOTED = 0.02  # since a checker may tidy a sentence before it quotes it
_ADDED_TO_CELLS = {"the", "of", "is", "has", "no", "there"}  # which makes statements of a table
_SAME_ORDER = "Give <data> the answers that were checked, in the order of the files of verdicts."


def present_sheet(file: Output, pipelines: Pipelines) -> tuple[RawTable | None, dict[AnswerKey, SheetRow]]:
    """What is there already, with its rows by answer."""
    if not Path(file.path).is_file() or not Path(file.path).stat().st_size:
        return None, {}
    try:
        table = table_of(file.path, "", EXPECTED)
        for key in filter(None, table.keys):
            table.find([key])  # which refuses two different columns of one name
        return table, read_rows([table], pipelines, one_for_each=False)
    except HansError as error:
        problem = f"No rows can be added to {file.path}, and a sheet is never replaced. {error.message.problem}"
        fix = "Choose another name. If it is a sheet of these verdicts, correct it and save it as CSV in UTF-8."
        raise HansError(problem, fix=fix) from None


def draw(pipelines: Pipelines, present: Collection[AnswerKey], sample: int, seed: int) -> list[AnswerKey]:
    """Those that bring each pipeline to `sample`, shuffled."""
    generator = random.Random(seed)
    drawn = []
    for number, file in enumerate(pipelines.files):
        if sample < (least := sum(min(size, LEAST_OF_A_VERDICT) for size in file.claiming.values())):
            problem = f"{file.name} has {len(file.claiming)} verdicts, and each needs {LEAST_OF_A_VERDICT} labels."
            raise HansError(problem, fix=f"Give <sample> at least {least}. A useful interval takes about 100.")
        free: dict[str, list[AnswerKey]] = {verdict: [] for verdict in file.claiming}
        for answer_id, verdict in file.by_id.items():
            if verdict in free and (number, answer_id) not in present:
                free[verdict].append(AnswerKey(number, answer_id))
        sizes = list(file.claiming.values())
        taken = [size - len(answers) for size, answers in zip(sizes, free.values())]
        for answers, count in zip(free.values(), further_draws(sizes, taken, sample)):
            drawn += generator.sample(answers, count)
    generator.shuffle(drawn)
    return drawn


def _is_in(sentence: str, answer: str) -> bool:
    letters = re.sub(r"[\W_]+", "", answer.casefold())
    words = set(re.findall(r"[^\W_]+", sentence.casefold())) - _ADDED_TO_CELLS
    return all(word in letters for word in words)


def find_answers(given: GivenAnswers, file: Verdicts, wanted: Collection[str]) -> dict[str, Answer]:
    """Another pipeline's answers often have the same ids, and their labels would count for the wrong one."""
    found, seen, misquoted = {}, set(), []
    for given_id, answer in given:
        answer_id = id_of(given_id)
        if answer_id in seen and answer_id in file.by_id:
            raise HansError(f"{given.name} has the id {quote(answer_id)} twice.", fix=_SAME_ORDER)
        seen.add(answer_id)
        if not _is_in(file.quoted_sentences.get(answer_id, ""), answer.text):
            misquoted.append(answer_id)
        if answer_id in wanted:
            found[answer_id] = answer
    if missing := [answer_id for answer_id in file.by_id if answer_id not in seen]:
        problem = f"{given.name} lacks {len(missing):,} of the ids in {file.name} (first: {quote(missing[0])})."
        raise HansError(problem, fix=f"{_SAME_ORDER} If its ids have an unusual name, give <id_column>.")
    if len(misquoted) > _MOST_MISQUOTED * len(file.quoted_sentences):
        problem = (
            f"{file.name} is about other answers than those in {given.name}: {len(misquoted):,} of the sentences "
            f"that it quotes are not in theirs (first: {quote(misquoted[0])})."
        )
        raise HansError(problem, fix=_SAME_ORDER)
    return found


def _in_cells(name: str, text: str) -> Iterator[tuple[str, str]]:
    """A text that is too long for one cell goes on in NAME_2, NAME_3 and so on."""
    length = _CELL_LENGTH if max(text, default="") <= "\uffff" else _CELL_LENGTH // 2
    for number, start in enumerate(range(0, max(len(text), 1), length), 1):
        yield name if number == 1 else f"{name}_{number}", text[start : start + length]


def sheet_record(pipelines: Pipelines, key: AnswerKey, answer: Answer) -> dict[str, Any]:
    code = pipelines.code_of(key)
    texts = (answer.question, "\n\n".join(answer.passages), answer.text)
    cells = dict(chain.from_iterable(map(_in_cells, _TEXTS, texts)))
    return {CODE: code, "id": key.id if len(pipelines.files) == 1 else code, **cells, SUPPORTED: ""}


def _header(present: Sequence[str], records: Sequence[Mapping[str, Any]]) -> list[str]:
    """The present columns keep their order. A new one follows the one that it follows in its record."""
    header = list(present)
    for record in records:
        after = -1
        for name in record:
            keys = list(map(column_key, header))
            if column_key(name) in keys:
                after = keys.index(column_key(name))
            else:
                after += 1
                header.insert(after, name)
    return header


def write_sheet(file: Output, present: RawTable | None, added: Sequence[Mapping[str, Any]]) -> None:
    titles = [] if present is None else list(map(present.title, range(len(present.columns))))
    header = _header(titles, added)
    by_key = {column_key(title): title for title in header}
    kept = [dict(zip(titles, cells)) for cells in zip(*present.columns)] if present else []
    new = [{by_key[column_key(name)]: cell for name, cell in record.items()} for record in added]
    records = (dict.fromkeys(header, "") | record for record in (*kept, *new))
    wanted = file_format(file.path)
    mark = [] if wanted.startswith("json") else ["\ufeff"]  # without which Excel garbles all but ASCII
    if present and not file.is_unedited():
        make_backup(Path(file.path))
    file.write(chain(mark, guarded_lines_in(wanted, header, records)))
