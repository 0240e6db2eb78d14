"""Local causal and sequence-to-sequence models, scored by the likelihood of each answer."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from hans_eval.models.batching import equal_length_batches, run_batches
from hans_eval.models.loading import LocalModel
from hans_eval.models.predictor import PROBE_PAIRS, Batches, TextPair, short_hash
from hans_eval.models.prompt import Prompt
from hans_eval.models.speedups import FOR_LANGUAGE_MODELS, accelerate
from hans_scoring import HansError, Message, ScoreKind, quote

# Below this, the model was about to say something other than the answers that are being compared.
_MIN_ANSWER_PROBABILITY = 0.05


class LanguageModel:
    scores: ScoreKind | None = "logits"

    def __init__(self, local: LocalModel, prompt: Prompt, batch_size: int | None) -> None:
        self._tokenizer, self._prompt, self._batch_size = local.tokenizer, prompt, batch_size
        self._device, self._is_seq2seq = local.model.device, local.model.config.is_encoder_decoder
        self._is_chat = not self._is_seq2seq and bool(self._tokenizer.chat_template)
        self._keeps_logits = "logits_to_keep" in inspect.signature(local.model.forward).parameters
        self._max_length = getattr(local.model.config, "max_position_embeddings", None) or 10**6
        self.order: tuple[int, ...] | None = prompt.order
        self.system = local.system._replace(
            prompt=short_hash(prompt.template, prompt.answers, self._is_chat and self._tokenizer.chat_template)
        )
        self.answers, self.warnings = prompt.answers, [*local.warnings, *prompt.warnings]
        self._spellings = [self._spell(answer) for answer in prompt.answers]
        if len(set().union(*self._spellings)) < sum(map(len, self._spellings)):
            raise HansError(f"This model cannot tell the answers {quote(prompt.answers)} apart. Choose others.")

        probe = torch.tensor(self._encode(PROBE_PAIRS[:1]), device=self._device)
        self._model, self.speedups = accelerate(local.model, lambda m: self._likelihoods(m, probe), FOR_LANGUAGE_MODELS)
        with torch.inference_mode():
            on_answers = float(self._likelihoods(self._model, probe).exp().sum())
        if on_answers < _MIN_ANSWER_PROBABILITY:
            share = f"the answers {', '.join(prompt.answers)} only {on_answers:.1%} of its probability"
            self.warnings.append(
                Message(f"On a probe pair, the model gives {share}.", "Try another <prompt> or <answers>.")
            )

    def _text(self, pair: TextPair) -> str:
        question = self._prompt.fill(pair)
        if self._is_chat:
            messages = [{"role": "user", "content": question}]
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            return str(self._tokenizer.apply_chat_template(messages, **options))
        if self._is_seq2seq:
            return question
        return question.rstrip(" ") if question.rstrip().endswith(":") else f"{question}\nAnswer:"

    def _tokens(self, texts: list[str], special: bool = True) -> list[list[int]]:
        special = special and not self._is_chat  # a chat template writes its own special tokens
        return list(self._tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"])

    def _encode(self, pairs: Sequence[TextPair]) -> list[list[int]]:
        encoded = self._tokens([self._text(pair) for pair in pairs])
        if (longest := max(map(len, encoded))) >= self._max_length:
            raise HansError(
                f"The prompt has {longest:,} tokens, and this model takes {self._max_length:,}. Shorten it."
            )
        return encoded

    def _spell(self, answer: str) -> set[tuple[int, ...]]:
        """The answer's tokens as they would follow the prompt, in lower case and capitalised."""
        context = self._text(PROBE_PAIRS[0])
        before = self._tokens([context])[0]
        gap = "" if self._is_chat or context[-1].isspace() else " "
        spellings = set()
        for word in {answer, answer.lower(), answer.capitalize()}:
            joined = self._tokens([context + gap + word])[0]
            if not self._is_seq2seq and joined[: len(before)] == before:
                spellings.add(tuple(joined[len(before) :]))
            else:
                spellings.add(tuple(self._tokens([word if self._is_seq2seq else gap + word], special=False)[0]))
        return spellings

    def _log_probabilities(self, model: Any, prompts: torch.Tensor, start: tuple[int, ...]) -> torch.Tensor:
        """Over the vocabulary, for each token of `start` and the one after it."""
        if self._is_seq2seq:
            first = getattr(model.config, "decoder_start_token_id", None)
            first = model.generation_config.decoder_start_token_id if first is None else first
            forced = getattr(model.generation_config, "forced_bos_token_id", None)  # BART's <s>
            opening = [first] if forced is None else [first, forced]
            decoder_inputs = prompts.new_tensor([[*opening, *start]]).expand(len(prompts), -1)
            logits = model(input_ids=prompts, decoder_input_ids=decoder_inputs, use_cache=False).logits
        else:
            inputs = torch.cat([prompts, prompts.new_tensor([start]).expand(len(prompts), -1)], dim=1)
            only_last = {"logits_to_keep": len(start) + 1} if self._keeps_logits else {}
            logits = model(
                input_ids=inputs, attention_mask=torch.ones_like(inputs), use_cache=False, **only_last
            ).logits
        return torch.log_softmax(logits[:, -len(start) - 1 :].float(), dim=-1)

    def _likelihoods(self, model: Any, prompts: torch.Tensor) -> torch.Tensor:
        """The log-probability of each answer. Answers of one token, or with a common start, share a pass."""
        passes: dict[tuple[int, ...], torch.Tensor] = {}
        by_spelling = {}
        for tokens in sorted(set().union(*self._spellings), key=lambda tokens: (-len(tokens), tokens)):
            start = next((done for done in passes if done[: len(tokens) - 1] == tokens[:-1]), tokens[:-1])
            if start not in passes:
                passes[start] = self._log_probabilities(model, prompts, start)
            by_spelling[tokens] = passes[start][:, range(len(tokens)), list(tokens)].sum(dim=1)
        by_answer = [
            torch.stack([by_spelling[tokens] for tokens in sorted(same)]).logsumexp(0) for same in self._spellings
        ]
        return torch.stack(by_answer, dim=1)

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        encoded = self._encode(pairs)

        def forward(positions: list[int]) -> torch.Tensor:
            return self._likelihoods(self._model, torch.tensor([encoded[p] for p in positions], device=self._device))

        batches = equal_length_batches(list(map(len, encoded)), self._device, self._batch_size)
        return run_batches(forward, batches, self._device, parallel=True)
