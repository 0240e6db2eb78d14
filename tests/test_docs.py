import re

import pytest

from hans_eval.cli import COMMANDS, main
from tests.support.environments import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        for title in re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.is_file() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_documented_flag_exists(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", " ")
    calls = re.findall(rf"hans-eval {command}\b[^`\n)]*", text)
    assert calls and set(re.findall(r"--[a-z-]+", " ".join(calls))) <= set(capsys.readouterr().out.split())
