"""From a parsed sentence to the clauses and phrases that traps are made of. Whatever is doubtful gives None.

Tokens and spans are spaCy's. What is returned holds only text, so that the parse can be freed.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from hans_eval.commands.probe.facts import MONTHS, WEEKDAYS
from hans_eval.commands.probe.swappable_verbs import VERBS, Verb


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MIN_TOKENS, _MAX_TOKENS = 3, 26
_PLAIN_WORDS = re.compile(r"(?:\$?[^\W_]+(?:(?:[-'\u2019]|(?<=\d)[.,](?=\d))[^\W_]+)*%?(?: |$))+")
# Under these, a clause's truth does not follow its construction, or it reads badly inside another.
_DOUBTFUL_WORDS = _set_of("""
    not n't no never none nothing nobody neither nor without hardly scarcely barely seldom rarely few fewer all
    every everyone everything everybody each any anyone anything anybody ever most many some several only either
    both or such perhaps maybe probably possibly apparently allegedly supposedly reportedly presumably likely unlikely
    possible seem seems seemed appear appears appeared almost nearly too however thus therefore though although but
    yet instead otherwise anyway so even if unless whether because since while when whenever where what how why
    whatever whichever until following uh um yeah oh please
""")
_QUANTIFIERS = _set_of("more much less little other another various one same")
_SINGULAR_DETERMINERS = frozenset(["a", "an", "this", "that"])
_CLAUSE_LINKS = _set_of("ccomp parataxis csubj dep intj meta appos mark preconj")
_COMPLETE_A_VERB = _set_of("dobj attr acomp prep agent prt dative advmod npadvmod xcomp oprd")
_ASIDES = _set_of("appos relcl acl advcl prep")
_HARMLESS_ADVERBS = _set_of(
    "also then now later soon recently already finally first quickly successfully automatically"
)
_FINITE = frozenset(["VBZ", "VBP", "VBD"])
# Nouns that cover many others, or name an amount or a time.
_VAGUE_NOUNS = _set_of("""
    person people individual human adult child kid youth youngster group crowd couple pair team family animal thing
    object item one other kind sort type part number lot variety range set series amount majority rest percent half
    time year month week day night hour minute morning evening today way place mile
    spring summer autumn winter century decade
""")
_SAME_KIND = {
    **dict.fromkeys(("guy", "male", "gentleman", "boy"), "man"),
    **dict.fromkeys(("lady", "female", "girl"), "woman"),
    "puppy": "dog",
}
_CHANGE_THE_VERB = _set_of("as into than like")  # "A used B as C" does not say much about B
_NO_PROPERTY = ("other", "same", "own", "first", "last", "next", "different", "certain", "various", "whole", "entire")
_BLUR_A_CONDITION = _set_of("would could might 'd even only as then otherwise or see ask know check")
_ONE_WAY_PREPOSITIONS = _set_of(
    "in on under behind into inside onto through over above below beneath from after before"
)
_PLACE_VERBS = _set_of("stand sit lie lay live stay remain wait locate situate gather park rest run flow face border")
_REPORTING_VERBS = frozenset(
    ["say", "claim", "think", "believe", "hope", "argue", "suspect", "assume", "allege", "insist", "fear", "contend"]
)

Tense = Literal["present", "past"]
Aspect = Literal["simple", "progressive", "perfect"]


class NounPhrase(NamedTuple):
    text: str  # as inside a sentence
    head: str
    is_plural: bool
    is_name: bool
    is_bare: bool  # a common noun with no determiner or number
    is_simple: bool  # a determiner or number starts it, and a common noun ends it, so a modifier can follow


class Action(NamedTuple):
    """Who does what to whom."""

    agent: NounPhrase
    verb: Verb
    patient: NounPhrase
    tense: Tense
    aspect: Aspect
    is_passive: bool


class Placing(NamedTuple):
    """A clause that ends in a phrase such as "under the bridge"."""

    before: str  # from the subject's end to the preposition
    preposition: str
    landmark: NounPhrase


class Clause(NamedTuple):
    """A plain statement that starts with its subject."""

    text: str  # as inside a sentence, without the full stop
    lemmas: frozenset[str]  # of its content words
    subject: NounPhrase | None  # unless it is a pronoun or otherwise unfit
    predicate: str
    says_where: bool  # what is near the subject may then be there too
    action: Action | None
    placing: Placing | None
    with_modifiers_swapped: str | None
    with_conjuncts_swapped: str | None


class Embedded(NamedTuple):
    """A clause that its sentence does not assert."""

    kind: Literal["condition", "report"]
    clause: Clause
    asserted: str  # the sentence, with the one word changed that makes it assert the clause


def content_lemmas(tokens: Sequence[Any]) -> frozenset[str]:
    lemmas = (token.lemma_.lower() for token in tokens if token.pos_ in ("NOUN", "PROPN", "VERB", "ADJ"))
    return frozenset(_SAME_KIND.get(lemma, lemma) for lemma in lemmas)


def _inside_a_sentence(span: Any) -> str:
    first = span[0]
    is_a_name = first.pos_ == "PROPN" or first.text == "I" or any(letter.isupper() for letter in first.text[1:])
    is_in_a_name = first.tag_ == "JJ" and (first.head.pos_ == "PROPN" or first.lower_.endswith(("an", "ese", "ish")))
    keeps_case = is_a_name or is_in_a_name or not first.is_sent_start
    return str(span.text if keeps_case else span.text[0].lower() + span.text[1:])


def _child(token: Any, *links: str) -> Any:
    found = [child for child in token.children if child.dep_ in links]
    return found[0] if len(found) == 1 else None


def _is_plural(head: Any) -> bool:
    return bool(
        head.tag_ in ("NNS", "NNPS") or head.lower_ in ("they", "we", "you", "these", "those") or head.conjuncts
    )


def _has_determiner(head: Any) -> bool:
    return any(child.dep_ in ("det", "poss", "nummod") for child in head.lefts)


def _noun_phrase(span: Any, head: Any) -> NounPhrase | None:
    """The phrase, if it can stand as a subject or an object and mean the same in both places."""
    lemma = head.lemma_.lower()
    if (
        head.pos_ not in ("NOUN", "PROPN")
        or lemma in _VAGUE_NOUNS
        or head.text in (*WEEKDAYS, *MONTHS)
        or head.conjuncts
    ):
        return None
    if any(token.lower_ in _QUANTIFIERS or token.tag_ in ("PRP", "PRP$", "JJR", "JJS", "WDT", "WP") for token in span):
        return None
    is_bare = head.pos_ == "NOUN" and not _has_determiner(head)
    if _is_plural(head) and span[0].lower_ in _SINGULAR_DETERMINERS:
        return None
    return NounPhrase(
        text=_inside_a_sentence(span),
        head=_SAME_KIND.get(lemma, lemma),
        is_plural=_is_plural(head),
        is_name=head.pos_ == "PROPN",
        is_bare=is_bare,
        is_simple=head.i == span.end - 1
        and head.pos_ == "NOUN"
        and span[0].dep_ in ("det", "nummod")
        and span[0].head == head,
    )


def _last_argument(head: Any, start: int, end: int) -> NounPhrase | None:
    """The phrase from `start`, if what follows it up to `end` can be left out."""
    doc = head.doc
    last = head
    while last.i + 1 < end and doc[last.i + 1].lower_ == "of" and (inner := _child(doc[last.i + 1], "pobj")):
        last = inner
    rest = doc[last.i + 1 : end]
    if head.left_edge.i != start or any(token.like_num or token.is_currency for token in doc[start : last.i + 1]):
        return None
    is_a_modifier = len(rest) and (rest[0].dep_ == "prep" or rest[0].tag_ == "WDT")
    if len(rest) and (not is_a_modifier or any(token.lower_ in _CHANGE_THE_VERB for token in rest)):
        return None
    return _noun_phrase(doc[start : last.i + 1], head)


def _action(root: Any, subject: NounPhrase, verbs: Any, end: int) -> Action | None:
    """`verbs` is all from the subject's end to the main verb."""
    verbs = [token for token in verbs if token.lower_ not in _HARMLESS_ADVERBS]
    helpers = [token.lemma_ for token in verbs[:-1]]
    is_passive = _child(root, "auxpass") is not None
    aspects: dict[tuple[str, ...], Aspect] = {(): "simple", ("be",): "progressive", ("have",): "perfect"}
    aspect = aspects.get(tuple(helpers[:-1] if is_passive else helpers))
    verb = VERBS.get(root.lemma_)
    if verb is None or aspect is None or any(child.dep_ in ("prt", "dative", "oprd", "xcomp") for child in root.rights):
        return None
    tense: Tense = "past" if verbs[0].tag_ == "VBD" else "present"
    if not is_passive:
        target = _child(root, "dobj")
        patient = target and _last_argument(target, root.i + 1, end)
        has_its_form = aspect == "simple" or root.lower_ == (
            verb.gerund if aspect == "progressive" else verb.participle
        )
        return Action(subject, verb, patient, tense, aspect, False) if patient and has_its_form else None
    by = _child(root, "agent")
    doer = by and by.i == root.i + 1 and helpers[-1] == "be" and _child(by, "pobj")
    agent = doer and _last_argument(doer, by.i + 1, end)
    is_an_idiom = agent and agent.is_bare and not agent.is_plural  # as in "by default"
    return Action(agent, verb, subject, tense, aspect, True) if agent and not is_an_idiom else None


def _placing(span: Any, root: Any, subject: NounPhrase, after_subject: int) -> Placing | None:
    last = [child for child in root.rights if child.i < span.end][-1:]
    if not last or last[0].dep_ != "prep" or last[0].lower_ not in _ONE_WAY_PREPOSITIONS or last[0].n_lefts:
        return None
    preposition = last[0]
    head = _child(preposition, "pobj")
    landmark = head and _noun_phrase(span.doc[preposition.i + 1 : span.end], head)
    if not landmark or landmark.is_bare or any(token.like_num for token in span.doc[preposition.i : span.end]):
        return None
    if landmark.is_plural != subject.is_plural or landmark.head == subject.head:
        return None
    return Placing(span.doc[after_subject : preposition.i].text, preposition.lower_, landmark)


def _exchanged(span: Any, text: str, first: Any, second: Any) -> str:
    """`text` is the span's own, as it stands inside a sentence."""
    start, end, later_start, later_end = (
        at - span.start_char for at in (first.start_char, first.end_char, second.start_char, second.end_char)
    )
    return text[:start] + text[later_start:later_end] + text[end:later_start] + text[start:end] + text[later_end:]


def _takes_an(token: Any) -> bool:
    return token.lower_[0] in "aeiou"


def _swap_modifiers(span: Any, text: str) -> str | None:
    """ "A red cup in a small box" becomes "a small cup in a red box", which does not follow."""
    modifiers = [
        token
        for token in span[:-1]
        if token.dep_ == "amod"
        and token.tag_ == "JJ"
        and token.head.pos_ == "NOUN"
        and token.lower_ not in _NO_PROPERTY
    ]
    words = [token.lower_ for token in span]
    plain = [
        token
        for token in modifiers
        if words.count(token.lower_) == 1 and token.whitespace_ and not list(token.children)
    ]
    if len(plain) < 2:
        return None
    first, second = plain[0], plain[-1]
    if first.head.lemma_ == second.head.lemma_ or _takes_an(first) != _takes_an(second):
        return None
    return _exchanged(span, text, span.doc[first.i : first.i + 1], span.doc[second.i : second.i + 1])


def _swap_conjuncts(span: Any, text: str) -> str | None:
    """ "A cup and a box" becomes "a box and a cup", which means the same."""
    for token in span:
        first = token.head
        joins_two_nouns = token.dep_ == "conj" and token.pos_ == "NOUN" and first.pos_ == "NOUN"
        if not joins_two_nouns or token.n_rights or token.left_edge.i != first.i + 2:
            continue
        have_determiners = all(noun.left_edge.dep_ in ("det", "nummod") for noun in (first, token))
        if have_determiners and first.nbor().lower_ == "and" and first.n_rights == 2:
            return _exchanged(
                span, text, span.doc[first.left_edge.i : first.i + 1], span.doc[first.i + 2 : token.i + 1]
            )
    return None


def _agrees(subject: Any, finite: Any) -> bool:
    """Where they disagree, the parse or the sentence is wrong."""
    if subject.lower_ == "i" or subject.dep_ == "expl" or (finite.tag_ == "VBD" and finite.lemma_ != "be"):
        return True
    return _is_plural(subject) == bool(finite.tag_ == "VBP" or finite.lower_ == "were")


def _is_one_plain_clause(span: Any, root: Any) -> bool:
    if not _MIN_TOKENS <= len(span) <= _MAX_TOKENS or not _PLAIN_WORDS.fullmatch(span.text):
        return False
    for token in span:
        is_second_clause = token.tag_ in _FINITE and token != root and token.head != root and token.dep_ != "relcl"
        is_foreign = not token.text.replace("\u2019", "").isascii() and token.pos_ != "PROPN"
        is_linked = token != root and (token.dep_ in _CLAUSE_LINKS or not span.start <= token.head.i < span.end)
        if (
            token.lower_ in _DOUBTFUL_WORDS
            or token.dep_ == "neg"
            or token.tag_ in ("MD", "FW", "UH", "SYM", "LS", "XX", "WP$")
        ):
            return False
        if is_second_clause or is_foreign or is_linked:
            return False
    on_the_verb = [child for child in root.children if span.start <= child.i < span.end]
    has_more_verbs = any(
        child.dep_ in ("conj", "cc") or child.tag_ in _FINITE for child in on_the_verb if child.i > root.i
    )
    is_a_title = sum(token.is_title or token.is_upper for token in span) > 0.6 * len(span)
    return not has_more_verbs and not is_a_title and span[-1].pos_ not in ("ADP", "AUX", "DET", "PART", "CCONJ")


def read_clause(span: Any, root: Any) -> Clause | None:
    """`span` is without its full stop."""
    subject = _child(root, "expl") or _child(root, "nsubj", "nsubjpass")
    if subject is None or root.pos_ not in ("VERB", "AUX") or not _is_one_plain_clause(span, root):
        return None
    doc = span.doc
    after_subject = subject.right_edge.i + 1
    verbs = doc[after_subject : root.i + 1]
    finite = next((token for token in verbs if token.dep_ != "advmod"), None)
    if (
        subject.left_edge.i != span.start
        or finite is None
        or finite.tag_ not in _FINITE
        or not _agrees(subject, finite)
    ):
        return None
    if any(token.dep_ not in ("aux", "auxpass", "advmod") for token in verbs[:-1]):
        return None
    is_caption = subject.tag_ == "NN" and not _has_determiner(subject)
    if subject.pos_ not in ("NOUN", "PROPN", "PRON") or is_caption or subject.tag_ in ("WDT", "WP"):
        return None
    phrase = _noun_phrase(doc[span.start : after_subject], subject)
    text = _inside_a_sentence(span)
    return Clause(
        text=text,
        lemmas=content_lemmas(span),
        subject=phrase,
        predicate=doc[after_subject : span.end].text,
        says_where=root.lemma_ in _PLACE_VERBS or (root.lemma_ == "be" and _child(root, "attr") is None),
        action=phrase and _action(root, phrase, verbs, span.end),
        placing=phrase and _placing(span, root, phrase, after_subject),
        with_modifiers_swapped=_swap_modifiers(span, text),
        with_conjuncts_swapped=_swap_conjuncts(span, text),
    )


def _with_word(sentence: Any, token: Any, word: str) -> str:
    start = token.idx - sentence.start_char
    return str(
        sentence.text[:start] + (word.capitalize() if token.is_title else word) + sentence.text[start + len(token) :]
    )


def _condition(sentence: Any) -> Embedded | None:
    """ "If C, M" or "M if C", where M is not about what would be."""
    verb = _child(sentence.root, "advcl")
    mark = verb and _child(verb, "mark")
    if not mark or mark.lower_ != "if" or verb.left_edge != mark or sum(t.lower_ == "if" for t in sentence) > 1:
        return None
    last = verb.right_edge
    end = last.i if last.is_punct else last.i + 1
    rest = [token for token in sentence[:-1] if not mark.i <= token.i < end]
    is_delimited = sentence.doc[end].text == "," if mark.i == sentence.start else end == sentence.end - 1
    is_doubtful = any(token.lemma_.lower() in _BLUR_A_CONDITION or token.lower_ in _BLUR_A_CONDITION for token in rest)
    if not is_delimited or len(rest) < 3 or is_doubtful:
        return None
    clause = read_clause(sentence.doc[mark.i + 1 : end], verb)
    return clause and Embedded("condition", clause, _with_word(sentence, mark, "because"))


def _report(sentence: Any) -> Embedded | None:
    """ "X said that C". Those who say "I think" mostly mean that it is so."""
    root = sentence.root
    speaker = _child(root, "nsubj")
    verb = _child(root, "ccomp")
    if root.lemma_ not in _REPORTING_VERBS or root.tag_ not in _FINITE or not speaker or not verb:
        return None
    opening = sentence.doc[sentence.start : root.i]
    if (
        speaker.lower_ in ("i", "we", "you")
        or speaker.left_edge.i != sentence.start
        or speaker.right_edge.i + 1 != root.i
    ):
        return None
    if any(token.lower_ in _DOUBTFUL_WORDS for token in opening) or verb.left_edge.i != root.i + 1:
        return None
    starts_with_that = verb.left_edge.lower_ == "that" and verb.left_edge.dep_ == "mark"
    start = root.i + 2 if starts_with_that else root.i + 1
    clause = read_clause(sentence.doc[start : sentence.end - 1], verb)
    proves = {"VBZ": "proves", "VBP": "prove", "VBD": "proved"}[root.tag_]
    return clause and Embedded("report", clause, _with_word(sentence, root, proves))


def _end_of_core(root: Any) -> int | None:
    """Where the main clause ends, without the asides and further clauses after it."""
    end = root.i + 1
    for child in root.rights:
        if child.dep_ not in _COMPLETE_A_VERB:
            is_whole = child.is_punct and child.i == root.sent.end - 1
            return end if is_whole or (end > root.i + 1 and child.dep_ in ("punct", "cc", "advcl")) else None
        mark = next((token for token in child.subtree if token.text in (",", "(")), None)
        if mark is None:
            end = child.right_edge.i + 1
            continue
        if mark == child.right_edge:
            end = mark.i
            continue
        after = mark.nbor()
        starts_an_aside = any(
            token.dep_ in _ASIDES and token.left_edge in (mark, after) for token in (after, *after.ancestors)
        )
        return int(mark.i) if starts_an_aside and mark.nbor(-1).pos_ in ("NOUN", "PROPN") else None
    return int(end)


def _main_clause(sentence: Any) -> Clause | None:
    """The main clause, without an opening such as "In 1990,". Its traps are built anew, so the rest does not matter."""
    root = sentence.root
    subject = _child(root, "expl") or _child(root, "nsubj", "nsubjpass")
    end = subject and subject.i < root.i and _end_of_core(root)
    if not end or any(token.dep_ == "neg" or token.lower_ in ("if", "unless") for token in sentence):
        return None
    opening = sentence.doc[sentence.start : subject.left_edge.i]
    if any(
        token.head == root and token.dep_ not in ("prep", "advmod", "npadvmod", "cc", "punct", "advcl")
        for token in opening
    ):
        return None
    return read_clause(sentence.doc[subject.left_edge.i : end], root)


def read_sentence(sentence: Any) -> Clause | Embedded | None:
    text = sentence.text
    if not (text[0].isupper() and sentence[-1].text == "." and any(token.is_stop for token in sentence)):
        return None
    is_plain = len(sentence) <= 2 * _MAX_TOKENS and _PLAIN_WORDS.fullmatch(text[:-1].replace(", ", " ").rstrip())
    embedded = (_condition(sentence) or _report(sentence)) if is_plain else None
    return embedded or _main_clause(sentence)
