"""The memory that a checkpoint will take, told without its weights, and the memory that is free."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from medgauge.models.local.checkpoints import Checkpoint

CPU = "cpu"
BYTES = {"float32": 4.0, "bfloat16": 2.0, "float16": 2.0}
QUANTISED_BYTES = 0.5
"""The least in common use, since a run is refused only if it surely cannot fit."""
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def weight_bytes(checkpoint: Checkpoint, dtype: str, arguments: Mapping[str, object]) -> int:
    """`arguments` are the engine's, which may quantise it."""
    quantised = any("quantization" in name for name in (*checkpoint.config, *arguments))
    return int(_parameters(checkpoint) * (QUANTISED_BYTES if quantised else BYTES.get(dtype, 2.0)))


def _parameters(checkpoint: Checkpoint) -> float:
    """A network that transformers cannot build is counted by its files, if it is a folder."""
    import torch
    import transformers

    names = checkpoint.config.get("architectures") or [""]
    kind = None if checkpoint.original_layout else getattr(transformers, names[0], None)
    if kind is None:
        saved = sum(
            file.stat().st_size for file in Path(checkpoint.path).glob("model*.safetensors")
        )
        return saved / BYTES.get(checkpoint.saved_dtype, 2.0)
    with torch.device("meta"):  # Its tensors have shapes, and no data.
        return int(kind(kind.config_class.from_dict(dict(checkpoint.config))).num_parameters())


def devices_of(device: str) -> tuple[str, ...]:
    """Those that a `device` setting stands for."""
    import torch

    if device == "auto":
        return tuple(f"cuda:{number}" for number in range(torch.cuda.device_count()))
    return ("cuda:0" if device == "cuda" else device,)


def free_bytes(device: str) -> int:
    if device != CPU:
        import torch

        return int(torch.cuda.mem_get_info(device)[0])
    import psutil

    return int(min([psutil.virtual_memory().available, *_job_limits()]))


def _job_limits() -> list[int]:
    """A container's or a batch job's, which the machine's own figure does not show."""
    limits = []
    with suppress(OSError):
        group = Path(OWN_GROUPS.read_text().rpartition("::/")[2].strip())
        files = [GROUPS / folder / "memory.max" for folder in (group, *group.parents)]
        limits = [file.read_text().strip() for file in files if file.is_file()]
    return [int(limit) for limit in limits if limit.isdigit()]
