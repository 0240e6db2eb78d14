"""The files of the data set repository: Parquet and a card."""

import hashlib
import io
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from hans_dataset import FEATURES, GENERATED_CONFIG, OFFICIAL_CONFIG, SPLITS, Hans
from hans_eval.data.official import COMMIT
from hans_eval.hub.space import project_file
from hans_scoring import CITATION

_ORIGINS = {
    "official": "The default config, `plain_text`, is HANS by R. Thomas McCoy, Ellie Pavlick and Tal Linzen. Its "
    f"text is byte for byte that of [tommccoy1/hans](https://github.com/tommccoy1/hans) at commit `{COMMIT}`, "
    'including the doubled "the" in the hypotheses of `temp15`. The config `generated` is not HANS: it has '
    "pairs of the same constructions from the hans-eval generator.",
    "generated": "**These are generated pairs, not the official HANS.** They follow its 30 constructions, and come "
    "from the hans-eval generator. Do not report a score on them as a HANS score.",
}
_COPYRIGHTS = {
    "official": "Copyright (c) 2019 R. Thomas McCoy (plain_text)\n"
    "Copyright (c) 2026 The hans-eval maintainers (generated)",
    "generated": "Copyright (c) 2026 The hans-eval maintainers",
}


def _parquet(config: str, split: str) -> bytes:
    # Straight from the builder's rows, so that an export leaves nothing in the datasets cache.
    rows = [row for _, row in Hans.examples(config, split)]
    columns = FEATURES.encode_batch({name: [row[name] for row in rows] for name in FEATURES})
    buffer = io.BytesIO()
    pq.write_table(pa.table(columns, schema=FEATURES.arrow_schema), buffer, row_group_size=5000)
    return buffer.getvalue()


def _features() -> list[dict[str, Any]]:
    names = {str(class_id): name for class_id, name in enumerate(FEATURES["label"].names)}
    return [
        {"name": name, "dtype": {"class_label": {"names": dict(names)}} if name == "label" else "string"}
        for name in FEATURES
    ]


def data_set_files(data: str) -> dict[str, bytes]:
    configs = [OFFICIAL_CONFIG, GENERATED_CONFIG] if data == "official" else [GENERATED_CONFIG]
    files: dict[str, bytes] = {}
    declared = []
    for config in configs:
        paths = {}
        for split in dict.fromkeys(SPLITS.values()):
            content = _parquet(config, split)
            # datasets keys its cache by file name, so a name that follows the content rules out stale rows.
            paths[split] = f"{config}/{split}-{hashlib.sha256(content).hexdigest()[:12]}.parquet"
            files[paths[split]] = content
        data_files = [{"split": split, "path": paths[source]} for split, source in SPLITS.items()]
        declared.append({"config_name": config, "default": config == configs[0], "data_files": data_files})

    title = "HANS" if data == "official" else "Generated HANS-style pairs"
    front_matter = {
        "pretty_name": title,
        "license": "mit",
        "language": ["en"],
        "task_categories": ["text-classification"],
        "task_ids": ["natural-language-inference"],
        "configs": declared,
        "dataset_info": [{"config_name": config, "features": _features()} for config in configs],
    }
    card = Path(__file__).with_name("data_set_card.md").read_text(encoding="utf-8")
    copyrights = _COPYRIGHTS[data].replace("\n", ". ")
    card = card.format(title=title, origin=_ORIGINS[data], citation=CITATION, copyright=copyrights)
    licence = project_file("LICENSE").decode().replace(_COPYRIGHTS["generated"], _COPYRIGHTS[data])
    readme = f"---\n{yaml.safe_dump(front_matter, sort_keys=False)}---\n\n{card}"
    return files | {"LICENSE": licence.encode(), "README.md": readme.encode()}
