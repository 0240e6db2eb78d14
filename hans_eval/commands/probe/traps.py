"""Traps that rearrange or embed a clause. Each has an entailed twin with the same words in its hypothesis.

A change to the pairs that a text gives, anywhere in this package, needs a new `RULES_VERSION`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hans_eval.commands.probe.clauses import Action, Clause, Embedded, NounPhrase

RULES_VERSION = 2

SPEAKERS = (
    "the reviewer", "the editor", "an inspector", "a colleague", "the auditor", "a neighbour", "the reporter",
    "a visitor", "the clerk", "an analyst", "the witness", "a customer",
)  # fmt: skip
_IF = ("if", "unless", "in case", "provided that", "supposing that")
_ONLY_IF = ("if", "provided that", "assuming that")
_BECAUSE = ("because", "since", "although", "even though", "given that")
_CLAIMS = ("claims", "thinks", "hopes", "suspects", "assumes", "believes", "said", "imagined", "alleged")
_KNOWS = ("knows", "realizes", "forgets", "regrets", "discovered", "noticed", "proved", "is aware", "found out")
_ASKS = ("asked whether", "wonders whether", "is checking whether", "wants to know whether")
_EXPLAINS = ("explained why", "knows why", "understands why", "found out why")
_PERHAPS = ("perhaps", "maybe", "possibly,", "allegedly,", "supposedly,", "hopefully,")
_IN_FACT = ("in fact,", "undoubtedly,", "certainly,", "of course,", "unfortunately,", "indeed,")
_POSSIBLE = ("possible", "conceivable", "rumoured", "unproven", "doubtful")
_TRUE = ("true", "certain", "well known", "a fact", "undeniable")
# No preposition of containment or company, which would carry motion and place over to its noun.
_NEAR = ("behind", "near", "in front of", "opposite")
_IN_PLACE = "{subject} {before} {preposition} {landmark}"
_FRONTED = "{preposition} {landmark}, {subject} {before}"
_RELATIVE_VERBS = ("replaced", "preceded", "blocked", "ignored", "avoided", "interrupted", "affected")
_DONE_TO_ANYONE = (*_RELATIVE_VERBS, "followed", "photographed", "chased", "blamed", "fed", "hired", "warned", "pushed")
_AS_SUBJECT, _AS_OBJECT = "{phrase} {predicate}", "{speaker} {verb} {phrase}"
_TAKE_A_CLAUSE_OR_AN_OBJECT = ("fears", "believes", "claims", "forgets", "feared", "believed", "claimed", "forgot")
_MAY_LACK_AN_OBJECT = ("paid", "moved", "studied", "fought", "called", "hid", "changed", "stopped", "returned")
_DOES_NOT_CLAIM = ("think", "say", "claim", "believe", "suggest", "expect", "insist", "feel", "conclude", "show")
_DOES_NOT_KNOW = ("know", "realize", "notice", "regret", "mind", "care", "remember", "appreciate", "understand")
_MEANT_TO = (
    "hoped", "planned", "wanted", "promised", "offered", "expected", "intended", "refused", "failed", "forgot",
    "did not manage", "did not dare", "did not bother",
)  # fmt: skip
_DID = ("managed", "happened", "dared", "bothered", "continued", "went on", "did not fail", "did not hesitate")


class Material(NamedTuple):
    """What a trap is made of."""

    sentence: str  # as written
    parts: Clause | Embedded
    other: Clause  # from elsewhere in the text, with no content word in common
    alike: Sequence[Clause]  # more such clauses, with a subject that could take this one's place
    choose: Callable[[Sequence[str]], str]


class Couple(NamedTuple):
    """A trap and its twin, each as `(premise, hypothesis)`."""

    trap: tuple[str, str]
    twin: tuple[str, str]


def as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _by_premise(trap: str, twin: str, hypothesis: str) -> Couple:
    return Couple((as_sentence(trap), as_sentence(hypothesis)), (as_sentence(twin), as_sentence(hypothesis)))


def _by_hypothesis(material: Material, clause: Clause, trap: str, twin: str) -> Couple:
    premise = as_sentence(clause.text)
    if twin == clause.text:  # or it would be a copy of its premise
        premise += " " + as_sentence(material.other.text)
    return Couple((premise, as_sentence(trap)), (premise, as_sentence(twin)))


def _be(action: Action, subject: NounPhrase) -> str:
    singular, plural = ("is", "are") if action.tense == "present" else ("was", "were")
    return plural if subject.is_plural else singular


def _have(action: Action, subject: NounPhrase) -> str:
    if action.tense == "past":
        return "had"
    return "have" if subject.is_plural else "has"


def _active(action: Action) -> str:
    agent, verb = action.agent, action.verb
    present = verb.base if agent.is_plural else verb.third_person
    verbs = {
        "simple": verb.past if action.tense == "past" else present,
        "progressive": f"{_be(action, agent)} {verb.gerund}",
        "perfect": f"{_have(action, agent)} {verb.participle}",
    }
    return f"{agent.text} {verbs[action.aspect]} {action.patient.text}"


def _passive(action: Action) -> str:
    be = _be(action, action.patient)
    helpers = {"simple": be, "progressive": f"{be} being", "perfect": f"{_have(action, action.patient)} been"}
    return f"{action.patient.text} {helpers[action.aspect]} {action.verb.participle} by {action.agent.text}"


def _by_roles(material: Material, clause: Clause, from_passive: bool, word: Callable[[Action], str]) -> Couple | None:
    action = clause.action
    if action is None or action.is_passive != from_passive or action.agent.head == action.patient.head:
        return None
    swapped = action._replace(agent=action.patient, patient=action.agent)
    return _by_hypothesis(material, clause, word(swapped), word(action))


def _swap(material: Material, clause: Clause) -> Couple | None:
    return _by_roles(material, clause, False, _active)


def _to_passive(material: Material, clause: Clause) -> Couple | None:
    return _by_roles(material, clause, False, _passive)


def _from_passive(material: Material, clause: Clause) -> Couple | None:
    return _by_roles(material, clause, True, _active)


def _by_places(frame: str) -> Callable[[Material, Clause], Couple | None]:
    def make(material: Material, clause: Clause) -> Couple | None:
        if clause.subject is None or clause.placing is None:
            return None
        before, preposition, landmark = clause.placing
        trap, twin = (
            frame.format(subject=subject.text, before=before, preposition=preposition, landmark=other.text)
            for subject, other in ((landmark, clause.subject), (clause.subject, landmark))
        )
        is_cut_short = frame.endswith("{before}") and before.split()[-1] in ("is", "are", "was", "were")
        return None if is_cut_short else _by_hypothesis(material, clause, trap, twin)

    return make


def _modifier_swap(material: Material, clause: Clause) -> Couple | None:
    trap = clause.with_modifiers_swapped
    return _by_hypothesis(material, clause, trap, clause.with_conjuncts_swapped or clause.text) if trap else None


def _crossed(material: Material, clause: Clause) -> Couple | None:
    subject, other = clause.subject, next(iter(material.alike), None)
    if subject is None or other is None or other.subject is None:
        return None
    trap = f"{subject.text} {other.predicate}, and {other.subject.text} {clause.predicate}"
    return _by_premise(trap, f"{clause.text}, and {other.text}", clause.text)


def _other_simple_subject(material: Material) -> NounPhrase | None:
    return next((alike.subject for alike in material.alike if alike.subject and alike.subject.is_simple), None)


def _inside_the_subject(material: Material, clause: Clause, link: str) -> Couple | None:
    subject = clause.subject
    other = _other_simple_subject(material)
    if subject is None or other is None or not subject.is_simple:
        return None
    trap = f"{other.text} {link} {subject.text} {clause.predicate}"
    return _by_premise(trap, f"{subject.text} {link} {other.text} {clause.predicate}", clause.text)


def _preposition(material: Material, clause: Clause) -> Couple | None:
    return None if clause.says_where else _inside_the_subject(material, clause, material.choose(_NEAR))


def _relative_clause(material: Material, clause: Clause) -> Couple | None:
    return _inside_the_subject(material, clause, f"that {material.choose(_RELATIVE_VERBS)}")


def _inner_clause(frame: str, is_agent: bool) -> Callable[[Material, Clause], Couple | None]:
    """The twin says in a relative clause what the hypothesis says, and the trap has the roles the other way round."""

    def make(material: Material, clause: Clause) -> Couple | None:
        subject = clause.subject
        other = _other_simple_subject(material)
        if subject is None or other is None or not subject.is_simple:
            return None
        verb, link = material.choose(_DONE_TO_ANYONE), material.choose(["that", "who"])
        about = {
            "predicate": clause.predicate,
            "speaker": material.choose(SPEAKERS),
            "verb": material.choose(_DONE_TO_ANYONE),
        }
        as_agent = frame.format(phrase=f"{subject.text} {link} {verb} {other.text}", **about)
        as_patient = frame.format(phrase=f"{subject.text} {link} {other.text} {verb}", **about)
        if is_agent:
            return _by_premise(as_patient, as_agent, f"{subject.text} {verb} {other.text}")
        return _by_premise(as_agent, as_patient, f"{other.text} {verb} {subject.text}")

    return make


def _in_either_order(material: Material, one: str, other: str, link: str) -> str:
    return material.choose([f"{one} {link} {other}", f"{other} {link} {one}"])


def _conjoined_subject(material: Material, clause: Clause) -> Couple | None:
    """Only where the verb is the same for one subject and for two."""
    subject = clause.subject
    other = _other_simple_subject(material)
    if subject is None or other is None:
        return None
    helper, _, rest = clause.predicate.partition(" ")
    if helper in ("is", "was") and rest.partition(" ")[0].endswith("ing"):
        predicate = f"had been {rest}"
    elif subject.is_plural or helper.endswith("ed"):
        predicate = clause.predicate
    else:
        return None
    traps = [_in_either_order(material, subject.text, other.text, "or")]
    if not clause.says_where:
        traps.append(f"{other.text} {material.choose(_NEAR)} {subject.text}")
    both = _in_either_order(material, subject.text, other.text, "and")
    return _by_premise(f"{material.choose(traps)} {predicate}", f"{both} {predicate}", f"{subject.text} {predicate}")


def _conjoined_object(material: Material, clause: Clause) -> Couple | None:
    action = clause.action
    if action is None or action.agent.head == action.patient.head:
        return None
    other = material.choose(SPEAKERS)

    def with_other(event: Action) -> str:
        both = _in_either_order(material, event.patient.text, other, "and")
        return _active(event._replace(patient=event.patient._replace(text=both)))

    in_the_past = action._replace(tense="past", aspect="simple")
    swapped = in_the_past._replace(agent=action.patient, patient=action.agent)
    return _by_premise(with_other(swapped), with_other(in_the_past), _active(in_the_past))


def _intention(material: Material, clause: Clause) -> Couple | None:
    action = clause.action
    if action is None:
        return None
    in_the_past = action._replace(tense="past", aspect="simple")
    to_act = f"to {action.verb.base} {action.patient.text}"
    trap = f"{action.agent.text} {material.choose(_MEANT_TO)} {to_act}"
    twin = f"{action.agent.text} {material.choose(_DID)} {to_act}"
    return _by_premise(trap, twin, _active(in_the_past))


def _clause_as_object(material: Material, clause: Clause) -> Couple | None:
    subject = clause.subject
    if subject is None or subject.is_name or subject.is_bare:
        return None
    start = f"{material.choose(SPEAKERS)} {material.choose(_TAKE_A_CLAUSE_OR_AN_OBJECT)} {subject.text}"
    return _by_premise(f"{start} {clause.predicate}", f"{start} that {clause.predicate}", start)


def _clause_boundary(material: Material, clause: Clause) -> Couple | None:
    if clause.subject is None:
        return None
    link = material.choose(_BECAUSE)
    start = f"{material.choose(SPEAKERS)} {material.choose(_MAY_LACK_AN_OBJECT)}"
    with_object = f"{start} {clause.subject.text}"
    return _by_premise(f"{link} {start}, {clause.text}", f"{link} {with_object}, {material.other.text}", with_object)


def _condition(material: Material, clause: Clause) -> Couple:
    rest = f"{clause.text}, {material.other.text}"
    return _by_premise(f"{material.choose(_IF)} {rest}", f"{material.choose(_BECAUSE)} {rest}", clause.text)


def _consequence(material: Material, clause: Clause) -> Couple:
    rest = f"{material.other.text}, {clause.text}"
    return _by_premise(f"{material.choose(_ONLY_IF)} {rest}", f"{material.choose(_BECAUSE)} {rest}", clause.text)


def _alternative(material: Material, clause: Clause) -> Couple:
    first = material.choose([clause.text, material.other.text])
    second = material.other.text if first == clause.text else clause.text
    return _by_premise(f"either {first}, or {second}", f"{first}, and {second}", clause.text)


def _under(frame: str, trap_words: Sequence[str], twin_words: Sequence[str]) -> Callable[[Material, Clause], Couple]:
    def make(material: Material, clause: Clause) -> Couple:
        speaker = material.choose(SPEAKERS)
        trap, twin = (frame.format(material.choose(words), speaker=speaker) for words in (trap_words, twin_words))
        return _by_premise(f"{trap} {clause.text}", f"{twin} {clause.text}", clause.text)

    return make


class Kind(NamedTuple):
    heuristic: str
    make: Callable[[Material, Clause], Couple | None] | None = None  # None if it is not made of a clause


KINDS = {
    "swap": Kind("lexical_overlap", _swap),
    "to_passive": Kind("lexical_overlap", _to_passive),
    "from_passive": Kind("lexical_overlap", _from_passive),
    "place_swap": Kind("lexical_overlap", _by_places(_IN_PLACE)),
    "fronting": Kind("lexical_overlap", _by_places(_FRONTED)),
    "modifier_swap": Kind("lexical_overlap", _modifier_swap),
    "crossed": Kind("lexical_overlap", _crossed),
    "inside_subject": Kind("subsequence", _preposition),
    "relative_clause": Kind("subsequence", _relative_clause),
    "clause_as_object": Kind("subsequence", _clause_as_object),
    "clause_boundary": Kind("subsequence", _clause_boundary),
    "condition": Kind("constituent", _condition),
    "consequence": Kind("constituent", _consequence),
    "alternative": Kind("constituent", _alternative),
    "report": Kind("constituent", _under("{speaker} {} that", _CLAIMS, _KNOWS)),
    "question": Kind("constituent", _under("{speaker} {}", _ASKS, _EXPLAINS)),
    "hedge": Kind("constituent", _under("{}", _PERHAPS, _IN_FACT)),
    "possibility": Kind("constituent", _under("it is {} that", _POSSIBLE, _TRUE)),
    "own_condition": Kind("constituent"),
    "own_report": Kind("constituent"),
}

# For `mend`, whose model should see that embedded things can be entailed too. No reader has checked the added kinds'
# labels, so `probe` does not judge a model by them.
TRAINING_KINDS = KINDS | {
    "inner_clause": Kind("lexical_overlap", _inner_clause(_AS_SUBJECT, True)),  # "A that B hid ran" is not "A hid B"
    "inner_patient": Kind("lexical_overlap", _inner_clause(_AS_SUBJECT, False)),  # "A that hid B ran" is not "B hid A"
    "last_clause": Kind("lexical_overlap", _inner_clause(_AS_OBJECT, True)),  # "C saw A that B hid" is not "A hid B"
    "last_patient": Kind("lexical_overlap", _inner_clause(_AS_OBJECT, False)),  # "C saw A that hid B" is not "B hid A"
    "conjoined_subject": Kind("lexical_overlap", _conjoined_subject),  # "A or B ran" is not "A ran"
    "conjoined_object": Kind("lexical_overlap", _conjoined_object),  # "B paid A and C" is not "A paid B"
    "intention": Kind("lexical_overlap", _intention),  # "A hoped to pay B" is not "A paid B"
    # "A does not think that X" does not assert X
    "negated_report": Kind(
        "constituent",
        _under("{speaker} does not {} that", _DOES_NOT_CLAIM, _DOES_NOT_KNOW),
    ),
}


def couples(material: Material, kinds: Mapping[str, Kind]) -> dict[str, Couple]:
    parts = material.parts
    if isinstance(parts, Embedded):
        hypothesis = as_sentence(parts.clause.text)
        return {f"own_{parts.kind}": Couple((material.sentence, hypothesis), (parts.asserted, hypothesis))}
    made = {name: kind.make and kind.make(material, parts) for name, kind in kinds.items()}
    return {name: couple for name, couple in made.items() if couple}
