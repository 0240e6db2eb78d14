"""The kinds of trap that a set of probes can have, in plain words. `commands/probe` makes them."""

# These repeat another couple under a strain. In an id, each follows that couple's kind.
FILLER, FAR_EVIDENCE = "filler", "far_evidence"

TRAP_EXPLANATIONS = {
    "swap": '"A paid B" is not "B paid A"',
    "to_passive": '"A paid B" is not "A was paid by B"',
    "from_passive": '"A was paid by B" is not "A paid B"',
    "place_swap": '"A sat on B" is not "B sat on A"',
    "fronting": '"A sat on B" is not "On A, B sat"',
    "modifier_swap": '"Red A, old B" is not "old A, red B"',
    "crossed": '"A ran, and B hid" is not "A hid"',
    "inside_subject": '"A near B ran" is not "B ran"',
    "relative_clause": '"A that blocked B ran" is not "B ran"',
    "clause_as_object": '"A fears B ran" is not "A fears B"',
    "clause_boundary": '"Since A hid, B ran" is not "A hid B"',
    "condition": '"If X, Y" does not assert X',
    "consequence": '"If X, Y" does not assert Y',
    "alternative": '"Either X, or Y" asserts neither',
    "report": '"A thinks that X" does not assert X',
    "question": '"A asks whether X" does not assert X',
    "hedge": '"Perhaps X" does not assert X',
    "possibility": '"It is possible that X" is not X',
    "own_condition": "A condition that the text has",
    "own_report": "A report that the text has",
    "number": '"A paid 40" is not "A paid 52"',
    "date": '"A left in 1990" is not "A left in 1994"',
    "name": '"Ann left" is not "Preston left"',
    "negation_added": '"A paid" is not "A did not pay"',
    "negation_dropped": '"A did not pay" is not "A did pay"',
    FILLER: "A trap with an empty sentence added to the claim",
    FAR_EVIDENCE: "A trap whose evidence comes after other text",
}
