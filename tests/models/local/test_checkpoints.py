"""What is said of a checkpoint and its device before any weights load."""

import json
import logging

import pytest
import torch

from medgauge.models.local import checkpoints, devices
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.hub import HubError
from tests.support import tiny_checkpoints
from tests.support.tiny_checkpoints_runs import ask, model_at, picture, request


@pytest.mark.parametrize(
    ("file", "given"),
    [("m.Q4_K_M.gguf", "m.Q4_K_M.gguf"), ("sha256-0a1b", "sha256-0a1b"), ("m.gguf", ".")],
)
def test_a_gguf_file_is_named_with_the_way_to_serve_it(tmp_path, monkeypatch, file, given):
    (tmp_path / file).write_bytes(b"GGUF\3" + bytes(19))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError, match=rf"GGUF file.*llama-server -m {file} .*--base_url"):
        model_at(given)


def test_so_is_a_gguf_repository(monkeypatch):
    def absent(repo):
        raise HubError("There is no config.json.")

    monkeypatch.setattr(checkpoints, "model_config", absent)
    with pytest.raises(SettingsError, match=r"GGUF model.*llama-server"):
        model_at("ward/model-GGUF")


def test_another_file_is_told_from_its_folder(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    with pytest.raises(SettingsError, match=r"is a file\. Name the folder"):
        model_at(tmp_path / "model.safetensors")


@pytest.mark.parametrize("model_type", ["llama", "gpt2"])
def test_a_folder_without_its_tokenizer_is_refused(tmp_path, model_type):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(SettingsError, match="tokenizer"):
        model_at(tmp_path)


@pytest.mark.parametrize(("layout", "name"), [("llava", "Huatuo"), ("llava_next", None)])
def test_an_older_llava_processor_gets_its_patch_size_from_the_model(tmp_path, layout, name):
    tiny_checkpoints.LAYOUTS[layout](tmp_path)
    asked = request(picture(1), "Why?")
    expected = ask(model_at(tmp_path, name), asked)
    lacking = {"patch_size": None, "vision_feature_select_strategy": None}
    file = tmp_path / "processor_config.json"
    tiny_checkpoints.edit_json(file, **lacking, num_additional_image_tokens=0)
    assert ask(model_at(tmp_path, name), asked) == expected


def test_the_device_is_named(tmp_path, caplog):
    tiny_checkpoints.text_model(tmp_path)
    with caplog.at_level(logging.INFO, "medgauge"):
        model_at(tmp_path).load()
    assert "on the CPU, in float32" in caplog.text


@pytest.mark.parametrize(
    ("files", "visible", "asked", "warned"),
    [
        (["nvidia0"], None, None, True),
        (["nvidia0"], "", None, False),
        (["nvidia0"], None, "cpu", False),
        ([], None, None, False),
    ],
)
def test_a_gpu_that_torch_cannot_use_gets_a_warning(
    tmp_path, monkeypatch, caplog, files, visible, asked, warned
):
    def broken():
        raise RuntimeError("The NVIDIA driver is too old.\nMore.")

    for name in files:
        (tmp_path / name).touch()
    monkeypatch.setattr(devices, "DEVICE_FILES", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0" if visible is None else visible)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", broken)
    assert devices.choose_device(asked, "cuda") == "cpu"
    assert ("cannot use it: The NVIDIA driver is too old." in caplog.text) == warned
