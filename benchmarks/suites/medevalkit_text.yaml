description: MedEvalKit's table of text benchmarks
settings:
  eval_datasets:
    [MMLU-medical, PubMedQA, MedMCQA, MedQA_USMLE, Medbullets_op4, Medbullets_op5, MedXpertQA-Text, SuperGPQA]
  max_new_tokens: 8192
published:
  source: MedEvalKit's README
  differences: >-
    The prompts are medgauge's own, and an unreadable reply is wrong, where MedEvalKit takes the most
    similar option. The table does not say which MMLU subjects it covers.
  # Its one figure for Medbullets fits neither set alone, and is left out.
  models:
    Qwen2\.5-VL-7B-Instruct:
      {MMLU-medical: 73.4, PubMedQA: 76.4, MedMCQA: 52.6, MedQA_USMLE: 57.3, MedXpertQA-Text: 12.8, SuperGPQA: 26.3}
    Lingshu-7B:
      {MMLU-medical: 74.5, PubMedQA: 76.6, MedMCQA: 55.9, MedQA_USMLE: 63.3, MedXpertQA-Text: 16.5, SuperGPQA: 26.3}
    medgemma-4b-it:
      {MMLU-medical: 66.7, PubMedQA: 72.2, MedMCQA: 52.2, MedQA_USMLE: 56.2, MedXpertQA-Text: 12.8, SuperGPQA: 21.6}
