"""What a model says about one pair."""

from __future__ import annotations

from hans_eval.models.choosing import ModelOptions, open_predictor
from hans_eval.models.predictor import predict_all
from hans_scoring import LABELS, HansError, LabelOrder, Rule, decide, read_label_order, read_predictions


def label_probabilities(model: str, premise: str, hypothesis: str, label_order: LabelOrder | None) -> dict[str, float]:
    if not (premise.strip() and hypothesis.strip()):
        raise HansError("The premise or the hypothesis is empty. Write a sentence for each.")
    with open_predictor(model, None, ModelOptions(label_order=read_label_order(label_order))) as predictor:
        decisions = decide(
            read_predictions(predict_all(predictor.predict([(premise, hypothesis)]))), predictor.order, Rule()
        )
    assert decisions.order is not None and decisions.probabilities is not None
    return {
        LABELS[label]: probability for label, probability in zip(decisions.order, decisions.probabilities[0].tolist())
    }
