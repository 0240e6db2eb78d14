"""HANS as a `datasets` builder: a thin adapter over hans_eval.data."""

import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar

import datasets

from hans_eval.data.official import FILES
from hans_eval.data.pairs import Pair, content_hash
from hans_eval.data.splits import GENERATED_CONFIG, OFFICIAL_CONFIG, SPLITS, check_local_files, read_split
from hans_eval.hub.citation import CITATION

FEATURES = datasets.Features(
    {
        name: datasets.ClassLabel(names=["entailment", "non-entailment"])
        if name == "label"
        else datasets.Value("string")
        for name in Pair._fields
    }
)
_DESCRIPTIONS = {
    OFFICIAL_CONFIG: "HANS (McCoy, Pavlick and Linzen 2019): NLI pairs that test for three syntactic shortcuts.",
    GENERATED_CONFIG: "HANS-style pairs from the hans-eval generator. These are not the official HANS pairs.",
}


def _content_key(config: str) -> str:
    if config == OFFICIAL_CONFIG:
        check_local_files()
        hashes = [file.sha256 for file in FILES.values()]
    else:
        hashes = [content_hash(read_split(config, "validation"))]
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
        return enumerate(map(Pair._asdict, read_split(config, split)))
