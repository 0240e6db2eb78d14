"""Losses that discount what a bias model already knows. A row's labels are its id, then the bias's probabilities."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor
from torch.nn.functional import cross_entropy

from hans_errors import HansError

FOCUS = 2  # gamma, as in Karimi Mahabadi, Belinkov and Henderson (2020)
_LEAST_PROBABILITY = 1e-6


def _of_gold(bias: Tensor, gold: Tensor) -> Tensor:
    return bias.gather(1, gold[:, None])[:, 0]


def reweighting(logits: Tensor, gold: Tensor, bias: Tensor) -> Tensor:
    """Clark, Yatskar and Zettlemoyer (2019), whose code divides a batch's loss by the sum of its weights."""
    weights = 1 - _of_gold(bias, gold)
    if len(weights) > 1:  # a single weight would cancel, and leave the plain loss
        weights = weights / weights.mean().clamp(min=_LEAST_PROBABILITY)
    return weights * cross_entropy(logits, gold, reduction="none")


def product_of_experts(logits: Tensor, gold: Tensor, bias: Tensor) -> Tensor:
    """Their bias product, which He, Zha and Wang (2019) call DRiFt."""
    return cross_entropy(logits + bias.clamp(min=_LEAST_PROBABILITY).log(), gold, reduction="none")


def focal(logits: Tensor, gold: Tensor, bias: Tensor) -> Tensor:
    return (1 - _of_gold(bias, gold)) ** FOCUS * cross_entropy(logits, gold, reduction="none")


LOSSES: dict[str, Callable[[Tensor, Tensor, Tensor], Tensor]] = {
    "reweighting": reweighting,
    "product_of_experts": product_of_experts,
    "focal": focal,
}


def gold_ids(labels: Tensor) -> Tensor:
    return (labels if labels.ndim == 1 else labels[:, 0]).long()


def logits_in(outputs: Any) -> Tensor:
    """A model gives them by name, alone, or in a tuple after any loss."""
    if isinstance(outputs, Mapping):
        candidates, returned = [outputs.get("logits")], f"the keys {', '.join(outputs)}"
    else:
        candidates = list(outputs) if isinstance(outputs, (tuple, list)) else [outputs]
        returned = f"a {type(outputs).__name__}"
    for candidate in candidates:
        if isinstance(candidate, Tensor) and candidate.ndim == 2:
            return candidate.float()
    problem = f"The model returns {returned}, without a row of logits for each pair."
    raise HansError(problem, fix='Return them under "logits", in a dict.')


def trainer_loss(method: str, outputs: Any, labels: Tensor, num_items_in_batch: Any = None) -> Tensor:
    """Rows without a bias get the plain loss, unless they are being trained on."""
    logits = logits_in(outputs)
    if labels.ndim == 1:
        if logits.requires_grad:
            problem = "The train set has no bias model's probabilities, so this loss would be the plain one."
            raise HansError(problem, fix="Train on hans_eval.with_bias(train).")
        losses = cross_entropy(logits, labels, reduction="none")
    elif labels.shape[1] - 1 != logits.shape[1]:
        problem = f"The model has {logits.shape[1]} labels, and the train set {labels.shape[1] - 1}."
        raise HansError(problem, fix="Give the model as many, with num_labels.")
    else:
        losses = LOSSES[method](logits, gold_ids(labels), labels[:, 1:].float())
    # Trainer leaves the mean over accumulated batches and devices to this function, and counts every number in labels.
    rows = len(labels) if num_items_in_batch is None else num_items_in_batch / labels[0].numel()
    mean: Tensor = losses.sum() / rows
    return mean.mean()
