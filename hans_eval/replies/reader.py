"""Read a label from free text. When in doubt the reply is unparsed: a guess would be a wrong number."""

import re
from collections.abc import Sequence

from hans_errors import HansError, Message, quote
from hans_eval.replies.reply import CUT_OFF, FILTERED, Reply
from hans_inputs import parse_label
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, TWO_WAY, UNPARSED

ANSWER_LABELS = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}  # by the number of words

_THINKING = re.compile(r"[<\[](/?)(?:think|thinking|thought|reasoning)[>\]]")
_FINAL_CHANNEL = re.compile(r"assistantfinal|<\|channel\|>final<\|message\|>")  # of gpt-oss
_NOT = r"(?:does not|doesn't)"
_ADVERB = r"(?:\w+ly |always )?"
# In order. Each pattern is replaced wherever it occurs.
_REWRITES = {
    r"<\|\w+\|>|</s>|\\text|</?answer>": "",
    r"[*`\"\u201c\u201d#{}\[\]$]|(?<!\w)'|'(?!\w)|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]": "",
    r"(?<=\w) \(": ", ",
    r"[()]": "",
    r"[^\S\n]+": " ",
    r":\s*\n\s*": ": ",
    r"(?<=\w)[_\-\u2010-\u2015](?=entail)": " ",
    r"\bentail(?:s|ed|ment)?(?::| [-\u2013\u2014]) ?(?:no|false)(?=[.,\n]|$)": "not entailed",
    r"\bentail(?:s|ed|ment)?(?::| [-\u2013\u2014]) ?(?:yes|true)(?=[.,\n]|$)": "entailed",
    # The other direction was not asked about.
    r"(?:\b(?:but|however|though|note that),? )?the (?:converse|reverse) (?:does|is|may|need)\b[^.\n]*": "",
    rf"(?:, \w+ )?(?:the )?hypothesis (?:{_NOT} )?{_ADVERB}entails? the premise": "",
    rf"(?:, \w+ )?(?:the )?premise (?:{_NOT} )?{_ADVERB}follows? from the hypothesis": "",
    rf"\b{_NOT} {_ADVERB}follow(?= from| that|[.,;\n]|$)": "is not entailed",
    rf"\b(hypothesis|it) {_ADVERB}follows(?= from the premise|[.;\n]|$)": r"\1 is entailed",
    r"\bnot (?:\w+ly )?(?:supported|implied|guaranteed)\b": "not entailed",
    rf"\b{_NOT} {_ADVERB}(?:imply|support|guarantee)(?= the hypothesis)": "does not entail",
    r"^\s*not necessarily(?=[.,\n]|$)": "no",
}
_ABOUT_THE_TASK = re.compile(
    r"entail|follow|answer|respon|result|output|decision|predict|assistant|^a$|^yes.no$|hypothesis true\?"
)
_YES_OR_NO = r"(?:yes|no|true|false)\b"

_ADVERBS = (
    r"(?:(?:necessarily|logically|strictly|directly|actually|really|fully|always|clearly|indeed|therefore|thus|"
    r"does|be|an?|a case of|an example of|one of) )*"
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
_ALSO_PLAIN_WORDS = ("true", "false", "entailment", "neutral", "contradiction")
_NEGATION = re.compile(
    r"n't|\b(?:not|no|nor|neither|never|cannot|nothing|none|without|lacks?|fails?|false|incorrect|wrong|hardly|"
    r"unlikely|impossible|doubt\w*|insufficient|absence|rules? out|rather than|instead of|far from)\b"
)
_HEDGE = re.compile(
    r"\?|\b(?:whether|if|might|may|maybe|could|would|perhaps|possibly|unsure|unclear|either|seems?|suppose|"
    r"means|determine|decide|check|asks?|question)\b|\b(?:yes|entailment) (?:or|and) "
)
_MARKER = re.compile(
    r"\b(?:answer|label|verdict|conclusion|classification|relationship|relation)(?: is:?|:| -) ?|\\boxed"
)
_CONCLUSION = re.compile(r"(?:so|therefore|thus|hence|in conclusion)\b")
# After its answer, any of these leaves a reply pointing both ways.
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|sorry|correction|misread|mistake|second thought|scratch that|(?:it|that|this) is (?:wrong|incorrect))\b"
    r"|\bi (?:cannot|can't|am unable|am not sure|don't know|do not know)\b|^\W*\d+(?:\.\d+)? ?%"
)
_CONTRAST = re.compile(
    r"\b(?:but|however|though|although|yet|actually|that said)\b|\bhypothesis (?:is not|isn't|does not|doesn't)"
)


def read_answer_words(answers: str | Sequence[str]) -> tuple[str, ...]:
    words = tuple(word.strip() for word in (answers.split(",") if isinstance(answers, str) else answers))
    if len(words) not in ANSWER_LABELS or not all(words) or len({word.lower() for word in words}) < len(words):
        raise HansError(f"The answers are {quote(words)}. Expected two or three different words, such as yes,no.")
    return words


def _clean(reply: str) -> str:
    text = _THINKING.sub(r"<\1think>", reply.lower().replace("\u2019", "'")).rpartition("</think>")[2]
    *analysis, text = _FINAL_CHANNEL.split(text)
    if "<think>" in text or (not analysis and re.match(r"(?:<\|channel\|>analysis|analysis[A-Z])", reply)):
        return ""  # it never got to its answer
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _sentences_of(reply: str) -> list[str]:
    """Without the answers to a model's own side questions, such as "Same subject? Yes."."""
    kept, question = [], ""
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?])\s+|\n", _clean(reply)))):
        if item := re.fullmatch(rf"([^:]+): {_YES_OR_NO}\.?", sentence):
            is_aside = not _ABOUT_THE_TASK.search(item[1]) and not re.search("label|verdict|conclusion", item[1])
        else:
            is_aside = bool(question and re.match(_YES_OR_NO, sentence)) and not _ABOUT_THE_TASK.search(question)
        if not is_aside:
            kept.append(sentence)
        question = sentence if sentence.endswith("?") else ""
    return kept


def _agree(labels: list[int]) -> int | None:
    if not labels or len({TWO_WAY[label] for label in labels}) > 1:
        return None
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
            r"(?:$|[.,!:;]| ?[-\u2013\u2014] ?(?!\S*\?)| because| since| it | the )"
        )
        self._alone = re.compile(rf"(?<!\w)({words})(?=[.,:;!]|$)", re.MULTILINE)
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

    def _marked(self, sentences: list[str]) -> int | None:
        """The label after the last "Answer:" or the like, if there is one."""
        for position, sentence in reversed(list(enumerate(sentences))):
            marker = [*_MARKER.finditer(sentence)][-1:]
            if not marker or _HEDGE.search(before := sentence[: marker[0].start()]) or "think" in before:
                continue
            if claims := self._claims(sentence[marker[0].end() :].strip()):
                if (
                    position
                    and self._opening.match(sentences[0])
                    and not ("final" in before or _CONCLUSION.match(before))
                ):
                    claims += self._claims(sentences[0])
                claims += [claim for other in sentences[position + 1 :] for claim in self._claims(other)]
                return UNPARSED if (label := _agree(claims)) is None else label
        return None

    def _is_taken_back(self, text: str, label: int) -> bool:
        """Whether anything after the last mention of this label speaks against it."""
        side = "|".join(re.escape(word) for word, own in self._answers.items() if TWO_WAY[own] == TWO_WAY[label])
        stems = "entail\\w*" if label == ENTAILMENT else "not (?:\\w+ )?entail\\w*|contradict\\w*"
        rest = re.split(rf"(?<!\w)(?:{side}|{stems})(?!\w)", text)[-1]
        rest = re.sub(r"\bif\b[^.\n]*|yes or no", "", rest)
        opposed = any(
            TWO_WAY[self._answers[word]] != TWO_WAY[label]
            for word in self._alone.findall(rest)
            if word not in _ALSO_PLAIN_WORDS
        )
        return opposed or bool(_SECOND_THOUGHTS.search(rest) or (label == ENTAILMENT and _CONTRAST.search(rest)))

    def read(self, reply: Reply) -> int:
        if reply.ending == FILTERED:
            return UNPARSED
        if self._pattern:
            found = _clean(["", *self._pattern.findall(reply.text)][-1]).rstrip(".")
            return self._answers.get(found, UNPARSED if (named := parse_label(found)) is None else named)
        sentences = _sentences_of(reply.text)
        cut_off = reply.ending == CUT_OFF
        invented = next((i for i, s in enumerate(sentences) if s.startswith("premise:")), 0)
        if any(map(self._claims, sentences[:invented])):  # a base model answers, then makes up the next example
            sentences, cut_off = sentences[:invented], False
        if cut_off:  # the conclusion never came, so only an answer given up front counts
            if not sentences or not self._opening.match(sentences[0]):
                return UNPARSED
            sentences = sentences[:-1] or sentences
        label = self._marked(sentences)
        label = self._unmarked(sentences) if label is None else label
        return UNPARSED if label == UNPARSED or self._is_taken_back("\n".join(sentences), label) else label

    def _unmarked(self, sentences: list[str]) -> int:
        claims = [self._claims(sentence) for sentence in sentences]
        label = _agree([claim for of_sentence in claims for claim in of_sentence])
        if label is None and len(sentences) > 1 and not self._opening.match(sentences[0]):
            last = sentences[-1]
            if _CONCLUSION.match(last) or len(last.split()) <= 2:  # reasoning, then the answer
                label = _agree(claims[-1])
        return UNPARSED if label is None else label


def label_replies(reader: ReplyReader, replies: Sequence[Reply]) -> tuple[list[str], list[str]]:
    """A label name for each reply, and warnings."""
    label_of = {reply: reader.read(reply) for reply in dict.fromkeys(replies)}
    warnings: list[str] = []
    if filtered := sum(reply.ending == FILTERED for reply in replies):
        example = next(reply.text for reply in replies if reply.ending == FILTERED)
        warnings.append(
            f"{filtered:,} prompt(s) were filtered or refused, and are unparsed. One got: {quote(example)}."
        )
    if odd := next(
        (reply for reply, label in label_of.items() if label == UNPARSED and reply.ending != FILTERED), None
    ):
        fix = (
            "It hit the token limit, so raise that."
            if odd.ending
            else "<answers> or <answer_pattern> can read other styles."
        )
        warnings.append(Message(f"An example of an unparsed answer: {quote(odd.text)}.", fix))
    return [LABELS[label_of[reply]] for reply in replies], warnings
