"""What every plot shares: its file, its style and its fonts."""

import io
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from hans_errors import HansError, quote
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import for_terminal

_FONT = "DejaVu Sans"
_WIDTH = 6.3  # inches: the text of a two-column paper
# Colour, dashes and marker, which tell the lines apart in grey too.
LINE_LOOKS = (("#0072B2", "-", "o"), ("#E69F00", "--", "s"), ("#009E73", ":", "^"))
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "hans-eval",  # or its ids would be random
    "text.parse_math": False,
    "text.usetex": False,
}
_WITHOUT_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_styling = Lock()  # matplotlib's settings are the whole process's


def plot_format(path: StrPath) -> str:
    ending = Path(path).suffix[1:].lower()
    if ending not in ("png", "svg", "pdf"):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .png, .svg or .pdf.")
    return ending


def plot_output(path: StrPath, overwrite: bool) -> Output:
    plot_format(path)
    return Output(path, "a plot", overwrite)


@cache
def _font_with(character: str) -> str | None:
    """matplotlib's own font if that has it, or else any other that is installed."""
    from matplotlib import font_manager

    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name))
    usable = (font for font in fonts if font.style == "normal" and "Last Resort" not in font.name)
    return next(
        (font.name for font in usable if font_manager.get_font(font.fname).get_char_index(ord(character))), None
    )


def drawable(text: str) -> str:
    """With the code point of each character that no font has."""
    return "".join(
        char if char.isascii() or _font_with(char) else f"(U+{ord(char):04X})" for char in for_terminal(text)
    )


def undrawable(names: Iterable[str]) -> list[str]:
    """A warning, if no font has all their characters."""
    name = next((name for name in map(for_terminal, names) if drawable(name) != name), None)
    fix = "Install a font that has them, such as Noto Sans CJK, or give the system another name."
    return [f"No font has all characters of {quote(name)}, so the plot shows their code points. {fix}"] if name else []


def draw_plot(height: float, file_format: str, draw: Callable[[Any], None], text: str = "") -> bytes:
    """`text` is what it shows of a user's own."""
    import matplotlib
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    fonts = dict.fromkeys(
        [_FONT, *filter(None, (_font_with(character) for character in text if not character.isascii()))]
    )
    with _styling, matplotlib.rc_context(_STYLE | {"font.family": list(fonts)}):
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        draw(figure)
        figure.savefig(buffer, format=file_format, dpi=300, metadata=_WITHOUT_DATE[file_format])
    return buffer.getvalue()
