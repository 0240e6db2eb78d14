"""The Explore tab: browse, search and download the pairs of a set."""

import math
from html import escape
from typing import Any, NamedTuple

import gradio as gr

from hans_errors import HansError
from hans_eval.common.errors import DataUnavailableError, counted
from hans_eval.data.catalogue.entries import HANS
from hans_eval.data.catalogue.rows import label_names
from hans_eval.data.pairs import Pair, PairSet, tsv_lines
from hans_eval.data.subcases import HANS_SUBCASES, HEURISTIC_ASSUMPTIONS
from hans_eval.tables.write_rows import guarded_lines_in
from hans_eval.web.markup import message_html, table_html
from hans_eval.web.offered_sets import OFFERED_SETS, credit, offered_set
from hans_eval.web.search import find_pairs
from hans_eval.web.views import LIVE, add_route, cached_file, set_field
from hans_scoring import LABELS

PAGE_SIZE = 30
_MAX_QUERY = 300
_MAX_SHOWN = 600  # characters of a premise, which can be a whole web page
_ALL = ("all", "")
_NAMED_COLUMNS = {"id": "pair_id", "premise": "premise", "hypothesis": "hypothesis", "label": "label"}
_SAVE = "(file) => file && Object.assign(document.createElement('a'), {href: file.url, download: ''}).click()"


class Found(NamedTuple):
    name: str
    data: PairSet
    pairs: list[Pair]

    @property
    def pages(self) -> int:
        return max(1, math.ceil(len(self.pairs) / PAGE_SIZE))

    @property
    def fingerprint(self) -> int:
        return hash(tuple(pair.pair_id for pair in self.pairs))

    def in_range(self, page: float | None) -> int:
        return int(min(max(1, page or 1), self.pages))


def _find(name: str, heuristic: str, label: str, subcase: str, query: str | None) -> Found:
    """It refuses a search that finds nothing, and says why."""
    if len(query or "") > _MAX_QUERY:
        raise HansError(f"The search is over the limit of {_MAX_QUERY} characters. Shorten it.")
    data = offered_set(name)
    if pairs := find_pairs(data, query or "", heuristic=heuristic, label=label, subcase=subcase):
        return Found(name, data, pairs)
    about = [
        f"Every pair of {group} tests {tested.replace('_', ' ')}, and is {LABELS[gold]}."
        for group, tested, gold in zip(data.grouping.names, data.grouping.heuristics, data.grouping.gold)
        if group == subcase
    ]
    raise HansError(" ".join(["No pair matches.", *about, "Try fewer words or filters."]))


def _row(data: PairSet, pair: Pair) -> list[str]:
    premise = pair.premise if len(pair.premise) <= _MAX_SHOWN else f"{pair.premise[:_MAX_SHOWN]} [...]"
    if data.grouping.heuristics:
        return [premise, pair.hypothesis, pair.label, data.explanation(pair.subcase), f"{pair.subcase}, {pair.pair_id}"]
    return [premise, pair.hypothesis, pair.label, data.explanation(pair.subcase) or "-", pair.pair_id]


def _page_html(found: Found, number: int) -> str:
    data = found.data
    is_hans = bool(data.grouping.heuristics)
    pairs = counted(len(found.pairs), f"{data.kind if is_hans else found.name} pair")
    summary = f"{pairs}, page {number:,} of {found.pages:,}."
    heuristics = {pair.heuristic for pair in found.pairs}
    if is_hans and len(heuristics) == 1:
        summary += f" The shortcut under test: {HEURISTIC_ASSUMPTIONS[heuristics.pop()]}"
    header = ["Premise", "Hypothesis", "Gold label", *(("Why", "Subcase, id") if is_hans else ("Group", "Id"))]
    rows = (_row(data, pair) for pair in found.pairs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE])
    source = "" if data.kind == "generated" else f"<p><small>{escape(credit(found.name))}</small></p>"
    return message_html(summary, "note") + table_html(header, rows) + source


def browse(heuristic: str, label: str, subcase: str, query: str | None, page: float | None = 1) -> str:
    try:
        found = _find(HANS, heuristic, label, subcase, query)
    except HansError as error:
        return message_html(error.message, "note")
    return _page_html(found, found.in_range(page))


def _current(earlier: int, page: float | None, *filters: Any) -> list[Any]:
    """`earlier` stands for the pairs that were found before. The page stays for as long as they do."""
    try:
        found = _find(*filters)
    except HansError as error:
        html = message_html(error.message, "error" if isinstance(error, DataUnavailableError) else "note")
        return [html, gr.skip(), 0, gr.Button(visible=False), *(gr.Button(interactive=False) for _ in range(4))]
    number = found.in_range(page) if found.fingerprint == earlier else 1
    turns = [gr.Button(interactive=can_turn) for can_turn in (number > 1, number < found.pages) * 2]
    download = gr.Button(_download_label(found), visible=True)
    page_field = gr.skip() if page in (number, None) else number
    return [_page_html(found, number), page_field, found.fingerprint, download, *turns]


def _download_label(found: Found) -> str:
    return f"Download {counted(len(found.pairs), 'pair')}"


def _as_file(found: Found) -> tuple[str, str]:
    """Return `(file_name, text)`, with the pairs in the set's order."""
    by_id = {pair.pair_id: pair for pair in found.pairs}
    pairs = [by_id[pair.pair_id] for pair in found.data.pairs if pair.pair_id in by_id]
    if found.data.grouping.heuristics:
        return f"{found.data.kind}-pairs.tsv", "".join(tsv_lines(pairs))
    records = ({title: getattr(pair, field) for title, field in _NAMED_COLUMNS.items()} for pair in pairs)
    return f"{found.name}-pairs.csv", "".join(guarded_lines_in("csv", list(_NAMED_COLUMNS), records))


def _filters_of(name: str) -> list[Any]:
    try:
        groups = offered_set(name).grouping.groups
    except DataUnavailableError:  # which the list of pairs reports
        groups = []
    labels: list[Any] = [_ALL, *label_names(OFFERED_SETS[name])]
    noun = "Subcase" if name == HANS else "Group"
    return [
        gr.Dropdown(value="", visible=name == HANS),
        gr.Dropdown(labels, value=""),
        gr.Dropdown([_ALL, *groups], value="", label=noun, visible=bool(groups)),
    ]


def build(_: gr.Blocks) -> None:
    first = _find(HANS, "", "", "", "")
    with gr.Row():
        name = set_field("Set", "explore-set")
        query = gr.Textbox(label="Search", placeholder="words, a group or an id", max_lines=1, min_width=280)
    with gr.Row():
        heuristics = [(name.replace("_", " "), name) for name in HANS_SUBCASES.cells]
        heuristic = gr.Dropdown([_ALL, *heuristics], value="", label="Heuristic", min_width=150)
        label = gr.Dropdown([_ALL, *LABELS[:2]], value="", label="Gold label", min_width=150)
        subcase = gr.Dropdown([_ALL, *HANS_SUBCASES.names], value="", label="Subcase", min_width=280)
    download = gr.Button(_download_label(first))
    gr.HTML(
        "<small>To score a model, add its labels to that file in a column named <code>prediction</code>, and upload it "
        'under Score. There, choose the set under "Pairs", and "Partial" if you filtered it.<br>'
        'In a search, a whole word finds only itself: "doctor" does not find "doctors", but "docto" does.</small>',
        padding=False,
    )
    with gr.Row(elem_classes="hans-pager", elem_id="explore-pager"):
        previous = gr.Button("Previous", interactive=False, min_width=0)
        page = gr.Number(1, label="Page", precision=0, container=False, min_width=0)
        following = gr.Button("Next", min_width=0)
    table = gr.HTML(_page_html(first, 1), elem_id="explore-result", padding=False)
    with gr.Row(elem_classes="hans-pager"):
        below = [gr.Button("Page before", interactive=False, min_width=0), gr.Button("Page after", min_width=0)]

    filters: list[Any] = [name, heuristic, label, subcase, query]
    shown = gr.State(first.fingerprint)
    inputs: list[Any] = [shown, page, *filters]
    outputs: list[Any] = [table, page, shown, download, previous, following, *below]
    new_set = name.change(_filters_of, name, [heuristic, label, subcase], **LIVE)
    # For a moment, a filter still has a value of the earlier set, which Gradio's own check would show as an error.
    unchecked: dict[str, Any] = LIVE | {"preprocess": False}
    new_set.then(_current, inputs, outputs, **unchecked)
    gr.on([field.change for field in (page, *filters[1:])], _current, inputs, outputs, **unchecked)
    for button, step in zip((previous, following, *below), (-1, 1, -1, 1)):
        button.click(None, page, page, js=f"(page) => (page || 1) + {step}")
    gr.on(
        [button.click for button in below], None, js="() => document.getElementById('explore-pager').scrollIntoView()"
    )
    add_route("browse", browse, [heuristic, label, subcase, query, page], [table])

    file = gr.File(visible=False)
    made = download.click(lambda *values: cached_file(file, *_as_file(_find(*values))), filters, file, **LIVE)
    made.success(None, file, js=_SAVE)
