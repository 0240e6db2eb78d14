"""The probes that a model is trained on."""

import re
from collections import Counter

import pytest

from hans_eval.commands.mend.material import MaterialOptions, _balanced, make_material
from hans_eval.commands.probe.documents import Documents
from hans_eval.commands.probe.prober import ProbeOptions, Prober
from hans_eval.commands.probe.traps import KINDS, TRAINING_KINDS
from tests.support.data_sets import PLAIN_SENTENCES

pytestmark = pytest.mark.usefixtures("large_pipeline")


def couples(kinds):
    rows = list(Prober(Documents(PLAIN_SENTENCES, None), ProbeOptions(), kinds).probes())
    return list(zip(rows[::2], rows[1::2]))


def of_kind(kind):
    found = [couple for couple in couples(TRAINING_KINDS) if couple[0].subcase == kind]
    assert found
    return found


def test_the_kinds_for_training_change_no_other_probe():
    assert [couple for couple in couples(TRAINING_KINDS) if couple[0].subcase in KINDS] == couples(KINDS)


@pytest.mark.parametrize("kind", ["inner_clause", "inner_patient", "last_clause", "last_patient"])
def test_an_inner_clause_entails_only_who_did_what_to_whom(kind):
    for trap, twin in of_kind(kind):
        agent, verb, patient = re.fullmatch(r"(\w+ \w+) (\w+) (\w+ \w+)\.", twin.hypothesis.lower()).groups()
        said = "{0} (that|who) {1} {2}|{2} (that|who) {0} {1}"
        assert re.search(said.format(agent, verb, patient), twin.premise.lower())
        assert re.search(said.format(patient, verb, agent), trap.premise.lower())


def test_a_conjunct_alone_is_entailed():
    for trap, twin in of_kind("conjoined_subject"):
        assert " and " in twin.premise and " and " not in trap.premise and trap.hypothesis == twin.hypothesis
    trap, twin = of_kind("conjoined_object")[0]
    assert re.fullmatch(r"The insurer paid (.+ and )?the garage( and .+)?\.", twin.premise)
    assert trap.premise.startswith("The garage paid") and trap.hypothesis == "The insurer paid the garage."


def test_an_intention_is_asked_about_as_a_deed():
    trap, twin = of_kind("intention")[0]
    assert trap.hypothesis == twin.hypothesis == "The insurer paid the garage."
    assert all(re.fullmatch(r"The insurer [a-z ]+ to pay the garage\.", pair.premise) for pair in (trap, twin))
    assert trap.premise != twin.premise


def test_half_of_the_first_probes_are_of_lexical_overlap():
    first = Counter(trap.heuristic for trap, _ in _balanced(couples(TRAINING_KINDS))[:12])
    assert first == {"lexical_overlap": 6, "subsequence": 3, "constituent": 3}


def test_a_twin_weighs_twice_its_trap_and_a_template_is_not_weighted():
    material = make_material(MaterialOptions(source="both", text=PLAIN_SENTENCES), 120, [], (), 0)
    assert material.weights[: material.from_templates] == [1] * 60
    probes = list(zip(material.pairs, material.weights))[material.from_templates :]
    assert {(pair[2], weight) for pair, weight in probes} == {("entailment", 1.6), ("non-entailment", 0.4)}
