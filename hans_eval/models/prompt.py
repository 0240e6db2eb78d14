"""The question that a language model is asked, and the words that count as its answers."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from hans_errors import Choice, HansError, quote
from hans_eval.common.storage import StrPath, path_exists
from hans_eval.data.few_shot import Examples
from hans_eval.models.predictor import TextPair, check_template, filled, short_hash
from hans_eval.runs.replies.reply_reader import ANSWER_LABELS, read_answer_words
from hans_eval.tables.raw_table import Expected
from hans_eval.tables.read_file import read_text
from hans_inputs import is_truth_value, parse_label
from hans_scoring import LABELS, TWO_WAY

DEFAULT_PROMPT = (
    "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis? Answer yes or no."
)
BUILT_IN = "builtin"  # as a prompt, it stands for all of these
_BUILT_IN_PROMPTS = (
    DEFAULT_PROMPT,
    'Suppose that this is true: "{premise}"\nMust this be true as well: "{hypothesis}"\nAnswer yes or no.',
    "Text: {premise}\nClaim: {hypothesis}\nDoes the claim follow from the text? Answer yes or no.",
    '{premise}\nGiven only that, can we conclude "{hypothesis}"? Answer yes or no.',
)
_PROMPT_FILE = Expected(size=16 << 20)
_USUAL_ANSWERS = (("yes", "maybe", "no"), ("yes", "no"), ("entailment", "neutral", "contradiction"), ("true", "false"))
# A word that is offered as an answer stands alone, or before a link. One that starts an example's sentence does not.
_OFFERED = re.compile(r"\b([a-z]+)(?=[^\w ]| *$| [^\w\s]| (?:or|and|if|when|for|otherwise|means|only)\b)", re.MULTILINE)
# What a prompt says of its negative answer, and its asides, do not tell what the positive one means.
_BESIDE_THE_QUESTION = re.compile(
    r"\{\w+\}|\btrue\W+(?:or\W+)?false\b|\byes(?:\W+(?:or|maybe|no)\b)+|\bor not\b|\bnothing else\b|"
    r"\b(?:no|false|maybe)\W* (?:if|when|for|means)\b[^.,;\n]*|"
    r"\bif [^.,;\n]*, (?:say|answer|reply|respond|output|write|return)(?: with)? \W?(?:no|false)\b|"
    r"\b(?:no|false)\W* otherwise|\botherwise,?(?: \w+)? \W?(?:no|false)\b|(?:^|[.,] )(?:do not|don't) [^.,;\n]*",
    re.MULTILINE,
)
_ASKS_FOR_ENTAILMENT = re.compile(
    r"\b(?:entail|follow(?!ing)|support|impl[yi]|infer|conclu|deduc|true|correct|consistent|faithful|grounded|agree|"
    r"guarantee|justif|accurate|confirm|means? that|paraphras)"
)
_ASKS_THE_OPPOSITE = re.compile(
    r"n't|\b(?:no|not|non|never|cannot|without|false|wrong|fails?|lacks?|absent|missing|beyond|outside|errors?|"
    r"mistakes?|needs?|adds?|changes?|more|made[ -]up|yes\W* otherwise|otherwise,?(?: \w+)? \W?yes)\b|"
    r"\b(?:contradict|conflict|refut|hallucinat|fabricat|invent|mislead|dis(?:agree|tort)|differ|deviat|"
    r"un(?:support|faith|ground|true|verif|justif|relat)|in(?:correct|consist|accura|compat))"
)
_FORM_WORDS = {"premise", "hypothesis", "text", "claim", "question", "answer", "with", "only", "in", "one", "word"}


class Prompt(NamedTuple):
    template: str
    answers: tuple[str, ...]
    examples: Examples = Examples()

    @property
    def order(self) -> tuple[int, ...]:
        return ANSWER_LABELS[len(self.answers)]

    @property
    def takes_question(self) -> bool:
        return "{question}" in self.template

    def fill(self, pair: TextPair) -> str:
        return filled(self.template, pair)

    def messages(self, pair: TextPair) -> list[dict[str, str]]:
        """Each example as a question and its answer, then the pair's own question."""
        turns = []
        for example in self.examples.pairs:
            turns.append({"role": "user", "content": self.fill(example[:2])})
            turns.append({"role": "assistant", "content": self.answers[LABELS.index(example.label)]})
        return [*turns, {"role": "user", "content": self.fill(pair)}]

    def hash_with(self, *more: object) -> str:
        shown = [[example[:3] for example in self.examples.pairs]] if self.examples.pairs else []
        return short_hash(self.template, self.answers, *more, *shown)


def cued(question: str) -> str:
    """For a model without a chat template, whose next word should be the answer."""
    return question.rstrip(" ") if question.rstrip().endswith(":") else f"{question}\nAnswer:"


def _given_answers(template: str, answers: str | Sequence[str]) -> tuple[str, ...]:
    words = read_answer_words(answers)
    for word, label in zip(words, ANSWER_LABELS[len(words)]):
        # Under a question of the user's own, "no" can mean entailment. A label's name never changes sides.
        is_fixed = template == DEFAULT_PROMPT or len(word) > len("false")
        if is_fixed and (named := parse_label(word)) is not None and TWO_WAY[named] != TWO_WAY[label]:
            raise HansError(f"The answer {quote(word)} is in the wrong place. Put the word for entailment first.")
    return words


def offered_answers(template: str) -> tuple[str, ...] | None:
    offered = set(_OFFERED.findall(template.lower()))
    return next((words for words in _USUAL_ANSWERS if offered >= set(words)), None)


def _is_about_entailment(words: str) -> bool:
    return bool(_ASKS_FOR_ENTAILMENT.search(words)) and not _ASKS_THE_OPPOSITE.search(words)


def _asks_for_entailment(template: str) -> bool:
    """Whether its yes surely means that. A prompt that only lays out the pair cannot turn it round."""
    asides = _BESIDE_THE_QUESTION.findall(template.lower())
    when_no = [
        re.sub(r"\b(?:no|false)\b", "", aside) for aside in asides if re.search(r"\b(?:if|when|for|means)\b", aside)
    ]
    if any(map(_is_about_entailment, when_no)):
        return False
    question = _BESIDE_THE_QUESTION.sub(" ", template.lower())
    if set(re.findall(r"[^\W\d]{2,}", question)) <= _FORM_WORDS:
        return True
    return _is_about_entailment(question)


def each_prompt(given: StrPath | Sequence[StrPath] | None) -> list[StrPath | None]:
    listed = [given] if given is None or isinstance(given, (str, os.PathLike)) else given
    prompts: list[StrPath | None] = []
    for prompt in listed:
        prompts += _BUILT_IN_PROMPTS if prompt == BUILT_IN else [prompt]
    return list(dict.fromkeys(prompts)) or [None]


def prompt_text(given: StrPath, encoding: str | None = None) -> str:
    """The text of the file of that name, or else the given text itself."""
    if path_exists(given):
        return read_text(given, _PROMPT_FILE._replace(encoding=encoding)).rstrip("\n")
    return os.fspath(given)


def make_prompt(given: StrPath | None, answers: str | Sequence[str] | None, examples: Examples | None = None) -> Prompt:
    """Without `answers`, they are the usual set that the prompt offers."""
    template = DEFAULT_PROMPT if given is None else prompt_text(given)
    check_template("prompt", template)
    examples = examples or Examples()
    words = offered_answers(template) if answers is None else _given_answers(template, answers)
    if words is None:
        choices = [Choice({"answers": "yes,no"}, "yes means entailment"), Choice({"answers": "no,yes"}, "no does")]
        fix = "For other words, give <answers> the one for entailment first."
        raise HansError("The prompt names no usual answers.", choices=choices, fix=fix)
    if answers is None and is_truth_value(words[0]) and not _asks_for_entailment(template):
        choices = [
            Choice({"answers": ",".join(order)}, f"{order[0]} means entailment") for order in (words, words[::-1])
        ]
        raise HansError(f"Under this prompt, {words[0]} may mean that the hypothesis is not entailed.", choices=choices)
    if examples.pairs and len(words) > 2:
        problem = "HANS does not say whether a pair is neutral or a contradiction, so its examples need two answers."
        raise HansError(problem, fix="Give two <answers>, or leave out <shots>.")
    return Prompt(template, words, examples)
