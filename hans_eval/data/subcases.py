"""How HANS divides its pairs, with what each heuristic assumes and each subcase tests."""

from hans_eval.data.pairs import Grouping
from hans_scoring import GROUPS, SUBCASE_GOLD, SUBCASE_HEURISTIC, SUBCASES

HEURISTIC_ASSUMPTIONS = {
    "lexical_overlap": "A premise entails any hypothesis made of its words.",
    "subsequence": "A premise entails any run of its consecutive words.",
    "constituent": "A premise entails any complete clause inside it.",
}

# Short enough to share an 80-column line with the subcase's name and score.
_EXPLANATIONS = {
    "ln_subject/object_swap": "Subject and object trade places",
    "ln_preposition": "Roles shuffled around a preposition",
    "ln_relative_clause": "Roles shuffled around a relative clause",
    "ln_passive": '"A was paid by B" is not "A paid B"',
    "ln_conjunction": '"A and B paid C" is not "A paid B"',
    "le_relative_clause": "A relative clause states a fact",
    "le_around_prepositional_phrase": '"A near B paid C" means "A paid C"',
    "le_around_relative_clause": '"A who ran paid B" means "A paid B"',
    "le_conjunction": '"A and B paid C" means "A paid C"',
    "le_passive": '"A was paid by B" means "B paid A"',
    "sn_NP/S": '"A knew B ran" is not "A knew B"',
    "sn_PP_on_subject": '"A near B ran" is not "B ran"',
    "sn_relative_clause_on_subject": '"A who paid B ran" is not "B ran"',
    "sn_past_participle": '"A paid in town ran": A was paid',
    "sn_NP/Z": '"When A hid B ran" is not "A hid B"',
    "se_conjunction": '"A and B ran" means "B ran"',
    "se_adjective": '"Tall pilots ran" means "Pilots ran"',
    "se_understood_object": '"A ate soup" means "A ate"',
    "se_relative_clause_on_obj": '"A paid B who ran" means "A paid B"',
    "se_PP_on_obj": '"A paid B near C" means "A paid B"',
    "cn_embedded_under_if": '"If X, Y" does not assert X',
    "cn_after_if_clause": '"If X, Y" does not assert Y',
    "cn_embedded_under_verb": '"A said that X" does not assert X',
    "cn_disjunction": '"X, or Y" asserts neither',
    "cn_adverb": '"Perhaps X" does not assert X',
    "ce_embedded_under_since": '"Since X, Y" asserts X',
    "ce_after_since_clause": '"Since X, Y" asserts Y',
    "ce_embedded_under_verb": '"A knew that X" asserts X',
    "ce_conjunction": '"X, and Y" asserts both',
    "ce_adverb": '"Certainly X" asserts X',
}

HANS_SUBCASES = Grouping(SUBCASES, SUBCASE_GOLD, GROUPS, SUBCASE_HEURISTIC, _EXPLANATIONS)
