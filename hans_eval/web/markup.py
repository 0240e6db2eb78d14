"""Results, messages and tables as HTML. It needs no Gradio, so that the models' process starts sooner."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from hans_errors import Choice, Message
from hans_eval.common.terminal import for_terminal
from hans_eval.formats.result import Result, Wording, options_worded
from hans_eval.measures.run_warnings import NotSeeds

REPORT_FILE, FIGURES_FILE, TRAPS_FILE = "hans-report.html", "hans-report.json", "traps.csv"
_OWN_PAIRS = 'A file of pairs goes in "Upload your own pairs".'


class Shown(NamedTuple):
    html: str
    files: Mapping[str, str] = {}  # the text of each download, by its name


def _field(fields: Mapping[str, str], option: str, value: str) -> str:
    return f'"{fields[option]}"' + ("" if value in ("", "True", "False") else f" ({value})")


def naming(fields: Mapping[str, str]) -> Wording:
    """Name each option by its field's label. A fix that needs a field which the tab lacks cannot be followed here."""

    def word(message: Message) -> str:
        if isinstance(message, NotSeeds):
            return f'{message.problem} For a row each, choose "Different systems".'
        if not set(message.options) <= set(fields):
            possible = [choice for choice in message.choices if set(choice.options) <= set(fields)]
            message = Message(message.problem, "", possible)
            if not message.choices:
                return f"{message.problem} The command line has an option for that."
        worded = message.worded(lambda option, value: _field(fields, option, value))
        return f"{worded} {_OWN_PAIRS}" if "data" in message.options else worded

    return word


def message_html(text: str, kind: str = "error", fields: Mapping[str, str] | None = None) -> str:
    role = "alert" if kind == "error" else "note"
    worded = naming(fields or {})(Message(text))
    return f'<p class="hans-message {kind}" role="{role}">{escape(for_terminal(worded))}</p>'


def _choice_html(choice: Choice, fields: Mapping[str, str]) -> str:
    offer = naming(fields)(Message("", choices=[choice]))
    values = json.dumps({option: value if value is True else str(value) for option, value in choice.options.items()})
    button = f'<button type="button" data-choice="{escape(values)}">Use this</button>'
    return f"<li><span>{escape(for_terminal(offer))}</span>{button}</li>"


def refusal_html(refusal: Message, fields: Mapping[str, str]) -> str:
    """Each choice gets a line, with a button that fills in all of its fields."""
    if not refusal.choices or not set(refusal.options) <= fields.keys() - {"data"}:
        return message_html(refusal, fields=fields)
    problem, fix = (escape(for_terminal(part)) for part in (refusal.problem, naming(fields)(Message("", refusal.fix))))
    choices = "".join(_choice_html(choice, fields) for choice in refusal.choices)
    return f'<div class="hans-message error" role="alert">{problem}<ul class="hans-choices">{choices}</ul>{fix}</div>'


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell carries its heading, so that a phone can show a row as a card."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = ""
    for row in rows:
        cells = (f'<td data-name="{escape(name)}">{escape(cell)}</td>' for name, cell in zip(header, row))
        body += f"<tr>{''.join(cells)}</tr>"
    return f'<table class="hans-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def shown_result(result: Result, fields: Mapping[str, str], preface: str = "") -> Shown:
    with options_worded(naming(fields)):
        html = (preface and message_html(preface, "note")) + result._repr_html_(details=True)
        return Shown(html, {REPORT_FILE: result.render("html"), FIGURES_FILE: result.render("json", details=True)})
