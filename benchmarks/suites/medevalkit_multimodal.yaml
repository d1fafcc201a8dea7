description: MedEvalKit's table of multimodal benchmarks, with a judge
settings:
  eval_datasets: [MMMU-Medical-test, VQA_RAD, SLAKE, PATH_VQA, PMC_VQA, OmniMedVQA, MedXpertQA-MM]
  max_new_tokens: 8192
  max_image_num: 6
  use_llm_judge: true
published:
  source: MedEvalKit's authors, for Lingshu
  differences: >-
    The prompts, the judge's too, are medgauge's own, and an unreadable reply is wrong, where MedEvalKit
    guesses. MedEvalKit sends one image of an MMMU item, and the table does not name MMMU's split.
  models:
    Qwen2\.5-VL-7B-Instruct:
      {MMMU-Medical-test: 50.6, VQA_RAD: 64.5, SLAKE: 67.2, PATH_VQA: 44.1, PMC_VQA: 51.9, OmniMedVQA: 63.6, MedXpertQA-MM: 22.3}
    Lingshu-7B:
      {MMMU-Medical-test: 54.0, VQA_RAD: 67.9, SLAKE: 83.1, PATH_VQA: 61.9, PMC_VQA: 56.3, OmniMedVQA: 82.9, MedXpertQA-MM: 26.7}
    medgemma-4b-it:
      {MMMU-Medical-test: 43.7, VQA_RAD: 72.5, SLAKE: 76.4, PATH_VQA: 48.8, PMC_VQA: 49.9, OmniMedVQA: 69.8, MedXpertQA-MM: 22.3}
