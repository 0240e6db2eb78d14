import re

import pytest

from hans_eval.cli import main
from hans_eval.cli.usage import COMMANDS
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


def test_every_flag_is_explained_in_prose():
    text = "\n".join(page.read_text("utf-8") for page in PAGES if page.name != "CHANGELOG.md")
    explained = set(re.findall(r"--[a-z-]+", text))
    flags = {flag for command in COMMANDS.values() for group in command.groups.values() for flag in group.split()}
    assert flags - explained == set()


def test_the_readme_leads_to_every_guide():
    readme = (ROOT / "README.md").read_text("utf-8")
    guides = [*ROOT.glob("docs/*.md"), *ROOT.glob("docs/walkthroughs/*.md")]
    unlisted = {page.name for page in guides if f"({page.relative_to(ROOT).as_posix()})" not in readme}
    assert unlisted == {"index.md", "changelog.md"}


def test_the_code_that_contributors_are_shown_is_the_real_code():
    sources = "".join(
        path.read_text("utf-8") for ending in ("py", "toml") for path in ROOT.glob(f"hans_eval/**/*.{ending}")
    )
    page = (ROOT / "docs" / "reference" / "extending.md").read_text("utf-8")
    without_the_new_measure = re.sub(r"(?s)## A measure.*?\n## ", "", page)  # which test_measure_table.py runs
    blocks = re.findall(r"(?s)```\w+\n(.*?)```", without_the_new_measure)
    assert len(blocks) == 3 and all(block in sources for block in blocks)
