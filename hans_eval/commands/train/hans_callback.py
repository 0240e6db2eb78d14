"""Watch HANS accuracy while a transformers `Trainer` runs."""

from collections.abc import Mapping
from typing import Any

from hans_errors import HansError
from hans_eval.commands.compare.trainer_log import Logged, as_logs
from hans_eval.common.errors import require_extra
from hans_eval.common.terminal import notify
from hans_eval.data.sources import Data, open_one
from hans_eval.measures.set_scores import score_runs
from hans_eval.models.running.pair_selection import PairSelection
from hans_eval.models.running.runner import Runner
from hans_eval.models.running.workload import Workload
from hans_eval.runs.run import System
from hans_inputs import LabelOrder, read_label_order

# The class has to exist without the extra, for `help` and `hasattr`. Making one then says what to install.
try:
    import torch
    from transformers import TrainerCallback

    from hans_eval.models.local.classifier import Classifier
    from hans_eval.models.local.local_model import LocalModel, evaluating
except ModuleNotFoundError:
    TrainerCallback = object


class HansCallback(TrainerCallback):  # type: ignore[misc]
    """Logs every result key on one fixed sample, as `hans_accuracy` and so on, and its size as `hans_n`.

    It runs after each epoch and each evaluation, and also every `every_steps` steps if that is given.
    The model's weights, modes and random state stay as they were.

    Args:
        trainer: give it to send the keys through `trainer.log` to TensorBoard, W&B and the like. Without
            it, they go to `trainer.state.log_history`.
        sample, seed, data: as in `run`. On other than official pairs, the prefix says so:
            `hans_generated_` or `hans_custom_`.
        label_order: the label of each id in your train set, if the model's config says only LABEL_0 and so on.
        every_steps: also measure after this many steps.
        tokenizer: the default is the trainer's `processing_class`.

    Raises:
        HansError: for bad options, or without the `models` extra.

    Examples:
        >>> callback = hans_eval.HansCallback(data="generated", sample=300, every_steps=500)

        Then give it to a Trainer, as in `Trainer(model, callbacks=[callback])`.
    """

    def __init__(
        self,
        trainer: Any = None,
        *,
        sample: int = 600,
        seed: int = 0,
        every_steps: int | None = None,
        data: Data | None = None,
        label_order: LabelOrder | None = None,
        tokenizer: Any = None,
    ) -> None:
        require_extra("models", "HansCallback")
        self._trainer = trainer
        self._tokenizer = tokenizer
        self._label_order = read_label_order(label_order)
        self._every_steps = every_steps
        selection = PairSelection(sample=sample, seed=seed)
        pairs, notice = open_one(data)
        if notice:
            notify(notice)
        self._workload = Workload(data=pairs, selection=selection)
        self._latest: tuple[int, dict[str, float]] | None = None

    def _runner(self, context: Mapping[str, Any]) -> Runner:
        tokenizer = self._tokenizer or context.get("processing_class")
        if tokenizer is None:
            raise HansError("HansCallback needs a tokenizer. Give it tokenizer=, or the Trainer processing_class=.")
        local = LocalModel(context["model"], tokenizer, System("The model"), [])
        # The plain forward pass: a model in training may be wrapped or sharded in ways that a copy would break.
        return Runner(Classifier(local, self._label_order, None, fast=False), self._workload)

    def _measure(self, state: Any, control: Any, **context: Any) -> dict[str, float]:
        model = context["model"]
        if self._latest and self._latest[0] == state.global_step:
            return self._latest[1]
        gpus = [model.device] if model.device.type == "cuda" else []
        with evaluating(model), torch.random.fork_rng(gpus):
            scores = score_runs(self._runner(context).run())
        logs = as_logs(Logged(scores.data.kind, scores.n, scores.metrics))
        self._latest = state.global_step, logs
        if self._trainer is None:
            state.log_history.append({**logs, "epoch": state.epoch, "step": state.global_step})
        else:
            should_log = control.should_log  # `log` clears it, which would drop this step's loss
            self._trainer.log(dict(logs))
            control.should_log = should_log
        return logs

    def on_train_begin(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        self._latest = None
        with evaluating(context["model"]):  # a missing tokenizer or label order should not cost an epoch
            self._runner(context)

    def on_step_end(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        if self._every_steps and state.global_step % self._every_steps == 0:
            self._measure(state, control, **context)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        self._measure(state, control, **context)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **context: Any) -> None:
        # An evaluation logs the very mapping that it then gives every `on_evaluate`. Keys that are added here reach
        # early stopping whichever callback comes first.
        if any(key.endswith("_runtime") and key != "train_runtime" for key in logs or ()):
            self.on_evaluate(args, state, control, logs, **context)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any = None, **context: Any) -> None:
        logs = self._measure(state, control, **context)
        if metrics is not None:  # for `trainer.evaluate()` and `metric_for_best_model`
            metrics.update({f"eval_{key}": value for key, value in logs.items()})

    def on_train_end(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        self._latest = None  # the best checkpoint may have been loaded
