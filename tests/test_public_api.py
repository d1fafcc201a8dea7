"""What release 0.1.0 documented. Users' programs rest on it, so add here and take nothing out."""

import asyncio
import importlib
import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import medgauge
from tests.support import ROOT

# Each name, and for what is called, a call in the documented form: (positional, keywords).
SAMPLE = "options answer images id group tags form language data"
NAMES = {
    "medgauge.evaluate": (1, "model model_path limit"),
    "medgauge.MedgaugeError": None,
    "medgauge.__version__": None,
    "medgauge.benchmarks.Benchmark": None,
    "medgauge.benchmarks.MultipleChoice": None,
    "medgauge.benchmarks.ShortAnswer": None,
    "medgauge.benchmarks.Row": None,
    "medgauge.benchmarks.DataError": None,
    "medgauge.benchmarks.Sample": (1, SAMPLE),
    "medgauge.benchmarks.Hub": (3, "also revision"),
    "medgauge.benchmarks.Local": (2, ""),
    "medgauge.benchmarks.Manual": (3, "access steps"),
    "medgauge.benchmarks.image_in": (2, ""),
    "medgauge.benchmarks.user": (3, ""),
    "medgauge.benchmarks.Outcome": (0, "status prediction correct scores details"),
    "medgauge.benchmarks.Mean": (0, "key"),
    "medgauge.metrics.scores.Mean": (0, "key bounds clip"),
    "medgauge.metrics.scores.Ratio": (0, "numerator denominator"),
    "medgauge.metrics.scores.FromTotals": (0, "vector function bounds"),
    "medgauge.metrics.scores.Metric": None,
    "medgauge.metrics.classification.macro_scores": (0, "labels"),
    "medgauge.metrics.answers.read_choice": (2, "several cut_off"),
    "medgauge.metrics.answers.read_yes_no": (1, "question cut_off"),
    "medgauge.metrics.answers.read_short": (1, "cut_off"),
    "medgauge.metrics.answers.normalise": (1, ""),
    "medgauge.metrics.answers.token_overlap": (2, ""),
    "medgauge.metrics.answers.Reading": None,
    "medgauge.utils.tables.read_rows": (0, "path columns"),
    "medgauge.utils.tables.read_json": (0, "path"),
    "medgauge.utils.tables.read_text": (0, "path"),
}

# fmt: off
FLAGS = {
    "datasets_path": "demo", "output_path": "out", "limit": 5, "margin": 0.1, "ids": "a,b",
    "skip_missing": True, "columns": "question=Frage", "dry_run": True, "seed": 1,
    "num_chunks": 2, "chunk_idx": 0, "restricted": True, "send_restricted_data": True,
    "report_restricted": True, "config": "run.yaml",
    "model_name": "TestModel", "model_path": "a-model", "adapter": "lora", "dtype": "bfloat16",
    "device": "cpu", "cuda_visible_devices": "0,1", "batch_size": 2, "max_pixels": 200704,
    "max_model_len": 4096, "trust_remote_code": True, "use_vllm": True, "tensor_parallel_size": 2,
    "gpu_memory_utilization": 0.5, "engine_args": '{"quantization": "fp8"}',
    "data_parallel_size": 2, "scheduler": "tcp://127.0.0.1:8786",
    "base_url": "http://127.0.0.1:8000/v1", "api_key": "key", "openai_api_key": "key",
    "extra_body": '{"a": 1}', "extra_headers": '{"a": "b"}', "concurrency": 2, "timeout": 30,
    "max_retries": 1, "input_price": 1.5, "output_price": 6,
    "reasoning": True, "max_new_tokens": 64, "temperature": 0.7, "top_p": 0.9,
    "repetition_penalty": 1.1, "test_times": 2, "max_image_num": 1, "system_prompt": "Be brief.",
    "prompts": "prompts.yaml", "coordinates": "thousand", "tolerance": 3,
    "clinical_metrics": "radgraph", "stress": "no_image,blur",
    "use_llm_judge": True, "judge_model_type": "claude", "judge_model": "a-judge",
    "judge_gpt_model": "a-judge", "judge_base_url": "http://127.0.0.1:8000/v1",
    "judge_api_key": "key", "judge_max_new_tokens": 64, "judge_unparsed": True,
}
COMMAND_FLAGS = {
    "import": ["output_path", "report_restricted"],
    "compare": ["output_path", "report_restricted"],
    "audit": [
        "eval_datasets", "verdicts", "second_judge_model", "second_judge_model_type",
        "second_judge_base_url", "second_judge_api_key", "judge_model", "judge_base_url", "limit",
        "dry_run",
    ],
}
# fmt: on
NEEDS = {
    "input_price": {"output_price": 1},
    "output_price": {"input_price": 1},
    "judge_unparsed": {"use_llm_judge": True},
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_a_documented_name_imports_and_takes_its_arguments(name):
    module, _, attribute = name.rpartition(".")
    found = getattr(importlib.import_module(module), attribute)
    assert found
    if NAMES[name]:
        positional, keywords = NAMES[name]
        inspect.signature(found).bind(*range(positional), **dict.fromkeys(keywords.split()))


def test_the_answer_readers():
    from medgauge.metrics.answers import read_choice, read_short, read_yes_no

    options = {"A": "Gout", "B": "Infection"}
    reading = read_choice("A tap is needed, so the answer is **B**.", options)
    assert (reading.value, reading.rule) == ("B", "phrase")
    assert read_yes_no("Yes, it is.").value == "yes"
    assert read_short("Answer: Rt. Lung").value == "Rt. Lung"


def test_the_table_readers():
    from medgauge.benchmarks import DataError, Row
    from medgauge.utils.tables import read_json, read_rows, read_text

    table, document = Path("quiz.csv"), Path("quiz.json")
    table.write_text("stem,key\nWhy?,None\n")
    document.write_text('{"a": [1]}')
    (row,) = read_rows(table)
    assert isinstance(row, Row)
    assert (row, row.file, row.number) == ({"stem": "Why?", "key": "None"}, table, 2)
    assert [each["b"] for each in read_rows(table, columns=["a", "b"])] == ["key", "None"]
    assert (read_json(document), read_text(document)) == ({"a": [1]}, '{"a": [1]}')
    for read in (read_json, read_text, lambda path: list(read_rows(path))):
        with pytest.raises(DataError):
            read(Path("absent.json"))


LOADER = """
from medgauge.benchmarks import (
    DataError, Local, Manual, MultipleChoice, Row, Sample, ShortAnswer, image_in
)
from medgauge.metrics import classification, scores
from medgauge.utils.tables import read_json


class WardQuiz(MultipleChoice):
    name = "WardQuiz"
    source = Local("ward_quiz.csv")

    def sample(self, row: Row) -> Sample:
        if not row["key"]:
            raise DataError("it has no key")
        options = [row["first"], row["second"]]
        return Sample(row["stem"], options=options, answer=row["key"], tags={"ward": row["ward"]})

    def metrics(self):
        return {"accuracy": scores.Mean("accuracy"), **classification.macro_scores("AB")}


class Scans(ShortAnswer):
    name = "Scans"
    aliases = ["Films"]
    source = Manual("the ward", "scans.json", access="on request", steps="Ask the ward.")
    layouts = ["*.json"]
    folder_name = "films"
    size = 1
    variants = {"left": 1}
    split = "validation"
    licence = "CC0"
    citation = "Made up"
    restricted = True
    version = 3
    max_new_tokens = 7
    judged_forms = ["open"]

    def rows(self):
        file = self.folder / "scans.json"
        return [Row(cells, file, number) for number, cells in enumerate(read_json(file), 1)]

    def sample(self, row):
        if not row["keep"]:
            return None
        image = image_in(self.folder, "scan.png")
        return Sample(
            "What is it?", answer="lung", images=[image], id=row.number, group="p", form="open"
        )
"""


@pytest.fixture
def _ward():
    Path("ward.py").write_text(LOADER)
    Path("ward_quiz.csv").write_text("stem,first,second,key,ward\nOne?,x,y,A,n\nTwo?,x,y,B,s\n")
    Path("data/films").mkdir(parents=True)
    Path("data/films/scans.json").write_text('[{"keep": false}, {"keep": true}]')
    Image.new("L", (8, 6)).save("data/films/scan.png")


@pytest.mark.usefixtures("_ward")
def test_a_loader_file_with_every_documented_attribute(command):
    run = command(eval_datasets="./ward.py", datasets_path="data", model_name="TestModel")
    assert run.code == 0, run.text
    quiz = run.metrics("WardQuiz")
    values = {name: score["value"] for name, score in quiz["scores"].items()}
    assert values == pytest.approx({"accuracy": 0.5, "precision": 0.25, "recall": 0.5, "f1": 1 / 3})
    assert quiz["breakdowns"]["ward"]["n"]["accuracy"]["value"] == 1
    (row,) = run.rows("Scans")
    assert (row["id"], row["group"], row["form"], row["images"]) == ("2", "p", "open", ["scan.png"])
    assert not run.metrics("Scans")["partial"]


@pytest.mark.usefixtures("_ward")
def test_a_loaders_bad_row_is_a_medgauge_error():
    Path("ward_quiz.csv").write_text("stem,first,second,key,ward\nOne?,x,y,,n\n")
    with pytest.raises(medgauge.MedgaugeError, match="it has no key"):
        medgauge.evaluate("./ward.py", datasets_path="data", model_name="TestModel")


def complaint(**settings):
    """Why a run with no benchmark is refused. Settings are checked together, before any use."""
    with pytest.raises(medgauge.MedgaugeError) as refusal:
        medgauge.evaluate(**settings)
    return str(refusal.value)


@pytest.mark.slow
@pytest.mark.parametrize("name", FLAGS)
def test_a_flag_is_accepted_and_is_an_argument_of_evaluate(name, command):
    Path("run.yaml").write_text("limit: 5\n")
    settings = {name: FLAGS[name], **NEEDS.get(name, {})}
    assert complaint(**settings) == complaint()
    bare = command("--seed", 42)
    assert command(**settings).text == bare.text
    assert command(**{key.replace("_", "-"): v for key, v in settings.items()}).text == bare.text
    if FLAGS[name] is True:
        assert command(f"--{name}", **NEEDS.get(name, {})).text == bare.text
    if name != "config":
        Path("run.yaml").write_text("".join(f"{k}: '{v}'\n" for k, v in settings.items()))
        assert command(config="run.yaml").text == bare.text


@pytest.mark.parametrize("settings", [{"no_such_flag": 1}, {"limit": "many"}])
def test_a_bad_flag_would_be_noticed(settings, command):
    assert complaint(**settings) != complaint()
    assert command(**settings).text != command("--seed", 42).text


@pytest.mark.parametrize("name", COMMAND_FLAGS)
def test_a_command_keeps_its_flags(name, command, capsys):
    with pytest.raises(SystemExit) as stop:
        command(name, "--help")
    words = capsys.readouterr().out.replace(",", " ").split()
    assert stop.value.code == 0
    assert [flag for flag in COMMAND_FLAGS[name] if f"--{flag}" not in words] == []


@pytest.mark.parametrize("is_async", [False, True])
def test_a_model_function_gets_the_documented_request(is_async):
    Image.new("L", (8, 6)).save("scan.png")
    Path("quiz.csv").write_text("question,A,B,answer,image\nWhich?,x,y,B,scan.png\n")
    requests = []

    def answer(request):
        requests.append(request)
        return "B"

    async def answer_later(request):
        await asyncio.sleep(0)
        return answer(request)

    sampling = {"max_new_tokens": 9, "temperature": 0.5, "top_p": 0.8, "repetition_penalty": 1.1}
    model = answer_later if is_async else answer
    results = medgauge.evaluate("quiz.csv", model=model, system_prompt="Be brief.", **sampling)
    assert results["quiz"]["complete"]
    assert results["quiz"]["scores"]["accuracy"]["value"] == 1

    (request,) = requests
    asked = "Which?\nA. x\nB. y\nReply with only the letter of the best option."
    assert request.text == f"system: Be brief.\n\nuser: <image>\n{asked}"
    (image,) = request.images
    assert (image.load().mode, image.load().size) == ("RGB", (8, 6))
    turns = [(message.role, list(message.parts)) for message in request.messages]
    assert turns == [("system", ["Be brief."]), ("user", [image, asked])]
    assert request.choices == {"A": "x", "B": "y"}
    assert {name: getattr(request.sampling, name) for name in sampling} == sampling
    assert isinstance(request.sampling.seed, int)


def test_a_model_file_with_load(command):
    Path("quiz.csv").write_text("question,A,B,answer\nWhich?,x,y,B\n")
    Path("weights.txt").write_text("B")
    Path("my_net.py").write_text(
        "from pathlib import Path\n"
        "def load(model_path):\n    return Path(model_path).read_text()\n"
        "def generate(request, net):\n    return net\n"
    )
    run = command(eval_datasets="quiz.csv", model_name="my_net.py", model_path="weights.txt")
    assert run.score("quiz") == 1


def test_the_server_for_other_environments_starts_from_its_documented_path():
    """-I and -S leave it the standard library alone, as in a model's own environment."""
    server = [sys.executable, "-I", "-S", ROOT / "models/adapters/server.py", "--help"]
    shown = subprocess.run(server, capture_output=True, text=True, check=True).stdout
    words = ("NVILA", "--model_path", "--base", "--port", "--trust_remote_code")
    assert [word for word in words if word not in shown] == []
