"""Run the blocks of a page as a reader would, and hold what it shows against what they print."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```$")
_CUT = re.compile(r"(?m)^\.\.\.$")
# With its sign, and a table's marks for the best and for a significant one.
_FIGURE = re.compile(r"\[?[<>+-]?\d+(?:[.,]\d+)*\]?\*?")


class Step(NamedTuple):
    language: str
    code: str
    shown: str  # all the text blocks between it and the next step

    @property
    def file_name(self):
        """A block of Python that opens with its name is saved, and any other is run."""
        named = re.match(r"# (\w+\.py)\n", self.code)
        return named and named[1]


def steps_of(page):
    steps = []
    for language, code in _BLOCK.findall(page.read_text("utf-8")):
        if language == "text":
            steps[-1] = steps[-1]._replace(shown=steps[-1].shown + code)
        elif language != "bibtex":
            assert language in ("sh", "python"), f"a block of {language} would never run"
            steps.append(Step(language, code, ""))
    return steps


def replaced(text, replacements):
    for old, new in dict(replacements).items():
        text = text.replace(old, str(new))
    return text


def run_step(step, folder, smaller=(), statuses=(0,)):
    """Returns its output. That is kept in the folder, so a step that is unchanged is not run again there."""
    code = replaced(step.code, smaller)
    if step.file_name:
        (folder / step.file_name).write_text(code)
        return ""
    kept = folder / ".printed" / hashlib.sha256(code.encode()).hexdigest()[:12]
    if not kept.exists():
        command = ["bash", "-ec", code] if step.language == "sh" else [sys.executable, "-c", code]
        environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode in statuses and "Traceback" not in done.stderr, code + done.stdout + done.stderr
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(done.stdout + done.stderr)
    return kept.read_text()


def shown_lines(step):
    return [line.strip() for line in step.shown.splitlines() if line.strip() not in ("", "...")]


def not_printed(step, printed):
    """The lines that the page shows, and that the output lacks."""
    lines = {line.strip() for line in printed.splitlines()}
    return [line for line in shown_lines(step) if line not in lines]


def _wording(text, varying):
    """As one line, since a figure's width moves the line breaks, and with # for each figure."""
    text = re.sub(r"-{2,}", "-", _FIGURE.sub("#", " ".join(text.split())))
    for pattern, replacement in varying.items():
        text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def wording_not_printed(shown, printed, varying=()):
    """For a run on other data: the passages whose words the output lacks, or has in another order.

    A passage is the lines between two cuts. `varying` maps a pattern for words that depend on the data to what replaces
    them, both on the page and in the output. It sees # for each figure, and no line breaks.
    """
    rest, missing = f" {_wording(printed, dict(varying))} ", []
    for passage in _CUT.split(shown):
        if words := _wording(passage, dict(varying)):
            _, found, after = rest.partition(f" {words} ")
            if found:
                rest = f" {after}"
            else:
                missing.append(passage.strip())
    return missing
