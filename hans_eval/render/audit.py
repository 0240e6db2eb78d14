"""What an audit says."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from hans_eval.artifacts.findings import BaselineScore, Findings
from hans_eval.render.document import Bar, Block, Chart, Document, Picture, Table, Text, p_value, percent, with_interval
from hans_eval.render.plots import learning_curve

_READS = {
    "majority": "nothing",
    "random": "nothing",
    "premise_only": "the premise's words",
    "hypothesis_only": "the hypothesis's words",
    "cross_unigrams": "+ word pairs with one tag",
    "lexicalized": "+ bigrams, overlap, BLEU",
    "summed_vectors": "both sentences' vectors",
}
_HANS_KEYS = ("accuracy", "entailment_accuracy", "non_entailment_accuracy")
_CUES_SHOWN = 10


def _scores(audit: Findings) -> Iterator[Block]:
    if audit.baselines:
        bars = [Bar(name, *score, series=int(name.endswith("_only"))) for name, score in audit.baselines.items()]
        yield Chart(
            "Eval accuracy, %", bars, ("other baselines", "reads one sentence"), ("majority rate", audit.majority_rate)
        )
        rows = [[name, with_interval(*score), _READS[name]] for name, score in audit.baselines.items()]
        yield Table("Baselines", ["Baseline", "Accuracy, %", "What it reads"], rows, "lrl")
    if audit.skipped:
        by_reason = {
            reason: [n for n in audit.skipped if audit.skipped[n] == reason] for reason in audit.skipped.values()
        }
        yield Text("Skipped", [f"Skipped {', '.join(names)}. {reason}" for reason, names in by_reason.items()])
    if audit.sizes and audit.baselines:
        rows = [
            [name, *(percent(scores[name].accuracy) for scores in audit.sizes.values())] for name in audit.baselines
        ]
        header = ["Training pairs", *(f"{size:,}" for size in audit.sizes)]
        yield Table("Accuracy by training size, %", header, rows, "l" + "r" * len(audit.sizes))
        yield Picture("Learning curves", partial(learning_curve, audit.sizes))
    if audit.hans:
        pairs = "HANS" if audit.hans_data == "official" else f"{audit.hans_data} pairs"
        rows = [[name, *(percent(m[key]) if key in m else "" for key in _HANS_KEYS)] for name, m in audit.hans.items()]
        yield Table(
            f"The baselines on {pairs}", [f"On {pairs}, %", "Overall", "Entailment", "Non-entailment"], rows, "lrrr"
        )


def _cues(audit: Findings, details: bool) -> Iterator[Block]:
    if not details:
        words = {label: ", ".join(cue.word for cue in cues[:_CUES_SHOWN]) for label, cues in audit.cues.items()}
        yield Text(
            "Cue words", [f"Cues for {label}: {found or 'none is significant'}" for label, found in words.items()]
        )
        return
    for label, cues in audit.cues.items():
        rows = [[c.word, f"{c.count:,} of {c.total:,}", f"{c.pmi:.2f}", f"{c.z:.1f}", p_value(c.p_value)] for c in cues]
        title = f"Cues for {label}"
        yield (
            Table(title, [title, "Hypotheses", "PMI", "z", "p"], rows, "lrrrr")
            if rows
            else Text(title, [f"{title}: none is significant"])
        )


def _causes(audit: Findings) -> Iterator[Block]:
    rows = [[label, f"{of['n']:,}", f"{of['mean']:.1f}", f"{of['median']:g}"] for label, of in audit.lengths.items()]
    yield Table("Hypothesis length in words", ["Hypothesis length", "Pairs", "Mean", "Median"], rows, "lrrr")
    rows = [[name.replace("_", " "), *(f"{count:,}" for count in of.values())] for name, of in audit.heuristics.items()]
    if "constituent" not in audit.heuristics:
        rows.append(["constituent", "no parses", "no parses"])
    yield Table(
        "Train pairs that fit each HANS heuristic", ["HANS heuristic", "Supporting", "Contradicting"], rows, "lrr"
    )
    leaks = audit.leaks
    lines = [
        f"Eval rows also in the train set: {leaks['shared_pairs']:,} by pair, {leaks['shared_premises']:,} by premise.",
        f"Pairs that occur with different labels: {leaks['conflicting_duplicates']:,}.",
    ]
    yield Text("Leaks", lines)


def audit_document(audit: Findings, details: bool) -> Document:
    rows = "Rows: {train:,} train, {eval:,} eval, {dropped:,} dropped for lack of a label or a sentence."
    blocks = [*_scores(audit), *_cues(audit, details), *_causes(audit)]
    blocks.insert(0, Text("Verdict", [audit.verdict.explanation, rows.format(**audit.rows)]))
    title = f"Audit of {audit.train_name}, scored on {audit.eval_name}"
    return Document(title, audit.verdict.headline, blocks, audit.warnings, audit.signature)


def audit_rows(audit: Findings) -> list[dict[str, Any]]:
    rows = []
    for size, scores in (audit.sizes or {audit.rows["train"]: audit.baselines}).items():
        for name, (accuracy, (low, high)) in scores.items():
            rows.append({"baseline": name, "train_rows": size, "accuracy": accuracy, "low": low, "high": high})
            if audit.hans and size == audit.rows["train"]:
                rows[-1][f"{audit.hans_data}_hans_accuracy"] = audit.hans[name]["accuracy"]
    return rows + [{"baseline": name, "skipped": reason} for name, reason in audit.skipped.items()]


def _scores_to_dict(scores: dict[str, BaselineScore]) -> dict[str, Any]:
    return {name: {"accuracy": score.accuracy, "interval": list(score.interval)} for name, score in scores.items()}


def audit_json(audit: Findings) -> dict[str, Any]:
    plain = ("signature", "warnings", "rows", "majority_rate", "skipped", "lengths", "heuristics", "leaks")
    result = {
        **{name: getattr(audit, name) for name in plain},
        "verdict": audit.verdict._asdict(),
        "baselines": _scores_to_dict(audit.baselines),
        "cues": {label: [cue._asdict() for cue in cues] for label, cues in audit.cues.items()},
    }
    if audit.sizes:
        result["sizes"] = {str(size): _scores_to_dict(scores) for size, scores in audit.sizes.items()}
    return result | ({"hans": audit.hans, "hans_data": audit.hans_data} if audit.hans else {})
