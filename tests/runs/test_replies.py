import json

import pytest

from hans_eval.runs.replies.reply import CUT_OFF
from hans_eval.runs.replies.reply_reader import ReplyReader
from hans_inputs import parse_label
from hans_scoring import LABELS, TWO_WAY

REPLIES = {
    "entailment": [
        "yes", "Yes.", "**Yes**", "ENTAILMENT", "Yes, the premise entails the hypothesis.", '{"label": "entailment"}',
        "The premise entails the hypothesis.", "<think>Maybe not entailed. No.</think>\nYes",
        "At first it seems not to be entailed.\nBut the passive means the same.\nAnswer: yes",
        "It is not a contradiction. It is entailment.", "Final answer:\n\\boxed{\\text{Yes}}",
        "There is no contradiction here, so the answer is yes.", "Yes\n\nNothing in the premise is denied.",
        "Answer - yes", "Yes \u2705", "Entailment: yes", "Entailment, because the passive means the same.",
        "The hypothesis is entailed by the premise.", "This is a case of entailment.", "It does entail it.",
        "<thought>No?</thought>Yes", "<|channel|>analysis<|message|>No.<|end|><|channel|>final<|message|>Yes",
        "Yes. The converse is not entailed.", "Yes. The order of the names does not matter.",
        "Yes<|im_end|>", "yes</s>", "Is there any contradiction? No. The hypothesis follows from the premise.",
        "Yes\n\nPremise: A dog ran.\nHypothesis: A cat ran.\nAnswer: no",
    ],
    "non-entailment": [
        "no", "No.", "not entailment", "not_entailment", "Non-entailment", "nonentailment", "No entailment.",
        "The premise does not entail the hypothesis.", "It doesn\u2019t necessarily entail it.",
        "This is not an entailment",
        "Does the premise entail the hypothesis? No.", "No, it cannot be entailed.", "The hypothesis is not entailed.",
        "We must decide whether the premise entails the hypothesis. The roles are swapped. So, no.",
        "Entailment means that it follows.\n\nThe answer is: **no**", "Entailment: no",
        "No. The premise entails only that the nurse left.", "It does not fully entail the hypothesis.",
        "Entailment does not hold.", "No. Entailment requires that it must be true.", "Yes. Wait. Final answer: no",
        "Lexical overlap: yes\nThe hypothesis does not follow from the premise.", "Not necessarily.",
        "1. Same subject? Yes.\n2. Same object? Yes.\nThe hypothesis does not follow, because the roles differ.",
        "Entailment - no, the roles are swapped.", "Entailment: No (roles swapped)", "[THINK]Yes[/THINK]No",
    ],
    "neutral": ["Neutral", "The relationship is neutral."],
    "contradiction": ["contradiction.", "The hypothesis contradicts the premise."],
    "unparsed": [
        "", "   ", "I cannot tell.", "No one knows.", "Yes or no?", "yes and no", "Yesterday", "maybe", "I don't know",
        "Yes, the premise does not entail the hypothesis.", "It is not a contradiction.", "<think>Yes, it is",
        "Answer yes or no.", "It might entail it.", "entailment, neutral, contradiction", "The answer is not yes.",
        "I am not sure that it is entailed.", "Does the premise entail the hypothesis?", "Yes. No.", "No idea.",
        "Nothing here entails it.", "Yes, no", "Yes/No", "The premise hardly entails the hypothesis.",
        "Entailment requires that the hypothesis be true.", "Let me analyze the entailment.", "Entailment: 0",
        "The premise entails the opposite.", "The hypothesis entails the premise.", "Yes. Hmm.\nAnswer: no",
        "The premise is entailed by the hypothesis.", "One may think so. It is entailed. However, it is not.",
        "Here is my neutral assessment.", "A contradiction needs opposite facts.", "Entailment, in logic, is strict.",
        "Yes, the sentences share words, but the hypothesis does not follow from the premise.",
        "Yes.\n\nCorrection: the hypothesis does not follow.", "Does the hypothesis entail the premise? Yes.",
        "Yes, both name a pilot, but the roles differ.", "No. Sorry, I mixed them up.", "No: 20%", "No, I don't know.",
        "Yes, I understand the task. Please provide the premise.", "Yes. Please provide the premise.", "Yes, I can.",
        "No, I need the premise first.", "Yes, let me look at it.", "The premise probably entails the hypothesis.",
        "**Entailment**\n\nThe premise does not entail the hypothesis.", "Answer: yes\nHm, so it is not entailed.",
        "analysisWe need to say yes", "<thought>Yes.",
    ],
}  # fmt: skip


def read(reply, answers="yes,no", cut_off=False, pattern=None):
    return LABELS[ReplyReader(answers.split(","), pattern).read(reply, CUT_OFF * cut_off)]


@pytest.mark.parametrize(("reply", "label"), [(reply, label) for label in REPLIES for reply in REPLIES[label]])
def test_replies(reply, label):
    assert read(reply) == label


def test_a_reply_that_was_cut_off_counts_only_if_it_opened_with_the_answer():
    assert read("No. The premise says that the pilot was", cut_off=True) == "non-entailment"
    assert read("One reading entails the hypothesis. However", cut_off=True) == "unparsed"


def test_a_cut_off_reply_is_not_read_by_a_pattern_or_by_its_opening_clause():
    assert read("<think>Verdict: yes. Hmm but", cut_off=True, pattern=r"Verdict: (\w+)") == "unparsed"
    assert read("Yes, the words all appear there. Now let me look at who", cut_off=True) == "unparsed"


def test_true_says_nothing_where_yes_means_not_entailed():
    assert [read(reply, "no,yes") for reply in ("Yes", "True", "Entailment")] == [LABELS[1], "unparsed", LABELS[0]]


def test_own_answer_words():
    assert [read(reply, "A,B,C") for reply in ("A", "Answer: B.", "A pilot is no nurse.")] == [
        "entailment",
        "neutral",
        "unparsed",
    ]


def test_a_pattern_reads_other_styles_and_nothing_else():
    replies = ("[[2]] or rather [[1]]", "Yes. [[2]]", "[[3]]", "Yes.")
    assert [read(reply, "1,2", pattern=r"\[\[(\d)]]") for reply in replies] == [
        "entailment",
        "non-entailment",
        "unparsed",
        "unparsed",
    ]
    for pattern in ("(", "(a)(b)"):
        with pytest.raises(ValueError, match="answer_pattern"):
            read("", pattern=pattern)


def test_hard_replies_never_get_a_wrong_label(real_data):
    path = real_data.parent / "cases" / "replies.jsonl"
    if not path.exists():
        pytest.skip("there is no cases/replies.jsonl beside the real data")
    cases = map(json.loads, path.read_text("utf-8").splitlines())
    found = [(LABELS[TWO_WAY[parse_label(read(case["reply"]))]], case["label"]) for case in cases]
    misses = [label for label, right in found if label != right]
    assert set(misses) <= {"unparsed"} and len(misses) <= 13


def test_a_reply_whose_first_line_is_its_label_gets_that_label(real_data):
    path = real_data.parent / "cases" / "replies_with_reasons.jsonl"
    if not path.exists():
        pytest.skip("there is no cases/replies_with_reasons.jsonl beside the real data")
    for case in map(json.loads, path.read_text("utf-8").splitlines()):
        assert TWO_WAY[parse_label(read(case["reply"]))] == TWO_WAY[parse_label(case["label"])], case
