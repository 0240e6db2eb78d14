"""Resolve the option `data`: official, generated, or a user's own pairs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias, cast

from hans_errors import HansError, quote
from hans_eval.data.custom import read_custom
from hans_eval.data.generator.recipe import Recipe, word_list_in
from hans_eval.data.nli import EVAL_SPLITS, is_hub_name, is_saved_split, open_splits
from hans_eval.data.official import FILES, fetch, official_set
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.errors import DataUnavailableError
from hans_eval.storage import path_exists
from hans_eval.tables.table import RawTable
from hans_inputs import read_subcases

Data: TypeAlias = str | os.PathLike[str] | Sequence[Pair] | Sequence[Mapping[str, Any]] | PairSet

NO_OPTIONS = SetOptions()
_BUILT_IN = ("official", "generated")
_HUB_FORMS = "A Hub data set is NAME, NAME:SPLIT or NAME:CONFIG:SPLIT."


def _identify(custom: PairSet) -> PairSet:
    """Pairs count as official or generated only if their content is exactly that set's."""
    if custom.digest == FILES["validation"].sha256:
        return replace(official_set(), load=custom.load, is_local=None)
    custom.words = ",".join(dict.fromkeys(filter(None, (word_list_in(pair.pair_id) for pair in custom.pairs))))
    recipe = None if custom.words or not custom.grouping.heuristics else Recipe.from_id(custom.pair_id(0))
    if recipe and len(generated := recipe.pair_set()) == len(custom) and generated.digest == custom.digest:
        return generated
    return custom


def _one_split(
    splits: Mapping[str, Any], name: str, wanted: str | None, usual: Sequence[str] | None
) -> tuple[Any, str]:
    usual = [wanted] if wanted else [*(usual or EVAL_SPLITS), *(splits if len(splits) == 1 else ())]
    if (split := next((split for split in usual if split in splits), None)) is None:
        raise HansError(f"{name} has no split {usual[0]}, only {', '.join(splits)}. Choose one, as in NAME:SPLIT.")
    return splits[split], f"{name} ({split})"


def hub_parts(source: Any) -> tuple[Any, str | None, str | None]:
    """The name, config and split of NAME:SPLIT or NAME:CONFIG:SPLIT. Any other source is only a name."""
    if not isinstance(source, str) or path_exists(source):
        return source, None, None

    name, *choice = source.rsplit(":", 2)
    if not choice or not is_hub_name(name):
        return source, None, None
    return name, choice[0] if len(choice) == 2 else None, choice[-1]


def open_source(data: Any, role: str, usual_splits: Sequence[str] | None = None) -> tuple[Any, str | None]:
    """A file or a table, with a name for it if it is one split of a data set. That is by default its eval split."""
    if not isinstance(data, (str, os.PathLike)):
        splits = open_splits(data, None)
        return (data, None) if splits is None else _one_split(splits, f"the {role} set", None, usual_splits)
    if (Path(data).exists() and not Path(data).is_dir()) or is_saved_split(data):
        return data, None

    name, config, split = hub_parts(data)
    name = os.fspath(name)
    if not Path(name).is_dir() and (
        not (isinstance(data, str) and is_hub_name(name)) or get_close_matches(name.lower(), _BUILT_IN, cutoff=0.75)
    ):
        raise HansError(
            f"The {role} {quote(os.fspath(data))} does not exist. "
            f"Expected {'official, generated, ' * (role == 'data')}a file or a Hub data set."
        )
    splits = open_splits(name, config, _HUB_FORMS)
    assert splits is not None
    return _one_split(splits, name, split, usual_splits)


def _are_hans_pairs(data: Any) -> bool:
    names = set(HANS_SUBCASES.names)
    is_list = isinstance(data, (list, tuple)) and len(data) > 0
    return is_list and all(isinstance(pair, Pair) and pair.subcase in names for pair in data)


def open_data(data: Data | RawTable, options: SetOptions = NO_OPTIONS) -> PairSet:
    """The pairs that `data` names. Official text is not fetched until it is needed."""
    if isinstance(data, PairSet) or (isinstance(data, str) and data in _BUILT_IN):
        options.refuse_any("HANS pairs have their own columns, labels and subcases.")
        if isinstance(data, PairSet):
            return data
        if data == "official":
            return official_set()
        return Recipe().pair_set()
    if not options.given and _are_hans_pairs(data):
        pairs = list(cast(Sequence[Pair], data))
        subcases = read_subcases([pair.subcase for pair in pairs])
        return _identify(PairSet("custom", HANS_SUBCASES, subcases, pairs.copy))

    source, name = open_source(data, options.role)
    return _identify(read_custom(source, options, name))


def open_with_fallback(data: Data | None, options: SetOptions = NO_OPTIONS) -> tuple[PairSet, str | None]:
    """Pairs with their text. With no choice made and no official files: the generated set, and a notice."""
    try:
        pair_set = open_data("official" if data is None else data, options)
        if pair_set.kind == "official" and not pair_set.at_hand():
            fetch("validation")
    except DataUnavailableError as error:
        if data is not None:
            raise
        notice = f"Using the built-in GENERATED pairs: this is not an official HANS score. {error.message.problem}"
        return open_data("generated"), notice
    return pair_set, None


def open_chosen(data: Data | None, options: SetOptions) -> PairSet | None:
    """None leaves it to the predictions' ids."""
    if data is None and not options.given:
        return None
    return open_data("official" if data is None else data, options)


def _is_a_row(item: Any) -> bool:
    return isinstance(item, Pair) or (isinstance(item, Mapping) and any(isinstance(v, str) for v in item.values()))


def open_controls(given: Any, options: SetOptions) -> tuple[PairSet, ...]:
    """From one set, or a list of them."""
    is_several = isinstance(given, (list, tuple)) and not any(map(_is_a_row, given))
    sources = [] if given is None else given if is_several else [given]
    if not sources:
        options.refuse_any("There is no control.")
    controls = tuple(open_data(source, options) for source in sources)
    if any(control.grouping.heuristics for control in controls):
        fix = "Give <control> in-distribution pairs, such as MultiNLI's dev set."
        raise HansError("The control has HANS's subcases, so its pairs are not in-distribution.", fix=fix)
    if len({control.tag for control in controls}) < len(controls):
        raise HansError("Two controls have the same pairs.", fix="Give <control> each set once.")
    return controls
