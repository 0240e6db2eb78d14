"""The fine-tuning itself, on transformers' `Trainer`."""

import json
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from hans_errors import HansError
from hans_eval.commands.mend.material import Material
from hans_eval.commands.mend.schedule import Schedule
from hans_eval.common.terminal import notify, progress_bar
from hans_eval.models.easy_pairs import EASY_PAIRS
from hans_eval.models.local.classifier import Classifier
from hans_eval.models.local.local_model import LocalModel, pair_limit, reads_bin_safely
from hans_eval.models.local.speedups import accelerate, first_token_after_last_attention
from hans_eval.models.predictor import TextPair, predict_all
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL

_CHECKPOINTS = 5
_TOKENS_PER_PASS = 384
_REPLAY_BESIDE_PROBES = 1.5  # of the schedule's weight, since probes are nearer to ordinary pairs than templates are
_IMPOSSIBLE = -1e4  # as a logit


class Example(NamedTuple):
    premise: str
    hypothesis: str
    entailed: bool | None  # for a generated pair
    logits: Sequence[float] | None  # for a replayed one, the original model's; or those of one exact label
    weight: float  # of its loss


def _exact_target(label: str, order: Sequence[int] | None) -> list[float] | None:
    """As logits, where both the pair and the model tell neutral from contradiction."""
    wanted = LABELS.index(label)
    if wanted not in (NEUTRAL, CONTRADICTION) or wanted not in (order or ()):
        return None
    return [0.0 if other == wanted else _IMPOSSIBLE for other in order or ()]


def make_examples(
    original: Classifier, material: Material, replay: Sequence[TextPair], schedule: Schedule
) -> list[Example]:
    """Too few pairs of either sort are repeated, so that the mixture stays the same."""
    wanted = schedule.steps * schedule.replay_per_step
    chosen = original.window.usable(replay)
    if not chosen:
        raise HansError("Every hypothesis to keep is too long for the model.", fix="Give <keep> shorter pairs.")
    originals = predict_all(original.predict(chosen))
    replay_weight = schedule.replay_weight * (_REPLAY_BESIDE_PROBES if material.has_probes else 1)
    replayed = [
        Example(premise, hypothesis, None, logits, replay_weight)
        for (premise, hypothesis), logits in zip(chosen, originals)
    ]
    labelled = [
        Example(premise, hypothesis, label == LABELS[ENTAILMENT], _exact_target(label, original.order), weight)
        for (premise, hypothesis, label), weight in zip(material.pairs, material.weights)
    ]
    labelled *= max(1, schedule.steps * schedule.generated_per_step // len(labelled))
    return [*labelled, *islice(cycle(replayed), wanted)]


def example_losses(logits: Tensor, examples: Sequence[Example], entailment: int) -> Tensor:
    """A generated pair only says whether it is entailed, so the other labels' probabilities count as their sum.

    A replayed pair's loss is the KL divergence from the original model's prediction.
    """
    losses = []
    others = [at for at in range(logits.shape[1]) if at != entailment]
    for predicted, example in zip(logits.float().log_softmax(dim=-1), examples):
        if example.logits is None:
            loss = -predicted[entailment] if example.entailed else -predicted[others].logsumexp(dim=0)
        else:
            target = predicted.new_tensor(example.logits).log_softmax(dim=0)
            loss = (target.exp() * (target - predicted)).sum()
        losses.append(example.weight * loss)
    return torch.stack(losses)


class _Trainer(transformers.Trainer):  # type: ignore[misc]
    """Its data set is the examples' positions, so that each step can divide its own into passes."""

    def __init__(
        self, local: LocalModel, entailment: int, examples: Sequence[Example], schedule: Schedule, **arguments: Any
    ) -> None:
        rows = list(range(len(examples)))
        super().__init__(local.model, train_dataset=rows, data_collator=lambda rows: {"rows": rows}, **arguments)
        self._local = local
        self._entailment = entailment
        self._examples = examples
        self._schedule = schedule

    def _passes(self, examples: Sequence[Example]) -> list[tuple[list[Example], Any]]:
        """Pairs of like length go through the model together, so that little of the work is on padding."""
        tokenizer = self._local.tokenizer
        limit = pair_limit(self._local.model, tokenizer)

        def encode(part: Sequence[Example], **options: Any) -> Any:
            texts = [example.premise for example in part], [example.hypothesis for example in part]
            return tokenizer(*texts, truncation="only_first", max_length=limit, **options)

        lengths = list(map(len, encode(examples)["input_ids"]))
        can_pad = tokenizer.pad_token_id is not None and self._local.model.config.pad_token_id is not None
        parts: list[list[Example]] = []
        for at in sorted(range(len(examples)), key=lambda at: lengths[at]):
            if not (parts and can_pad and (len(parts[-1]) + 1) * lengths[at] <= _TOKENS_PER_PASS):
                parts.append([])
            parts[-1].append(examples[at])
        return [(part, encode(part, padding=can_pad, return_tensors="pt").to(self.args.device)) for part in parts]

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> torch.Tensor:
        model.train(self._schedule.dropout)
        passes = self._passes([self._examples[row] for row in inputs["rows"]])
        with self.accelerator.autocast():  # around all passes, so that the weights are cast once
            logits = torch.cat([model(**encoded)["logits"] for _, encoded in passes])
        examples = [example for part, _ in passes for example in part]
        return example_losses(logits, examples, self._entailment).mean()


class _Progress(transformers.TrainerCallback):  # type: ignore[misc]
    """In place of the stock callbacks, which write to standard output."""

    def __init__(self, bar: Any) -> None:
        self._bar = bar

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._bar.update(state.global_step - self._bar.n)
        control.should_save &= state.global_step < state.max_steps  # the model itself is saved next


def _last_checkpoint(folder: Path) -> tuple[int, Path | None]:
    """With its step. The state is a checkpoint's last file, so one that a kill tore has none."""
    whole: dict[int, Path | None] = {0: None}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        try:
            whole[json.loads(state.read_bytes())["global_step"]] = state.parent
        except ValueError:
            continue
    if max(whole) and not reads_bin_safely():
        problem = f"torch {torch.__version__} cannot safely load the optimizer's state from {folder}."
        raise HansError(problem, fix="Upgrade to torch 2.10 or newer, or give <restart=True>.")
    return max(whole), whole[max(whole)]


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def _without_unread_tokens(local: LocalModel) -> LocalModel:
    """The same weights and gradients, for less work in the last layer."""
    encoded = local.tokenizer(*EASY_PAIRS[0], return_tensors="pt").to(local.model.device)
    model, _ = accelerate(
        local.model, lambda candidate: candidate(**encoded)["logits"], [first_token_after_last_attention]
    )
    return local._replace(model=model)


def _freeze_lowest_third(model: Any) -> None:
    """With all that lies below the layers, so that the backward pass stops there."""
    stacks = [module for module in model.base_model.modules() if isinstance(module, torch.nn.ModuleList)]
    depth = max(map(len, stacks))
    model.base_model.requires_grad_(False)
    for layers in stacks:
        if len(layers) == depth:
            layers[depth // 3 :].requires_grad_(True)


def train(
    local: LocalModel,
    entailment: int,
    examples: Sequence[Example],
    schedule: Schedule,
    seed: int,
    folder: Path,
    show: bool,
    upper_layers_only: bool,
) -> None:
    """Change the model in place, going on from any checkpoint in the folder."""
    local = _without_unread_tokens(local)
    model = local.model
    arguments = transformers.TrainingArguments(
        str(folder),
        max_steps=schedule.steps,
        learning_rate=schedule.learning_rate,
        warmup_steps=schedule.steps // 10,
        optim="adamw_torch_fused",
        bf16=_has_bfloat16(model.device),
        use_cpu=model.device.type == "cpu",
        seed=seed % 2**32,
        save_steps=max(1, schedule.steps // _CHECKPOINTS),
        save_total_limit=1,
        logging_strategy="no",
        report_to="none",
        disable_tqdm=True,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        ddp_broadcast_buffers=False,  # that would change tensors between the passes of one step
    )
    # A step has the same pairs on any number of devices.
    devices = arguments.world_size * max(1, arguments.n_gpu)
    pairs_per_step = schedule.generated_per_step + schedule.replay_per_step
    arguments.per_device_train_batch_size = max(1, round(pairs_per_step / devices))
    done, checkpoint = _last_checkpoint(folder)
    if checkpoint:
        # Unlike Trainer, from_pretrained knows the older names under which some weights are saved.
        model.load_state_dict(type(model).from_pretrained(checkpoint, use_safetensors=True).state_dict())
        if arguments.process_index == 0:
            notify(f"Resuming the training from step {done:,}.")
    model.requires_grad_(True)  # a merged adapter leaves its base frozen
    model.get_input_embeddings().requires_grad_(False)  # or only the words that it trains on would move
    if upper_layers_only:
        _freeze_lowest_third(model)
    with progress_bar("Training", schedule.steps, "step", show, initial=done) as bar:
        trainer = _Trainer(local, entailment, examples, schedule, args=arguments, callbacks=[_Progress(bar)])
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
