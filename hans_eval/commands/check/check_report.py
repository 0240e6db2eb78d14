"""What `check` says about answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from hans_errors import Message
from hans_eval.commands.check.verdicts import EMPTY_ANSWER, EMPTY_DOCUMENT, NO_VERDICT, SUPPORTED, Verdict, Verdicts
from hans_eval.common.errors import counted
from hans_eval.data.nli_columns import describe_columns
from hans_eval.data.pairs import Origin
from hans_eval.formats.document import Block, Document, Marked, MarkedAnswer, MarkedSentence, Text
from hans_eval.formats.wording import decimals_to_tell, span
from hans_eval.measures.figures import percent
from hans_scoring import LABELS

_SHOWN, _SHOWN_IN_DETAIL = 5, 1000
_NOTES = {
    EMPTY_ANSWER: "are empty",
    EMPTY_DOCUMENT: "have an empty document",
    NO_VERDICT: "got no verdict from the model",
}


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _quoted(passages: Sequence[str]) -> str:
    return _one_line(" [...] ".join(passages))


def _number(score: float | None, threshold: float) -> str:
    return "no score" if score is None else f"{score:.{decimals_to_tell(score, threshold)}f}"


def _marked_answer(verdict: Verdict, threshold: float) -> MarkedAnswer:
    sentences = [
        MarkedSentence(
            _one_line(sentence.text), sentence.supported, _number(sentence.score, threshold), _quoted(sentence.passages)
        )
        for sentence in verdict.sentences
    ]
    caption = f"{verdict.id}: {'supported' if verdict.supported else 'not supported'}"
    return MarkedAnswer(f"{caption} ({verdict.note or _number(verdict.score, threshold)})", sentences)


def verdict_warnings(verdicts: Verdicts, is_chosen: bool) -> Iterator[str]:
    notes = list(map(verdicts.note, range(len(verdicts.ids))))
    for note, count in Counter(filter(None, notes)).items():
        first = verdicts.ids[notes.index(note)]
        yield f"{count:,} of {len(notes):,} answers {_NOTES[note]}, and count as not supported (first: {first})."
    if not is_chosen:
        problem = f"The threshold {verdicts.run.rule.threshold:g} is only a default, and may not suit your answers."
        fix = "Choose one on labelled pairs, with `run` and <by_sentence=True>. Then give <threshold>."
        yield Message(problem, fix)


def _blocks(verdicts: Verdicts, details: bool) -> Iterator[Block]:
    threshold = verdicts.run.rule.threshold
    assert threshold is not None
    total = len(verdicts.ids)
    unsupported = total - int(verdicts.run.correct.sum())
    shown = verdicts.weakest_first(_SHOWN_IN_DETAIL if details else min(_SHOWN, unsupported))
    for title, is_supported in (("Not supported, the weakest first", False), ("Supported, the weakest first", True)):
        if answers := [_marked_answer(verdict, threshold) for verdict in shown if verdict.supported == is_supported]:
            yield Marked(title if total > 1 else "The answer", answers)
    if len(shown) < (total if details else unsupported):
        of_all = f"{total:,} answers" if details else f"{unsupported:,} that are not supported"
        yield Text("More", [Message(f"Those are {len(shown):,} of the {of_all}.", "<output> saves all.")])


def _finding(verdicts: Verdicts) -> str:
    """One answer has no share to estimate."""
    total = len(verdicts.ids)
    if total > 1:
        share = f"{percent(verdicts.share)}% (95% interval {span(verdicts.interval)})"
        return f"{int(verdicts.run.correct.sum()):,} of {total:,} answers are supported: {share}"
    verdict = verdicts.of_row(0)
    if verdict.supported or verdict.note:
        return f"The answer is {'supported' if verdict.supported else 'not supported'}"
    unsupported = sum(not sentence.supported for sentence in verdict.sentences)
    return f"The answer is not supported in {unsupported:,} of {counted(len(verdict.sentences), 'sentence')}"


def verdicts_document(verdicts: Verdicts, origin: Origin, is_chosen: bool, details: bool) -> Document:
    run = verdicts.run
    threshold = f"the {'' if is_chosen else 'default '}threshold {run.rule.threshold:g}"
    scale = "P(entailment)" if run.rule.score_of is None else f"the model's score of {LABELS[run.rule.score_of]}"
    headline = f"{_finding(verdicts)}, at {threshold}"
    read = [f"Read: {describe_columns(origin.columns)}. An answer's score is {scale} for its weakest sentence."]
    title = f"Answers in {origin.name}" if len(run.rows) > 1 else "One answer"
    return Document(f"{title}: {run.name}", headline, list(_blocks(verdicts, details)), read)


def verdicts_json(verdicts: Verdicts, origin: Origin, is_chosen: bool, details: bool) -> dict[str, Any]:
    run = verdicts.run
    notes = Counter(map(verdicts.note, range(len(verdicts.ids))))
    return {
        "name": run.name,
        "n": len(run.rows),
        SUPPORTED: verdicts.share,
        "interval": verdicts.interval,
        "threshold": run.rule.threshold,
        "threshold_is_chosen": is_chosen,
        "empty_answers": notes[EMPTY_ANSWER],
        "empty_documents": notes[EMPTY_DOCUMENT],
        "read": {"data": {"name": origin.name, "columns": origin.columns}},
        "versions": run.versions,
    } | ({"rows": [verdict.as_record() for verdict in verdicts.rows()]} if details else {})
