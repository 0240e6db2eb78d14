"""`Predictor`, the interface that every kind of model gives a run, and the `Window` of what a model reads."""

import hashlib
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hans_decisions import Decisions, decide
from hans_errors import HansError, RowError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.runs.run import Run, System
from hans_inputs import SCORED, Predictions, as_column, read_predictions
from hans_scoring import Rule, ScoreKind

TextPair: TypeAlias = tuple[str, ...]  # the premise and the hypothesis, and then the question if a template has it
_PLACEHOLDERS = ("premise", "hypothesis", "question")
# Positions in the input, with a prediction for each in plain JSON types.
Batch: TypeAlias = tuple[Sequence[int], Sequence[Any]]
Batches: TypeAlias = Generator[Batch, None, None]


class Window(NamedTuple):
    """How much a model reads. It cuts the premise of a longer pair."""

    tokens: int
    lengths: Callable[[Sequence[TextPair]], list[int]]  # of whole pairs
    copies: int = 1  # how often a sentence stands in the model's input

    def overflows(self, pairs: Sequence[TextPair]) -> dict[int, int]:
        """The length of each pair that is too long, by its position."""
        # ASCII text has no more tokens than characters, so most pairs need no tokenising.
        room = (self.tokens - self.lengths([("a", "a")])[0]) // self.copies - 4
        unsure = [at for at, text in enumerate(map("".join, pairs)) if len(text) > room or not text.isascii()]
        found: dict[int, int] = {}
        for start in range(0, len(unsure), 200):
            chunk = unsure[start : start + 200]
            found |= {at: n for at, n in zip(chunk, self.lengths([pairs[at] for at in chunk])) if n > self.tokens}
        return found

    def long_hypotheses(self, pairs: Sequence[TextPair]) -> Collection[int]:
        """The positions of the pairs that no cut of the premise makes fit."""
        return self.overflows([("a", *pair[1:]) for pair in pairs])

    def cut_to_fit(self, pair: TextPair) -> TextPair:
        """With as much of the premise's start as there is room for."""
        premise, *rest = pair
        end = bisect_right(
            range(1, len(premise)), self.tokens, key=lambda end: self.lengths([(premise[:end], *rest)])[0]
        )
        return premise[:end], *rest

    def usable(self, pairs: Sequence[TextPair]) -> list[TextPair]:
        too_long = self.long_hypotheses(pairs)
        return [pair for at, pair in enumerate(pairs) if at not in too_long]


class Predictor(ABC):
    """A classifier, a prompted model, an endpoint or a function. What does not apply keeps its default."""

    system: System
    warnings: list[str]
    order: tuple[int, ...] | None = None
    order_is_stored: bool = True  # it comes from a config or from the answers, and was not typed by hand
    is_identified: bool = True  # by its `system`, so that saved predictions are surely its own
    checks: bool = True  # whether it refuses to go on with too many replies unanswered
    has_one_logit: bool = False  # whose sign is its verdict
    takes_question: bool = False  # since its prompt or template has a place for one
    scores: ScoreKind | None = None
    answers: tuple[str, ...] = ()  # the words that it is asked to answer with
    speedups: list[str] | None = None
    # For a call after `open_predictor` has ended, which hands a caller's model back as it was.
    in_use: Callable[[], AbstractContextManager[Any]] = nullcontext
    window: Window | None = None  # if it is known
    training_data: Collection[str] = ()  # as its card lists them, in lower case and without their owners
    versions: Mapping[str, str] = {}  # of the libraries that run it here
    setup: Mapping[str, str] = {}  # what changes its predictions, and is not in its `system`

    @abstractmethod
    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        """Yield batches as they finish, in any order, so that each can be saved at once."""

    def inputs(self, data: PairSet, rows: Sequence[int]) -> list[Any]:
        """What `predict` is given for those rows."""
        pairs = data.pairs
        if self.takes_question:
            return [(pairs[row].premise, pairs[row].hypothesis, data.questions[row]) for row in rows]
        return [(pairs[row].premise, pairs[row].hypothesis) for row in rows]

    def more_of(self, data: PairSet) -> str:
        """A hash of what `inputs` takes from a set beyond its pairs, if anything."""
        return short_hash(data.questions) if self.takes_question else ""

    def document_chunks(self, document: str) -> list[str] | None:
        """For a model that was made for documents. One that learnt from sentences gets short passages instead."""
        return None

    def can_read(self, script: str) -> bool:
        return True

    def ask_once(self) -> None:  # noqa: B027  # most never ask twice
        """From now on, make one request for each pair, even where a second could give a clearer reply."""

    def tokens_of(self, prediction: Any) -> Sequence[int] | None:
        """Read and written, if a server counted them."""
        return None

    def decide(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        read = read_predictions(list(predictions)) if rule.score_of is None else single_scores(predictions)
        return decide(read, self.order, rule, self.scores)

    def scores_of(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        """Decisions for ranking the predictions by `log_odds`. The rule only says what a single score means."""
        return self.decide(predictions, Rule() if rule.score_of is None else rule)

    def check_gives_scores(self, option: str) -> None:  # noqa: B027  # most cannot know before they predict
        """Refuse that option as soon as it is known that there will be labels alone."""

    def go_on_from(self, saved: Mapping[int, Any]) -> dict[int, Any]:
        """Of an unfinished run's predictions, those to keep."""
        return dict(saved)

    def completed(self, run: Run, predictions: Sequence[Any]) -> Run:
        """The run, with what only this kind of predictor knows about its predictions."""
        return run

    @property
    def identity(self) -> dict[str, str]:
        """With `setup`, all that saved predictions depend on."""
        return self.system.known()

    @property
    def system_as_used(self) -> System:
        """`system`, with what turned out during the run, such as the format that a server took."""
        return self.system


def single_scores(values: Any) -> Predictions:
    """Read one finite score for each pair, on any scale."""
    try:
        scores = np.array(as_column(values, "predictions"), np.float64)
    except (TypeError, ValueError):
        scores = np.zeros((1, 2))
    if scores.size != len(scores):
        raise HansError("These predictions are not one score per pair.", fix="Leave out <score_of>.")
    if not (is_finite := np.isfinite(scores)).all():
        raise RowError("predictions", int(is_finite.argmin()), "the score is not a finite number.")
    return Predictions(np.full(len(scores), SCORED), scores.reshape(-1, 1))


def filled(template: str, pair: TextPair) -> str:
    texts = dict(zip(_PLACEHOLDERS, pair))
    # Not str.format: a template may show JSON.
    return re.sub(r"\{(premise|hypothesis|question)\}", lambda field: texts.get(field[1], ""), template)


def check_template(kind: str, template: str) -> None:
    if unknown := [name for name in re.findall(r"\{([A-Za-z_]\w*)\}", template) if name not in _PLACEHOLDERS]:
        problem = f"The {kind} has {{{unknown[0]}}}, which nothing would fill in."
        raise HansError(problem, fix="Use {premise}, {hypothesis} and {question}, or take off its braces.")
    if "{premise}" not in template or "{hypothesis}" not in template:
        problem = f"The {kind} {quote(template)} needs both {{premise}} and {{hypothesis}}."
        raise HansError(problem, fix="If it is a file, check the path.")


def check_has_questions(predictor: Predictor, name: str, has_questions: bool) -> None:
    if predictor.takes_question and not has_questions:
        problem = f"The model is to be given {{question}}, and {name} has no questions."
        raise HansError(problem, fix="Add a column named question, or take that out of the prompt or template.")


def copies_in(template: str) -> int:
    return max(map(template.count, ("{premise}", "{hypothesis}", "{question}")))


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def predict_all(batches: Batches) -> list[Any]:
    by_position = {position: value for positions, values in batches for position, value in zip(positions, values)}
    return [by_position[position] for position in range(len(by_position))]
