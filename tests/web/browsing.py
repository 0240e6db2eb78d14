"""What the browser tests share: window sizes, steps, and scripts that find flaws in a layout."""

LAPTOP, PHONE, SMALL_PHONE = (1280, 625), (390, 720), (320, 568)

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
    const textNodes = [...element.childNodes].filter((node) => node.nodeType === 3);
    const text = element.placeholder || textNodes.map((node) => node.data).join("").trim();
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
    && (element.getBoundingClientRect().right > edge + 1 || element.getBoundingClientRect().left < 0);
}).map((element) => element.innerText)"""
# Each cell, label or button whose text runs over its edge, and so over its neighbour.
OVERFLOWING = """() => [...document.querySelectorAll("td, th, label, button, .hans-scores b")].filter((element) =>
  element.checkVisibility({visibilityProperty: true}) && element.innerText.trim() && element.clientWidth > 1
    && element.scrollWidth > element.clientWidth + 1
).map((element) => element.innerText)"""
# Each name or figure of a system, and each name of a file, that takes more than one line.
BROKEN_NAMES = """() => [...document.querySelectorAll(
  ".stacked td:first-child, .grid .r, .heat th span, #file-names span"
)].filter((name) => {
  const range = document.createRange();
  range.selectNodeContents(name);
  return !name.children.length && range.getClientRects().length > 1;
}).map((name) => name.innerText)"""
# Each tooltip that is a key of Gradio's translations, such as common.upload.
UNTRANSLATED = r"""() => [...document.querySelectorAll("[title], [aria-label]")]
  .flatMap((element) => [element.title, element.ariaLabel]).filter((text) => /^[a-z_]+\.[a-z_.]+$/.test(text))"""
FLAWS = {
    "low contrast": LOW_CONTRAST,
    "cut off": CUT_OFF,
    "overflowing": OVERFLOWING,
    "broken names": BROKEN_NAMES,
    "untranslated": UNTRANSLATED,
}


def upload(page, *paths, button="Choose"):
    """By the button that starts with those words. Returns the result's place."""
    with getattr(page, "page", page).expect_file_chooser() as chooser:
        page.locator("#score-form button", has_text=button).click()
    chooser.value.set_files(paths)
    return page.locator("#score-result")


def option(page, label):
    """Its field, with the fold around it opened."""
    field = page.locator("#score-form").get_by_label(label, exact=True)
    if not field.is_visible():
        field.locator("xpath=ancestor::details/summary").click()
    return field


def clear(page):
    page.get_by_role("button", name="Clear files, text and options").click()


def choose(page, label, option):
    field = page.get_by_label(label, exact=True)
    field.click()
    page.locator(f"#{field.get_attribute('aria-controls')}").get_by_role("option", name=option).first.click()


def open_tab(page, *names):
    for name in names:
        page.get_by_role("tab", name=name).click()


def press(page, name):
    page.get_by_role("button", name=name).click()


def downloaded(page, button):
    with getattr(page, "page", page).expect_download() as download:
        press(page, button)
    return download.value.path().read_text("utf-8")


def type_over(field, text):
    """As a person does, and without Enter."""
    field.click()
    field.press("Control+a")
    field.press_sequentially(text)
