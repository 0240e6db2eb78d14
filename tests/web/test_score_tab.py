"""The Score tab in a real browser: its figure is for what the page shows, and what the visitor needs is in view."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

import hans_eval
from hans_eval.tables.raw_table import Content
from hans_eval.web.score_form_fields import FIELD_LABELS
from tests.support.own_pairs import counted, own_pairs, predicted
from tests.support.predictions import ACCURACY, ENTAILED, OFFICIAL_LAYOUT, SCORES, lines, write
from tests.web.browsing import LAPTOP, PHONE, SMALL_PHONE, clear, option, upload
from tests.web.scores import PAIRS, as_csv, in_view, scores_of, seed_file, share_right, top_label_accuracy

pytestmark = pytest.mark.slow
AS_DROPPED_FILE = """(text) => {
  const transfer = new DataTransfer();
  transfer.items.add(new File([text], "dropped.csv"));
  return transfer;
}"""
SHOWN_OPTIONS = """() => Object.fromEntries([...document.querySelectorAll("#options [name]")]
  .map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value])
  .filter(([, value]) => value))"""


@pytest.fixture(params=[(LAPTOP, False), (PHONE, True), (SMALL_PHONE, False)], ids=["1280", "390 in a frame", "320"])
def any_page(request, visit):
    return visit(*request.param)


def test_options_and_answers_belong_to_the_files_that_are_held(any_page, tmp_path):
    page, headline = any_page, any_page.locator("#score-result .headline")
    upload(page, seed_file(tmp_path, 1, as_csv))
    expect(headline).to_be_in_viewport()
    option(page, "Threshold").press_sequentially("0.9")
    strict = share_right(scores_of(1)[:, 0] >= 0.9)
    in_view(page.locator("#beside-field"), re.compile(f"Accuracy {strict}.*with threshold 0.9"))
    clear(page)
    expect(page.locator("#score-result")).to_have_text("")
    expect(page.get_by_role("button", name="Download the figures")).to_be_hidden()
    upload(page, seed_file(tmp_path, 2))
    in_view(headline, re.compile(f"Accuracy {top_label_accuracy(2)}.*pairs$"))

    option(page, "Id column").fill("pairID")
    expect(headline).to_contain_text("with ids in pairID")
    for count in (2, 3):
        upload(page, seed_file(tmp_path, count + 1), button="Add more")
        expect(page.locator("#files-held")).to_have_text(f"{count} files held:")
        expect(page.locator("#score-result")).to_contain_text(f"whether these {count} files are seeds or systems")
        in_view(page.locator("#several"))
        page.get_by_label("Seeds of one recipe").click()
        in_view(headline, re.compile(f"Mean accuracy {top_label_accuracy(*range(2, count + 2))}.*ids in pairID"))
    expect(page.locator("#file-names span")).to_have_text(["preds.csv", "preds (2).csv", "preds (3).csv"])
    page.get_by_label("Remove preds.csv").click()
    expect(page.get_by_label("Seeds of one recipe")).not_to_be_checked()
    upload(page, seed_file(tmp_path, 1))
    in_view(headline, f"Accuracy {top_label_accuracy(1)}")


def test_one_input_is_scored_and_what_it_lacks_is_in_view(any_page, tmp_path):
    page, headline = any_page, any_page.locator("#score-result .headline")
    pasted, beside = page.get_by_label("Or paste them"), page.locator("#beside-field")
    pasted.fill("pairID,prediction\nex0,<b>banana")
    in_view(beside, '"<b>banana"')
    upload(page, write(tmp_path, as_csv(scores_of(1)[:, ::-1]), "reversed.csv"))
    in_view(beside, '"Label order"')
    in_view(page.get_by_label("Label order", exact=True))
    option(page, "Label order").select_option("contradiction,neutral,entailment")
    in_view(headline, re.compile(f"Accuracy {top_label_accuracy(1)}.*label order .contradiction, neutral"))

    page.get_by_role("button", name="Word overlap").click()
    in_view(headline, "Accuracy 50.0%")
    expect(page.locator("#score-result .warning")).to_have_count(0)
    expect(pasted).to_have_value("pairID,prediction\nex0,<b>banana")
    page.get_by_role("button", name="Score the upload instead").click()
    in_view(headline, f"Accuracy {top_label_accuracy(1)}")

    pasted.fill("pairID,prediction\nex0,neutral\nex1,entailment")
    in_view(beside, 'give "Partial"')
    option(page, "Partial").check()
    in_view(headline, "Accuracy 50.0% ")
    expect(page.locator("#score-result h1")).to_contain_text("PARTIAL")
    pasted.press("Control+End")
    pasted.press_sequentially("\nex2,neutral")  # an edit, which keeps the options
    in_view(beside, "PARTIAL: pasted text. Accuracy 66.7% ")


def test_own_pairs_causes_and_a_chosen_threshold(any_page, tmp_path):
    page, headline = any_page, any_page.locator("#score-result .headline")
    result = upload(page, seed_file(tmp_path, 1, as_csv))
    expect(result).to_contain_text("What decides the outcome")
    option(page, "Most false entailments").fill("0.2")
    chosen = hans_eval.score(scores_of(1), data=PAIRS, label_order="e,n,c", max_false_entailment=0.2).chosen_threshold
    in_view(page.locator("#beside-field"), f"Use a threshold of {chosen.threshold}.")
    option(page, "Most false entailments").press("Enter")
    in_view(result.get_by_text("For at most 20% false entailments"), f"use a threshold of {chosen.threshold}.")

    frame = own_pairs()
    frame["prediction"] = said = predicted(frame)
    expected = counted(frame, said, "genre")
    words = {"entailment": "good", "neutral": "odd", "contradiction": "bad"}
    pairs_file = write(tmp_path, frame.replace({"label": words}).to_csv(index=False), "mine.csv")
    page.get_by_text("Pairs: HANS, or your own").click()
    upload(page, pairs_file, button="Upload your own pairs")
    upload(page, write(tmp_path, frame[["uid", "prediction"]].to_csv(index=False), "said.csv"))
    in_view(page.locator("#beside-field"), '"Gold labels"')
    option(page, "Gold labels").fill("good,odd,bad")
    option(page, "Group column").fill("genre")
    option(page, "Group column").press("Enter")
    in_view(headline, f"two-way accuracy {100 * expected['accuracy']:.1f}%")
    expect(result).to_contain_text("mine: said.csv")
    with getattr(page, "page", page).expect_download() as download:
        page.get_by_role("button", name="Download the figures").click()
    assert json.loads(download.value.path().read_text())["metrics"] == pytest.approx(expected)


def test_official_files_are_scored_and_a_message_names_its_field(page, tmp_path):
    expect(page.get_by_role("button", name="Word overlap")).to_be_in_viewport()
    result = page.locator("#score-result")
    dropped = page.evaluate_handle(AS_DROPPED_FILE, OFFICIAL_LAYOUT)
    page.locator("#upload").dispatch_event("drop", {"dataTransfer": dropped})
    expect(result).to_contain_text(f"Accuracy {100 * ACCURACY:.1f}%")
    upload(page, write(tmp_path, lines("{e}")))
    expect(result).to_contain_text('give "Score of" (entailment), "Threshold" (0.5)')
    option(page, "Threshold").fill("80%")
    expect(result).to_contain_text('Correct "Threshold"')
    option(page, "Threshold").fill("0.8")
    expect(result).to_contain_text(f"Accuracy {100 * ((SCORES[:, 0] >= 0.8) == ENTAILED).mean():.1f}%")


def test_no_figure_is_shown_while_an_upload_or_an_answer_has_failed(page, tmp_path):
    headline, status = page.locator("#score-result .headline"), page.locator("#form-status")
    upload(page, seed_file(tmp_path, 1))
    expect(headline).to_be_visible()
    upload(page, write(tmp_path, b"0" * (33 << 20), "big.txt"))
    in_view(status, "big.txt is over the limit of 32 MB")
    expect(headline).to_be_hidden()
    page.route("**/queue/join*", lambda route: route.fulfill(status=503, json={"detail": "Queue is full."}), times=1)
    upload(page, seed_file(tmp_path, 2))
    in_view(status, "The server did not answer")
    expect(headline).to_be_hidden()
    page.get_by_role("button", name="Score what is held").click()
    in_view(headline, f"Accuracy {top_label_accuracy(2)}")


class Visitor:
    """Takes random steps, and knows which options each input should have."""

    def __init__(self, page, folder, seed):
        self.page, self.folder, self.random = page, folder, random.Random(seed)
        self.input, self.options_of = None, {None: {}}
        self.files_made = 0

    @property
    def options(self):
        return self.options_of[self.input]

    def _start_input(self, name):
        self.options_of[name] = {} if self.input else self.options
        self.input = name

    def _upload(self, button):
        self.files_made += 1
        path = write(self.folder, as_csv(scores_of(self.files_made)), f"run{self.files_made}.csv")
        upload(self.page, path, button=button)
        expect(self.page.locator("#file-names")).to_contain_text(path.name)
        if button == "Choose":
            self._start_input("files")
        else:
            self.input = "files"

    def upload(self):
        self._upload("Choose")

    def add(self):
        self._upload("Add more" if self.page.locator("#add-files").is_visible() else "Choose")
        if self.page.locator("#several").is_visible():
            expect(self.page.locator("#several :checked")).to_have_count(0)
            self.page.get_by_label("Seeds of one recipe").click()

    def paste(self):
        self.page.get_by_label("Or paste them").fill(as_csv(scores_of(self.random.randrange(100, 200))))
        self._start_input("paste")

    def set_option(self):
        choices = [("threshold", "0.7"), ("collapse", "sum"), ("label_order", "neutral,entailment,contradiction")]
        name, value = self.random.choice([*choices, ("scores", "logits")])
        value = "" if name in self.options else value
        field = option(self.page, FIELD_LABELS[name])
        (field.fill if name == "threshold" else field.select_option)(value)
        self.options_of[self.input] = {key: given for key, given in (self.options | {name: value}).items() if given}

    def clear(self):
        if self.page.locator("#clear").is_visible():
            clear(self.page)
        self.input, self.options_of = None, {None: {}}

    def step(self):
        self.random.choice([self.upload, self.add, self.paste, self.clear, *[self.set_option] * 3])()


def headline_for_what_is_shown(page, folder):
    """None where `score` has nothing to score, or refuses."""
    sources = [folder / name for name in page.locator("#upload.scored #file-names span").all_inner_texts()]
    sources += [Content("text", box.input_value().encode()) for box in page.locator("#paste.scored textarea").all()]
    options = page.evaluate(SHOWN_OPTIONS)
    options |= {"threshold": float(options["threshold"])} if "threshold" in options else {}
    if not sources or {"threshold", "collapse"} <= set(options):
        return None
    return hans_eval.score(*sources, **options).render("markdown").split("\n\n")[1].strip("*")


@pytest.mark.may_warn("id2label", "constant guess")
def test_after_any_steps_the_headline_is_the_score_of_what_is_shown(page, tmp_path):
    visitor, figures = Visitor(page, tmp_path, seed=1), set()
    for _ in range(12):
        for _ in range(visitor.random.choice([1, 1, 3])):  # at times without waiting for an answer
            visitor.step()
        expect(page.locator("#form-status")).to_have_text("")
        assert page.evaluate(SHOWN_OPTIONS) == visitor.options
        expected = headline_for_what_is_shown(page, tmp_path)
        assert page.locator("#score-result .headline").all_text_contents() == ([expected] if expected else [])
        figures.add(expected)
    assert len(figures) > 4
