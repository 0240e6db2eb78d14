"""Whether a filtered set passes the audit, and plain scikit-learn too. It exits with 1 if not."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import hans_eval

QUICK = {"baselines": "premise_only,hypothesis_only", "progress": False}


def by_scikit_learn(pairs: pd.DataFrame, apart: bool) -> float:
    """The hypothesis-only AUC in five folds. With `apart`, those share no sentence."""
    sentences, names = pd.factorize(pd.concat([pairs["premise"], pairs["hypothesis"]]))
    premises, hypotheses = sentences.reshape(2, -1)
    links = sparse.coo_matrix((np.ones(len(pairs)), (premises, hypotheses)), (len(names), len(names)))
    groups = connected_components(links, directed=False)[1][premises] if apart else np.arange(len(pairs))
    words = CountVectorizer().fit_transform(pairs["hypothesis"])
    folds = GroupKFold(5, shuffle=True, random_state=0)
    model = LogisticRegression(max_iter=300)
    probabilities = cross_val_predict(model, words, pairs["label"], groups=groups, cv=folds, method="predict_proba")
    return float(roc_auc_score(pairs["label"], probabilities, multi_class="ovr"))


def figures_of(source: str | Path) -> dict[str, object]:
    pairs = hans_eval.load_set(source).to_pandas()[["premise", "hypothesis", "label"]]
    pairs["label"] = pairs["label"].map(dict(enumerate(["entailment", "neutral", "contradiction"])))
    with tempfile.TemporaryDirectory() as folder:
        before = hans_eval.audit(pairs, filter_output=Path(folder, "kept.jsonl"), **QUICK)
        after = hans_eval.audit(Path(folder, "kept.jsonl"), **QUICK)
        kept = pd.read_json(Path(folder, "kept.jsonl"), lines=True)
    shares = [frame["label"].value_counts(normalize=True) for frame in (pairs, kept)]
    return {
        "Rows": len(pairs),
        "Kept": len(kept) / len(pairs),
        "Largest move of a share": float((shares[0] - shares[1]).abs().max()),
        "AUC before": before.baselines["hypothesis_only"].auc,
        "After": after.baselines["hypothesis_only"].auc,
        "Premise only": after.baselines["premise_only"].auc,
        "Verdict": after.verdict.status,
        "Cues left": sum(map(len, [*after.cues.values(), *after.premise_cues.values()])),
        "scikit-learn": by_scikit_learn(kept, apart=True),
        "In random folds": by_scikit_learn(kept, apart=False),
        "On untouched rows": before.filtered.untouched_auc,
        "Unfiltered": before.filtered.unfiltered_auc,
    }


def is_within_bounds(figures: dict[str, object]) -> bool:
    at_chance = abs(figures["After"] - 0.5) <= 0.03 and abs(figures["scikit-learn"] - 0.5) <= 0.05
    is_much_the_same = figures["Kept"] >= 0.55 and figures["Largest move of a share"] < 0.02
    return at_chance and is_much_the_same and not figures["Cues left"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", help="files or named sets, with three labels")
    found = {Path(name).name: figures_of(name) for name in parser.parse_args().sets}
    rows = [
        [name, *(f"{100 * value:.1f}" if isinstance(value, float) else value for value in figures.values())]
        for name, figures in found.items()
    ]
    print_table(["Set", *next(iter(found.values()))], rows)
    raise SystemExit(not all(map(is_within_bounds, found.values())))
