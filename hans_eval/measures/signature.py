"""One line with all that makes a result comparable."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hans_eval.common.storage import content_hash
from hans_eval.data.catalogue.entries import suites
from hans_eval.runs.run import Run, Sample
from hans_eval.version import __version__

_MOST_SETS_NAMED = 3


class Signature(NamedTuple):
    fields: tuple[tuple[str, str], ...] = (("hans-eval", __version__),)

    def add(self, **fields: object) -> Signature:
        """With these fields too, but for those that are None or empty."""
        given = {name: str(value).replace("|", " ") for name, value in fields.items() if value not in (None, "")}
        return Signature((*self.fields, *((name, " ".join(text.split())) for name, text in given.items())))

    def __str__(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in self.fields)


def _other_set(run: Run) -> str:
    if run.sample is None:
        return run.data.signed
    return f"{run.data.signed}/{run.sample.description or run.sample.size}"


def _several(runs: Sequence[Run], main: Run) -> str:
    """Many sets have one hash, after the name of the suite that they make with the main set, or else their number."""
    each = list(dict.fromkeys(map(_other_set, runs)))
    names = {run.data.entry.name if run.data.entry else run.data.name.lower() for run in (main, *runs)}
    suite = next((suite for suite, members in suites().items() if set(members) == names), None)
    if not suite and len(each) <= _MOST_SETS_NAMED:
        return ",".join(each)
    return f"{suite or len(each)}@{content_hash(','.join(sorted(each)).encode())[:12]}"


def _drawn(run: Run) -> Sample | None:
    """Its sample, if the size and the seed draw the same pairs again."""
    return run.sample if run.sample and not run.sample.description else None


def sign(runs: Sequence[Run]) -> Signature:
    """The first run is on the main set. Of the runs' systems, it has what all of them share."""
    first = runs[0]
    others = [run for run in runs if (run.data.tag, run.is_control) != (first.data.tag, first.is_control)]
    count = len(runs) - len(others)
    sample = _drawn(first)
    any_sample = sample or next(filter(None, map(_drawn, others)), None)
    shared = set.intersection(*(set(run.system.known().items()) for run in runs))
    return Signature().add(
        data=first.data.signed,
        words=first.data.words,
        groups=None if first.data.entry else first.data.group_column,
        only=",".join(first.chosen_groups),
        n=len(first.rows),
        pairs=first.sample and first.sample.description,
        sample=sample and sample.size,
        seed=any_sample and any_sample.seed,
        partial="yes" if any(run.partial for run in runs) else None,
        checks=None if all(run.is_checked for run in runs) else "off",
        collapse=",".join(dict.fromkeys(str(run.rule) for run in runs)),
        truncated=max(run.truncated for run in runs) or None,
        chunked=max(run.chunked for run in runs) or None,
        follow_ups=sum(run.follow_ups for run in runs) or None,
        sets=_several([run for run in others if not run.is_control], first),
        control=",".join(dict.fromkeys(run.data.signed for run in others if run.is_control)),
        runs=count if count > 1 else None,
        **{field: value for field, value in first.system.known().items() if (field, value) in shared},
    )


def sign_shared(systems: Iterable[Sequence[Run]]) -> Signature:
    """What several systems have in common."""
    everything = sign([run for runs in systems for run in runs])
    return Signature(tuple(field for field in everything.fields if field[0] != "runs"))


def sign_sides(sides: Mapping[str, tuple[str, Sequence[Run]]]) -> Signature:
    """What all sides share, then for each role its name and whatever sets it apart."""
    signature = sign_shared(runs for _, runs in sides.values())
    shared = signature.fields
    for role, (name, runs) in sides.items():
        apart = {f"{role}_{field}": value for field, value in sign(runs).fields if (field, value) not in shared}
        signature = signature.add(**{role: name}, **apart)
    return signature
