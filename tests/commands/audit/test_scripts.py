import itertools
from importlib.util import find_spec

import pytest

import hans_eval
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.common.tokens import normalized, tokenize
from tests.support.data_sets import QUICK

# Model-written: subjects, objects, and a sentence without and with its negation.
LANGUAGES = {
    "Chinese": ("老师 医生 司机 学生 厨师", "书 茶 花 伞 鱼 米", "{}买了{}。", "{}没有买{}。", "没有"),
    "Thai": ("ครู หมอ พ่อ แม่ น้อง", "ปลา ข้าว ไข่ นม ผัก แกง", "{}ซื้อ{}", "{}ไม่ซื้อ{}", "ไม่"),
    "Tamil": ("ராமன் கண்ணன் முருகன் குமார் அப்பா", "பால் பழம் மீன் அரிசி பூ குடை", "{} {} வாங்கினார்", "{} {} வாங்கவில்லை", "வாங்கவில்லை"),
    "Spanish": ("Ana Luis Eva Juan Sara", "pan té sal miel arroz café", "{} compró {}", "{} jamás compró {}", "jamás"),
}  # fmt: skip


def pairs(language):
    subjects, objects, yes, no, _ = LANGUAGES[language]
    return [
        {"premise": f"{day} {yes.format(who, what)}", "hypothesis": form.format(who, what), "label": label}
        for who, what, day in itertools.product(subjects.split(), objects.split(), range(4))
        for form, label in ((yes, "entailment"), (no, "contradiction"))
    ]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("वह नहीं आया।", "वह नहीं आया ।"),
        ("لَمْ يَأْتِ", "لَمْ يَأْتِ"),
        ("می\u200cروم", "می\u200cروم"),
        ("cafe\u0301 CAN'T x-ray's", "café CA N'T x-ray 's"),
        ("iPhoneを2台買った。", "iPhone を 2 台 買 っ た 。"),
        ("ไม่ดี", "ไ ม่ ดี"),
        ("그는 오지 않았다", "그는 오지 않았다"),
    ],
)
def test_marks_stay_in_their_words(text, tokens):
    assert tokenize(text) == tokens.split()


def test_sentences_that_differ_in_a_vowel_sign_are_not_the_same():
    assert normalized("लड़का") != normalized("लड़की")


def test_runs_of_characters_end_at_punctuation_words_and_sentences():
    terms = Corpus(["甲乙丙\u3001丁a戊"], ["己庚"]).terms
    found = [{terms.names[term] for term in row.indices} - {"(no full stop)"} for row in terms.present]
    assert found == [{*"甲乙丙丁a戊", "甲乙", "乙丙", "甲乙丙", '"\u3001"'}, {*"己庚", "己庚"}]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_negation_is_found_and_no_english_pipeline_is_applied(language):
    audit = hans_eval.audit(pairs(language), progress=False)
    assert audit.verdict.status == "artifacts" and audit.baselines["hypothesis_only"].auc == 1
    assert LANGUAGES[language][-1] in [cue.word for cue in audit.cues["contradiction"]]
    assert "does not look like English" in audit.skipped["lexicalized"] and "spacy:" not in audit.signature


def test_lengths_say_their_unit():
    assert "length in characters" in hans_eval.audit(pairs("Chinese"), **QUICK).render()
    assert hans_eval.audit(pairs("Tamil"), **QUICK).lengths["entailment"]["mean"] == 3


@pytest.mark.may_warn("does not look like English")
@pytest.mark.slow
def test_an_english_pipeline_that_is_asked_for_comes_with_a_warning():
    if not find_spec("en_core_web_sm"):
        pytest.skip("the spaCy pipeline en_core_web_sm is not installed")
    audit = hans_eval.audit(pairs("Chinese"), spacy_model="en_core_web_sm", progress=False)
    assert audit.baselines["lexicalized"].accuracy == 1 and "is for English" in audit.warnings[0]
