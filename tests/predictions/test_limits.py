import gzip
import sys

import openpyxl
import pandas as pd
import pytest

import hans_eval
from hans_eval.predictions import run_reader
from tests.support.environments import call
from tests.support.predictions import write

CELLS = pd.DataFrame([[0.5] * 20] * 100).add_prefix("c")


@pytest.mark.parametrize(
    "save",
    [
        CELLS.to_csv,
        lambda path: CELLS.to_csv(path, sep=" "),
        lambda path: CELLS.to_csv(path, quoting=1),
        CELLS.to_json,
        lambda path: CELLS.to_json(path, orient="values"),
        CELLS.to_parquet,
        pd.DataFrame({"logits": [[0] * 2000]}).to_parquet,
        lambda path: CELLS.to_excel(path, engine="openpyxl"),
    ],
)
def test_every_format_has_the_limit_on_cells(tmp_path, monkeypatch, save):
    monkeypatch.setattr(run_reader, "EXPECTED", run_reader.EXPECTED._replace(cells=1000))
    save(tmp_path / "preds.xlsx")
    with pytest.raises(ValueError, match="more than 1,000 cells"):
        hans_eval.score(tmp_path / "preds.xlsx")


def far_cells(path):
    book = openpyxl.Workbook()
    for row in range(1, 5000):
        book.active.cell(row, 16_384, 1)
    book.save(path)


OVERSIZED = {
    "array": (lambda path: path.write_bytes(gzip.compress(b"[" + b"[0]," * 40_000_000 + b"[0]]", 1)), "limit"),
    "wide": (lambda path: path.write_bytes(gzip.compress((b"0.5," * 99 + b"0.5\n") * 400_000, 1)), "limit"),
    "far": (far_cells, "limit"),
    "digits": (lambda path: path.write_text("7" * 4_000_000), "line 1"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("kind", OVERSIZED)
def test_oversized_files_are_refused_within_2_gb(tmp_path, kind):
    make, message = OVERSIZED[kind]
    make(path := write(tmp_path, ""))
    capped = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", sys.executable, "-m", "hans_eval", "score", path]
    assert message in call(*capped, status=2, env={"OPENBLAS_NUM_THREADS": "1"}).stderr
