"""What sets.toml says about the named sets and suites."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hans_errors import HansError
from hans_eval.common.storage import path_exists
from hans_eval.data.result_keys import THREE_WAY

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

HANS = "hans"
_OPEN_LICENCES = ("MIT", "Apache-2.0", "CC0", "CC BY-SA 3.0", "CC BY-SA 4.0")


class SetFile(NamedTuple):
    path: str  # on GitHub, as OWNER/REPOSITORY/COMMIT/PATH
    size: int
    sha256: str
    members: str = ""  # of a ZIP file, as a pattern
    encoding: str | None = None
    group: str = ""  # of its rows. Where a set has several files, the default is the file's name.
    rows_per_contrast_set: int = 0  # if it has that many of each set in turn, as the set's other files do


class HubSplit(NamedTuple):
    name: str
    split: str
    label_counts: Mapping[str, int]


class Entry(NamedTuple):
    name: str
    tests: str
    pairs: int
    licence: str
    citations: Sequence[str]
    headline: str = THREE_WAY  # with any other, it has two labels
    card_names: Sequence[str] = ()  # under which a model's card would list it, or its train split, as training data
    files: Sequence[SetFile] = ()
    hub: HubSplit | None = None
    hub_id: str = ""  # where the Hub has these pairs, though they are downloaded from elsewhere
    part_of: str = ""  # then its file marks the hard rows of that set
    layout: str = ""  # rated_sentences of summaries, or marked_answers, several to a source
    columns: Mapping[str, Sequence[str]] = {}  # by role, beyond SNLI's names. The first that a file has counts.
    labels: Mapping[str, str] = {}  # of the values that are no label's name, or stand for another
    keys: Sequence[str] = ()  # the source's own ids, by which predictions can be joined too
    group_pattern: str = ".*"  # the part of the group column's value that is the group
    groups: Mapping[str, str] = {}  # in plain words

    @property
    def forbids_commercial_use(self) -> bool:
        return "-NC" in self.licence

    @property
    def may_be_republished(self) -> bool:
        """By anyone, with credit. A licence that is mixed or not stated gives no such leave."""
        return self.licence in _OPEN_LICENCES


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("sets.toml").read_text("utf-8"))


@cache
def entries() -> dict[str, Entry]:
    def entry(name: str, files: Sequence[Any] = (), hub: Any = None, **fields: Any) -> Entry:
        return Entry(name, files=[SetFile(**file) for file in files], hub=hub and HubSplit(**hub), **fields)

    return {name: entry(name, **fields) for name, fields in _catalogue()["sets"].items()}


def suites() -> dict[str, list[str]]:
    return dict(_catalogue()["suites"])


def names_in(source: object) -> list[str]:
    """The sets that a name, a suite or several of them with commas stand for. Empty for anything else.

    A file or a saved data set of that name comes first.
    """
    if not isinstance(source, str):
        return []
    names = [name for part in source.lower().split(",") for name in suites().get(part.strip(), [part.strip()])]
    if not set(names) <= entries().keys():
        return []
    is_on_disk = Path(source).is_file() or any(
        path_exists(Path(source, name)) for name in ("state.json", "dataset_dict.json")
    )
    return [] if is_on_disk and names != [HANS] else names


def one_name(source: str) -> str:
    name, *more = names_in(source)
    if more:
        raise HansError(f"{source} stands for {len(more) + 1} sets, and this takes one. Name one, such as {more[0]}.")
    return name
