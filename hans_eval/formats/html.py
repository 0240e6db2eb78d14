"""One self-contained HTML page, with no script and no outside resource."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from hans_eval.formats.document import Block, Document, Grid
from hans_eval.formats.wording import span
from hans_eval.measures.figures import percent


def _length(block: Block) -> int:
    if isinstance(block, Grid):
        return sum(len(rows) for _, rows in block.sections)
    return len(getattr(block, "rows", None) or getattr(block, "bars", ()))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "span": span,
        "kind": lambda block: type(block).__name__,
        "length_of": _length,
        "base64": lambda data: base64.b64encode(data).decode(),
    }
    return environment.get_template("report.html.jinja")


def to_html(document: Document, *, whole_page: bool = True) -> str:
    """Without `whole_page`, a fragment that takes its text colour from the notebook or app around it, and folds
    what is long.
    """
    return _template().render(document=document, whole_page=whole_page)
