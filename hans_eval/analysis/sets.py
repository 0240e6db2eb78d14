"""Systems that were run on several sets."""

from collections.abc import Mapping, Sequence

from hans_eval.runs.run import Run


def _by_tag(runs: Sequence[Run]) -> dict[str, list[Run]]:
    main: dict[str, list[Run]] = {}
    controls: dict[str, list[Run]] = {}
    for run in runs:
        main.setdefault(run.data.tag, []).append(run)
        for control in run.controls:
            controls.setdefault(control.data.tag, []).append(control._replace(name=run.name, folder=run.folder))
    return main | {tag: own for tag, own in controls.items() if tag not in main}


def by_set(systems: Mapping[str, Sequence[Run]]) -> dict[str, dict[str, list[Run]]]:
    """By the set's name, the runs of each system that has some. A set with HANS's subcases comes first."""
    by_tag: dict[str, dict[str, list[Run]]] = {}
    for system, runs in systems.items():
        for tag, own in _by_tag(runs).items():
            by_tag.setdefault(tag, {})[system] = own
    sets = [(next(iter(own.values()))[0].data, own) for own in by_tag.values()]
    named: dict[str, dict[str, list[Run]]] = {}
    for data, on_one in sorted(sets, key=lambda item: not item[0].grouping.heuristics):
        named[f"{data.name} ({len(named) + 1})" if data.name in named else data.name] = on_one
    return named
