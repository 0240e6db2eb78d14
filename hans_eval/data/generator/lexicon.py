"""The generator's words, in classes that make the gold labels right by construction.

Words that share a line of `_PEOPLE` or `_VERBS` are related, and never meet in one pair: otherwise
"praised" in the premise could make "complimented" in the hypothesis true.
"""

import re
from typing import NamedTuple, TypeAlias

# None is a noun of the official set, so no pair can be an official one.
_PEOPLE = """
    accountant auditor bookkeeper cashier
    architect engineer surveyor designer
    baker chef butcher caterer
    barber hairdresser
    biologist chemist physicist geologist astronomer botanist
    captain sailor navigator pilot
    carpenter plumber electrician welder builder roofer
    cellist drummer pianist violinist guitarist composer singer
    clerk receptionist typist
    courier driver chauffeur trucker
    cyclist swimmer golfer boxer skier jockey
    dentist nurse surgeon pharmacist therapist paramedic midwife/midwives
    detective sheriff inspector guard
    diplomat ambassador mayor governor minister
    economist historian linguist philosopher
    editor journalist reporter publisher
    farmer shepherd rancher beekeeper
    firefighter lifeguard ranger
    florist gardener
    grocer merchant shopkeeper
    hiker climber camper
    janitor porter butler
    jeweler tailor potter weaver blacksmith
    librarian curator archivist
    magician juggler acrobat comedian clown
    mechanic technician programmer
    novelist poet playwright
    passenger commuter customer
    photographer sculptor cartoonist
    priest monk nun bishop
    referee umpire
    soldier colonel sergeant admiral
    teacher principal instructor
    tenant landlord
    translator interpreter
    waiter bartender barista
    astronaut
    miner
    fisherman/fishermen
"""

# One person does this to another, as an event, and not the other way round. No verb is symmetric (met),
# collective (surrounded), stative (envied: a bare plural would read as generic) or takes a clause (noticed).
# None follows from a place, as "followed" would from "behind". Each participle is the past tense, so that
# an active hypothesis uses only the words of a passive premise.
_VERBS = """
    praised complimented congratulated flattered honored rewarded
    criticized scolded blamed accused insulted mocked teased offended annoyed punished
    hired recruited appointed nominated promoted selected
    fired dismissed suspended
    questioned interrogated quizzed
    frightened startled surprised threatened impressed
    chased approached
    rescued protected defended assisted
    comforted reassured consoled
    deceived tricked betrayed misled
    greeted welcomed invited summoned
    interrupted distracted delayed
    amused entertained
    pushed nudged tickled grabbed carried
    photographed filmed
    imitated quoted
    pardoned excused
    ignored abandoned
    bribed reimbursed
    sued
    robbed
"""

_ACTS = """
    laughed smiled sneezed coughed yawned fainted stumbled hesitated complained apologized retired
    vanished whistled giggled frowned nodded sighed blushed shivered panicked napped knelt wept screamed
    departed protested snored limped prayed trembled
"""

# Without its object, each verb still says that the subject did it.
_UNDERSTOOD_OBJECTS = {
    "ate": "soup omelet pancakes noodles stew porridge",
    "packed": "suitcase luggage backpack",
    "studied": "map atlas textbook",
    "cooked": "dinner lentils pasta meal",
    "baked": "bread muffins pie cookies",
    "sang": "anthem ballad lullaby hymn",
    "painted": "portrait mural landscape fence",
    "knitted": "scarf sweater mittens blanket",
    "sewed": "quilt curtains costume",
    "typed": "memo invoice essay",
    "read": "magazine manual newspaper brochure",
    "cleaned": "kitchen attic garage",
    "swept": "porch hallway floor",
    "ironed": "shirts trousers tablecloth",
    "drove": "truck van tractor",
    "hunted": "deer boar pheasants",
    "hummed": "tune melody",
}
_PLURAL_OBJECTS = "pancakes noodles lentils muffins cookies mittens curtains shirts trousers pheasants"

_PLACES = """
    courtyard lobby theater stadium cafeteria warehouse harbor chapel studio gallery village market
    basement auditorium park
"""

# A tall pilot is a pilot, which "former" or "fake" would not guarantee.
_ADJECTIVES = """
    tall cheerful tired nervous polite wealthy elderly curious hungry friendly quiet clever anxious
    careful honest bearded sleepy patient proud generous grumpy shy talented local
"""

_IF = "if/IN, unless/IN, provided/VBN that/IN, assuming/VBG that/IN, supposing/VBG that/IN"


class Entry(NamedTuple):
    family: str  # entries of one family never share a pair
    forms: dict[str, str]  # trees, by the form's name; "" is the usual form

    @property
    def words(self) -> list[str]:
        return re.findall(r"([^\s()]+)\)", " ".join(self.forms.values()))


Classes: TypeAlias = dict[str, list[Entry]]


def _families(text: str) -> list[tuple[str, str, str | None]]:
    """Each word's family, the word, and its irregular plural if it has one."""
    lines = [line.split() for line in text.strip().splitlines()]
    return [(line[0], word.partition("/")[0], word.partition("/")[2] or None) for line in lines for word in line]


def _the(noun: str, tag: str = "NN") -> str:
    return f"(NP (DT the) ({tag} {noun}))"


def _verb(family: str, past: str) -> Entry:
    return Entry(family, {"": f"(VBD {past})", "participle": f"(VBN {past})"})


def _verbs(words: str) -> list[Entry]:
    return [_verb(word, word) for word in words.split()]


def _tagged(phrases: str) -> list[Entry]:
    """Comma-separated phrases of word/TAG."""
    return [
        Entry(phrase, {"": " ".join("({1} {0})".format(*word.split("/")) for word in phrase.split())})
        for phrase in phrases.split(", ")
    ]


def _words(tag: str, words: str) -> list[Entry]:
    return [Entry(word, {"": f"({tag} {word})"}) for word in words.split()]


def noun_classes(nouns: str) -> Classes:
    singular = [Entry(family, {"": _the(noun)}) for family, noun, _ in _families(nouns)]
    forms = [(family, plural or noun + "s") for family, noun, plural in _families(nouns)]
    plural = [Entry(family, {"": _the(noun, "NNS"), "bare": f"(NNS {noun})"}) for family, noun in forms]
    return {"Singular": singular, "Plural": plural, "Person": singular + plural}


def related_verbs(verbs: str) -> list[Entry]:
    return [_verb(family, word) for family, word, _ in _families(verbs)]


CLASSES: Classes = {
    **noun_classes(_PEOPLE),
    "Verb": related_verbs(_VERBS),
    "Act": _verbs(_ACTS),
    "Adjective": _words("JJ", _ADJECTIVES),
    "Who": [Entry("who", {"": "(WHNP (WP who))"}), Entry("that", {"": "(WHNP (WDT that))"})],
    # Place only. "With" or "alongside" would suggest that both people acted.
    "Near": _tagged(
        "beside/IN, behind/IN, near/IN, opposite/IN, next/JJ to/TO, close/JJ to/TO, ahead/RB of/IN, across/IN from/IN"
    ),
    "Place": [Entry(place, {"": f"(PP (IN in) {_the(place)})"}) for place in _PLACES.split()],
    "Eat": [
        Entry(verb, {"": f"(VBD {verb})", "object": _the(noun, "NNS" if noun in _PLURAL_OBJECTS.split() else "NN")})
        for verb, nouns in _UNDERSTOOD_OBJECTS.items()
        for noun in nouns.split()
    ],
    # Takes a person or a clause, and the clause does not imply the person.
    "Doubt": _verbs("doubted feared understood trusted reported accepted knew believed heard"),
    # The participle looks like the past tense, and undergoing it is not doing it (unlike "trained").
    "Sketch": _verbs(
        "sketched attacked served searched watched applauded cheered lectured taught tutored coached heckled"
    ),
    # Complete with or without a person as its object.
    "Dress": _verbs("dressed shaved bathed washed hurried trained woke lectured sketched phoned attacked taught"),
    # With a plural subject and no object, means "each other".
    "Hug": _verbs("hugged kissed embraced wrestled debated battled"),
    # Not factive: the clause may be false.
    "Claim": _verbs("claimed alleged insisted imagined suspected supposed speculated thought hoped said assumed"),
    # Factive: the clause is true.
    "Know": _verbs("knew realized discovered noticed regretted remembered forgot learned"),
    # Asserts neither clause.
    "If": _tagged(_IF),
    # Does not assert its own clause, whatever it does to the main one.
    "Whether": _tagged(f"{_IF}, whether/IN or/CC not/RB, in/IN case/NN"),
    # Asserts both clauses. "Before" does not: what it introduces may never have happened.
    "Since": _tagged(
        "since/IN, because/IN, although/IN, though/IN, after/IN, while/IN, when/WRB, even/RB though/IN, "
        "as/RB soon/RB as/IN"
    ),
    "Perhaps": _words(
        "RB", "perhaps possibly maybe probably allegedly supposedly presumably reportedly conceivably hopefully"
    ),
    "Certainly": _words(
        "RB",
        "certainly undoubtedly unquestionably definitely obviously fortunately unfortunately luckily "
        "surprisingly eventually",
    ),
}
