"""HANS as a `datasets` builder: a thin adapter over hans_eval.data."""

import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar

import datasets

from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE, Recipe
from hans_eval.data.official import FILES, find_local, read_official
from hans_eval.data.pairs import Pair, content_hash, dataset_features
from hans_scoring import CITATION

OFFICIAL_CONFIG, GENERATED_CONFIG = "plain_text", "generated"
# Each split, with the one whose pairs it holds.
SPLITS = {"train": "train", "validation": "validation", "test": "validation"}
FEATURES = dataset_features()
_DESCRIPTIONS = {
    OFFICIAL_CONFIG: "HANS (McCoy, Pavlick and Linzen 2019): NLI pairs that test for three syntactic shortcuts.",
    GENERATED_CONFIG: "HANS-style pairs from the hans-eval generator. These are not the official HANS pairs.",
}


def _read_split(config: str, split: str) -> list[Pair]:
    if config == OFFICIAL_CONFIG:
        return read_official(SPLITS[split])
    if SPLITS[split] == "validation":
        return Recipe().pairs()
    # A larger set starts with the smaller one, so its second half shares no pair with `validation`.
    double = Recipe(per_subcase=2 * DEFAULT_PER_SUBCASE).pairs()
    return [pair for row, pair in enumerate(double) if row // DEFAULT_PER_SUBCASE % 2]


def _content_key(config: str) -> str:
    if config == OFFICIAL_CONFIG:
        for split in FILES:  # refuses edited files, even when rows from before the edit are cached
            find_local(split)
        hashes = [file.sha256 for file in FILES.values()]
    else:
        hashes = [content_hash(_read_split(config, "validation"))]
    return hashlib.sha256(repr((hashes, Pair._fields)).encode()).hexdigest()[:16]


class Hans(datasets.GeneratorBasedBuilder):  # type: ignore[misc]
    BUILDER_CONFIGS: ClassVar = [
        datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0"), description=description)
        for name, description in _DESCRIPTIONS.items()
    ]
    DEFAULT_CONFIG_NAME = OFFICIAL_CONFIG

    def __init__(self, *args: Any, config_name: str | None = None, **kwargs: Any) -> None:
        # datasets keys its cache by `hash`. Keyed by content, it can never return stale rows.
        kwargs["hash"] = _content_key(config_name or OFFICIAL_CONFIG)
        super().__init__(*args, config_name=config_name, **kwargs)

    def _info(self) -> Any:
        return datasets.DatasetInfo(
            description=self.config.description,
            features=FEATURES,
            homepage="https://github.com/tommccoy1/hans",
            license="MIT",
            citation=CITATION,
        )

    def _split_generators(self, dl_manager: Any) -> list[Any]:
        return [datasets.SplitGenerator(name=split, gen_kwargs={"split": split}) for split in SPLITS]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, str]]]:
        yield from self.examples(self.config.name, split)

    @staticmethod
    def examples(config: str, split: str) -> Iterator[tuple[int, dict[str, str]]]:
        return enumerate(map(Pair._asdict, _read_split(config, split)))
