"""A model behind a chat API. It is held to the answers where the server can do that, and else asked again."""

import threading
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, get_args

from hans_errors import HansError, quote
from hans_eval.models.answer_format import AnswerFormat, answer_probabilities, constrained_answer, opening_probabilities
from hans_eval.models.endpoint import ChatClient, Completion, Endpoint, RefusedRequestError
from hans_eval.models.predictor import Batch, Batches, Predictor, TextPair
from hans_eval.models.prompt import Prompt
from hans_eval.replies.reader import ReplyReader
from hans_eval.replies.reply import FILTERED, Reply
from hans_eval.runs.run import System
from hans_eval.threads import map_unordered
from hans_scoring import TWO_WAY, UNPARSED

WantedFormat: TypeAlias = Literal["auto", "text", "json"]
MAX_CONCURRENCY = 256
_MOST_PAIRS_TO_FIND_OUT = 5
_PLAIN = AnswerFormat(schema=False, logprobs=False)
_FOLLOW_UP = "Answer this again in one word, {words}, with nothing else:\n\n{question}"


class ChatModel(Predictor):
    scores = "logits"
    reader: ReplyReader

    def __init__(
        self, model: str, settings: Endpoint, prompt: Prompt, pattern: str | None, wanted: WantedFormat | None
    ) -> None:
        if wanted not in (None, *get_args(WantedFormat)):
            raise HansError(f"The answer format is {quote(wanted)}. Expected auto, text or json.")
        has_own_format = pattern is not None or "response_format" in settings.request
        if wanted == "json" and has_own_format:
            raise HansError("A pattern or a request sets its own format.", fix="Leave out <answer_format>.")
        self._client = ChatClient(model, settings)
        self._settings = settings
        self._prompt = prompt
        self._wanted = "text" if has_own_format else wanted or "auto"
        self._format = _PLAIN if self._wanted == "text" else None
        self._follows_up = True
        self._identity = System(
            model,
            prompt=prompt.hash_with(self._client.request),
            endpoint=self._client.address,
            shots=prompt.examples.tag,
        )
        self.system = self._identity
        self.order = prompt.order
        self.answers = prompt.answers
        self.reader = ReplyReader(prompt.answers, pattern)
        self.warnings = self._client.warnings
        self.warnings += prompt.examples.warnings

    def go_on_from(self, saved: Iterable[Reply]) -> None:
        """An unfinished run goes on the way it began. A reply that names no format was asked as text, and only once."""
        names = [reply.asked_as for reply in saved if reply.ending != FILTERED]
        if not names:
            return
        self._format = AnswerFormat.named(names[-1])
        self._follows_up = bool(names[-1])
        if self._wanted == ("text" if self._format.schema else "json"):
            problem = f"The unfinished run asked for {'json' if self._format.schema else 'text'}."
            raise HansError(problem, fix="Leave out <answer_format>, or give <restart=True>.")
        self._describe()

    def _describe(self) -> None:
        self.system = self._identity._replace(
            adapted=",".join(self._client.adapted), answer_format=str(self._format or "")
        )

    def _ask(self, pair: TextPair, form: AnswerFormat, stopped: threading.Event) -> Completion:
        fields = form.request_fields(self.answers).items()
        allowed = {name: value for name, value in fields if name not in self._settings.request}
        return self._client.ask({"messages": self._prompt.messages(pair), **allowed}, stopped)

    def _log_probabilities(self, said: Completion, form: AnswerFormat) -> list[float] | None:
        if form.at_opening:
            return opening_probabilities(said.tokens, self.answers, is_settled=True)
        label = self.reader.read(said.text, said.ending)
        if not form.logprobs or label == UNPARSED:
            return None
        is_constrained = constrained_answer(said.text, self.answers) is not None
        words = [word for word, own in zip(self.answers, self._prompt.order) if TWO_WAY[own] == TWO_WAY[label]]
        found = (answer_probabilities(said.tokens, word, self.answers, is_constrained) for word in words)
        return next(filter(None, found), None)

    def _reply(self, pair: TextPair, said: Completion, form: AnswerFormat, stopped: threading.Event) -> Reply:
        reply = Reply(said.text, said.ending, None, self._log_probabilities(said, form), str(form), said.usage)
        is_open = said.text.strip() and said.ending != FILTERED and self.reader.read(said.text, said.ending) == UNPARSED
        if not is_open or not self._follows_up or self.reader.pattern:
            return reply if self._follows_up else reply._replace(asked_as="")
        question = _FOLLOW_UP.format(words=" or ".join(self.answers), question=self._prompt.fill(pair))
        turns = [{"role": "assistant", "content": said.text}, {"role": "user", "content": question}]
        again = self._client.ask({"messages": [*self._prompt.messages(pair), *turns]}, stopped)
        tokens = said.usage and again.usage and [first + second for first, second in zip(said.usage, again.usage)]
        return reply._replace(follow_up=again.text * (again.ending != FILTERED), log_probabilities=None, tokens=tokens)

    def _first_taken(self, pair: TextPair, stopped: threading.Event) -> tuple[AnswerFormat, Completion]:
        form: AnswerFormat | None = AnswerFormat(schema=True, logprobs=True)
        tried = set()
        while form and form not in tried and form != _PLAIN:
            tried.add(form)
            try:
                return form, self._ask(pair, form, stopped)
            except RefusedRequestError as error:
                form = form.without_refused(error.message.problem.lower())
        return _PLAIN, self._ask(pair, _PLAIN, stopped)

    def _find_out(self, pair: TextPair, is_last_try: bool, stopped: threading.Event) -> Reply:
        """From the first real reply, since a server may take a field and ignore it."""
        asked, said = self._first_taken(pair, stopped)
        if said.ending == FILTERED and not is_last_try:
            return self._reply(pair, said, _PLAIN, stopped)
        is_constrained = asked.schema and constrained_answer(said.text, self.answers) is not None
        if self._wanted == "json" and not is_constrained:
            problem = f"{self._client.address} {'ignores' if asked.schema else 'refuses'} the JSON schema."
            raise HansError(problem, fix="Give <answer_format=auto> or <answer_format=text>.")
        at_opening = is_constrained and opening_probabilities(said.tokens, self.answers, is_settled=False) is not None
        form = AnswerFormat(is_constrained, asked.logprobs, asked.logprobs and at_opening)
        self._format = form if self._log_probabilities(said, form) else AnswerFormat(is_constrained, logprobs=False)
        return self._reply(pair, said, self._format, stopped)

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        stopped = threading.Event()

        def answer(position: int) -> Batch:
            assert self._format is not None
            said = self._ask(pairs[position], self._format, stopped)
            return [position], [self._reply(pairs[position], said, self._format, stopped)._asdict()]

        try:
            done = 0
            while self._format is None and done < len(pairs):
                yield [done], [self._find_out(pairs[done], done + 1 == _MOST_PAIRS_TO_FIND_OUT, stopped)._asdict()]
                done += 1
            workers = min(self._settings.concurrency, MAX_CONCURRENCY)
            yield from map_unordered(answer, range(done, len(pairs)), workers, wait_on_exit=False)
        finally:
            stopped.set()
            self._describe()
