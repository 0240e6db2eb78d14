"""The numbers, names and words of a claim that neither the document nor the question has."""

from typing import NamedTuple

from hans_eval.grounding.content_words import content_words, names_in, stem, terms_of
from hans_eval.grounding.evidence import Document
from hans_eval.grounding.numerals import possible_numbers, stated_numbers

# Words with which any answer is put together. They say nothing that a document would have to.
_EVERYDAY_TERMS = terms_of(
    """
    able above according across add additionally address affect against aim allow along although among amount
    another answer any appropriate argue around associate attempt available base because become before believe
    between both call cause certain come common compare concern consider continue contribute create crucial current
    depend describe despite detail different directly discuss done due during each effective effort either emphasize
    enough ensure especially etc even eventually experience express face factor few find first focus follow found
    further generally get give given having help highlight however impact important include indicate individual
    information initially involve issue just key known later lead led let like likely made main make making many
    mean mention method most multiple necessary need note now numerous occur offer often once only option order
    other overall own part particularly per place possible potential present previously primarily process proper
    provide question range rather receive recent recommend refer regarding relate remain require result reveal role
    see seek seen set several show shown significant similar since situation some specific start state step still
    such suggest support sure take taken team through time toward type typically ultimately until use used using
    various vary very way well whether while within without
    """
)


class NewWords(NamedTuple):
    figures: list[str]  # numbers in digits
    names: list[str]
    words: list[str]  # all but the figures
    share: float  # of the claim's content words

    @property
    def marked(self) -> list[str]:
        return [*self.figures, *self.words]


def find_new_words(claim: str, document: Document, question: str) -> NewWords:
    asked_numbers, asked_terms = possible_numbers(question), terms_of(question)
    numbers = stated_numbers(claim)
    lacking = [text for value, text in numbers.items() if value not in document.numbers and value not in asked_numbers]

    def is_new(word: str) -> bool:
        term = stem(word)
        is_known = term in document.terms or term in asked_terms or term in _EVERYDAY_TERMS
        return word.isalpha() and len(word) > 2 and not is_known and not stated_numbers(word)

    words = list(dict.fromkeys(content_words(claim)))
    new = list(filter(is_new, words))
    figures = [text for text in lacking if any(map(str.isdecimal, text))]
    spelled = [text for text in lacking if text not in figures]
    names = [name for name in dict.fromkeys(names_in(claim)) if name in new]
    return NewWords(figures, names, [*spelled, *new], len(new) / max(len(words), 1))
