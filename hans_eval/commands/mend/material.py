"""What a model is mended on: pairs from HANS's templates, probes from real text, both, or a user's own."""

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, islice, zip_longest
from typing import Any, Literal, NamedTuple, TypeAlias, cast, get_args

from hans_errors import HansError, quote
from hans_eval.commands.mend.training_pairs import generated_pairs, pair_key, split_own_pairs
from hans_eval.commands.probe.documents import Documents
from hans_eval.commands.probe.prober import Probe, ProbeOptions, Prober
from hans_eval.commands.probe.traps import TRAINING_KINDS
from hans_eval.common.storage import path_exists
from hans_eval.data.custom import read_custom
from hans_eval.data.generator.recipe import select_subcases
from hans_eval.data.generator.words import WordList
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data, open_source
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.models.predictor import TextPair
from hans_eval.runs.run import ONLY_PROBES, OWN_PAIRS

Source: TypeAlias = Literal["templates", "probes", "both"]
LabelledPair: TypeAlias = tuple[str, str, str]

_SENTENCES_PER_PAIR = 1.5  # to parse, so that the rarer kinds have enough too
_MOST_PROBES_READ = 200_000
_WITHHELD_SENTENCES = 0.2
_MOST_WITHHELD = 1000
_WITHOUT_COMMAS = 0.3
_TURNS = {"lexical_overlap": 2, "subsequence": 1, "constituent": 1}  # so that the many kinds of swap get half
_PROBE_WEIGHTS = {"entailment": 1.6, "non-entailment": 0.4}  # against a mere shift towards "no"


class Material(NamedTuple):
    pairs: list[LabelledPair]
    from_templates: int
    text: str | None  # the hash of that which was probed
    withheld: PairSet | None  # probes of the kinds and sentences that were held out, or a part of a user's own pairs

    @property
    def has_probes(self) -> bool:
        return self.text is not None

    @property
    def weights(self) -> list[float]:
        """Of each pair's loss."""
        probes = self.pairs[self.from_templates :]
        return [1.0] * self.from_templates + [_PROBE_WEIGHTS[label] if self.has_probes else 1.0 for *_, label in probes]


@dataclass(frozen=True, kw_only=True)
class MaterialOptions:
    """`hans_eval.mend` says what each one means."""

    source: Source | PairSet = "probes"
    text: Any = None
    text_column: str | None = None
    encoding: str | None = None
    words: WordList | None = None
    held_subcases: tuple[int, ...] = ()
    held_kinds: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.source not in ("probes", "both") and (self.text is not None or self.text_column is not None):
            raise HansError("A text is only for probes.", fix="Give <source=probes> or <source=both>.")
        if self.source not in ("templates", "both") and self.words is not None:
            raise HansError("A word list is only for templates.", fix="Leave out <words>, or give <source=templates>.")

    @property
    def kind(self) -> str:
        """For the mended model's mark. Pairs of HANS's kinds count as those, whoever brings them."""
        if not isinstance(self.source, PairSet):
            return self.source
        return "templates" if self.source.grouping.heuristics else ONLY_PROBES if self.source.twins else OWN_PAIRS


def open_material(source: Any, options: SetOptions) -> Source | PairSet:
    if isinstance(source, str) and source in get_args(Source):
        options.refuse_any("Those options are for your own labelled pairs.")
        return cast(Source, source)
    if isinstance(source, str) and not path_exists(source) and get_close_matches(source, get_args(Source)):
        raise HansError(f"The source is {quote(source)}. Expected probes, templates, both or a labelled set.")
    table, name = open_source(source, options.role, ("train",))
    return open_data(table, options) if name is None else read_custom(table, options, name)


def read_hold_out(names: str | Iterable[str], source: Source | PairSet) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """The subcases and the kinds of probe. A heuristic stands for both."""
    wanted = [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
    if isinstance(source, PairSet) and wanted:
        raise HansError("A fifth of your own pairs is held out, by premise.", fix="Leave out <hold_out>.")
    if source == "templates":
        return tuple(sorted(select_subcases(wanted))), ()
    kinds = tuple(kind for kind, about in TRAINING_KINDS.items() if kind in wanted or about.heuristic in wanted)
    others = [name for name in wanted if name not in TRAINING_KINDS]
    if source == "both":
        return tuple(sorted(select_subcases(others))), kinds
    if unknown := [name for name in others if name not in HANS_SUBCASES.heuristics]:
        problem = f"{quote(unknown[0])} is no kind of probe, and no HANS subcase is trained on."
        fix = f"Give <source=templates>, or give <hold_out> a heuristic, or some of: {', '.join(TRAINING_KINDS)}."
        raise HansError(problem, fix=fix)
    return (), kinds


def _in_turns(groups: Iterable[Sequence[Any]]) -> list[Any]:
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]


def _balanced(couples: Sequence[tuple[Probe, Probe]]) -> list[tuple[Probe, Probe]]:
    """In an order whose every head has each heuristic's share, with equally many of its kinds, while they last."""
    by_heuristic: dict[str, dict[str, list[tuple[Probe, Probe]]]] = {}
    for couple in couples:
        by_heuristic.setdefault(couple[0].heuristic, {}).setdefault(couple[0].subcase, []).append(couple)
    queues = []
    for heuristic, kinds in by_heuristic.items():
        queue = _in_turns(kinds.values())
        turns = _TURNS[heuristic]
        queues += [queue[turn::turns] for turn in range(turns)]
    return _in_turns(queues)


def _varied(trap: Probe, twin: Probe, draw: random.Random) -> list[LabelledPair]:
    """So that a model can lean neither on commas, nor on swapped hypotheses being implausible."""
    texts = [(probe.premise, probe.hypothesis) for probe in (trap, twin)]
    if trap.premise == twin.premise and draw.random() < 0.5:
        texts = [(trap.hypothesis, twin.hypothesis), (trap.hypothesis, trap.hypothesis)]
    comma = " " if draw.random() < _WITHOUT_COMMAS else ", "
    return [(p.replace(", ", comma), h.replace(", ", comma), probe.label) for (p, h), probe in zip(texts, (trap, twin))]


def _probes(
    options: MaterialOptions, count: int, replay: Sequence[TextPair], barred: Collection[int], seed: int
) -> Material:
    sentences = list(islice(dict.fromkeys(chain.from_iterable(replay)), max(1000, round(_SENTENCES_PER_PAIR * count))))
    documents = Documents(sentences if options.text is None else options.text, options.text_column, options.encoding)
    documents.name = "the replay data" if options.text is None else documents.name
    prober = Prober(documents, ProbeOptions(seed=seed), TRAINING_KINDS)
    rows = list(islice(prober.probes(), _MOST_PROBES_READ))
    couples = [both for both in zip(rows[::2], rows[1::2]) if not any(pair_key(probe[1:3]) in barred for probe in both)]
    draw = random.Random(seed)
    draw.shuffle(couples)

    sources = dict.fromkeys(trap.source for trap, _ in couples)
    unseen = set(islice(sources, round(_WITHHELD_SENTENCES * len(sources)) if options.held_kinds else 0))
    withheld = [both for both in couples if both[0].source in unseen and both[0].subcase in options.held_kinds]
    usable = [both for both in couples if both[0].source not in unseen and both[0].subcase not in options.held_kinds]
    if not usable or (options.held_kinds and not withheld):
        problem = f"{documents.name} gives no probes to {'hold out' if usable else 'train on'}."
        raise HansError(problem, fix="Give <hold_out> other kinds, or give more <text>.")
    pairs = [pair for couple in _balanced(usable)[: -(-count // 2)] for pair in _varied(*couple, draw)]
    records = [probe._asdict() for couple in _balanced(withheld)[: _MOST_WITHHELD // 2] for probe in couple]
    return Material(pairs, 0, prober.text_hash, open_data(records) if records else None)


def make_material(
    options: MaterialOptions, count: int, replay: Sequence[TextPair], barred: Collection[int], seed: int
) -> Material:
    """About `count` pairs, or fewer if the text gives no more."""
    if isinstance(options.source, PairSet):
        pairs, withheld = split_own_pairs(options.source, barred, seed)
        return Material(pairs[:count], 0, None, withheld)
    share = count // 2 if options.source == "both" else count
    generated = (
        [] if options.source == "probes" else generated_pairs(share, options.held_subcases, options.words, barred, seed)
    )
    found = (
        Material([], 0, None, None) if options.source == "templates" else _probes(options, share, replay, barred, seed)
    )
    return found._replace(pairs=[*(pair[:3] for pair in generated), *found.pairs], from_templates=len(generated))
