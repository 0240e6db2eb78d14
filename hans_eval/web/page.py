"""The whole page, and how it is served."""

from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from hans_eval.web import explore_tab, metric_tab, model_tab, score_tab
from hans_eval.web.markup import message_html
from hans_eval.web.offered_sets import app_data
from hans_eval.web.uploads_only import UploadsOnly
from hans_eval.web.views import UPLOAD_LIMIT_MB, on_space, web_file

_TABS = {"Score": score_tab, "Try the metric": metric_tab, "Explore": explore_tab, "Run a model": model_tab}
_HOUR = 3600
_RELOADED = (
    "The page was loaded again, as it is after a network cut. Score and Run a model kept what you entered, and the "
    "other two tabs were reset. If a model was running, start it again: it goes on from where it was."
)

_INTRODUCTION = """
<h1>Is your NLI model right for the right reasons?</h1>
<p>A natural language inference (NLI) model says whether one sentence, the hypothesis, must be true if another, the
premise, is. That is <b>entailment</b>. Many models just match words, and miss that</p>
<p class="hans-pair"><span>The pilot was paid by the nurse.</span> <b>does not mean</b>
<span>The pilot paid the nurse.</span></p>
<p><b>HANS</b> (McCoy et al. 2019) has 30,000 pairs whose words match. Only half are entailed.</p>
"""


def build_page() -> gr.Blocks:
    page = gr.Blocks(title="HANS accuracy", fill_width=True, analytics_enabled=False, delete_cache=(_HOUR, _HOUR))
    with page:
        gr.HTML(_INTRODUCTION, elem_id="introduction", padding=False)
        if app_data().notice:
            notice = "The official HANS pairs could not be downloaded, so this page shows and runs generated ones."
            gr.HTML(message_html(f"{notice} Scores on them are not official HANS scores.", "note"), padding=False)
        gr.HTML(message_html(_RELOADED, "note"), elem_id="reloaded", padding=False)
        page.load(None, js="() => hansResume()")
        for title, tab in _TABS.items():
            with gr.Tab(title):
                tab.build(page)
    page.queue(max_size=100, api_open=False)
    return page


def _theme() -> Any:
    """System fonts, so that the page asks no other host for anything. Colours with a contrast of at least 4.5."""
    fonts: dict[str, Any] = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    theme = gr.themes.Default(primary_hue="blue", **fonts)
    hints = ["body_text_color_subdued", "input_placeholder_color"]
    hints += [f"block_{part}_text_color" for part in ("info", "label", "title")]
    colours = dict.fromkeys(hints, "*neutral_600") | {f"{name}_dark": "*neutral_300" for name in hints}
    for mode in ("", "_dark"):
        colours[f"button_primary_background_fill{mode}"] = "*primary_600"
        colours[f"button_primary_background_fill_hover{mode}"] = "*primary_700"
    return theme.set(**colours, link_text_color_dark="*primary_300", color_accent="*primary_600")


def launch_options() -> dict[str, Any]:
    return {
        "server_name": "0.0.0.0" if on_space() else "127.0.0.1",
        "share": False,
        "max_file_size": f"{UPLOAD_LIMIT_MB}mb",
        "app_kwargs": {"middleware": [Middleware(UploadsOnly)]},
        "ssr_mode": False,
        "footer_links": [],
        "theme": _theme(),
        "css": web_file("page.css") + web_file("score_form.css"),
        "head": f"<script>{web_file('page.js')}</script>",
    }
