"""Fine-tuned sequence classifiers."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import torch

from hans_errors import Choice, HansError
from hans_eval.models.easy_pairs import EASY_PAIRS, suggested_order
from hans_eval.models.local.batching import equal_length_batches, run_batches
from hans_eval.models.local.checkers import CHECKER_LABELS, END_TOKEN, classes
from hans_eval.models.local.known_scripts import known_scripts
from hans_eval.models.local.local_model import NO_LIMIT, VERSIONS, LocalModel, pair_limit
from hans_eval.models.local.speedups import FOR_CLASSIFIERS, accelerate, sharing_copy
from hans_eval.models.long_inputs.chunking import chunks_of
from hans_eval.models.predictor import Batches, Predictor, TextPair, Window, copies_in, filled, predict_all, short_hash
from hans_inputs import format_order, read_label_order
from hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES

# Of one length, so that they make a batch, and with words that repeat, as in HANS.
_TRIAL_INPUTS = [
    ("The dog saw the cat .", "The cat saw the dog ."),
    ("The cat saw the dog .", "The dog saw the cat ."),
]


class Classifier(Predictor):
    scores = "logits"
    versions = VERSIONS
    window: Window

    def __init__(
        self,
        local: LocalModel,
        order: tuple[int, ...] | None,
        batch_size: int | None,
        *,
        fast: bool = True,
        template: str | None = None,
        takes_one_output: bool = False,
    ) -> None:
        """With a `template`, the model gets one string. `takes_one_output` is for a caller who knows its meaning."""
        checker = local.checker
        self._model = local.model
        self._tokenizer = local.tokenizer
        self._device = local.model.device
        self._batch_size = batch_size
        self._fast = fast
        self._head = checker.head if checker else classes
        self._template = template
        self.system = local.system._replace(input="template-" + short_hash(template) if template else "")
        if checker and not template:
            self._template = checker.template.replace(END_TOKEN, str(local.tokenizer.eos_token))
            self.system = local.system._replace(input=checker.name)
        self._checker = checker
        self.takes_question = "{question}" in (template or "")
        self.warnings = []
        self.training_data = local.training_data
        self.setup = local.setup()
        limit = (checker.tokens or NO_LIMIT) if checker else pair_limit(local.model, local.tokenizer)
        self.window = Window(limit, self._lengths, copies_in(self._template or "{premise}"))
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
        config = local.model.config
        if config.num_labels == 1 and not checker:
            self._check_one_output(order, takes_one_output)
            self.has_one_logit = config.problem_type != "regression"
            self.order_is_stored = False
        else:
            self.order = self._settle_order(dict(enumerate(CHECKER_LABELS)) if checker else config.id2label, order)

    def document_chunks(self, document: str) -> list[str] | None:
        if (checker := self._checker) is None:
            return None
        if checker.chunk_tokens:
            return chunks_of(document, checker.chunk_tokens, lambda text: len(self._tokenizer.tokenize(text)))
        if checker.chunk_words:
            return chunks_of(document, checker.chunk_words, lambda text: len(text.split()))
        return [document]

    @cached_property
    def _scripts(self) -> set[str]:
        return known_scripts(self._tokenizer)

    def can_read(self, script: str) -> bool:
        return script in self._scripts

    def _tokenized(self, pairs: Sequence[TextPair], **options: Any) -> Any:
        texts = [[filled(self._template, pair) for pair in pairs]] if self._template else map(list, zip(*pairs))
        return self._tokenizer(*texts, verbose=False, **options)

    def _lengths(self, pairs: Sequence[TextPair]) -> list[int]:
        return list(map(len, self._tokenized(pairs)["input_ids"]))

    def _tokenized_to_fit(self, pairs: Sequence[TextPair]) -> Any:
        if not self._template:
            return self._tokenized(pairs, truncation="only_first", max_length=self.window.tokens)
        too_long = self.window.overflows(pairs)  # the tokenizer would cut the string's end, which has the hypothesis
        return self._tokenized(
            [self.window.cut_to_fit(pair) if at in too_long else pair for at, pair in enumerate(pairs)]
        )

    def _encode(self, pairs: Sequence[TextPair]) -> dict[str, list[list[int]]]:
        columns: dict[str, list[list[int]]] = {}
        for start in range(0, len(pairs), 1000):  # the tokenizer's own records are large
            encoded = self._tokenized_to_fit(pairs[start : start + 1000])
            for name, rows in encoded.items():
                columns.setdefault(name, []).extend(rows)
        return columns

    def _forward(self, model: Any, encoded: dict[str, list[list[int]]], positions: list[int]) -> torch.Tensor:
        inputs = {
            name: torch.tensor([rows[p] for p in positions], device=self._device) for name, rows in encoded.items()
        }
        logits: torch.Tensor = self._head(model, inputs)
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

    def _check_one_output(self, order: tuple[int, ...] | None, is_explained: bool) -> None:
        problem = f"{self.system.model} has one output, and nothing says what it means."
        if not is_explained:
            choices = [Choice({"score_of": label}, f"it rises with {label}") for label in LABELS[:2]]
            raise HansError(problem, choices=choices, fix="Only `run`, `check` and `probe` take such a model.")
        if order:
            raise HansError(f"{self.system.model} has one output.", fix="Leave out <label_order>.")

    def _settle_order(self, names: Mapping[int, str], given: tuple[int, ...] | None) -> tuple[int, ...]:
        name = self.system.model
        if len(names) > MAX_CLASSES:
            raise HansError(f"{name} has {len(names)} outputs, and an NLI classifier has 2 or 3. Use one.")
        if given and len(given) != len(names):
            raise HansError(
                f"{name} has {len(names)} outputs, but the label order {format_order(given)} has "
                f"{len(given)} labels. Name one label for each output."
            )
        try:
            declared = read_label_order(names)
        except HansError:
            declared = None
        self.order_is_stored = given in (None, declared)
        if given and declared and given.index(ENTAILMENT) != declared.index(ENTAILMENT):
            self.warnings.append(f"The given label order overrides the model's own, {format_order(declared)}.")
        if order := given or declared:
            return order
        suggestion = suggested_order(predict_all(self.predict(EASY_PAIRS)))
        problem = f"{name} calls its labels {', '.join(map(str, names.values()))}, so their order is unknown."
        if not suggestion:
            raise HansError(problem, fix="Probe pairs suggest no order. If it is an NLI model, give <label_order>.")
        raise HansError(
            problem, choices=[Choice({"label_order": format_order(suggestion)}, "probe pairs tell it rightly")]
        )
