"""Read a prediction file's column of labels, ids, a checker's own words or a language model's replies."""

from collections.abc import Sequence
from typing import NamedTuple

from hans_decisions import Decisions, decide
from hans_errors import Choice, Message, RowError, quote
from hans_eval.data.nli_columns import MEANING_OF_TRUE
from hans_eval.data.nli_labels import LABELS_BY_COUNT, label_key
from hans_eval.data.pairs import Vocabulary
from hans_eval.predictions import column_names as known
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.runs.replies.reply import Reply
from hans_eval.runs.replies.reply_labels import are_too_many, labels_of, unanswered_error, unparsed_warnings
from hans_eval.tables.cells import as_number, as_text, is_number, mostly
from hans_eval.tables.raw_table import RawTable
from hans_inputs import parse_label, read_predictions
from hans_scoring import LABELS, NON_ENTAILMENT, UNPARSED, Rule

_MAX_WORD_LENGTH = 60


class Answers(NamedTuple):
    """Decisions, with how they were read."""

    decisions: Decisions
    columns: Sequence[int]
    meanings: Sequence[Choice] = ()  # as in `Evidence`
    words: tuple[str, ...] = ()  # that were taken for the labels
    replies: Sequence[Reply] = ()
    warnings: Sequence[str] = ()


def _either_first(first: str, second: str) -> list[Choice]:
    orders = ((first, second), (second, first))
    return [Choice({"answers": f"{yes},{no}"}, f"the prediction {quote(yes)} means entailment") for yes, no in orders]


def _unknown_answer(row: int, problem: str, texts: Sequence[str]) -> RowError:
    words = sorted(dict.fromkeys(texts), key=lambda text: (parse_label(text) or 0, -(as_number(text) or 0)))
    if len(words) > 2 and all(map(is_number, words)):
        fix = "For a score, give <score_of> and <threshold>. For your own ids, give <answers>, with entailment's first."
        return RowError("predictions", row, Message(problem, fix))
    if len(words) != 2 or any({*word} & {*",{"} or len(word) > _MAX_WORD_LENGTH for word in words):
        fix = "For other words, give <answers> the one for entailment first, and for longer replies <answer_pattern>."
        return RowError("predictions", row, Message(problem, fix))
    choices = _either_first(*words)[: 1 if parse_label(words[1]) == NON_ENTAILMENT else 2]
    return RowError("predictions", row, Message(problem, choices=choices))


def from_replies(replies: Sequence[Reply], column: int, options: ReadOptions, asked: str | None = None) -> Answers:
    """`asked` are the answers that the prompt of a saved run named."""
    reader = options.reply_reader(asked or "yes,no")
    names = [LABELS[label] for label in labels_of(reader, replies)]
    unparsed = [reply for reply, name in zip(replies, names) if name == LABELS[UNPARSED]]
    if options.scoring.checks and are_too_many(len(unparsed), len(replies)):
        row = names.index(LABELS[UNPARSED])
        message = unanswered_error(unparsed, len(replies)).message
        texts = [reply.text for reply in replies]
        if len(set(texts)) == 2 and len(unparsed) == len(replies):
            raise _unknown_answer(row, message.problem, texts)
        raise RowError("predictions", row, message)
    decisions = decide(read_predictions(names), None, options.scoring.rule or Rule())
    decisions = decisions._replace(kind="replies", by_convention="" if options.answers or asked else "truth")
    return Answers(
        decisions, [column], _either_first("yes", "no"), reader.answers, replies, unparsed_warnings(unparsed)
    )


def from_labels(table: RawTable, column: int, options: ReadOptions, vocabulary: Vocabulary) -> Answers:
    cells = table.columns[column]
    order = options.scoring.label_order
    if isinstance(cells[0], Reply):
        return from_replies(cells, column, options)
    if isinstance(cells[0], dict):  # a pipeline's top label
        return Answers(decide(read_predictions(cells), order, Rule()), [column])

    words = options.reply_reader().answers if options.answers else ()
    label_of = dict(vocabulary.words)
    if words:
        label_of |= zip(map(label_key, words), LABELS_BY_COUNT[len(words)])
    elif (of_true := MEANING_OF_TRUE.get(table.keys[column])) is not None:
        label_of |= {"1": of_true, "0": 1 - of_true}

    def standard(text: str) -> str:
        key = label_key(text)
        if key in label_of:
            return LABELS[label_of[key]]
        return key if is_number(text) else text

    texts = list(map(as_text, cells))
    stored = table.class_names.get(table.title(column), ())
    if order is None and all(parse_label(name) is not None or label_key(name) in label_of for name in stored):
        name_of = {str(class_id): name for class_id, name in enumerate(stored)}
        texts = [name_of.get(text, text) for text in texts]
    value_of = {text: standard(text) for text in dict.fromkeys(texts)}
    unknown = dict.fromkeys(text for text, value in value_of.items() if not known.is_label(value))
    has_sentences = mostly(texts, lambda text: text in unknown and len(text.split()) > 1)
    is_prose = table.keys[column] in known.REPLIES or has_sentences
    if options.answer_pattern or (unknown and is_prose):
        return from_replies(list(map(Reply, texts)), column, options)
    try:
        predictions = read_predictions([value_of[text] for text in texts])
    except RowError as error:
        raise _unknown_answer(error.index, error.problem.problem, texts) from None
    meanings = _either_first(*(("true", "false") if texts[0].lower() in ("true", "false") else ("yes", "no")))
    return Answers(decide(predictions, order, Rule()), [column], meanings, words)
