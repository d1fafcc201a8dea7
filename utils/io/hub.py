"""Downloads from the Hugging Face hub, for data and for models."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from medgauge.utils.errors import MedgaugeError
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

RepoType = Literal["model", "dataset"]


class HubError(MedgaugeError):
    """The hub has no such thing, will not give it, or cannot be reached."""


def turn_off_telemetry() -> None:
    """The libraries read these when they are imported, and offer no argument for them."""
    for name in ("HF_HUB_DISABLE_TELEMETRY", "VLLM_NO_USAGE_STATS", "DO_NOT_TRACK"):
        os.environ.setdefault(name, "1")
    for name in ("HF_UPDATE_DOWNLOAD_COUNTS", "WANDB_ERROR_REPORTING"):
        os.environ.setdefault(name, "false")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")


def data_snapshot(repo: str, patterns: Sequence[str], revision: str | None) -> Path:
    """A folder, named by its commit, that holds the data set's files that match."""
    with _explained(repo, "dataset"):
        return _snapshot(repo, patterns, revision)


def pinned_snapshot(repo: str, patterns: Sequence[str], pin: str) -> Path:
    """Of the pinned commit, or else of the current one. A hub that is down changes no download."""
    with _explained(repo, "dataset"):
        from huggingface_hub import errors

        try:
            folder = _snapshot(repo, patterns, pin)
            if _holds_any(folder, patterns):
                return folder
            cause = "has none of this benchmark's files"
        except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
            if not _is_unknown_commit(error):
                cached = _cached(repo, patterns)
                if cached is None:
                    raise
                return _in_place_of(pin, repo, "cannot be downloaded now", "cached", cached)
            cause = "is not on the hub"
        return _in_place_of(pin, repo, cause, "current", _snapshot(repo, patterns, None))


def _snapshot(
    repo: str, patterns: Sequence[str], revision: str | None, *, offline: bool = False
) -> Path:
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        repo,
        repo_type="dataset",
        allow_patterns=list(patterns),
        revision=revision,
        local_files_only=offline,
    )
    return Path(str(folder))


def _cached(repo: str, patterns: Sequence[str]) -> Path | None:
    """The commit that was current when the files were last downloaded without a pin."""
    with suppress(FileNotFoundError):
        folder = _snapshot(repo, patterns, None, offline=True)
        if _holds_any(folder, patterns):
            return folder
    return None


def _holds_any(folder: Path, patterns: Sequence[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _is_unknown_commit(error: Exception) -> bool:
    """A mirror answers 404 without the hub's error code, which the library takes for an outage."""
    from huggingface_hub import errors

    refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
    return (
        isinstance(refusal, errors.HfHubHTTPError)
        and not isinstance(refusal, errors.RepositoryNotFoundError)
        and refusal.response.status_code == HTTPStatus.NOT_FOUND
    )


def _in_place_of(pin: str, repo: str, cause: str, which: str, folder: Path) -> Path:
    if folder.name != pin:
        warning = (
            f"The pinned commit {pin} of {repo} {cause}, so the {which} commit {folder.name} is "
            "used. Its items may differ from those of other runs."
        )
        log.warning(Shareable(warning))
    return folder


def current_commit(repo: str) -> str | None:
    """Of a data set. None with HF_HUB_OFFLINE, when only the cache can serve."""
    with _explained(repo, "dataset"):
        from huggingface_hub import HfApi, constants

        return None if constants.HF_HUB_OFFLINE else HfApi().dataset_info(repo, revision="main").sha


def model_config(repo: str) -> Path:
    """A model's config.json, in a folder that is named by the model's commit."""
    with _explained(repo, "model"):
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(repo, "config.json"))


@contextmanager
def _explained(repo: str, kind: RepoType) -> Iterator[None]:
    turn_off_telemetry()
    import httpx2
    from huggingface_hub import errors

    page = f"https://huggingface.co/{'datasets/' if kind == 'dataset' else ''}{repo}"
    try:
        yield
    except errors.GatedRepoError as error:
        raise HubError(
            f"{repo} is gated. Ask for access at {page}, then set HF_TOKEN or run `hf auth login`."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise HubError(
            f"The hub has no {kind} {repo} that you may read. "
            "Check the name, and set HF_TOKEN if it is private."
        ) from error
    except (OSError, httpx2.HTTPError, errors.EntryNotFoundError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise HubError(
            f"Could not download {repo} ({cause}). Check the network, HF_ENDPOINT and "
            f"HF_HUB_OFFLINE, or get the files from {page}."
        ) from error
