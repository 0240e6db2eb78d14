"""The keys under which accuracy is reported, apart from those of heuristics and groups."""

LABEL_KEYS = ("entailment_accuracy", "non_entailment_accuracy")  # by gold label
OVERALL_KEYS = ("accuracy", *LABEL_KEYS)
CONTROL_PREFIX = "control_"  # before those keys, for the pairs of a control
CONTROL_KEYS = tuple(CONTROL_PREFIX + key for key in OVERALL_KEYS)
