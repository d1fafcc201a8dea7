"""Downloads from the Hugging Face hub, for data and for models."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from medgauge.utils.errors import MedgaugeError

RepoType = Literal["model", "dataset"]


class HubError(MedgaugeError):
    """The hub has no such thing, will not give it, or cannot be reached."""


def turn_off_telemetry() -> None:
    """The libraries read these when they are imported, and offer no argument for them."""
    for name in ("HF_HUB_DISABLE_TELEMETRY", "VLLM_NO_USAGE_STATS", "DO_NOT_TRACK"):
        os.environ.setdefault(name, "1")


def data_snapshot(repo: str, patterns: Sequence[str], revision: str | None) -> Path:
    """A folder, named by its commit, that holds the data set's files that match."""
    with _explained(repo, "dataset"):
        from huggingface_hub import snapshot_download

        folder = snapshot_download(
            repo, repo_type="dataset", allow_patterns=list(patterns), revision=revision
        )
    return Path(str(folder))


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
