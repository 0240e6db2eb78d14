"""What `check` says about answers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hans_errors import Message
from hans_eval.commands.check.answer_shares import shares_of
from hans_eval.commands.check.checked_rows import EMPTY_ANSWER, NOTES, WORST_FIRST, Row, Sentence
from hans_eval.common.errors import counted
from hans_eval.data.nli_columns import describe_columns
from hans_eval.formats.document import Block, Document, Marked, MarkedAnswer, MarkedSentence, TableBlock, Text
from hans_eval.formats.wording import decimals_to_tell
from hans_eval.grounding.verdicts import (
    EMPTY_DOCUMENT,
    NO_ANSWER,
    NO_CLAIM,
    NO_VERDICT,
    SUPPORTED,
    UNCONFIRMED,
    UNSUPPORTED,
    VERDICTS,
)
from hans_scoring import LABELS, Rule

_SHOWN, _SHOWN_IN_DETAIL = 5, 1000
_LONGEST_SKIPPED = 200  # characters
_WARNINGS = {NOTES[EMPTY_DOCUMENT]: "have an empty document", NOTES[NO_VERDICT]: "got no verdict from the model"}
_MEANINGS = {
    SUPPORTED: "The model finds every claim in the document",
    UNSUPPORTED: "There is a reason to show against a claim",
    UNCONFIRMED: "Neither, as with a paraphrase or a sum",
    NO_CLAIM: "A refusal, or only remarks",
    NO_ANSWER: "It is empty",
}


class Outcome(NamedTuple):
    rows: Sequence[Row]
    model: str
    data: str
    columns: Mapping[str, str]
    rule: Rule
    is_chosen: bool  # the threshold
    is_scored: bool  # unlike a model that only says yes or no
    usage: Mapping[str, int]
    versions: Mapping[str, str]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(row.verdict for row in self.rows)
        return {verdict: counts[verdict] for verdict in VERDICTS}


def check_warnings(rows: Sequence[Row]) -> Iterator[str]:
    notes = [row.note for row in rows]
    for note, wording in _WARNINGS.items():
        if count := notes.count(note):
            yield f"{count:,} of {len(rows):,} answers {wording} (first: {rows[notes.index(note)].id})."


def _marked_sentence(sentence: Sentence, threshold: float) -> MarkedSentence:
    score = "" if sentence.score is None else f"{sentence.score:.{decimals_to_tell(sentence.score, threshold)}f}"
    new_words = () if sentence.verdict == SUPPORTED else sentence.finding.new_words
    evidence = " [...] ".join(sentence.evidence)
    return MarkedSentence(sentence.finding.text, sentence.verdict, sentence.reason, score, evidence, new_words)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_SKIPPED else f"{text[:_LONGEST_SKIPPED]}..."


def _marked_answer(row: Row, threshold: float) -> MarkedAnswer:
    sentences = [_marked_sentence(sentence, threshold) for sentence in row.sentences]
    skipped = [f"{_cut(part.text)} ({part.reason})" for part in row.skipped]
    return MarkedAnswer(f"{row.id}: {row.verdict}", row.verdict, sentences, skipped)


def _rank(row: Row) -> tuple[float, ...]:
    """Those with a note come last of their verdict, since there is nothing to read in them."""
    return WORST_FIRST.index(row.verdict), bool(row.note), row.weakest.rank[1] if row.weakest else 0


def _answer_blocks(outcome: Outcome, details: bool) -> Iterator[Block]:
    threshold = outcome.rule.threshold
    assert threshold is not None
    if len(outcome.rows) == 1:
        yield Marked("The answer", [_marked_answer(outcome.rows[0], threshold)])
        return
    of_interest = [row for row in outcome.rows if details or row.verdict in (UNSUPPORTED, UNCONFIRMED)]
    shown = sorted(of_interest, key=_rank)[: _SHOWN_IN_DETAIL if details else _SHOWN]
    for verdict in WORST_FIRST:
        if answers := [_marked_answer(row, threshold) for row in shown if row.verdict == verdict]:
            yield Marked(verdict.capitalize(), answers)
    if len(shown) < len(of_interest):
        of_all = "answers" if details else "that are unsupported or unconfirmed"
        yield Text(
            "More", [Message(f"Those are {len(shown):,} of the {len(of_interest):,} {of_all}.", "<output> saves all.")]
        )


def _about_all(outcome: Outcome) -> Iterator[Block]:
    lines = []
    if len(outcome.rows) > 1:
        rows = [[verdict, f"{count:,}", _MEANINGS[verdict]] for verdict, count in outcome.counts.items() if count]
        yield TableBlock("The verdicts", ["Verdict", "Answers", "It means"], rows, text_columns=(0, 2))
        lines.append(
            "These counts are the checker's opinion. They are not the rate at which answers are really supported."
        )
        if skipped := _skipped(outcome):
            lines.append(
                f"Skipped, as no claims: {', '.join(counted(count, kind) for kind, count in skipped.items())}."
            )
    if usage := outcome.usage:
        lines.append(f"The server read {usage['prompt_tokens']:,} tokens and wrote {usage['completion_tokens']:,}.")
    if lines:
        yield Text("Reading the verdicts", lines)


def _skipped(outcome: Outcome) -> dict[str, int]:
    return dict(Counter(part.reason for row in outcome.rows for part in row.skipped).most_common())


def _headline(outcome: Outcome) -> str:
    if len(outcome.rows) == 1:
        finding = f"The checker's verdict: {outcome.rows[0].verdict}"
    else:
        counts = (f"{outcome.counts[verdict]:,} {verdict}" for verdict in WORST_FIRST if outcome.counts[verdict])
        finding = f"The checker's verdicts on {len(outcome.rows):,} answers: {', '.join(counts)}"
    return f"{finding}, with threshold {outcome.rule.threshold:g}" if outcome.is_chosen else finding


def check_document(outcome: Outcome, details: bool) -> Document:
    read = f"Read: {describe_columns(outcome.columns)}."
    if outcome.rule.score_of is not None:
        read += f" A score is the model's own, of {LABELS[outcome.rule.score_of]}."
    title = f"Answers in {outcome.data}" if len(outcome.rows) > 1 else "One answer"
    blocks = [*_answer_blocks(outcome, details), *_about_all(outcome)]
    return Document(f"{title}: {outcome.model}", _headline(outcome), blocks, [read])


def check_json(outcome: Outcome, details: bool) -> dict[str, Any]:
    notes = Counter(row.note for row in outcome.rows)
    fields: dict[str, Any] = {
        "name": outcome.model,
        "n": len(outcome.rows),
        "verdicts": outcome.counts,
        **shares_of(outcome.counts),
        "skipped": _skipped(outcome),
        "threshold": outcome.rule.threshold if outcome.is_scored else None,
        "threshold_is_chosen": outcome.is_chosen,
        "empty_answers": notes[EMPTY_ANSWER],
        "empty_documents": notes[NOTES[EMPTY_DOCUMENT]],
        "read": {"data": {"name": outcome.data, "columns": outcome.columns}},
        "versions": outcome.versions,
    }
    if outcome.usage:
        fields["usage"] = outcome.usage
    if details:
        fields["rows"] = [row.as_record() for row in outcome.rows]
    return fields
