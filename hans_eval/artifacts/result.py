"""The result of an audit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hans_eval.render.result import FORMAT_VERSION, Result
from hans_eval.storage import StrPath, atomic_writer, check_writable
from hans_scoring import HansError

if TYPE_CHECKING:
    from hans_eval.artifacts.cues import Cue
    from hans_eval.artifacts.verdict import BaselineScore, Verdict
    from hans_eval.render.document import Document

BASELINES = ("majority", "random", "premise_only", "hypothesis_only", "cross_unigrams", "lexicalized", "summed_vectors")


def _scores_to_dict(scores: dict[str, BaselineScore]) -> dict[str, Any]:
    return {name: {"accuracy": score.accuracy, "interval": list(score.interval)} for name, score in scores.items()}


@dataclass(repr=False, eq=False, kw_only=True)
class Audit(Result):
    """What simple baselines find in an NLI data set. Made by `hans_eval.audit`.

    Attributes:
        verdict: its `status` is "artifacts", "clean", or "unknown", and its `explanation` says why.
        baselines: each one's `accuracy` and 95% `interval` on the eval set.
        skipped: baselines that could not run, with the reason and the fix.
        majority_rate: the share of the eval set's most frequent label.
        cues: for each label, the hypothesis words that give it away in the train set.
        lengths: hypothesis length in words, by label.
        heuristics: the train examples that support and contradict each HANS heuristic.
        leaks: eval rows whose pair or premise is in the train set, and pairs with conflicting labels.
        rows: how many rows were used for `train` and `eval`, and how many were `dropped`.
        sizes: the baselines at each training size that was asked for.
        hans: each baseline's HANS result keys, if asked for, on the pairs that `hans_data` names.
    """

    train_name: str
    eval_name: str
    verdict: Verdict
    baselines: dict[str, BaselineScore]
    skipped: dict[str, str]
    majority_rate: float
    cues: dict[str, list[Cue]]
    lengths: dict[str, dict[str, float]]
    heuristics: dict[str, dict[str, int]]
    leaks: dict[str, int]
    rows: dict[str, int]
    sizes: dict[int, dict[str, BaselineScore]]
    hans: dict[str, dict[str, float]]
    hans_data: str | None
    signature: str
    warnings: list[str]

    def __repr__(self) -> str:
        return f"<Audit of {self.train_name!r}: {self.verdict.headline}>"

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        plain = ("signature", "warnings", "rows", "majority_rate", "skipped", "lengths", "heuristics", "leaks")
        result = {
            "format_version": FORMAT_VERSION,
            **{name: getattr(self, name) for name in plain},
            "verdict": self.verdict._asdict(),
            "baselines": _scores_to_dict(self.baselines),
            "cues": {label: [cue._asdict() for cue in cues] for label, cues in self.cues.items()},
        }
        if self.sizes:
            result["sizes"] = {str(size): _scores_to_dict(scores) for size, scores in self.sizes.items()}
        return result | ({"hans": self.hans, "hans_data": self.hans_data} if self.hans else {})

    def save_plot(self, path: StrPath) -> None:
        """Plot accuracy against training size, as PNG, SVG or PDF by the file's name."""
        from hans_eval.render.learning_curve import learning_curve, plot_format

        if not self.sizes:
            raise HansError("A plot needs several training sizes. Give --sizes, such as 1000,5000.")
        check_writable(path)
        with atomic_writer(path) as stream:
            stream.write(learning_curve(self.sizes, plot_format(path)))

    def _document(self, details: bool) -> Document:
        from hans_eval.render.audit_document import audit_document

        return audit_document(self, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        from hans_eval.render.audit_document import audit_rows

        return audit_rows(self)
