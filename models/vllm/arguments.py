"""From our settings to vLLM's engine arguments."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from medgauge.models.base import EngineOptions
from medgauge.models.families import Family
from medgauge.models.local.checkpoints import Checkpoint
from medgauge.models.local.devices import choose_device, has_bfloat16
from medgauge.utils.errors import SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.names import did_you_mean
from medgauge.utils.types import Json, JsonValue

SET_ELSEWHERE = {
    "model": "--model_path",
    "revision": "a downloaded folder as --model_path",
    "hf_token": "the variable HF_TOKEN",
    "dtype": "--dtype",
    "max_model_len": "--max_model_len",
    "trust_remote_code": "--trust_remote_code",
    "tensor_parallel_size": "--tensor_parallel_size",
    "gpu_memory_utilization": "--gpu_memory_utilization",
    "data_parallel_size": "--data_parallel_size",
}
BEYOND_THIS_MACHINE = re.compile(
    r"(ray|data_parallel|master|otlp)_.*|nnodes|node_rank|.*_(transfer|events)_config"
)
ONLY_SPEED = {
    "block_size",
    "compilation_config",
    "cpu_offload_gb",
    "disable_custom_all_reduce",
    "disable_log_stats",
    "distributed_executor_backend",
    "download_dir",
    "enable_chunked_prefill",
    "enable_expert_parallel",
    "enable_prefix_caching",
    "enforce_eager",
    "gpu_memory_utilization",
    "kv_cache_memory_bytes",
    "max_num_batched_tokens",
    "max_num_seqs",
    "mm_processor_cache_gb",
    "pipeline_parallel_size",
    "swap_space",
    "tensor_parallel_size",
}
NO_FLOAT16 = ("gemma2", "gemma3", "gemma3_text", "glm4", "plamo2")
"""vLLM refuses it for these architectures, whose activations overflow."""
QWEN_LEAST_PIXELS = 56 * 56
LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
# vLLM takes these from the environment alone.
ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": LOOPBACK_INTERFACE,
    "NCCL_SOCKET_IFNAME": LOOPBACK_INTERFACE,
    # A fork can hang, since this process has threads.
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",
}


def check_arguments(given: Mapping[str, Any]) -> None:
    """Refuse what cannot run, and ready the environment for vLLM's first import."""
    for name, value in given.items():
        if name in SET_ELSEWHERE:
            raise SettingsError(f"--engine_args cannot set {name}. Use {SET_ELSEWHERE[name]}.")
        other_backend = name == "distributed_executor_backend" and value not in ("mp", "uni")
        if other_backend or BEYOND_THIS_MACHINE.fullmatch(name):
            raise SettingsError(
                f"--engine_args cannot set {name}: vLLM runs here without Ray, and talks to no "
                "other machine. Start `vllm serve` yourself, and use --model_name OpenAI."
            )
    require_extra("vllm", "vllm", "--use_vllm")
    os.environ.update(ENVIRONMENT)
    if given:
        from vllm.engine.arg_utils import AsyncEngineArgs

        known = [argument.name for argument in fields(AsyncEngineArgs)]
        if unknown := next((name for name in given if name not in known), None):
            raise SettingsError(f"vLLM has no argument {unknown}.{did_you_mean(unknown, known)}")


def engine_arguments(checkpoint: Checkpoint, family: Family, options: EngineOptions) -> Json:
    on_cpu = choose_device(None, "cuda") == "cpu"
    config, given = checkpoint.config, options.engine_args
    several = options.tensor_parallel_size > 1 or given.get("pipeline_parallel_size", 1) > 1
    arguments = {
        "model": checkpoint.path,
        "revision": checkpoint.revision,
        "tokenizer_revision": checkpoint.revision,
        "dtype": options.dtype or ("float32" if on_cpu else _usual_dtype(checkpoint)),
        "trust_remote_code": options.trust_remote_code,
        "max_model_len": options.max_model_len,
        "max_num_seqs": options.batch_size,
        "gpu_memory_utilization": options.gpu_memory_utilization,
        "tensor_parallel_size": options.tensor_parallel_size,
        # Left to choose, vLLM can take Ray.
        "distributed_executor_backend": "mp" if several else "uni",
        "enforce_eager": on_cpu,
        "disable_log_stats": True,
        **given,
        "mm_processor_kwargs": _processor_arguments(config, family, options, on_cpu) or None,
    }
    return {name: value for name, value in arguments.items() if value is not None}


def _usual_dtype(checkpoint: Checkpoint) -> str:
    """Only with `auto` does vLLM fall back from bfloat16, but `auto` also halves float32."""
    saved = checkpoint.saved_dtype
    return "auto" if saved == "bfloat16" and not has_bfloat16() else saved


def expected_dtype(checkpoint: Checkpoint, asked: str) -> str:
    """What vLLM makes of `auto`. Replies are saved under it, and looked up before vLLM starts."""
    if asked != "auto":
        return asked
    usable = ["bfloat16"] if has_bfloat16() else []
    usable += [] if checkpoint.model_type in NO_FLOAT16 else ["float16"]
    return checkpoint.saved_dtype if checkpoint.saved_dtype in usable else (*usable, "float32")[0]


def shaping_arguments(arguments: Json) -> dict[str, JsonValue]:
    """Those that can change a reply by more than rounding, other than the checkpoint."""
    left_out = ONLY_SPEED | {"model", "revision", "tokenizer_revision"}
    return {name: value for name, value in arguments.items() if name not in left_out}


def _processor_arguments(
    config: Json, family: Family, options: EngineOptions, on_cpu: bool
) -> Json:
    vision = config.get("vision_config", {})
    arguments = {**family.processor_args, **(family.cpu_processor_args if on_cpu else {})}
    if arguments.get("do_image_splitting") is False:
        # This switch kills vLLM 0.16. An image of one tile's size is not split either.
        del arguments["do_image_splitting"]
        arguments["size"] = {"longest_edge": vision["image_size"]}
    if options.max_pixels:
        if "spatial_merge_size" not in vision:
            raise SettingsError("Only a Qwen-style processor can honour --max_pixels.")
        # Releases differ in which form they read, and ignore one that lacks its lower bound.
        least, most = min(QWEN_LEAST_PIXELS, options.max_pixels), options.max_pixels
        size = {"shortest_edge": least, "longest_edge": most}
        arguments |= {"min_pixels": least, "max_pixels": most, "size": size}
    return {**arguments, **options.engine_args.get("mm_processor_kwargs", {})}
