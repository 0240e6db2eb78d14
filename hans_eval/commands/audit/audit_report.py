"""An audit's report: its document, table rows, JSON and learning curves."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hans_errors import Message
from hans_eval.commands.audit.baseline_scores import BaselineScore
from hans_eval.commands.audit.findings import Filtered, Findings, Hard
from hans_eval.data.nli_columns import describe_columns
from hans_eval.data.nli_labels import NOT_ABOUT_ENTAILMENT
from hans_eval.formats.document import Bar, Block, Chart, Document, Picture, TableBlock, Text
from hans_eval.formats.plots import draw_plot
from hans_eval.formats.what_was_read import describe_meanings
from hans_eval.formats.wording import KEY_HEADINGS, p_value, percent_or_dash, with_interval
from hans_eval.measures.figures import percent
from hans_eval.tables.raw_table import column_key

_READS = {
    "majority": "nothing",
    "random": "nothing",
    "premise_only": "the premise's words",
    "hypothesis_only": "the hypothesis's words",
    "cross_unigrams": "+ word pairs with one tag",
    "lexicalized": "+ bigrams, overlap, BLEU",
    "summed_vectors": "both sentences' vectors",
}
_CUES_SHOWN = 10
_GROUPS_SHOWN = 15
_FINDING = {True: "artifacts", False: "none found", None: "too few rows"}


def _scores(audit: Findings) -> Iterator[Block]:
    if audit.baselines:
        bars = [
            Bar(name, score.accuracy, score.interval, series=1 if name.endswith("_only") else 0)
            for name, score in audit.baselines.items()
        ]
        legend = ("other baselines", "reads one sentence")
        yield Chart("Eval accuracy, %", bars, legend, ("majority rate", audit.majority_rate))
        rows = [
            [
                name,
                with_interval(score.accuracy, score.interval),
                percent(score.balanced_accuracy),
                percent(score.auc),
                _READS[name],
            ]
            for name, score in audit.baselines.items()
        ]
        yield TableBlock("Baselines", ["Baseline", "Accuracy, %", "Balanced", "AUC", "What it reads"], rows, (0, 4))
    if audit.skipped:
        by_reason: dict[str, list[str]] = {}
        for name, reason in audit.skipped.items():
            by_reason.setdefault(reason, []).append(name)
        yield Text("Skipped", [Message(why).at(f"Skipped {', '.join(names)}") for why, names in by_reason.items()])
    if audit.sizes and audit.baselines:
        rows = [[name, *(percent(of[name].accuracy) for of in audit.sizes.values())] for name in audit.baselines]
        header = ["Training pairs", *(f"{size:,}" for size in audit.sizes)]
        yield TableBlock("Accuracy by training size, %", header, rows)
        yield Picture("Learning curves", partial(learning_curve, audit.sizes))
    if audit.hans:
        pairs = "HANS" if audit.hans_data == "official" else f"{audit.hans_data} pairs"
        rows = [[name, *(percent(m[k]) if k in m else "" for k in KEY_HEADINGS)] for name, m in audit.hans.items()]
        yield TableBlock(f"The baselines on {pairs}", [f"On {pairs}, %", *KEY_HEADINGS.values()], rows)


def _groups(audit: Findings, details: bool) -> Iterator[Block]:
    shown = list(audit.groups.items())[: None if details else _GROUPS_SHOWN]
    rows = [
        [name, f"{n:,}", "-" if auc is None else with_interval(auc, interval), _FINDING[has_artifacts]]
        for name, (n, auc, interval, _, has_artifacts) in shown
    ]
    if rows:
        header = ["Group", "Rows", "Hypothesis-only AUC (99% interval)", ""]
        yield TableBlock("The hypothesis alone, in each group of the train set", header, rows, (0, 3))
    if len(shown) < len(audit.groups):
        note = f"Those are the highest {len(shown)} of {len(audit.groups):,} groups."
        yield Text("Groups", [Message(note, "<details=True> shows all.")])


def _label(audit: Findings, name: str) -> str:
    """A bare 1 or True says little without its column."""
    is_bare = name.isdecimal() or name.lower() in ("true", "false", "yes", "no")
    return f"{audit.read['train']['columns']['label']} = {name}" if is_bare else name


def _cues(audit: Findings, details: bool) -> Iterator[Block]:
    """A label's premise cues are shown only if it has some."""
    found = {f"Cues for {_label(audit, name)}": cues for name, cues in audit.cues.items()}
    found |= {f"Premise cues for {_label(audit, name)}": cues for name, cues in audit.premise_cues.items() if cues}
    if not details:
        words = {title: ", ".join(cue.word for cue in cues[:_CUES_SHOWN]) for title, cues in found.items()}
        yield Text("Cue words", [f"{title}: {shown or 'none is significant'}" for title, shown in words.items()])
        return
    for title, cues in found.items():
        rows = [[c.word, f"{c.count:,} of {c.total:,}", f"{c.pmi:.2f}", f"{c.z:.1f}", p_value(c.p_value)] for c in cues]
        header = [title, "Rows", "PMI", "z", "p"]
        yield TableBlock(title, header, rows) if rows else Text(title, [f"{title}: none is significant"])


def _repeats(audit: Findings) -> Iterator[str]:
    premises, hypotheses = map(percent, audit.repeats.values())
    yield f"Repeats: {premises}% of the rows share their premise with another, and {hypotheses}% their hypothesis."
    if audit.split == "given":
        yield (
            "Eval rows also in the train set: {shared_pairs:,} by pair, {swapped_pairs:,} more with the sentences "
            "swapped, {shared_premises:,} by premise, {shared_hypotheses:,} by hypothesis."
        ).format(**audit.leaks)
    if audit.split == "folds":
        yield "A fifth would be too few rows, so every row was scored, by models that never saw its sentences."
    elif most := max(audit.left_out.values(), default=0):
        yield f"So that no baseline is scored on a sentence that it saw, each skipped at most {most:,} train rows."
    yield f"Train rows that repeat an earlier pair: {audit.leaks['repeated_pairs']:,}."
    yield f"Pairs that occur with different labels: {audit.leaks['conflicting_duplicates']:,}."


def _may_be_nli_ids(audit: Findings) -> bool:
    columns = map(column_key, audit.read["train"]["columns"].values())
    return set(audit.lengths) in ({"0", "1"}, {"0", "1", "2"}) and NOT_ABOUT_ENTAILMENT.isdisjoint(columns)


def _causes(audit: Findings) -> Iterator[Block]:
    rows = [
        [_label(audit, label), f"{of['n']:,}", f"{of['mean']:.1f}", f"{of['median']:g}"]
        for label, of in audit.lengths.items()
    ]
    title = f"Hypothesis length in {audit.read['train']['unit']}"
    yield TableBlock(title, [title, "Pairs", "Mean", "Median"], rows)
    rows = [[name.replace("_", " "), *(f"{count:,}" for count in of.values())] for name, of in audit.heuristics.items()]
    if "constituent" not in audit.heuristics:
        rows.append(["constituent", "no parses", "no parses"])
    if audit.heuristics:
        header = ["HANS heuristic", "Entailed", "Not entailed"]
        yield TableBlock("Train pairs that fit each HANS heuristic", header, rows)
    elif _may_be_nli_ids(audit):
        problem = "HANS's heuristics were not counted, since no label is known to mean entailment."
        yield Text("HANS's heuristics", [Message(problem, "If one does, give <gold_labels>.")])
    yield Text("Repeats and leaks", list(_repeats(audit)))


def _hard(audit: Findings, hard: Hard) -> Block:
    labels = ", ".join(f"{count:,} {_label(audit, name)}" for name, count in hard.labels.items())
    return Text("The hard rows", [f"Hard rows: {hard.rows:,}, of which {labels}."])


def _filtered(audit: Findings, filtered: Filtered) -> Iterator[Block]:
    counts = {_label(audit, name): (of["rows"], of["kept"]) for name, of in filtered.labels.items()}
    totals = sum(rows for rows, _ in counts.values()), filtered.rows
    rows = [[name, f"{n:,}", f"{kept:,}", percent(kept / n)] for name, (n, kept) in [*counts.items(), ("all", totals)]]
    yield TableBlock("What filtering kept", ["Filtered", "Rows", "Kept", "%"], rows)
    aucs = " and ".join(f"{percent(score.auc)} for {name}" for name, score in filtered.baselines.items())
    lines = [f"The audit of the kept rows says: {filtered.verdict.headline}." + (aucs and f" The AUC is {aucs}.")]
    if filtered.set_apart:
        lines.append(f"The {filtered.set_apart:,} rows that the hard ones come from were set apart first.")
    if filtered.rounds and filtered.untouched_auc is not None:
        lines.append(
            f"On untouched rows, hypothesis_only still has an AUC of {percent(filtered.untouched_auc)} if it trains on "
            f"filtered rows, and {percent_or_dash(filtered.unfiltered_auc)} if on all. So the filter makes a cleaner "
            "set. To train against the artifact, keep every row and use a debiasing loss."
        )
    yield Text("What the kept rows show", lines)


def _read_lines(audit: Findings) -> list[str]:
    ways = {}
    for role, read in audit.read.items():
        labels = describe_meanings(read["meanings"]) if "meanings" in read else ",".join(read["labels"])
        ways[role] = f"{describe_columns(read['columns'])} as {labels}"
    if ways["train"] == ways["eval"]:
        return [f"Read: {ways['train']}."]
    return [f"Read the {role} set: {way}." for role, way in ways.items()]


def learning_curve(by_size: dict[int, dict[str, BaselineScore]], file_format: str) -> bytes:
    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xscale="log", xlabel="Training pairs", ylabel="Eval accuracy, % (95% interval)")
        sizes = list(by_size)
        for name in by_size[sizes[0]]:
            scores = [by_size[size][name] for size in sizes]
            (line,) = axes.plot(sizes, [100 * score.accuracy for score in scores], marker="o", label=name)
            low, high = ([100 * score.interval[end] for score in scores] for end in (0, 1))
            axes.fill_between(sizes, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        figure.legend(loc="outside right center", reverse=True)

    return draw_plot(3.5, file_format, draw)


def audit_document(audit: Findings, details: bool) -> Document:
    rows = "Rows: {train:,} train, {eval:,} eval"
    if audit.split == "folds":
        rows += " in an average fold"
    rows += ", {dropped:,} dropped for lack of a label or a sentence."
    verdict = Text("Verdict", [audit.verdict.explanation, rows.format(**audit.rows)])
    blocks = [verdict, *_scores(audit), *_groups(audit, details), *_cues(audit, details), *_causes(audit)]
    if audit.hard:
        blocks.append(_hard(audit, audit.hard))
    if audit.filtered:
        blocks += _filtered(audit, audit.filtered)
    title = f"Audit of {audit.train_name}, scored on {audit.eval_name}"
    return Document(title, audit.verdict.headline, blocks, _read_lines(audit))


def audit_rows(audit: Findings) -> list[dict[str, Any]]:
    rows = []
    for size, scores in (audit.sizes or {audit.rows["train"]: audit.baselines}).items():
        for name, score in scores.items():
            accuracy, (low, high) = score.accuracy, score.interval
            rows.append({"baseline": name, "train_rows": size, "accuracy": accuracy, "low": low, "high": high})
            if audit.hans and size == audit.rows["train"]:
                rows[-1][f"{audit.hans_data}_hans_accuracy"] = audit.hans[name]["accuracy"]
            rows[-1] |= {"balanced_accuracy": score.balanced_accuracy, "auc": score.auc}
    for name, of_group in audit.groups.items():
        figures = {"balanced_accuracy": of_group.balanced_accuracy, "auc": of_group.auc}
        rows.append({"baseline": "hypothesis_only", "group": name, "n": of_group.n, **figures})
    return rows + [{"baseline": name, "skipped": reason} for name, reason in audit.skipped.items()]


def audit_json(audit: Findings) -> dict[str, Any]:
    fields = ("rows", "majority_rate", "skipped", "lengths", "heuristics", "leaks", "read", "verdict", "baselines")
    result = {name: getattr(audit, name) for name in (*fields, "cues", "premise_cues", "repeats", "left_out", "split")}
    result["chance"] = audit.chance
    result |= {name: found for name in ("filtered", "hard", "groups") if (found := getattr(audit, name))}
    if audit.sizes:
        result["sizes"] = {str(size): scores for size, scores in audit.sizes.items()}
    return result | ({"hans": audit.hans, "hans_data": audit.hans_data} if audit.hans else {})
