"""Run the blocks of a page as a reader would, and hold what it shows against what they print."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```$")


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


def run_step(step, folder, smaller=(), statuses=(0,)):
    """Returns its output. That is kept in the folder, so a step that is unchanged is not run again there."""
    code = step.code
    for old, new in dict(smaller).items():
        code = code.replace(old, str(new))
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


def _words(line):
    return re.findall(r"[A-Za-z_]{2,}", line)


def shown_lines(step):
    return [line.strip() for line in step.shown.splitlines() if line.strip() not in ("", "...")]


def not_printed(step, printed):
    """The lines that the page shows, and that the output lacks."""
    lines = {line.strip() for line in printed.splitlines()}
    return [line for line in shown_lines(step) if line not in lines]


def share_of_words_printed(step, printed):
    """For a run on other data, whose figures and examples differ."""
    words, found = set(_words(step.shown)), set(_words(printed))
    return len(words & found) / len(words) if words else 1
