"""Browse and search the pairs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import gradio as gr

from hans_eval.data.pairs import Pair, tsv_lines
from hans_eval.data.subcases import HANS_SUBCASES, HEURISTIC_ASSUMPTIONS
from hans_eval.web.views import app_data, message_html, offer_file, table_html
from hans_scoring import LABELS

PAGE_SIZE = 30
_MAX_QUERY = 200
_ALL = ("all", "")


def find_pairs(pairs: Iterable[Pair], text: str = "", **fields: str | None) -> list[Pair]:
    """Pairs that have every word of `text`, or its id, and the given value in each field that has one."""
    wanted = [(field, value) for field, value in fields.items() if value]
    words = text.lower().split()

    def matches(pair: Pair) -> bool:
        sentences = f"{pair.premise} {pair.hypothesis}".lower()
        return all(word in sentences or word == pair.pair_id for word in words)

    return [pair for pair in pairs if all(getattr(pair, field) == value for field, value in wanted) and matches(pair)]


def _interleaved(pairs: list[Pair]) -> list[Pair]:
    """One of each subcase in turn, since the data's first thousand rows are all alike."""
    seen: Counter[str] = Counter()

    def turn(pair: Pair) -> int:
        seen[pair.subcase] += 1
        return seen[pair.subcase]

    return sorted(pairs, key=turn)


def browse(heuristic: str, label: str, subcase: str, query: str | None, page: float | None = 1) -> str:
    data = app_data().pairs
    found = find_pairs(data.pairs, (query or "")[:_MAX_QUERY], heuristic=heuristic, label=label, subcase=subcase)
    if not found:
        return message_html("No pair matches. Try fewer words or filters.", "note")
    pages = math.ceil(len(found) / PAGE_SIZE)
    number = int(min(max(1, page or 1), pages))
    summary = f"{len(found):,} {data.kind} pairs, page {number:,} of {pages:,}."
    if len(heuristics := {pair.heuristic for pair in found}) == 1:
        summary += f" The shortcut under test: {HEURISTIC_ASSUMPTIONS[heuristics.pop()]}"
    rows = (
        [
            pair.premise,
            pair.hypothesis,
            pair.label,
            data.grouping.explanations[pair.subcase],
            f"{pair.subcase}, {pair.pair_id}",
        ]
        for pair in _interleaved(found)[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
    )
    return message_html(summary, "note") + table_html(
        ["Premise", "Hypothesis", "Gold label", "Why", "Subcase, id"], rows
    )


def _narrow_subcases(heuristic: str, label: str) -> Any:
    kinds = zip(HANS_SUBCASES.names, HANS_SUBCASES.heuristics, HANS_SUBCASES.gold)
    names = [name for name, own, gold in kinds if heuristic in ("", own) and label in ("", LABELS[gold])]
    return gr.Dropdown(choices=[_ALL, *names], value="")


def build() -> None:
    with gr.Row():
        heuristic = gr.Dropdown(
            [_ALL, *((h.replace("_", " "), h) for h in HANS_SUBCASES.cells)], value="", label="Heuristic"
        )
        label = gr.Dropdown([_ALL, *LABELS[:2]], value="", label="Gold label")
        subcase = gr.Dropdown([_ALL, *HANS_SUBCASES.names], value="", label="Subcase")
        query = gr.Textbox(label="Search", placeholder="words, or an id", max_length=_MAX_QUERY)
        page = gr.Number(1, label="Page", precision=0, min_width=90)
    prepare = gr.Button("Get all pairs to predict on")
    download = gr.DownloadButton("Download the pairs (TSV)", visible=False, variant="primary")
    table = gr.HTML(browse("", "", "", ""), elem_id="explore-result", padding=False)

    filters = [heuristic, label, subcase, query]
    quiet: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
    gr.on(
        [heuristic.input, label.input], _narrow_subcases, [heuristic, label], subcase, api_visibility="private", **quiet
    ).then(lambda *chosen: (browse(*chosen), 1), filters, [table, page], api_visibility="private", **quiet)
    gr.on(
        [subcase.input, query.change],
        lambda *chosen: (browse(*chosen), 1),
        filters,
        [table, page],
        api_visibility="private",
        **quiet,
    )
    page.input(browse, [*filters, page], table, api_name="browse", **quiet)

    def offer_pairs() -> tuple[Any, Any]:
        data = app_data().pairs
        return offer_file(download, f"{data.kind}-pairs.tsv", "".join(tsv_lines(data.pairs))), gr.Button(visible=False)

    prepare.click(offer_pairs, None, [download, prepare], api_visibility="private")
