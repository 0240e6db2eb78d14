import pandas as pd
import pytest

import hans_eval
from hans_eval.commands.mend import mending_job
from tests.support.mending import HELD_OUT, QUICK, ordinary


@pytest.fixture(scope="session")
def keep(tmp_path_factory):
    pd.DataFrame(ordinary(1500)).to_csv(path := tmp_path_factory.mktemp("keep") / "keep.csv", index=False)
    return path


@pytest.fixture(scope="session")
def mended(tiny_bert, keep, tmp_path_factory):
    output = tmp_path_factory.mktemp("mended") / "model"
    return hans_eval.mend(tiny_bert, keep=keep, output=output, hold_out=HELD_OUT, **QUICK | {"steps": 150}), output


@pytest.fixture
def trained_on(monkeypatch):
    """The examples of each training."""
    seen, train = [], mending_job.train
    monkeypatch.setattr(mending_job, "train", lambda *arguments: (seen.extend(arguments[2]), train(*arguments)))
    return seen
