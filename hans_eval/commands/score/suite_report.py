"""What a report on several sets says: a row for each, and with details what lies behind it."""

from collections.abc import Iterator

from hans_errors import Message
from hans_eval.commands.score.baseline_report import baseline_lines, best_baseline, unbeaten_set_blocks
from hans_eval.commands.score.diagnosis import Details, Diagnosis, confusion_failures, diagnose
from hans_eval.commands.score.score_report import (
    detail_blocks,
    failure_blocks,
    headline,
    leading_blocks,
    limit_lines,
    reliability_blocks,
    set_blocks,
    slice_blocks,
    system_title,
)
from hans_eval.commands.score.threshold_report import threshold_blocks, unseen_cost
from hans_eval.data.result_keys import of_group
from hans_eval.formats.citations import citation_blocks
from hans_eval.formats.document import Bar, Block, Chart, Document, TableBlock, Text
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import read_lines
from hans_eval.formats.wording import (
    TRAINING_DATA,
    chance_line,
    data_title,
    measure_heading,
    percent_or_dash,
    span,
    with_notes,
)
from hans_eval.measures.figures import percent
from hans_eval.measures.measure_table import MEASURES, beside_headline
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_eval.measures.text_slices import slice_figures

_WEAKEST_OF_A_SET = 2
_IN_HEADLINE = 4


def _heading(name: str, scores: Scores) -> str:
    """`name` tells apart two sets of one name."""
    heading = scores.data.heading if name == scores.data.name else name
    return with_notes(heading, {"control": scores.is_control, "PARTIAL": scores.partial})


def _is_two_way_instead(scores: Scores) -> bool:
    return scores.headline.measure != scores.data.headline


def _measure(scores: Scores) -> str:
    measure = measure_heading(scores.data, scores.headline.measure).lower()
    return f"{measure}*" if _is_two_way_instead(scores) else measure


def _has_baselines(system: SystemScores) -> bool:
    return any(scores.baselines for scores in system.by_set.values())


def _overview(system: SystemScores) -> Iterator[Block]:
    sets = system.by_set
    beside = [key for key in beside_headline() if any(key in scores.figures for scores in sets.values())]
    rows, bars = [], []
    for name, scores in sets.items():
        figure = scores.headline
        heading = _heading(name, scores)
        value = percent(figure.value) + ("" if figure.std is None else f" \u00b1{100 * figure.std:.1f}")
        row = [with_notes(heading, {"seen": scores.is_training_data}), _measure(scores), f"{scores.n:,}"]
        others = [*map(scores.value, beside), *([best_baseline(scores)] if _has_baselines(system) else ())]
        rows.append([*row, value, span(figure.interval), *map(percent_or_dash, others)])
        chance = MEASURES[figure.measure].chance
        bars.append(Bar(f"{heading}, {_measure(scores)}", figure.value, figure.interval, chance=chance))
    header = ["Set", "Accuracy", "Pairs", "Mean, %" if system.main.runs else "%", "95% interval"]
    header += [measure_heading(system.main.data, key) for key in beside]
    header += ["Baseline"] if _has_baselines(system) else []
    yield TableBlock("Each set", header, rows, text_columns=(0, 1))
    yield Chart("Accuracy on each set, %", bars, reference=chance_line(system.main.headline.measure))


def _notes(system: SystemScores) -> Iterator[str]:
    sets = system.by_set
    if any(map(_is_two_way_instead, sets.values())):
        yield "* Papers report three-way accuracy, which is lower. It needs three named labels, and no threshold."
    if _has_baselines(system):
        yield "Baseline: the AUC of word overlap or of the hypothesis's length, whichever is higher."
    if any(scores.is_training_data for scores in sets.values()):
        yield f"Seen: {TRAINING_DATA}"
    if any(scores.sampled for scores in sets.values()):
        whole = [scores.data.heading for scores in sets.values() if not scores.sampled]
        yield "The figures are on samples" + (f", except for {', '.join(whole)}." if whole else ".")
    yield from unseen_cost([system])
    yield from limit_lines(system)


def _weakest(system: SystemScores) -> Iterator[Block]:
    rows = []
    for name, scores in system.by_set.items():
        keys = (of_group(group, scores.headline.measure) for group in scores.groups_to_show)
        keys = (key if key in scores.figures else group for key, group in zip(keys, scores.groups_to_show))
        weak = [scores.figures[key] for key in keys if scores.is_clearly_weak(key)]
        for figure in sorted(weak, key=lambda figure: figure.value)[:_WEAKEST_OF_A_SET]:
            meaning = scores.data.explanation(figure.group)
            rows.append([_heading(name, scores), meaning, f"{figure.n:,}", percent(figure.value)])
    if rows:
        yield TableBlock(
            "Weakest groups", ["Set", "Weakest groups", "Pairs", "%"], rows, text_columns=(0, 1), in_paper=False
        )


def _behind(system: SystemScores, name: str, diagnosis: Diagnosis, details: Details) -> Iterator[Block]:
    """The main set gets all its details."""
    scores = system.by_set[name]
    is_main = scores is system.main
    blocks = list(set_blocks(scores, diagnosis if is_main else diagnose(scores, (), False), True))
    if is_main:
        blocks += threshold_blocks(system, diagnosis.thresholds) if diagnosis.thresholds else ()
        blocks += detail_blocks(scores, diagnosis, details)
    else:
        blocks += reliability_blocks(scores)
    if not is_main and scores.data.has_text and scores.data.at_hand():
        blocks += failure_blocks(scores, confusion_failures(scores, 1)) if scores.is_three_way else ()
        blocks += slice_blocks(scores, dict(slice_figures(scores)))
    title = data_title(scores.data, scores.chosen_groups, scores.partial)
    yield Text(title, [f"{title}: {headline(scores)}.", *baseline_lines(scores)])
    yield from (block._replace(title=f"{_heading(name, scores)}: {block.title}") for block in blocks)


def _in_headline(name: str, scores: Scores) -> str:
    measure = measure_heading(scores.data, scores.headline.measure).lower()
    return f"{_heading(name, scores)} {percent(scores.headline.value)}% {measure}"


def suite_document(system: SystemScores, diagnosis: Diagnosis, details: Details | None) -> Document:
    sets = system.by_set
    by_heading = {_heading(name, scores): scores for name, scores in sets.items()}
    blocks = [*unbeaten_set_blocks(by_heading), *leading_blocks(system), *_overview(system)]
    blocks += [Text("Reading the table", notes)] if (notes := list(_notes(system))) else []
    blocks += _weakest(system)
    if details:
        blocks += [block for name in sets for block in _behind(system, name, diagnosis, details)]
    else:
        blocks.append(Text("More", [Message("Each set has a report of its own.", "<details=True> shows them.")]))
    blocks += citation_blocks(scores.data for scores in sets.values())
    figures = [_in_headline(name, scores) for name, scores in sets.items()]
    lead = ", ".join(figures) if len(sets) <= _IN_HEADLINE else f"{figures[0]}, and {len(sets) - 1} more sets"
    if any(scores.sampled for scores in sets.values()):
        lead += ", on samples"
    if system.main.runs:
        lead += ", as means of the runs"
    lead += options_clause({system.name: system.main})
    return Document(f"{len(sets)} sets: {system_title(system)}", lead, blocks, read_lines([system]))
