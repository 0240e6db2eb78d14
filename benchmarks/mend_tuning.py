"""How `mend`'s defaults were chosen. No official pair plays a part.

Each schedule is scored on generated pairs of another seed and with other nouns and verbs, and on in-distribution pairs.

Usage: python benchmarks/mend_tuning.py MODEL KEEP CONTROL '{"steps": 100}' '{"replay_weight": 1}' ...
"""

import json
import statistics
import sys
import tempfile
import warnings
from pathlib import Path

from common import print_table

import hans_eval
from hans_eval.data.generator.recipe import select_subcases
from hans_eval.data.sources import open_data
from hans_eval.mending.schedule import Schedule
from hans_eval.mending.training import make_examples, train
from hans_eval.mending.training_pairs import generated_pairs, read_replay_data
from hans_eval.models.classifier import Classifier
from hans_eval.models.local_model import load_model
from hans_eval.models.options import Loading
from hans_scoring import ENTAILMENT

SEEDS = (11, 12)
WORDS = Path(__file__).parents[1] / "examples" / "insurance.toml"
# Not those that docs/mending.md reports as held out.
HELD_OUT = ("ln_conjunction", "le_conjunction", "sn_NP/S", "sn_past_participle", "cn_adverb", "ce_adverb")


def trial(name: str, keep: str, control: object, schedule: Schedule, seed: int) -> list[float]:
    local = load_model(name, Loading())
    original = Classifier(local, None, None)
    generated = generated_pairs(schedule.steps * schedule.generated_per_step, select_subcases(HELD_OUT), None, (), seed)
    replay = read_replay_data(keep, control, (), seed).pairs[: schedule.steps * schedule.replay_per_step]
    examples = make_examples(original, generated, replay, schedule)

    def score(data: object) -> dict[str, float]:
        return hans_eval.run(local.model, tokenizer=local.tokenizer, data=data, progress=False).metrics

    before = score(control)["accuracy"]
    with tempfile.TemporaryDirectory() as folder:
        train(local, original.order.index(ENTAILMENT), examples, schedule, seed, Path(folder), False)
    parts = [
        hans_eval.generate(seed=1, per_subcase=100, words=WORDS, **{side: HELD_OUT}) for side in ("exclude", "subcases")
    ]
    return [*(score(part)["accuracy"] for part in parts), score(control)["accuracy"] - before]


def main(name: str, keep: str, control: str, *changes: str) -> None:
    warnings.simplefilter("ignore", hans_eval.HansWarning)  # that the parts lack some subcases
    rows, pairs = [], open_data(control)
    for change in changes or ["{}"]:
        trials = [trial(name, keep, pairs, Schedule(**json.loads(change)), seed) for seed in SEEDS]
        rows.append([change, *(f"{100 * statistics.mean(values):.2f}" for values in zip(*trials))])
    print_table(["Change from the defaults", "Seen, %", "Held out, %", "Control, points"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
