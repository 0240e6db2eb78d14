"""The keys of the figures that a set knows of. `measures/measure_table.py` has every measure."""

ACCURACY = "accuracy"  # always two-way
LABEL_KEYS = ("entailment_accuracy", "non_entailment_accuracy")  # by gold label
OVERALL_KEYS = (ACCURACY, *LABEL_KEYS)

# What else can be a set's headline.
THREE_WAY = "three_way_accuracy"
BALANCED = "balanced_accuracy"
BOTH_RIGHT = "both_right"  # of a trap and its twin

CONTROL_PREFIX = "control_"  # before a measure, for every control


def of_group(group: str, measure: str) -> str:
    """A group's name alone is the key of its main figure."""
    return f"{group}.{measure}"


def on_set(set_name: str, key: str) -> str:
    return f"{set_name}:{key}"
