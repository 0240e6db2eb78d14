"""What a reader of a score should know about the model, the set and the seeds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from hans_doubts import cautions
from hans_errors import Message
from hans_eval.common.errors import listed
from hans_eval.common.storage import BACKUP_SUFFIX
from hans_eval.runs.run import ONLY_PROBES, OWN_PAIRS, Run, without_seed


class Attributed(Message):
    """A warning that may stand after the names of those that it holds for."""

    general: Message | None = None  # without them
    holders = ""


class AboutAll(Attributed):
    """A warning that holds for every system on these pairs, and so names none."""


class SawConstructions(Attributed):
    """The warning about a mended model."""


class NotSeeds(Attributed):
    """The warning about runs that were averaged, but look like different systems."""


def held_by(warning: str, holders: str) -> Message:
    """It takes the place of any that the warning names."""
    general = (warning.general if isinstance(warning, Attributed) else None) or Message(warning)
    kind = type(general) if isinstance(general, Attributed) else Attributed
    named = kind(f"{holders}: {general.problem}" if holders else str(general.problem), general.fix, general.choices)
    assert isinstance(named, Attributed)
    named.general, named.holders = general, holders
    return named


def by_warning(named: Iterable[tuple[str, Iterable[str]]]) -> dict[str, dict[str, str]]:
    """For each different warning, the names that have it, each with the parts of it that do."""
    found: dict[str, dict[str, str]] = {}
    for name, warnings in named:
        for warning in warnings:
            general, parts = (warning.general, warning.holders) if isinstance(warning, Attributed) else (None, "")
            found.setdefault(general or warning, {})[name] = parts
    return found


def holders_of(parts_by_name: Mapping[str, str]) -> str:
    """Parts that all share stand once, after the names."""
    parts = set(parts_by_name.values())
    if len(parts) == 1:
        return ": ".join(filter(None, [", ".join(parts_by_name), *parts]))
    return ", ".join(f"{name} ({of_name})" if of_name else name for name, of_name in parts_by_name.items())


def attributed(named: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    """The warnings of several systems, each once, after the systems that it holds for."""
    return [
        held_by(warning, max(parts.values(), key=len) if isinstance(warning, AboutAll) else holders_of(parts))
        for warning, parts in by_warning(named).items()
    ]


def tests_what_it_learnt(run: Run) -> bool:
    return bool(run.system.mended not in ("", OWN_PAIRS) and (run.data.grouping.heuristics or run.data.twins))


def warnings_of(run: Run) -> list[str]:
    notes = map(Message, run.data.origin.warnings if run.data.origin else ())
    about_data = [AboutAll(note.problem, note.fix) for note in notes]
    subcases = run.strata if run.data.grouping.heuristics and not run.chosen_groups else None
    found = cautions(run.decisions.two_way, run.gold, subcases)
    if run.system.mended == ONLY_PROBES and tests_what_it_learnt(run):
        problem = "This model was mended on probes: traps from real text, of kinds that were chosen with HANS in mind."
        found.insert(0, SawConstructions(f"{problem} It saw no HANS template."))
    elif tests_what_it_learnt(run):
        problem = (
            f"This model was mended: it was trained on HANS's constructions ({run.system.mended.replace(',', ', ')}). "
            "Its score is not comparable with that of a model trained on MNLI alone."
        )
        found.insert(0, SawConstructions(problem))
    return [*about_data, *run.warnings, *found]


def _mixture(runs: Sequence[Run]) -> list[str]:
    """Signs that these are not the seeds of one recipe."""
    models = {run.system.model for run in runs}
    are_seeds = len(models) > 1 and len({without_seed(model) for model in models}) == 1
    fields = ["prompt", "endpoint", "answer_format", "dtype", "pattern", "input"]
    if not are_seeds:
        fields = ["model", *fields, "revision"]
    found = {field: list(dict.fromkeys(filter(None, (getattr(run.system, field) for run in runs)))) for field in fields}
    found["reading"] = list(dict.fromkeys("by sentence" if run.system.by_sentence else "whole" for run in runs))
    if len(found.get("model", ())) > 1:
        del found["revision"]  # it goes without saying
    if any(run.folder for run in runs):
        found["folder"] = list(dict.fromkeys(run.folder or run.name for run in runs))
    else:  # as the shell expands a/* b/*. A folder for each seed is usual.
        parents = Counter(PurePath(run.name).parent for run in runs)
        found["folder"] = [str(name) for name, files in parents.items() if files > 1]
    if len(set(map(without_seed, found["folder"]))) == 1:
        del found["folder"]
    differences = " and ".join(f"{field} ({listed(values, 5)})" for field, values in found.items() if values[1:])
    problem = f"These runs were averaged as seeds, but they differ in {differences}."
    return [NotSeeds(problem, "For a row per system, use `table`.")] if differences else []


def seeds_warnings(runs: Sequence[Run]) -> list[str]:
    found = []
    first_with: dict[bytes, Run] = {}
    for run in runs:
        warnings = warnings_of(run)
        answers = run.decisions.top.tobytes() + run.decisions.two_way.tobytes()
        if answers in first_with:
            warnings.append(f"It has the same predictions as {first_with[answers].name}, so the spread is understated.")
        if run.name.endswith(BACKUP_SUFFIX):
            warnings.append("It is the backup of a run that was replaced, and was averaged with the others.")
        first_with.setdefault(answers, run)
        found.append((run.name, warnings))
    of_all = {warning for warning, names in by_warning(found).items() if len(names) == len(runs)}
    named = [(name, [warning for warning in warnings if warning not in of_all]) for name, warnings in found]
    return [*_mixture(runs), *(warning for warning in found[0][1] if warning in of_all), *attributed(named)]
