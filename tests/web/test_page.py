"""The page in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from hans_eval.web import score_tab
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.environments import ROOT
from tests.support.models import MINILM, from_hub
from tests.support.predictions import ACCURACY, ENTAILED, GOLD, OFFICIAL_LAYOUT, SCORES, lines, write

pytestmark = pytest.mark.slow
PHONE, LAPTOP = (390, 720), (1366, 625)
RIGHT = f"Accuracy {100 * ACCURACY:.1f}%"

# Each visible text whose contrast with what is behind it is below 4.5.
LOW_CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const paint = (layers) => {
    for (const [colour, alpha] of layers) { pen.globalAlpha = alpha; pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const linear = [...pen.getImageData(0, 0, 1, 1).data]
      .map((v) => v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const found = [];
  for (const element of document.querySelectorAll("body *")) {
    const own = [...element.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data).join("").trim();
    const text = element.placeholder || own;
    const box = element.getBoundingClientRect();
    if (!text || box.width < 2 || !element.checkVisibility({visibilityProperty: true, opacityProperty: true})) continue;
    if (element.closest(":disabled, [aria-hidden=true], .sr-only")) continue;
    let layers = [], opacity = 1;
    for (let at = element; at; at = at.parentElement) {
      layers.unshift([getComputedStyle(at).backgroundColor, 1]);
      opacity *= getComputedStyle(at).opacity;
    }
    layers.unshift(["white", 1]);
    const colour = getComputedStyle(element, element.placeholder ? "::placeholder" : null).color;
    const [behind, ink] = [paint(layers), paint([...layers, [colour, opacity]])];
    if (Math.max(behind / ink, ink / behind) < 4.5) found.push(text.slice(0, 40));
  }
  return found;
}"""
# Each cell or field that reaches past the window, or past the box that it is in.
CUT_OFF = """() => [...document.querySelectorAll("td, th, input, button, p")].filter((element) => {
  const edge = Math.min(innerWidth, element.closest("section")?.getBoundingClientRect().right ?? Infinity);
  return element.checkVisibility({visibilityProperty: true}) && !element.closest("[aria-hidden=true]")
    && element.getBoundingClientRect().right > edge + 1;
}).map((element) => element.innerText)"""


def upload(page, *paths):
    page.locator("#upload input[type=file]").last.set_input_files(paths)
    return page.locator("#score-result")


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


@pytest.mark.parametrize("framed", [False, True], ids=["alone", "in a frame"])
@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_results_and_errors_come_into_view(visit, tmp_path, size, framed):
    page = visit(size, framed)
    example = page.get_by_role("button", name="Word overlap")
    expect(example).to_be_in_viewport()
    for _ in range(2):
        example.click()
        expect(page.get_by_text("Accuracy 50.0%")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Download the figures")).to_be_in_viewport()
        page.wait_for_timeout(700)
    expect(page.locator("#score-result")).to_contain_text("always says entailment")
    expect(page.locator("#score-result .warning")).to_have_count(0)
    page.locator("#introduction").scroll_into_view_if_needed()
    upload(page, write(tmp_path, OFFICIAL_LAYOUT.replace("\nex810,", "\nex810,<b>"), "bad.csv"))
    expect(page.get_by_text('bad.csv, line 812: "<b>')).to_be_in_viewport(ratio=1)


def test_what_is_shown_belongs_to_the_current_inputs(page, tmp_path):
    result = upload(page, write(tmp_path, OFFICIAL_LAYOUT + "ex0,banana\n", "bad.csv"))
    expect(result).to_contain_text("banana")
    expect(upload(page, write(tmp_path, OFFICIAL_LAYOUT, "mended.csv"))).to_contain_text(RIGHT)
    expect(page.locator("#upload")).not_to_contain_text("bad")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the figures").click()
    assert json.loads(download.value.path().read_text())["metrics"]["accuracy"] == ACCURACY
    expect(result.get_by_text("ln_subject/object_swap").last).to_be_hidden()  # in a folded table

    page.locator("#upload").get_by_label("Clear").click()
    expect(page.get_by_role("button", name="Download the figures")).to_be_hidden()
    expect(result).to_be_empty()
    expect(upload(page, write(tmp_path, lines("{c},{n},{e}", "logit_0,logit_1,logit_2")))).to_contain_text(
        'give "Label order"'
    )
    choose(page, "Label order", "contradiction,neutral,entailment")
    expect(result).to_contain_text(RIGHT)


def test_several_files_are_seeds_or_systems_as_the_visitor_says(page, tmp_path):
    result = upload(page, write(tmp_path, OFFICIAL_LAYOUT, "mine.csv"), write(tmp_path, "\n".join(GOLD), "gold.txt"))
    expect(result).to_contain_text("Say above whether")
    page.get_by_label("Different systems").click()
    expect(result).to_contain_text("Highest overall: gold, 100.0%")
    page.get_by_label("Seeds of one recipe").click()
    expect(result).to_contain_text(f"Mean accuracy {50 * (1 + ACCURACY):.1f}%")


def test_a_file_of_p_entailment_leads_to_the_threshold(page, tmp_path):
    result = upload(page, write(tmp_path, lines("{e}")))
    expect(result).to_contain_text('give "Threshold" (0.5)')
    page.get_by_label("Threshold").fill("0.8")
    expect(result).to_contain_text(f"Accuracy {100 * ((SCORES[:, 0] >= 0.8) == ENTAILED).mean():.1f}%")


def test_every_option_that_reading_can_ask_for_has_a_field():
    sources = [
        ROOT / "hans_scoring.py",
        *ROOT.glob("hans_eval/predictions/*.py"),
        ROOT / "hans_eval/analysis/scores.py",
    ]
    asked = {name for path in sources for name in re.findall(r" <([a-z_]+)[=>]", path.read_text("utf-8"))}
    # The docstring of Message, resuming a run, and the groups of a user's own pairs, which the app does not take.
    assert asked - set(score_tab.FIELDS) == {"group_column"}


def test_the_metric_tab_reads_scores_and_columns_as_it_is_told(page):
    open_tab(page, "Try the metric")
    steps = page.locator("#metric-steps")
    expect(steps).to_contain_text("Accuracy: 75.0%")
    page.get_by_label("Entailment against the sum").click()
    page.get_by_label("Pair 1, score 1").fill("0.95")
    for text in ("Accuracy: 100.0%", "0.95 / 0.07 / 0.03", "0.10 / 0.70 / 0.20", "Row 1"):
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
    page.get_by_label("Premise").fill("word " * 200)
    expect(answer).to_be_empty()
    ask.click()
    expect(answer).to_contain_text("The premise has 999 characters")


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
    expect(page.get_by_text("Predicting").first).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(result).to_contain_text("The run was stopped")
    size.fill("30")
    expect(result).to_be_empty()
    page.get_by_role("button", name="Run on a sample").click()
    expect(page.get_by_text("a sample of 30 pairs")).to_be_in_viewport()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_every_tab_is_whole_and_readable(visit, tmp_path, scheme):
    page = visit(PHONE, scheme=scheme)

    def check():
        expect(page.locator(".pending")).to_have_count(0)
        page.wait_for_timeout(600)  # for fading in
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        assert (page.evaluate(CUT_OFF), page.evaluate(LOW_CONTRAST)) == ([], [])

    page.get_by_role("button", name="Label order and other options").click()
    check()
    result = upload(page, write(tmp_path, OFFICIAL_LAYOUT, "mine.csv"), write(tmp_path, "\n".join(GOLD), "gold.txt"))
    for kind, headline in (("Seeds of one recipe", "Mean accuracy"), ("Different systems", "Highest overall")):
        page.get_by_label(kind).click()
        expect(result).to_contain_text(headline)
        check()
    for name in ("Try the metric", "Explore", "Run a model"):
        open_tab(page, name)  # which fails if it hides in a menu
        check()
