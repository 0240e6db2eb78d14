"""Write the metric and the data set as folders that `evaluate` and `datasets` load by name."""

import json
from pathlib import Path
from typing import Literal

from hans_errors import HansError, quote
from hans_eval.common.errors import DataUnavailableError
from hans_eval.common.storage import Output, StrPath, check_output_name, content_hash, is_within, write_file
from hans_eval.hub.space import space_files

METRIC_NAME, DATA_SET_NAME = "hans_accuracy", "hans"
# Lists the files that export wrote, so that the next one can remove those that are outdated.
MANIFEST = ".hans-eval-export.json"
_EXPORTED_FILE = "an exported file"


def check_data_choice(data: str) -> None:
    if data not in ("official", "generated"):
        raise HansError(f"The data is {quote(data)}. Expected official or generated.")


def _listed_files(folder: Path, overwrite: bool) -> set[str]:
    try:
        names = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))["files"]
        return {name for name in names if is_within(folder / name, folder)}
    except (OSError, ValueError, KeyError, TypeError):
        # A killed export may have left the list's temporary file.
        is_free = folder.is_dir() and (overwrite or all(MANIFEST in path.name for path in folder.iterdir()))
        if is_free or not folder.exists():
            return set()
        problem = f"{folder} exists, and export did not write it."
        raise HansError(problem, fix="Export to another folder, or give <overwrite=True> to write into it.") from None


def _check_folder(folder: Path, files: dict[str, bytes], overwrite: bool) -> None:
    for name in sorted({*files, *_listed_files(folder, overwrite)}):
        check_output_name(folder / name)
        new_hash = content_hash(files[name]) if name in files else None
        if Output(folder / name, _EXPORTED_FILE, overwrite).would_lose(new_hash):
            problem = f"{folder / name} exists, and export did not write it there, or it was edited since."
            raise HansError(problem, fix="Move it, or give <overwrite=True> to replace it.")


def _write_folder(folder: Path, files: dict[str, bytes], overwrite: bool) -> None:
    def record(names: set[str]) -> None:
        write_file(folder / MANIFEST, json.dumps({"format_version": 1, "files": sorted(names)}, indent=1))

    earlier = _listed_files(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    record(earlier | set(files))  # first, so that an interrupted export can be repeated
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Output(folder / name, _EXPORTED_FILE, overwrite).write(content)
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
        overwrite: replace files of the same names that `export` did not write, or that were edited since.

    Returns:
        The paths of the metric and of the data set.

    Raises:
        HansError: if it would replace a file that is not `export`'s or was edited, or the official files cannot be had.

    Examples:
        >>> [path.name for path in hans_eval.export(data="generated")]
        ['hans_accuracy', 'hans']
    """
    check_data_choice(data)
    check_output_name(folder)
    metric = Path(folder, METRIC_NAME)
    data_set = Path(folder, DATA_SET_NAME)
    from hans_eval.hub.data_set import data_set_files  # loads datasets

    folders = {metric: space_files(static)}
    unavailable = None
    try:
        folders[data_set] = data_set_files(data)
    except DataUnavailableError as error:
        unavailable = error.message
    for path, files in folders.items():  # refuse before anything is written
        _check_folder(path, files, overwrite)
    for path, files in folders.items():
        _write_folder(path, files, overwrite)
    if unavailable:
        raise DataUnavailableError(unavailable.at(f"Wrote the metric to {metric}, but not the data set"))
    return metric, data_set
