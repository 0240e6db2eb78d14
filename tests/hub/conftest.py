import functools
import os

import pytest

from hans_eval.hub import data_set

_build = data_set._parquet


@functools.cache
def _build_once(config, split, *sources):
    return _build(config, split)


@pytest.fixture(autouse=True)
def parquet_files_are_built_once(monkeypatch):
    def parquet(config, split):
        folder = config != "generated" and os.environ.get("HANS_DATA_DIR")
        return _build_once(config, split, data_set.Hans.examples, folder)

    monkeypatch.setattr(data_set, "_parquet", parquet)
