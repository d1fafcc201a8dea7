"""vLLM through the whole of `evaluate`, against one call of `LLM.chat`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from tests.speed.loaded import EXPLAIN, chats_of, evaluate_questions, made_up_questions, table_row
from tests.support import ROOT, SMOL_LM, read


def _ours(questions, limit):
    """From the engine's being up to its being told to close."""
    from medgauge.models.vllm.engine import VllmModel

    start, close, times = VllmModel._load, VllmModel.close, []

    def timed_load(model):
        engine = start(model)
        times.append(time.monotonic())
        return engine

    async def timed_close(model):
        times.append(time.monotonic())
        await close(model)

    settings = {"model_path": SMOL_LM, "use_vllm": True, "dtype": "float32", "max_model_len": 2048}
    with patch.multiple(VllmModel, _load=timed_load, close=timed_close):
        rows, _ = evaluate_questions(questions, max_new_tokens=limit, **settings)
    return rows, times[1] - times[0]


def _bare(questions, limit):
    import torch
    from vllm import LLM, SamplingParams

    options = {
        "enforce_eager": not torch.cuda.is_available(),
        "distributed_executor_backend": "uni",
    }
    engine = LLM(SMOL_LM, dtype="float32", max_model_len=2048, **options)
    chats = chats_of(questions)
    started = time.monotonic()
    outputs = engine.chat(chats, SamplingParams(temperature=0, max_tokens=limit), use_tqdm=False)
    return [output.outputs[0].text for output in outputs], time.monotonic() - started


def measure(items=64, limit=32):
    """Each side in a process of MEDGAUGE_VLLM_PYTHON, timed from when its engine is up."""
    from medgauge.models.vllm.arguments import ENVIRONMENT

    python = os.environ.get("MEDGAUGE_VLLM_PYTHON", sys.executable)
    small = {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind"}

    def run(side):
        with tempfile.NamedTemporaryFile() as file:
            command = [python, "-m", __spec__.name, side, str(items), str(limit), file.name]
            environment = small | os.environ | ENVIRONMENT
            subprocess.run(command, cwd=ROOT, env=environment, stdout=sys.stderr, check=True)
            return read(file.name)

    (rows, seconds), (texts, bare_seconds) = run("ours"), run("bare")
    same = sum(row["response"] == text for row, text in zip(rows, texts, strict=True))
    # vLLM's rounding depends on what shares a step.
    assert same >= 0.9 * items
    how = f"in one LLM.chat, {same} replies equal"
    return [
        table_row("vLLM, SmolLM2", rows, items / seconds, items / bare_seconds, "items", how, 0.95)
    ]


if __name__ == "__main__":
    side, items, limit, path = sys.argv[1:]
    work = {"ours": _ours, "bare": _bare}[side]
    Path(path).write_text(
        json.dumps(work(made_up_questions(int(items), (2, 8), EXPLAIN), int(limit)))
    )
