"""Read a label from free text. When in doubt the reply is unparsed: a guess would be a wrong number."""

import re
from collections.abc import Sequence

from hans_errors import HansError, quote
from hans_eval.replies.reply import CUT_OFF
from hans_inputs import parse_label
from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT, TWO_WAY, UNPARSED

ANSWER_LABELS = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}  # by the number of words

_MAX_SENTENCE = 1000  # characters; it keeps the time linear
_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]")
_NOT = r"(?:does not|doesn't) (?:\w{1,20}ly |always )?"
# In order. Each pattern is replaced wherever it occurs.
_REWRITES = {
    r"(?m)^#+ ?entailment\W{0,3}$(?=\n.)|<\|\w+\|>|</s>|\\text|</?answer>": "",  # that heading is no answer
    r"[*`\"\u201c\u201d#{}\[\]$)]|(?<!\w)'|'(?!\w)|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]": "",
    r"(?<=\w) \(": ", ",
    r"[^\S\n]+|\(|(?<=\w)[_\-\u2010-\u2015](?=entail)": " ",
    r": ?\n\s*": ": ",
    r"\bentail(?:s|ed|ment)?(?::| [-\u2013\u2014]) ?(?=(?:yes|true|no|false)(?:[.,\n]|$))": "answer: ",
    # The other direction was not asked about.
    r"\bthe (?:converse|reverse) (?:does|is|may|need)\b[^.\n]*|"
    rf"(?:, \w{{1,20}} )?(?:the )?hypothesis (?:{_NOT})?entails? the premise": "",
    rf"\b{_NOT}(?:follow(?= from the premise| that|[.,;\n]|$)|(?:imply|support|guarantee)(?= the hypothesis))|"
    r"\bnot (?:\w{1,20}ly )?(?:supported|implied|guaranteed)\b|^ ?not necessarily(?=[.,\n]|$)": "not entailed",
    r"\b(hypothesis|it) (?:\w{1,20}ly )?follows(?= from the premise|[.;\n]|$)": r"\1 is entailed",
}

_ADVERBS = (
    r"(?:(?:necessarily|logically|strictly|directly|actually|really|fully|always|clearly|indeed|therefore|thus|"
    r"does|be|an?|a case of|an example of|one of) ){0,5}"
)
_DENIED_ENTAILMENT = re.compile(
    rf"(?:\b(?:not|no|non|cannot|never|fails to)|n't) ?{_ADVERBS}entail(?:s|ed|ment)?\b"
    r"|\bentailment (?:does not|doesn't|fails to) hold\b"
)
_END = r"(?=$|[.!;]| [-\u2013\u2014] |,? (?:because|since|as|here)\b|, (?:so|and|which|neutral|contradiction)\b)"


def _assertion(noun: str, verb: str | None = None) -> re.Pattern[str]:
    """The ways to assert a label. To mention it, as in "entailment requires ...", asserts nothing."""
    lead_in = r"(?:^|[,:] |\b(?:so|therefore|thus|hence|say|as|(?<!premise )is) |'s )"
    ways = [rf"{lead_in}{_ADVERBS}(?:{noun})(?: holds| (?:by|from|to|with) the premise)?{_END}"]
    if verb:
        subject, target = r"(?:premise|it|this|first sentence)", r"(?:the hypothesis|it|the second sentence)"
        if verb == "contradict":  # it goes both ways
            subject, target = f"(?:{subject}|hypothesis)", f"(?:{target}|the premise)"
        ways.append(rf"(?:^|\b{subject} ){_ADVERBS}{verb}s?(?: {target}\b|{_END})")
    return re.compile("|".join(ways))


_ASSERTIONS = {
    ENTAILMENT: _assertion("entailment|entailed", "entail"),
    NEUTRAL: _assertion("neutral"),
    CONTRADICTION: _assertion("contradiction|contradictory|contradicted", "contradict"),
}
_BARE_ANSWERS = {
    "yes": ENTAILMENT, "true": ENTAILMENT, "entailment": ENTAILMENT, "no": NON_ENTAILMENT, "false": NON_ENTAILMENT,
    "neutral": NEUTRAL, "contradiction": CONTRADICTION,
}  # fmt: skip
_NEGATION = re.compile(
    r"n't|\b(?:not|no|nor|neither|never|cannot|nothing|none|without|lacks?|fails?|false|incorrect|wrong|hardly|"
    r"unlikely|impossible|doubt\w*|insufficient|absence|rules? out|rather than|instead of|far from)\b"
)
_HEDGE = re.compile(
    r"\?|\b(?:whether|if|might|may|maybe|could|would|perhaps|possibly|unsure|unclear|either|seems?|suppose|"
    r"means|determine|decide|check|asks?|question)\b|\b(?:yes|entailment) (?:or|and) "
)


_MARKER = re.compile(
    r"\b(?:answer|label|verdict|conclusion|correction|classification|relation(?:ship)?)(?: is:?|:| -) ?|\\boxed|^a: "
)
_CONCLUSION = re.compile(r"(?:so|therefore|thus|hence|in conclusion)\b|.{0,20}\bfinal\b")
_ASIDE = re.compile(r"(?!.*(?:entail|follow|answer|respon|result|output|decision|predict|assistant|hypothesis true))")
_SECOND_THOUGHTS = re.compile(
    r"(?:oh,? |no,? |yes,? )?(?:wait[,.!]|sorry|correction|scratch that|on second thought|(?:it|that|this) is wrong|"
    r"i (?:misread|cannot (?:answer|tell|say)|can't|am unable|am not sure|don't know|do not know))"
)
_CONTRAST = re.compile(
    r"\b(?:but|however|though|although|yet|actually)\b|\bhypothesis (?:is not|isn't|does not|doesn't)"
)


def read_answer_words(answers: str | Sequence[str]) -> tuple[str, ...]:
    words = tuple(word.strip() for word in (answers.split(",") if isinstance(answers, str) else answers))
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
    kept, question = [], ""
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?]) |\n", _clean(reply)))):
        item, colon, value = sentence.rpartition(": ")
        asked = item if colon and value.rstrip(".") in _BARE_ANSWERS and not _MARKER.search(sentence) else question
        if not (asked and asked != "yes/no" and _ASIDE.match(asked) and re.match(r"(?:yes|no|true|false)\b", value)):
            kept.append(sentence[:_MAX_SENTENCE] + "?" * (len(sentence) > _MAX_SENTENCE))
        question = sentence if sentence.endswith("?") else ""
    return kept


def _agree(labels: Sequence[int]) -> int:
    if len({TWO_WAY[label] for label in labels}) != 1:
        return UNPARSED
    return labels[0] if len(set(labels)) == 1 else NON_ENTAILMENT


class ReplyReader:
    def __init__(self, answers: Sequence[str] = ("yes", "no"), pattern: str | None = None) -> None:
        """`answers` are the words that the prompt asks for, and `pattern` finds the one that a reply gives."""
        self.answers, self.pattern = tuple(answers), pattern
        self._answers = _BARE_ANSWERS | dict(zip(map(_clean, answers), ANSWER_LABELS[len(answers)]))
        try:
            self._pattern = None if pattern is None else re.compile(pattern)
        except re.error as error:
            problem = f"{quote(pattern)} is no regular expression: {error}."
            raise HansError(problem, fix="Correct <answer_pattern>.") from None
        if self._pattern and self._pattern.groups > 1:
            problem = f"{quote(pattern)} has several groups."
            raise HansError(problem, fix="Give <answer_pattern> one, around the answer.")
        words = "|".join(map(re.escape, sorted(self._answers, key=len, reverse=True)))
        # "No, ..." is an answer, but "No one knows" is not. Nor is "Entailment: ...", which starts a definition.
        self._opening = re.compile(
            rf"(?!(?:entailment|neutral|contradiction)(?!{_END}))({words})"
            r"(?:$|[.,!;]|:(?! ?\d)| ?[-\u2013\u2014] ?(?!\S*\?)| because| since| it | the )"
        )
        self._closing = re.compile(rf"(?:^|[,:] |\b(?:so|therefore|thus|hence|say) )({words})[.!]?$")

    def _claims(self, sentence: str) -> list[int]:
        """The labels that one sentence asserts."""
        claims = []
        opening = self._opening.match(sentence)
        if opening and not sentence.endswith("?"):
            claims.append(self._answers[opening[1]])
            sentence = sentence[opening.end() :].strip()
        if _HEDGE.search(sentence):
            return claims
        if closing := self._closing.search(sentence):
            claims.append(self._answers[closing[1]])
            sentence = sentence[: closing.start()]
        sentence, denials = _DENIED_ENTAILMENT.subn("", sentence)
        if _NEGATION.search(sentence) and (not denials or re.search(r"(?:not|n't|false) (?:\w+ )*that\b", sentence)):
            return claims  # "not a contradiction" names no label
        claims += [NON_ENTAILMENT] * denials
        return claims + [label for label, assertion in _ASSERTIONS.items() if assertion.search(sentence)]

    def _stated(self, sentences: list[str], is_whole: bool) -> list[int]:
        """The answers that stand alone at either end, or after "Answer:". A final one overrules the earlier ones."""
        stated: list[int] = []
        for position, sentence in enumerate(sentences):
            *before, rest = _MARKER.split(sentence)
            if before and not _HEDGE.search(before[0]) and "think" not in before[0] and (claims := self._claims(rest)):
                stated = claims if _CONCLUSION.match(sentence) else stated + claims
            elif (position == 0 or (is_whole and position == len(sentences) - 1)) and self._is_alone(sentence):
                stated += self._claims(sentence)
            elif stated and _SECOND_THOUGHTS.match(sentence):
                stated.append(UNPARSED)
        return stated

    def _is_alone(self, sentence: str) -> bool:
        return sentence.rstrip(" .!") in self._answers or parse_label(sentence) == NON_ENTAILMENT

    def _in_prose(self, sentences: list[str]) -> int:
        claims = [self._claims(sentence) for sentence in sentences]
        last = max((position for position, own in enumerate(claims) if own), default=0)
        concludes = (
            last == len(sentences) - 1 and _CONCLUSION.match(sentences[last]) and not self._opening.match(sentences[0])
        )
        label = _agree(claims[last] if concludes else [claim for own in claims for claim in own])
        after = re.split(r"\b(?:yes|true|entail\w*)\b", " ".join(sentences[last:]))[-1]
        is_taken_back = any(map(_SECOND_THOUGHTS.match, sentences[last:])) or (
            label == ENTAILMENT and _CONTRAST.search(after)
        )
        return UNPARSED if is_taken_back else label

    def read(self, text: str, ending: str = "") -> int:
        if ending not in ("", CUT_OFF):
            return UNPARSED
        if self._pattern:
            found = _clean(["", *self._pattern.findall(text)][-1]).rstrip(".")
            return self._answers.get(found, UNPARSED if (named := parse_label(found)) is None else named)
        sentences = _sentences_of(text)
        is_whole = not ending
        invented = next((at for at, sentence in enumerate(sentences) if sentence.startswith("premise:")), 0)
        if any(map(self._claims, sentences[:invented])):  # a base model answers, then makes up the next example
            sentences, is_whole = sentences[:invented], True
        if stated := self._stated(sentences if is_whole else sentences[:-1] or sentences, is_whole):
            return _agree(stated)
        # Where the conclusion never came, only an answer given up front counts.
        if not sentences or not (is_whole or self._opening.match(sentences[0])):
            return UNPARSED
        return self._in_prose(sentences if is_whole else sentences[:-1] or sentences)
