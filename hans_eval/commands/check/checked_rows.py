"""The row that `check` gives for an answer: its verdict with the reason, and the same for each of its claims."""

import csv
import json
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_eval.grounding.claims import Skipped
from hans_eval.grounding.verdicts import (
    EMPTY_DOCUMENT,
    NO_ANSWER,
    NO_CLAIM,
    NO_SUPPORT,
    NO_VERDICT,
    SUPPORTED,
    UNCONFIRMED,
    UNSUPPORTED,
    Finding,
    Findings,
    decide_by_support,
)
from hans_eval.tables.write_rows import unguarded
from hans_scoring import ENTAILMENT, Rule

NOTES = {EMPTY_DOCUMENT: "empty document", NO_VERDICT: "the model gave no verdict"}
EMPTY_ANSWER = "empty answer"
WORST_FIRST = (UNSUPPORTED, UNCONFIRMED, SUPPORTED, NO_CLAIM, NO_ANSWER)
COLUMNS = (
    "id",
    "verdict",
    "reason",
    "supported",
    "score",
    "weakest_sentence",
    "evidence",
    "note",
    "sentences",
    "skipped",
)


class Sentence(NamedTuple):
    verdict: str
    reason: str
    score: float | None
    evidence: Sequence[str]  # from places that lie apart in the document
    finding: Finding

    @property
    def rank(self) -> tuple[int, float]:
        return WORST_FIRST.index(self.verdict), NO_SUPPORT if self.finding.support is None else self.finding.support

    def as_record(self) -> dict[str, Any]:
        return {
            "text": self.finding.text,
            "claim": self.finding.claim,
            "verdict": self.verdict,
            "reason": self.reason,
            "supported": self.verdict == SUPPORTED,
            "score": self.score,
            "evidence": " ".join(self.evidence),
            "new_words": self.finding.new_words,
        }


class Row(NamedTuple):
    id: Any
    sentences: Sequence[Sentence]
    skipped: Sequence[Skipped]

    @property
    def weakest(self) -> Sentence | None:
        """The one that decides the verdict."""
        return min(self.sentences, key=lambda sentence: sentence.rank, default=None)

    @property
    def verdict(self) -> str:
        if self.weakest:
            return self.weakest.verdict
        return NO_CLAIM if self.skipped else NO_ANSWER

    @property
    def reason(self) -> str:
        if self.verdict == SUPPORTED:
            return "The model finds every claim in the document."
        if self.weakest:
            return self.weakest.reason
        if any(part.reason == "refusal" for part in self.skipped):
            return "It declines to answer."
        return "It has only remarks." if self.skipped else "It is empty."

    @property
    def score(self) -> float | None:
        """Of the claim with the least support, so that it reaches the threshold if the answer is supported."""
        return min(self.sentences, key=lambda sentence: sentence.rank[1]).score if self.sentences else None

    @property
    def rank(self) -> tuple[float, ...]:
        """The worst has the lowest. Those with a note come last of their verdict, since there is nothing to read."""
        return WORST_FIRST.index(self.verdict), bool(self.note), self.weakest.rank[1] if self.weakest else 0

    @property
    def note(self) -> str:
        return EMPTY_ANSWER if self.verdict == NO_ANSWER else NOTES.get(self.reason, "")

    def as_record(self) -> dict[str, Any]:
        weakest: Mapping[str, Any] = self.weakest.as_record() if self.weakest else {}
        return {
            "id": self.id,
            "verdict": self.verdict,
            "reason": self.reason,
            "supported": self.verdict == SUPPORTED,
            "score": self.score,
            "weakest_sentence": weakest.get("text", ""),
            "evidence": weakest.get("evidence", ""),
            "note": self.note,
            "sentences": [sentence.as_record() for sentence in self.sentences],
            "skipped": [part._asdict() for part in self.skipped],
        }


def _score(finding: Finding, probability: float | None, rule: Rule) -> float | None:
    """P(entailment), or on the model's own scale."""
    if finding.support is None or not finding.is_scored:
        return None
    if probability is not None:
        return float(f"{probability:.12g}")  # so that 0.7 is 0.7 again, after its way through log-odds
    if finding.support == NO_SUPPORT:
        return None
    return finding.support if rule.score_of == ENTAILMENT else -finding.support


def _sentence(finding: Finding, is_supported: bool, score: float | None) -> Sentence:
    if is_supported:
        return Sentence(SUPPORTED, "The model finds it in the document.", score, finding.evidence, finding)
    evidence = finding.closest if finding.is_accused else finding.evidence
    return Sentence(finding.verdict(is_supported), finding.reason, score, evidence, finding)


def rows_of(ids: Sequence[Any], findings: Sequence[Findings], rule: Rule) -> list[Row]:
    claims = [claim for found in findings for claim in found.claims]
    sentences: list[Sentence] = []
    if claims:
        support = np.array([NO_SUPPORT if claim.support is None else claim.support for claim in claims])
        decisions = decide_by_support(support, rule)
        probabilities = decisions.entailment_probability
        for at, claim in enumerate(claims):
            score = _score(claim, None if probabilities is None else probabilities[at], rule)
            sentences.append(_sentence(claim, bool(decisions.two_way[at] == ENTAILMENT), score))
    remaining = iter(sentences)
    return [
        Row(answer_id, list(islice(remaining, len(found.claims))), found.skipped)
        for answer_id, found in zip(ids, findings)
    ]


def read_records(path: Path, wanted: str) -> list[dict[str, Any]]:
    """Back from a file of `COLUMNS` in that format. A spreadsheet's ids come as text."""
    with path.open(encoding="utf-8", newline="") as stream:
        if wanted.startswith("json"):
            return list(map(json.loads, stream) if wanted == "jsonl" else json.load(stream))
        dialect: dict[str, Any] = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if wanted == "tsv" else {}
        return [
            {name: unguarded(cell) for name, cell in row.items()}
            | {name: json.loads(row[name].lower() or "null") for name in ("supported", "score")}
            | {name: json.loads(row[name]) for name in ("sentences", "skipped")}
            for row in csv.DictReader(stream, **dialect)
        ]
