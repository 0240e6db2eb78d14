"""The tabs in a real browser. The Score tab has tests of its own."""

from functools import partial

import pytest
from playwright.sync_api import expect

from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.models import MINILM, from_hub
from tests.support.predictions import GOLD, OFFICIAL_LAYOUT, write
from tests.web.browsing import FLAWS, PHONE, SMALL_PHONE, upload

pytestmark = pytest.mark.slow


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_the_metric_tab_reads_scores_and_columns_as_it_is_told(page):
    open_tab(page, "Try the metric")
    steps = page.locator("#metric-steps")
    expect(steps).to_contain_text("Accuracy: 75.0%")
    page.get_by_label("Entailment against the sum").click()
    page.get_by_label("Pair 1, score 1").fill("0.95")
    for text in ("Accuracy: 100.0%", "0.95 / 0.07 / 0.03", "0.10 / 0.70 / 0.20"):
        expect(steps).to_contain_text(text)
    page.get_by_label("logits", exact=True).click()
    expect(steps).to_contain_text("0.25 / 0.46 / 0.28")
    page.get_by_role("button", name="Reset").click()
    expect(steps).to_contain_text("0.90 / 0.07 / 0.03")
    choose(page, "The columns mean", "contradiction,neutral,entailment")
    expect(steps).to_contain_text("Accuracy: 50.0%")
    expect(page.locator("#metric-input b").first).to_have_text("contradiction")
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
    page.get_by_role("button", name="Get all pairs").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the pairs").click()
    assert len(download.value.path().read_text().splitlines()) == 30_001


def test_a_models_verdict_comes_with_its_warnings_and_goes_with_its_question(page):
    from_hub(MINILM)
    open_tab(page, "Run a model")
    answer, ask = page.locator("#pair-result"), page.get_by_role("button", name="Ask about this pair")
    ask.click()
    expect(answer).to_contain_text("The model says: entailment")
    choose(page, "The model's label order", "entailment,neutral,contradiction")
    expect(answer).to_be_empty()
    ask.click()
    expect(answer).to_contain_text("overrides the model's own")
    page.get_by_role("textbox", name="Premise").fill("word " * 200)
    expect(answer).to_be_empty()
    ask.click()
    expect(answer).to_contain_text("The premise has 999 characters")
    choose(page, "Model", "google/flan-t5-small")
    expect(page.get_by_label("The model's label order")).to_have_value("from the model")


def test_pasted_text_is_probed(page, large_pipeline):
    from_hub(MINILM)
    open_tab(page, "Run a model")
    text, result = page.get_by_label("Or set the traps in your own text"), page.locator("#run-result")
    text.fill(" ".join(PLAIN_SENTENCES))
    page.wait_for_timeout(1000)
    page.get_by_role("button", name="See which of its traps").click()
    expect(page.get_by_text("Trap and twin both right")).to_be_in_viewport()
    text.fill("/etc/hostname")
    expect(result).to_be_empty()
    page.get_by_role("button", name="See which of its traps").click()
    expect(result).to_contain_text("your text")


def test_a_run_can_be_stopped(page):
    from_hub(MINILM)
    open_tab(page, "Run a model")
    result, size = page.locator("#run-result"), page.get_by_label("number input for Pairs in the sample")
    size.fill("3000")
    page.wait_for_timeout(1000)
    page.get_by_role("button", name="Run on a sample").click()
    expect(page.locator("#run-result").get_by_text("Predicting").first).to_be_in_viewport()
    page.get_by_role("button", name="Stop").click()
    expect(result).to_contain_text("The run was stopped")
    size.fill("30")
    expect(result).to_be_empty()
    page.get_by_role("button", name="Run on a sample").click()
    expect(page.get_by_text("a sample of 30 pairs")).to_be_in_viewport()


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
    for name in ("Try the metric", "Explore", "Run a model"):
        open_tab(page, name)  # which fails if it hides in a menu
        check()
