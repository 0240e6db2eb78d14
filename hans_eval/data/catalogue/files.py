"""A named set's rows as its source has them: downloaded, checked and cached."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import quote as url_quote
from zipfile import ZipFile

from hans_errors import HansError
from hans_eval.common.errors import DataUnavailableError
from hans_eval.common.storage import cache_dir, file_hash, write_file
from hans_eval.data.catalogue.entries import Entry, HubSplit, SetFile
from hans_eval.data.downloads import GITHUB, download
from hans_eval.data.hub_sets import load_from_hub
from hans_eval.data.nli_columns import KNOWN_NAMES
from hans_eval.tables.raw_table import Content, Expected, RawTable
from hans_eval.tables.read_file import open_file, read_table

_EXPECTED = Expected(size=256 << 20, rows=1_000_000, cells=50_000_000, is_column_name=lambda key: key in KNOWN_NAMES)
_HUB_COLUMNS = ("premise", "hypothesis", "label", "genre", "pairID")


def _fetch(file: SetFile) -> Path:
    path = cache_dir() / "sets" / file.path
    if path.is_file() and file_hash(path) == file.sha256:
        return path
    url = f"{(os.environ.get('HANS_SETS_URL') or GITHUB).rstrip('/')}/{url_quote(file.path)}"
    try:
        download(url, path, file.size, file.sha256)
    except DataUnavailableError as error:
        problem = f"Could not download {url}: {error.message.problem}."
        raise DataUnavailableError(f"{problem} Put that file at {path}, or set HANS_SETS_URL to a mirror.") from None
    return path


def _table(content: Content | Path, encoding: str | None = None) -> RawTable:
    expected = _EXPECTED._replace(encoding=encoding)
    table = read_table(open_file(content, expected), expected)
    if table.header is None:
        table.promote_first_row()
    return table


def file_tables(entry: Entry) -> Iterator[tuple[str, RawTable]]:
    """Yield `(group, table)` for each of the set's files."""
    for file in entry.files:
        path = _fetch(file)
        if not file.members:
            yield file.group or path.stem, _table(path, file.encoding)
            continue
        with ZipFile(path) as archive:
            for member in sorted(name for name in archive.namelist() if fnmatch(name, file.members)):
                yield Path(member).stem, _table(Content(member, archive.read(member)), file.encoding)


def _difference(table: RawTable, entry: Entry, hub: HubSplit) -> str | None:
    """How the table differs from the columns and label counts that the set is known to have, or None."""
    if missing := [title for title in _HUB_COLUMNS[:3] if table.find([title]) is None]:
        return f"it has no column {missing[0]}"
    counts = Counter(entry.labels.get(str(cell), str(cell)) for cell in table.columns[table.choose("label", "data")])
    found, expected = (
        ", ".join(f"{n:,} {label}" for label, n in sorted(by_label.items())) for by_label in (counts, hub.label_counts)
    )
    return None if found == expected else f"its labels are {found}, not {expected}"


def _from_hub(entry: Entry, hub: HubSplit, path: Path) -> None:
    instead = f"Put its rows at {path}, as JSON Lines with premise, hypothesis and label."
    try:
        split = load_from_hub(hub.name, None, "").get(hub.split)
    except HansError as error:
        raise DataUnavailableError(f"{error.message.problem.rstrip('.')}. {instead}") from None
    if split is None:
        raise DataUnavailableError(f"{hub.name} has changed: it has no split {hub.split}. {instead}")
    columns = {title: split[title][:] for title in _HUB_COLUMNS if title in split.features}
    if names := getattr(split.features.get("label"), "names", None):
        columns["label"] = [dict(enumerate(names)).get(cell, cell) for cell in columns["label"]]
    if difference := _difference(RawTable(hub.name, list(columns), list(columns.values())), entry, hub):
        raise DataUnavailableError(f"{hub.name} ({hub.split}) has changed: {difference}. {instead}")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, (json.dumps(dict(zip(columns, row))) + "\n" for row in zip(*columns.values())))


def hub_table(entry: Entry, hub: HubSplit) -> RawTable:
    """It is kept as a file, so that the Hub is asked only once."""
    path = cache_dir() / "sets" / hub.name / f"{hub.split}.jsonl"
    if not path.is_file():
        _from_hub(entry, hub, path)
    again = "Remove that file, and it is downloaded again."
    try:
        table = _table(path)
    except HansError as error:
        raise DataUnavailableError(f"{error.message.problem} {again}") from None
    if difference := _difference(table, entry, hub):
        raise DataUnavailableError(f"{path} is not {entry.name}: {difference}. {again}")
    return table
