"""The options that stand beside a headline, so that nobody takes its figure for the default one."""

from collections.abc import Iterator, Mapping

from hans_eval.common.errors import listed
from hans_eval.measures.set_scores import Scores
from hans_eval.runs.run import Reading
from hans_scoring import LABELS, Rule

_NAMES_SHOWN = 3


def _of_rule(rule: Rule) -> Iterator[str]:
    if rule.threshold is not None:
        yield f"threshold {rule.threshold}" + (
            "" if rule.score_of is None else f" on a score of {LABELS[rule.score_of]}"
        )
    elif rule != Rule():
        yield f"collapse rule {rule.collapse}"


def _of_reading(reading: Reading) -> Iterator[str]:
    """An option that had nothing to act on is left out."""
    phrases = {
        "label_order": reading.label_order and f"label order ({', '.join(reading.label_order)})",
        "scores": reading.scores in ("probabilities", "logits") and f"scores read as {reading.scores}",
        "prediction_column": reading.prediction_columns and f"predictions in {', '.join(reading.prediction_columns)}",
        "id_column": reading.id_column and f"ids in {reading.id_column}",
        "answers": reading.answers and f"answer words ({', '.join(reading.answers)})",
        "answer_pattern": reading.scores == "replies" and "an answer pattern",
    }
    return (str(phrases[option]) for option in reading.given if phrases[option])


def options_clause(systems: Mapping[str, Scores], max_false_entailment: float | None = None) -> str:
    """To follow a headline. It is empty for the defaults, and says whose an option is unless all have it."""
    owners: dict[str, list[str]] = {}
    for name, scores in systems.items():
        if max_false_entailment is None:
            options = list(_of_rule(scores.rule))
        else:
            options = [f"each one's own threshold for at most {100 * max_false_entailment:g}% false entailments"]
        options += [option for run in scores.sources for option in _of_reading(run.reading)]
        options += ["reading by sentence" for run in scores.sources if run.system.by_sentence]
        options += [] if all(run.is_checked for run in scores.sources) else ["no checks of plausibility"]
        for option in dict.fromkeys(options):
            owners.setdefault(option, []).append(name)
    phrases = [
        option if len(names) == len(systems) else f"{option} for {listed(names, _NAMES_SHOWN)}"
        for option, names in owners.items()
    ]
    return f", with {' and '.join(phrases)}" if phrases else ""
