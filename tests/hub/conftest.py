import functools

import pytest

from hans_eval.hub import data_set

_build = data_set._parquet


@functools.cache
def _generated(source_of_rows, split):
    return _build("generated", split)


@pytest.fixture(autouse=True)
def generated_files_are_built_once(monkeypatch):
    def parquet(config, split):
        return _generated(data_set.Hans.examples, split) if config == "generated" else _build(config, split)

    monkeypatch.setattr(data_set, "_parquet", parquet)
