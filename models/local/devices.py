"""The device that a model's weights go to."""

import logging
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from medgauge.utils.errors import SettingsError

log = logging.getLogger(__name__)

DEVICE_FILES = Path("/dev")


def choose_device(asked: str | None, default_with_gpu: str) -> str:
    import torch

    if asked == "cpu":
        return asked
    if torch.cuda.is_available():
        return default_with_gpu if asked in (None, "auto") else str(asked)
    if asked not in (None, "auto"):
        raise SettingsError(
            f"--device {asked} needs a GPU, and torch sees none: {_why_no_gpu()}. Use --device cpu."
        )
    if _has_nvidia_gpu():
        log.warning(
            "Warning: this machine seems to have an NVIDIA GPU, but torch cannot use it: %s. The "
            "model will run on the CPU, which is far slower. Install a build of PyTorch that fits "
            "the driver.",
            _why_no_gpu(),
        )
    return "cpu"


def named(devices: Iterable[Any]) -> str:
    """torch's devices, in words."""
    import torch

    others = {"cpu": "the CPU", "meta": "weights that are offloaded"}
    names = {
        f"{device} ({torch.cuda.get_device_name(device)})"
        if device.type == "cuda"
        else others.get(device.type, str(device))
        for device in set(devices)
    }
    return " and ".join(sorted(names))


def has_bfloat16() -> bool:
    """Whether every visible GPU is Ampere or later."""
    import torch

    gpus = range(torch.cuda.device_count())
    return all(torch.cuda.get_device_capability(gpu) >= (8, 0) for gpu in gpus)


def _has_nvidia_gpu() -> bool:
    """`is_available` is false alike with no GPU, a broken driver and a build for the CPU."""
    import torch

    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    has_driver = any(DEVICE_FILES.glob("nvidia[0-9]*")) or shutil.which("nvidia-smi")
    return bool(has_driver or torch.cuda.device_count())


def _why_no_gpu() -> str:
    import torch

    if not torch.backends.cuda.is_built():
        return f"PyTorch {torch.__version__} was built without CUDA"
    try:
        torch.cuda.init()
    except RuntimeError as error:
        return str(error).partition("\n")[0].rstrip(".")
    return "CUDA found no device"
