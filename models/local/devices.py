"""The device that a model's weights go to."""

from medgauge.utils.errors import SettingsError


def choose_device(asked: str | None, default_with_gpu: str) -> str:
    import torch

    if asked in (None, "auto"):
        return default_with_gpu if torch.cuda.is_available() else "cpu"
    if asked != "cpu" and not torch.cuda.is_available():
        raise SettingsError(f"--device {asked} needs a GPU, and torch sees none. Use --device cpu.")
    return str(asked)
