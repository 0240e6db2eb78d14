"""Read a label from a reply. When in doubt it is unparsed: a guess would be a wrong number."""

import re
from collections.abc import Sequence

from hans_errors import HansError, quote
from hans_eval.runs.replies.reply import CUT_OFF
from hans_inputs import is_truth_value, parse_label
from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT, TWO_WAY, UNPARSED

ANSWER_LABELS = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}  # by the number of words

_MAX_SENTENCE = 1000  # characters; it keeps the time linear
_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]")
# In order. Each pattern is replaced wherever it occurs.
_REWRITES = {
    r"(?m)^#+ ?entailment\W{0,3}$(?=\n.)|<\|\w+\|>|</s>|\\text|</?answer>": "",  # that heading is no answer
    r"[*`\"\u201c\u201d#{}\[\]$)]|(?<!\w)'|'(?!\w)|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]": "",
    r"(?<=\w) \(| [-\u2013\u2014] |\u2014": ", ",
    r"[^\S\n]+|\(|(?<=\w)[_\-\u2010-\u2015](?=entail)": " ",
    r": ?\n\s*": ": ",
    r"(?:\bentail(?:s|ed|ment)?[:,]|\byes/no:) ?(?=(?:yes|true|no|false)(?:[.,\n]|$))": "answer: ",
}
_USUAL_ANSWERS = {
    "yes": ENTAILMENT, "true": ENTAILMENT, "entailment": ENTAILMENT, "entailed": ENTAILMENT, "no": NON_ENTAILMENT,
    "false": NON_ENTAILMENT, "neutral": NEUTRAL, "contradiction": CONTRADICTION,
}  # fmt: skip
_MARKER = re.compile(
    r"\b(?:answer|label|verdict|conclusion|correction|classification|relation(?:ship)?)(?: is:?|:|,) ?|\\boxed|^a: "
)
_CONCLUSION = re.compile(r"(?:so|therefore|thus|hence|in conclusion)\b,? ?|(?=.{0,20}\bfinal\b)")
_REASON = r"(?:$|,? (?:because|since|as)\b)"
_SURELY = r"(?:(?:necessarily|logically|strictly|directly|clearly|fully|always) )?"
# The question's own words, as a whole sentence. Any looser pattern would read a mention as an answer.
_RESTATEMENTS = {
    rf"(?:the premise|it) (?:does )?{_SURELY}(?:entails?|implies|supports) (?:the hypothesis|it)": ENTAILMENT,
    rf"(?:the premise|it) (?:does not|doesn't) {_SURELY}(?:entail|imply|support) (?:the hypothesis|it)": NON_ENTAILMENT,
    rf"(?:the hypothesis|it) {_SURELY}(?:is {_SURELY}entailed|follows)": ENTAILMENT,
    rf"(?:the hypothesis|it) (?:is|does)(?: not|n't) {_SURELY}(?:entailed|supported|follow)": NON_ENTAILMENT,
    r"(?:it|this) is (?:an |a case of )?entailment": ENTAILMENT,
    r"(?:it|this|there) is (?:no|not|not an) entailment|entailment does not hold|not necessarily": NON_ENTAILMENT,
    r"the hypothesis contradicts the premise": CONTRADICTION,
}
_DOUBT = re.compile(r"\?|\b(?:whether|if|might|may|could|would|think|tempting|hardly)\b")
_CONTRAST = re.compile(r"\b(?:but|however|though|although|yet|actually)\b")
_DENIAL = re.compile(r"(?:not|n't) (?:\w+ly )?(?:entail|follow|support|impl)")
_TAKEN_BACK = re.compile(
    r"(?:oh,? |no,? |yes,? )?(?:wait[,.!]|sorry|correction|scratch that|on second thought|(?:it|that|this) is wrong|"
    r"please |i (?:misread|understand|am ready|can help|cannot|can't|am unable|am not sure|don't know|do not know))"
)
_ABOUT_THE_ANSWER = re.compile(r"premise entail|^entail|follow|answer")


def read_answer_words(answers: str | Sequence[str]) -> tuple[str, ...]:
    given = answers.split(",") if isinstance(answers, str) else answers
    words = tuple(word.strip() for word in given)
    if len(words) not in ANSWER_LABELS or not all(words) or len({word.lower() for word in words}) < len(words):
        raise HansError(f"The answers are {quote(words)}. Expected two or three different words, such as yes,no.")
    return words


def _clean(reply: str) -> str:
    text = _THINKING.sub(r"<\1think>", reply.lower().replace("\u2019", "'")).rpartition("</think>")[2]
    *analysis, text = re.split(r"assistantfinal|<\|channel\|>final<\|message\|>", text)  # of gpt-oss
    if "<think>" in text or (not analysis and re.match(r"<\|channel\|>analysis|analysis[A-Z]", reply)):
        return ""  # it never got to its answer
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _sentences_of(reply: str) -> list[str]:
    """Without the answers to a model's own side questions, such as "Same subject? Yes."."""
    kept, is_aside = [], False
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?]) |\n", _clean(reply)))):
        if not (is_aside and re.match(r"(?:yes|no|true|false)\b", sentence)):
            start = sentence[:_MAX_SENTENCE].rstrip(" .!")
            kept.append(f"{start}?" if len(sentence) > _MAX_SENTENCE else start)  # what was cut short is in doubt
        is_aside = sentence.endswith("?") and not _ABOUT_THE_ANSWER.search(sentence)
    return kept


def _agree(labels: Sequence[int]) -> int:
    if len({TWO_WAY[label] for label in labels}) != 1:
        return UNPARSED
    return labels[0] if len(set(labels)) == 1 else NON_ENTAILMENT


def _is_a_definition(sentence: str) -> bool:
    return bool(re.match(rf"(?:entailment|neutral|contradiction)(?!{_REASON})", sentence))


def _restated(clause: str) -> list[int]:
    ending = rf"(?: (?:by|from) the premise)?{_REASON}"
    return [label for pattern, label in _RESTATEMENTS.items() if re.match(f"(?:{pattern}){ending}", clause)]


def _concluded(sentence: str) -> list[int]:
    return _restated(_CONCLUSION.sub("", sentence.rpartition(", so ")[2], count=1))


class ReplyReader:
    def __init__(self, answers: Sequence[str] = ("yes", "no"), pattern: str | None = None) -> None:
        """`answers` are the words that the prompt asks for, and `pattern` finds the one that a reply gives."""
        self.answers, self.pattern = tuple(answers), pattern
        # Where the prompt's own words may answer another question, yes and true say nothing.
        asks_for_entailment = parse_label(answers[0]) == ENTAILMENT
        usual = {
            word: label for word, label in _USUAL_ANSWERS.items() if asks_for_entailment or not is_truth_value(word)
        }
        self._answers = usual | dict(zip(map(_clean, answers), ANSWER_LABELS[len(answers)]))
        try:
            self._pattern = None if pattern is None else re.compile(pattern)
        except re.error as error:
            problem = f"{quote(pattern)} is no regular expression: {error}."
            raise HansError(problem, fix="Correct <answer_pattern>.") from None
        if self._pattern and self._pattern.groups > 1:
            problem = f"{quote(pattern)} has several groups."
            raise HansError(problem, fix="Give <answer_pattern> one, around the answer.")
        words = "|".join(map(re.escape, sorted(self._answers, key=len, reverse=True)))
        self._before_a_comma = re.compile(rf"({words})(?:,|{_REASON})")
        # "No, the roles differ" answers. "Yes, I can do that" and "No one knows" do not.
        self._opening = re.compile(rf"({words})(?:{_REASON}|, (?!(?:i|let|sure|ok|okay|here|{words})\b)| (?=the |it ))")
        self._closing = re.compile(rf".*(?:\b(?:so|therefore|thus|hence),?|\bsay|premise,) ({words})")

    def _alone(self, sentence: str) -> list[int]:
        if sentence in self._answers:
            return [self._answers[sentence]]
        return [NON_ENTAILMENT] if len(sentence) > 2 and parse_label(sentence) == NON_ENTAILMENT else []

    def _after_marker(self, sentence: str) -> list[int]:
        *before, rest = _MARKER.split(sentence)
        if not before or _DOUBT.search(before[0]) or rest.endswith("?"):
            return []
        opening = self._before_a_comma.match(rest)
        return self._alone(rest) or ([self._answers[opening[1]]] if opening else _restated(rest))

    def _stated(self, sentences: list[str], is_whole: bool) -> list[int]:
        """The answers that stand alone at either end, or after "Answer:". A final one overrules the earlier ones."""
        stated: list[int] = []
        for position, sentence in enumerate(sentences):
            if marked := self._after_marker(sentence):
                stated = marked if _CONCLUSION.match(sentence) else stated + marked
            elif position == 0 or (is_whole and position == len(sentences) - 1):
                stated += self._alone(sentence)
            is_contradicted = _agree([*stated[-1:], *_concluded(sentence)]) == UNPARSED
            if stated and not marked and (is_contradicted or _TAKEN_BACK.match(sentence)):
                stated.append(UNPARSED)
        return stated

    def _in_prose(self, sentences: list[str]) -> int:
        """What the first sentence opens with, the last one closes with, or any one restates."""
        opening = None if _is_a_definition(sentences[0]) else self._opening.match(sentences[0])
        closing = not _DOUBT.search(sentences[-1]) and self._closing.fullmatch(sentences[-1])
        claims = [self._answers[found[1]] for found in (opening, closing) if found]
        claims += [label for sentence in sentences for label in _concluded(sentence)]
        label = _agree(claims)
        text = " ".join(sentences)
        is_qualified = label == ENTAILMENT and (_CONTRAST.search(text) or _DENIAL.search(text))
        is_contradicted = opening and _agree([label, *_restated(sentences[0][opening.end() :])]) == UNPARSED
        return UNPARSED if is_qualified or is_contradicted or any(map(_TAKEN_BACK.match, sentences)) else label

    def is_only_an_answer(self, text: str) -> bool:
        """Whether the text is just an answer, apart from thinking, markup and a lead such as "Answer:"."""
        sentences = _sentences_of(text)
        return len(sentences) == 1 and bool(self._alone(_MARKER.sub("", sentences[0].removeprefix("the ")).strip()))

    def read(self, text: str, ending: str = "") -> int:
        if ending not in ("", CUT_OFF) or (ending and self._pattern):  # whose last match may not have come
            return UNPARSED
        if self._pattern:
            found = _clean(["", *self._pattern.findall(text)][-1]).rstrip(".")
            return self._answers.get(found, UNPARSED if (named := parse_label(found)) is None else named)
        sentences = _sentences_of(text)
        is_whole = not ending
        invented = next((at for at, sentence in enumerate(sentences) if sentence.startswith("premise:")), 0)
        if self._stated(sentences[:invented], True):  # a base model answers, then makes up the next example
            sentences, is_whole = sentences[:invented], True
        if not is_whole and len(sentences) > 1:
            sentences = sentences[:-1]
        if stated := self._stated(sentences, is_whole):
            return _agree(stated)
        return self._in_prose(sentences) if sentences and is_whole else UNPARSED
