"""Real vLLM on small real models. Run with `pytest -m vllm`; docs/status.md has the set-up."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from medgauge import evaluate
from medgauge.models.vllm.arguments import ENVIRONMENT
from tests.support import ROOT, SMOL_LM, SMOL_VLM, Run, flags, read, write_questions
from tests.support.third_party import serving

pytestmark = pytest.mark.vllm

PYTHON = os.environ.get("MEDGAUGE_VLLM_PYTHON", sys.executable)
SMALL_CPU = {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind"}
ONE_TILE = '{"size": {"longest_edge": 512}}'


@pytest.fixture(autouse=True, scope="module")
def _needs_vllm():
    look = "import importlib.metadata as m; m.version('vllm')"
    if subprocess.run([PYTHON, "-c", look], capture_output=True, check=False).returncode:
        pytest.skip("install the vllm extra, or set MEDGAUGE_VLLM_PYTHON")


@contextmanager
def started(output, **settings):
    settings = {"model_path": SMOL_LM, "use_vllm": True, "dtype": "float32"} | settings
    command = [PYTHON, ROOT / "eval.py", *flags(output_path=output, **settings)]
    with output.with_suffix(".log").open("w") as log:
        process = psutil.Popen(command, env=SMALL_CPU | os.environ, stdout=log, stderr=log)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (*process.children(recursive=True), process):
                each.kill()


def finished(process, output):
    return Run(process.wait(1800), output.with_suffix(".log").read_text(), output)


def run_vllm(output, **settings):
    with started(output, **settings) as process:
        run = finished(process, output)
    assert run.code == 0, run.text
    return run


def run_served(output, model, *arguments, **settings):
    command = [PYTHON, "-m", "vllm.entrypoints.cli.main", "serve", model, "--enforce-eager"]
    command += ["--dtype", "float32", "--max-model-len", "2048", *arguments]
    with serving(command, SMALL_CPU | ENVIRONMENT) as url:
        evaluate(
            model_name="OpenAI", model_path=model, base_url=url, output_path=output, **settings
        )
    return Run(0, "", output)


def agreement(first, second, key):
    by_id = {row["id"]: row for row in first}
    return sum(by_id[row["id"]][key] == row[key] for row in second)


@pytest.fixture(scope="module")
def medqa(real_data):
    return {
        "eval_datasets": "MedQA",
        "datasets_path": real_data,
        "limit": 100,
        "max_new_tokens": 32,
    }


@pytest.fixture(scope="module")
def vqa_rad(real_data):
    return {
        "eval_datasets": "VQA_RAD",
        "datasets_path": real_data,
        "limit": 6,
        "max_new_tokens": 16,
    }


def by_transformers(folder, model, settings):
    (name,) = evaluate(model_path=model, dtype="float32", output_path=folder, **settings)
    return read(folder / name / "results.json")


def test_medqa_answers_match_transformers_in_process_and_served(tmp_path, medqa):
    runs = [run_vllm(tmp_path / "own", **medqa), run_served(tmp_path / "served", SMOL_LM, **medqa)]
    expected = by_transformers(tmp_path / "transformers", SMOL_LM, medqa)
    assert sum(row["status"] == "ok" for row in expected) > 50
    for run in runs:
        assert agreement(expected, run.rows("MedQA_USMLE"), "prediction") >= 95


def test_vqa_rad_replies_match_transformers_in_process_and_served(tmp_path, vqa_rad):
    own = run_vllm(tmp_path / "own", model_path=SMOL_VLM, max_model_len=2048, **vqa_rad)
    served = run_served(tmp_path / "served", SMOL_VLM, "--mm-processor-kwargs", ONE_TILE, **vqa_rad)
    expected = by_transformers(tmp_path / "transformers", SMOL_VLM, vqa_rad)
    for run in (own, served):
        assert agreement(expected, run.rows("VQA_RAD"), "response") >= 5


def test_an_overlong_prompt_is_rejected_alone_and_the_judge_runs_on_vllm_too(tmp_path):
    table, prompts = tmp_path / "quiz.csv", tmp_path / "prompts.yaml"
    table.write_text(f"id,question,answer\nshort,Which ward?,zx81\nlong,{'word ' * 300},zx81\n")
    # A model this small cannot judge, but it can repeat a line.
    prompts.write_text(
        'open: "{question} Say one word."\n'
        'judge: "{question} {reference} {answer}\\n\\nRepeat this line: VERDICT: CORRECT"\n'
    )
    settings = {"eval_datasets": table, "prompts": prompts, "max_model_len": 256}
    settings |= {"use_llm_judge": True, "judge_model_type": "local", "judge_model": SMOL_LM}
    settings |= {"max_new_tokens": 300, "judge_max_new_tokens": 16}
    with started(tmp_path / "out", **settings) as process:
        seen = []
        while process.poll() is None:
            seen.append(engines_of(process))
            time.sleep(0.2)
        run = finished(process, tmp_path / "out")
    rows = {row["id"]: row for row in run.rows("quiz")}
    assert rows["long"]["status"] == "rejected"
    assert rows["short"]["judge"]
    assert read(run.output / "quiz/run.json")["judge"]["engine"] == "vllm"
    assert (len(set().union(*seen)), max(map(len, seen))) == (2, 1)


def engines_of(process):
    with suppress(psutil.NoSuchProcess):
        return {child for child in process.children() if "EngineCore" in str(child.cmdline())}
    return set()


@pytest.mark.parametrize(("victim", "code"), [("engine", 3), ("run", 130)])
def test_a_dead_engine_or_an_interrupt_ends_the_run_and_every_process(tmp_path, victim, code):
    table, output = write_questions(tmp_path / "quiz.csv", 500), tmp_path / "out"
    with started(output, eval_datasets=table, batch_size=2, max_new_tokens=8) as process:
        while not any(file.stat().st_size for file in output.glob("calls/*.jsonl")):
            assert process.poll() is None
            time.sleep(0.2)
        family = process.children(recursive=True)
        (engine,) = engines_of(process)
        engine.kill() if victim == "engine" else process.terminate()
        run = finished(process, output)
    assert run.code == code, run.text
    assert ("engine died" in run.text) == (victim == "engine")
    alive = psutil.wait_procs(family, timeout=5)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
