"""Read a label from free text. When in doubt the reply is unparsed: a guess would be a wrong number."""

from __future__ import annotations

import re
from collections.abc import Mapping

from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT, TWO_WAY, UNPARSED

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
    rf"(?:, \w+ )?(?:the )?hypothesis (?:{_NOT} )?{_ADVERB}entails? the premise": "",
    rf"(?:, \w+ )?(?:the )?premise (?:{_NOT} )?{_ADVERB}follows? from the hypothesis": "",
    rf"\b{_NOT} {_ADVERB}follow(?= from| that|[.,;\n]|$)": "is not entailed",
    rf"\b(hypothesis|it) {_ADVERB}follows(?= from the premise|[.;\n]|$)": r"\1 is entailed",
    r"^\s*not necessarily(?=[.,\n]|$)": "no",
}
_ABOUT_THE_TASK = re.compile(r"entail|follow|answer|respon|result|output|decision|predict|assistant|\btrue\b")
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
_RETRACTION = re.compile(r"(?:however|but|actually|wait|that said)\b")
_CONCLUSION = re.compile(r"(?:so|therefore|thus|hence|in conclusion)\b")


def _clean(reply: str) -> str:
    text = re.sub(r"\[(/?think)\]", r"<\1>", reply.lower().replace("\u2019", "'")).rpartition("</think>")[2]
    if "<think>" in text:
        return ""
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
    def __init__(self, answers: Mapping[str, int]) -> None:
        """`answers` has the label of each word that the prompt asks for."""
        self._answers = _BARE_ANSWERS | {_clean(word): label for word, label in answers.items()}
        words = "|".join(map(re.escape, sorted(self._answers, key=len, reverse=True)))
        # "No, ..." is an answer, but "No one knows" is not. Nor is "Entailment: ...", which starts a definition.
        self._opening = re.compile(
            rf"(?!(?:entailment|neutral|contradiction)(?!{_END}))({words})"
            r"(?:$|[.,!:;]| ?[-\u2013\u2014] ?(?!\S*\?)| because| since| it | the )"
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

    def _marked(self, sentences: list[str]) -> int | None:
        """The label after the last "Answer:" or the like, if there is one."""
        for position, sentence in reversed(list(enumerate(sentences))):
            marker = [*_MARKER.finditer(sentence)][-1:]
            if not marker or _HEDGE.search(before := sentence[: marker[0].start()]) or "think" in before:
                continue
            if claims := self._claims(sentence[marker[0].end() :].strip()):
                if position and self._opening.match(sentences[0]) and "final" not in before:
                    claims += self._claims(sentences[0])
                claims += [claim for other in sentences[position + 1 :] for claim in self._claims(other)]
                return UNPARSED if (label := _agree(claims)) is None else label
        return None

    def read(self, reply: str, *, cut_off: bool = False) -> int:
        sentences = _sentences_of(reply)
        invented = next((i for i, s in enumerate(sentences) if s.startswith("premise:")), 0)
        if any(map(self._claims, sentences[:invented])):  # a base model answers, then makes up the next example
            sentences, cut_off = sentences[:invented], False
        if cut_off:  # the conclusion never came, so only an answer given up front counts
            if not sentences or not self._opening.match(sentences[0]):
                return UNPARSED
            sentences = sentences[:-1] or sentences
        if (label := self._marked(sentences)) is not None:
            return label
        claims = [self._claims(sentence) for sentence in sentences]
        label = _agree([claim for of_sentence in claims for claim in of_sentence])
        if label is None and len(sentences) > 1 and not self._opening.match(sentences[0]):
            last = sentences[-1]
            if _CONCLUSION.match(last) or len(last.split()) <= 2:  # reasoning, then the answer
                label = _agree(claims[-1])
        if label == ENTAILMENT:
            after = sentences[max(position for position, made in enumerate(claims) if made) + 1 :]
            if any(_RETRACTION.match(sentence) and _NEGATION.search(sentence) for sentence in after):
                return UNPARSED
        return UNPARSED if label is None else label
