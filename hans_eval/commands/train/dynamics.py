"""How sure a model is of each train row's label after each epoch (Swayamdipta et al. 2020)."""

import base64
import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from hans_errors import HansError
from hans_eval.commands.train.losses import gold_ids, logits_in
from hans_eval.models.local.local_model import evaluating
from hans_eval.models.running.processes import Processes
from hans_scoring import Array

FORMAT_VERSION = 1


class Epoch(NamedTuple):
    probabilities: Array  # of each row's gold label
    is_right: Array

    def packed(self) -> str:
        """Short enough for a checkpoint's JSON. The sign says whether the top label was right."""
        signed = np.copysign(self.probabilities, np.where(self.is_right, 1, -1))
        return base64.b64encode(signed.astype("<f4").tobytes()).decode()

    @classmethod
    def unpacked(cls, text: str) -> "Epoch":
        signed = np.frombuffer(base64.b64decode(text), "<f4")
        return cls(np.abs(signed), ~np.signbit(signed))


def measure_rows(model: Any, loader: Any, rows: Sequence[int], arguments: Any) -> Epoch:
    """`arguments` are the Trainer's. The model's modes and the random state stay as they are."""
    device, batch_size = arguments.device, arguments.per_device_eval_batch_size
    takes_labels = "labels" in inspect.signature(model.forward).parameters
    probabilities: list[float] = []
    is_right: list[bool] = []
    with evaluating(model), torch.random.fork_rng([device] if device.type == "cuda" else []), torch.no_grad():
        for start in range(0, len(rows), batch_size):
            batch = loader.collate_fn([loader.dataset[row] for row in rows[start : start + batch_size]])
            inputs = {name: values.to(device) for name, values in batch.items()}
            if "labels" not in inputs:
                problem = f"A data map needs labels, and the train batches have only {', '.join(inputs)}."
                raise HansError(problem, fix='Name the label column "labels".')
            labels = inputs.pop("labels")
            if takes_labels and labels.ndim == 1:  # a plain module may need them. Those of `with_bias` it never gets.
                inputs["labels"] = labels
            gold = gold_ids(labels)
            found = logits_in(model(**inputs)).softmax(dim=-1)
            probabilities += found.gather(1, gold[:, None])[:, 0].tolist()
            is_right += (found.argmax(dim=-1) == gold).tolist()
    return Epoch(np.array(probabilities), np.array(is_right, bool))


def measure_epoch(model: Any, loader: Any, arguments: Any, processes: Processes) -> Epoch:
    """Measure all rows, shared out among the processes, and return them in the data set's order."""
    count = len(loader.dataset)
    share = measure_rows(model, loader, range(processes.rank, count, processes.size), arguments)
    whole = Epoch(np.zeros(count, np.float32), np.zeros(count, bool))
    for rank, part in enumerate(map(Epoch.unpacked, processes.gather(share.packed()))):
        whole.probabilities[rank :: processes.size] = part.probabilities
        whole.is_right[rank :: processes.size] = part.is_right
    return whole
