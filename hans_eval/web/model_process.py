"""One process runs all visitors' jobs in turn. Unlike a thread, it can be stopped in a download or a long parse."""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Condition, Event, Thread
from typing import Any

from hans_errors import HansError
from hans_eval.web.markup import Shown, message_html

# Each waiting job takes one of Gradio's 40 workers, which the other tabs need too.
MAX_WAITING = 20
_START = "import sys; sys.path[:] = sys.argv[1:]; from hans_eval.web.model_jobs import serve; serve()"
_CRASHED = "The model's process ended without a result, perhaps for lack of memory. Try a smaller model."


@dataclass(eq=False)
class Job:
    request: Mapping[str, Any]
    progress: tuple[int, int] | None = None  # the pairs done, and their total
    shown: Shown | None = None  # which a stopped job lacks
    is_over: Event = field(default_factory=Event)


class ModelProcess:
    def __init__(self) -> None:
        self._changed = Condition()
        self._jobs: deque[Job] = deque()  # the first one is running, or is about to
        self._running: Job | None = None
        self._process: subprocess.Popen[str] | None = None
        Thread(target=self._run_each, daemon=True).start()

    def submit(self, request: Mapping[str, Any]) -> Job:
        with self._changed:
            if len(self._jobs) > MAX_WAITING:
                raise HansError(f"{MAX_WAITING} other runs are waiting. Try again in a few minutes.")
            self._jobs.append(job := Job(request))
            self._changed.notify()
        return job

    def jobs_before(self, job: Job) -> int:
        with self._changed:
            return self._jobs.index(job) if job in self._jobs else 0

    def stop(self, job: Job) -> None:
        """A job that is over stays as it is."""
        self._end(job, None, kill=True)

    def _end(self, job: Job, shown: Shown | None, kill: bool) -> None:
        with self._changed:
            if job not in self._jobs:
                return
            self._jobs.remove(job)
            if kill and job is self._running and self._process:
                self._process.kill()
                self._process = None
            job.shown = shown
            job.is_over.set()

    def _run_each(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs)
                job = self._running = self._jobs[0]
            try:
                shown = self._answer(job)
            except OSError:  # it could not be started, or was killed while it was asked
                shown = None
            self._end(job, shown or Shown(message_html(_CRASHED)), kill=shown is None)

    def _answer(self, job: Job) -> Shown | None:
        with self._changed:
            if job.is_over.is_set():
                return None
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-c", _START, *sys.path]
                self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            process = self._process
        assert process.stdin and process.stdout
        print(json.dumps(job.request), file=process.stdin, flush=True)
        for line in process.stdout:
            with suppress(json.JSONDecodeError):  # a kill can cut a line short
                reply = json.loads(line)
                if "shown" in reply:
                    return Shown(*reply["shown"])
                job.progress = tuple(reply["progress"])
        return None
