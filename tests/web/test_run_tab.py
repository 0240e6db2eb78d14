"""The Run tab in a real browser: a click starts a run, and only its own fields or its visitor's leaving end it."""

import csv
import io
import re

import pytest
from playwright.sync_api import expect

import hans_eval
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.models import MINILM, from_hub
from tests.web.browsing import PHONE, choose, downloaded, open_tab, press, type_over

pytestmark = pytest.mark.slow
RUN, SIZE = "Run on a sample", "Pairs in the sample"


@pytest.fixture
def at_stand_in(visit):
    def arrive():
        page = visit(app="app_on_stand_in")
        open_tab(page, "Run a model")
        return page, page.locator("#run-result")

    return arrive


def run_typed(page, model):
    type_over(page.get_by_label("Model", exact=True), model)
    press(page, RUN)


def text_box(page, label):
    return page.get_by_role("textbox", name=re.compile(f"^{label}"))


def test_a_click_runs_the_name_that_was_just_typed(at_stand_in):
    page, result = at_stand_in()
    expected = {
        "owner/tiny-mnli": "a sample of 300 pairs",
        "owner/unknown": "Cannot load the model owner/unknown: there is no such folder, and no public model",
        "https://huggingface.co/owner/tiny-mnli/tree/main?library=transformers": "owner/tiny-mnli",
        "owner/gated": "it is gated. Accept its terms on the Hub",
        "hf.co/tiny-mnli": "a sample of 300 pairs",
        "https://example.org/owner/tiny-mnli": "not a Hub model",
        "tiny-mnli": "a sample of 300 pairs",
    }
    for name, text in expected.items():
        run_typed(page, name)
        expect(result).to_contain_text(text)
        assert all(len(failure) < 173 for failure in result.get_by_role("alert").all_inner_texts())
    choose(page, SIZE, "60")
    page.get_by_role("button", name=RUN).dblclick()
    expect(result).to_contain_text("a sample of 60 pairs")
    expect(page.locator(".toast-body")).to_have_count(0)


def test_a_slow_download_holds_up_nobody_once_it_is_stopped_or_left(at_stand_in, stand_in_hub):
    page, result = at_stand_in()

    def start_slow_download():
        stand_in_hub.downloading.clear()
        run_typed(page, "owner/slow")
        expect(result).to_contain_text("that includes its download")
        assert stand_in_hub.downloading.wait(90)

    start_slow_download()
    press(page, "Stop")
    expect(result).to_contain_text("The run was stopped")

    start_slow_download()
    other, others_result = at_stand_in()
    run_typed(other, "owner/tiny-mnli")
    expect(others_result).to_contain_text("Waiting for 1 other run.")
    page.reload()
    expect(others_result).to_contain_text("a sample of 300 pairs")
    expect(page.locator("#reloaded")).to_be_visible()
    expect(page.get_by_label("Model", exact=True)).to_have_value("owner/slow")

    start_slow_download()
    open_tab(page, "Your own pair")
    text_box(page, "Answer").press_sequentially(" More.")
    open_tab(page, "A test set")
    stand_in_hub.released.set()
    expect(result).to_contain_text("a sample of 300 pairs")


def test_a_result_goes_only_with_its_own_fields(at_stand_in, large_pipeline):
    page, result = at_stand_in()
    run_typed(page, "owner/tiny-mnli")
    expect(result).to_contain_text("a sample of 300 pairs")
    press(page, "Stop")
    page.get_by_label("Model", exact=True).click()
    page.keyboard.press("Tab")
    open_tab(page, "Traps in your text")
    text_box(page, "Your own text").press_sequentially("/etc/hostname")
    press(page, "See which traps")
    expect(page.locator("#probe-result")).to_contain_text("your text")
    open_tab(page, "A test set")
    expect(result).to_contain_text("a sample of 300 pairs")
    expect(page.get_by_role("button", name="Download the figures")).to_be_visible()

    choose(page, SIZE, "60")
    expect(result).to_be_empty()
    expect(page.get_by_role("button", name="Download the figures")).to_be_hidden()
    open_tab(page, "Traps in your text")
    expect(page.locator("#probe-result")).to_contain_text("your text")
    choose(page, "The model's label order", "entailment,neutral,contradiction")
    expect(page.locator("#probe-result")).to_be_empty()


def test_a_label_order_outlasts_a_reload_but_not_its_model(at_stand_in):
    page, _ = at_stand_in()
    order = page.get_by_label("The model's label order")
    for model in (MINILM, "google/flan-t5-small"):
        choose(page, "Model", model)
        expect(order).to_have_value("from the model")
        choose(page, "The model's label order", "contradiction,neutral,entailment")
        for _ in range(2):
            page.reload()
            expect(page.get_by_label("Model", exact=True)).to_have_value(model)
            page.wait_for_timeout(500)  # for the model's change to take effect
            expect(order).to_have_value("contradiction,neutral,entailment")
    choose(page, "The model's label order", "from the model")
    for model in (MINILM, "google/flan-t5-small"):
        choose(page, "Model", model)
        page.wait_for_timeout(500)
        expect(order).to_have_value("from the model")


def test_on_a_phone_a_run_shows_its_count_and_can_be_stopped_or_changed(visit, real_data):
    from_hub(MINILM)
    page = visit(PHONE)
    open_tab(page, "Run a model")
    result = page.locator("#run-result")
    choose(page, SIZE, "3000")
    press(page, RUN)
    expect(result.get_by_text(re.compile(r"Predicting: [\d,]+ of 3,000 pairs"))).to_be_in_viewport()
    press(page, "Stop")
    expect(result).to_contain_text("The run was stopped")
    press(page, RUN)
    expect(result.locator("progress")).to_be_visible()
    choose(page, SIZE, "30")
    expect(result).to_contain_text("since one of its fields changed")
    choose(page, "Set to run", "conjnli")
    press(page, RUN)
    expect(result.locator(".headline")).to_contain_text(re.compile("Three-way accuracy.*a sample of 30 pairs"))
    expect(result).to_contain_text("For conjnli, cite Saha")


def test_an_answers_unsupported_sentences_are_marked_with_their_evidence(page):
    from_hub(MINILM)
    open_tab(page, "Run a model", "Your own pair")
    result = page.locator("#pair-result")
    press(page, "Ask about this pair")
    expect(result.locator(".headline")).to_have_text(["The checker's verdict: unsupported"])
    expect(result.locator("mark b")).to_have_text(["40"])
    expect(result.locator("dd")).to_have_text([re.compile("lacks the number 40.*a fee of 25 euros")])
    expect(result.locator(".skipped").first).to_contain_text("Great question!")

    text_box(page, "Document").fill("The pilot slept. The nurse laughed.")
    expect(result).to_be_empty()
    text_box(page, "Answer").fill("The pilot was awake.")
    press(page, "Ask about this pair")
    expect(result.locator("[data-name=Contradiction]")).to_have_text(re.compile(r"9\d\.\d%"))
    text_box(page, "Question").fill("Did the nurse laugh?")
    text_box(page, "Answer").fill("Yes.")
    press(page, "Ask about this pair")
    expect(result.locator(".headline")).to_have_text(["The checker's verdict: supported"])
    choose(page, "The model's label order", "entailment,neutral,contradiction")
    press(page, "Ask about this pair")
    expect(result).to_contain_text("label order that you chose: entailment,neutral,contradiction")
    choose(page, "Model", "google/flan-t5-small")
    expect(page.get_by_label("The model's label order")).to_have_value("from the model")
    text_box(page, "Answer").fill("word " * 2000)
    press(page, "Ask about this pair")
    expect(result).to_contain_text("The answer has 9,999 characters")


def test_the_traps_lead_in_words_and_all_can_be_downloaded(page, large_pipeline):
    text = " ".join(PLAIN_SENTENCES)
    open_tab(page, "Run a model", "Traps in your text")
    text_box(page, "Your own text").fill(text)
    press(page, "See which traps")
    expected = hans_eval.probe(text, model=from_hub(MINILM), sample=600, progress=False)
    scored = expected.report.to_pandas()
    accepted = scored[(scored.gold_label == "non-entailment") & ~scored.correct]
    assert len(accepted) > 12

    first = page.locator("#probe-result section").first
    expect(first.locator("h2")).to_contain_text(f"The model fell for {len(accepted)} of {len(scored) // 2} traps")
    expect(first.locator(".pair").first).to_be_in_viewport()
    expect(first.locator(".pair").first).to_contain_text(re.compile(r"(is not|assert).*Given:.*It accepts:"))
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Download every trap"))))
    assert [(row["premise"], row["hypothesis"]) for row in rows] == list(zip(accepted.premise, accepted.hypothesis))
    assert page.locator("#probe-result .fold .pair").count() == len(accepted)
    assert not any("_" in title for title in page.locator("#probe-result .fold summary").all_inner_texts())
    chart = page.locator("#probe-result section", has_text="Trap and twin both right (traps)")
    assert chart.locator(".bars .track").count() == 1 + len(expected.kinds)
    titles = page.locator("#probe-result summary").all_inner_texts()
    assert len(set(titles)) == len(titles)
