"""The one way in which a model is run: by `run`, by `mend` and by the Trainer's callback."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TypeAlias

from hans_errors import HansError
from hans_eval.common.terminal import OnProgress, progress_updates
from hans_eval.models.long_inputs.by_sentence import BySentence
from hans_eval.models.predictor import Predictor
from hans_eval.models.running.prediction_loop import PredictionLoop
from hans_eval.models.running.processes import ALONE, Processes
from hans_eval.models.running.workload import Workload
from hans_eval.runs.journal import Journal
from hans_eval.runs.run import Run

# Is given what is being run, and an ending for the file's name. None saves nothing.
OpenJournal: TypeAlias = Callable[[dict[str, str], str], Journal | None]


def discard_journals(journals: Sequence[Journal], processes: Processes) -> None:
    processes.wait()  # not before the first process has delivered
    for journal in journals:
        journal.discard()
    processes.wait()


def _signed_alike(runs: Sequence[Run]) -> list[Run]:
    """Give each run all that a server did on any set, since a signature has only what the runs share."""
    used = {
        field: ",".join(sorted({name for run in runs for name in getattr(run.system, field).split(",") if name}))
        for field in ("adapted", "answer_format")
    }
    return [run._replace(system=run.system._replace(**used)) for run in runs]


class Runner:
    """Runs a predictor on each set of a workload."""

    def __init__(self, predictor: Predictor, workload: Workload, processes: Processes = ALONE) -> None:
        self._processes = processes
        if workload.by_sentence:
            predictor = BySentence(predictor, workload.rule, workload.data.vocabulary.convention)
        self._loops = {
            suffix: PredictionLoop(predictor, on_set, processes) for suffix, on_set in workload.on_each_set()
        }
        identities = [loop.identity for loop in self._loops.values()]
        if any(other != identities for other in processes.gather(identities)):
            problem = "The processes have different models or data."
            raise HansError(problem, fix="Give the same model and <data> to all.")
        self.journals: list[Journal] = []

    @contextmanager
    def saving(self, open_journal: OpenJournal, restart: bool = False) -> Iterator[None]:
        """Within this block, predictions are saved as they come, and those saved before are not made again."""
        with ExitStack() as stack:
            journals = []
            for suffix, loop in self._loops.items():
                journal = open_journal(loop.identity, suffix)
                journals.append(journal and stack.enter_context(closing(journal)))
            self.journals += filter(None, journals)
            if restart:
                self.discard_saved()
            for loop, journal in zip(self._loops.values(), journals):
                loop.resume(journal)
            if saved := sum(len(loop.predictions) for loop in self._loops.values()):
                self._processes.notify(f"Resuming: {saved:,} predictions were saved.")
            yield

    @property
    def discard_saved(self) -> Callable[[], None]:
        """It holds no model, so it can be kept until the result is delivered."""
        return partial(discard_journals, self.journals, self._processes)

    def run(self, title: str = "Predicting", progress: bool | OnProgress = False) -> list[Run]:
        """Return a run for each set, the main one first."""
        main, *others = self._loops.values()
        shown = self._processes.is_first and progress
        with progress_updates(shown, title) as on_progress:
            runs = [main.run(on_progress)]  # first, since it can refuse the reading
        if pooled := {loop: rows for loop in others if (rows := loop.known_rows)}:
            sets = f"{len(pooled)} more sets" if len(pooled) > 1 else next(iter(pooled)).set_name
            with progress_updates(shown, f"{title}, on {sets}") as on_progress:
                main.predict_with(pooled, on_progress)
        for loop in others:
            with progress_updates(loop not in pooled and shown, f"{title}, on {loop.set_name}") as on_progress:
                runs.append(loop.run(on_progress))
        return _signed_alike(runs)
