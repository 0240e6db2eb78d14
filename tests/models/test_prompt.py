import pytest

from hans_eval.models.prompt import each_prompt, make_prompt

PAIR = "Document: {premise}\nClaim: {hypothesis}\n"


@pytest.mark.parametrize(
    "prompt",
    [
        *each_prompt("builtin"),
        "{premise}\nQuestion: {hypothesis} True or False?",
        PAIR + "Is the claim supported by the document or not? Answer yes or no. Do not explain.",
        PAIR + 'Answer "yes" if the claim follows, and "no" if it does not.',
        PAIR + "If the document supports the claim, say yes. Otherwise, say no.",
    ],
)
def test_a_prompt_that_asks_for_entailment_needs_no_answers(prompt):
    assert make_prompt(prompt, None).answers[0] in ("yes", "true")


@pytest.mark.parametrize(
    "question",
    [
        "Does the claim contradict the document? Answer yes or no.",
        "Is the claim hallucinated? Answer yes or no.",
        "Is the claim not supported? Answer yes or no.",
        "Does the claim add anything? Answer yes or no.",
        "Should the following claim be flagged? True or false?",
        "Does the claim change the meaning of the text? Answer yes or no.",
        "Does the claim need more evidence to be supported? Answer yes or no.",
        "Answer no if the claim is supported, and yes in all other cases. Be accurate. Answer yes or no.",
        "Is the claim false? Answer true or false.",
        "Can the document be true while the claim is wrong? Yes or no.",
        "Answer no if the claim is supported, and yes otherwise.",
        "Is the claim supported? Answer no if it is, and yes if it isn't.",
    ],
)
def test_a_yes_that_may_mean_not_entailed_needs_the_answers(question):
    with pytest.raises(ValueError, match=r'may mean.*answers="(no,yes|false,true)"'):
        make_prompt(PAIR + question, None)
    assert make_prompt(PAIR + question, "no,yes").answers == ("no", "yes")


def test_a_prompt_with_its_own_words_needs_the_answers():
    with pytest.raises(ValueError, match="names no usual answers"):
        make_prompt(PAIR + 'Answer "supported" or "unsupported".', None)
