"""Reduce a model's reply to plain lower-case sentences, with one way to say each thing."""

from __future__ import annotations

import re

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


def clean(reply: str) -> str:
    text = re.sub(r"\[(/?think)\]", r"<\1>", reply.lower().replace("\u2019", "'")).rpartition("</think>")[2]
    if "<think>" in text:
        return ""
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return text.strip()


def sentences_of(reply: str) -> list[str]:
    """Without the answers to a model's own side questions, such as "Same subject? Yes."."""
    kept, question = [], ""
    for sentence in filter(None, map(str.strip, re.split(r"(?<=[.!?])\s+|\n", clean(reply)))):
        if item := re.fullmatch(rf"([^:]+): {_YES_OR_NO}\.?", sentence):
            is_aside = not _ABOUT_THE_TASK.search(item[1]) and not re.search("label|verdict|conclusion", item[1])
        else:
            is_aside = bool(question and re.match(_YES_OR_NO, sentence)) and not _ABOUT_THE_TASK.search(question)
        if not is_aside:
            kept.append(sentence)
        question = sentence if sentence.endswith("?") else ""
    return kept
