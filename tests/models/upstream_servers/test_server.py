"""Each upstream server through the whole program, with a mock for its authors' package."""

import importlib
import json
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import ExitStack
from operator import attrgetter
from unittest.mock import MagicMock

import pytest

from medgauge.models.families import UPSTREAM_SERVER, families
from medgauge.models.upstream_servers import server
from medgauge.models.upstream_servers.packages import LOADERS
from tests.support.tiny_checkpoints_runs import write_items

SERVED = [family for family in families() if family.served]
# The mock's name for the call that generates, and the mock's name for the call that takes the text.
CALLS = {
    "Janus-original": (
        "transformers.AutoModelForCausalLM.from_pretrained().to().cuda().eval()"
        ".language_model.generate",
        "janus.models.VLChatProcessor.from_pretrained()",
    ),
    "HealthGPT": (
        "llava.peft.get_peft_model().base_model.model.generate",
        "llava.conversation.conv_templates.__getitem__().copy().append_message",
    ),
    "BiomedGPT": (
        "transformers.OFAModel.from_pretrained().cuda().eval().generate",
        "transformers.OFATokenizer.from_pretrained()",
    ),
    "Med_Flamingo": ("model.generate", "tokenizer"),
    "MedDr": ("src.model.internvl_chat.InternVLChatModel.from_pretrained().cuda().eval().chat",)
    * 2,
    "NVILA": ("llava.load().generate_content",) * 2,
    "VILA_M3": (
        "model.generate",
        "llava.conversation.conv_templates.__getitem__().copy().append_message",
    ),
    "GUI-Actor": ("gui_actor.inference.inference",) * 2,
    "SeeClick": (
        "transformers.AutoModelForCausalLM.from_pretrained().eval().chat",
        "transformers.AutoTokenizer.from_pretrained().from_list_format",
    ),
    "CogAgent": (
        "transformers.AutoModelForCausalLM.from_pretrained().eval().generate",
        "transformers.AutoTokenizer.from_pretrained().apply_chat_template",
    ),
}
NEEDS_AN_IMAGE = {"BiomedGPT", "Med_Flamingo", "MedDr", "GUI-Actor", "CogAgent"}


def at(mock, path):
    return attrgetter(path.replace("()", ".return_value"))(mock)


@pytest.fixture
def packages(monkeypatch):
    """One mock for all that packages.py imports by name, but for Pillow. Its models say "A"."""
    root, real = MagicMock(), importlib.import_module
    for tokenizer in (
        "tokenizer",
        "transformers.AutoTokenizer.from_pretrained()",
        "transformers.OFATokenizer.from_pretrained()",
        "janus.models.VLChatProcessor.from_pretrained().tokenizer",
    ):
        at(root, tokenizer).decode.return_value = "A"
    for name, reply in {"MedDr": "A", "NVILA": "A", "SeeClick": ("A", [])}.items():
        at(root, CALLS[name][0]).return_value = reply
    root.gui_actor.inference.inference.return_value = {"topk_points": [(0.25, 0.5), (0.9, 0.9)]}
    root.llava.__path__ = ["llava"]
    at(root, "llava.conversation.conv_templates.__getitem__().copy()").sep = "<|eot_id|>"
    root.open_flamingo.create_model_and_transforms.return_value = root.model, root.p, root.tokenizer
    loaded = root.tokenizer, root.model, root.p, 4096
    root.llava.model.builder.load_pretrained_model.return_value = loaded
    run_path = server.runpy.run_path

    def with_mocks(path):
        with monkeypatch.context() as patch:
            patch.setattr(
                importlib, "import_module", lambda n: real(n) if n == "PIL.Image" else at(root, n)
            )
            return run_path(path)

    monkeypatch.setattr(server.runpy, "run_path", with_mocks)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return root


@pytest.fixture
def served(packages):
    """Starts an upstream server, and gives the settings that reach it."""
    with ExitStack() as stack:

        def start(name):
            base = ["--base=llama"] if name == "Med_Flamingo" else []
            words = [name, "--model_path=org/model", "--port=0", "--trust_remote_code", *base]
            running = stack.enter_context(server.start(words))
            threading.Thread(target=running.serve_forever, args=[0.01]).start()
            stack.callback(running.shutdown)
            return {"model_name": name, "model_path": "org/model", "base_url": running.url}

        yield start


def post(url, **body):
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode())
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, json.load(response)
    except urllib.error.HTTPError as error:
        with error:
            return error.code, json.load(error)


def test_every_served_family_has_an_upstream_server_and_claims_no_run():
    assert {family.name for family in SERVED} == LOADERS.keys() == CALLS.keys()
    assert {family.tested for family in SERVED} == {"not run"}


@pytest.mark.parametrize("family", SERVED, ids=lambda family: family.name)
def test_items_reach_the_authors_call(command, served, packages, tmp_path, family):
    table = write_items(tmp_path / "data")
    run = command(eval_datasets=table, system_prompt="Be brief.", **served(family.name))
    rows = {row["id"]: row for row in run.rows("items")}
    if family.name in NEEDS_AN_IMAGE:
        assert rows.pop("q0")["status"] == "failed"
    reply = "(0.250000, 0.500000)" if family.name == "GUI-Actor" else "A"
    assert {row["response"] for row in rows.values()} == {reply}
    assert all("the system text joined the first user turn" in r["notes"] for r in rows.values())
    generate, take_text = (at(packages, path) for path in CALLS[family.name])
    assert generate.call_count == len(rows)
    asked = [text for text in map(str, take_text.call_args_list) if "Which side?" in text]
    assert len(asked) == 1
    assert "Be brief." in asked[0]


def test_sampling_settings_the_seed_and_the_pixels_are_passed_on(
    command, served, packages, tmp_path
):
    settings = {"temperature": 0.5, "top_p": 0.9, "max_new_tokens": 3, "ids": "q1"}
    at(packages, CALLS["Janus-original"][0]).return_value = [[7, 7, 7]]
    table = write_items(tmp_path / "data")
    [row] = command(eval_datasets=table, **settings, **served("Janus-original")).rows("items")
    generate, processor = (at(packages, path) for path in CALLS["Janus-original"])
    expected = {"do_sample": True, "temperature": 0.5, "top_p": 0.9, "max_new_tokens": 3}
    assert generate.call_args.kwargs.items() >= expected.items()
    assert packages.torch.manual_seed.call_args.args[0] > 0
    assert [image.size for image in processor.call_args.kwargs["images"]] == [(60, 40)]
    assert row["finish"] == "length"


def test_gui_actors_point_is_scored_in_its_own_space(command, served):
    run = command(eval_datasets="MedSPOT", datasets_path="demo", limit=1, **served("GUI-Actor"))
    assert run.rows("MedSPOT-demo")[0]["steps"][0]["point"] == [0.25, 0.5]


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"model": "another"}, 404, "serves org/model"),
        ({"stream": True}, 400, "stream"),
        ({"messages": [{"role": "system", "content": "Hi"}]}, 400, "one user turn"),
        ({"messages": [{"role": "user", "content": "<img>a.png</img>"}]}, 400, "<img>"),
        (
            {"messages": [{"role": "user", "content": [{"type": "x", "image_url": {"url": "a"}}]}]},
            400,
            "data URL",
        ),
    ],
)
def test_a_request_that_cannot_be_honoured_is_refused(served, packages, change, status, said):
    body = {"model": "org/model", "messages": [{"role": "user", "content": "Hi"}]}
    code, answer = post(served("SeeClick")["base_url"], **body | change)
    assert code == status
    assert said in answer["error"]["message"]
    assert not at(packages, CALLS["SeeClick"][0]).called


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["CogAgent"], "Add --trust_remote_code"),
        (["Med_Flamingo"], "needs --base"),
        (["NVILA", "--base=other"], "takes no --base"),
        (["Med_Flamingo", "--base=llama"], "match nothing: perceiver.latents"),
    ],
)
def test_a_server_that_would_be_wrong_does_not_start(packages, capsys, words, said):
    packages.model.load_state_dict.return_value.unexpected_keys = ["perceiver.latents"]
    with pytest.raises(SystemExit):
        server.start([*words, "--model_path=org/model"])
    assert said in capsys.readouterr().err


def test_the_server_runs_with_the_standard_library_alone(tmp_path):
    (tmp_path / "torch.py").write_text(
        "from contextlib import nullcontext as no_grad\nmanual_seed = id"
    )
    (tmp_path / "llava.py").write_text(
        "import sys\nfrom unittest.mock import MagicMock\n"
        "load = sys.modules['llava.media'] = sys.modules['llava.conversation'] = MagicMock()\n"
        "load().generate_content = lambda prompt, generation_config: prompt[0].upper()\n"
    )
    words = [sys.executable, "-S", UPSTREAM_SERVER, "NVILA", "--model_path=m", "--port=0"]
    absent = subprocess.run(words, env={}, capture_output=True, text=True, check=False)
    assert "Use the authors' environment" in absent.stderr
    with subprocess.Popen(words, env={"PYTHONPATH": tmp_path}, stdout=subprocess.PIPE) as process:
        try:
            url = process.stdout.readline().split()[-1].decode()
            _, answer = post(url, model="m", messages=[{"role": "user", "content": "hi"}])
        finally:
            process.kill()
    assert url.startswith("http://127.0.0.1:")
    assert answer["choices"][0]["message"]["content"] == "HI"
