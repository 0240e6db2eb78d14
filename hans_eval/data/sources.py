"""Resolve the option `data`: one set or several, each official, generated, or a user's own pairs."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import combinations
from pathlib import Path
from typing import Any, NoReturn, TypeAlias, cast

from hans_errors import HansError, quote
from hans_eval.common.errors import DataUnavailableError
from hans_eval.common.storage import path_exists
from hans_eval.data.catalogue.entries import entries, names_in, one_name, suites
from hans_eval.data.catalogue.named_sets import open_named
from hans_eval.data.custom import read_custom
from hans_eval.data.generator.recipe import Recipe, word_list_in
from hans_eval.data.hub_sets import EVAL_SPLITS, is_hub_name, is_saved_split, open_splits
from hans_eval.data.official import FILES, fetch, official_set
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.tables.raw_table import RawTable, is_file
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
    if (Path(data).exists() and not Path(data).is_dir()) or is_saved_split(data) or names_in(data):
        return data, None

    name, config, split = hub_parts(data)
    name = os.fspath(name)
    could_be_on_the_hub = isinstance(data, str) and is_hub_name(name)
    is_a_slip = get_close_matches(name.lower(), _BUILT_IN, cutoff=0.75)
    if not Path(name).is_dir() and (is_a_slip or not could_be_on_the_hub):
        built_in = "official, generated, " if role == "data" else ""
        raise HansError(
            f"The {role} {quote(os.fspath(data))} does not exist. "
            f"Expected {built_in}a named set, a file or a Hub data set."
        )
    near = get_close_matches(name.lower(), [*entries(), *suites()], 1, 0.7)
    splits = open_splits(name, config, f"The nearest named set is {near[0]}. {_HUB_FORMS}" if near else _HUB_FORMS)
    assert splits is not None
    return _one_split(splits, name, split, usual_splits)


def _are_hans_pairs(data: Any) -> bool:
    names = set(HANS_SUBCASES.names)
    is_list = isinstance(data, (list, tuple)) and len(data) > 0
    return is_list and all(isinstance(pair, Pair) and pair.subcase in names for pair in data)


def _is_built_in(data: Any) -> bool:
    return isinstance(data, PairSet) or (isinstance(data, str) and data in _BUILT_IN) or bool(names_in(data))


def split_name(data: Any) -> tuple[str, str] | None:
    """Return `(name, path)` for NAME=PATH, or else None. A path that exists may have = in it."""
    if not isinstance(data, str) or path_exists(data) or not (found := re.fullmatch(r"([^=/\\:]+)=(.+)", data)):
        return None
    return found[1].strip(), os.path.expanduser(found[2])  # noqa: PTH111  # which a shell leaves to us after =


def open_data(data: Data | RawTable, options: SetOptions = NO_OPTIONS) -> PairSet:
    """The pairs that `data` names. Official text is not fetched until it is needed."""
    if named := split_name(data):
        return replace(open_data(named[1], options), given_name=named[0])
    if _is_built_in(data):
        options.refuse_any("HANS pairs and named sets have their own columns, labels and groups.")
        if isinstance(data, PairSet):
            return data
        if data == "generated":
            return Recipe().pair_set()
        return official_set() if data == "official" else open_named(one_name(str(data)))
    if not options.given and _are_hans_pairs(data):
        pairs = list(cast(Sequence[Pair], data))
        subcases = read_subcases([pair.subcase for pair in pairs])
        return _identify(PairSet("custom", HANS_SUBCASES, subcases, pairs.copy))

    source, name = open_source(data, options.role)
    return _identify(read_custom(source, options, name))


def _is_a_row(item: Any) -> bool:
    return isinstance(item, Pair) or (isinstance(item, Mapping) and any(isinstance(v, str) for v in item.values()))


def each_source(given: Any) -> list[Any]:
    """From one set, a suite, a list of those, or None. A named set that two suites share counts once."""
    if given is None:
        return []
    is_several = isinstance(given, (list, tuple)) and not is_file(given) and not any(map(_is_a_row, given))
    sources: list[Any] = []
    for source in given if is_several else [given]:
        names = names_in(source)
        known = [earlier for earlier in sources if isinstance(earlier, str)]
        sources += [name for name in names if name not in known] if names else [source]
    return sources


def _without_names(given: Any) -> list[Any]:
    return [(split_name(source) or ("", source))[1] for source in each_source(given)]


def _refuse_unavailable(sources: Sequence[Any], errors: Mapping[int, DataUnavailableError], option: str) -> NoReturn:
    """A suite never shrinks by itself."""
    (first, error), *_ = errors.items()
    if len(sources) == 1:
        raise error
    lost = ", ".join(str(sources[at]) for at in errors)
    problem = f"{len(errors)} of the {len(sources)} sets cannot be had: {lost}. For {sources[first]}: "
    others = ",".join(source for at, source in enumerate(sources) if at not in errors and names_in(source))
    fix = f"To leave out what cannot be had, give <{option}={others}>." if others else f"Or leave it out of <{option}>."
    raise DataUnavailableError(problem + error.message.problem, fix=fix)


def _check_distinct(sets: Sequence[PairSet], option: str, needs_names: bool) -> None:
    for one, other in combinations(sets, 2):
        if one.tag == other.tag:
            problem = f"The sets {one.name} and {other.name} have the same pairs."
            raise HansError(problem, fix=f"Give <{option}> each set once.")
        if needs_names and one.name.casefold() == other.name.casefold():
            raise HansError(f"Two sets are named {quote(one.name)}.", fix=f"Give <{option}> each as NAME=PATH.")


def open_sets(given: Any, options: SetOptions, with_text: bool = False) -> tuple[PairSet, ...]:
    """Open each given set. `options` apply to those that are a user's own."""
    sources = each_source(given)
    if not sources and given is not None and options.role == "data":
        raise HansError("The list of sets is empty.", fix="Give <data> at least one.")
    are_built_in = list(map(_is_built_in, _without_names(given)))
    sets, errors = [], {}
    for at, (source, is_built_in) in enumerate(zip(sources, are_built_in)):
        try:
            sets.append(open_data(source, NO_OPTIONS if is_built_in and not all(are_built_in) else options))
            if with_text and not sets[-1].at_hand():
                fetch("validation")
        except DataUnavailableError as error:
            errors[at] = error
    if errors:
        _refuse_unavailable(sources, errors, options.role)
    _check_distinct(sets, options.role, needs_names=options.role == "data" and all(map(is_file, sources)))
    return tuple(sets)


def open_chosen(data: Data | Sequence[Data] | None, options: SetOptions) -> tuple[PairSet, ...]:
    """Open the given sets. The result is empty if nothing is given: then the predictions' ids name the set."""
    return open_sets("official" if data is None and options.given else data, options)


def open_with_fallback(
    data: Data | Sequence[Data] | None, options: SetOptions = NO_OPTIONS
) -> tuple[tuple[PairSet, ...], str | None]:
    """Sets with their text, the main one first.

    With no choice made and no official files: the generated set, and a notice.
    """
    try:
        sets = open_sets("official" if data is None else data, options, with_text=True)
    except DataUnavailableError as error:
        if data is not None:
            raise
        notice = f"Using the built-in GENERATED pairs: this is not an official HANS score. {error.message.problem}"
        return (open_data("generated"),), notice
    return tuple(sorted(sets, key=lambda pairs: not pairs.grouping.heuristics)), None


def open_one(data: Data | None, options: SetOptions = NO_OPTIONS) -> tuple[PairSet, str | None]:
    """As `open_with_fallback` does, for a job that takes no more."""
    (first, *more), notice = open_with_fallback(data, options)
    if more:
        raise HansError("This takes one set, and several were given.", fix="Give <data> one.")
    return first, notice


def open_controls(given: Any, options: SetOptions) -> tuple[PairSet, ...]:
    if not (controls := open_sets(given, options)):
        options.refuse_any("There is no control.")
    if any(control.grouping.heuristics for control in controls):
        fix = "Give <control> in-distribution pairs, such as MultiNLI's dev set."
        raise HansError("The control has HANS's subcases, so its pairs are not in-distribution.", fix=fix)
    return controls
