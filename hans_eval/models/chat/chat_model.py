"""A model behind a chat API. It is held to the answers where the server can do that, and else asked again."""

import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from hans_decisions import Decisions, decide
from hans_errors import HansError, quote
from hans_eval.common.threads import map_unordered
from hans_eval.models.chat.answer_format import (
    AnswerFormat,
    after_thinking,
    answer_probabilities,
    constrained_answer,
    opening_probabilities,
)
from hans_eval.models.chat.cut_prompts import Messages, TokenCounts
from hans_eval.models.chat.endpoint import ChatClient, Completion, Endpoint, RefusedRequestError
from hans_eval.models.chat.request_body import TOKEN_LIMITS
from hans_eval.models.predictor import Batch, Batches, Predictor, TextPair
from hans_eval.models.prompt import Prompt
from hans_eval.runs.replies.reply import CUT_OFF, FILTERED, Reply
from hans_eval.runs.replies.reply_labels import (
    are_too_many,
    label_of,
    labels_of,
    unanswered_error,
    unparsed_warnings,
    will_be_too_many,
)
from hans_eval.runs.replies.reply_reader import ANSWER_LABELS, ReplyReader
from hans_eval.runs.run import Run, System
from hans_eval.runs.run_file import REPLY_NOT_SAVED
from hans_inputs import read_predictions
from hans_scoring import LABELS, TWO_WAY, UNPARSED, Rule

WantedFormat: TypeAlias = Literal["auto", "text", "json"]
MAX_CONCURRENCY = 256
_REPLIES_TO_SETTLE = 3  # that a server lacks something
_MOST_PAIRS_TO_SETTLE = 6  # since a filtered or cut-off reply shows nothing
_TRIES_FOR_THE_FORMAT, _MOST_TRIED_IN_VAIN = 5, 10
_MORE_ROOM = (4096, 16384, 65536)  # tokens, after each reply that is cut off
_PLAIN, _FULL = AnswerFormat(schema=False, logprobs=False), AnswerFormat(schema=True, logprobs=True)
_SAME_PARAMETERS = {"provider": {"require_parameters": True}}  # or OpenRouter drops what a provider lacks
_FOLLOW_UP = "Answer this again in one word, {words}, with nothing else:\n\n{question}"


class _Chat:
    """The requests about one pair, and the tokens that they took."""

    def __init__(self, messages: list[dict[str, str]], stopped: threading.Event) -> None:
        self.messages = messages
        self.stopped = stopped
        self.counts: list[tuple[int, int]] = []

    @property
    def tokens(self) -> list[int] | None:
        return list(map(sum, zip(*self.counts))) or None


class _Heard(NamedTuple):
    said: Completion
    asked: AnswerFormat


def _decide_replies(reader: ReplyReader, predictions: Sequence[Any], rule: Rule, needs_scores: bool) -> Decisions:
    """Where scores are needed, a reply that lacks them has no answer."""
    replies = [Reply(**fields) for fields in predictions]
    labels = labels_of(reader, replies)
    names = [reply.text if reply.ending == REPLY_NOT_SAVED else LABELS[label] for reply, label in zip(replies, labels)]
    is_unscored = np.array([not reply.log_probabilities for reply in replies])
    is_unparsed = np.array(names) == LABELS[UNPARSED]
    if not needs_scores and (is_unscored.all() or (is_unscored & ~is_unparsed).any()):
        return decide(read_predictions(names), None, Rule())
    undecided = [0.0] * len(reader.answers)
    scores = read_predictions([reply.log_probabilities or undecided for reply in replies])
    return decide(scores, ANSWER_LABELS[len(undecided)], rule, "logits").keeping_unparsed(is_unscored)


def _with_replies(run: Run, predictions: Sequence[Any], checks: bool) -> Run:
    replies = [Reply(**fields) for fields in predictions]
    is_unparsed = (run.decisions.two_way == UNPARSED).tolist()
    unparsed = [reply for reply, lacks_answer in zip(replies, is_unparsed) if lacks_answer]
    if checks and are_too_many(len(unparsed), len(replies)):
        raise HansError(unanswered_error(unparsed, len(replies)).message.at(run.data.heading))
    warnings = unparsed_warnings(unparsed)
    formats = Counter(reply.asked_as or "text" for reply, lacks_answer in zip(replies, is_unparsed) if not lacks_answer)
    if len(formats) > 1:
        counts = ", ".join(f"{count:,} as {name}" for name, count in formats.most_common())
        warning = f"The replies came in several formats: {counts}."
        if run.log_odds is None and "logprobs" in counts:
            warning += " An AUC needs probabilities for each."
        warnings.append(warning)
    counted = [reply.tokens for reply in replies if reply.tokens]
    usage = dict(zip(("prompt_tokens", "completion_tokens"), map(sum, zip(*counted))))
    answer_format = ",".join(sorted(formats))
    return run._replace(
        replies=tuple(replies),
        follow_ups=sum(reply.follow_up is not None for reply in replies),
        usage=usage | {"replies": len(counted)} if counted else {},
        system=run.system._replace(answer_format=answer_format),
        reading=run.reading._replace(
            scores="replies" if run.log_odds is None else "logits", answer_format=answer_format or None
        ),
        warnings=(*run.warnings, *warnings),
    )


class ChatModel(Predictor):
    scores = "logits"

    def __init__(
        self,
        model: str,
        settings: Endpoint,
        prompt: Prompt,
        pattern: str | None,
        wanted: WantedFormat | None,
        checks: bool,
    ) -> None:
        if wanted not in (None, *get_args(WantedFormat)):
            raise HansError(f"The answer format is {quote(wanted)}. Expected auto, text or json.")
        has_user_format = pattern is not None or "response_format" in settings.request
        if wanted == "json" and has_user_format:
            raise HansError("A pattern or a request sets its own format.", fix="Leave out <answer_format>.")
        self._client = ChatClient(model, settings)
        self._settings = settings
        self._prompt = prompt
        self._wanted = "text" if has_user_format else wanted or "auto"
        self._format = _PLAIN if self._wanted == "text" else None
        self._token_counts = TokenCounts(self._client.address)
        self._tried_in_vain = 0
        self._asks_once = False
        self.checks = checks
        self.system = System(
            model,
            prompt=prompt.hash_with(self._client.request),
            endpoint=self._client.address,
            shots=prompt.examples.tag,
        )
        self.order = prompt.order
        self.answers = prompt.answers
        self.takes_question = prompt.takes_question
        self.reader = ReplyReader(prompt.answers, pattern)
        self.warnings = list(prompt.examples.warnings)

    @property
    def system_as_used(self) -> System:
        adapted = ",".join(sorted(self._client.adapted))
        pattern = self.reader.pattern or ""
        return self.system._replace(adapted=adapted, pattern=pattern, answer_format=str(self._format or ""))

    def document_chunks(self, document: str) -> list[str]:
        return [document]

    def ask_once(self) -> None:
        self._asks_once = True

    def tokens_of(self, prediction: Any) -> Sequence[int] | None:
        return Reply(**prediction).tokens

    def check_gives_scores(self, option: str) -> None:
        if not (self._format and self._format.logprobs):
            problem = f"{self.system.endpoint} gives no probabilities."
            raise HansError(problem, fix=f"Use a server that does, since <{option}> needs them.")

    def decide(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        return _decide_replies(self.reader, predictions, rule, needs_scores=rule != Rule())

    def scores_of(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        return _decide_replies(self.reader, predictions, Rule(), needs_scores=True)

    def completed(self, run: Run, predictions: Sequence[Any]) -> Run:
        refused = sorted(self._client.adapted.items())
        warnings = [
            f"The server refused the default {name}, so {adaptation.consequence}." for name, adaptation in refused
        ]
        run = run._replace(system=self.system_as_used, warnings=(*run.warnings, *warnings))
        return _with_replies(run, predictions, self.checks)

    def go_on_from(self, saved: Mapping[int, Any]) -> dict[int, Any]:
        """The saved predictions to keep. Where too many lack an answer or its probability, those are asked again."""
        replies = {row: Reply(**fields) for row, fields in saved.items()}
        formats = [AnswerFormat.named(reply.asked_as) for reply in replies.values() if reply.ending != FILTERED]
        best = max(formats, key=lambda form: form.rank, default=_PLAIN)
        if len(formats) >= _REPLIES_TO_SETTLE or (best.schema and best.logprobs):
            self._format = best
            if self._wanted == ("text" if best.schema else "json"):
                problem = f"The unfinished run asked for {'json' if best.schema else 'text'}."
                raise HansError(problem, fix="Leave out <answer_format>, or give <restart=True>.")
        elif self._format != best:
            return {}  # too few to say what the server gives
        replies = {row: reply for row, reply in replies.items() if self._was_asked_alike(reply)}
        lacking = {
            row
            for row, reply in replies.items()
            if self._is_unanswered(reply) or (best.logprobs and not reply.log_probabilities)
        }
        is_asked_again = self.checks and are_too_many(len(lacking), len(replies))
        return {row: saved[row] for row in replies if not (is_asked_again and row in lacking)}

    def _was_asked_alike(self, reply: Reply) -> bool:
        """A pattern may be given or left out after a stop, and decides which replies get a follow-up."""
        return not reply.asked_as or self._needs_follow_up(reply) == (reply.follow_up is not None)

    def _needs_follow_up(self, said: Completion | Reply) -> bool:
        return said.ending != FILTERED and self._is_prose(said)

    def _is_unanswered(self, reply: Reply) -> bool:
        return reply.ending != REPLY_NOT_SAVED and label_of(self.reader, reply) == UNPARSED

    def _send(self, chat: _Chat, fields: dict[str, Any]) -> Completion:
        said = self._client.ask(fields, chat.stopped)
        if said.usage:
            chat.counts.append(said.usage)
            if self.checks:
                self._token_counts.check(fields["messages"], said.usage[0], partial(self._count, chat, fields))
        return said._replace(tokens=after_thinking(said.tokens or [], said.text))

    def _count(self, chat: _Chat, fields: dict[str, Any], messages: Messages) -> int:
        """The server's count of these messages' tokens, or 0 if it gives none."""
        usage = self._client.ask(fields | {"messages": messages}, chat.stopped).usage
        if usage is None:
            return 0
        chat.counts.append(usage)
        return usage[0]

    def _send_with_room(self, chat: _Chat, fields: dict[str, Any]) -> Completion:
        """A model's thinking counts against the limit on tokens. A limit that the user set stays."""
        said = self._send(chat, fields)
        if any(limit in self._settings.request for limit in TOKEN_LIMITS):
            return said
        for room in _MORE_ROOM:
            if said.ending != CUT_OFF:
                break
            try:
                said = self._send(chat, fields | {"max_tokens": room})
            except RefusedRequestError:
                break
        return said

    def _ask(self, chat: _Chat, form: AnswerFormat, **fields: Any) -> _Heard:
        """Ask in that format, leaving out any part of it that the server refuses."""
        fields["messages"] = chat.messages
        tried = set()
        while True:
            tried.add(form)
            try:
                return _Heard(self._send_with_room(chat, fields | form.request_fields(self.answers)), form)
            except RefusedRequestError as error:
                if form == _PLAIN:
                    raise
                lesser = form.without_refused(error.message.problem.lower())
                form = _PLAIN if lesser is None or lesser in tried else lesser

    def _log_probabilities(self, said: Completion, form: AnswerFormat) -> list[float] | None:
        label = self.reader.read(said.text, said.ending)
        if not form.logprobs or label == UNPARSED:
            return None
        is_constrained = constrained_answer(said.text, self.answers) is not None
        if form.at_opening and is_constrained:
            return opening_probabilities(said.tokens, self.answers, is_settled=True)
        words = [word for word, meaning in zip(self.answers, self._prompt.order) if TWO_WAY[meaning] == TWO_WAY[label]]
        found = (answer_probabilities(said.tokens, word, self.answers, is_constrained) for word in words)
        return next(filter(None, found), None)

    def _given(self, heard: _Heard) -> AnswerFormat:
        """What a reply really has, since a server may take a field and ignore it."""
        said, asked = heard
        is_constrained = asked.schema and constrained_answer(said.text, self.answers) is not None
        at_opening = opening_probabilities(said.tokens, self.answers, is_settled=asked.at_opening) is not None
        form = AnswerFormat(is_constrained, asked.logprobs, asked.logprobs and is_constrained and at_opening)
        is_scored = self._log_probabilities(said, form) or (asked.logprobs and said.tokens and self._is_prose(said))
        return form if is_scored else AnswerFormat(is_constrained, logprobs=False)

    def _is_prose(self, said: Completion | Reply) -> bool:
        return not self.reader.pattern and bool(said.text.strip()) and not self.reader.is_only_an_answer(said.text)

    def _in_format(self, chat: _Chat, heard: _Heard, form: AnswerFormat) -> _Heard:
        """A reply that lacks what the others have is asked for again, unless that has often been in vain."""
        for _ in range(_TRIES_FOR_THE_FORMAT - 1):
            if self._given(heard).covers(form) or heard.said.ending or self._tried_in_vain >= _MOST_TRIED_IN_VAIN:
                return heard
            with suppress(RefusedRequestError):
                heard = self._ask(chat, form, **(_SAME_PARAMETERS if heard.said.is_routed else {}))
        if not self._given(heard).covers(form):
            self._tried_in_vain += 1
        return heard

    def _reply(self, chat: _Chat, heard: _Heard) -> Reply:
        assert self._format is not None
        first = last = heard if self._asks_once else self._in_format(chat, heard, self._format)
        if not self._asks_once and self._needs_follow_up(first.said):
            question = _FOLLOW_UP.format(words=" or ".join(self.answers), question=chat.messages[-1]["content"])
            turns = [{"role": "assistant", "content": first.said.text}, {"role": "user", "content": question}]
            chat.messages += turns
            last = self._in_format(chat, self._ask(chat, self._format), self._format)
        given = self._given(last)
        scores = self._log_probabilities(last.said, given)
        is_lost = last.said.ending and self.reader.read(last.said.text, last.said.ending) == UNPARSED
        follow_up = None
        if last is not first:
            follow_up = "" if is_lost else last.said.text
        asked_as = str(given if scores else AnswerFormat(given.schema, logprobs=False))
        return Reply(first.said.text, first.said.ending, follow_up, scores, asked_as, chat.tokens)

    def _settle_format(self, pairs: Sequence[TextPair], stopped: threading.Event) -> list[tuple[_Chat, _Heard]]:
        """Choose the best format that the first replies show. One reply shows what a server has, not what it lacks."""
        first: list[tuple[_Chat, _Heard]] = []
        best, whole_replies = _PLAIN, 0
        for pair in pairs[:_MOST_PAIRS_TO_SETTLE]:
            chat = _Chat(self._prompt.messages(pair), stopped)
            heard = self._ask(chat, _FULL)
            first.append((chat, heard))
            best = max(best, self._given(heard), key=lambda form: form.rank)
            if not heard.said.ending:
                whole_replies += 1
            if whole_replies == _REPLIES_TO_SETTLE or (best.schema and best.logprobs):
                break
        self._format = best
        if self._wanted == "json" and not self._format.schema:
            problem = f"{self._client.address} {'ignores' if heard.asked.schema else 'refuses'} the JSON schema."
            raise HansError(problem, fix="Give <answer_format=auto> or <answer_format=text>.")
        return first

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        stopped = threading.Event()
        replies: list[Reply] = []
        unanswered: list[Reply] = []

        def finish(position: int, chat: _Chat, heard: _Heard) -> Batch:
            replies.append(reply := self._reply(chat, heard))
            if self._is_unanswered(reply):
                unanswered.append(reply)
            return [position], [reply._asdict()]

        def answer(position: int) -> Batch:
            assert self._format is not None
            # Before a request, so that those in flight are still saved.
            if self.checks and will_be_too_many(len(unanswered), len(replies)):
                raise HansError(unanswered_error(unanswered, len(replies)).message.at("The run stopped early"))
            chat = _Chat(self._prompt.messages(pairs[position]), stopped)
            return finish(position, chat, self._ask(chat, self._format))

        try:
            first = self._settle_format(pairs, stopped) if self._format is None else []
            yield from (finish(position, *exchange) for position, exchange in enumerate(first))
            workers = min(self._settings.concurrency, MAX_CONCURRENCY)
            yield from map_unordered(answer, range(len(first), len(pairs)), workers, wait_on_exit=False)
        finally:
            stopped.set()
