"""The tabs in a real browser. The tabs Score and Run have tests of their own."""

import io
import re
from functools import partial

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.predictions import GOLD, OFFICIAL_LAYOUT, write
from tests.web.browsing import FLAWS, PHONE, SMALL_PHONE, choose, downloaded, open_tab, option, press, upload

pytestmark = pytest.mark.slow


def test_the_metric_tab_reads_scores_and_columns_as_it_is_told(page):
    open_tab(page, "Try the metric")
    steps = page.locator("#metric-steps")
    expect(steps).to_contain_text("Accuracy: 75.0%")
    page.get_by_label("Entailment against the sum").click()
    page.get_by_label("Pair 1, score 1").fill("0.95")
    expect(steps).to_contain_text(re.compile("Row 1: these are not probabilities.*sum is 1.05"))
    page.get_by_label("Pair 1, score 2").fill("0.02")
    for text in ("Accuracy: 100.0%", "0.95 / 0.02 / 0.03", "0.10 / 0.70 / 0.20"):
        expect(steps).to_contain_text(text)
    page.get_by_label("logits", exact=True).click()
    expect(steps).to_contain_text("0.25 / 0.46 / 0.28")
    page.get_by_role("button", name="Reset").click()
    expect(steps).to_contain_text("0.90 / 0.07 / 0.03")
    choose(page, "The columns mean", "contradiction,neutral,entailment")
    expect(steps).to_contain_text("Accuracy: 50.0%")
    expect(page.locator("#metric-input b").first).to_have_text("contradiction")
    page.get_by_label("P(entailment) at least 0.9").click()
    page.get_by_label("Pair 1, score 3").fill("0.899")
    page.get_by_label("Pair 1, score 1").fill("0.031")
    expect(steps).to_contain_text("0.031 / 0.070 / 0.899")
    page.get_by_label("Pair 2, score 3").fill("x")
    expect(steps).to_contain_text('Row 2: "x" is not a score')


def test_exploring_keeps_the_subcase_and_the_page(page):
    open_tab(page, "Explore")
    result = page.locator("#explore-result")
    choose(page, "Subcase", "ln_passive")
    expect(result).to_contain_text("page 1 of 34")
    page.get_by_role("button", name="Next").click()
    expect(result).to_contain_text("page 2 of 34")
    choose(page, "Gold label", "non-entailment")
    page.get_by_label("Heuristic").focus()
    for _ in range(3):
        page.keyboard.press("Tab")
    page.get_by_role("button", name="Next").click()
    expect(result).to_contain_text("page 3 of 34")
    page.get_by_label("Page").fill("999")
    expect(page.get_by_label("Page")).to_have_value("34")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("button", name="Previous").click()
    expect(result).to_contain_text("page 33 of 34")
    choose(page, "Gold label", "entailment")
    expect(result).to_contain_text("Every pair of ln_passive tests lexical overlap, and is non-entailment")
    choose(page, "Gold label", "all")
    press(page, "Page after")
    expect(result.get_by_text("page 2 of 34")).to_be_in_viewport()
    rows = downloaded(page, "Download 1,000 pairs").splitlines()[1:]
    assert len(rows) == 1000 and all("\tln_passive\t" in row for row in rows)
    page.get_by_label("Search").fill(rows[0].split("\t")[7])
    expect(result).to_contain_text(re.compile(r"1 \w+ pair, page 1 of 1"))


def test_another_set_drops_the_filters_without_an_error(page, real_data):
    open_tab(page, "Explore")
    result = page.locator("#explore-result")
    choose(page, "Gold label", "non-entailment")
    choose(page, "Subcase", "ln_passive")
    expect(result).to_contain_text("1,000 official pairs")
    choose(page, "Set", "breaking-nli")
    expect(result).to_contain_text("8,193 breaking-nli pairs")
    choose(page, "Gold label", "contradiction")
    choose(page, "Group", "colors")
    expect(result.locator("[data-name='Group']").first).to_have_text("One colour for another")
    choose(page, "Set", "hans")
    expect(result).to_contain_text("30,000 official pairs")
    expect(page.locator(".toast-body")).to_have_count(0)


def test_a_named_set_is_explored_downloaded_and_scored(page, tmp_path, real_data):
    open_tab(page, "Explore")
    result = page.locator("#explore-result")
    choose(page, "Subcase", "ln_passive")
    page.get_by_label("Set", exact=True).click()
    expect(page.get_by_role("option", name="conjnli")).to_be_visible()
    expect(page.get_by_role("option", name=re.compile("anli|imppres|monli|qags"))).to_have_count(0)
    page.get_by_role("option", name="conjnli").click()
    expect(result).to_contain_text(re.compile("623 conjnli pairs.*Licence: MIT. From Saha"))
    choose(page, "Gold label", "contradiction")
    expect(result).not_to_contain_text("623")
    expect(result.locator("[data-name='Gold label']")).to_have_text(["contradiction"] * 30)
    frame = pd.read_csv(io.StringIO(downloaded(page, re.compile(r"Download \d+ pairs"))))
    assert set(frame.label) == {"contradiction"}
    frame["prediction"] = ["neutral"] * 10 + ["contradiction"] * (len(frame) - 10)

    open_tab(page, "Score")
    upload(page, write(tmp_path, frame.to_csv(index=False), "mine.csv"))
    expect(page.locator("#beside-field")).to_contain_text('"Pairs"')
    option(page, "Pairs").select_option("conjnli")
    press(page, "Use this")
    expect(page.locator("#score-result .headline")).to_contain_text(f"{1 - 10 / len(frame):.1%}")


@pytest.mark.parametrize(("size", "scheme"), [(PHONE, "light"), (SMALL_PHONE, "dark")], ids=["390 light", "320 dark"])
def test_on_a_phone_every_tab_is_whole_and_readable(visit, tmp_path, size, scheme):
    page = visit(size, scheme=scheme)

    def check():
        expect(page.locator(".pending")).to_have_count(0)
        page.wait_for_timeout(600)  # for fading in
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        assert {name: found for name, script in FLAWS.items() if (found := page.evaluate(script))} == {}

    expect(page.locator("#upload")).to_contain_text("drop them here")
    check()
    names = ["roberta_large_seed1.csv", "roberta_large_seed2.txt"]
    result = upload(page, *map(partial(write, tmp_path), [OFFICIAL_LAYOUT, "\n".join(GOLD)], names))
    for kind, headline in (("Seeds of one recipe", "Mean accuracy"), ("Different systems", "Highest accuracy")):
        page.get_by_label(kind).click()
        expect(result.get_by_text(headline)).to_be_visible()
        check()
    for name in ("Try the metric", "Explore", "Run a model", "Your own pair", "Traps in your text"):
        open_tab(page, name)  # which fails if it hides in a menu
        check()
