"""Loads a checkpoint into transformers, whole or not at all."""

import logging
import re
from collections.abc import Collection
from functools import cached_property
from pickle import UnpicklingError
from typing import Any

from medgauge.models.base import EngineOptions
from medgauge.models.hf.renaming import renamed, require_renamable, vision_tower
from medgauge.models.local.checkpoints import Checkpoint, find_adapter
from medgauge.models.local.devices import choose_device, has_bfloat16, named
from medgauge.models.local.generation import keep_only_token_ids
from medgauge.models.local.processors import read_processor
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.types import Json, JsonValue

log = logging.getLogger(__name__)

SHOWN_WEIGHTS = 5
PLACEMENT_ARGS = ("device_map", "max_memory", "offload_folder")
OWN_ARGS = {
    "dtype": "Use --dtype.",
    "torch_dtype": "Use --dtype.",
    "trust_remote_code": "Use --trust_remote_code.",
    "token": "Set HF_TOKEN.",
    "revision": "Download that revision, and pass its folder as --model_path.",
    "subfolder": "Pass that folder as --model_path.",
    "config": "Edit the checkpoint's config.json.",
    "ignore_mismatched_sizes": "Weights that do not fit always stop the run.",
    "output_loading_info": "Leave it out.",
}
# Buffers that older releases saved, and the row that only tiled LLaVAs read.
UNUSED_BY_DESIGN = re.compile(r"(position_ids|inv_freq|image_newline)$")


class Loader:
    """Making one refuses all that can be told without the weights."""

    def __init__(self, checkpoint: Checkpoint, options: EngineOptions) -> None:
        self.checkpoint, self.options = checkpoint, options
        if name := min(options.engine_args.keys() & OWN_ARGS, default=None):
            raise SettingsError(f"--engine_args cannot set {name}. {OWN_ARGS[name]}")
        if checkpoint.original_layout:
            require_renamable(checkpoint)
        elif self._needs_own_code() and not options.trust_remote_code:
            raise SettingsError(
                f"{checkpoint.path} runs only with Python code of its own. If you trust that code, "
                "add --trust_remote_code True."
            )
        _require_known_quantisation(checkpoint)
        self.tower = vision_tower(checkpoint)
        self.adapter = find_adapter(options.adapter) if options.adapter else None
        # As a `device_map`, "auto" spreads the model over the visible GPUs.
        self.device = choose_device(options.device, "auto")
        # A CPU runs 16-bit weights several times slower, and with other answers.
        usual = "float32" if self.device == "cpu" else checkpoint.saved_dtype
        self.dtype = usual if options.dtype in (None, "auto") else options.dtype

    @cached_property
    def processor(self) -> Any:
        """In the authors' own layouts it comes only with the weights, from `load`."""
        return read_processor(self.checkpoint, trust_remote_code=self.options.trust_remote_code)

    @property
    def shaping(self) -> dict[str, JsonValue]:
        """What changes the weights or their use, other than the checkpoint and the dtype."""
        given = self.options.engine_args
        return {
            "adapter": self.adapter.fingerprint if self.adapter else None,
            "vision_tower": self.tower.fingerprint if self.tower else None,
            "engine_args": {name: given[name] for name in given if name not in PLACEMENT_ARGS},
        }

    def load(self) -> tuple[Any, Any]:
        """The processor, which for a text model is its tokenizer, and the model."""
        import transformers
        from huggingface_hub.errors import StrictDataclassError
        from safetensors import SafetensorError

        transformers.logging.disable_progress_bar()
        damaged = (SafetensorError, UnpicklingError, StrictDataclassError)
        source = self.checkpoint
        try:
            processor, model = self._original() if source.original_layout else self._standard()
            if self.adapter:
                source = self.adapter
                _apply_adapter(model, self.adapter)
        except (OSError, ValueError, TypeError, ImportError, RuntimeError, *damaged) as error:
            raise RunStopped(f"Could not load {source.path}: {error}") from error
        where = named(weight.device for weight in model.parameters())
        log.info("Running %s on %s, in %s.", self.checkpoint.path, where, self.dtype)
        return processor, model

    def _standard(self) -> tuple[Any, Any]:
        import transformers

        path, sees = self.checkpoint.path, self.checkpoint.takes_images
        source: Json = {
            "revision": self.checkpoint.revision,
            # With None in its place, the library would ask on the terminal.
            "trust_remote_code": self.options.trust_remote_code,
        }
        writer = "AutoModelForSeq2SeqLM" if self.checkpoint.has_encoder else "AutoModelForCausalLM"
        kind = "AutoModelForImageTextToText" if sees else writer
        if self._needs_own_code() and kind not in self.checkpoint.config["auto_map"]:
            kind = "AutoModelForCausalLM"
        model, report = self._from_pretrained(getattr(transformers, kind), path, **source)
        _require_whole(path, report["missing_keys"], report["mismatched_keys"])
        return self.processor, model

    def _original(self) -> tuple[Any, Any]:
        parts = renamed(self.checkpoint, self.tower)
        model, report = self._from_pretrained(
            parts.model_class, None, config=parts.config, state_dict=parts.weights
        )
        # A weight with no place means that the authors' network differs from the one built here.
        unused = [name for name in report["unexpected_keys"] if not UNUSED_BY_DESIGN.search(name)]
        path = self.checkpoint.path
        _require_whole(path, report["missing_keys"], report["mismatched_keys"], unused)
        # The authors' model has no logit for a placeholder that it was never given.
        model.generation_config.suppress_tokens = [parts.processor.image_token_id]
        return parts.processor, model

    def _from_pretrained(self, kind: Any, path: str | None, **source: Any) -> tuple[Any, Json]:
        arguments = {"device_map": self.device, **self._attention(), **self.options.engine_args}
        model, report = kind.from_pretrained(
            path,
            dtype=self.dtype,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # So that they are reported by name.
            **source,
            **arguments,
        )
        keep_only_token_ids(model)
        return model, report

    def _attention(self) -> Json:
        """Nothing leaves the choice to the library, which takes SDPA."""
        import transformers
        from transformers.utils.import_utils import is_flash_attn_2_available

        if self.device == "cpu" or self.dtype not in ("bfloat16", "float16"):
            return {}
        # Cross-attention needs a full mask, which flash-attn cannot take.
        if self.checkpoint.cross_attends or not is_flash_attn_2_available():
            return {}
        classes = self.checkpoint.config.get("architectures") or [""]
        able = getattr(getattr(transformers, classes[0], None), "_supports_flash_attn", False)
        if has_bfloat16() and (able or self.checkpoint.original_layout):
            return {"attn_implementation": "flash_attention_2"}
        return {}

    def _needs_own_code(self) -> bool:
        if "auto_map" not in self.checkpoint.config:
            return False
        import transformers

        return self.checkpoint.model_type not in transformers.CONFIG_MAPPING


def _apply_adapter(model: Any, adapter: Checkpoint) -> None:
    report = model.load_adapter(
        adapter.path, adapter_kwargs={"revision": adapter.revision}, ignore_mismatched_sizes=True
    )
    _require_whole(
        f"The adapter {adapter.path}",
        report.missing_keys,
        report.mismatched_keys,
        report.unexpected_keys,
        "Give the checkpoint that it was trained on as --model_path.",
    )


def _require_whole(
    subject: str,
    missing: Collection[str],
    mismatched: Collection[tuple[str, Any, Any]],
    unused: Collection[str] = (),
    advice: str = "Get the whole checkpoint, with its own config.json.",
) -> None:
    """The library fills such weights at random, or drops them, and only logs it."""
    faults = {
        "lacks {} weights, which would be random": missing,
        "has {} weights of the wrong shape": [name for name, *_ in mismatched],
        "has {} weights that match nothing in the model": unused,
    }
    found = [
        f"{fault.format(len(names))} ({', '.join(sorted(names)[:SHOWN_WEIGHTS])})"
        for fault, names in faults.items()
        if names
    ]
    if found:
        raise RunStopped(f"{subject} {', and '.join(found)}. {advice}")


def _require_known_quantisation(checkpoint: Checkpoint) -> None:
    """The library would skip a method that it does not know, and read the weights unscaled."""
    if quantisation := checkpoint.config.get("quantization_config"):
        from transformers.quantizers.auto import AutoHfQuantizer

        method = quantisation.get("quant_method")
        if method and not AutoHfQuantizer.supports_quant_method(quantisation):
            raise SettingsError(
                f"{checkpoint.path} is quantised with {method}, which transformers cannot read. "
                "Try --use_vllm True, or the checkpoint that it was made from."
            )
