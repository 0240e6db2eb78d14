"""What a report on scores says."""

from collections.abc import Iterator, Mapping, Sequence

from hans_errors import Message
from hans_eval.commands.score.baseline_report import baseline_lines, unbeaten_blocks
from hans_eval.commands.score.diagnosis import Details, Diagnosis, Failure
from hans_eval.commands.score.failure_causes import cause_blocks
from hans_eval.commands.score.published import Standing
from hans_eval.commands.score.reply_report import reply_lines
from hans_eval.commands.score.three_way_report import three_way_blocks
from hans_eval.commands.score.threshold_report import (
    chosen_threshold_block,
    control_table,
    threshold_blocks,
    unseen_cost,
)
from hans_eval.commands.score.twin_report import twin_blocks, twins_headline
from hans_eval.commands.score.twin_scores import twin_scores
from hans_eval.common.errors import counted
from hans_eval.data.result_keys import ACCURACY, BALANCED, LABEL_KEYS, THREE_WAY, of_group
from hans_eval.formats.citations import citation_blocks
from hans_eval.formats.document import Bar, Block, Chart, Document, Quotes, TableBlock, Text
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import read_lines
from hans_eval.formats.wording import (
    TRAINING_DATA,
    capitalised,
    data_title,
    key_title,
    measure_heading,
    measure_name,
    percent_or_dash,
    span,
    with_interval,
)
from hans_eval.measures.calibration import reliability
from hans_eval.measures.figures import Figure, percent
from hans_eval.measures.measure_table import CONSISTENCY, ECE, MEASURES, beside_headline
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_scoring import LABELS

_GOLD_LEGEND = ("entailed: the shortcut is right", "not entailed: the shortcut is wrong")
_LONG_PREMISES = {"truncated": "cut to fit the model", "chunked": "read in overlapping windows"}
_GROUPS_SHOWN = 15
_GROUPS_QUOTED = 4
_MIN_PAIRS_TO_JUDGE = 10


def key_name(scores: Scores, key: str) -> str:
    return key if key in scores.grouping.names else key_title(key)


def headline(scores: Scores) -> str:
    pairs = f"{'a sample of ' if scores.sampled else ''}{counted(scores.n, 'pair')}"
    if twins := twin_scores(scores):
        text = f"{twins_headline(twins)} in {pairs}"
        return f"{text}, as the mean of the runs" if scores.runs else text
    figure = scores.headline
    spread = "" if figure.std is None else f"SD {100 * figure.std:.1f}, "
    text = f"{measure_name(scores.data, figure.measure)} {percent(figure.value)}%"
    text += f" ({spread}95% interval {span(figure.interval)})"
    if figure.measure != ACCURACY:
        text += f", {measure_name(scores.data)} {percent(scores.metrics[ACCURACY])}%"
    return f"Mean {text} on {pairs}" if scores.runs else f"{capitalised(text)} on {pairs}"


def figure_cell(scores: Scores, key: str) -> str:
    if (figure := scores.figures.get(key)) is None:
        return "no pairs"
    if figure.std is not None:
        return f"{percent(figure.value)} \u00b1{100 * figure.std:.1f} ({span(figure.range)})"
    if (figure.n or 0) < _MIN_PAIRS_TO_JUDGE and figure.group in scores.groups:
        return f"{percent(figure.value)} (too few to judge)"
    return with_interval(figure.value, figure.interval)


def _cell_meaning(scores: Scores, measure: str = ACCURACY) -> str:
    if not scores.runs:
        return f"{measure_name(scores.data, measure).capitalize()}, %"
    if scores.data.merges_labels:
        return f"{measure_heading(scores.data, measure)} mean \u00b1SD (range)"
    return "Mean \u00b1SD (range)"


def _chart(scores: Scores, title: str, keys: list[str]) -> Chart:
    grouping = scores.grouping
    bars = []
    for key in (key for key in keys if key in scores.metrics):
        series = int(grouping.gold[grouping.keys[key][0]]) if grouping.heuristics else 0
        bars.append(Bar(key_name(scores, key), scores.metrics[key], scores.intervals[key], series))
    return Chart(title, bars, _GOLD_LEGEND, ("chance", 0.5)) if grouping.heuristics else Chart(title, bars)


def _by_heuristic(scores: Scores, diagnosis: Diagnosis) -> Iterator[Block]:
    if cells := scores.grouping.cells:
        yield _chart(scores, "Accuracy by heuristic, %", scores.grouping.cell_keys)
        rows = [[name.replace("_", " "), *(figure_cell(scores, key) for key in keys)] for name, keys in cells.items()]
        header = [_cell_meaning(scores), "Entailment", "Non-entailment"]
        yield TableBlock("Accuracy by heuristic and gold label", header, rows)
    if diagnosis.heuristics:
        yield Text("Which shortcuts it takes", [finding.sentence for finding in diagnosis.heuristics.values()])
    if weakest := list(filter(scores.is_clearly_weak, scores.weakest_groups(3))):
        rows = [[name, percent(scores.metrics[name]), scores.grouping.explanations.get(name, "")] for name in weakest]
        header = ["Weakest subcases", "%", "Construction"]
        yield TableBlock(header[0], header, rows, text_columns=(0, 2), in_paper=False)


def _by_group(scores: Scores, details: bool) -> Iterator[Block]:
    """For pairs that test no heuristic."""
    groups = shown = scores.groups
    if len(groups) > _GROUPS_SHOWN and not details:
        shown = sorted(groups, key=lambda name: scores.group_figure(name).value)[:_GROUPS_SHOWN]
    keys = [*(key for key in LABEL_KEYS if key in scores.metrics), *shown]
    title = f"{measure_name(scores.data).capitalize()} by gold label" + (" and group" if groups else "")
    if scores.three_way and shown:
        rows = [[name, f"{scores.figures[name].n:,}", figure_cell(scores, of_group(name, THREE_WAY))] for name in shown]
        yield TableBlock("Three-way accuracy by group", ["", "Pairs", _cell_meaning(scores, THREE_WAY)], rows)
    yield _chart(scores, f"{title}, %", keys)
    rows = [[key_name(scores, key), f"{scores.figures[key].n:,}", figure_cell(scores, key)] for key in keys]
    yield TableBlock(title, ["", "Pairs", _cell_meaning(scores)], rows)
    if (balanced := scores.value(BALANCED)) is not None:
        accuracies = "two-way accuracies" if scores.data.merges_labels else "accuracies"
        meaning = f"the mean of the {accuracies} on entailed and on non-entailed pairs"
        yield Text("Balanced accuracy", [f"Balanced accuracy {percent(balanced)}%: {meaning}."])
    if any(of_group(name, BALANCED) in scores.figures for name in shown):
        measures = (*LABEL_KEYS, BALANCED)
        rows = [[name, *(percent_or_dash(scores.value(of_group(name, key))) for key in measures)] for name in shown]
        corner = "Two-way, %" if scores.data.merges_labels else "By gold label, %"
        yield TableBlock("Groups by gold label", [corner, "Entailment", "Non-entailment", "Balanced"], rows)
    if len(shown) < len(groups):
        note = f"Those are the weakest {len(shown)} of {len(groups)} groups."
        yield Text("Groups", [Message(note, "<details=True> shows all.")])


def limit_lines(system: SystemScores) -> Iterator[str]:
    if chosen := system.main.chosen_groups:
        yield f"The score covers only {', '.join(chosen)}, so it is not comparable with one on all pairs."
    for name, scores in system.by_set.items():
        where = " in the control" if name in system.controls else ""
        if system.is_suite:
            where = f" of {name}"
        for how, count in scores.long_pairs.items():
            yield f"The premises of {count:,} of {scores.n:,} pairs{where} were {_LONG_PREMISES[how]}."


def _measure_lines(scores: Scores) -> list[str]:
    """On HANS they share a line, and leave their intervals to the details."""
    is_brief = bool(scores.grouping.heuristics)
    lines = []
    for key, measure in beside_headline().items():
        if figure := scores.figures.get(key):
            value = percent(figure.value) if is_brief else _with_any_interval(figure)
            lines.append(f"{capitalised(measure.title)} {value}: {measure.meaning}.")
    return [" ".join(lines)] if is_brief and lines else lines


def _with_any_interval(figure: Figure) -> str:
    return with_interval(figure.value, figure.interval) if figure.interval else percent(figure.value)


def _context_lines(scores: Scores, diagnosis: Diagnosis) -> Iterator[str]:
    if scores.is_training_data and not scores.grouping.heuristics:
        yield TRAINING_DATA.capitalize()
    if ends := scores.headline.range:
        yield "The runs range from {}% to {}%.".format(*map(percent, ends))
    shares = diagnosis.label_shares["accuracy"]
    if scores.rule.score_of is not None:  # a score on its own scale has no top label
        title = "Labels at the threshold"
    else:
        title = "Top labels" if scores.rule.threshold is None else "Top labels, without the threshold"
    yield f"{title}: " + ", ".join(f"{percent(share)}% {label}" for label, share in shares.items()) + "."
    yield from _measure_lines(scores)
    yield from baseline_lines(scores)
    if standing := diagnosis.standing:
        yield "McCoy et al. 2019: " + ", ".join(f"{n} {percent(v)}" for n, v in standing.paper_models.items()) + "."
        below = standing.bert_runs_below
        runs = f"BERT runs ({span(standing.bert_range)}; McCoy, Min and Linzen 2020)"
        if scores.mended:
            yield f"A mended model has no rank among the {runs}, which were trained on MNLI alone."
        elif below is None:
            yield f"A score at {scores.rule} has no rank among the {runs}, which take the top label."
        elif not below:
            above = "clearly above" if standing.is_lower_bound else "above"
            yield f"Not {above} any of the {standing.bert_runs} {runs}."
        elif standing.is_lower_bound:
            yield f"Clearly above {below} of {standing.bert_runs} {runs}."
        else:
            yield f"Above {below} of {standing.bert_runs} {runs}."


def _standing_chart(scores: Scores, standing: Standing) -> Chart:
    bars = [Bar(f"{name} (2019 paper)", accuracy) for name, accuracy in standing.paper_models.items()]
    bars += map(Bar, ("worst of 100 BERT runs", "best of 100 BERT runs"), standing.bert_range)
    bars.append(Bar("this model", scores.metrics["accuracy"], scores.intervals["accuracy"], 1))
    return Chart("Beside published models", sorted(bars, key=lambda bar: -bar.value), reference=("chance", 0.5))


def _hidden_by_mapping(scores: Scores, diagnosis: Diagnosis) -> Iterator[Block]:
    shares = diagnosis.label_shares
    confidence = diagnosis.confidence
    header = ["Top label, %", *shares["accuracy"], *(["conf."] if confidence else [])]
    rows = [
        [key_title(key), *map(percent, of_key.values()), *([percent(confidence[key])] if confidence else [])]
        for key, of_key in shares.items()
    ]
    title = "Top labels before the two-way mapping" + (", and their mean probability" if confidence else "")
    yield TableBlock(title, header, rows)
    for key in diagnosis.beside_headline:
        heading = capitalised(MEASURES[key].title)
        figures = (figure for figure in scores.figures.values() if figure.measure == key)
        rows = [[figure.group.replace("_", " ") or "overall", _with_any_interval(figure)] for figure in figures]
        yield TableBlock(MEASURES[key].details_title or heading, ["Pairs", heading], rows)


def reliability_blocks(scores: Scores) -> Iterator[Block]:
    if ECE in scores.figures:
        bars = [
            Bar(f"{100 * low:.0f}-{100 * high:.0f}% sure ({n:,})", accuracy, interval, chance=confidence)
            for low, high, n, confidence, accuracy, interval in reliability(scores.sources)
        ]
        name = measure_name(scores.data, THREE_WAY if scores.is_three_way else ACCURACY)
        title = f"Reliability diagram: {name} by confidence (pairs), %"
        yield Chart(title, bars, reference=("their mean confidence", 0))


def _caption(failure: Failure) -> str:
    probabilities = ", ".join(f"{percent(value)}% {label}" for label, value in (failure.probabilities or {}).items())
    mistake = f"{failure.source or failure.pair_id}: {failure.gold_label}, but predicted {failure.predicted}"
    return f"{mistake} ({probabilities})" if probabilities else mistake


def failure_blocks(scores: Scores, failures: Mapping[str, Sequence[Failure]]) -> Iterator[Block]:
    for name, found in list(failures.items())[: None if scores.is_three_way else _GROUPS_QUOTED]:
        title = f"Failing pairs: {name}" if scores.is_three_way else f"Failing pairs of {key_name(scores, name)}"
        yield Quotes(title, [(_caption(failure), failure.premise, failure.hypothesis) for failure in found])


def slice_blocks(scores: Scores, slices: Mapping[tuple[str, str, str], Figure]) -> Iterator[Block]:
    def cell(figure: Figure | None) -> str:
        is_telling = figure and (figure.n or 0) >= _MIN_PAIRS_TO_JUDGE
        return f"{percent(figure.value)} ({figure.n:,})" if figure and is_telling else "-"

    labels = sorted({label for _, _, label in slices}, key=LABELS.index)
    bands = dict.fromkeys(place[:2] for place in slices)
    rows = [
        [f"{feature.replace('_', ' ')}: {band}", *(cell(slices.get((feature, band, label))) for label in labels)]
        for feature, band in bands
    ]
    if rows := [row for row in rows if set(row[1:]) != {"-"}]:
        name = measure_name(scores.data, next(iter(slices.values())).measure).capitalize()
        yield TableBlock(f"{name} by word overlap, negation and length", [f"{name}, % (pairs)", *labels], rows)


def detail_blocks(scores: Scores, diagnosis: Diagnosis, details: Details) -> Iterator[Block]:
    if scores.runs:
        measure = scores.headline.measure
        rows = [[run.name, figure_cell(run, measure)] for run in scores.runs]
        yield TableBlock("Each run", ["Run", f"{measure_name(scores.data, measure).capitalize()}, %"], rows)
    if details.failures:
        yield from cause_blocks(scores, details.causes)
    yield from failure_blocks(scores, details.failures)
    yield from _hidden_by_mapping(scores, diagnosis)
    yield from reliability_blocks(scores)
    yield from slice_blocks(scores, details.slices)
    if scores.grouping.heuristics:
        yield _chart(scores, "Accuracy by subcase, %", scores.groups)
        rows = [[name, figure_cell(scores, name)] for name in scores.groups]
        yield TableBlock("Accuracy by subcase", ["Subcase", _cell_meaning(scores)], rows)
    if rows := [[name, details.template_groups[name], percent(value)] for name, value in details.templates.items()]:
        yield TableBlock("Accuracy by template", ["Template", "Subcase", "Accuracy, %"], rows, text_columns=(0, 1))
    if details.left_out:
        yield Text("Left out", [details.left_out])


def set_blocks(scores: Scores, diagnosis: Diagnosis, details: bool) -> Iterator[Block]:
    """What lies behind one set's headline."""
    if twins := twin_scores(scores):
        yield from twin_blocks(twins, scores.groups_to_show)
        yield from three_way_blocks(scores)
    elif scores.grouping.heuristics:
        yield from _by_heuristic(scores, diagnosis)
    else:
        yield from three_way_blocks(scores)
        yield from _by_group(scores, details)
    if sets := scores.figures.get(CONSISTENCY):
        by = measure_name(scores.data, THREE_WAY if scores.is_three_way else ACCURACY)
        share = f"{percent(sets.value)}% ({span(sets.interval)})"
        yield Text("Contrast sets", [f"Of {sets.n:,} contrast sets, {share} are wholly right, by {by}."])


def system_title(system: SystemScores) -> str:
    mended = next((scores for scores in system.by_set.values() if scores.mended), None)
    material = "HANS's constructions" if system.main.saw_templates else "probes from real text"
    return system.name + (f" (MENDED on {material})" if mended else "")


def leading_blocks(system: SystemScores) -> Iterator[Block]:
    """What every figure below rests on."""
    if system.chosen_threshold:
        yield chosen_threshold_block(system.chosen_threshold, len(system.controls))
    for name, scores in system.by_set.items():
        if lines := list(reply_lines(scores)):
            yield Text("The replies", lines if len(system.by_set) == 1 else [f"{name}: {line}" for line in lines])


def score_document(system: SystemScores, diagnosis: Diagnosis, details: Details | None) -> Document:
    """Of one set, with any controls."""
    scores = system.main
    blocks = [*unbeaten_blocks(scores), *leading_blocks(system), *set_blocks(scores, diagnosis, bool(details))]
    for name, control in system.controls.items():
        blocks += three_way_blocks(control, " of " + (name if len(system.controls) > 1 else "the control"))
    if system.controls:
        blocks.append(control_table(system))
    if diagnosis.thresholds:
        blocks += threshold_blocks(system, diagnosis.thresholds)
    blocks.append(
        Text("In context", [*unseen_cost([system]), *limit_lines(system), *_context_lines(scores, diagnosis)])
    )
    if diagnosis.standing and diagnosis.standing.bert_runs_below is not None:
        blocks.append(_standing_chart(scores, diagnosis.standing))
    if details:
        blocks += detail_blocks(scores, diagnosis, details)
    blocks += citation_blocks(on_set.data for on_set in system.by_set.values())
    title = f"{data_title(scores.data, scores.chosen_groups, scores.partial)}: {system_title(system)}"
    return Document(title, headline(scores) + options_clause({scores.name: scores}), blocks, read_lines([system]))
