import pytest

import medgauge
from medgauge.config.reading import read_settings
from medgauge.utils.errors import SettingsError
from tests.support import read, write_questions

DEMO = {"eval_datasets": "MedQA", "datasets_path": "demo", "model_name": "TestModel"}


def test_medevalkits_own_command_line_works(command):
    run = command(
        **DEMO,
        model_path="None",
        seed=42,
        cuda_visible_devices="",
        tensor_parallel_size=1,
        use_vllm="False",
        reasoning="False",
        num_chunks=1,
        chunk_idx=0,
        max_image_num=6,
        max_new_tokens=8192,
        temperature=0,
        top_p=0.0001,
        repetition_penalty=1,
        test_times=1,
        use_llm_judge="True",
        judge_model_type="openai",
        judge_gpt_model="gpt-4.1-2025-04-14",
        openai_api_key="",
        base_url="",
    )
    assert run.code == 0
    saved = read(run.output / "MedQA_USMLE-demo/run.json")["settings"]
    assert (saved["judge_model"], saved["reasoning"]) == ("gpt-4.1-2025-04-14", False)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"eval_datasets": "MedQA_USLME"}, "Did you mean MedQA_USMLE?"),
        ({"eval_datasets": "VQA_RAD:offical"}, "Did you mean official?"),
        ({"eval_datasets": "absent.csv"}, "no file absent.csv"),
        ({"eval_datasets": "MedQA,MedQA_USMLE"}, "Two benchmarks"),
        ({"model_name": "TestModle"}, "Did you mean TestModel?"),
        ({"model_name": "OpenAI"}, "needs --model_path"),
        ({"model_name": "", "model_path": "./absent"}, "no checkpoint folder"),
        ({"limti": 3}, "Did you mean --limit?"),
        ({"limit": 0}, "--limit should be greater"),
        ({"temperature": "nan"}, "--temperature"),
        ({"reasoning": "perhaps"}, "True or False"),
        ({"extra_body": "{nope"}, "JSON object"),
        ({"num_chunks": 2, "chunk_idx": 2}, "counts from 0 to 1"),
        ({"dtype": "float16"}, "cannot honour --dtype"),
        ({"datasets_path": "absent"}, "no folder absent"),
        ({"margin": 0.1, "num_chunks": 2}, "neither shards"),
        ({"judge_unparsed": True}, "needs --use_llm_judge"),
    ],
)
def test_bad_settings_are_refused_with_the_fix(command, change, says):
    run = command(**DEMO | change)
    assert (run.code, says in run.text) == (2, True), run.text
    assert not run.output.exists()


def test_names_ignore_case_and_separators(command):
    assert command(**DEMO | {"eval_datasets": "medqa-usmle", "model_name": "test model"}).code == 0


def test_flags_win_over_the_config(command, tmp_path):
    config = tmp_path / "run.yaml"
    config.write_text(
        "eval_datasets: [MedQA]\ndatasets_path: demo\nmodel_name: TestModel\nlimit: 2"
    )
    run = command("--limit=3", config=config, output_path=tmp_path / "out")
    assert len(run.rows("MedQA_USMLE-demo")) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_config_values_stay_as_typed(tmp_path, encoding):
    config = tmp_path / "run.yaml"
    lines = [
        "Eval Datasets: MedQA",
        "ids: [007, 1.10, NA, no]",
        "model_path: 1.10",
        "system_prompt: Répondez brièvement à la question posée, s'il vous plaît",
        "extra_body: {top_k: 5, think: false}",
        "limit:",
    ]
    config.write_bytes("\r\n".join(lines).encode(encoding))
    settings = read_settings({"config": config})
    assert settings.ids == ("007", "1.10", "NA", "no")
    assert (settings.model_path, settings.limit) == ("1.10", None)
    assert settings.system_prompt.startswith("Répondez brièvement à")
    assert settings.extra_body == {"top_k": 5, "think": False}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("limt: 3", "Did you mean --limit"),
        ("limit: 1\nLimit: 2", "twice"),
        ("- a\n- b", "name: value"),
        ("seed: 1\napi_key: sk-secret: x", "line 2"),
    ],
)
def test_a_bad_config_says_what_is_wrong(tmp_path, text, says):
    (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(SettingsError, match=says) as raised:
        medgauge.evaluate("MedQA", config=tmp_path / "run.yaml")
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("choise: '{question} {options}'", "Did you mean choice?"),
        ("choice: '{questoin} {options}'", "must hold {question}"),
        ("MedQAA:\n  choice: '{question} {options}'", "Did you mean MedQA?"),
    ],
)
def test_a_bad_prompt_file_is_refused(command, tmp_path, text, says):
    (tmp_path / "prompts.yaml").write_text(text)
    run = command(**DEMO, prompts=tmp_path / "prompts.yaml")
    assert (run.code, says in run.text) == (2, True), run.text


def test_evaluate_raises_for_a_misspelt_argument():
    with pytest.raises(medgauge.MedgaugeError, match="Did you mean --limit"):
        medgauge.evaluate("MedQA", limt=3)


def test_restricted_data_stays_on_this_machine(command, serve, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("question,answer\nWhere?,liver\n")
    # Dry runs, so that nothing could be sent even if the guard failed.
    far = "https://endpoint.invalid/v1"
    run = {"eval_datasets": table, "restricted": True, "dry_run": True, **serve().as_model}
    assert command(**run).code == 0
    for change in ({"base_url": far}, {"use_llm_judge": True, "judge_base_url": far}):
        refused = command(**run | change)
        assert (refused.code, "--send_restricted_data" in refused.text) == (2, True)
        assert command(**run | change, send_restricted_data=True).code == 0


def test_a_table_cannot_take_the_call_stores_folder(command, tmp_path):
    run = command(eval_datasets=write_questions(tmp_path / "calls.csv", 1), model_name="TestModel")
    assert (run.code, "Rename" in run.text) == (2, True)


def test_a_key_that_eval_sh_moved_still_wins_over_the_config(tmp_path, monkeypatch):
    (tmp_path / "run.yaml").write_text("api_key: from-config\nextra_body: {since: 2024-13-45}")
    monkeypatch.setenv("MEDGAUGE_API_KEY", "from-flag")
    settings = read_settings({"config": tmp_path / "run.yaml", "eval_datasets": "MedQA"})
    assert settings.api_key.get_secret_value() == "from-flag"
    assert settings.extra_body == {"since": "2024-13-45"}


def test_the_judges_key_never_goes_to_the_models_server(command, serve):
    server = serve()
    judge = {"use_llm_judge": True, "judge_api_key": "sk-judge"}
    run = command(eval_datasets="VQA_RAD", datasets_path="demo", **judge, **server.as_model)
    assert (run.code, "--judge_base_url" in run.text, server.stats()["requests"]) == (2, True, 0)


def test_results_never_go_where_the_data_is(command, tmp_path):
    (tmp_path / "mine").mkdir()
    table = write_questions(tmp_path / "mine/mine.csv", 1)
    run = command(eval_datasets=table, model_name="TestModel", output_path=tmp_path)
    assert (run.code, "holds the data" in run.text) == (2, True)


def test_the_test_model_never_takes_a_real_models_name(command, tmp_path):
    command(**DEMO, model_path="Qwen/Qwen2.5-7B", output_path=tmp_path / "{}")
    assert [folder.name for folder in tmp_path.iterdir()] == ["TestModel"]
