"""Local causal and sequence-to-sequence models, scored by the likelihood of each answer."""

import inspect
import math
import re
from array import array
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from hans_errors import HansError, Message, quote
from hans_eval.models.easy_pairs import EASY_PAIRS
from hans_eval.models.local import shared_prefixes as sharing
from hans_eval.models.local.batching import equal_length_batches, run_batches, sorted_batches
from hans_eval.models.local.local_model import VERSIONS, LocalModel, position_limit, virtual_tokens
from hans_eval.models.local.speedups import FOR_LANGUAGE_MODELS, accelerate
from hans_eval.models.predictor import Batches, Predictor, TextPair, Window, copies_in
from hans_eval.models.prompt import Prompt, cued

# Below this, the model was about to say something other than the answers that are being compared.
_MIN_ANSWER_PROBABILITY = 0.05
_START_TOKENS = ("decoder_start_token_id", "bos_token_id")
_TOLERANCE = 5e-4  # on logits, which keeps log-probabilities within 1e-3
_TODAY = datetime(2025, 1, 1)  # for chat templates that show the date, so that a run is the same on any day
# They share a start, then two of them go on alike, and one is longer.
_TRIAL_INPUTS = ("The dog saw the cat .", "The dog saw a bird near the tree .", "The cat ran .")


def _with_fixed_date(template: str) -> str:
    return re.sub(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""", lambda call: repr(_TODAY.strftime(call[2])), template)


class LanguageModel(Predictor):
    scores = "logits"
    versions = VERSIONS
    window: Window

    def __init__(self, local: LocalModel, prompt: Prompt, batch_size: int | None, *, fast: bool = True) -> None:
        self._tokenizer = local.tokenizer
        self._device = local.model.device
        self._prompt = prompt
        self._batch_size = batch_size
        self._fast = fast
        self._is_seq2seq = local.model.config.is_encoder_decoder
        self._is_chat = not self._is_seq2seq and bool(self._tokenizer.chat_template)
        self._keeps_logits = "logits_to_keep" in inspect.signature(local.model.forward).parameters
        self.order = prompt.order
        template = self._is_chat and self._tokenizer.chat_template
        self._template = _with_fixed_date(self._tokenizer.get_chat_template()) if self._is_chat else None
        dated = [str(_TODAY)] if "strftime_now" in str(template) else []
        self.system = local.system._replace(prompt=prompt.hash_with(template, *dated), shots=prompt.examples.tag)
        self.answers = prompt.answers
        self.takes_question = prompt.takes_question
        self.warnings = list(prompt.examples.warnings)
        self.training_data = local.training_data
        self.setup = local.setup()
        self._spellings = [self._spell(answer) for answer in prompt.answers]
        if len(set().union(*self._spellings)) < sum(map(len, self._spellings)):
            raise HansError(f"This model cannot tell the answers {quote(prompt.answers)} apart. Choose others.")
        # An answer's tokens but the last must be fed in. Answers of one token, or with a common start, share that.
        starts = {tokens[:-1] for spellings in self._spellings for tokens in spellings}
        self._starts = sorted(s for s in starts if not any(other != s and other[: len(s)] == s for other in starts))

        answer_length = 0 if self._is_seq2seq else 1 + max(map(len, self._starts))
        max_length = position_limit(local.model.config, local.tokenizer) - virtual_tokens(local.model) - answer_length
        self.window = Window(max_length, self._lengths, copies_in(prompt.template))

        self._model = local.model
        self._sharing_model = None
        self._general_speedups: list[str] = []
        sharing_speedups: list[str] = []
        if fast:
            self._model, self._general_speedups = accelerate(
                local.model, self._trial_logits, FOR_LANGUAGE_MODELS, _TOLERANCE
            )
            speedups = (sharing.shared_prefixes, sharing.last_layer_for_last_tokens)
            model, sharing_speedups = accelerate(self._model, self._trial_logits, speedups, _TOLERANCE)
            self._sharing_model = model if sharing_speedups else None
        self.speedups = self._general_speedups + sharing_speedups
        self._prefix: tuple[sharing.Tokens, sharing.Prefix] | None = None
        self._has_checked_answers = False

    def document_chunks(self, document: str) -> list[str]:
        return [document]

    def _text(self, pair: TextPair) -> str:
        messages = self._prompt.messages(pair)
        if self._is_chat:
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            return str(self._tokenizer.apply_chat_template(messages, **options, chat_template=self._template))
        *shown, question = (message["content"] for message in messages)
        examples = "".join(f"{cued(asked)} {answer}\n\n" for asked, answer in zip(shown[::2], shown[1::2]))
        return question if self._is_seq2seq and not examples else examples + cued(question)

    def _tokens(self, texts: Sequence[str], special: bool = True) -> list[list[int]]:
        special = special and not self._is_chat  # a chat template writes its own special tokens
        encoded = self._tokenizer(list(texts), add_special_tokens=special, verbose=False)["input_ids"]
        appended = self._appended if special and not self._is_seq2seq else 0
        return [tokens[: len(tokens) - appended] for tokens in encoded]

    @cached_property
    def _appended(self) -> int:
        """How many tokens the tokenizer puts after a text. After an end token, a model would start a new one."""
        bare, whole = (self._tokenizer("a b", add_special_tokens=special)["input_ids"] for special in (False, True))
        return next((len(whole) - end for end in range(len(whole), 0, -1) if whole[:end][-len(bare) :] == bare), 0)

    def _lengths(self, pairs: Sequence[TextPair]) -> list[int]:
        return list(map(len, self._tokens([self._text(pair) for pair in pairs])))

    def _encode(self, pairs: Sequence[TextPair]) -> list[sharing.Tokens]:
        encoded: list[sharing.Tokens] = []
        for start in range(0, len(pairs), 200):  # as lists, 30,000 prompts with examples would take half a gigabyte
            chunk = pairs[start : start + 200]
            for pair, tokens in zip(chunk, self._tokens([self._text(pair) for pair in chunk])):
                if len(tokens) > self.window.tokens:
                    (tokens,) = self._tokens([self._text(self.window.cut_to_fit(pair))])
                encoded.append(array("i", tokens))
        return encoded

    def _spell(self, answer: str) -> set[tuple[int, ...]]:
        """The answer's tokens as they would follow the prompt, in lower case and capitalised."""
        context = self._text(EASY_PAIRS[0])
        before = self._tokens([context])[0]
        # After a template's own mark, such as [/INST], models differ in whether they leave a space.
        gaps = ["", " "] if self._is_chat else [" "]
        if self._is_seq2seq or context[-1].isspace():
            gaps = [""]
        spellings = set()
        for word in {gap + form for gap in gaps for form in (answer, answer.lower(), answer.capitalize())}:
            joined = self._tokens([context + word])[0]
            follows = not self._is_seq2seq and joined[: len(before)] == before
            spellings.add(tuple(joined[len(before) :] if follows else self._tokens([word], special=False)[0]))
        return spellings

    def _plain_logits(self, model: Any, prompts: Sequence[sharing.Tokens], start: tuple[int, ...], keep: int) -> Tensor:
        """For prompts of one length with `start` after them, at the last `keep` tokens."""
        appended = () if self._is_seq2seq else start
        inputs = torch.tensor([[*prompt, *appended] for prompt in prompts], device=self._device)
        if self._is_seq2seq:
            # As `generate` does, which falls back on the usual start token.
            starts = (
                getattr(config, name, None)
                for name in _START_TOKENS
                for config in (model.config, model.generation_config)
            )
            first = next(token for token in starts if token is not None)
            forced = getattr(model.generation_config, "forced_bos_token_id", None)  # BART's <s>
            opening = [first] if forced is None else [first, forced]
            more = {"decoder_input_ids": inputs.new_tensor([[*opening, *start]]).expand(len(inputs), -1)}
        else:
            more = {"logits_to_keep": keep} if self._keeps_logits else {}  # type: ignore[dict-item]
        logits: Tensor = model(input_ids=inputs, attention_mask=torch.ones_like(inputs), use_cache=False, **more).logits
        return logits[:, -keep:]

    def _trial_logits(self, model: Any) -> Tensor:
        prompts = self._tokens(_TRIAL_INPUTS)
        if not sharing.is_sharing(model):
            # In one pass: tokens that are added on the right change nothing before them.
            length = max(map(len, prompts))
            logits = self._plain_logits(model, [(prompt * length)[:length] for prompt in prompts], (), keep=length)
            last_tokens = [-1 if self._is_seq2seq else len(prompt) - 1 for prompt in prompts]
            return logits[range(len(prompts)), last_tokens]
        prefix = sharing.run_prefix(model, sharing.common_start(prompts))
        return torch.cat(sharing.logits_after(model, prefix, prompts, [1] * len(prompts)))

    def _likelihoods(self, logits: Sequence[Tensor]) -> Tensor:
        """The log-probability of each answer, from the logits for each of `_starts`."""
        passes = {start: torch.log_softmax(of_start.float(), dim=-1) for start, of_start in zip(self._starts, logits)}

        def of_spelling(tokens: tuple[int, ...]) -> Tensor:
            start = next(start for start in passes if start[: len(tokens) - 1] == tokens[:-1])
            return passes[start][:, range(len(tokens)), list(tokens)].sum(dim=1)

        by_answer = [torch.stack(list(map(of_spelling, sorted(same)))).logsumexp(0) for same in self._spellings]
        return torch.stack(by_answer, dim=1)

    def _predict_plainly(self, encoded: list[sharing.Tokens]) -> Batches:
        def forward(positions: list[int]) -> Tensor:
            prompts = [encoded[position] for position in positions]
            logits = [self._plain_logits(self._model, prompts, start, len(start) + 1) for start in self._starts]
            return self._likelihoods(logits)

        batches = equal_length_batches(list(map(len, encoded)), self._device, self._batch_size)
        return run_batches(forward, batches, self._device, self._fast)

    def _predict_sharing(self, encoded: list[sharing.Tokens]) -> Batches:
        shared = sharing.common_start(encoded)
        if self._prefix is None or self._prefix[0] != shared:
            with torch.inference_mode():
                self._prefix = shared, sharing.run_prefix(self._sharing_model, shared)
        prefix = self._prefix[1]
        starts = self._starts

        def forward(positions: list[int]) -> Tensor:
            sequences = [[*encoded[position], *start] for position in positions for start in starts]
            kept = [len(start) + 1 for start in starts] * len(positions)
            logits = sharing.logits_after(self._sharing_model, prefix, sequences, kept)
            return self._likelihoods([torch.stack(logits[which :: len(starts)]) for which in range(len(starts))])

        batches = sorted_batches(encoded, len(shared), self._device, self._batch_size)
        return run_batches(forward, batches, self._device, True)

    def _check_answers(self, likelihoods: Sequence[Sequence[float]]) -> None:
        self._has_checked_answers = True
        share = sum(math.exp(value) for row in likelihoods for value in row) / len(likelihoods)
        if share < _MIN_ANSWER_PROBABILITY:
            problem = f"At first the model gives {', '.join(self.answers)} only {share:.1%} of its probability."
            self.warnings.append(Message(problem, "Try another <prompt> or <answers>."))

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        encoded = self._encode(pairs)
        longest = max(map(len, encoded)) + max(map(len, self._starts))
        if longest > sharing.attention_span(self._model.config):  # the trial was too short to show that
            self._sharing_model = None
            self.speedups = self._general_speedups
        predict = self._predict_plainly if self._sharing_model is None else self._predict_sharing
        with closing(predict(encoded)) as batches:
            for positions, likelihoods in batches:
                if not self._has_checked_answers:
                    self._check_answers(likelihoods)
                yield positions, likelihoods
