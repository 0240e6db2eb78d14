"""What `check` says about answers."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from hans_errors import Message
from hans_eval.commands.check.answer_shares import shares_of
from hans_eval.commands.check.checked_rows import EMPTY_ANSWER, NOTES, WORST_FIRST, Row, Sentence
from hans_eval.commands.check.tally import Tally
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
)
from hans_scoring import LABELS, Rule

_SHOWN = 5
_IN_PLAIN_WORDS = {"premise": "document", "hypothesis": "answer"}
_ONLY_AN_OPINION = (
    "These counts are the checker's opinion. They are not the rate at which answers are really supported. "
    "For that, give `rate` the saved verdicts and about 100 labels."
)
_LONGEST_SKIPPED = 200  # characters
_WARNINGS = {NOTES[EMPTY_DOCUMENT]: "have an empty document", NOTES[NO_VERDICT]: "got no verdict from the model"}
_MEANINGS = {
    SUPPORTED: "The model finds every claim in the document",
    UNSUPPORTED: "There is a reason to show against a claim",
    UNCONFIRMED: "Neither, as with a paraphrase or a sum",
    NO_CLAIM: "A refusal, or only remarks",
    NO_ANSWER: "It is empty, or its request failed",
}


class Outcome(NamedTuple):
    tally: Tally
    model: str
    data: str
    columns: Mapping[str, str]  # by the words of NLI, as in every result
    rule: Rule
    is_chosen: bool  # the threshold
    versions: Mapping[str, str]


def check_warnings(tally: Tally) -> Iterator[str]:
    for note, wording in _WARNINGS.items():
        if count := tally.notes[note]:
            yield f"{count:,} of {tally.n:,} answers {wording} (first: {tally.first_ids[note]})."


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


def _answer_blocks(outcome: Outcome, details: bool) -> Iterator[Block]:
    tally, threshold = outcome.tally, outcome.rule.threshold
    assert threshold is not None
    if tally.n == 1:
        yield Marked("The answer", [_marked_answer(tally.worst[0], threshold)])
        return
    of_interest = tally.n if details else tally.verdicts[UNSUPPORTED] + tally.verdicts[UNCONFIRMED]
    shown = tally.worst if details else tally.worst[: min(of_interest, _SHOWN)]
    for verdict in WORST_FIRST:
        if answers := [_marked_answer(row, threshold) for row in shown if row.verdict == verdict]:
            yield Marked(verdict.capitalize(), answers)
    if len(shown) < of_interest:
        of_all = "answers" if details else "that are unsupported or unconfirmed"
        problem = f"Those are {len(shown):,} of the {of_interest:,} {of_all}."
        yield Text("More", [Message(problem, "<output> saves all.")])


def _about_all(tally: Tally) -> Iterator[Block]:
    lines = []
    if tally.n > 1:
        rows = [[verdict, f"{count:,}", _MEANINGS[verdict]] for verdict, count in tally.verdicts.items() if count]
        yield TableBlock("The verdicts", ["Verdict", "Answers", "It means"], rows, text_columns=(0, 2))
        lines.append(_ONLY_AN_OPINION)
        if skipped := [counted(count, kind) for kind, count in tally.skipped.most_common()]:
            lines.append(f"Skipped, as no claims: {', '.join(skipped)}.")
    if usage := tally.usage:
        lines.append(f"The server read {usage['prompt_tokens']:,} tokens and wrote {usage['completion_tokens']:,}.")
    if lines:
        yield Text("Reading the verdicts", lines)


def _headline(outcome: Outcome) -> str:
    tally = outcome.tally
    if tally.n == 1:
        finding = f"The checker's verdict: {tally.worst[0].verdict}"
    else:
        counts = (f"{tally.verdicts[verdict]:,} {verdict}" for verdict in WORST_FIRST if tally.verdicts[verdict])
        finding = f"The checker's verdicts on {tally.n:,} answers: {', '.join(counts)}"
    return f"{finding}, with threshold {outcome.rule.threshold:g}" if outcome.is_chosen else finding


def check_document(outcome: Outcome, details: bool) -> Document:
    read = f"Read: {describe_columns({_IN_PLAIN_WORDS.get(role, role): at for role, at in outcome.columns.items()})}."
    if outcome.rule.score_of is not None:
        read += f" A score is the model's own, of {LABELS[outcome.rule.score_of]}."
    title = f"Answers in {outcome.data}" if outcome.tally.n > 1 else "One answer"
    blocks = [*_answer_blocks(outcome, details), *_about_all(outcome.tally)]
    return Document(f"{title}: {outcome.model}", _headline(outcome), blocks, [read])


def check_json(outcome: Outcome) -> dict[str, Any]:
    tally = outcome.tally
    fields = {
        "name": outcome.model,
        "n": tally.n,
        "verdicts": tally.verdicts,
        **shares_of(tally.verdicts),
        "skipped": dict(tally.skipped.most_common()),
        "threshold": outcome.rule.threshold if tally.is_scored else None,
        "threshold_is_chosen": outcome.is_chosen,
        "empty_answers": tally.notes[EMPTY_ANSWER],
        "empty_documents": tally.notes[NOTES[EMPTY_DOCUMENT]],
        "read": {"data": {"name": outcome.data, "columns": outcome.columns}},
        "versions": outcome.versions,
    }
    return fields | {"usage": tally.usage} if tally.usage else fields
