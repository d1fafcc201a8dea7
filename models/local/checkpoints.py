"""Finding a checkpoint, and telling it from any other, without loading its weights."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from medgauge.utils.errors import SettingsError
from medgauge.utils.io.hashing import digest, file_digest
from medgauge.utils.io.hub import HubError, model_config, turn_off_telemetry
from medgauge.utils.tables import read_json
from medgauge.utils.types import Json

ADAPTER_CONFIG = "adapter_config.json"
MODEL_SUFFIXES = {".json", ".safetensors", ".bin", ".model", ".txt", ".jinja", ".py", ".tiktoken"}
TRAINER_FILES = {"trainer_state.json", "training_args.bin", "optimizer.bin"}
GGUF_MAGIC = b"GGUF"
BLOCK = 1 << 16
BLOCKS = 1024


@dataclass(frozen=True)
class Checkpoint:
    path: str
    """A folder or a hub id, as `from_pretrained` takes it."""
    revision: str | None
    """The hub's commit."""
    fingerprint: str
    config: Json

    @property
    def model_type(self) -> str:
        return str(self.config.get("model_type", ""))

    @property
    def original_layout(self) -> Literal["llava", "internvl"] | None:
        """The authors' own layout that it is in, where that is not transformers'."""
        if "mm_vision_tower" in self.config:
            return "llava"
        return "internvl" if self.model_type == "internvl_chat" else None

    @property
    def saved_dtype(self) -> str:
        return str(self.config.get("dtype") or self.config.get("torch_dtype") or "bfloat16")

    @property
    def cross_attends(self) -> bool:
        """Whether its text attends to images that are not among its tokens."""
        return self.model_type == "mllama"

    @property
    def has_encoder(self) -> bool:
        """Whether it is an encoder-decoder model, whose reply does not follow on its prompt."""
        return bool(self.config.get("is_encoder_decoder"))

    @property
    def takes_images(self) -> bool:
        return "vision_config" in self.config or self.original_layout is not None


def find_checkpoint(path: str) -> Checkpoint:
    return _find(path, "config.json")


def find_adapter(path: str) -> Checkpoint:
    return _find(path, ADAPTER_CONFIG)


def _find(path: str, config_name: str) -> Checkpoint:
    folder = Path(path).expanduser()
    if folder.is_dir():
        config = _config(folder / config_name)
        return Checkpoint(str(folder), None, _fingerprint(folder), config)
    if folder.is_file():
        refuse_gguf(path)
        raise SettingsError(f"{path} is a file. Name the folder that holds its {config_name}.")
    if path.startswith(("/", ".", "~")) or path.count("/") > 1:
        refuse_gguf(path)
        raise SettingsError(f"There is no checkpoint folder {path}.")
    is_adapter = config_name == ADAPTER_CONFIG
    file = hub_file(path, config_name, f"--adapter {path}") if is_adapter else _on_hub(path)
    return Checkpoint(path, file.parent.name, file.parent.name, _config(file))


@cache
def _on_hub(repo: str) -> Path:
    try:
        return model_config(repo)
    except HubError as error:
        refuse_gguf(repo)
        hint = "" if "/" in repo else " For a model behind an API, add --model_name OpenAI."
        raise SettingsError(f"{repo} is no local folder. {error}{hint}") from error


def refuse_gguf(path: str) -> None:
    """For a path that gave no checkpoint: a file, a folder, or a name on the hub."""
    local = Path(path).expanduser()
    if local.is_file():
        with local.open("rb") as file:  # Ollama's files have no suffix.
            found = file.read(len(GGUF_MAGIC)) == GGUF_MAGIC
        what, source = "is a GGUF file", f"-m {path}"
    elif local.is_dir():
        found = bool(files := sorted(local.glob("*.gguf")))
        what, source = "holds GGUF files", f"-m {files[0]}" if found else ""
    else:
        found = "gguf" in path.lower() and not path.startswith(("/", ".", "~"))
        what, source = "names a GGUF model", "-m FILE.gguf"
    if found:
        raise SettingsError(
            f"{path} {what}, which medgauge does not load itself. Serve it, for example with "
            f"llama.cpp's `llama-server {source} --port 8080`, and pass --model_name OpenAI "
            "--base_url http://127.0.0.1:8080/v1 with its name as --model_path."
        )


def hub_file(repo: str, name: str, subject: str) -> Path:
    """It lies in a folder that is named by the commit. `subject` is what the user gave."""
    turn_off_telemetry()
    import httpx2
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repo, name))
    except (OSError, ValueError, httpx2.HTTPError, errors.EntryNotFoundError) as error:
        raise SettingsError(
            f"{subject} is no local folder, and the hub gave no {name} for it "
            f"({type(error).__name__}). Check the name, the network and HF_TOKEN."
        ) from error


def _config(file: Path) -> Json:
    if file.is_file():
        config: Json = read_json(file)
        return config
    if file.with_name(ADAPTER_CONFIG).is_file():
        raise SettingsError(
            f"{file.parent} is a PEFT adapter. Pass it as --adapter, and its base as --model_path."
        )
    refuse_gguf(str(file.parent))
    kind = "a PEFT adapter" if file.name == ADAPTER_CONFIG else "a transformers checkpoint"
    raise SettingsError(f"{file.parent} has no {file.name}, so it is not {kind}.")


def _fingerprint(folder: Path) -> str:
    files = [f for f in folder.iterdir() if f.suffix in MODEL_SUFFIXES and f.is_file()]
    return digest({f.name: _file_mark(f) for f in files if f.name not in TRAINER_FILES})


def _file_mark(file: Path) -> str:
    """Small files count by content. Large ones count by size, time and spaced blocks.

    Reading 140 GB at every start would take minutes. The time catches an edit between blocks.
    """
    stat = file.stat()
    if stat.st_size <= BLOCK * BLOCKS:
        return file_digest(file)
    mark = hashlib.sha256(f"{stat.st_size} {stat.st_mtime_ns}".encode())
    with file.open("rb") as stream:
        for offset in range(0, stat.st_size, stat.st_size // BLOCKS):
            stream.seek(offset)
            mark.update(stream.read(BLOCK))
    return mark.hexdigest()
