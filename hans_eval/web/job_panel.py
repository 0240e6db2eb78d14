"""The button, progress and result of one job of the Run tab.

A job and its result belong to a question: the values that its fields had at the click. They go only when those values
differ. An event alone means nothing, since a field reports a change after the very click that left it.
"""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gradio as gr

from hans_errors import HansError
from hans_eval.common.errors import counted
from hans_eval.web.markup import Shown, message_html
from hans_eval.web.model_process import Job, ModelProcess
from hans_eval.web.views import LIVE, ResultView, add_route

_POLL_SECONDS = 0.3
_STOPPED = "The run was stopped."
_CHANGED = "The run was stopped, since one of its fields changed. Start it again."
_LOADING = "Loading the model. The first time, that includes its download."
# Requests can overtake each other, so each carries the moment at which the browser read the fields.
_WITH_MOMENT = "(_, ...others) => [performance.now(), ...others]"


@dataclass
class _Asked:
    """What one visitor last asked in one panel."""

    moment: float = 0
    question: tuple[Any, ...] | None = None
    job: Job | None = None
    was_cut_short: bool = False  # by a change of its fields

    @property
    def is_running(self) -> bool:
        return self.job is not None and not self.job.is_over.is_set()


def _status_html(job: Job, jobs_before: int) -> str:
    if jobs_before:
        text, bar = f"Waiting for {counted(jobs_before, 'other run')}.", ""
    elif job.progress is None:
        text, bar = _LOADING, ""
    else:
        done, total = job.progress
        text, bar = f"Predicting: {done:,} of {counted(total, 'pair')}", f' value="{done}" max="{total}"'
    return f'<label class="hans-progress" role="status">{text}<progress{bar}></progress></label>'


class JobPanel:
    def __init__(
        self,
        process: ModelProcess,
        label: str,
        fields: Sequence[Any],
        make_request: Callable[..., Mapping[str, Any]],
        view: Callable[[], ResultView],
    ) -> None:
        """`make_request` gets the fields' values, and may refuse them."""
        self._process = process
        self._make_request = make_request
        with gr.Row(elem_classes="hans-start"):
            start = gr.Button(label, variant="primary", scale=3, min_width=200)
            stop = gr.Button("Stop", min_width=80)
        self._view = view()

        asked = gr.State(_Asked())
        inputs, outputs = [gr.Number(visible=False), asked, *fields], self._view.outputs
        # Gradio's own checks would put up a raw error, where `make_request` gives a clear one.
        event: dict[str, Any] = LIVE | {"js": _WITH_MOMENT, "concurrency_limit": None, "preprocess": False}
        start.click(None, js="() => hansKeep('ran', true)")  # first, since a click's later listeners wait for the run
        every_click: dict[str, Any] = event | {"trigger_mode": "multiple"}
        running = start.click(self._start, inputs, outputs, **every_click)
        gr.on([field.change for field in fields], self._withdraw_if_changed, inputs, outputs, **event)
        checked = running.then(self._withdraw_if_changed, inputs, outputs, **event)
        checked.then(None, js=f"() => hansReveal(document.getElementById('{self._view.element_id}'))")
        stop.click(self._stop, asked, **LIVE)

    def _stop(self, asked: _Asked) -> None:
        if asked.job:
            self._process.stop(asked.job)

    def _withdraw(self, asked: _Asked) -> None:
        job, asked.job, asked.question = asked.job, None, None
        if job:
            self._process.stop(job)

    def _withdraw_if_changed(self, moment: float, asked: _Asked, *question: Any) -> Any:
        if moment < asked.moment or question == asked.question:
            return gr.skip()
        asked.was_cut_short |= asked.is_running
        self._withdraw(asked)
        return self._view.show(Shown(message_html(_CHANGED, "note") if asked.was_cut_short else ""))

    def _updates(self, asked: _Asked, question: Sequence[Any]) -> Generator[Shown | None, None, None]:
        """None where nothing is new. Gradio closes this when the visitor has left, and that stops the job."""
        try:
            job = asked.job = self._process.submit(self._make_request(*question))
        except HansError as error:
            yield Shown(message_html(error.message))
            return
        try:
            last = None
            while not job.is_over.wait(_POLL_SECONDS if last else 0):
                status = Shown(_status_html(job, self._process.jobs_before(job)))
                yield status if status != last else None
                last = status
        finally:
            self._process.stop(job)
        yield (job.shown or Shown(message_html(_STOPPED, "note"))) if asked.job is job else None

    def _start(self, moment: float, asked: _Asked, *question: Any) -> Iterator[Any]:
        if question == asked.question and asked.is_running:  # as after a double click
            yield gr.skip()
            return
        self._withdraw(asked)
        asked.moment, asked.question, asked.was_cut_short = moment, question, False
        with closing(self._updates(asked, question)) as updates:
            for shown in updates:
                yield gr.skip() if shown is None else self._view.show(shown)

    def add_route(self, name: str, inputs: list[Any], returned: int, *more: Any) -> None:
        """It returns the first outputs. `more` are the values of the fields that the route does not take."""
        outputs = self._view.outputs[:returned]

        def route(*question: Any) -> Iterator[Any]:
            with closing(self._updates(_Asked(), (*question, *more))) as updates:
                for shown in updates:
                    by_output = self._view.show(shown or Shown(""))
                    yield {output: by_output[output] for output in outputs}

        add_route(name, route, inputs, outputs, concurrency_limit=None)
