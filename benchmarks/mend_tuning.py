"""How `mend`'s defaults were chosen. No official pair plays a part.

Each schedule is scored on generated pairs of another seed and with other nouns and verbs, and on the other sets given.
From templates, six subcases are withheld, and only those are scored.

Usage: python benchmarks/mend_tuning.py MODEL KEEP --sets CONTROL DEV ... --changes '{"steps": 100}' ...
"""

import argparse
import json
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import print_table

import hans_eval
from hans_eval.commands.mend.fine_tuning import make_examples, train
from hans_eval.commands.mend.material import MaterialOptions, make_material, read_hold_out
from hans_eval.commands.mend.schedule import Schedule
from hans_eval.commands.mend.training_pairs import read_replay_data
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data
from hans_eval.models.local.classifier import Classifier
from hans_eval.models.local.local_model import LocalModel, load_model
from hans_eval.models.model_options import Loading
from hans_scoring import ENTAILMENT

WORDS = Path(__file__).parents[1] / "examples" / "insurance.toml"
# Not those that docs/reference/results.md reports as held out.
HELD_OUT = ("ln_conjunction", "le_conjunction", "sn_NP/S", "sn_past_participle", "cn_adverb", "ce_adverb")


def figures(local: LocalModel, sets: Sequence[PairSet]) -> list[tuple[float, float]]:
    """Accuracy, three-way where it can be, and the AUC."""
    results = (
        hans_eval.run(local.model, tokenizer=local.tokenizer, data=data, progress=False).to_dict() for data in sets
    )
    return [(result.get("three_way", result["metrics"])["accuracy"], result["auc"]["overall"]) for result in results]


def trained(name: str, keep: str, sets: Sequence[PairSet], source: str, change: dict, seed: int) -> LocalModel:
    held_subcases, held_kinds = read_hold_out(change.pop("hold_out", HELD_OUT if source == "templates" else ()), source)
    options = MaterialOptions(source=source, held_subcases=held_subcases, held_kinds=held_kinds)
    schedule = Schedule(**change)
    replay = read_replay_data(keep, SetOptions(role="keep"), tuple(sets), (), seed).pairs
    material = make_material(options, schedule.steps * schedule.generated_per_step, replay, (), seed)
    local = load_model(name, Loading())
    original = Classifier(local, None, None)
    examples = make_examples(original, material, replay[: schedule.steps * schedule.replay_per_step], schedule)
    with tempfile.TemporaryDirectory() as folder:
        train(
            local, original.order.index(ENTAILMENT), examples, schedule, seed, Path(folder), False, material.has_probes
        )
    return local


def main(model: str, keep: str, sets: list[str], changes: list[str], source: str, seeds: list[int]) -> None:
    warnings.simplefilter("ignore", hans_eval.HansWarning)  # that some subcases are missing
    generated = hans_eval.generate(
        seed=1, per_subcase=40, words=WORDS, subcases=HELD_OUT if source == "templates" else None
    )
    opened = list(map(open_data, [generated, *sets]))
    rows = []
    for change in [None, *changes]:
        models = (
            [load_model(model, Loading())]
            if change is None
            else (trained(model, keep, opened, source, json.loads(change), seed) for seed in seeds)
        )
        means = np.mean([figures(local, opened) for local in models], axis=0)
        rows.append([change or "not mended", *(f"{100 * accuracy:.1f}, {auc:.3f}" for accuracy, auc in means)])
        print(*rows[-1], sep=" | ", flush=True)
    print_table(["Change from the defaults", *(data.name for data in opened)], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("keep")
    parser.add_argument("--sets", nargs="+", required=True)
    parser.add_argument("--changes", nargs="+", default=["{}"])
    parser.add_argument("--source", choices=["templates", "probes"], default="probes")
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12])
    main(**vars(parser.parse_args()))
