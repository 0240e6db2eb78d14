"""`with_bias` and `debiasing_loss`: train a model that gains nothing from a known artifact."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import numpy as np

from hans_errors import HansError, quote
from hans_eval.commands.audit.cleaning.clean import cross_validator
from hans_eval.common.errors import require_extra
from hans_eval.data.nli import NliData
from hans_eval.data.set_options import SetOptions
from hans_scoring import Array


def _label_ids(train: Any, data: NliData, label2id: Mapping[str, int] | None) -> tuple[Array, int]:
    """The model's id for each labelled row, and how many ids there are."""
    column = data.columns["label"]
    cells = train.with_format(None)[column][:]
    labels = [cells[row] for row in data.source_rows.tolist()]
    names = getattr(train.features[column], "names", ())
    if label2id is None:
        if odd := [label for label in labels if not isinstance(label, int) or label < 0]:
            raise HansError(f"The label {quote(odd[0])} is no id.", fix="Give <label2id> the model's id of each.")
        return np.array(labels, int), max(len(names), max(labels) + 1)
    id_of = {str(name).casefold(): label_id for name, label_id in label2id.items()}
    labels = [str(names[label] if names else label).casefold() for label in labels]
    if unknown := [label for label in labels if label not in id_of]:
        problem = f"The label {quote(unknown[0])} is not one of {', '.join(id_of)}."
        raise HansError(problem, fix="If the set's ids are the model's, leave out <label2id>.")
    return np.array([id_of[label] for label in labels]), max(id_of.values()) + 1


def with_bias(
    train: Any,
    bias: Literal["hypothesis_only", "word_overlap"] = "hypothesis_only",
    *,
    label2id: Mapping[str, int] | None = None,
    seed: int = 0,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
) -> Any:
    """Add to each train row what a bias model says about it, for `debiasing_loss`.

    Args:
        train: a `datasets.Dataset` with the sentences and the labels. It may be tokenised already.
        bias: whether that model reads the hypothesis's words, or only how far the two sentences overlap.
        label2id: the model's id for each label's name. By default, the set's labels are the model's ids.
        seed, premise_column, hypothesis_column, label_column: as in `audit`.

    Returns:
        A copy without the unlabelled rows. Its label column holds the id, and then the bias model's probability of each
        id, since that column is all that Trainer hands to a loss. In a set in torch's format, it is named `labels`.

    Raises:
        HansError: for bad input, or too few sentences for five folds.

    Examples:
        >>> train = hans_eval.with_bias(hans_eval.generate(per_subcase=10).to_dataset(), "word_overlap")
        >>> label, *probabilities = train[0]["label"]
        >>> label, round(sum(probabilities), 3)
        (1.0, 1.0)
    """
    if not hasattr(train, "features") or not hasattr(train, "select"):
        fix = 'Give one split as a datasets.Dataset, such as load_dataset("json", data_files=FILE, split="train").'
        raise HansError(f"The train set is a {type(train).__name__}.", fix=fix)
    options = SetOptions(premise_column, hypothesis_column, label_column, role="train")
    validator = cross_validator(train, options, seed)
    from hans_eval.commands.audit.cleaning.bias_model import bias_probabilities
    from hans_eval.commands.train.biased_set import BiasedSet

    data = validator.data
    ids, count = _label_ids(train, data, label2id)
    by_class = bias_probabilities(validator, bias).probabilities
    by_id = np.zeros((len(ids), count))
    for class_index, label_id in set(zip(data.labels.tolist(), ids.tolist())):
        by_id[:, label_id] += by_class[:, class_index]
    columns = {data.columns["label"], "label", "labels"} & set(train.column_names)
    kept = train.select(data.source_rows).remove_columns(list(columns))
    # Trainer's default collator takes a tensor under "label" for a single number.
    name = "labels" if columns == {"labels"} or train.format["type"] == "torch" else "label"
    biased = kept.add_column(name, np.column_stack([ids, by_id]).tolist())
    biased.__class__ = BiasedSet  # which keeps its format, unlike a new one
    return biased


def debiasing_loss(method: Literal["reweighting", "product_of_experts", "focal"]) -> Callable[..., Any]:
    """A loss for Trainer's `compute_loss_func`, on a train set from `with_bias`.

    An eval set keeps its plain labels, and gets the plain loss. The model is not changed, so it is saved and used as
    any other.

    Args:
        method: with b as the bias model's probability of the gold label, "reweighting" multiplies a row's loss by
            1 - b, over the batch's mean of that, and "focal" by the square of 1 - b. "product_of_experts" adds its
            log-probabilities to the logits.

    Returns:
        The function.

    Raises:
        HansError: for another method, or without the `models` extra.

    Examples:
        >>> import torch
        >>> loss = hans_eval.debiasing_loss("reweighting")
        >>> round(loss({"logits": torch.eye(2)}, torch.tensor([[0, 0.75, 0.25], [0, 0.25, 0.75]])).item(), 4)
        1.0633
    """
    require_extra("models", "A debiasing loss")
    from hans_eval.commands.train.losses import LOSSES, trainer_loss

    if method not in LOSSES:
        raise HansError(f"The method {quote(method)} is unknown. Expected one of: {', '.join(LOSSES)}.")
    return partial(trainer_loss, method)
