"""Stand-ins for GitHub and for MultiNLI on the Hub, made of the real files."""

import io
from urllib.parse import unquote

import datasets
import pandas as pd

NAMES = ["entailment", "neutral", "contradiction"]
_CARD = """---
configs:
- config_name: default
  data_files:
  - {split: validation_matched, path: data/validation_matched-*}
  - {split: validation_mismatched, path: data/validation_mismatched-*}
---
"""


def github(real_data):
    def respond(request):
        path = real_data / "github" / unquote(request.path[1:])
        request.reply(path.read_bytes()) if path.is_file() else request.reply(status=404)

    return respond


def multinli(real_data):
    """Its splits as the Hub has them, but tokenised and without genres."""
    splits = {}
    for name in ("matched", "mismatched"):
        frame = pd.read_json(real_data / "nli" / f"multinli_dev_{name}_tokenised.jsonl.gz", lines=True, dtype=False)
        split = datasets.Dataset.from_dict(frame.assign(label=frame.label.map(NAMES.index)).to_dict("list"))
        splits[f"validation_{name}"] = split.cast_column("label", datasets.ClassLabel(names=NAMES))
    return splits


def multinli_repository(real_data):
    files = {"README.md": _CARD.encode()}
    for name, split in multinli(real_data).items():
        split.to_parquet(stream := io.BytesIO())
        files[f"data/{name}-00000-of-00001.parquet"] = stream.getvalue()
    return files
