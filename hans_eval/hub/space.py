"""The files of the Space, which also hosts the metric."""

import re
from collections.abc import Iterator
from pathlib import Path

from hans_eval.formats.markdown import markdown_block
from hans_eval.hub.load_from_package import SOURCE_ROOT
from hans_eval.hub.static_page import published_table, static_page
from hans_scoring import CITATION

_PACKAGE = Path(__file__).resolve().parents[1]
_SIBLINGS = ("hans_scoring.py", "hans_errors.py", "hans_inputs.py", "hans_decisions.py", "hans_doubts.py")
_METRIC_FILES = ("hans_accuracy.py", *_SIBLINGS, "LICENSE")
_APP_FILES = ("app.py", "hans_dataset.py", "requirements.txt")


def project_file(name: str) -> bytes:
    """A wheel keeps the project's loose files in `bundled`. A checkout and a Space have them at the root."""
    bundled = _PACKAGE / "hub" / "bundled" / name
    return (bundled if bundled.is_file() else SOURCE_ROOT / name).read_bytes()


def _card(static: bool) -> bytes:
    """The Space's settings are the project's own, from the top of its README."""
    settings = project_file("README.md").decode().replace("\r\n", "\n").partition("\n---\n")[0]
    body = Path(__file__).with_name("metric_card.md").read_text(encoding="utf-8")
    published = "\n".join(markdown_block(published_table()))
    card = f"{settings}\n---\n\n" + body.format(published=published, citation=CITATION)
    if static:
        card = re.sub(r"(?m)^(sdk_version|python_version): .*\n", "", card)
        card = card.replace("sdk: gradio", "sdk: static").replace("app_file: app.py", "app_file: index.html")
    return card.encode()


def _package_files() -> Iterator[str]:
    """The modules, and the files that their code names. So a stray file in the package is never published."""
    for folder in sorted(marker.parent for marker in _PACKAGE.rglob("__init__.py")):
        files = sorted(path for path in folder.iterdir() if path.is_file())
        code = "".join(path.read_text("utf-8") for path in files if path.suffix in (".py", ".jinja"))
        for path in files:
            is_named = any(f"{mark}{path.name}{mark}" in code for mark in "'\"")
            if is_named or (path.suffix == ".py" and path.stem.isidentifier()):
                yield path.relative_to(_PACKAGE.parent).as_posix()


def space_files(static: bool) -> dict[str, bytes]:
    files = {"README.md": _card(static)} | {name: project_file(name) for name in _METRIC_FILES}
    if static:
        return files | {"index.html": static_page().encode()}
    return files | {name: project_file(name) for name in (*_APP_FILES, *_package_files())}
