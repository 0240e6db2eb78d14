"""Write the metric and the data set as folders that `evaluate` and `datasets` load by name."""

import json
from pathlib import Path
from typing import Literal

from hans_errors import HansError, quote
from hans_eval.errors import DataUnavailableError
from hans_eval.hub.space import space_files
from hans_eval.storage import StrPath, write_file

METRIC_NAME, DATA_SET_NAME = "hans_accuracy", "hans"
# Lists the files that export wrote, which are the only ones that it ever replaces.
MANIFEST = ".hans-eval-export.json"


def check_data_choice(data: str) -> None:
    if data not in ("official", "generated"):
        raise HansError(f"The data is {quote(data)}. Expected official or generated.")


def _own_files(folder: Path, overwrite: bool) -> set[str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    try:
        names = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
        return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}
    except (OSError, ValueError, KeyError, TypeError):
        if overwrite and folder.is_dir():
            return set()
        problem = f"{folder} exists, and export did not write it."
        raise HansError(problem, fix="Export to another folder, or give <overwrite=True> to write into it.") from None


def _write_folder(folder: Path, files: dict[str, bytes], overwrite: bool) -> None:
    def record(names: set[str]) -> None:
        write_file(folder / MANIFEST, json.dumps({"format_version": 1, "files": sorted(names)}, indent=1))

    earlier = _own_files(folder, overwrite)
    taken = [name for name in files if name not in earlier and (folder / name).exists()]
    if taken and not overwrite:
        problem = f"{folder / taken[0]} exists, and export did not write it."
        raise HansError(problem, fix="Move it, or give <overwrite=True> to replace it.")
    folder.mkdir(parents=True, exist_ok=True)
    record(earlier | set(files))  # first, so that an interrupted export can be repeated
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)
    for name in earlier - set(files):
        (folder / name).unlink(missing_ok=True)
    record(set(files))


def export(
    folder: StrPath = ".",
    *,
    data: Literal["official", "generated"] = "official",
    static: bool = False,
    overwrite: bool = False,
) -> tuple[Path, Path]:
    """Write the folders `hans_accuracy` and `hans`, which hold what `publish` uploads.

    Args:
        folder: where they go.
        data: the pairs of the data set, "official" or "generated".
        static: give the metric a static page instead of the Gradio app.
        overwrite: replace files of the same names that `export` did not write.

    Returns:
        The paths of the metric and of the data set.

    Raises:
        HansError: if a folder holds files that `export` did not write, or the official files cannot be had.

    Examples:
        >>> [path.name for path in hans_eval.export(data="generated")]
        ['hans_accuracy', 'hans']
    """
    check_data_choice(data)
    metric = Path(folder, METRIC_NAME)
    data_set = Path(folder, DATA_SET_NAME)
    _own_files(data_set, overwrite)  # refuse before anything is written
    _write_folder(metric, space_files(static), overwrite)
    from hans_eval.hub.data_set import data_set_files

    try:
        _write_folder(data_set, data_set_files(data), overwrite)
    except DataUnavailableError as error:
        raise DataUnavailableError(error.message.at(f"Wrote the metric to {metric}, but not the data set")) from None
    return metric, data_set
