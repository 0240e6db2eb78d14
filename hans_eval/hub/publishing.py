"""Upload the Space and the data set to the Hugging Face Hub."""

import re
from typing import Literal

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError

from hans_errors import HansError, quote
from hans_eval.hub.exporting import DATA_SET_NAME, METRIC_NAME, check_data_choice
from hans_eval.hub.space import space_files
from hans_eval.version import __version__

_LOG_IN = "Run `hf auth login` with a write token, or set HF_TOKEN."
_ADVICE = {
    401: f"The token was not accepted. {_LOG_IN}",
    402: "This account needs a paid plan for that. A static Space is free: give <static=True>.",
    403: "The token may not write there. Check the name, and use a token with write access to it.",
}
# Files of an earlier publish that a new one may have to remove. Nothing else is ever deleted.
_PUBLISHED_FILES = re.compile(r"(plain_text|generated)/(train|validation)-[0-9a-f]{12}\.parquet|hans_eval/.+")


def _upload(api: HfApi, repo_id: str, repo_type: str, files: dict[str, bytes], private: bool, sdk: str | None) -> None:
    api.create_repo(repo_id, repo_type=repo_type, private=private or None, exist_ok=True, space_sdk=sdk)
    if private and not api.repo_info(repo_id, repo_type=repo_type).private:
        fix = "Make it private on the Hub, or leave out <private>."
        raise HansError(f"{repo_id} already exists and is public.", fix=fix)
    present = api.list_repo_files(repo_id, repo_type=repo_type)
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        *(CommitOperationAdd(name, content) for name, content in files.items()),
        *(CommitOperationDelete(name) for name in present if _PUBLISHED_FILES.fullmatch(name) and name not in files),
    ]
    api.create_commit(repo_id, operations, repo_type=repo_type, commit_message=f"Publish hans-eval {__version__}")


def publish(
    user: str,
    *,
    dry_run: bool = False,
    private: bool = False,
    static: bool = False,
    data: Literal["official", "generated"] = "official",
) -> dict[str, list[str]]:
    """Upload the Space `user/hans_accuracy`, which hosts the metric, and the data set `user/hans`.

    Each is uploaded in one commit, and publishing again is safe.

    Args:
        user: a Hub user or organisation.
        dry_run: upload nothing.
        private: create private repositories. Otherwise they get the account's default visibility.
        static, data: as in `export`.

    Returns:
        The names of the files in each repository.

    Raises:
        HansError: without a token, or if the Hub refuses.

    Examples:
        >>> list(hans_eval.publish("my-lab", dry_run=True, data="generated"))
        ['spaces/my-lab/hans_accuracy', 'datasets/my-lab/hans']
    """
    check_data_choice(data)
    if not re.fullmatch(r"\w[\w.-]{0,95}", user, re.ASCII):
        raise HansError(f"{quote(user)} is not a Hub user or organisation. Give the name alone, without a slash.")
    if not dry_run and not get_token():
        raise HansError(f"There is no Hugging Face token. {_LOG_IN}")
    from hans_eval.hub.data_set import data_set_files  # loads datasets

    # Both are built before either is uploaded. The Space goes first, since it is the one that can be refused.
    repositories = [
        ("space", f"{user}/{METRIC_NAME}", space_files(static), "static" if static else "gradio"),
        ("dataset", f"{user}/{DATA_SET_NAME}", data_set_files(data), None),
    ]
    file_names = {f"{repo_type}s/{repo_id}": sorted(files) for repo_type, repo_id, files, _ in repositories}
    if dry_run:
        return file_names
    for repo_type, repo_id, files, sdk in repositories:
        try:
            _upload(HfApi(), repo_id, repo_type, files, private, sdk)
        except HansError:
            raise
        except HfHubHTTPError as error:
            status = error.response.status_code
            refusal = f"The Hub refused the {repo_type} {repo_id} with HTTP {status}"
            reason = "" if status in _ADVICE else f": {error.server_message or 'it gave no reason'}"
            raise HansError(f"{refusal}{reason}.", fix=_ADVICE.get(status, "Try again.")) from None
        except Exception as error:  # the client's transport errors change with its version
            raise HansError(f"Could not upload {repo_id} ({error}). Check the connection, and try again.") from error
    return file_names
