"""Local models in several roles: how often they load, and whether they fit."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
import torch

from medgauge.models.hf.engine import TransformersModel
from medgauge.models.local import memory
from medgauge.models.local.checkpoints import find_checkpoint
from tests.support import ROOT, SMOL_LM, read
from tests.support.cases import write_cases
from tests.support.scripted_server import completion
from tests.support.tiny_checkpoints import edit_json, qwen2_vl, text_model

pytestmark = pytest.mark.slow

HUGE = {"hidden_size": 2**16, "intermediate_size": 2**20, "num_hidden_layers": 8, "head_dim": 64}
TALKER = """
from pathlib import Path

def load(path):
    with Path(__file__).with_name("loads").open("a") as log:
        print(Path(path).name, file=log)
    return path

def generate(request, loaded):
    if "VERDICT" in request.text:
        return "VERDICT: CORRECT"
    return "DIAGNOSIS READY: gout" if "last turn" in request.text else "And then?"
"""


@pytest.fixture
def loads(monkeypatch):
    loaded, load = [], TransformersModel.load

    def spy(self):
        loaded.append(self.checkpoint.path)
        load(self)

    monkeypatch.setattr(TransformersModel, "load", spy)
    return loaded


@pytest.fixture(scope="module")
def huge(tmp_path_factory):
    """Two checkpoints whose configs describe terabytes."""
    root = tmp_path_factory.mktemp("huge")
    text_model(root / "a")
    edit_json(root / "a/config.json", **HUGE)
    return str(root / "a"), str(shutil.copytree(root / "a", root / "b"))


@pytest.fixture
def consult(command, tmp_path):
    data = write_cases(tmp_path / "data", 2)

    def run(name="AgentClinic", roles=(), **settings):
        common = {"eval_datasets": name, "datasets_path": data, "max_turns": 2}
        return command(**common | settings, roles=json.dumps(dict(roles)))

    return run


@pytest.mark.parametrize(
    ("roles", "loaded"),
    [
        ({"judge": "a"}, "a"),
        ({"judge": "b"}, "a b"),
        ({"patient": "b", "measurement": "b", "judge": "a"}, "a b"),
        ({"patient": "b", "measurement": "a", "judge": "c"}, "a b c"),
    ],
)
def test_each_local_model_loads_once(consult, tmp_path, roles, loaded):
    (file := tmp_path / "talker.py").write_text(TALKER)
    for name in "abc":
        (tmp_path / name).mkdir()

    def model(name):
        return {"model_name": str(file), "model_path": str(tmp_path / name)}

    run = consult(roles={role: model(name) for role, name in roles.items()}, **model("a"))
    assert (run.code, run.score("AgentClinic")) == (0, 1), run.text
    assert (tmp_path / "loads").read_text().split() == loaded.split()


def test_models_that_do_not_fit_together_are_refused_before_they_load(consult, huge, loads):
    local_judge = {"use_llm_judge": True, "judge_model_type": "local", "judge_model": huge[1]}
    named = {"roles": {"patient": {"model_path": huge[1]}}}
    for other in (local_judge, named):
        run = consult("MediQ", model_path=huge[0], **other)
        assert (run.code, loads) == (2, [])
        assert re.search(
            r"fit in memory together: the model .* GB; the patient .* Serve one", run.text
        )


def test_a_shared_checkpoint_counts_once_and_a_judge_that_loads_later_not_at_all(consult, huge):
    same, other = ({"model_path": path} for path in huge)
    roles = {"patient": same, "measurement": same | {"temperature": 1}, "judge": other}
    assert consult(roles=roles, dry_run=True, **same).code == 0


def test_two_vllm_engines_must_share_out_a_gpu(consult, huge, monkeypatch):
    monkeypatch.setattr("medgauge.models.vllm.engine.check_arguments", lambda given: None)
    monkeypatch.setattr("medgauge.models.vllm.engine.devices_of", lambda device: ("cuda:0",))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (79e9, 80e9))
    gpu = SimpleNamespace(total_memory=80e9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: gpu)

    def planned(**share):
        doctor, patient = ({"model_path": path, "use_vllm": True, **share} for path in huge)
        return consult("MediQ", {"patient": patient}, dry_run=True, **doctor)

    assert re.search("72.0 GB.* lower gpu_memory_utilization", planned().text)
    assert planned(gpu_memory_utilization=0.45).code == 0


@pytest.mark.parametrize("write", [text_model, qwen2_vl])
def test_the_weights_are_counted_from_the_config(tmp_path, write):
    count = write(tmp_path).num_parameters()
    checkpoint = find_checkpoint(str(tmp_path))
    assert memory.weight_bytes(checkpoint, "float32", {}) == 4 * count
    assert memory.weight_bytes(checkpoint, "bfloat16", {"quantization_config": {}}) == count // 2


def test_a_jobs_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "own").write_text("0::/job/step\n")
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("1000\n")
    monkeypatch.setattr(memory, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    assert memory.free_bytes("cpu") == 1000


@pytest.mark.parametrize("engine", [{}, {"use_vllm": True}])
def test_a_task_with_tools_is_refused_before_a_checkpoint_loads(consult, huge, monkeypatch, engine):
    monkeypatch.setattr("medgauge.models.vllm.engine.check_arguments", lambda given: None)
    roles = {"patient": {"model_name": "TestModel"}}
    run = consult(ROOT / "docs/examples/workup.py", roles, model_path=huge[0], **engine)
    assert run.code == 2
    assert re.search("needs tools of the model.* serve the model", run.text)


@pytest.mark.real_model
def test_smollm_is_doctor_and_patient_in_a_real_case(consult, real_data, loads, scripted):
    smol = {"model_path": SMOL_LM, "max_new_tokens": 12}
    judge = scripted(lambda call: completion("No.")).as_model
    roles = {"patient": smol, "measurement": smol, "judge": judge}
    run = consult(roles=roles, datasets_path=real_data, limit=1, **smol)
    assert (run.code, loads) == (0, [SMOL_LM])
    said = [
        turn for turn in run.rows("AgentClinic")[0]["dialogue"] if turn["speaker"] != "examiner"
    ]
    assert [turn["speaker"] for turn in said] == ["doctor", "patient", "doctor"]
    assert all(len(turn["text"].split()) > 2 for turn in said)
    assert read(run.output / "AgentClinic/run.json")["roles"]["patient"]["model"] == SMOL_LM
