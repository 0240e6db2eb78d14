import pytest

from hans_eval.data.answers import Answer
from hans_eval.grounding.claims import find_claims
from hans_eval.grounding.evidence import Document

DOCUMENT = "The ferry leaves Port Ness at 7:30. Bicycles travel free. A cabin costs £40. Dogs must stay on deck."
FACT = "Bicycles travel free."


def found(answer, question=""):
    return find_claims(Answer((DOCUMENT,), answer, question), Document([DOCUMENT]))


def statements(answer, question=""):
    return [claim.statement for claim in found(answer, question)[0]]


@pytest.mark.parametrize(
    "answer",
    [
        "Hi there! Bicycles travel free. Hope that helps!",
        "Thanks for asking. Bicycles travel free. Is there anything else I can do?",
        "Bicycles travel free. If you have more questions about the ferry or cabins, just ask.",
        "According to the timetable document you shared, bicycles travel free.",
        "Passage 2 states that bicycles travel free.",
        "Please note that, per the FAQ, bicycles travel free.",
        "Bicycles travel free, as stated in passage 3.",
        "Bicycles travel free [2][5].",
        "Bicycles travel free.[^note]",
        "Bicycles travel free (Passages 1 and 2).",
        "Bicycles travel free (Moore & Tan, 2019, p. 4).",
        "Bicycles travel free [source: fares.pdf].",
        "Bicycles travel free.<sup>3</sup>",
        "Bicycles travel free. [Fares](https://example.org/fares)",
        "Bicycles travel free.\n\n**Sources:**\n- Fares 2024\n- The deck plan",
        "### Answer\n\n> **Bicycles** travel *free*.",
        "Here's what I found in 20 words:\n\n\u2022 Bicycles travel free.",
        "**Bikes:** Bicycles travel free.",
        "<thinking>It costs £90?</thinking>\nBicycles travel free.",
        "The passages don't mention cars, but bicycles travel free.",
        "No. Bicycles travel free.",
        "Bicycles travel free, but I wasn't able to find the price of a car.",
        "\U0001f44b Happy to sort this out! Oh no, that sounds stressful. Bicycles travel free.",
        "From what I can tell of the notes, bicycles travel free.[^1]\n\n[^1]: Document 1",
        "It also points out that bicycles travel free. As for cars, I don't see them listed.",
    ],
)
def test_only_the_fact_is_left(answer):
    assert statements(answer) == [FACT]


@pytest.mark.parametrize(
    "claim",
    [
        "The policy does not cover floods.",
        "The data is not encrypted.",
        "No information is collected.",
        "We cannot confirm bookings by phone.",
        "Thanks to the crew, nobody was hurt.",
        "According to Captain Reid, the sea was calm.",
        "The dose is [200] mg.",
        "The ferry (built in 1998) is old.",
        "It is 2*3*4 metres.",
        "Let me know if you want the £15 breakfast.",
        "Would you like to use our shuttle to Stornoway?",
        "1990.",
        "I'm happy to report a sauna on board.",
        "The context of the war is complex.",
    ],
)
def test_what_only_looks_like_a_remark_is_a_claim(claim):
    assert statements(claim) == [claim]


@pytest.mark.parametrize(
    ("answer", "reasons"),
    [
        ("I'm sorry, I can't find anything on cars.", ["refusal"]),
        ("There is no mention of Stornoway in the provided context.", ["refusal"]),
        ("The price of a car isn't specified.", ["refusal"]),
        ("Hello! How can I help?", ["greeting", "question"]),
        ("<think>It stops here", []),
        (" ... ", []),
    ],
)
def test_an_answer_without_claims(answer, reasons):
    claims, skipped = found(answer)
    assert not claims and [part.reason for part in skipped] == reasons


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (
            "The fare does not include:\n- a cabin\n- meals",
            ["The fare does not include: a cabin", "The fare does not include: meals"],
        ),
        ("## Not allowed\n\nDogs go in cabins.", ["Not allowed: Dogs go in cabins."]),
        ("## Dogs\n\nDogs must stay on deck.", ["Dogs must stay on deck."]),
        ("## A cabin is free\n\nBicycles travel free.", ["A cabin is free", FACT]),
        ("To book, run:\n```\nferry book argv[2]\n```", ["To book, run: ferry book argv[2]"]),
        (
            "| Fare | Cabin | Meals |\n|-|-|-|\n| Saver | £40 | No |",
            ["The cabin of Saver fare is £40.", "Saver fare: no meals."],
        ),
        ("**Port Ness**", ["Port Ness"]),
    ],
)
def test_what_carries_meaning_stays(answer, expected):
    assert statements(answer) == expected


@pytest.mark.parametrize(
    ("question", "answer", "statement"),
    [
        ("Do bicycles travel free?", "Yes.", "Bicycles travel free."),
        ("Can I take my dog inside?", "No, you can't.", "You cannot take your dog inside."),
        ("Hi. Does the ferry leave at 7:30?", "**No**", "The ferry does not leave at 7:30."),
        ("Is Port Ness the first stop?", "yes", "Port Ness is the first stop."),
        ("What does it cost?", "Yes.", ""),
        ("How many cabins are there?", "38", "38 cabins"),
    ],
)
def test_a_yes_or_no_says_what_was_asked(question, answer, statement):
    assert statements(answer, question) == [statement]
