"""The measures, and the keys under which they are reported. A group's name alone is the key of its main figure."""

ACCURACY = "accuracy"  # always two-way
LABEL_KEYS = ("entailment_accuracy", "non_entailment_accuracy")  # by gold label
OVERALL_KEYS = (ACCURACY, *LABEL_KEYS)
THREE_WAY = "three_way_accuracy"
MACRO_F1 = "three_way_macro_f1"
BALANCED = "balanced_accuracy"
BOTH_RIGHT = "both_right"  # of a trap and its twin
CONSISTENCY = "consistency"  # the share of contrast sets that are wholly right
AUC = "auc"
MEASURES = (*OVERALL_KEYS, THREE_WAY, MACRO_F1, BOTH_RIGHT, BALANCED, CONSISTENCY, AUC)

CONTROL_PREFIX = "control_"  # before a measure, for every control
CONTROL_KEYS = tuple(CONTROL_PREFIX + measure for measure in MEASURES)


def chance(measure: str) -> float:
    """What answers by lot would score."""
    return {THREE_WAY: 1 / 3, BOTH_RIGHT: 1 / 4}.get(measure, 1 / 2)


def of_group(group: str, measure: str) -> str:
    return f"{group}.{measure}"


def on_set(set_name: str, key: str) -> str:
    return f"{set_name}:{key}"
