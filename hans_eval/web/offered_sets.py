"""The sets that the page shows and runs."""

from functools import cache
from threading import Lock
from typing import NamedTuple

from hans_errors import HansError, quote
from hans_eval.common.terminal import notify
from hans_eval.data.catalogue.entries import HANS, entries
from hans_eval.data.catalogue.named_sets import open_named
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import open_one

OFFERED_SETS = {name: entry for name, entry in entries().items() if entry.may_be_republished}
_loading = {name: Lock() for name in OFFERED_SETS}


class AppData(NamedTuple):
    pairs: PairSet
    notice: str | None  # if generated pairs stand in for HANS


@cache
def app_data() -> AppData:
    """The page loads these before it opens."""
    pairs, notice = open_one(None)
    if notice:
        notify(notice)
    pairs.pairs  # noqa: B018  # read the text once, before any visitor needs it
    return AppData(pairs, notice)


def check_offered(name: object) -> str:
    if not isinstance(name, str) or name not in OFFERED_SETS:
        raise HansError(f"The page has no set {quote(name)}. Choose one of: {', '.join(OFFERED_SETS)}.")
    return name


_open_once = cache(open_named)


def offered_set(name: str) -> PairSet:
    with _loading[check_offered(name)]:
        return app_data().pairs if name == HANS else _open_once(name)


def credit(name: str) -> str:
    """The set's licence and authors, which most licences ask to be shown."""
    entry = OFFERED_SETS[name]
    return f"Licence: {entry.licence}. From {' and '.join(entry.citations)}"
