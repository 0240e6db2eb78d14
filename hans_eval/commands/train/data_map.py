"""`DataMapCallback`: which train rows a model finds easy, ambiguous and hard."""

from collections.abc import Sized
from typing import Any

import numpy as np
import pandas as pd

from hans_errors import HansError, quote
from hans_eval.common.errors import counted, require_extra
from hans_eval.common.storage import StrPath
from hans_eval.formats.plots import draw_plot, plot_format, plot_output
from hans_eval.models.running.processes import join_processes
from hans_scoring import Array

# The class has to exist without the extra, for `help` and `hasattr`. Making one then says what to install.
try:
    from transformers import TrainerCallback

    from hans_eval.commands.train.dynamics import FORMAT_VERSION, Epoch, measure_epoch, measure_rows
except ModuleNotFoundError:
    TrainerCallback = object

_STATE_KEY = "hans_eval_data_map"  # not the class's name, or Trainer could replace this callback with a new one
_FEWEST_EPOCHS = 2
_MOST_POINTS = 25_000


def _draw(rows: Any, file_format: str) -> bytes:
    """From a frame of confidence, variability and correctness."""

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xlabel="Variability", ylabel="Confidence", ylim=(-0.02, 1.02))
        shown = rows.sample(min(len(rows), _MOST_POINTS), random_state=0)
        size = min(12, 20_000 / len(shown))
        colours = {"c": shown["correctness"], "cmap": "cividis_r", "vmin": 0, "vmax": 1}
        points = axes.scatter(shown["variability"], shown["confidence"], size, linewidths=0, rasterized=True, **colours)
        figure.colorbar(points, label="Share of the epochs in which it was right")
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "grey", "alpha": 0.85}
        for name, place in {"easy": (0.15, 0.9), "ambiguous": (0.85, 0.5), "hard": (0.15, 0.1)}.items():
            axes.text(*place, name, transform=axes.transAxes, ha="center", va="center", bbox=box)

    return draw_plot(4.2, file_format, draw)


class DataMapCallback(TrainerCallback):  # type: ignore[misc]
    """Records the probability of each train row's label after every epoch, as in Swayamdipta et al. (2020).

    A row's confidence is the mean of those, and its variability their standard deviation. That takes one more pass
    over the train set in each epoch, without gradients. The records travel in the checkpoints, so a resumed training
    has them all. A row is named by its position in the Trainer's `train_dataset`.

    Raises:
        HansError: for fewer than two epochs, a train set without a length, or without the `models` extra.

    Examples:
        >>> data_map = hans_eval.DataMapCallback()

        Give it to a Trainer, as in `Trainer(model, callbacks=[data_map])`. After training, `data_map.hard()` has the
        rows whose labels are worth a second look.
    """

    def __init__(self) -> None:
        require_extra("models", "DataMapCallback")
        self._epochs: list[Epoch] = []

    def _record(self, args: Any, state: Any, model: Any, loader: Any) -> None:
        with join_processes(distributed=args.world_size > 1) as processes:
            self._epochs.append(measure_epoch(model, loader, args, processes))
        packed = [epoch.packed() for epoch in self._epochs]
        state.stateful_callbacks[_STATE_KEY] = {"format_version": FORMAT_VERSION, "epochs": packed}

    def _is_due(self, state: Any) -> bool:
        """After a whole epoch, and after the last step, wherever that is."""
        is_last = state.global_step >= state.max_steps and state.epoch > len(self._epochs)
        return bool(is_last or state.epoch >= len(self._epochs) + 1)

    def on_train_begin(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        loader = context["train_dataloader"]
        if not isinstance(loader.dataset, Sized):
            raise HansError("A data map needs rows that can be looked up, and the train set is a stream.")
        if state.num_train_epochs < _FEWEST_EPOCHS:
            raise HansError("Variability needs at least two epochs.", fix="Raise num_train_epochs, or max_steps.")
        # What cannot be measured should not cost an epoch.
        measure_rows(context["model"], loader, range(len(loader.dataset))[:2], args)
        saved = state.stateful_callbacks.get(_STATE_KEY, {})
        if saved.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise HansError("The checkpoint's data map was written by a newer hans-eval. Upgrade to go on.")
        self._epochs = list(map(Epoch.unpacked, saved.get("epochs", ())))
        if any(len(epoch.is_right) != len(loader.dataset) for epoch in self._epochs):
            raise HansError("The checkpoint's data map is of another train set.", fix="Train from the start.")
        if (state.epoch or 0) > len(self._epochs) + 1:
            raise HansError("The checkpoint has no data map of its earlier epochs.", fix="Train from the start.")
        if state.epoch and self._is_due(state):  # it was saved at an epoch's last step, just before the record
            self._record(args, state, context["model"], loader)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        if self._is_due(state):
            self._record(args, state, context["model"], context["train_dataloader"])

    def to_pandas(self) -> Any:
        """A DataFrame with each `row`'s `confidence`, `variability` and `correctness`, its share of epochs right."""
        if len(self._epochs) < _FEWEST_EPOCHS:
            problem = f"The data map has {counted(len(self._epochs), 'epoch')}, and needs two."
            raise HansError(problem, fix="Train with it first.")
        probabilities, is_right = (np.array(by_epoch, np.float64) for by_epoch in zip(*self._epochs))
        return pd.DataFrame(
            {
                "row": np.arange(probabilities.shape[1]),
                "confidence": probabilities.mean(axis=0),
                "variability": probabilities.std(axis=0),
                "correctness": is_right.mean(axis=0),
            }
        )

    @staticmethod
    def _lowest(values: Array, share: float) -> list[int]:
        if not 0 < share <= 1:
            raise HansError(f"The share is {quote(share)}. Expected a fraction of the rows, such as 0.33.")
        return list(np.argsort(values, kind="stable")[: max(1, round(share * len(values)))].tolist())

    def easy(self, share: float = 1 / 3) -> list[int]:
        """The positions of that share of the rows with the highest confidence, the highest first."""
        return self._lowest(-self.to_pandas()["confidence"].to_numpy(), share)

    def ambiguous(self, share: float = 1 / 3) -> list[int]:
        """The positions of that share of the rows with the highest variability. Some may be easy or hard as well."""
        return self._lowest(-self.to_pandas()["variability"].to_numpy(), share)

    def hard(self, share: float = 1 / 3) -> list[int]:
        """The positions of that share of the rows with the lowest confidence. Wrong labels gather there."""
        return self._lowest(self.to_pandas()["confidence"].to_numpy(), share)

    def save_plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Draw the data map to a .png, .svg or .pdf file. `overwrite` is as in `score`."""
        plot_output(path, overwrite).write(_draw(self.to_pandas(), plot_format(path)))
