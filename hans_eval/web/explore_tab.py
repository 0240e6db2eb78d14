"""Browse and search the pairs."""

import math
from typing import Any

import gradio as gr

from hans_eval.data.pairs import Pair, tsv_lines
from hans_eval.data.subcases import HANS_SUBCASES, HEURISTIC_ASSUMPTIONS
from hans_eval.web.search import find_pairs
from hans_eval.web.views import LIVE, add_route, app_data, message_html, offer_file, table_html
from hans_scoring import LABELS

PAGE_SIZE = 30
_MAX_QUERY = 300
_ALL = ("all", "")


def _find(heuristic: str, label: str, subcase: str, query: str | None) -> list[Pair]:
    if len(query or "") > _MAX_QUERY:
        return []
    return find_pairs(app_data().pairs, query or "", heuristic=heuristic, label=label, subcase=subcase)


def _why_none(subcase: str, query: str | None) -> str:
    if len(query or "") > _MAX_QUERY:
        return f"The search is over the limit of {_MAX_QUERY} characters. Shorten it."
    about = [
        f"Every pair of {name} tests {heuristic.replace('_', ' ')}, and is {LABELS[gold]}."
        for name, heuristic, gold in zip(HANS_SUBCASES.names, HANS_SUBCASES.heuristics, HANS_SUBCASES.gold)
        if name == subcase
    ]
    return " ".join(["No pair matches.", *about, "Try fewer words or filters."])


def _pages(found: list[Pair]) -> int:
    return max(1, math.ceil(len(found) / PAGE_SIZE))


def _in_range(found: list[Pair], page: float | None) -> int:
    return int(min(max(1, page or 1), _pages(found)))


def _row(pair: Pair) -> list[str]:
    why = HANS_SUBCASES.explanations[pair.subcase]
    return [pair.premise, pair.hypothesis, pair.label, why, f"{pair.subcase}, {pair.pair_id}"]


def _page_html(found: list[Pair], number: int) -> str:
    summary = f"{len(found):,} {app_data().pairs.kind} pairs, page {number:,} of {_pages(found):,}."
    heuristics = {pair.heuristic for pair in found}
    if len(heuristics) == 1:
        summary += f" The shortcut under test: {HEURISTIC_ASSUMPTIONS[heuristics.pop()]}"
    header = ["Premise", "Hypothesis", "Gold label", "Why", "Subcase, id"]
    shown = found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    return message_html(summary, "note") + table_html(header, map(_row, shown))


def browse(heuristic: str, label: str, subcase: str, query: str | None, page: float | None = 1) -> str:
    found = _find(heuristic, label, subcase, query)
    return _page_html(found, _in_range(found, page)) if found else message_html(_why_none(subcase, query), "note")


def _current(
    heuristic: str, label: str, subcase: str, query: str | None, page: float | None, earlier: int
) -> list[Any]:
    """`earlier` stands for the pairs that were found before. The page stays for as long as they do."""
    found = _find(heuristic, label, subcase, query)
    number = _in_range(found, page) if _fingerprint(found) == earlier else 1
    html = _page_html(found, number) if found else message_html(_why_none(subcase, query), "note")
    turns = gr.Button(interactive=number > 1), gr.Button(interactive=number < _pages(found))
    return [html, gr.skip() if page in (number, None) else number, _fingerprint(found), *turns]


def _fingerprint(found: list[Pair]) -> int:
    return hash(tuple(pair.pair_id for pair in found))


def build() -> None:
    with gr.Row():
        heuristics = [(name.replace("_", " "), name) for name in HANS_SUBCASES.cells]
        heuristic = gr.Dropdown([_ALL, *heuristics], value="", label="Heuristic", min_width=150)
        label = gr.Dropdown([_ALL, *LABELS[:2]], value="", label="Gold label", min_width=150)
        subcase = gr.Dropdown([_ALL, *HANS_SUBCASES.names], value="", label="Subcase", min_width=280)
        query = gr.Textbox(label="Search", placeholder="words, a subcase or an id", max_lines=1, min_width=280)
    with gr.Row(elem_classes="hans-pager"):
        previous = gr.Button("Previous", interactive=False, min_width=0)
        page = gr.Number(1, label="Page", precision=0, container=False, min_width=0)
        following = gr.Button("Next", min_width=0)
    prepare = gr.Button("Get all pairs to predict on")
    download = gr.DownloadButton("Download the pairs (TSV)", visible=False, variant="primary")
    gr.HTML(
        "<small>To score a model, add its labels to that file in a column named <code>prediction</code>. Keep "
        "<code>pairID</code>, drop the parses to make it smaller, and upload it under Score.</small>",
        padding=False,
    )
    table = gr.HTML(browse("", "", "", ""), elem_id="explore-result", padding=False)

    inputs: list[Any] = [heuristic, label, subcase, query, page]
    shown = gr.State(_fingerprint(_find("", "", "", "")))
    outputs: list[Any] = [table, page, shown, previous, following]
    gr.on([field.change for field in inputs], _current, [*inputs, shown], outputs, **LIVE)
    for button, step in ((previous, -1), (following, 1)):
        button.click(None, page, page, js=f"(page) => (page || 1) + {step}")
    add_route("browse", browse, inputs, [table])

    def offer_pairs() -> tuple[Any, Any]:
        data = app_data().pairs
        return offer_file(download, f"{data.kind}-pairs.tsv", "".join(tsv_lines(data.pairs))), gr.Button(visible=False)

    prepare.click(offer_pairs, None, [download, prepare], api_visibility="private")
