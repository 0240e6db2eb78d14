"""The Score tab's form in a real browser: nothing that was entered is lost, and each refusal can be settled."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.own_pairs import counted, own_pairs, predicted
from tests.support.predictions import ACCURACY, GOLD, OFFICIAL_LAYOUT, write
from tests.web.browsing import PHONE, clear, open_tab, option, press, upload
from tests.web.scores import as_csv, as_labels, in_view, scores_of, seed_file, share_right, top_label_accuracy

pytestmark = pytest.mark.slow


def test_more_files_leave_the_options_as_they_are(page, tmp_path):
    headline = page.locator("#score-result .headline")
    strict = f"Accuracy {share_right(scores_of(1)[:, 0] >= 0.9)}"
    upload(page, seed_file(tmp_path, 1, as_csv))
    option(page, "Threshold").press_sequentially("0.9")
    option(page, "Label order").select_option("entailment,neutral,contradiction")
    expect(headline).to_contain_text(strict)
    upload(page, seed_file(tmp_path, 2, as_csv), button="Add more")
    page.get_by_label("Remove preds (2).csv").click()
    expect(headline).to_contain_text(strict)
    expect(option(page, "Label order")).to_have_value("entailment,neutral,contradiction")


def test_a_long_paste_is_held_as_a_file(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    box, headline = page.get_by_label("Or paste them"), page.locator("#score-result .headline")
    box.press_sequentially("old")
    page.evaluate("(text) => navigator.clipboard.writeText(text)", OFFICIAL_LAYOUT)
    for keys in ("Control+a", "Control+v"):
        box.press(keys)
    expect(headline).to_contain_text(f"Accuracy {ACCURACY:.1%}")
    expect(page.locator("#long-paste")).to_contain_text("pasted text (lines: 30,001)")
    box.press("Control+a")
    expect(box).to_have_value("")
    page.get_by_label("Remove pasted text").click()
    expect(page.locator("#score-result")).to_have_text("")
    box.press("Control+v")
    expect(headline).to_contain_text(f"Accuracy {ACCURACY:.1%}")
    box.fill(as_csv(scores_of(1)))
    expect(headline).to_contain_text(f"Accuracy {top_label_accuracy(1)}")
    expect(page.locator("#long-paste")).to_be_empty()


def test_the_set_and_its_encoding_outlast_the_predictions(page, tmp_path):
    title = page.locator("#score-result h1")
    option(page, "Pairs").select_option("generated")
    option(page, "Encoding").fill("cp1252")
    for name in ("first.txt", "second.txt"):
        upload(page, write(tmp_path, "\n".join(GOLD), name))
        expect(title).to_contain_text(re.compile(f"not the official set.*{name}"))
    expect(option(page, "Encoding")).to_have_value("cp1252")


def test_options_that_are_set_during_an_upload_are_its_own(page, tmp_path):
    headline, waiting = page.locator("#score-result .headline"), []
    upload(page, seed_file(tmp_path, 1, as_csv))
    option(page, "Id column").fill("pairID")
    expect(headline).to_contain_text("with ids in pairID")
    page.route("**/upload*", lambda route: waiting.append(route), times=1)
    upload(page, seed_file(tmp_path, 2, as_csv))
    expect(option(page, "Id column")).to_have_value("")
    option(page, "Threshold").fill("0.9")
    expect(page.locator("#form-status")).to_contain_text("Uploading")
    waiting[0].continue_()
    expect(headline).to_contain_text(re.compile(f"Accuracy {share_right(scores_of(2)[:, 0] >= 0.9)}.*threshold 0.9"))


def test_whoever_mends_a_pasted_label_stays_in_the_box(visit):
    page = visit(PHONE)
    box, beside = page.get_by_label("Or paste them"), page.locator("#paste #beside-field")
    box.fill(as_labels(scores_of(1)) + "xx")
    in_view(beside, 'xx" is not an NLI label')
    box.press("Control+End")
    box.press("Backspace")
    in_view(beside, re.compile('[^x]x" is not an NLI label'))
    expect(box).to_be_in_viewport()
    box.press("Backspace")
    in_view(beside, f"Accuracy {top_label_accuracy(1)}")


def test_a_refusal_names_the_pairs_that_are_still_held(page, tmp_path):
    page.get_by_text("Pairs: HANS, or your own").click()
    upload(page, write(tmp_path, own_pairs().to_csv(index=False), "mine.csv"), button="Upload your own pairs")
    upload(page, seed_file(tmp_path, 1))
    expect(page.locator("#beside-field")).to_contain_text('press "Remove your pairs"')
    press(page, "Remove your pairs")
    expect(page.locator("#score-result .headline")).to_contain_text(f"Accuracy {top_label_accuracy(1)}")


def test_a_file_of_ones_own_pairs_is_led_to_its_place_and_one_click_settles_it(visit, tmp_path):
    page = visit(PHONE)
    beside, headline = page.locator("#beside-field"), page.locator("#score-result .headline")
    frame = own_pairs()
    frame["prediction"] = said = predicted(frame)
    numbered = frame.replace({"label": {"entailment": "1", "neutral": "0", "contradiction": "0"}})
    pairs_file = write(tmp_path, numbered.rename(columns={"premise": "passage_text"}).to_csv(index=False), "plain.csv")
    upload(page, pairs_file)
    in_view(beside, '"Upload your own pairs"')
    assert "HANS data" not in beside.inner_text()
    in_view(page.get_by_role("button", name="Upload your own pairs"))
    upload(page, pairs_file, button="Upload your own pairs")
    right_choice = beside.locator("li", has_text=re.compile(r'"1" means entailment.*\(passage_text\)'))
    expect(right_choice).to_be_visible()

    page.get_by_text("Pairs: plain.csv").click()
    folded_away = page.locator("#score-result li", has_text=right_choice.locator("span").text_content())
    folded_away.get_by_role("button", name="Use this").click()
    in_view(headline, f"{counted(frame, said, 'genre')['accuracy']:.1%}")
    expect(option(page, "Premise column")).to_have_value("passage_text")
    expect(option(page, "Gold labels")).to_have_value("non-entailment,entailment")


def test_arrow_keys_pass_over_label_orders_without_scoring(visit, tmp_path):
    page = visit(PHONE)
    beside, headline = page.locator("#beside-field"), page.locator("#score-result .headline")
    upload(page, write(tmp_path, as_csv(scores_of(1)[:, ::-1]), "reversed.csv"))
    in_view(beside, '"Label order"')
    order = option(page, "Label order")
    expect(order.locator(":checked")).to_have_text("not set")
    for _ in range(3):
        order.press("ArrowDown")
        page.wait_for_timeout(700)
        in_view(beside, "Press Enter to score")
        expect(order).to_be_in_viewport()
        expect(headline).to_be_hidden()
    expect(order).to_have_value("contradiction,neutral,entailment")
    order.press("Enter")
    in_view(headline, f"Accuracy {top_label_accuracy(1)}")


def test_each_system_can_have_its_own_label_order(page, tmp_path):
    files = {"usual.csv": scores_of(1), "reversed.csv": scores_of(2)[:, ::-1]}
    result = upload(page, *(write(tmp_path, as_csv(scores), name) for name, scores in files.items()))
    page.get_by_label("Different systems").click()
    expect(page.locator("#beside-field")).to_contain_text("reversed.csv")
    page.get_by_label("Label order of reversed.csv").select_option("contradiction,neutral,entailment")
    for name, seed in (("usual", 1), ("reversed", 2)):
        expect(result.locator("tr", has_text=name).first).to_contain_text(top_label_accuracy(seed).rstrip("%"))


def test_one_click_gives_one_system_its_own_label_order(page, tmp_path):
    files = {"usual.csv": scores_of(1), "a=b.v2.csv": scores_of(2)[:, ::-1]}
    result = upload(page, *(write(tmp_path, as_csv(scores), name) for name, scores in files.items()))
    option(page, "Label order").select_option("entailment,neutral,contradiction")
    page.get_by_label("Different systems").click()
    page.locator("#beside-field li", has_text="a=b.v2=").get_by_role("button", name="Use this").click()
    for name, seed in (("usual", 1), ("a=b.v2", 2)):
        expect(result.locator("tr", has_text=name).first).to_contain_text(top_label_accuracy(seed).rstrip("%"))
    expect(page.get_by_label("Label order of a=b.v2.csv")).to_have_value("contradiction,neutral,entailment")


def test_a_network_cut_loses_nothing_and_is_told(page, tmp_path):
    headline, note = page.locator("#score-result .headline"), page.locator("#reloaded")
    open_tab(page, "Run a model", "Your own pair")
    answer = page.get_by_role("textbox", name=re.compile("^Answer Or"))
    answer.fill("Typed before.")
    open_tab(page, "Score")
    page.get_by_label("Or paste them").fill("pairID,prediction\nex0,neutral")
    upload(page, seed_file(tmp_path, 1, as_csv))
    expect(headline).to_be_visible()
    expect(note).to_be_hidden()

    page.context.set_offline(True)
    option(page, "Threshold").press_sequentially("0.9")
    expect(page.get_by_text("Connection to the server was lost")).to_be_visible()
    open_tab(page, "Run a model")
    answer.press_sequentially("And during. ")
    typed = answer.input_value()
    with page.expect_navigation():
        page.context.set_offline(False)
    expect(note).to_contain_text("Score and Run a model kept what you entered, and the other two tabs were reset")
    expect(answer).to_have_value(typed)
    open_tab(page, "Score")
    expect(headline).to_contain_text(f"Accuracy {share_right(scores_of(1)[:, 0] >= 0.9)}")
    expect(page.get_by_label("Or paste them")).to_have_value("pairID,prediction\nex0,neutral")
    clear(page)
    page.reload()
    open_tab(page, "Score")
    press(page, "Word overlap")
    expect(page.locator("#file-names li")).to_have_count(0)
