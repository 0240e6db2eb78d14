"""What a bare yes or no says, as a statement made from the question."""

import re

from hans_eval.common.sentences import split_sentences

_QUESTION = re.compile(
    r"(?i)(?:[^,]*, )?(?:(?:so|and|but) )?"
    r"(?P<verb>is|are|am|was|were|do|does|did|can|could|will|would|should|may|must|has|have) (?P<rest>\S+ [^?]+)\??"
)
_SECOND_QUESTION = re.compile(r"(?<=\w),? and (?:is|are|do|does|can|what|how|when|where)\b.*")
_PRONOUNS = {"i", "you", "we", "he", "she", "it", "they", "there"}
_DETERMINERS = {"the", "a", "an", "this", "that", "these", "those", "my", "your", "our", "any", "all"}
_OTHER_PERSON = {"i": "you", "me": "you", "my": "your", "am": "are", "you": "we", "your": "our"}
_PREPOSITIONS = {"in", "on", "at", "to", "for", "with"}
_ENDS_A_SUBJECT = _DETERMINERS | _PREPOSITIONS | {"be", "have", "is", "are", "not", "can", "must"}


def _subject_length(words: list[str], document: str) -> int:
    """Without a parser: a pronoun, or the noun that comes first, as far as the document has the same words."""
    if words[0].lower() in _PRONOUNS:
        return 1
    start = 1 if words[0].lower() in _DETERMINERS else 0
    end = start + 1
    while end < len(words) - 1 and words[end].lower() not in _ENDS_A_SUBJECT:
        is_a_name = words[end][0].isupper() or (start == 1 and end == 2 and words[1][0].isupper() and len(words) > 4)
        phrase = " ".join(words[start : end + 1]).lower()
        if not is_a_name and not re.search(rf"{re.escape(phrase)}\b", document):
            break
        end += 1
    return min(end, len(words) - 1)


def statement_of(question: str, is_yes: bool, document: str) -> str | None:
    """None unless exactly one of its sentences asks for a yes or a no. `document` is in lower case."""
    asked = [found for sentence in split_sentences(question) if (found := _QUESTION.fullmatch(sentence))]
    if len(asked) != 1:
        return None
    verb = asked[0]["verb"].lower()
    words = _SECOND_QUESTION.sub("", asked[0]["rest"]).split()
    length = _subject_length(words, document)
    affirmed = [] if verb == "do" else [verb]
    denied = ["cannot"] if verb == "can" else [verb, "not"]
    verbs = affirmed if is_yes else denied
    said = " ".join(_OTHER_PERSON.get(word.lower(), word) for word in [*words[:length], *verbs, *words[length:]])
    return f"{said[0].upper()}{said[1:]}."
