import pytest

from hans_eval.grounding.content_words import terms_of
from hans_eval.grounding.evidence import Document, Search
from hans_eval.grounding.new_words import find_new_words
from hans_eval.grounding.numerals import possible_numbers, stated_numbers


@pytest.mark.parametrize(
    ("passages", "statements"),
    [
        (["Ms. Reed paid approx. 3.50.[1] He left [2]."], ["Ms. Reed paid approx. 3.50.", "He left."]),
        (['He said: "It is over. We won." "Good."'], ['He said: "It is over.', 'We won."', '"Good."']),
        (["They found no evidence that\nJohn Smith stole it."], ["They found no evidence that John Smith stole it."]),
        (["这是一。这是二。", "A \ud800 b.", " ... "], ["这是一。", "这是二。", "A ? b."]),
        (["It is [0, 9]. Use argv[2]. Take 2**3."], ["It is [0, 9].", "Use argv[2].", "Take 2**3."]),
        (["The key was lost by", "Ann Lee found it."], ["The key was lost by", "Ann Lee found it."]),
        (["passage 1:It rained\npassage 2:all day."], ["It rained", "all day."]),
        (["## Hours\nWe open\nat nine."], ["Hours", "Hours: We open at nine."]),
        (["Not for:\n\n- adults\n\nAsk."], ["Not for:", "Not for: adults", "Ask."]),
        (["Kite Two\nSpan: 3 m\nFolds: no"], ["Kite Two", "The span of Kite Two is 3 m.", "Kite Two: no folds."]),
        (['{"name": "Kite", "isBlue": false, "owner": null}'], ["name: Kite.", "Kite: no is blue."]),
        (["| Feature | Lite |\n|-|-|\n| Backups | Yes |"], ["Lite has backups."]),
    ],
    ids=range(12),
)  # fmt: skip
def test_statements(passages, statements):
    assert [statement.text for statement in Document(passages).statements] == statements


def evidence(passages, claim, topic=""):
    document = Document(passages)
    return [
        " | ".join(document.text_of(found)) for found in document.candidates(Search(terms_of(claim), terms_of(topic)))
    ]


def test_a_pronoun_comes_with_what_it_follows():
    assert evidence(["Rain fell. Ann owns a mill. She sells flour."], "sells flour") == [
        "Ann owns a mill. She sells flour."
    ]
    assert evidence(["Ann owns a mill.", "She sells flour."], "sells flour") == ["She sells flour."]


def test_an_unfinished_passage_never_goes_on_in_another():
    found = evidence(["The red key was lost by", "Ann Lee, who never held it."], "The red key was lost by Ann Lee.")
    assert found == ["The red key was lost by"]


def test_what_is_about_another_subject_is_no_evidence():
    plans = ["# Small box\nIt holds 5 kg.\n# Large box\nIt holds 20 kg."]
    assert not any("Small" in text for text in evidence(plans, "It holds 5 kg.", topic="Large box"))
    people = ["Ann is a baker. She lives in Leeds. Tom is a smith. He lives in York."]
    assert not any("York" in text for text in evidence(people, "Ann lives in York."))
    lakes = ["The east lake is deep. It is closed. The west lake is flat. It is open."]
    assert not any("open" in text for text in evidence(lakes, "It is open.", topic="east lake"))
    tiers = ["Free users can upload 2 files. Paid users can upload 9 files."]
    assert all(text.count("users") == 1 for text in evidence(tiers, "Free users can upload 9 photos."))
    orders = ['[{"order": "A17", "status": "shipped"}, {"order": "B22", "status": "cancelled"}]']
    assert not any("cancelled" in text for text in evidence(orders, "Order A17 was cancelled."))
    table = ["| Room | Beds | Floor |\n|-|-|-|\n| Blue | 2 | 4 |\n| Red | 4 | 1 |"]
    assert evidence(table, "The Blue room has 4 beds.") == ["The beds of Blue room is 2."]


@pytest.mark.parametrize(
    ("claim", "document", "is_there"),
    [
        ("1,500 people", "1500 people", True),
        ("$5.00", "five dollars", True),
        ("9 pm", "21:00", True),
        ("17:30", "5:30 pm", True),
        ("2 million", "2,000,000", True),
        ("10 million", "10 to 12 million", True),
        ("twenty-five", "25", True),
        ("1 1/2 cups", "1\u00bd cups", True),
        ("pages 3-5", "pages 3 to 5", True),
        ("235,000 or 98.7", "235, 000 or 98. 7", True),
        ("10 billion", "10 million", False),
        ("-5 degrees", "5 degrees", False),
        ("5 degrees", "-5 degrees", False),
        ("6.5%", "5.6%", False),
        ("9:30", "9:00", False),
        ("794 km", "1,794 km", False),
    ],
)
def test_numbers_are_compared_by_value(claim, document, is_there):
    assert (stated_numbers(claim).keys() <= possible_numbers(document)) is is_there


@pytest.mark.parametrize(
    ("claim", "names"),
    [
        ("It left the United States in October.", []),
        ("It joined the IMF.", []),
        ("It left the United Kingdom in November.", ["United", "Kingdom", "November"]),
    ],
)
def test_an_abbreviated_name_is_not_new(claim, names):
    document = Document(["It left the U.S. on Oct. 4 to join the International Monetary Fund."])
    assert find_new_words(claim, document, "").names == names
