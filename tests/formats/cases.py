"""The commands whose folders are pinned. Add cases, and never change one that is recorded.

Each runs in a release's `inputs/` folder, so its paths are relative.
"""

PORT = 48123
"""An endpoint's address is part of its call keys, so the scripted server always takes this one."""
URL = f"http://127.0.0.1:{PORT}/v1"
API = {"model_name": "OpenAI", "model_path": "scripted", "base_url": URL}
JUDGE = {"use_llm_judge": True, "judge_model": "scripted-judge"}
CPU = {"device": "cpu"}


def case(eval_datasets, model=API, **settings):
    return {"eval_datasets": eval_datasets, "datasets_path": "data", **model, **settings}


OTHER_LOADERS = (
    "CMExam,CMMLU,MedMCQA,MedQA_MCMLE,Medbullets_op4,Medbullets_op5,MedXpertQA-Text,MMLU-medical,"
    "PubMedQA,SuperGPQA,MedFrameQA,MedXpertQA-MM,MMMU-Medical-val,OmniMedVQA,PATH_VQA,PMC_VQA,"
    "Radrestruct,SLAKE,CheXpert_Plus,MIMIC_CXR"
)

CASES = {
    "choice": case("MedQA_USMLE,CMB:val", input_price=2, output_price=8),
    "short_answer": case("VQA_RAD"),
    "table": case("clinic.csv", **JUDGE),
    "judge_unparsed": case("MedQA_USMLE", **JUDGE, judge_unparsed=True),
    "grounding": case("MedSPOT"),
    "slides": case("MILU"),
    "radiology": case("IU_XRAY"),
    "rubric": case("HealthBench", **JUDGE),
    "macro_scores": case("NeuroABench"),
    "own_kind": case("doses.py", **JUDGE),
    "second_model": case(
        "MedSPOT,MILU,HealthBench,NeuroABench,doses.py", **JUDGE, model_path="second"
    ),
    "other_loaders": case(OTHER_LOADERS, limit=1),
    "stress": case("clinic.csv", stress="rotate_options,no_image,wrong_image,noise"),
    "repeats": case("MedQA_USMLE", test_times=3, temperature=0.7, top_p=0.9, seed=7, limit=4),
    "prompts": case("clinic.csv", **JUDGE, system_prompt="Be brief.", prompts="prompts.yaml"),
    "reasoning": case(
        "clinic.csv",
        reasoning=True,
        max_image_num=1,
        extra_body='{"reasoning_effort": "low"}',
        extra_headers='{"X-Route": "blue"}',
    ),
    "model_file": case("clinic.csv", {"model_name": "by_length.py"}),
    "model_function": case("clinic.csv", {"model_path": "by-length-v1"}),
    "checkpoint_folder": case("MedQA_USMLE", CPU, model_path="checkpoint", limit=4),
    "smol_lm": case("MedQA_USMLE", CPU, model_path="HuggingFaceTB/SmolLM2-135M-Instruct", limit=4),
    "smol_vlm": case(
        "clinic.csv", CPU, model_path="HuggingFaceTB/SmolVLM-256M-Instruct", ids="c1,y1,y2"
    ),
}
FUNCTIONS = {"model_function": "by_length.py"}
"""The cases that pass a file's `generate` to `medgauge.evaluate` as `model`."""
FROM_THE_HUB = ("smol_lm", "smol_vlm")

COMPARISONS = {
    "MedSPOT": "grounding",
    "MILU": "slides",
    "HealthBench": "rubric",
    "NeuroABench": "macro_scores",
    "Doses": "own_kind",
}
"""Each result of `second_model`, and the case that it is compared with."""
