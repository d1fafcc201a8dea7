"""Config and prompt files as people type them, and the limits of these and of tables."""

import gzip
import subprocess
import sys

import pytest

from medgauge.config.reading import read_settings
from medgauge.config.yaml_files import read_yaml
from medgauge.utils.errors import SettingsError

CLEAN = "limit: 3\nroles:\n  judge:\n    model_path: j\n    extra_body: {top_k: 5}\n"


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "run.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "run.yaml"

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("  ", "\xa0\xa0").replace("limit: ", "limit:\xa0"),
        CLEAN.replace("judge", "Judge").replace("model_path", "Model-Path"),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("model_path: j", "<<: {model_path: j, extra_body: {}}"),
        '{"limit": 3, "roles": {"judge": {"model_path": "j", "extra_body": {"top_k": 5}}}}',
    ],
)
def test_each_way_of_typing_gives_the_same_settings(save, text):
    settings = read_settings({"config": save(text)})
    assert settings == read_settings({"config": save(CLEAN)})
    assert settings.roles["judge"].extra_body == {"top_k": 5}


def test_a_role_may_take_over_anothers_settings(save):
    text = "roles:\n  judge: &j {model_path: j, top_p: 0.5}\n  patient: {<<: *j, model_path: p}"
    patient = read_settings({"config": save(text)}).roles["patient"]
    assert (patient.model_path, patient.top_p) == ("p", 0.5)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (r'output_path: "C:\temp\new"', "line 1: double quotes swallow a backslash"),
        (r'choice: "{question} \boxed{}"', "double quotes swallow a backslash"),
        (r'output_path: "C:\Users\me"', "backslash in 'single quotes'"),
        ("model_path: “gpt-4o”", "curly quotes"),
        ("roles:\n\tjudge: {}", "line 2.*spaces in place of tabs"),
        ("seed: 1\nlimit:3\ntop_p: 1", "line 2.*colon and a space"),
        ("question: {Case} {Question}", "'single quotes'"),
        ("question: {Question}", "starts with { must be in 'single quotes'"),
        ("system_prompt: Note: be brief", "'single quotes'"),
        ("roles:\n  judge: {}\n  judge: {}", "line 3: it sets judge twice"),
        ("MedQA:\n  choice: a\n  choice: b", "sets choice twice"),
        ("seed: 1\n---\nseed: 2", "several documents"),
        ("extra_body: {n: !!int many}", "no valid number"),
        ("extra_body: &a {b: *a}", "nested more than 50"),
        ("roles: &a {<<: *a}", "nested more than 50"),
    ],
)
def test_a_slip_is_named_with_its_fix(save, text, says):
    with pytest.raises(SettingsError, match=says):
        read_yaml(save(text))


def aliases(first):
    levels = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 9)]
    return f"extra_body:\n  a0: &a0 {first}\n{''.join(levels)}".encode()


BEYOND_A_LIMIT = {
    "aliases.yaml": (aliases("x"), "aliases"),
    "long_aliases.yaml": (aliases("x" * 100_000), "aliases"),
    "deep.yaml": (b"ids: " + b"[" * 500_000, "50 levels"),
    "large.yaml": (None, "1 MiB"),
    "large.csv": (None, "2 GiB"),
    "large.jsonl": (None, "2 GiB"),
    "packed.csv.gz": (gzip.compress(bytes(2**23)) * 257, "2 GiB"),
    "deep.json": (b'{"a":' * 500_000, "nested"),
}
UNDER_ULIMIT = """
import resource, sys
from pathlib import Path
from medgauge.config.yaml_files import read_yaml
from medgauge.utils.errors import MedgaugeError
from medgauge.utils.tables import read_rows

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in map(Path, sys.argv[1:]):
    try:
        read_yaml(path) if path.suffix == ".yaml" else list(read_rows(path))
    except MedgaugeError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit on memory")
def test_what_is_beyond_a_limit_is_refused_in_little_memory(tmp_path):
    for name, (content, _) in BEYOND_A_LIMIT.items():
        with (tmp_path / name).open("wb") as file:
            file.write(content) if content else file.truncate(3 * 2**30)
    command = [sys.executable, "-c", UNDER_ULIMIT, *(tmp_path / name for name in BEYOND_A_LIMIT)]
    refusals = subprocess.check_output(command, text=True, timeout=120).splitlines()
    for refusal, (name, (_, says)) in zip(refusals, BEYOND_A_LIMIT.items(), strict=True):
        assert (name in refusal, says in refusal) == (True, True), refusal
