"""Fine-tuned sequence classifiers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from hans_errors import Choice, HansError
from hans_eval.models.batching import equal_length_batches, run_batches
from hans_eval.models.easy_pairs import EASY_PAIRS, suggested_order
from hans_eval.models.local_model import VERSIONS, LocalModel, pair_limit
from hans_eval.models.predictor import Batches, Predictor, TextPair, Window, predict_all
from hans_eval.models.speedups import FOR_CLASSIFIERS, accelerate, sharing_copy
from hans_inputs import format_order, read_label_order
from hans_scoring import ENTAILMENT, MAX_CLASSES

# Of one length, so that they make a batch, and with words that repeat, as in HANS.
_TRIAL_INPUTS = [
    ("The dog saw the cat .", "The cat saw the dog ."),
    ("The cat saw the dog .", "The dog saw the cat ."),
]


class Classifier(Predictor):
    scores = "logits"
    versions = VERSIONS
    window: Window
    order: tuple[int, ...]

    def __init__(
        self, local: LocalModel, order: tuple[int, ...] | None, batch_size: int | None, *, fast: bool = True
    ) -> None:
        self._model = local.model
        self._tokenizer = local.tokenizer
        self._device = local.model.device
        self._batch_size = batch_size
        self._fast = fast
        self.system = local.system
        self.warnings = []
        self.training_data = local.training_data
        self.window = Window(pair_limit(local.model, local.tokenizer), self._lengths)
        if getattr(local.model.config, "pad_token_id", None) is None:
            # A decoder finds its last token by the padding id, and refuses batches without one. These have no padding.
            if fast or batch_size:
                self._model = sharing_copy(self._model)
                self._model.config.pad_token_id = -1
            else:
                self._batch_size = 1
        self.speedups = []
        if fast:
            self._model, self.speedups = accelerate(self._model, self._trial_logits, FOR_CLASSIFIERS)
        self.order = self._settle_order(local.model.config, order)

    def _lengths(self, pairs: Sequence[TextPair]) -> list[int]:
        return list(map(len, self._tokenizer(*map(list, zip(*pairs)), verbose=False)["input_ids"]))

    def _encode(self, pairs: Sequence[TextPair]) -> dict[str, list[list[int]]]:
        columns: dict[str, list[list[int]]] = {}
        for start in range(0, len(pairs), 1000):  # the tokenizer's own records are large
            premises, hypotheses = map(list, zip(*pairs[start : start + 1000]))
            encoded = self._tokenizer(premises, hypotheses, truncation="only_first", max_length=self.window.tokens)
            for name, rows in encoded.items():
                columns.setdefault(name, []).extend(rows)
        return columns

    def _forward(self, model: Any, encoded: dict[str, list[list[int]]], positions: list[int]) -> torch.Tensor:
        inputs = {
            name: torch.tensor([rows[p] for p in positions], device=self._device) for name, rows in encoded.items()
        }
        logits: torch.Tensor = model(**inputs)["logits"]
        return logits

    def _batches(self, encoded: dict[str, list[list[int]]]) -> list[list[int]]:
        return equal_length_batches(list(map(len, encoded["input_ids"])), self._device, self._batch_size)

    def _trial_logits(self, model: Any) -> torch.Tensor:
        encoded = self._encode([*_TRIAL_INPUTS, EASY_PAIRS[0]])
        return torch.cat([self._forward(model, encoded, batch) for batch in self._batches(encoded)])

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        encoded = self._encode(pairs)
        forward = partial(self._forward, self._model, encoded)
        return run_batches(forward, self._batches(encoded), self._device, self._fast)

    def _settle_order(self, config: Any, given: tuple[int, ...] | None) -> tuple[int, ...]:
        name = self.system.model
        if not 2 <= config.num_labels <= MAX_CLASSES:
            raise HansError(f"{name} has {config.num_labels} output(s), and an NLI classifier has 2 or 3. Use one.")
        if given and len(given) != config.num_labels:
            raise HansError(
                f"{name} has {config.num_labels} outputs, but the label order {format_order(given)} has "
                f"{len(given)} labels. Name one label for each output."
            )
        try:
            declared = read_label_order(config.id2label)
        except HansError:
            declared = None
        self.order_is_stored = given in (None, declared)
        if given and declared and given.index(ENTAILMENT) != declared.index(ENTAILMENT):
            self.warnings.append(f"The given label order overrides the model's own, {format_order(declared)}.")
        if order := given or declared:
            return order
        suggestion = suggested_order(predict_all(self.predict(EASY_PAIRS)))
        problem = f"{name} calls its labels {', '.join(map(str, config.id2label.values()))}, so their order is unknown."
        if not suggestion:
            raise HansError(problem, fix="Probe pairs suggest no order. If it is an NLI model, give <label_order>.")
        raise HansError(
            problem, choices=[Choice({"label_order": format_order(suggestion)}, "probe pairs tell it rightly")]
        )
